/* Usage: brief_states REQUESTS ROWS
 * A Lua state for each request, as Apache's mod_lua has by default. Each converts so many rows to JSON and
 * back. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

static const char page[] = "if os.getenv 'GRAFT' ~= 'off' then require 'graft' end\n"
                           "local json, rows, items = require 'dkjson', {}, {}\n"
                           "for i = 1, ROWS do rows[i] = { id = i, name = ('item %d'):format(i % 97), tags = "
                           "{ 'a', i }, price = i / 4 } end\n"
                           "for i, row in ipairs((json.decode(json.encode(rows)))) do items[i] = "
                           "row.name:gsub('%s', '+') .. row.id end\n"
                           "return #table.concat(items)";

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long long sum = 0;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        lua_State *L = luaL_newstate();
        luaL_openlibs(L);
        lua_pushinteger(L, strtol(argv[2], NULL, 10));
        lua_setglobal(L, "ROWS");
        if (luaL_dostring(L, page))
            return 1;
        sum += lua_tointeger(L, -1);
        lua_close(L);
    }
    printf("%lld\n", sum);
    return 0;
}
