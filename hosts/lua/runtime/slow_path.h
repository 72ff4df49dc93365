/* Instructions that are run through Lua's API. */
#ifndef GRAFT_LUA_RUNTIME_SLOW_PATH_H
#define GRAFT_LUA_RUNTIME_SLOW_PATH_H

#include "hosts/lua/runtime/function.h"
#include "hosts/lua/vm/bytecode.h"

/* The instruction at `pc`, which lives as long as its function. NULL when memory is short. */
const instruction *keep_slow_step(function *owner, int pc);
void free_slow_steps(function *owner);
/* Runs that instruction of L->call through Lua's API, so it may do anything that Lua does. Gives a
 * comparison's outcome. Declines only if the instruction is about to raise an error or yield. */
int32_t run_slowly(lua_State *L, const instruction *step);
/* Completes the instruction of L->call whose metamethod has just returned. */
void finish_metamethod(lua_State *L);

#endif
