/* Raw tables. Every key gets the place, and every table the sizes, that Lua would give it, so that `next` and
 * `#` cannot tell who filled a table. */
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/strings.h"
#include <limits.h>
#include <math.h>

enum { SIZE_BITS = 26 }; /* Lua itself grows what is larger, and knows its own limits. */

static unsigned ceiling_log2(uint32_t number)
{
    return number <= 1 ? 0 : 32 - (unsigned)__builtin_clz(number - 1);
}

uint32_t array_size(const vm_table *table)
{
    return table->flags & TABLE_LIMIT_IS_HINT && table->limit ? 1u << ceiling_log2(table->limit)
                                                              : table->limit;
}

static uint32_t node_count(const vm_table *table)
{
    return table->last_free ? 1u << table->log_nodes : 0;
}

static uint32_t odd_modulus(const vm_table *table)
{
    return ((1u << table->log_nodes) - 1) | 1;
}

static inline vm_node *first_node_for_integer(const vm_table *table, int64_t key)
{
    if (this_build.integers_hash_by_mask)
        return first_node_for(table, (uint32_t)key);
    uint64_t bits = (uint64_t)key;
    if (bits < odd_modulus(table))
        return &table->nodes[bits];
    return &table
                ->nodes[bits <= UINT32_MAX ? (uint32_t)bits % odd_modulus(table) : bits % odd_modulus(table)];
}

static uint32_t hash_float(double number)
{
    int exponent;
    double scaled = frexp(number, &exponent) * 0x1p31;
    if (!isfinite(scaled))
        return 0;
    uint32_t sum = (uint32_t)exponent + (uint32_t)(int64_t)scaled;
    return sum <= INT_MAX ? sum : ~sum;
}

static inline vm_node *first_node_for_address(const vm_table *table, const void *key)
{
    return &table->nodes[(uint32_t)(uintptr_t)key % odd_modulus(table)];
}

static vm_node *home_of_other(const vm_table *table, uint8_t tag, vm_payload key)
{
    switch (tag) {
    case TAG_INTEGER: return first_node_for_integer(table, key.integer);
    case TAG_LONG_STRING: return first_node_for(table, hash_long_string(key.string));
    case TAG_FLOAT: return &table->nodes[hash_float(key.number) % odd_modulus(table)];
    case TAG_FALSE:
    case TAG_TRUE: return first_node_for(table, tag == TAG_TRUE);
    default: return first_node_for_address(table, key.pointer);
    }
}

static inline vm_node *home_node(const vm_table *table, uint8_t tag, vm_payload key)
{
    return tag == TAG_SHORT_STRING ? first_node_for(table, key.string->hash) : home_of_other(table, tag, key);
}

vm_value *hash_get_integer(const vm_table *table, int64_t key)
{
    if (!table->last_free)
        return absent_value();
    for (vm_node *node = first_node_for_integer(table, key);; node += node->link) {
        if (node->key.integer == key && node->key_tag == TAG_INTEGER)
            return &node->value;
        if (!node->link)
            return absent_value();
    }
}

vm_value *table_get_integer(vm_table *table, int64_t key)
{
    uint64_t index = (uint64_t)key - 1;
    if (index >= table->limit) {
        if (index >= array_size(table))
            return hash_get_integer(table, key);
        table->limit = (uint32_t)key;
    }
    return &table->array[index];
}

static vm_value *hash_get_table(const vm_table *table, const vm_table *key)
{
    for (vm_node *node = first_node_for_address(table, key);; node += node->link) {
        if (node->key.table == key && node->key_tag == TAG_TABLE)
            return &node->value;
        if (!node->link)
            return absent_value();
    }
}

static bool holds_key(const vm_node *node, const vm_value *key)
{
    if (node->key_tag != key->tag)
        return false;
    bool is_by_address = key->tag & TAG_COLLECTABLE && key->tag != TAG_LONG_STRING;
    return is_by_address ? node->key.object == key->as.object
                         : raw_equal(&(vm_value){node->key, node->key_tag}, key);
}

/* A traversal may go on from a key whose entry was cleared, and which the collector has since marked dead. */
static vm_value *hash_get(const vm_table *table, const vm_value *key, bool may_be_dead)
{
    for (vm_node *node = home_node(table, key->tag, key->as);; node += node->link) {
        if (holds_key(node, key) || (may_be_dead && node->key_tag == TAG_DEAD_KEY &&
                                     key->tag & TAG_COLLECTABLE && node->key.object == key->as.object))
            return &node->value;
        if (!node->link)
            return absent_value();
    }
}

