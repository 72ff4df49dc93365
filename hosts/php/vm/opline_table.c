/* Chained buckets, at most half as many entries as there are of them. */
#include "hosts/php/vm/opline_table.h"

static size_t bucket_count(const opline_table *table)
{
    return (size_t)1 << (32 - table->shift);
}

static void push(const opline_table *table, opline_entry *entry)
{
    entry->link = opline_bucket(table, entry->opline, entry->scope);
    entry->next = *entry->link;
    if (entry->next)
        entry->next->link = &entry->next;
    *entry->link = entry;
}

/* Without memory, the chains only get longer. */
static void grow(opline_table *table)
{
    size_t count = bucket_count(table);
    opline_entry **old = table->buckets, **larger = calloc(2 * count, sizeof(opline_entry *));
    if (!larger)
        return;
    table->buckets = larger;
    table->shift--;
    for (size_t i = 0; i < count; i++)
        for (opline_entry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            push(table, entry);
        }
    if (old != table->first_buckets)
        free(old);
}

void opline_table_add(opline_table *table, opline_entry *entry, const zend_op *opline,
                      const zend_class_entry *scope)
{
    if (++table->count > bucket_count(table) / 2)
        grow(table);
    *entry = (opline_entry){.opline = opline, .scope = scope};
    push(table, entry);
}

void opline_table_remove(opline_table *table, opline_entry *entry)
{
    if (!entry->link)
        return;
    *entry->link = entry->next;
    if (entry->next)
        entry->next->link = entry->link;
    entry->link = NULL;
    table->count--;
}

void opline_table_drain(opline_table *table, void (*end)(opline_entry *entry))
{
    for (size_t i = 0; table->count > 0; i++)
        while (table->buckets[i])
            end(table->buckets[i]);
    if (table->buckets != table->first_buckets)
        free(table->buckets);
    opline_table_init(table);
}
