/* Calls of Lua functions and metamethods. */
#ifndef GRAFT_LUA_TRANSLATE_CALLS_H
#define GRAFT_LUA_TRANSLATE_CALLS_H

#include "hosts/lua/library/library.h"
#include "hosts/lua/translate/translator.h"

/* `values` are the function and its arguments. */
void translate_call(const translator *from, value_list values);
/* Whether the metamethods that the instruction called were all Lua functions, each found in a table's
 * metatable. */
bool has_plain_handlers(const translator *t);
/* Calls that metamethod of `holder`, or returns false. */
bool translate_handler_call(const translator *t, graft_slot holder, vm_event event,
                            const graft_slot *arguments, int count);
graft_value is_c_function(const translator *t, graft_slot value, library_function which);
graft_value may_yield(const translator *t);
/* Moves a function and its arguments, which a loop has put aside while guards could still fail, to their
 * place. */
value_list move_to_call(const translator *t, value_list values);
/* Lua counts a running metamethod as a nested C call. Inlined ones are counted around real calls. */
int inlined_metamethods(const translator *t);
void count_metamethods(const translator *t, int change);
void require_room(const translator *t, graft_value end);

#endif
