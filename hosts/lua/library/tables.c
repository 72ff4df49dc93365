/* Shortcuts for the table functions, on tables whose metatable, if any, has no say in them. */
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/overrides.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/sizes.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"

static vm_table *plain_table(const lua_State *L, const vm_value *called, int32_t count)
{
    if (count < 1 || called[1].tag != TAG_TABLE)
        return NULL;
    vm_table *table = called[1].as.table;
    return find_handler(L->global, table->metatable, EVENT_LEN) ? NULL : table;
}

/* Whether the elements from `first` to `last` are all in the array and not nil, so that none
 * needs __index. */
static bool is_solid(const vm_table *table, int64_t first, int64_t last)
{
    if (first > last)
        return true;
    if (first < 1 || last > table->limit)
        return false;
    while (table->metatable && first <= last && has_element(table, (size_t)first - 1))
        first++;
    return !table->metatable || first > last;
}

int32_t shortcut_insert(lua_State *L, vm_value *called, int32_t count)
{
    vm_table *table = plain_table(L, called, count);
    if (!table || count < 2 || count > 3 || find_handler(L->global, table->metatable, EVENT_NEWINDEX))
        return DECLINED;
    vm_value end = {.as.integer = (int64_t)((uint64_t)table_length(L->global, table) + 1),
                    .tag = TAG_INTEGER};
    int64_t position = count == 3 ? called[2].as.integer : end.as.integer;
    if ((count == 3 && called[2].tag != TAG_INTEGER) || position < 1 || position > end.as.integer ||
        !is_solid(table, position, end.as.integer - 1))
        return DECLINED;
    if (position == end.as.integer)
        return table_set(L->global, table, &end, &called[count]) ? 0 : DECLINED;

    /* With no holes, growing leaves every element in the array. */
    for (int64_t index = 0; end.as.integer > array_size(table) && index < table->limit; index++)
        if (!has_element(table, (size_t)index))
            return DECLINED;
    vm_value copy, last = *read_element(table, (size_t)end.as.integer - 2, &copy);
    if (!table_set(L->global, table, &end, &last))
        return DECLINED;
    move_elements(table, (size_t)position, (size_t)position - 1, (size_t)(end.as.integer - 1 - position));
    write_element(table, (size_t)position - 1, &called[3]);
    note_store(L->global, table, &called[3]);
    return 0;
}

int override_insert(lua_State *L)
{
    return call_by_shortcut(L, LIBRARY_INSERT);
}

/* If memory runs out halfway, Lua starts over, which does no harm unless the two tables are one. */
int32_t shortcut_move(lua_State *L, vm_value *called, int32_t count)
{
    const vm_value *target = &called[count >= 5 && !is_nil(&called[5]) ? 5 : 1];
    if (count < 4 || called[1].tag != TAG_TABLE || target->tag != TAG_TABLE || called[2].tag != TAG_INTEGER ||
        called[3].tag != TAG_INTEGER || called[4].tag != TAG_INTEGER)
        return DECLINED;
    vm_table *from = called[1].as.table, *to = target->as.table;
    int64_t first = called[2].as.integer, last = called[3].as.integer, start = called[4].as.integer;
    if (from->metatable || to->metatable || !is_solid(from, first, last) || start < 1 || start > INT32_MAX)
        return DECLINED;
    int64_t total = first <= last ? last - first + 1 : 0;
    if (from == to && start - 1 + total > to->limit)
        return DECLINED;
    if (from == to && total > 0)
        move_elements(to, (size_t)start - 1, (size_t)first - 1, (size_t)total);
    for (int64_t index = 0; from != to && index < total; index++) {
        vm_value copy;
        const vm_value *value = read_element(from, (size_t)(first - 1 + index), &copy);
        if (start + index <= to->limit) {
            write_element(to, (size_t)(start - 1 + index), value);
            note_store(L->global, to, value);
        } else if (!table_set(L->global, to, &(vm_value){.as.integer = start + index, .tag = TAG_INTEGER},
                              value)) {
            return DECLINED;
        }
    }
    set_object(called, to);
    return 1;
}

int32_t shortcut_pack(lua_State *L, vm_value *called, int32_t count)
{
    if (collection_is_due(L->global))
        return WANTS_COLLECTION;
    vm_table *table = pack_values(adapter_of(L), called + 1, count);
    if (!table)
        return DECLINED;
    set_object(called, table);
    return 1;
}

int32_t shortcut_remove(lua_State *L, vm_value *called, int32_t count)
{
    vm_table *table = plain_table(L, called, count);
    int64_t length = table ? table_length(L->global, table) : 0;
    int64_t position = length;
    if (!table || !optional_integer(called, count, 2, &position))
        return DECLINED;
    if (length == 0 && position == 0 && !table->metatable && !STORING_NIL_ADDS_KEY &&
        is_nil(hash_get_integer(table, 0))) {
        called->tag = TAG_NIL;
        return 1;
    }
    if (position > length || !is_solid(table, position, length))
        return DECLINED;
    unpack_elements(table, position, 1, called);
    if (position < length)
        move_elements(table, (size_t)position - 1, (size_t)position, (size_t)(length - position));
    *element_tag(table, (size_t)length - 1) = TAG_NIL;
    return 1;
}

int override_remove(lua_State *L)
{
    return call_by_shortcut(L, LIBRARY_REMOVE);
}

int32_t shortcut_concat(lua_State *L, vm_value *called, int32_t count)
{
    vm_table *table = plain_table(L, called, count);
    bool has_separator = count >= 2 && !is_nil(&called[2]);
    int64_t first = 1, last = table ? table_length(L->global, table) : 0;
    if (!table || (has_separator && !is_string(&called[2])) || !optional_integer(called, count, 3, &first) ||
        !optional_integer(called, count, 4, &last) || !is_solid(table, first, last))
        return DECLINED;
    if (first > last)
        return give_string(called, adapter_of(L)->names[NAME_EMPTY]);
    if (collection_is_due(L->global))
        return WANTS_COLLECTION;
    return give_string(called, join_elements(L->global, table, (size_t)first - 1, (size_t)(last - first + 1),
                                             has_separator ? called[2].as.string : NULL));
}

int override_concat(lua_State *L)
{
    return call_by_shortcut(L, LIBRARY_CONCAT);
}

int32_t shortcut_unpack(lua_State *L, vm_value *called, int32_t count)
{
    vm_table *table = plain_table(L, called, count);
    int64_t first = 1, last = table && (count < 3 || is_nil(&called[3])) ? table_length(L->global, table) : 0;
    if (!table || !optional_integer(called, count, 2, &first) || !optional_integer(called, count, 3, &last) ||
        (table->metatable && !is_solid(table, first, last)))
        return DECLINED;
    if (first > last)
        return 0;
    if ((uint64_t)last - (uint64_t)first >= (uint64_t)(L->stack_end - called - 1))
        return DECLINED;
    int32_t total = (int32_t)(last - first + 1);
    unpack_elements(table, first, total, called);
    return total;
}
