/* Calls of metamethods that go past the slow path. */
#ifndef GRAFT_LUA_TRANSLATE_METAMETHODS_H
#define GRAFT_LUA_TRANSLATE_METAMETHODS_H

#include "hosts/lua/translate/translator.h"

/* Whether the metamethods that the instruction called were all Lua functions. */
bool has_lua_handlers(const translator *t);
/* Or else all C functions. */
bool has_plain_handlers(const translator *t);
/* Calls that metamethod of `holder`, or returns false. */
bool translate_handler_call(const translator *t, graft_slot holder, vm_event event,
                            const graft_slot *arguments, int count);
/* For a table whose __call is a Lua function. It is the first of the values. */
void translate_table_call(const translator *t, graft_slot table, value_list values);

#endif
