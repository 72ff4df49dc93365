/* Making a state on a caller's behalf, and attaching to it. */
#ifndef GRAFT_LAUNCHER_STATES_H
#define GRAFT_LAUNCHER_STATES_H

#include "launcher/preload/binding.h"
#include "launcher/preload/modules.h"

/* Serves for lua_newstate and luaL_newstate: a function ignores arguments that it does not have. Only Lua 5.5
 * takes the seed. */
typedef lua_State *constructor(void *allocator, void *data, unsigned seed);

/* `origin` is an address in the object that seems to have called. */
lua_State *new_state(const interposer *called, const void *origin, void *allocator, void *data,
                     unsigned seed);

#endif
