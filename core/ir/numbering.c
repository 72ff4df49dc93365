/* Value numbering: one open-addressed table for constants, snapshots, pure instructions, loads and the
 * outcomes of tests. A key has one entry, which a later value replaces, so a search never walks through dead
 * scopes. */
#include "core/ir/builder_state.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static builder_entry *probe(const ir_builder *b, const ir_instruction *key)
{
    for (uint32_t i = (uint32_t)XXH3_64bits(key, sizeof *key);; i++) {
        builder_entry *entry = &b->table[i & b->table_mask];
        if (!entry->key.op || memcmp(&entry->key, key, sizeof *key) == 0)
            return entry;
    }
}

void builder_reserve_table(ir_builder *b, uint32_t entries)
{
    const builder_entry *old = b->table;
    uint32_t old_size = old ? b->table_mask + 1 : 0, size = 128;
    while (size < entries + entries / 2)
        size *= 2;
    if (size <= old_size)
        return;
    b->table = ARENA_NEW(b->function->arena, builder_entry, size);
    b->table_mask = size - 1;
    for (uint32_t i = 0; i < old_size; i++)
        if (old[i].key.op)
            *probe(b, &old[i].key) = old[i];
}

/* Puts the operands in one order, so that a + b finds b + a, and a < b finds b > a. */
static ir_instruction canonical(ir_instruction key)
{
    if (key.a > key.b && (ir_has(key.op, IR_COMMUTES) || ir_is_comparison(key.op)))
        return (ir_instruction){ir_swapped(key.op), key.type, key.aux, key.b, key.a, key.c};
    return key;
}

builder_entry *builder_entry_for(ir_builder *b, ir_instruction key)
{
    if (b->table_count >= b->table_mask - b->table_mask / 4)
        builder_reserve_table(b, b->table_count + 1);
    key = canonical(key);
    builder_entry *entry = probe(b, &key);
    if (!entry->key.op) {
        entry->key = key;
        b->table_count++;
    }
    return entry;
}

ir_ref builder_recall(ir_builder *b, ir_instruction key)
{
    key = canonical(key);
    const builder_entry *entry = probe(b, &key);
    const ir_function *function = b->function;
    if (!entry->value || !builder_dominates(b, entry->block))
        return 0;
    bool is_too_far = function->cse_limit && function->count - entry->value > function->cse_limit;
    return is_too_far && !ir_is_constant(function, entry->value) ? 0 : entry->value;
}

void builder_remember(ir_builder *b, ir_instruction key, ir_ref value)
{
    builder_entry *entry = builder_entry_for(b, key);
    entry->value = value;
    entry->block = b->current;
}

ir_ref builder_intern_list(ir_builder *b, ir_instruction instruction, const uint32_t *words, uint32_t count)
{
    ir_function *function = b->function;
    ir_instruction key = instruction;
    key.a = count ? (uint32_t)XXH3_64bits(words, count * sizeof *words) : 0;
    builder_entry *entry = builder_entry_for(b, key);
    ir_list old = ir_at(function, entry->value)->a;
    if (entry->value && ir_list_count(function, old) == count &&
        (!count || memcmp(ir_list_items(function, old), words, count * sizeof *words) == 0))
        return entry->value;
    instruction.a = ir_add_list(function, words, count);
    return entry->value = builder_append(b, instruction);
}
