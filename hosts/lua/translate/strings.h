/* The string library as IR. Each function returns false, with a path open, for arguments that are left to a
 * shortcut. */
#ifndef GRAFT_LUA_TRANSLATE_STRINGS_H
#define GRAFT_LUA_TRANSLATE_STRINGS_H

#include "hosts/lua/translate/builtins.h"

bool translate_byte(const translator *t, const arguments *given);
bool translate_char(const translator *t, const arguments *given);
bool translate_sub(const translator *t, const arguments *given);

#endif
