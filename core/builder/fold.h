/* Folding: replaces an instruction, before it is appended, by a simpler value. */
#ifndef CORE_BUILDER_FOLD_H
#define CORE_BUILDER_FOLD_H

#include "core/builder/builder_state.h"

/* Each returns the replacement, or 0. fold_instruction may also put the instruction into canonical form. */
ir_ref fold_instruction(ir_builder *b, ir_instruction *instruction);
/* These ask the host's fold hook. */
ir_ref fold_load(ir_builder *b, const ir_instruction *load);
ir_ref fold_call(ir_builder *b, const ir_call_site *call);

/* What a rule is shown: `x op y`, on scalars. A constant operand is on the right wherever the
 * opcode allows. */
typedef struct fold_case {
    ir_builder *b;
    const ir_function *function;
    ir_op op;
    ir_type type;
    ir_ref x, y, z;
    ir_instruction inner; /* what made x */
    bool has_constant;    /* y is a constant: `constant` */
    int64_t constant;
} fold_case;

typedef ir_ref fold_rule(const fold_case *c);

/* The rules for an opcode, ending in NULL, or NULL if there are none (fold_rules.c).
 * Identities make no opcode that they were not given; the others may make any. */
extern fold_rule *const *const fold_identities[256];
extern fold_rule *const *const fold_rewrites[256];

/* Division by constants and the flooring forms, for IR_BUILD_EXPAND (fold_division.c). */
ir_ref fold_division(const fold_case *c);
/* For an OR of two i32 or i64 that are no constants (fold_bytes.c). */
ir_ref fold_byte_swap(const fold_case *c);
/* For an ADD or OR of two i64 that are no constants: a half of a 128-bit product (fold_products.c). */
ir_ref fold_long_product(const fold_case *c);

#endif
