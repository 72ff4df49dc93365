/* Putting functions of ours in the place of Lua's. */
#ifndef GRAFT_LUA_ATTACH_OVERRIDES_H
#define GRAFT_LUA_ATTACH_OVERRIDES_H

#include "hosts/lua/vm/api.h"

void override_library(lua_State *L);
/* In the objects that were loaded since the last call. */
void override_api(void);

lua_Hook api_gethook(lua_State *L);
int api_gethookcount(lua_State *L);
int api_gethookmask(lua_State *L);
void api_setallocf(lua_State *L, lua_Alloc allocator, void *data);
void api_sethook(lua_State *L, lua_Hook hook, int mask, int count);
const char *api_setlocal(lua_State *L, const lua_Debug *frame, int index);

#endif