vm_value *table_get(vm_table *table, const vm_value *key)
{
    int64_t integer;
    if (key->tag == TAG_SHORT_STRING)
        return table_get_short(table, key->as.string);
    if (key->tag == TAG_INTEGER)
        return table_get_integer(table, key->as.integer);
    if (key->tag == TAG_TABLE)
        return hash_get_table(table, key->as.table);
    if (key->tag == TAG_FLOAT && float_to_integer(key->as.number, &integer))
        return table_get_integer(table, integer);
    return is_nil(key) ? absent_value() : hash_get(table, key, false);
}

/* A border between an element that is present (or 0) and one that is not. */
static uint32_t bisect_array(const vm_table *table, uint32_t present, uint32_t absent)
{
    while (absent - present > 1) {
        uint32_t middle = (present + absent) / 2;
        if (is_nil(&table->array[middle - 1]))
            absent = middle;
        else
            present = middle;
    }
    return present;
}

static int64_t border_in_hash(vm_table *table, uint64_t present)
{
    uint64_t absent = present ? present : 1;
    do {
        present = absent;
        if (absent == INT64_MAX)
            return INT64_MAX;
        absent = absent <= INT64_MAX / 2 ? absent * 2 : INT64_MAX;
    } while (!is_nil(table_get_integer(table, (int64_t)absent)));
    while (absent - present > 1) {
        uint64_t middle = (present + absent) / 2;
        *(is_nil(table_get_integer(table, (int64_t)middle)) ? &absent : &present) = middle;
    }
    return (int64_t)present;
}

static bool is_power_of_two(uint32_t number)
{
    return (number & (number - 1)) == 0;
}

int64_t table_length(vm_table *table)
{
    uint32_t limit = table->limit;
    uint32_t size = array_size(table);
    if (limit > 0 && is_nil(&table->array[limit - 1])) {
        bool is_next_to_it = limit >= 2 && !is_nil(&table->array[limit - 2]);
        uint32_t border = is_next_to_it ? limit - 1 : bisect_array(table, 0, limit);
        if (is_power_of_two(size) && (is_next_to_it ? !is_power_of_two(border) : border > size / 2)) {
            table->limit = border;
            table->flags |= TABLE_LIMIT_IS_HINT;
        }
        return border;
    }
    if (limit < size) {
        if (is_nil(&table->array[limit]))
            return limit;
        if (is_nil(&table->array[size - 1]))
            return table->limit = bisect_array(table, limit, size);
    }
    return is_nil(hash_get_integer(table, (int64_t)size + 1)) ? size : border_in_hash(table, size);
}

static inline vm_node *take_free_node(vm_table *table)
{
    while (table->last_free && table->last_free > table->nodes)
        if ((--table->last_free)->key_tag == TAG_NIL)
            return table->last_free;
    return NULL;
}

static int32_t link_to(const vm_node *from, const vm_node *to)
{
    return (int32_t)(to - from);
}

/* Brent's variation: a key that sits in another key's home moves out; otherwise the newcomer joins
 * the chain. */
static inline __attribute__((always_inline)) vm_node *claim(vm_table *table, uint8_t tag, vm_payload key)
{
    vm_node *node = home_node(table, tag, key);
    if (!is_nil(&node->value) || !table->last_free) {
        vm_node *spare = take_free_node(table);
        if (!spare)
            return NULL;
        vm_node *before = home_node(table, node->key_tag, node->key);
        int32_t onwards = node->link ? link_to(spare, node + node->link) : 0;
        if (before == node) {
            node->link = link_to(node, spare);
            node = spare;
        } else {
            while (before + before->link != node)
                before += before->link;
            before->link = link_to(before, spare);
            copy_value(&spare->value, &node->value);
            spare->key = node->key;
            spare->key_tag = node->key_tag;
            node->link = 0;
        }
        spare->link = onwards;
    }
    node->key = key;
    node->key_tag = tag;
    return node;
}

vm_node *claim_node(vm_table *table, const vm_value *key)
{
    return claim(table, key->tag, key->as);
}

void clear_nodes(vm_table *table)
{
    table->last_free = table->nodes + (1u << table->log_nodes);
    for (vm_node *node = table->nodes; node < table->last_free; node++)
        *node = (vm_node){.tag = TAG_EMPTY};
}

/* For a key that is not in the table, when there is known to be room. */
static inline __attribute__((always_inline)) void place(vm_table *table, uint8_t tag, vm_payload key,
                                                        const vm_value *value)
{
    bool is_element = tag == TAG_INTEGER && (uint64_t)key.integer - 1 < table->limit;
    copy_value(is_element ? &table->array[key.integer - 1] : &claim(table, tag, key)->value, value);
}

static void fix_limit(vm_table *table)
{
    table->limit = array_size(table);
    table->flags &= (uint8_t)~TABLE_LIMIT_IS_HINT;
}

