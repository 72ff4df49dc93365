/* Splits i64, and without a floating-point unit f64 and f32, into 32-bit words.
 * Needs: verified SSA, analysed, in which split_takes accepts each optional operation (see legalise.h) on
 * such a type, and no lane is moved to or from an i64. Leaves: no i64 that lives in a register, a block
 * parameter, a call or a snapshot. Where words depend on each other through a carry, one i64 instruction
 * remains, so that a target sees the whole chain: ADD, SUB, their CHECKED and OVERFLOWS forms, comparisons,
 * the long multiplications, and BITCAST to and from f64. Its i64 operands are PAIRs or constants, and only
 * LOW and HIGH use its i64 result. */
#ifndef CORE_LOWER_SPLIT_SPLIT_H
#define CORE_LOWER_SPLIT_SPLIT_H

#include "core/ir/ir.h"

enum split_flags {
    /* Floats are held, passed and handed to exits as words. They visit a float register for
     * each operation. */
    SPLIT_FLOAT_WORDS = 1,
    /* With SPLIT_FLOAT_WORDS: there is no floating-point unit. If there is one, it is taken to convert only
     * to and from i32, and not to round. */
    SPLIT_SOFT_FLOAT = 2,
    SPLIT_SOFT_DIVIDE = 4, /* i32 division goes to helpers as well */
    /* In memory. The parts of arguments and snapshots always begin with the low word. */
    SPLIT_HIGH_WORD_FIRST = 8
};

typedef struct split_options {
    unsigned flags;
    void (*note)(void *user, const char *rule); /* optional: told of each rule that is applied */
    void *user;
} split_options;

/* Whether splitting under these flags replaces an operation that a target may lack. */
bool split_takes(unsigned flags, ir_op op, ir_type type, ir_type operand);

/* Returns `function` itself if there is nothing to do. */
ir_function *split_run(ir_function *function, const split_options *options);

#endif
