/* Attaching to a state. */
#ifndef GRAFT_LUA_ATTACH_LIFETIME_H
#define GRAFT_LUA_ATTACH_LIFETIME_H

#include "hosts/lua/vm/api.h"

/* Once for the process, when `graft` is set. */
void prepare_to_attach(void);
/* Returns why it could not attach, if there is something to say. Leaves values on the stack. */
const char *attach(lua_State *L);

#endif
