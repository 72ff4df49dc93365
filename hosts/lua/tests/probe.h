/* A C module through which the tests use parts of Lua's C API. */
#ifndef GRAFT_LUA_TESTS_PROBE_H
#define GRAFT_LUA_TESTS_PROBE_H

#include <lauxlib.h>

int luaopen_probe(lua_State *L);
int interrupt(lua_State *L);

#endif
