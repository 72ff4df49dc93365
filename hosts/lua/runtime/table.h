/* Raw tables. A lookup that finds nothing returns the empty node's value. Like Lua's own, the lookups and the
 * length move a table's limit where that is a hint, because which border `#` finds depends on it. */
#ifndef GRAFT_LUA_RUNTIME_TABLE_H
#define GRAFT_LUA_RUNTIME_TABLE_H

#include "hosts/lua/vm/build.h"

uint32_t array_size(const vm_table *table);
vm_value *table_get(vm_table *table, const vm_value *key);
vm_value *table_get_integer(vm_table *table, int64_t key);
vm_value *hash_get_integer(const vm_table *table, int64_t key);
int64_t table_length(vm_table *table);
/* Raw. Declines a nil or NaN key. */
bool table_set(vm_global *global, vm_table *table, const vm_value *key, const vm_value *value);
/* Where a value that is not nil is to be stored under the key, which is added if need be. */
vm_value *place_field(vm_global *global, vm_table *table, vm_string *key);
vm_value *place_element(vm_global *global, vm_table *table, int64_t key);
bool table_resize(vm_global *global, vm_table *table, uint32_t array_count, uint32_t node_count);
/* Adds an absent key if a node is free. */
vm_node *claim_node(vm_table *table, const vm_value *key);
void clear_nodes(vm_table *table);
/* Gives the fields of a table that has nothing else to nodes twice as many, or to its first one. */
void spread_fields(vm_table *table, vm_node *nodes);
/* Replaces *key with the next one and gives its value: 1, or 0 at the end. *position is a guess at the key's
 * node, and is kept up to date. */
int table_next(vm_table *table, vm_value *key, vm_value *value, uint32_t *position);

/* Tables of our own serve as sets of objects, each with a number. False when memory is short. */
bool add_to_set(vm_global *global, vm_table *set, void *object, int64_t number);
/* The next member from node *position on, or NULL. */
vm_node *next_in_set(const vm_table *set, size_t *position);

static inline vm_value *absent_value(void)
{
    return &this_build.empty_node->value;
}

static inline vm_node *first_node_for(const vm_table *table, uint32_t hash)
{
    return &table->nodes[hash & ((1u << table->log_nodes) - 1)];
}

static inline vm_value *table_get_short(const vm_table *table, const vm_string *key)
{
    for (vm_node *node = first_node_for(table, key->hash);; node += node->link) {
        if (node->key.string == key && node->key_tag == TAG_SHORT_STRING)
            return &node->value;
        if (!node->link)
            return absent_value();
    }
}

#endif
