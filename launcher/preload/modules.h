/* Finds and loads Graft's module for a Lua that is in the process. */
#ifndef GRAFT_LAUNCHER_MODULES_H
#define GRAFT_LAUNCHER_MODULES_H

#include "launcher/preload/objects.h"

typedef struct lua_State lua_State;
typedef int attach_function(lua_State *L);

/* The N of Lua 5.N, or 0 for anything else, such as LuaJIT. */
int minor_version(const loaded_object *lua);

/* The module's graft_lua_attach. Otherwise NULL, and the first to ask about that version is told why. */
attach_function *module_for(const loaded_object *lua);

#endif
