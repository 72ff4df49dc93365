/* Raw tables. Every key gets the place, and every table the sizes, that Lua would give it, so that `next` and
 * `#` cannot tell who filled a table. */
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/sizes.h"
#include "hosts/lua/runtime/strings.h"
#include <limits.h>
#include <math.h>

enum { SIZE_BITS = 26 }; /* Lua itself grows what is larger, and knows its own limits. */
enum { FEW_FIELDS = 16 };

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

static vm_node *home_of_other(const vm_table *table, vm_tag tag, vm_payload key)
{
    switch (tag) {
    case TAG_LONG_STRING: return first_node_for(table, hash_long_string(key.string));
    case TAG_FLOAT: return &table->nodes[hash_float(key.number) % odd_modulus(table)];
    default:
        return is_boolean(&(vm_value){key, tag}) ? first_node_for(table, !is_false(&(vm_value){key, tag}))
                                                 : first_node_for_address(table, key.pointer);
    }
}

static inline vm_node *home_node(const vm_table *table, vm_tag tag, vm_payload key)
{
    if (tag == TAG_SHORT_STRING)
        return first_node_for(table, key.string->hash);
    if (tag == TAG_INTEGER)
        return first_node_for_integer(table, key.integer);
    return tag == TAG_TABLE ? first_node_for_address(table, key.pointer) : home_of_other(table, tag, key);
}

vm_value *hash_get_integer(const vm_table *table, int64_t key)
{
    if (!has_nodes(table))
        return absent_value();
    for (vm_node *node = first_node_for_integer(table, key);; node += node->link) {
        if (node->key.integer == key && node->key_tag == TAG_INTEGER)
            return &node->value;
        if (!node->link)
            return absent_value();
    }
}

inline vm_value *get_beyond_limit(vm_table *table, int64_t key)
{
#if LUA_VERSION_NUM == 504
    if ((uint64_t)key - 1 < array_size(table)) {
        table->limit = (uint32_t)key;
        return &table->array[key - 1];
    }
#endif
    return hash_get_integer(table, key);
}

static inline bool is_within_limit(const vm_table *table, int64_t key)
{
    return (uint64_t)key - 1 < table->limit;
}

static inline const vm_value *table_get_integer(vm_table *table, int64_t key, vm_value *copy)
{
    return is_within_limit(table, key) ? read_element(table, (size_t)key - 1, copy)
                                       : get_beyond_limit(table, key);
}

void unpack_elements(vm_table *table, int64_t first, int32_t count, vm_value *to)
{
    for (int32_t index = 0; index < count; index++) {
        const vm_value *element = table_get_integer(table, first + index, &to[index]);
        to[index].as = element->as;
        to[index].tag = is_nil(element) ? TAG_NIL : element->tag;
    }
}

inline vm_value *hash_get_object(const vm_table *table, int32_t tag, const void *key)
{
    for (vm_node *node = first_node_for_address(table, key);; node += node->link) {
        if (node->key.pointer == key && node->key_tag == tag)
            return &node->value;
        if (!node->link)
            return absent_value();
    }
}

