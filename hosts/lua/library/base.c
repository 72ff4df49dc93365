/* Shortcuts for the basic functions. */
#include "hosts/lua/library/library.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/decimal.h"
#include "hosts/lua/runtime/sizes.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"

static const vm_value *metafield(const vm_table *metatable, const vm_string *name)
{
    return metatable ? table_get_short(metatable, name) : absent_value();
}

static int32_t give_value(vm_value *called, const vm_value *value)
{
    called->as = value->as;
    called->tag = is_nil(value) ? TAG_NIL : value->tag;
    return 1;
}

int32_t shortcut_debug_getmetatable(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 1)
        return DECLINED;
    vm_table *metatable = metatable_of(L->global, &called[1]);
    if (!metatable)
        return give_value(called, absent_value());
    set_object(called, metatable);
    return 1;
}

int32_t shortcut_getmetatable(lua_State *L, vm_value *called, int32_t count)
{
    const vm_table *metatable = count < 1 ? NULL : metatable_of(L->global, &called[1]);
    const vm_value *substitute = metafield(metatable, adapter_of(L)->names[NAME_METATABLE]);
    return is_nil(substitute) ? shortcut_debug_getmetatable(L, called, count)
                              : give_value(called, substitute);
}

int32_t shortcut_setmetatable(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 2 || called[1].tag != TAG_TABLE || (called[2].tag != TAG_TABLE && !is_nil(&called[2])))
        return DECLINED;
    vm_table *table = called[1].as.table;
    vm_table *metatable = is_nil(&called[2]) ? NULL : called[2].as.table;
    if (!is_nil(metafield(table->metatable, adapter_of(L)->names[NAME_METATABLE])) ||
        find_handler(L->global, metatable, EVENT_GC))
        return DECLINED;
    table->metatable = metatable;
    if (table->marks & MARK_BLACK && is_white(&called[2]))
        forward_barrier(L->global, called[1].as.object, called[2].as.object);
    return give_value(called, &called[1]);
}

int32_t shortcut_next(lua_State *L, vm_value *called, int32_t count)
{
    (void)L;
    if (count < 1 || called[1].tag != TAG_TABLE)
        return DECLINED;
    vm_value key = count > 1 ? called[2] : (vm_value){.tag = TAG_NIL};
    uint32_t position = 0;
    int outcome = table_next(called[1].as.table, &key, &called[1], &position);
    if (outcome == DECLINED)
        return DECLINED;
    return outcome + give_value(called, outcome ? &key : absent_value());
}

int32_t shortcut_pairs(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 1 ||
        !is_nil(metafield(metatable_of(L->global, &called[1]), adapter_of(L)->names[NAME_PAIRS])))
        return DECLINED;
    called->as.function = stock.functions[LIBRARY_NEXT];
    move_values(called + 2, called, 0, PAIRS_RESULTS - 2);
    return PAIRS_RESULTS;
}

int32_t shortcut_ipairs(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 1 || (MAY_HEED_IPAIRS && !is_nil(metafield(metatable_of(L->global, &called[1]),
                                                           adapter_of(L)->names[NAME_IPAIRS]))))
        return DECLINED;
    called->as.function = stock.functions[LIBRARY_IPAIRS_STEP];
    set_integer(&called[2], 0);
    return 3;
}

int32_t shortcut_rawequal(lua_State *L, vm_value *called, int32_t count)
{
    (void)L;
    if (count < 2)
        return DECLINED;
    set_boolean(called, raw_equal(&called[1], &called[2]));
    return 1;
}

int32_t shortcut_rawget(lua_State *L, vm_value *called, int32_t count)
{
    (void)L;
    if (count < 2 || called[1].tag != TAG_TABLE)
        return DECLINED;
    return give_value(called, table_get(called[1].as.table, &called[2], called));
}

int32_t shortcut_rawlen(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 1 || called[1].tag != TAG_TABLE)
        return DECLINED;
    set_integer(called, table_length(L->global, called[1].as.table));
    return 1;
}

int32_t shortcut_rawset(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 3 || called[1].tag != TAG_TABLE ||
        !table_set(L->global, called[1].as.table, &called[2], &called[3]))
        return DECLINED;
    return give_value(called, &called[1]);
}

int32_t shortcut_select(lua_State *L, vm_value *called, int32_t count)
{
    (void)L;
    if (count >= 1 && is_string(&called[1]) && string_bytes(called[1].as.string)[0] == '#') {
        set_integer(called, count - 1);
        return 1;
    }
    if (count < 1 || called[1].tag != TAG_INTEGER)
        return DECLINED;
    int64_t first = called[1].as.integer;
    first = first < 0 ? first + count : first > count ? count : first;
    if (first < 1)
        return DECLINED;
    move_values(called, called + 1 + first, count - (int32_t)first, 0);
    return count - (int32_t)first;
}

/* Takes digits alone, up to those of base 16, on which all locales agree. */
static int32_t read_in_base(vm_value *called, const vm_string *text, int64_t base)
{
    uint64_t number = 0;
    if (base < 2 || base > 16 || string_length(text) == 0)
        return DECLINED;
    for (const char *at = string_bytes(text), *end = at + string_length(text); at < end; at++) {
        uint8_t decimal = (uint8_t)(*at - '0'), letter = (uint8_t)((*at | 0x20) - 'a');
        int digit = decimal < 10 ? decimal : letter + 10;
        if (digit >= base)
            return DECLINED;
        number = number * (uint64_t)base + (uint64_t)digit;
    }
    set_integer(called, (int64_t)number);
    return 1;
}

/* lua_stringtonumber only pushes, so it needs no frame of its own. */
int32_t shortcut_tonumber(lua_State *L, vm_value *called, int32_t count)
{
    if (count == 2 && is_string(&called[1]) && called[2].tag == TAG_INTEGER)
        return read_in_base(called, called[1].as.string, called[2].as.integer);
    if (count != 1)
        return DECLINED;
    if (!is_string(&called[1]))
        return give_value(called, is_number(&called[1]) ? &called[1] : absent_value());
    const vm_string *text = called[1].as.string;
    if (read_decimal(string_bytes(text), string_length(text), called))
        return 1;
    L->top = called;
    if (lua_stringtonumber(L, string_bytes(text)) != string_length(text) + 1)
        called->tag = TAG_NIL;
    return 1;
}

int32_t shortcut_tostring(lua_State *L, vm_value *called, int32_t count)
{
    adapter *self = adapter_of(L);
    const vm_value *value = &called[1];
    if (count < 1 || !is_nil(metafield(metatable_of(L->global, value), self->names[NAME_TOSTRING])))
        return DECLINED;
    switch (value->tag & TAG_TYPE_BITS) {
    case LUA_TSTRING: return give_value(called, value);
    case LUA_TNIL: return give_string(called, self->names[LUA_TNIL]);
    case LUA_TBOOLEAN: return give_string(called, self->names[is_false(value) ? NAME_FALSE : NAME_TRUE]);
    case LUA_TNUMBER:
        return collection_is_due(L->global) ? WANTS_COLLECTION
                                            : give_string(called, join_values(L->global, value, 1));
    default: return DECLINED;
    }
}
