/* Raw tables. Every key gets the place, and every table the sizes, that Lua would give it, so that `next` and
 * `#` cannot tell who filled a table. */
#include "hosts/lua/runtime/runtime.h"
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

static vm_node *first_node_for_integer(const vm_table *table, int64_t key)
{
    if (this_build.integers_hash_by_mask)
        return first_node_for(table, (uint32_t)key);
    uint64_t bits = (uint64_t)key;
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

static uint32_t hash_long_string(vm_string *string)
{
    if (!string->extra)
        string->hash = hash_bytes(string->bytes, string->long_length, string->hash);
    string->extra = 1;
    return string->hash;
}

static inline vm_node *home_node(const vm_table *table, uint8_t tag, vm_payload key)
{
    if (tag == TAG_SHORT_STRING)
        return first_node_for(table, key.string->hash);
    switch (tag) {
    case TAG_INTEGER: return first_node_for_integer(table, key.integer);
    case TAG_LONG_STRING: return first_node_for(table, hash_long_string(key.string));
    case TAG_FLOAT: return &table->nodes[hash_float(key.number) % odd_modulus(table)];
    case TAG_FALSE:
    case TAG_TRUE: return first_node_for(table, tag == TAG_TRUE);
    default: return &table->nodes[(uint32_t)(uintptr_t)key.pointer % odd_modulus(table)];
    }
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
    if (key->tag == TAG_FLOAT && float_to_integer(key->as.number, &integer))
        return table_get_integer(table, integer);
    return is_nil(key) ? absent_value() : hash_get(table, key, false);
}

/* A border between an element that is present (or 0) and one that is not. */
static uint32_t bisect_array(const vm_table *table, uint32_t present, uint32_t absent)
{
    while (absent - present > 1) {
        uint32_t middle = (present + absent) / 2;
        *(is_nil(&table->array[middle - 1]) ? &absent : &present) = middle;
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

static vm_node *take_free_node(vm_table *table)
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

/* Brent's variation: a key that sits in another key's home moves out; otherwise the newcomer joins the chain.
 */
vm_node *claim_node(vm_table *table, const vm_value *key)
{
    vm_node *node = home_node(table, key->tag, key->as);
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
            *spare = *node;
            node->link = 0;
        }
        spare->link = onwards;
    }
    node->key = key->as;
    node->key_tag = key->tag;
    return node;
}

void clear_nodes(vm_table *table)
{
    table->last_free = table->nodes + (1u << table->log_nodes);
    for (vm_node *node = table->nodes; node < table->last_free; node++)
        *node = (vm_node){.tag = TAG_EMPTY};
}

/* For a key that is not in the table, when there is known to be room. */
static void place(vm_table *table, const vm_value *key, const vm_value *value)
{
    bool is_element = key->tag == TAG_INTEGER && (uint64_t)key->as.integer - 1 < table->limit;
    copy_value(is_element ? &table->array[key->as.integer - 1] : &claim_node(table, key)->value, value);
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
            place(&grown, &(vm_value){.as.integer = index + 1, .tag = TAG_INTEGER}, &table->array[index]);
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
            place(table, &(vm_value){node->key, node->key_tag}, &node->value);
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
static bool make_room_by_census(vm_global *global, vm_table *table, const vm_value *key)
{
    census counts = {0};
    for (uint32_t index = 0; index < table->limit; index++)
        if (!is_nil(&table->array[index]))
            count_key(&counts, TAG_INTEGER, index + 1);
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

/* The two common cases, a list and a record that grow by one, need no census. */
static bool make_room(vm_global *global, vm_table *table, const vm_value *key)
{
    fix_limit(table);
    bool is_list = key->tag == TAG_INTEGER && key->as.integer == (int64_t)table->limit + 1;
    bool is_record = key->tag != TAG_INTEGER;
    uint32_t fields = 0, elements = 0;
    for (const vm_node *node = table->nodes; node < table->nodes + node_count(table); node++) {
        fields += !is_nil(&node->value);
        if (node->key_tag == TAG_INTEGER)
            return make_room_by_census(global, table, key);
    }
    while (elements < table->limit && !is_nil(&table->array[elements]))
        elements++;
    if (elements < table->limit || !(is_list || is_record))
        return make_room_by_census(global, table, key);
    elements += is_list;
    return table_resize(global, table, elements ? 1u << ceiling_log2(elements) : 0, fields + is_record);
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

bool table_set(vm_global *global, vm_table *table, const vm_value *key, const vm_value *value)
{
    vm_value whole = {.tag = TAG_INTEGER};
    if (key->tag == TAG_FLOAT && float_to_integer(key->as.number, &whole.as.integer))
        key = &whole;
    vm_value *slot = table_get(table, key);
    if (slot == absent_value()) {
        if (is_nil(key) || (key->tag == TAG_FLOAT && isnan(key->as.number)))
            return false;
        if (is_nil(value))
            return true;
        if (!(slot = add_key(global, table, key)))
            return false;
    }
    copy_value(slot, value);
    table->flags &= (uint8_t)~TABLE_ABSENCE_BITS;
    note_store(global, table, value);
    return true;
}

/* Positions count from 1 through the array, then the nodes. Returns false if the key is not in the table. */
static bool find_position(const vm_table *table, uint32_t size, const vm_value *key, uint32_t *position)
{
    uint32_t guess = *position - size - 1;
    if (is_nil(key)) {
        *position = 0;
    } else if (key->tag == TAG_INTEGER && (uint64_t)key->as.integer - 1 < size) {
        *position = (uint32_t)key->as.integer;
    } else if (guess >= node_count(table) || table->nodes[guess].key_tag != key->tag ||
               table->nodes[guess].key.integer != key->as.integer) {
        const vm_value *found = hash_get(table, key, true);
        *position = size + (uint32_t)((const vm_node *)found - table->nodes) + 1;
        return found != absent_value();
    }
    return true;
}

int table_next(vm_table *table, vm_value *key, vm_value *value, uint32_t *position)
{
    uint32_t size = array_size(table);
    if (!find_position(table, size, key, position))
        return DECLINED;
    uint32_t index = *position;
    for (; index < size; index++) {
        if (!is_nil(&table->array[index])) {
            set_integer(key, *position = index + 1);
            copy_value(value, &table->array[index]);
            return 1;
        }
    }
    for (uint32_t end = size + node_count(table); index < end; index++) {
        const vm_node *node = &table->nodes[index - size];
        if (!is_nil(&node->value)) {
            *position = index + 1;
            copy_value(key, &(vm_value){node->key, node->key_tag});
            copy_value(value, &node->value);
            return 1;
        }
    }
    return 0;
}
