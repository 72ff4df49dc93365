/* Arithmetic and comparisons. */
#ifndef GRAFT_LUA_TRANSLATE_ARITHMETIC_H
#define GRAFT_LUA_TRANSLATE_ARITHMETIC_H

#include "hosts/lua/translate/translator.h"

graft_value to_float(const translator *t, graft_slot number);
graft_value to_integer(const translator *t, graft_slot number);
/* `others` gives the result where a is negative or very large, or b is not a positive whole number. */
graft_value remainder_of(const translator *t, graft_value a, graft_value b, const graft_helper_row *others);
graft_value compare_numbers(const translator *t, int operation, graft_slot left, graft_slot right);
void translate_arithmetic(const translator *t);
void translate_comparison(const translator *t);
/* Calls the metamethod of a table that is the first operand, or follows a number. Otherwise runs slowly. */
void translate_operator_handler(const translator *t, vm_event event, graft_slot left, graft_slot right);

#endif
