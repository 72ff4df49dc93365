/* A32 instruction words: the table in instructions.def, and the immediates that fit them. */
#ifndef TARGETS_ARM_ENCODING_H
#define TARGETS_ARM_ENCODING_H

#include "core/target/machine.h"

/* Float register n is d(n). An f32 lives in its low half, and a vector in an even one and its neighbour. */
enum arm_register { ARM_IP = 12, ARM_SP, ARM_LR, ARM_PC, ARM_D0 = FIRST_FLOAT_REGISTER };

/* A machine instruction of the table is one word: its operands fill the fields in order, bar the use that
 * follows a tied definition. `bits` are flipped in that word, and `mode` holds each field's arm_part.
 * An access to memory also has an `offset`, and a branch a `label` and a `condition`. */
typedef enum arm_opcode {
    ARM_NOTHING = MACHINE_FIRST_TARGET_OPCODE,
#define ARM_INSTRUCTION(name, ...) ARM_##name,
#include "targets/arm/instructions.def"
#undef ARM_INSTRUCTION
    ARM_SWITCH,  /* index; follows a comparison with the number of cases */
    ARM_BY_LANES /* vectors: the VFP instruction in `immediate` for each lane of `type` */
} arm_opcode;

typedef enum arm_condition {
    ARM_EQ,
    ARM_NE,
    ARM_HS,
    ARM_LO,
    ARM_MI,
    ARM_PL,
    ARM_VS,
    ARM_VC,
    ARM_HI,
    ARM_LS,
    ARM_GE,
    ARM_LT,
    ARM_GT,
    ARM_LE,
    ARM_ALWAYS
} arm_condition;

typedef enum arm_shift { ARM_LSL, ARM_LSR, ARM_ASR, ARM_ROR } arm_shift;

/* Bits to flip in a word. */

enum { ARM_SETS_FLAGS = 1 << 20 };

static inline uint32_t arm_if(unsigned condition)
{
    return (uint32_t)(condition ^ ARM_ALWAYS) << 28;
}

/* `count` is from 1 to 31, or 0 with ARM_LSL or a count in a register. */
static inline uint32_t arm_shifted(arm_shift shift, unsigned count)
{
    return count << 7 | shift << 5;
}

/* Gives 0 for a value that does not fit. */
uint32_t arm_immediate(uint32_t value);
/* The operand of movw and movt. */
static inline uint32_t arm_half_word(uint32_t half)
{
    return (half >> 12) << 16 | (half & 0xfff);
}
/* Also tries the opcode's twin, which takes the value negated or inverted, and then changes the opcode. */
uint32_t arm_immediate_for(arm_opcode *opcode, uint32_t value);
/* Finds the bits of an ARM_FMOV_IMMEDIATE. */
bool arm_float_immediate(ir_type type, uint64_t value, uint32_t *bits);
/* Finds the bits of an ARM_VMOV_IMMEDIATE that puts `half` in both halves. */
bool arm_vector_immediate(uint64_t half, uint32_t *bits);

/* The lowest bits of a value that one immediate can hold. */
static inline uint32_t arm_first_chunk(uint32_t value)
{
    return value ? value & 0xffu << (__builtin_ctz(value) & ~1) : 0;
}

/* A later s or d register within the same value. */
static inline unsigned arm_part(unsigned reg, unsigned part)
{
    return reg | part << 8;
}

/* `type` gives the precision or the lane size. A register may be NO_REGISTER, which leaves its field 0. */
uint32_t arm_word(arm_opcode opcode, ir_type type, const unsigned *registers, unsigned count);

#endif
