/* A growing hash table whose key is an opline and a class scope. Its entries are members of what they stand
 * for, so that adding one cannot fail. Several may have the same key. */
#ifndef GRAFT_PHP_VM_OPLINE_TABLE_H
#define GRAFT_PHP_VM_OPLINE_TABLE_H

#include "hosts/php/vm/host.h"

#define FIRST_TABLE_BITS 2

typedef struct opline_entry {
    const zend_op *opline;
    const zend_class_entry *scope;
    struct opline_entry *next, **link; /* `link` points to this entry; NULL while it is in no table */
} opline_entry;

typedef struct opline_table {
    opline_entry **buckets;
    uint32_t shift, count;
    opline_entry *first_buckets[1 << FIRST_TABLE_BITS];
} opline_table;

static inline void opline_table_init(opline_table *table)
{
    *table = (opline_table){.buckets = table->first_buckets, .shift = 32 - FIRST_TABLE_BITS};
}

static inline uint32_t opline_hash(const zend_op *opline, const zend_class_entry *scope)
{
    return ((uint32_t)((uintptr_t)opline >> 3) + (uint32_t)(uintptr_t)scope) * 0x9e3779b1u;
}

static inline opline_entry **opline_bucket(const opline_table *table, const zend_op *opline,
                                           const zend_class_entry *scope)
{
    return &table->buckets[opline_hash(opline, scope) >> table->shift];
}

static inline opline_entry *opline_chain_find(opline_entry *entry, const zend_op *opline,
                                              const zend_class_entry *scope)
{
    while (entry && (entry->opline != opline || entry->scope != scope))
        entry = entry->next;
    return entry;
}

static inline opline_entry *opline_table_find(const opline_table *table, const zend_op *opline,
                                              const zend_class_entry *scope)
{
    return opline_chain_find(*opline_bucket(table, opline, scope), opline, scope);
}

void opline_table_add(opline_table *table, opline_entry *entry, const zend_op *opline,
                      const zend_class_entry *scope);
/* Does nothing for an entry that is in no table. */
void opline_table_remove(opline_table *table, opline_entry *entry);
/* Calls `end` for each entry, which must remove it. Then frees the table's own memory. */
void opline_table_drain(opline_table *table, void (*end)(opline_entry *entry));

#endif
