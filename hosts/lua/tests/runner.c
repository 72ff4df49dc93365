/* Usage: runner SCRIPT. The least program that runs a script with Graft, for linking with other builds of
 * Lua. WITH_PROBE builds in the tests' C module, and LINKED Graft itself. */
#include <lauxlib.h>
#include <lualib.h>
#ifdef LINKED
#include <graft_lua.h>
#endif

int luaopen_probe(lua_State *L);

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    lua_State *L = luaL_newstate();
#ifdef LINKED
    graft_lua_attach(L);
    luaL_openlibs(L);
    luaL_requiref(L, "graft", luaopen_graft, 0);
#else
    luaL_openlibs(L);
#endif
#ifdef WITH_PROBE
    luaL_requiref(L, "probe", luaopen_probe, 0);
#endif
    int has_failed = luaL_dostring(L, "require 'graft'") || luaL_dofile(L, arguments[1]);
    if (has_failed)
        puts(luaL_tolstring(L, -1, NULL));
    lua_close(L);
    return has_failed;
}
