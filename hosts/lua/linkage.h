/* What differs between the module that Lua loads (loaded.c) and the library that programs link (linked.c). */
#ifndef GRAFT_LUA_LINKAGE_H
#define GRAFT_LUA_LINKAGE_H

#include "graft.h"

/* Returns NULL if the overrides reach every call of the API that could see Graft, and otherwise why not. */
const char *reach_api_calls(void);
/* As graft_load. */
const graft_api *find_plugin(void);

#endif
