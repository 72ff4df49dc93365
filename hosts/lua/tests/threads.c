/* A Lua state on each of eight threads, and a state that moves between threads. */
#include "hosts/lua/tests/sampling.h"
#include "tests/plain.h"

#include <lauxlib.h>
#include <lualib.h>

static lua_State *new_state(void)
{
    lua_State *L = luaL_newstate();
    REQUIRE(L);
    luaL_openlibs(L);
    return L;
}

static void *get_hot_in(void *L)
{
    REQUIRE(luaL_dostring(L, get_hot) == LUA_OK && lua_tointeger(L, -1));
    return NULL;
}

static void *get_hot_in_own_state(void *unused)
{
    lua_State *L = new_state();
    get_hot_in(L);
    lua_close(L);
    return unused;
}

int main(void)
{
    sample();
    run_on_threads(8, get_hot_in_own_state, NULL);

    lua_State *L = new_state();
    for (int turn = 0; turn < 3; turn++)
        run_on_threads(1, get_hot_in, L);
    lua_close(L);
    return 0;
}
