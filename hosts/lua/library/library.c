/* Finds the standard library's functions. */
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/overrides.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/decimal.h"
#include "hosts/lua/runtime/number.h"
#include <lualib.h>
#include <string.h>

/* An embedder may have linked only some of the libraries. */
#pragma weak luaopen_base
#pragma weak luaopen_coroutine
#pragma weak luaopen_debug
#pragma weak luaopen_io
#pragma weak luaopen_math
#pragma weak luaopen_package
#pragma weak luaopen_string
#pragma weak luaopen_table
#pragma weak luaopen_utf8

#define LIBRARY_ENTRY(id, module, name, quick, traits) {module, name, quick, traits},
const library_entry library_entries[LIBRARY_COUNT] = {LIBRARY_FUNCTIONS(LIBRARY_ENTRY)};

stock_addresses stock;

/* Calls `maker`, with the value on top for both arguments, and leaves the function that it makes there. */
static bool read_step(lua_State *L, library_function maker, library_function step)
{
    if (!stock.functions[maker])
        return false;
    lua_pushcfunction(L, stock.functions[maker]);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -1);
    lua_call(L, 2, 1);
    stock.functions[step] = lua_tocfunction(L, -1);
    return true;
}

static bool has_gmatch_state(lua_State *L)
{
    const char *subject = lua_tostring(L, -2);
    const gmatch_state *state = upvalue_memory(L->top - 1, 2);
    if (!lua_getupvalue(L, -1, 3) || lua_touserdata(L, -1) != state || state->from != subject ||
        state->last_end)
        return false;
    lua_pushvalue(L, -2);
    lua_call(L, 0, 0);
    return state->pattern == subject && state->from == subject + 1 && state->last_end == subject + 1;
}

static bool draws_like_stock(lua_State *L)
{
    enum { DRAWS = 12, LARGEST = 600 };
    uint64_t state[RANDOM_WORDS];
    lua_getglobal(L, "math");
    lua_getfield(L, -1, "random");
    if (!lua_getupvalue(L, -1, 1) || lua_rawlen(L, -1) != sizeof state ||
        lua_touserdata(L, -1) != upvalue_memory(L->top - 2, 0))
        return false;
    memcpy(state, lua_touserdata(L, -1), sizeof state);
    for (int draw = 0; draw < DRAWS; draw++) {
        lua_pop(L, 1);
        lua_pushvalue(L, -1);
        lua_pushinteger(L, LARGEST);
        lua_call(L, 1, 1);
        if ((uint64_t)lua_tointeger(L, -1) != 1 + random_up_to(state, LARGEST - 1))
            return false;
    }
    return true;
}