bool table_resize(vm_global *global, vm_table *table, uint32_t array_count, uint32_t wanted_nodes)
{
    if (array_count >> SIZE_BITS || wanted_nodes >> SIZE_BITS)
        return false;
    fix_limit(table);
    vm_table grown = {.nodes = this_build.empty_node, .log_nodes = (uint8_t)ceiling_log2(wanted_nodes)};
    if (wanted_nodes > 0) {
        if (!(grown.nodes = allocate_block(global, sizeof(vm_node) << grown.log_nodes)))
            return false;
        clear_nodes(&grown);
    }
    for (uint32_t index = array_count; index < table->limit; index++)
        if (!is_nil(&table->array[index]))
            place(&grown, TAG_INTEGER, (vm_payload){.integer = index + 1}, &table->array[index]);
    if (array_count != table->limit) {
        vm_value *array = table->limit ? resize_block(global, table->array, table->limit * sizeof *array,
                                                      array_count * sizeof *array)
                                       : allocate_block(global, array_count * sizeof *array);
        if (!array && array_count > 0) {
            release_block(global, wanted_nodes ? grown.nodes : NULL, node_count(&grown) * sizeof(vm_node));
            return false;
        }
        for (uint32_t index = table->limit; index < array_count; index++)
            array[index].tag = TAG_EMPTY;
        table->array = array;
        table->limit = array_count;
    }

    vm_node *old = table->nodes;
    uint32_t old_count = node_count(table);
    table->nodes = grown.nodes;
    table->log_nodes = grown.log_nodes;
    table->last_free = grown.last_free;
    for (const vm_node *node = old; node < old + old_count; node++)
        if (!is_nil(&node->value))
            place(table, node->key_tag, node->key, &node->value);
    if (old_count > 0)
        release_block(global, old, old_count * sizeof *old);
    return true;
}

/* Keys that could be elements, by the least power of two that an array would need to hold them. */
typedef struct census {
    uint32_t by_size[32];
    uint32_t candidates, total;
} census;

static void count_key(census *counts, uint8_t tag, int64_t key)
{
    counts->total++;
    if (tag == TAG_INTEGER && (uint64_t)key - 1 < 1u << 31) {
        counts->by_size[ceiling_log2((uint32_t)key)]++;
        counts->candidates++;
    }
}

/* The array becomes the largest power of two that would be more than half full. */
static bool make_room(vm_global *global, vm_table *table, const vm_value *key)
{
    census counts = {0};
    fix_limit(table);
    for (uint32_t power = 0, index = 0; index < table->limit; power++) {
        uint32_t present = 0;
        for (; index < table->limit && index < 1u << power; index++)
            present += !is_nil(&table->array[index]);
        counts.by_size[power] = present;
        counts.candidates += present;
    }
    counts.total = counts.candidates;
    for (const vm_node *node = table->nodes; node < table->nodes + node_count(table); node++)
        if (!is_nil(&node->value))
            count_key(&counts, node->key_tag, node->key.integer);
    count_key(&counts, key->tag, key->as.integer);

    uint32_t size = 0, elements = 0, so_far = 0;
    for (unsigned power = 0; power < 32 && counts.candidates > (1u << power) / 2; power++) {
        so_far += counts.by_size[power];
        if (so_far > (1u << power) / 2) {
            size = 1u << power;
            elements = so_far;
        }
    }
    return table_resize(global, table, size, counts.total - elements);
}

static vm_value *add_key(vm_global *global, vm_table *table, const vm_value *key)
{
    vm_node *node = claim_node(table, key);
    if (!node) {
        if (!make_room(global, table, key))
            return NULL;
        if (key->tag == TAG_INTEGER && (uint64_t)key->as.integer - 1 < table->limit)
            return &table->array[key->as.integer - 1];
        node = claim_node(table, key);
    }
    note_store(global, table, key);
    return &node->value;
}

inline void spread_fields(vm_table *table, vm_node *nodes)
{
    const vm_node *old = table->nodes, *end = old + node_count(table);
    vm_table grown = {.nodes = nodes, .log_nodes = table->last_free ? table->log_nodes + 1 : 0};
    clear_nodes(&grown);
    for (; old < end; old++)
        copy_value(&claim(&grown, TAG_SHORT_STRING, old->key)->value, &old->value);
    table->nodes = nodes;
    table->log_nodes = grown.log_nodes;
    table->last_free = grown.last_free;
}

/* A table of nothing but fields, with every node in use, doubles. */
static bool grow_record(vm_global *global, vm_table *table)
{
    uint32_t count = node_count(table);
    vm_node *old = table->nodes, *end = old + count;
    for (const vm_node *node = old; node < end; node++)
        if (node->key_tag != TAG_SHORT_STRING || is_nil(&node->value))
            return false;
    if (table->limit > 0 || count >> (SIZE_BITS - 1))
        return false;
    vm_node *nodes = allocate_block(global, (count ? 2 * count : 1) * sizeof *nodes);
    if (!nodes)
        return false;
    spread_fields(table, nodes);
    if (count > 0)
        release_block(global, old, count * sizeof *old);
    return true;
}

