/* Raw tables. A lookup that finds nothing returns the empty node's value. Like Lua's own, the lookups move a
 * table's limit where that is a hint, because which border `#` finds depends on it. */
#ifndef GRAFT_LUA_RUNTIME_TABLE_H
#define GRAFT_LUA_RUNTIME_TABLE_H

#include "hosts/lua/vm/arrays.h"
#include "hosts/lua/vm/build.h"

/* Gives the value where it lies, or else in *copy. */
const vm_value *table_get(vm_table *table, const vm_value *key, vm_value *copy);
vm_value *hash_get_integer(const vm_table *table, int64_t key);
/* For a key that is known by its address. */
vm_value *hash_get_object(const vm_table *table, int32_t tag, const void *key);
/* For a key that is not between 1 and the limit. */
vm_value *get_beyond_limit(vm_table *table, int64_t key);
/* Copies the values of `count` keys from `first` on into slots. */
void unpack_elements(vm_table *table, int64_t first, int32_t count, vm_value *to);
/* Raw. Declines a nil or NaN key. */
bool table_set(vm_global *global, vm_table *table, const vm_value *key, const vm_value *value);
/* Where a value that is not nil is to be stored under the key, which is added if need be. */
vm_value *place_field(vm_global *global, vm_table *table, vm_string *key);
/* Stores a value that is not nil. False when memory is short. */
int32_t put_element(vm_global *global, vm_table *table, int64_t key, int32_t tag, int64_t payload);
bool table_resize(vm_global *global, vm_table *table, uint32_t array_count, uint32_t node_count);
/* Adds an absent key if a node is free. */
vm_node *claim_node(vm_table *table, const vm_value *key);
/* Gives the table these nodes, all free. */
void clear_nodes(vm_table *table, vm_node *nodes, unsigned log_nodes);
/* NULL when memory is short. */
vm_node *allocate_nodes(vm_global *global, unsigned log_nodes);
/* Gives the table nodes twice as many as `count`, or its first one, with those fields in them. */
void spread_fields(vm_table *table, vm_node *nodes, const vm_node *fields, uint32_t count);
/* Replaces *key with the next one and gives its value: 1, or 0 at the end. *position is a guess at the key's
 * node, and is kept up to date. */
int table_next(vm_table *table, vm_value *key, vm_value *value, uint32_t *position);

/* Tables of our own serve as sets of objects, each with a number. False when memory is short. */
bool add_to_set(vm_global *global, vm_table *set, void *object, int64_t number);
/* The next member from node *position on, or NULL. */
vm_node *next_in_set(const vm_table *set, size_t *position);

static inline unsigned ceiling_log2(uint32_t number)
{
    return number <= 1 ? 0 : 32 - (unsigned)__builtin_clz(number - 1);
}

static inline uint32_t array_size(const vm_table *table)
{
    return table->flags & TABLE_LIMIT_IS_HINT && table->limit ? 1u << ceiling_log2(table->limit)
                                                              : table->limit;
}

static inline bool table_has(vm_table *table, const vm_value *key)
{
    vm_value copy;
    return !is_nil(table_get(table, key, &copy));
}

static inline vm_value *absent_value(void)
{
    return &this_build.empty_node->value;
}

static inline vm_node *first_node_for(const vm_table *table, uint32_t hash)
{
    return &table->nodes[hash & ((1u << table->log_nodes) - 1)];
}

static inline vm_value *hash_get_name(const vm_table *table, const vm_string *key, uint32_t hash)
{
    for (vm_node *node = first_node_for(table, hash);; node += node->link) {
        if (node->key.string == key && node->key_tag == TAG_SHORT_STRING)
            return &node->value;
        if (!node->link)
            return absent_value();
    }
}

static inline vm_value *table_get_short(const vm_table *table, const vm_string *key)
{
    return hash_get_name(table, key, key->hash);
}

#endif
