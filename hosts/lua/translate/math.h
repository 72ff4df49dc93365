/* The math library as IR. These return false, having ended nothing, for unusual arguments. */
#ifndef GRAFT_LUA_TRANSLATE_MATH_H
#define GRAFT_LUA_TRANSLATE_MATH_H

#include "hosts/lua/translate/builtins.h"

bool translate_math(const translator *t, library_function which, const arguments *given);
bool translate_random(const translator *t, const arguments *given);

#endif
