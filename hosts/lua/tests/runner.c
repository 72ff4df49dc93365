/* Usage: runner SCRIPT [ARGUMENT]. The least program that runs a script with Graft, for linking with other
 * builds of Lua. */
#include <lauxlib.h>
#include <lualib.h>

int luaopen_probe(lua_State *L);

int main(int count, char **arguments)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
#ifdef WITH_PROBE
    luaL_requiref(L, "probe", luaopen_probe, 0);
#endif
    lua_newtable(L);
    for (int index = 1; index < count; index++) {
        lua_pushstring(L, arguments[index]);
        lua_rawseti(L, -2, index - 1);
    }
    lua_setglobal(L, "arg");
    int has_failed = luaL_dostring(L, "require 'graft'") || luaL_dofile(L, arguments[1]);
    if (has_failed)
        puts(lua_tostring(L, -1));
    lua_close(L);
    return has_failed;
}
