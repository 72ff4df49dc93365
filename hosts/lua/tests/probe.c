/* A C module through which the tests use parts of Lua's C API. */
#include <lauxlib.h>

static void hear(lua_State *L, lua_Debug *event)
{
    lua_getinfo(L, "l", event);
    lua_getfield(L, LUA_REGISTRYINDEX, "probe.digest");
    lua_Unsigned digest = (lua_Unsigned)lua_tointeger(L, -1);
    lua_pushinteger(
        L, (lua_Integer)(digest * 31 + (lua_Unsigned)(event->event * 1000 + event->currentline + 2)));
    lua_setfield(L, LUA_REGISTRYINDEX, "probe.digest");
    lua_pop(L, 1);
}

/* listen(MASK [, COROUTINE]): sets or clears a hook, and returns a digest of the events that were heard so
 * far. */
static int listen(lua_State *L)
{
    int mask = (int)lua_tointeger(L, 1);
    lua_sethook(lua_isthread(L, 2) ? lua_tothread(L, 2) : L, mask ? hear : NULL, mask, mask != 0);
    lua_getfield(L, LUA_REGISTRYINDEX, "probe.digest");
    return 1;
}

/* Makes a table first, since that is when a sample is asked for. */
static int sees_hook(lua_State *L)
{
    lua_newtable(L);
    lua_pushboolean(L, lua_gethook(L) || lua_gethookmask(L) || lua_gethookcount(L));
    return 1;
}

/* set_local(LEVEL, INDEX, VALUE): does nothing without a level. */
static int set_local(lua_State *L)
{
    lua_Debug frame;
    if (lua_toboolean(L, 1) && lua_getstack(L, (int)lua_tointeger(L, 1), &frame))
        lua_setlocal(L, &frame, (int)lua_tointeger(L, 2));
    return 0;
}

static int close_and_return(lua_State *L)
{
    lua_toclose(L, 1);
    return lua_gettop(L) - 1;
}

static int add_piece(lua_State *L, const void *piece, size_t length, void *unused)
{
    (void)unused;
    lua_pushvalue(L, 1);
    lua_pushlstring(L, piece, length);
    lua_concat(L, 2);
    lua_replace(L, 1);
    lua_gc(L, LUA_GCCOLLECT);
    return 0;
}

static int dump(lua_State *L)
{
    lua_pushliteral(L, "");
    lua_insert(L, 1);
    lua_dump(L, add_piece, NULL, 0);
    lua_settop(L, 1);
    return 1;
}

__attribute__((visibility("default"))) int luaopen_probe(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"listen", listen},       {"sees_hook", sees_hook},
        {"set_local", set_local}, {"close_and_return", close_and_return},
        {"dump", dump},           {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
