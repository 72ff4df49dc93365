/* Overrides for the library functions that call Lua functions, which call those functions' regions instead,
 * and for those whose shortcuts save so much that the interpreter should have them too. */
#ifndef GRAFT_LUA_LIBRARY_OVERRIDES_H
#define GRAFT_LUA_LIBRARY_OVERRIDES_H

#include "hosts/lua/vm/api.h"

int override_concat(lua_State *L);
int override_find(lua_State *L);
int override_gmatch(lua_State *L);
int override_gmatch_step(lua_State *L);
int override_gsub(lua_State *L);
int override_insert(lua_State *L);
int override_match(lua_State *L);
int override_pcall(lua_State *L);
int override_remove(lua_State *L);
int override_resume(lua_State *L);
int override_sort(lua_State *L);
int override_wrap(lua_State *L);
int override_xpcall(lua_State *L);

/* If a resumed function has returned to one of these two, returns from that as well. */
bool finish_resumed_protection(lua_State *thread);

#endif
