/* A hash table of records that begin with a uintptr_t key, which is never 0. Open addressing, linear probing.
 * A pointer to a record lasts until the next insertion or removal. */
#ifndef PLUGIN_BASE_ADDRESS_TABLE_H
#define PLUGIN_BASE_ADDRESS_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Zero-initialise one and set its record_size. */
typedef struct address_table {
    char *records;
    uint32_t record_size, capacity, count;
} address_table;

/* The record at an index below the capacity. Its key is 0 if it is unused. */
static inline void *address_table_at(const address_table *table, uint32_t index)
{
    return table->records + (size_t)index * table->record_size;
}

void *address_table_find(const address_table *table, uintptr_t key);
/* Finds the record, or adds one that is zero but for its key. NULL when out of memory. */
void *address_table_insert(address_table *table, uintptr_t key);
/* May move a record from a later index to this one's. */
void address_table_remove(address_table *table, void *record);
void address_table_free(address_table *table);

#endif
