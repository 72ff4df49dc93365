/* Lengths and sizes of tables. Where a table has holes, the border that `#` finds is the search's doing, so
 * each version gets the probes that it makes itself. */
#include "hosts/lua/runtime/sizes.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/table.h"

/* A border between an element that is present (or 0) and one that is not, counted from 1. */
static uint32_t bisect_array(const vm_table *table, uint32_t present, uint32_t absent)
{
    while (absent - present > 1) {
        uint32_t middle = (present + absent) / 2;
        if (has_element(table, middle - 1))
            present = middle;
        else
            absent = middle;
    }
    return present;
}

static bool has_key(const vm_table *table, uint64_t key)
{
    return key - 1 < array_size(table) ? has_element(table, key - 1)
                                       : !is_nil(hash_get_integer(table, (int64_t)key));
}

static int64_t bisect_keys(const vm_table *table, uint64_t present, uint64_t absent)
{
    while (absent - present > 1) {
        uint64_t middle = (present + absent) / 2;
        *(has_key(table, middle) ? &present : &absent) = middle;
    }
    return (int64_t)present;
}

#if LUA_VERSION_NUM == 503
static int64_t count_keys(const vm_table *table)
{
    int64_t count = 0;
    while (has_key(table, (uint64_t)count + 1))
        count++;
    return count;
}

int64_t table_length(const vm_global *global, vm_table *table)
{
    (void)global;
    if (table->limit > 0 && !has_element(table, table->limit - 1))
        return bisect_array(table, 0, table->limit);
    uint64_t present = table->limit, absent = present + 1;
    for (; has_nodes(table) && has_key(table, absent); absent *= 2) {
        present = absent;
        if (absent > INT64_MAX / 2)
            return count_keys(table);
    }
    return bisect_keys(table, present, absent);
}
#elif LUA_VERSION_NUM == 504
static int64_t border_in_hash(const vm_table *table, uint64_t present)
{
    uint64_t absent = present ? present : 1;
    do {
        present = absent;
        if (absent == INT64_MAX)
            return INT64_MAX;
        absent = absent <= INT64_MAX / 2 ? absent * 2 : INT64_MAX;
    } while (has_key(table, absent));
    return bisect_keys(table, present, absent);
}

static bool is_power_of_two(uint32_t number)
{
    return (number & (number - 1)) == 0;
}

int64_t table_length(const vm_global *global, vm_table *table)
{
    (void)global;
    uint32_t limit = table->limit;
    uint32_t size = array_size(table);
    if (limit > 0 && !has_element(table, limit - 1)) {
        bool is_next_to_it = limit >= 2 && has_element(table, limit - 2);
        uint32_t border = is_next_to_it ? limit - 1 : bisect_array(table, 0, limit);
        if (is_power_of_two(size) && (is_next_to_it ? !is_power_of_two(border) : border > size / 2)) {
            table->limit = border;
            table->flags |= TABLE_LIMIT_IS_HINT;
        }
        return border;
    }
    if (limit < size) {
        if (!has_element(table, limit))
            return limit;
        if (!has_element(table, size - 1))
            return table->limit = bisect_array(table, limit, size);
    }
    return has_nodes(table) && has_key(table, (uint64_t)size + 1) ? border_in_hash(table, size) : size;
}
#else
/* The probes are spread by the bits of the state's seed. */
static int64_t border_in_hash(const vm_table *table, uint32_t bits)
{
    unsigned log = ceiling_log2(table->limit);
    uint64_t present = (uint64_t)table->limit + 1, absent = present + 1 + (bits & ((1u << log) - 1));
    for (bits >>= log; has_key(table, absent); bits >>= 1) {
        present = absent;
        if (absent == INT64_MAX)
            return INT64_MAX;
        absent = absent < INT64_MAX / 2 ? absent * 2 + (bits & 1) : INT64_MAX;
    }
    return bisect_keys(table, present, absent);
}

/* The array's size if it has no border near the hint, and ends with a value. */
static uint32_t border_in_array(const vm_table *table)
{
    enum { NEAR = 4 };
    uint32_t size = table->limit, at = table->array->border_hint ? table->array->border_hint : 1;
    if (!has_element(table, at - 1)) {
        for (int left = NEAR; left > 0 && at > 1; left--)
            if (has_element(table, --at - 1))
                return at;
        return bisect_array(table, 0, at);
    }
    for (int left = NEAR; left > 0 && at < size; left--, at++)
        if (!has_element(table, at))
            return at;
    return has_element(table, size - 1) ? size : bisect_array(table, at, size);
}

int64_t table_length(const vm_global *global, vm_table *table)
{
    uint32_t size = table->limit;
    if (size > 0 && (table->array->border_hint = border_in_array(table)) < size)
        return table->array->border_hint;
    return has_nodes(table) && has_key(table, (uint64_t)size + 1) ? border_in_hash(table, global->seed)
                                                                  : size;
}
#endif

/* Keys that could be elements, by the least power of two that an array would need to hold them. */
typedef struct census {
    uint32_t by_size[32]; /* Only where `sizes_seen` has the bit: most tables are too small to repay clearing
                             it. */
    uint32_t sizes_seen;
    uint32_t candidates, total;
} census;

static void add_candidates(census *counts, unsigned power, uint32_t count)
{
    counts->by_size[power] = (counts->sizes_seen >> power & 1 ? counts->by_size[power] : 0) + count;
    counts->sizes_seen |= (uint32_t)(count > 0) << power;
    counts->candidates += count;
}

static void count_key(census *counts, vm_tag tag, int64_t key)
{
    counts->total++;
    if (tag == TAG_INTEGER && (uint64_t)key - 1 < 1u << 31)
        add_candidates(counts, ceiling_log2((uint32_t)key), 1);
}

static void count_elements(census *counts, const vm_table *table)
{
    for (uint32_t power = 0, index = 0; index < table->limit; power++) {
        uint32_t present = 0;
        for (; index < table->limit && index < 1u << power; index++)
            present += has_element(table, index);
        add_candidates(counts, power, present);
        counts->total += present;
    }
}

/* An array is more than half full; a split one, whose elements are smaller, at least a third. */
static bool is_worth_it(uint32_t size, uint32_t elements)
{
    return ARRAYS_ARE_SPLIT ? size <= (uint64_t)elements * 3 : elements > size / 2;
}

/* The array becomes the largest power of two that is worth it. Since 5.5 it stays as it is unless it could
 * gain a key, and a table that has lost keys gets a quarter more nodes. */
table_sizes sizes_with_key(const vm_table *table, const vm_value *key)
{
    census counts;
    counts.sizes_seen = counts.candidates = counts.total = 0;
    count_key(&counts, key->tag, key->as.integer);
    for (const vm_node *node = table->nodes; node < table->nodes + node_count(table); node++)
        if (!is_nil(&node->value))
            count_key(&counts, node->key_tag, node->key.integer);
    bool has_lost_keys = counts.total <= 1u << table->log_nodes;

    table_sizes sizes = {table->limit, counts.total};
    if (LUA_VERSION_NUM < 505 || counts.candidates > 0) {
        count_elements(&counts, table);
        sizes = (table_sizes){0, counts.total};
    }
    for (uint32_t left = counts.sizes_seen, so_far = 0; left; left &= left - 1) {
        int power = __builtin_ctz(left);
        so_far += counts.by_size[power];
        if (is_worth_it(1u << power, so_far))
            sizes = (table_sizes){1u << power, counts.total - so_far};
    }
    if (LUA_VERSION_NUM >= 505 && has_lost_keys)
        sizes.nodes += sizes.nodes / 4;
    return sizes;
}
