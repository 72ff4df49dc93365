/* Finds the standard library's functions. */
#include "hosts/lua/library/library.h"
#include <lauxlib.h>
#include <lualib.h>

/* An embedder may have linked only some of the libraries. */
#pragma weak luaopen_base
#pragma weak luaopen_debug
#pragma weak luaopen_math
#pragma weak luaopen_string
#pragma weak luaopen_table

#define LIBRARY_ENTRY(id, module, name, quick, traits) {module, name, quick, traits},
const library_entry library_entries[LIBRARY_COUNT] = {LIBRARY_FUNCTIONS(LIBRARY_ENTRY)};

stock_addresses stock;

static int read_addresses(lua_State *L)
{
    const luaL_Reg libraries[] = {
        {"_G", luaopen_base},       {"debug", luaopen_debug}, {"math", luaopen_math},
        {"string", luaopen_string}, {"table", luaopen_table},
    };
    for (size_t index = 0; index < sizeof libraries / sizeof *libraries; index++)
        if (libraries[index].func)
            luaL_requiref(L, libraries[index].name, libraries[index].func, true);
    for (int which = 0; which < LIBRARY_IPAIRS_STEP; which++) {
        lua_settop(L, 0);
        if (lua_getglobal(L, library_entries[which].module) == LUA_TTABLE) {
            lua_getfield(L, 1, library_entries[which].name);
            stock.functions[which] = lua_tocfunction(L, 2);
        }
    }
    if (lua_getglobal(L, "ipairs") == LUA_TFUNCTION) {
        lua_newtable(L);
        lua_call(L, 1, 1);
        stock.functions[LIBRARY_IPAIRS_STEP] = lua_tocfunction(L, -1);
    }
    return 0;
}

void find_stock_addresses(void)
{
    lua_State *L = luaL_newstate();
    if (!L)
        return;
    stock.allocator = lua_getallocf(L, NULL);
    lua_pushcfunction(L, read_addresses);
    if (lua_pcall(L, 0, 0, 0) != LUA_OK)
        stock = (stock_addresses){0};
    lua_close(L);
}

library_function identify_function(lua_CFunction address)
{
    library_function which = 0;
    while (which < LIBRARY_COUNT && stock.functions[which] != address)
        which++;
    return which;
}
