/* Instructions that are run through Lua's API. */
#ifndef GRAFT_LUA_RUNTIME_SLOW_PATH_H
#define GRAFT_LUA_RUNTIME_SLOW_PATH_H

#include "hosts/lua/vm/api.h"

/* Runs the instruction at `pc` of L->call through Lua's API, so it may do anything that Lua does. Gives a
 * comparison's outcome. Declines only if the instruction is about to raise an error or yield. */
int32_t run_slowly(lua_State *L, int32_t pc);
/* Completes the instruction of L->call whose metamethod has just returned. */
void finish_metamethod(lua_State *L);

#endif