static int read_addresses(lua_State *L)
{
    const luaL_Reg libraries[] = {
        {"_G", luaopen_base},         {"debug", luaopen_debug}, {"math", luaopen_math},
        {"string", luaopen_string},   {"table", luaopen_table}, {"coroutine", luaopen_coroutine},
        {"package", luaopen_package}, {"io", luaopen_io},       {"utf8", luaopen_utf8},
    };
    for (size_t index = 0; index < sizeof libraries / sizeof *libraries; index++)
        if (libraries[index].func)
            luaL_requiref(L, libraries[index].name, libraries[index].func, true);
    for (int which = 0; library_entries[which].module; which++) {
        lua_settop(L, 0);
        if (lua_getglobal(L, library_entries[which].module) == LUA_TTABLE) {
            lua_getfield(L, 1, library_entries[which].name);
            stock.functions[which] = lua_tocfunction(L, 2);
        }
    }
    lua_pushcfunction(L, read_addresses);
    read_step(L, LIBRARY_IPAIRS, LIBRARY_IPAIRS_STEP);
    lua_pushcfunction(L, read_addresses);
    read_step(L, LIBRARY_WRAP, LIBRARY_WRAP_STEP);
    lua_pushliteral(L, "a");
    if (read_step(L, LIBRARY_GMATCH, LIBRARY_GMATCH_STEP) && !has_gmatch_state(L))
        stock.functions[LIBRARY_GMATCH_STEP] = NULL;
    if (stock.functions[LIBRARY_CODES]) {
        lua_pushcfunction(L, stock.functions[LIBRARY_CODES]);
        lua_pushliteral(L, "");
        lua_call(L, 1, 1);
        stock.functions[LIBRARY_CODES_STEP] = lua_tocfunction(L, -1);
    }
    if (luaL_getmetatable(L, LUA_FILEHANDLE) == LUA_TTABLE && lua_getfield(L, -1, "__index") == LUA_TTABLE) {
        lua_getfield(L, -1, "write");
        stock.functions[LIBRARY_FILE_WRITE] = lua_tocfunction(L, -1);
    }
    lua_settop(L, 0);
    if (stock.functions[LIBRARY_RANDOM] && !draws_like_stock(L))
        stock.functions[LIBRARY_RANDOM] = NULL;
    stock.functions[LIBRARY_OWN_CONCAT] = override_concat;
    stock.functions[LIBRARY_OWN_FIND] = override_find;
    stock.functions[LIBRARY_OWN_GMATCH_STEP] = override_gmatch_step;
    stock.functions[LIBRARY_OWN_GSUB] = override_gsub;
    stock.functions[LIBRARY_OWN_INSERT] = override_insert;
    stock.functions[LIBRARY_OWN_MATCH] = override_match;
    stock.functions[LIBRARY_OWN_REMOVE] = override_remove;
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

static int compare_conversions(lua_State *L)
{
    static const double floats[] = {0.1, 1.0 / 3, -2, 100, 1e15, 123456789012345678.0, 1.5e-7, 1e100};
    static const int64_t integers[] = {0, -17, INT64_MAX};
    size_t float_count = sizeof floats / sizeof *floats;
    for (size_t index = 0; index < float_count + sizeof integers / sizeof *integers; index++) {
        char own[NUMBER_TEXT_LIMIT];
        if (index < float_count)
            lua_pushnumber(L, floats[index]);
        else
            lua_pushinteger(L, integers[index - float_count]);
        size_t own_length = format_number(L->top - 1, own), length;
        const char *text = lua_tolstring(L, -1, &length);
        if (!text || length != own_length || memcmp(text, own, length) != 0)
            return 0;
    }
    int is_integer;
    lua_pushnumber(L, 1.5);
    lua_tointegerx(L, -1, &is_integer);
    lua_pushliteral(L, "1");
    lua_pushboolean(L, !is_integer && lua_isnumber(L, -1));
    return 1;
}

bool converts_like_stock(void)
{
    lua_State *L = luaL_newstate();
    if (!L)
        return false;
    lua_pushcfunction(L, compare_conversions);
    bool agrees = lua_pcall(L, 0, 1, 0) == LUA_OK && lua_toboolean(L, -1);
    lua_close(L);
    return agrees;
}

/* The shortcut gets copies, since its results would replace the frame's function. */
int call_by_shortcut(lua_State *L, library_function which)
{
    enum { MOST_ARGUMENTS = 4 };
    vm_value *copies = L->top;
    int32_t count = (int32_t)(copies - L->call->function) - 1;
    if (has_shortcuts(adapter_of(L)) && count <= MOST_ARGUMENTS) {
        move_values(copies, L->call->function, 1 + count, 0);
        count = library_entries[which].quick(L, copies, count);
        if (count >= 0) {
            L->top = copies + count;
            return count;
        }
    }
    return stock.functions[which](L);
}

library_function identify_function(const vm_value *value)
{
    bool is_closure = value->tag == TAG_C_CLOSURE;
    if (!is_closure && value->tag != TAG_C_FUNCTION)
        return LIBRARY_COUNT;
    lua_CFunction address = is_closure ? value->as.c_closure->function : value->as.function;
    library_function which = 0;
    while (which < LIBRARY_COUNT &&
           (stock.functions[which] != address || is_closure == !(library_entries[which].traits & IS_CLOSURE)))
        which++;
    return which;
}
