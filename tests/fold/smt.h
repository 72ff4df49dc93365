/* States in SMT-LIB that a fold is wrong, for a solver to refute. */
#ifndef TESTS_FOLD_SMT_H
#define TESTS_FOLD_SMT_H

#include "core/ir/ir.h"

#include <stdio.h>

/* Asks for values of the parameters at which `plain` is defined, and `folded` is not, or differs in its value
 * or in taking an exit. Writes nothing and returns false if either has anything but integer arithmetic. */
bool smt_write_query(FILE *out, const ir_function *function, ir_ref plain, ir_ref folded);

#endif