static bool holds_key(const vm_node *node, const vm_value *key)
{
    if (node->key_tag != key->tag)
        return LONG_STRINGS_ARE_INDIRECT && key->tag == TAG_LONG_STRING &&
               node->key_tag == TAG_SHORT_STRING && strings_equal(node->key.string, key->as.string);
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

const vm_value *table_get(vm_table *table, const vm_value *key, vm_value *copy)
{
    int64_t integer;
    if (key->tag == TAG_SHORT_STRING)
        return table_get_short(table, key->as.string);
    if (key->tag == TAG_INTEGER)
        return table_get_integer(table, key->as.integer, copy);
    if (key->tag == TAG_TABLE)
        return hash_get_object(table, TAG_TABLE, key->as.table);
    if (key->tag == TAG_FLOAT && float_to_integer(key->as.number, &integer))
        return table_get_integer(table, integer, copy);
    return is_nil(key) ? absent_value() : hash_get(table, key, false);
}

static inline vm_node *take_free_node(vm_table *table)
{
    if (!has_nodes(table))
        return NULL;
    vm_node *node = free_bound(table), *found = NULL;
    while (!found && node > table->nodes)
        found = (--node)->key_tag == TAG_NIL ? node : NULL;
    set_free_bound(table, node);
    return found;
}

static int32_t link_to(const vm_node *from, const vm_node *to)
{
    return (int32_t)(to - from);
}

/* Brent's variation: a key that sits in another key's home moves out; otherwise the newcomer joins
 * the chain. */
static inline __attribute__((always_inline)) vm_node *claim(vm_table *table, vm_tag tag, vm_payload key)
{
    vm_node *node = home_node(table, tag, key);
    if (!is_nil(&node->value) || !has_nodes(table)) {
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

inline void clear_nodes(vm_table *table, vm_node *nodes, unsigned log_nodes)
{
    vm_node *end = nodes + (1u << log_nodes);
    set_nodes(table, nodes, log_nodes, end);
    for (; nodes < end; nodes++)
        *nodes = (vm_node){.tag = TAG_EMPTY};
}

inline vm_node *allocate_nodes(vm_global *global, unsigned log_nodes)
{
    char *block = allocate_block(global, node_bytes(log_nodes));
    return block ? (vm_node *)(block + bytes_before_nodes(log_nodes)) : NULL;
}

static inline void release_nodes(vm_global *global, const vm_table *table)
{
    if (has_nodes(table))
        release_block(global, (char *)table->nodes - bytes_before_nodes(table->log_nodes),
                      node_bytes(table->log_nodes));
}

/* The order in which Lua takes old nodes into new ones. */
static inline const vm_node *nth_to_move(const vm_node *nodes, uint32_t count, uint32_t nth)
{
    return &nodes[LUA_VERSION_NUM == 503 ? count - 1 - nth : nth];
}

/* For a key that is not in the table, when there is known to be room. */
static inline __attribute__((always_inline)) void place(vm_table *table, vm_tag tag, vm_payload key,
                                                        const vm_value *value)
{
    if (tag == TAG_INTEGER && is_within_limit(table, key.integer))
        write_element(table, (size_t)key.integer - 1, value);
    else
        copy_value(&claim(table, tag, key)->value, value);
}

static void fix_limit(vm_table *table)
{
    table->limit = array_size(table);
    table->flags &= (uint8_t)~TABLE_LIMIT_IS_HINT;
}

/* A split array grows at both ends, so it has to move. */
static inline bool resize_array(vm_global *global, vm_table *table, uint32_t count)
{
    uint32_t old_count = table->limit, kept = count < old_count ? count : old_count;
    char *old = array_block(table), *block = old;
    if (count != old_count && (ARRAYS_ARE_SPLIT || kept == 0)) {
        block = count ? allocate_block(global, array_bytes(count)) : NULL;
        if (count && !block)
            return false;
        if (kept)
            memcpy(block + (count - kept) * sizeof(vm_payload), old + (old_count - kept) * sizeof(vm_payload),
                   array_bytes(kept));
        release_block(global, old, array_bytes(old_count));
    } else if (count != old_count &&
               !(block = resize_block(global, old, array_bytes(old_count), array_bytes(count)))) {
        return false;
    }
    set_array(table, block, count);
    clear_elements(table, kept, count);
    return true;
}

bool table_resize(vm_global *global, vm_table *table, uint32_t array_count, uint32_t wanted_nodes)
{
    if (array_count >> SIZE_BITS || wanted_nodes >> SIZE_BITS)
        return false;
    fix_limit(table);
    vm_table grown = {0};
    set_nodes(&grown, this_build.empty_node, 0, NULL);
    if (wanted_nodes > 0) {
        vm_node *nodes = allocate_nodes(global, ceiling_log2(wanted_nodes));
        if (!nodes)
            return false;
        clear_nodes(&grown, nodes, ceiling_log2(wanted_nodes));
    }
    vm_value copy;
    for (uint32_t index = array_count; index < table->limit; index++)
        if (has_element(table, index))
            place(&grown, TAG_INTEGER, (vm_payload){.integer = index + 1}, read_element(table, index, &copy));
    if (!resize_array(global, table, array_count)) {
        release_nodes(global, &grown);
        return false;
    }

    const vm_table old = *table;
    set_nodes(table, grown.nodes, grown.log_nodes, has_nodes(&grown) ? free_bound(&grown) : NULL);
    for (uint32_t nth = 0, count = node_count(&old); nth < count; nth++) {
        const vm_node *node = nth_to_move(old.nodes, count, nth);
        if (!is_nil(&node->value))
            place(table, node->key_tag, node->key, &node->value);
    }
    release_nodes(global, &old);
    return true;
}

static bool make_room(vm_global *global, vm_table *table, const vm_value *key)
{
    fix_limit(table);
    table_sizes sizes = sizes_with_key(table, key);
    return table_resize(global, table, sizes.elements, sizes.nodes);
}

/* The node for a key that the table lacks; the empty one if it has come to lie in the array; or NULL. */
static vm_value *add_key(vm_global *global, vm_table *table, const vm_value *key)
{
    vm_node *node = claim_node(table, key);
    if (!node) {
        if (!make_room(global, table, key))
            return NULL;
        if (key->tag == TAG_INTEGER && is_within_limit(table, key->as.integer))
            return absent_value();
        node = claim_node(table, key);
    }
    note_store(global, table, key);
    return &node->value;
}

static inline __attribute__((always_inline)) void place_fields(vm_table *table, const vm_node *fields,
                                                               uint32_t count)
{
    for (uint32_t nth = 0; nth < count; nth++) {
        const vm_node *field = nth_to_move(fields, count, nth);
        copy_value(&claim(table, TAG_SHORT_STRING, field->key)->value, &field->value);
    }
}

inline void spread_fields(vm_table *table, vm_node *nodes, const vm_node *fields, uint32_t count)
{
    vm_table grown = {0};
    clear_nodes(&grown, nodes, ceiling_log2(count + 1));
    place_fields(&grown, fields, count);
    set_nodes(table, nodes, grown.log_nodes, free_bound(&grown));
}

static inline bool is_full_of_fields(const vm_table *table)
{
    for (const vm_node *node = table->nodes, *end = node + node_count(table); node < end; node++)
        if (node->key_tag != TAG_SHORT_STRING || is_nil(&node->value))
            return false;
    return true;
}

/* A table of nothing but fields, with every node in use, doubles. */
static bool grow_record(vm_global *global, vm_table *table)
{
    uint32_t count = node_count(table);
    if (table->limit > 0 || count >> (SIZE_BITS - 1) || !is_full_of_fields(table))
        return false;
    vm_node *nodes = allocate_nodes(global, ceiling_log2(count + 1));
    if (!nodes)
        return false;
    const vm_table before = *table;
    spread_fields(table, nodes, before.nodes, count);
    release_nodes(global, &before);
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

/* Lua takes them into new nodes of the same number, where they may come to lie in another order. */
static void rehash_fields(vm_table *table)
{
    vm_node fields[FEW_FIELDS];
    uint32_t count = node_count(table);
    for (uint32_t index = 0; index < count; index++)
        fields[index] = table->nodes[index];
    clear_nodes(table, table->nodes, table->log_nodes);
    place_fields(table, fields, count);
}

/* A list with every element in use grows to the next power of two, if it has no free node for the new one. */
static bool grow_list(vm_global *global, vm_table *table)
{
    uint32_t count = table->limit, size = 1u << ceiling_log2(count + 1);
    if (node_count(table) > FEW_FIELDS || !is_full_of_fields(table))
        return false;
    for (uint32_t index = 0; index < count; index++)
        if (!has_element(table, index))
            return false;
    if (size >> SIZE_BITS || !resize_array(global, table, size))
        return false;
    table->flags &= (uint8_t)~TABLE_LIMIT_IS_HINT;
    if (table->log_nodes > 0)
        rehash_fields(table);
    return true;
}

static inline bool set_by_integer(vm_global *global, vm_table *table, int64_t key, const vm_value *value)
{
    vm_value *slot = is_within_limit(table, key) ? absent_value() : get_beyond_limit(table, key);
    if (slot == absent_value() && !is_within_limit(table, key)) {
        if (is_nil(value) && !STORING_NIL_ADDS_KEY)
            return true;
        bool has_grown = key == (int64_t)table->limit + 1 && grow_list(global, table);
        if (!has_grown &&
            !(slot = add_key(global, table, &(vm_value){.as.integer = key, .tag = TAG_INTEGER})))
            return false;
    }
    if (slot == absent_value())
        write_element(table, (size_t)key - 1, value);
    else
        copy_value(slot, value);
    note_store(global, table, value);
    return true;
}

int32_t put_element(vm_global *global, vm_table *table, int64_t key, int32_t tag, int64_t payload)
{
    vm_value value = make_value(tag, payload);
    return set_by_integer(global, table, key, &value);
}

bool table_set(vm_global *global, vm_table *table, const vm_value *key, const vm_value *value)
{
    vm_value other = {key->as, key->tag};
    if (key->tag == TAG_INTEGER ||
        (key->tag == TAG_FLOAT && float_to_integer(key->as.number, &other.as.integer)))
        return set_by_integer(global, table, other.as.integer, value);
    if (LONG_STRINGS_ARE_INDIRECT && key->tag == TAG_LONG_STRING &&
        key->as.string->long_length <= SHORT_STRING_LIMIT) {
        other = (vm_value){.as.string =
                               new_string(global, string_bytes(key->as.string), key->as.string->long_length),
                           .tag = TAG_SHORT_STRING};
        if (!other.as.string)
            return false;
        key = &other;
    }
    bool adds_key = STORING_NIL_ADDS_KEY || !is_nil(value);
    vm_value *slot = adds_key && key->tag == TAG_SHORT_STRING ? place_field(global, table, key->as.string)
                                                              : (vm_value *)table_get(table, key, &other);
    if (slot == absent_value()) {
        if (is_nil(key) || (key->tag == TAG_FLOAT && isnan(key->as.number)))
            return false;
        if (!adds_key)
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
        if (has_element(table, index)) {
            set_integer(key, index + 1);
            copy_value(value, read_element(table, index, value));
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
