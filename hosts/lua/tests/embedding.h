/* What the Criterion tests that embed Lua share. */
#ifndef HOSTS_LUA_TESTS_EMBEDDING_H
#define HOSTS_LUA_TESTS_EMBEDDING_H

#include "hosts/lua/tests/sampling.h"

#include <criterion/criterion.h>
#include <lauxlib.h>
#include <lualib.h>

static inline void compile_at_once(void)
{
    sample();
    setenv("GRAFT_HOT", "2", 1);
}

static inline lua_Integer run(lua_State *L, const char *chunk)
{
    cr_assert(luaL_loadstring(L, chunk) == LUA_OK && lua_pcall(L, 0, 1, 0) == LUA_OK, "%s",
              lua_tostring(L, -1));
    lua_Integer result = lua_tointeger(L, -1);
    lua_pop(L, 1);
    return result;
}

static inline lua_State *with_graft(lua_State *L)
{
    luaL_openlibs(L);
    run(L, "graft = require 'graft' assert(graft.status())");
    return L;
}

static inline lua_Integer entries(lua_State *L)
{
    return run(L, "return graft.statistics().entries");
}

#endif
