/* Value numbering: one open-addressed table for constants, snapshots, pure instructions, loads and the
 * outcomes of tests. A key has one entry, which a later value replaces, so a search never walks through dead
 * scopes. */
#include "core/builder/builder_state.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Words of the table are small, so that it stays in the cache, and their hash bits spare most visits to
 * entries. */
#define INDEX_MASK 0x03ffffffu

/* Puts the operands in one order, so that a + b finds b + a, and a < b finds b > a. */
static inline builder_key key_of(ir_instruction instruction)
{
    uint64_t op = instruction.op, first = instruction.a, second = instruction.b;
    if (first > second && (ir_has(instruction.op, IR_COMMUTES) || ir_is_comparison(instruction.op))) {
        op = ir_has(instruction.op, IR_COMMUTES) ? op : ir_swapped(instruction.op);
        first = instruction.b;
        second = instruction.a;
    }
    return (builder_key){op | (uint64_t)instruction.type << 8 | (uint64_t)instruction.aux << 16 | first << 32,
                         second | (uint64_t)instruction.c << 32};
}

/* The word for a key: its entry's, or an empty one. */
static inline uint32_t *probe(const ir_builder *b, builder_key key, uint32_t *hash_bits)
{
    uint64_t hash = key.low * XXH_PRIME64_1 + key.high * XXH_PRIME64_2;
    hash = (hash ^ hash >> 32) * XXH_PRIME64_3;
    *hash_bits = (uint32_t)hash & ~INDEX_MASK;
    for (uint32_t i = (uint32_t)(hash >> 32);; i++) {
        uint32_t *word = &b->table[i & b->table_mask], index = *word ^ *hash_bits;
        if (!*word || (index <= INDEX_MASK && b->entries.items[index].key.low == key.low &&
                       b->entries.items[index].key.high == key.high))
            return word;
    }
}

void builder_reserve_table(ir_builder *b, uint32_t entries)
{
    arena *arena = b->scratch;
    uint32_t size = 512, hash_bits;
    if (entries > INDEX_MASK / 2)
        arena_fail(arena, GRAFT_ERROR_LIMIT, "too many values");
    while (size < entries * 2)
        size *= 2;
    ARENA_RESERVE(arena, b->entries, entries - b->entries.count);
    if (!b->entries.count)
        ARENA_PUSH(arena, b->entries, (builder_entry){0});
    b->table = ARENA_NEW(arena, uint32_t, size);
    b->table_mask = size - 1;
    for (uint32_t i = 1; i < b->entries.count; i++) {
        uint32_t *word = probe(b, b->entries.items[i].key, &hash_bits);
        *word = hash_bits | i;
    }
}

builder_entry *builder_entry_for(ir_builder *b, ir_instruction instruction)
{
    if (b->entries.count > b->table_mask / 2)
        builder_reserve_table(b, b->entries.count * 2);
    builder_key key = key_of(instruction);
    uint32_t hash_bits, *word = probe(b, key, &hash_bits);
    if (!*word) {
        ARENA_PUSH(b->scratch, b->entries, (builder_entry){.key = key});
        *word = hash_bits | (b->entries.count - 1);
    }
    return &b->entries.items[*word & INDEX_MASK];
}

ir_ref builder_recall(ir_builder *b, ir_instruction key)
{
    uint32_t hash_bits;
    return builder_usable_value(b, &b->entries.items[*probe(b, key_of(key), &hash_bits) & INDEX_MASK]);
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
