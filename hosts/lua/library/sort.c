/* An override for table.sort. Where equal elements end up is the algorithm's doing, and an order function
 * sees every comparison, so this is the same quicksort as Lua's: the median of three, kept beside the last
 * element. */
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/overrides.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/sizes.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"
#include <limits.h>

/* The frame's slots. An order function may change the table, so elements are held here while they are
 * in use. */
enum { TABLE = 1, ORDER, PIVOT, LOW, HIGH, SLOT_COUNT = HIGH };
enum { LEAST_RANDOMISED = 100, WORST_BALANCE = 128 };
enum { LEAST_PREFETCHED = 512, PREFETCH_DISTANCE = 6 };

typedef struct sorter {
    lua_State *L;
    adapter *owner;
    vm_table *table;
    const vm_call *frame;
    bool has_order;
} sorter;

static inline vm_value *slot_at(const sorter *s, int slot)
{
    return s->frame->function + slot;
}

static inline bool is_in_array(const sorter *s, uint32_t index)
{
    return index - 1 < s->table->limit && has_element(s->table, index - 1);
}

static inline void fetch(const sorter *s, int slot, uint32_t index)
{
    vm_value copy;
    if (is_in_array(s, index)) {
        copy_value(slot_at(s, slot), read_element(s->table, index - 1, &copy));
    } else {
        lua_geti(s->L, TABLE, index);
        copy_value(slot_at(s, slot), --s->L->top);
    }
}

/* A long scan meets objects that have left the processor's caches, and then their fields. */
static inline void fetch_in_scan(const sorter *s, int slot, uint32_t index, int step)
{
    fetch(s, slot, index);
    if (!step)
        return;
    vm_value copy;
    uint32_t near = index + (uint32_t)step, far = near + (uint32_t)step;
    if (is_in_array(s, far) && read_element(s->table, far - 1, &copy)->tag & TAG_COLLECTABLE)
        __builtin_prefetch(read_element(s->table, far - 1, &copy)->as.pointer);
    if (is_in_array(s, near) && read_element(s->table, near - 1, &copy)->tag == TAG_TABLE) {
        const vm_table *record = read_element(s->table, near - 1, &copy)->as.table;
        __builtin_prefetch(record->limit ? (const void *)record->array : record->nodes);
    }
}

static inline void put(const sorter *s, uint32_t index, int slot)
{
    if (is_in_array(s, index)) {
        write_element(s->table, index - 1, slot_at(s, slot));
        note_store(s->L->global, s->table, slot_at(s, slot));
    } else {
        lua_pushvalue(s->L, slot);
        lua_seti(s->L, TABLE, index);
    }
}

static inline bool precedes(const sorter *s, int first, int second)
{
    lua_State *L = s->L;
    const vm_value *a = slot_at(s, first), *b = slot_at(s, second);
    if (s->has_order) {
        vm_value *called = L->top;
        copy_value(called, slot_at(s, ORDER));
        copy_value(called + 1, a);
        copy_value(called + 2, b);
        L->top = called + 3;
        call_back(s->owner, L, called);
        return !is_false(--L->top);
    }
    if (a->tag == b->tag && is_number(a))
        return a->tag == TAG_INTEGER ? a->as.integer < b->as.integer : a->as.number < b->as.number;
    if (is_string(a) && is_string(b))
        return compare_strings(a->as.string, b->as.string) < 0;
    return lua_compare(L, first, second, LUA_OPLT);
}

/* Exchanges two elements if the later one should come first. Returns whether it did. */
static bool order_pair(const sorter *s, uint32_t earlier, uint32_t later, int held)
{
    if (held != LOW)
        fetch(s, LOW, earlier);
    if (held != HIGH)
        fetch(s, HIGH, later);
    if (!precedes(s, HIGH, LOW))
        return false;
    put(s, earlier, HIGH);
    put(s, later, LOW);
    return true;
}

/* The pivot is also at last - 1. Returns where it ends up. */
static uint32_t partition(const sorter *s, uint32_t first, uint32_t last)
{
    static const char invalid[] = "invalid order function for sorting";
    int ahead =
        last - first >= LEAST_PREFETCHED && slot_at(s, PIVOT)->tag & TAG_COLLECTABLE ? PREFETCH_DISTANCE : 0;
    for (uint32_t rising = first, falling = last - 1;;) {
        while (fetch_in_scan(s, LOW, ++rising, ahead), precedes(s, LOW, PIVOT))
            if (rising == last - 1)
                luaL_error(s->L, invalid);
        while (fetch_in_scan(s, HIGH, --falling, -ahead), precedes(s, PIVOT, HIGH))
            if (falling < rising)
                luaL_error(s->L, invalid);
        if (falling < rising) {
            put(s, last - 1, LOW);
            put(s, rising, PIVOT);
            return rising;
        }
        put(s, rising, HIGH);
        put(s, falling, LOW);
    }
}

/* `scatter` is 0 until a partition has come out lopsided; from then on it picks pivots in the middle half. */
static void sort_range(const sorter *s, uint32_t first, uint32_t last, uint32_t scatter)
{
    while (first < last) {
        order_pair(s, first, last, 0);
        if (last - first == 1)
            return;
        uint32_t quarter = (last - first) / 4;
        uint32_t middle = scatter && last - first >= LEAST_RANDOMISED
                              ? first + quarter + scatter % (2 * quarter)
                              : (first + last) / 2;
        fetch(s, HIGH, middle);
        if (!order_pair(s, first, middle, HIGH)) {
            copy_value(slot_at(s, LOW), slot_at(s, HIGH));
            order_pair(s, middle, last, LOW);
        }
        if (last - first == 2)
            return;
        fetch(s, PIVOT, middle);
        fetch(s, HIGH, last - 1);
        put(s, middle, HIGH);
        put(s, last - 1, PIVOT);
        middle = partition(s, first, last);

        uint32_t below = middle - first, above = last - middle;
        if (below < above) {
            sort_range(s, first, middle - 1, scatter);
            first = middle + 1;
        } else {
            sort_range(s, middle + 1, last, scatter);
            last = middle - 1;
        }
        if ((last - first) / WORST_BALANCE > (below < above ? below : above))
            scatter = ((scatter ^ s->L->global->seed) + middle) * 0x9e3779b1u >> 1;
    }
}

int override_sort(lua_State *L)
{
    int order = lua_type(L, ORDER);
    vm_table *table = lua_istable(L, TABLE) ? L->call->function[TABLE].as.table : NULL;
    bool is_usual = table && (order <= LUA_TNIL || order == LUA_TFUNCTION) &&
                    !find_handler(L->global, table->metatable, EVENT_LEN);
    int64_t length = is_usual ? table_length(L->global, table) : INT_MAX;
    if (length >= INT_MAX)
        return stock.functions[LIBRARY_SORT](L);
    lua_settop(L, ORDER);
    lua_settop(L, SLOT_COUNT);
    sort_range(&(sorter){L, adapter_of(L), table, L->call, order == LUA_TFUNCTION}, 1, (uint32_t)length, 0);
    return 0;
}
