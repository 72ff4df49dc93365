/* What the C programs that embed Lua share. */
#ifndef HOSTS_LUA_TESTS_SAMPLING_H
#define HOSTS_LUA_TESTS_SAMPLING_H

#include <lua.h>
#include <stdlib.h>

/* Runs until sampling has made its own loop native, which takes a few ticks. */
static const char get_hot[] =
    "local function spin() local sum = 0 for i = 1, 30000 do sum = sum + #{i} end return sum end\n"
    "local graft = require 'graft'\n"
    "local before, turns = graft.statistics().entries, 0\n"
    "repeat assert(spin() == 30000) turns = turns + 1\n"
    "until turns >= 20 and graft.statistics().entries > before or os.clock() > 30\n"
    "return os.clock() <= 30 and 1 or 0";

static inline lua_State *state_with_allocator(lua_Alloc allocator, void *data)
{
#if LUA_VERSION_NUM >= 505
    return lua_newstate(allocator, data, 0);
#else
    return lua_newstate(allocator, data);
#endif
}

static inline int resume(lua_State *thread, lua_State *from, int argument_count, int *result_count)
{
#if LUA_VERSION_NUM >= 504
    return lua_resume(thread, from, argument_count, result_count);
#else
    int status = lua_resume(thread, from, argument_count);
    *result_count = lua_gettop(thread);
    return status;
#endif
}

static inline void sample(void)
{
    unsetenv("GRAFT");
    unsetenv("GRAFT_HOT");
    setenv("GRAFT_PLUGIN", BUILD_FOLDER "/.libs/libgraft.so", 1);
    setenv("LUA_CPATH_5_" MINOR_VERSION, BUILD_FOLDER "/hosts/lua/5." MINOR_VERSION "/.libs/?.so", 1);
}

#endif
