/* Where a table keeps its elements and its nodes. Elements are counted from 0. */
#ifndef GRAFT_LUA_VM_ARRAYS_H
#define GRAFT_LUA_VM_ARRAYS_H

#include "hosts/lua/vm/layout.h"
#include <string.h>

#if ARRAYS_ARE_SPLIT
enum { LEAST_LOG_WITH_FREE_BOUND = 3 };

static inline vm_tag *element_tag(const vm_table *table, size_t index)
{
    return &table->array->tags[index];
}

static inline vm_payload *element_payload(const vm_table *table, size_t index)
{
    return (vm_payload *)table->array - 1 - index;
}

/* The element where it lies, or else in *copy. */
static inline const vm_value *read_element(const vm_table *table, size_t index, vm_value *copy)
{
    copy->as = *element_payload(table, index);
    copy->tag = *element_tag(table, index);
    return copy;
}

static inline void move_elements(vm_table *table, size_t to, size_t from, size_t count)
{
    memmove(element_tag(table, to), element_tag(table, from), count);
    memmove(element_payload(table, to) + 1 - count, element_payload(table, from) + 1 - count,
            count * sizeof(vm_payload));
}

static inline size_t array_bytes(size_t count)
{
    return count ? count * (sizeof(vm_payload) + sizeof(vm_tag)) + sizeof(vm_array) : 0;
}

/* The memory of an array whose limit is its size. */
static inline void *array_block(const vm_table *table)
{
    return table->limit ? element_payload(table, table->limit - 1) : NULL;
}

static inline void set_array(vm_table *table, void *block, uint32_t count)
{
    table->array = count ? (vm_array *)((vm_payload *)block + count) : NULL;
    table->limit = count;
    if (count)
        table->array->border_hint = count / 2;
}

static inline bool has_nodes(const vm_table *table)
{
    return !(table->flags & TABLE_HAS_NO_NODES);
}

/* The bytes of their block that come before the nodes. */
static inline size_t bytes_before_nodes(unsigned log_nodes)
{
    return log_nodes >= LEAST_LOG_WITH_FREE_BOUND ? sizeof(vm_payload) : 0;
}

/* No node from this one on is free. */
static inline vm_node *free_bound(const vm_table *table)
{
    if (bytes_before_nodes(table->log_nodes))
        return ((vm_payload *)table->nodes)[-1].pointer;
    return table->nodes + (1u << table->log_nodes);
}

static inline void set_free_bound(vm_table *table, vm_node *bound)
{
    if (bytes_before_nodes(table->log_nodes))
        ((vm_payload *)table->nodes)[-1].pointer = bound;
}

/* `bound` is NULL for the shared empty node. */
static inline void set_nodes(vm_table *table, vm_node *nodes, unsigned log_nodes, vm_node *bound)
{
    table->nodes = nodes;
    table->log_nodes = (uint8_t)log_nodes;
    table->flags = (uint8_t)(bound ? table->flags & ~TABLE_HAS_NO_NODES : table->flags | TABLE_HAS_NO_NODES);
    set_free_bound(table, bound);
}
#else
static inline vm_tag *element_tag(const vm_table *table, size_t index)
{
    return &table->array[index].tag;
}

static inline vm_payload *element_payload(const vm_table *table, size_t index)
{
    return &table->array[index].as;
}

static inline const vm_value *read_element(const vm_table *table, size_t index, vm_value *copy)
{
    (void)copy;
    return &table->array[index];
}

static inline void move_elements(vm_table *table, size_t to, size_t from, size_t count)
{
    memmove(&table->array[to], &table->array[from], count * sizeof(vm_value));
}

static inline size_t array_bytes(size_t count)
{
    return count * sizeof(vm_value);
}

static inline void *array_block(const vm_table *table)
{
    return table->array;
}

static inline void set_array(vm_table *table, void *block, uint32_t count)
{
    table->array = block;
    table->limit = count;
}

static inline bool has_nodes(const vm_table *table)
{
    return table->last_free != NULL;
}

static inline size_t bytes_before_nodes(unsigned log_nodes)
{
    (void)log_nodes;
    return 0;
}

static inline vm_node *free_bound(const vm_table *table)
{
    return table->last_free;
}

static inline void set_free_bound(vm_table *table, vm_node *bound)
{
    table->last_free = bound;
}

static inline void set_nodes(vm_table *table, vm_node *nodes, unsigned log_nodes, vm_node *bound)
{
    table->nodes = nodes;
    table->log_nodes = (uint8_t)log_nodes;
    table->last_free = bound;
}
#endif

static inline bool has_element(const vm_table *table, size_t index)
{
    return !is_nil_tag(*element_tag(table, index));
}

static inline void write_element(vm_table *table, size_t index, const vm_value *value)
{
    *element_payload(table, index) = value->as;
    *element_tag(table, index) = value->tag;
}

static inline void clear_elements(vm_table *table, size_t first, size_t end)
{
    vm_table held = {.array = table->array}; /* A store of a byte could change the table's own pointer. */
    for (; first < end; first++)
        *element_tag(&held, first) = TAG_EMPTY;
}

static inline uint32_t node_count(const vm_table *table)
{
    return has_nodes(table) ? 1u << table->log_nodes : 0;
}

static inline size_t node_bytes(unsigned log_nodes)
{
    return bytes_before_nodes(log_nodes) + (sizeof(vm_node) << log_nodes);
}

#endif
