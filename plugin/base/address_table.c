#include "plugin/base/address_table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_CAPACITY = 8 };

static uintptr_t key_of(const void *record)
{
    return *(const uintptr_t *)record;
}

/* The hash's top bits, since stacks lie whole megabytes apart. */
static uint32_t home_of(const address_table *table, uintptr_t key)
{
    return (uint32_t)((key * 0x9e3779b97f4a7c15u >> 32) * table->capacity >> 32);
}

static void *probe(const address_table *table, uintptr_t key)
{
    for (uint32_t index = home_of(table, key);; index = (index + 1) & (table->capacity - 1)) {
        void *record = address_table_at(table, index);
        if (key_of(record) == key || !key_of(record))
            return record;
    }
}

void *address_table_find(const address_table *table, uintptr_t key)
{
    void *record = table->count ? probe(table, key) : NULL;
    return record && key_of(record) ? record : NULL;
}

static bool grow(address_table *table)
{
    address_table larger = *table;
    larger.capacity = table->capacity ? table->capacity * 2 : LEAST_CAPACITY;
    if (!(larger.records = calloc(larger.capacity, larger.record_size)))
        return false;
    for (uint32_t index = 0; index < table->capacity; index++) {
        const void *record = address_table_at(table, index);
        if (key_of(record))
            memcpy(probe(&larger, key_of(record)), record, table->record_size);
    }
    free(table->records);
    *table = larger;
    return true;
}

void *address_table_insert(address_table *table, uintptr_t key)
{
    if (table->count >= table->capacity / 2 && !grow(table))
        return address_table_find(table, key);
    uintptr_t *record = probe(table, key);
    table->count += !*record;
    *record = key;
    return record;
}

void address_table_remove(address_table *table, void *record)
{
    uint32_t mask = table->capacity - 1;
    uint32_t hole = (uint32_t)((size_t)((char *)record - table->records) / table->record_size);
    for (uint32_t index = (hole + 1) & mask;; index = (index + 1) & mask) {
        void *next = address_table_at(table, index);
        if (!key_of(next))
            break;
        if (((index - home_of(table, key_of(next))) & mask) >= ((index - hole) & mask)) {
            memcpy(record, next, table->record_size);
            record = next;
            hole = index;
        }
    }
    memset(record, 0, table->record_size);
    table->count--;
}

void address_table_free(address_table *table)
{
    free(table->records);
}
