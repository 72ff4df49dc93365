/* Making a state on a caller's behalf, and attaching to it. */
#ifndef GRAFT_LAUNCHER_STATES_H
#define GRAFT_LAUNCHER_STATES_H

#include "launcher/preload/modules.h"

/* Serves for lua_newstate and luaL_newstate: a function ignores arguments that it does not have. Only Lua 5.5
 * takes the seed. */
typedef lua_State *constructor(void *allocator, void *data, unsigned seed);

/* `origin` is the call's return address. */
lua_State *new_state(constructor *original, const void *origin, void *allocator, void *data, unsigned seed);

/* Makes a state with a Lua's own luaL_newstate, attaches to it, and closes it. */
void try_out(constructor *original);

#endif
