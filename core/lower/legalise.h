/* Rewrites the scalar operations that a target lacks into others.
 *
 * Every target has, and is never asked about: add, sub, mul, neg, and, or, xor, not, the three shifts and all
 * integer comparisons at i32 and i64; fadd, fsub, fmul, fdiv, fneg, fabs, fconvert and all float comparisons;
 * select, sext, zext, trunc and bitcast. Nor is it asked about i8 and i16, which are left only in constants,
 * parameters, results, loads, stores, selects, lanes, extensions and truncations.
 * All else is optional, bar division, square roots, rounding, sint_to_float and one of float_to_sint and
 * float_to_sint_sat: a target that lacks those has them split into calls. */
#ifndef CORE_LOWER_LEGALISE_H
#define CORE_LOWER_LEGALISE_H

#include "core/target/target.h"

/* Needs: analysed SSA without saturating integer operations that the target lacks.
 * Leaves: only legal scalar operations, and constant shift counts only from 1 to below the lane's width; the
 * same function if that held already. */
ir_function *legalise(ir_function *function, const target *target);

#endif
