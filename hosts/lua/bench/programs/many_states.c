/* Many Lua states alive at once, one for each actor, each running a little hot code. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

enum { STATES = 200, ROUNDS = 300 };

static const char actor[] =
    "require 'graft'\n"
    "function act()\n"
    "  local sum = 0\n"
    "  for i = 1, 100 do local pair = { i, 'k' .. i % 9 } sum = sum + pair[1] + #pair[2] end\n"
    "  return sum\n"
    "end";

int main(void)
{
    lua_State *states[STATES];
    long long sum = 0;
    for (int index = 0; index < STATES; index++) {
        luaL_openlibs(states[index] = luaL_newstate());
        if (luaL_dostring(states[index], actor))
            return 1;
    }
    for (int turn = 0; turn < ROUNDS * STATES; turn++) {
        lua_State *L = states[turn % STATES];
        lua_getglobal(L, "act");
        if (lua_pcall(L, 0, 1, 0) != LUA_OK)
            return 1;
        sum += lua_tointeger(L, -1);
        lua_pop(L, 1);
    }
    for (int index = 0; index < STATES; index++)
        lua_close(states[index]);
    printf("%lld\n", sum);
    return 0;
}
