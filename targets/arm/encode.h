/* What the files that emit ARM code share. */
#ifndef TARGETS_ARM_ENCODE_H
#define TARGETS_ARM_ENCODE_H

#include "core/encode/emit.h"
#include "targets/arm/arm.h"

#define ARM_WORD(opcode, type, ...)                         \
    arm_word(opcode, type, (const unsigned[]){__VA_ARGS__}, \
             sizeof((const unsigned[]){__VA_ARGS__}) / sizeof(unsigned))
/* Emits a word with `bits` flipped. */
#define ARM_PUT(e, opcode, type, bits, ...) emit_32(e, ARM_WORD(opcode, type, __VA_ARGS__) ^ (bits))

/* to = from + amount, in as many steps as it takes. */
void arm_put_add(emitter *e, unsigned to, unsigned from, int32_t amount);
void arm_put_integer(emitter *e, unsigned to, uint32_t value);
/* An ARM_LDR or ARM_VLDR from a pool. */
void arm_put_literal(emitter *e, ir_type type, unsigned to, uint64_t value);
/* A load or store at any offset: what does not fit the instruction goes through ip. */
void arm_put_access(emitter *e, arm_opcode opcode, ir_type type, unsigned data, unsigned base,
                    int32_t offset);
/* Restores the caller's registers, with the return address in `link`. */
void arm_put_epilogue(emitter *e, unsigned link);

#endif
