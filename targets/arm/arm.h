/* The 32-bit ARM target: its features, and the hooks that target.c gathers.
 * ip is the one scratch register. It holds nothing between machine instructions, and no move sets
 * the flags. */
#ifndef TARGETS_ARM_ARM_H
#define TARGETS_ARM_ARM_H

#include "core/lower/vector/vector.h"
#include "core/target/target.h"
#include "targets/arm/encoding.h"

enum arm_feature {
    ARM_HAS_V6 = 1 << 0,   /* unaligned words, extensions and byte reversal */
    ARM_HAS_MOVW = 1 << 1, /* with the rest of ARMv6T2: bit fields, rbit and mls */
    ARM_HAS_DIVIDE = 1 << 2,
    ARM_HAS_VFP = 1 << 3,
    ARM_HAS_VFP3 = 1 << 4, /* float immediates */
    ARM_HAS_D32 = 1 << 5,
    ARM_HAS_NEON = 1 << 6,
    ARM_HAS_HARD_FLOAT = 1 << 7 /* the C convention passes floats in VFP registers */
};

static inline bool arm_has(const target *target, enum arm_feature feature)
{
    return target->features & feature;
}

extern const target_family arm_family;

/* convention.c */
uint32_t arm_place_c(const target *target, const uint8_t *types, uint32_t count, bool are_results,
                     target_place *places);

/* select.c, conditions.c, float.c */
void arm_select(selector *s, ir_ref ref);
machine_instruction *arm_select_branch(selector *s, const select_condition *condition);
machine_value arm_join_halves(selector *s, machine_value lower, machine_value upper);
machine_value arm_upper_half(selector *s, machine_value whole);

/* vector.c, shuffle.c */
bool arm_vector_is_legal(uint32_t features, ir_op op, ir_type result, ir_type operand);
unsigned arm_shuffle_cost(uint32_t features, const shuffle_step *step);

/* encode.c, moves.c, frame.c */
void arm_encode(emitter *e, const machine_instruction *instruction);
void arm_jump(emitter *e, machine_label to);
void arm_patch(const emit_reference *reference, uint8_t *bytes, int32_t distance);
void arm_pad(uint8_t *bytes, uint32_t size);
void arm_load_literal(emitter *e, unsigned reg, uint64_t value);
void arm_load_hole(emitter *e, unsigned reg, machine_label hole);
void arm_move(emitter *e, ir_type type, machine_location to, machine_location from);
void arm_prologue(emitter *e);
void arm_exit_stub(emitter *e, uint32_t index, machine_label routine);
void arm_exit_open(emitter *e, uint32_t size);
void arm_exit_close(emitter *e, uint32_t size);

#endif