vm_value *place_field(vm_global *global, vm_table *table, vm_string *key)
{
    vm_value *found = table_get_short(table, key);
    if (is_nil(found))
        table->flags &= (uint8_t)~TABLE_ABSENCE_BITS;
    if (found != absent_value())
        return found;
    vm_value name = {.as.string = key, .tag = TAG_SHORT_STRING};
    vm_node *node;
    while (!(node = claim(table, TAG_SHORT_STRING, name.as)))
        if (!grow_record(global, table))
            return add_key(global, table, &name);
    note_store(global, table, &name);
    return &node->value;
}

/* A list without holes or nodes, and with every element in use, grows to the next power of two. */
static bool grow_list(vm_global *global, vm_table *table)
{
    uint32_t count = table->limit, size = 1u << ceiling_log2(count + 1);
    for (uint32_t index = 0; index < count; index++)
        if (is_nil(&table->array[index]))
            return false;
    vm_value *array = size >> SIZE_BITS
                          ? NULL
                          : resize_block(global, table->array, count * sizeof *array, size * sizeof *array);
    if (!array)
        return false;
    while (count < size)
        array[count++].tag = TAG_EMPTY;
    table->array = array;
    table->limit = size;
    table->flags &= (uint8_t)~TABLE_LIMIT_IS_HINT;
    return true;
}

vm_value *place_element(vm_global *global, vm_table *table, int64_t key)
{
    vm_value *found = table_get_integer(table, key);
    if (found != absent_value())
        return found;
    if (!table->last_free && key == (int64_t)table->limit + 1 && grow_list(global, table))
        return &table->array[key - 1];
    return add_key(global, table, &(vm_value){.as.integer = key, .tag = TAG_INTEGER});
}

bool table_set(vm_global *global, vm_table *table, const vm_value *key, const vm_value *value)
{
    vm_value whole = {.tag = TAG_INTEGER};
    if (key->tag == TAG_FLOAT && float_to_integer(key->as.number, &whole.as.integer))
        key = &whole;
    bool has_place = !is_nil(value) && (key->tag == TAG_SHORT_STRING || key->tag == TAG_INTEGER);
    vm_value *slot = !has_place                ? table_get(table, key)
                     : key->tag == TAG_INTEGER ? place_element(global, table, key->as.integer)
                                               : place_field(global, table, key->as.string);
    if (slot == absent_value()) {
        if (is_nil(key) || (key->tag == TAG_FLOAT && isnan(key->as.number)))
            return false;
        if (is_nil(value))
            return true;
        slot = add_key(global, table, key);
    }
    if (!slot)
        return false;
    copy_value(slot, value);
    table->flags &= (uint8_t)~TABLE_ABSENCE_BITS;
    note_store(global, table, value);
    return true;
}

/* Where the traversal goes on after the key, counting through the array and then the nodes; UINT32_MAX if the
 * key is not in the table. */
static uint32_t index_after(const vm_table *table, uint32_t size, const vm_value *key, uint32_t guess)
{
    if (is_nil(key))
        return 0;
    if (key->tag == TAG_INTEGER && (uint64_t)key->as.integer - 1 < size)
        return (uint32_t)key->as.integer;
    const vm_node *node = first_node_for(table, guess);
    if (node->key_tag != key->tag || node->key.integer != key->as.integer)
        node = (const vm_node *)hash_get(table, key, true);
    return node == this_build.empty_node ? UINT32_MAX : size + (uint32_t)(node - table->nodes) + 1;
}

int table_next(vm_table *table, vm_value *key, vm_value *value, uint32_t *position)
{
    uint32_t size = array_size(table), index = index_after(table, size, key, *position);
    if (index == UINT32_MAX)
        return DECLINED;
    for (; index < size; index++) {
        if (!is_nil(&table->array[index])) {
            set_integer(key, index + 1);
            copy_value(value, &table->array[index]);
            return 1;
        }
    }
    for (index -= size; index < node_count(table); index++) {
        const vm_node *node = &table->nodes[index];
        if (!is_nil(&node->value)) {
            *position = index;
            key->as = node->key;
            key->tag = node->key_tag;
            copy_value(value, &node->value);
            return 1;
        }
    }
    return 0;
}

bool add_to_set(vm_global *global, vm_table *set, void *object, int64_t number)
{
    vm_value key;
    set_object(&key, object);
    return table_set(global, set, &key, &(vm_value){.as.integer = number, .tag = TAG_INTEGER});
}

vm_node *next_in_set(const vm_table *set, size_t *position)
{
    while (*position < node_count(set))
        if (!is_nil(&set->nodes[(*position)++].value))
            return &set->nodes[*position - 1];
    return NULL;
}
