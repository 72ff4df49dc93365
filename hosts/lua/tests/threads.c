/* A Lua state on each of eight threads, a state that moves between threads, and states on several threads
 * that share the allocator of one with Graft, as under Lua Lanes. */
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

static lua_Alloc shared_allocator;

static void *churn_in_lane(void *allocator_data)
{
    lua_State *L = state_with_allocator(shared_allocator, allocator_data);
    REQUIRE(L);
    luaL_openlibs(L);
    REQUIRE(
        luaL_dostring(L, "local t for i = 1, 100000 do t = { tostring(i), coroutine.wrap(load '') } end") ==
        LUA_OK);
    lua_close(L);
    return NULL;
}

static void share_allocator(lua_State *L)
{
    pthread_t lanes[2];
    void *data;
    shared_allocator = lua_getallocf(L, &data);
    for (int lane = 0; lane < 2; lane++)
        REQUIRE(pthread_create(&lanes[lane], NULL, churn_in_lane, data) == 0);
    get_hot_in(L);
    lua_close(L);
    for (int lane = 0; lane < 2; lane++)
        REQUIRE(pthread_join(lanes[lane], NULL) == 0);
}

int main(void)
{
    sample();
    run_on_threads(8, get_hot_in_own_state, NULL);

    lua_State *L = new_state();
    for (int turn = 0; turn < 3; turn++)
        run_on_threads(1, get_hot_in, L);
    share_allocator(L);
    return 0;
}
