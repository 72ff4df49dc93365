/* Putting functions of ours in the place of Lua's. */
#ifndef GRAFT_LUA_ATTACH_OVERRIDES_H
#define GRAFT_LUA_ATTACH_OVERRIDES_H

#include "hosts/lua/vm/api.h"

void override_library(lua_State *L);
/* In the objects that were loaded since the last call. */
void override_api(void);

#endif
