/* Numbers as text. */
#ifndef GRAFT_LUA_RUNTIME_DECIMAL_H
#define GRAFT_LUA_RUNTIME_DECIMAL_H

#include "hosts/lua/vm/layout.h"

enum { NUMBER_TEXT_LIMIT = 48, MOST_GENERAL_DIGITS = 30, USUAL_DIGITS = LUA_VERSION_NUM >= 505 ? 15 : 14 };
/* As Lua turns a number into text. Returns the length, as the next two do. */
size_t format_number(const vm_value *number, char text[NUMBER_TEXT_LIMIT]);
/* As %.*g does. */
size_t format_general(double number, size_t digits, char text[NUMBER_TEXT_LIMIT]);
/* As %.*f does, or 0 if the number is out of the ordinary. */
size_t format_fixed(double number, size_t decimals, char text[NUMBER_TEXT_LIMIT]);
/* As Lua reads a few digits, with perhaps a minus and a point. False for any other text. */
bool read_decimal(const char *text, size_t length, vm_value *number);

#endif
