#include "hosts/lua/tests/probe.h"
#include <string.h>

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

#if LUA_VERSION_NUM >= 504
static int close_and_return(lua_State *L)
{
    lua_toclose(L, 1);
    return lua_gettop(L) - 1;
}
#endif

#if LUA_VERSION_NUM >= 505
/* A long string, however short. */
static int external_string(lua_State *L)
{
    lua_pushexternalstring(L, "name", 4, NULL, NULL);
    return 1;
}

/* load_fixed(DUMP, OFFSET): a function whose code stays in a buffer, at that offset from a multiple of 8. */
static int load_fixed(lua_State *L)
{
    static _Alignas(8) char buffers[2][4096];
    size_t length, offset = (size_t)lua_tointeger(L, 2);
    const char *dump = lua_tolstring(L, 1, &length);
    luaL_argcheck(L, offset + length <= sizeof *buffers, 1, "too long");
    luaL_loadbufferx(L, memcpy(buffers[offset > 0] + offset, dump, length), length, "=fixed", "B");
    return 1;
}
#endif

static void yield_now(lua_State *L, lua_Debug *event)
{
    (void)event;
    if (lua_isyieldable(L))
        lua_yield(L, 0);
}

/* preempt(COROUTINE, PERIOD): has it yield after every so many instructions. */
static int preempt(lua_State *L)
{
    lua_sethook(lua_tothread(L, 1), yield_now, LUA_MASKCOUNT, (int)lua_tointeger(L, 2));
    return 0;
}

static int add_piece(lua_State *L, const void *piece, size_t length, void *unused)
{
    (void)unused;
    lua_pushvalue(L, 1);
    lua_pushlstring(L, piece ? piece : "", length);
    lua_concat(L, 2);
    lua_replace(L, 1);
    lua_gc(L, LUA_GCCOLLECT, 0);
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
        {"listen", listen},
        {"sees_hook", sees_hook},
        {"set_local", set_local},
        {"dump", dump},
        {"preempt", preempt},
        {"interrupt", interrupt},
#if LUA_VERSION_NUM >= 504
        {"close_and_return", close_and_return},
#endif
#if LUA_VERSION_NUM >= 505
        {"external_string", external_string},
        {"load_fixed", load_fixed},
#endif
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
