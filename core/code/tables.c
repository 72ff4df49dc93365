/* Reads the tables of finished code. */
#include "core/code/code.h"

#include <stdlib.h>
#include <string.h>

/* Each table, with its count. Those that need the most alignment come first. */
#define EACH_TABLE(X)                \
    X(exits, exit_count)             \
    X(pieces, piece_count)           \
    X(positions, position_count)     \
    X(landings, landing_count)       \
    X(references, reference_count)   \
    X(relocations, relocation_count) \
    X(frame.saved, frame.saved_count) X(constants, constant_size)

enum { HEADER_SIZE = (sizeof(code_info) + 7) & ~7 };

size_t code_info_size(const code_info *info)
{
    size_t size = HEADER_SIZE;
#define ADD(table, count) size += info->count * sizeof *info->table;
    EACH_TABLE(ADD)
    return size;
}

static void point_at_tables(code_info *block)
{
    const char *next = (char *)block + HEADER_SIZE;
#define POINT(table, count) block->table = (const void *)next, next += block->count * sizeof *block->table;
    EACH_TABLE(POINT)
    (void)next;
}

code_info *code_info_copy_to(void *block, const code_info *info)
{
    code_info *copy = memcpy(block, info, sizeof *info);
    point_at_tables(copy);
#define COPY(table, count) \
    if (info->count)       \
        memcpy((void *)copy->table, info->table, info->count * sizeof *info->table);
    EACH_TABLE(COPY)
    return copy;
}

code_info *code_info_copy(const code_info *info)
{
    void *block = malloc(code_info_size(info));
    return block ? code_info_copy_to(block, info) : NULL;
}

code_info *code_info_restore(const void *bytes, size_t size)
{
    code_info *copy = malloc(size);
    if (copy)
        point_at_tables(memcpy(copy, bytes, size));
    return copy;
}

/* How many rows of a sorted table begin with an offset below `end`. */
static uint32_t count_below(const void *table, size_t row_size, uint32_t count, uint32_t end)
{
    uint32_t low = 0;
    while (low < count) {
        uint32_t middle = low + (count - low) / 2;
        if (*(const uint32_t *)((const char *)table + middle * row_size) < end)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

uint32_t code_position_at(const code_info *info, uint32_t offset)
{
    uint32_t rank = count_below(info->positions, sizeof(code_position), info->position_count, offset + 1);
    return rank ? info->positions[rank - 1].position : 0;
}

uint32_t code_landing_of(const code_info *info, uint32_t call)
{
    uint32_t rank = count_below(info->landings, sizeof(code_landing), info->landing_count, call);
    return rank < info->landing_count && info->landings[rank].call == call ? info->landings[rank].offset : 0;
}

uint32_t code_references_of(const code_info *info, uint32_t call, const code_reference **first)
{
    uint32_t rank = count_below(info->references, sizeof **first, info->reference_count, call), count = 0;
    *first = info->references + rank;
    while (rank + count < info->reference_count && (*first)[count].call == call)
        count++;
    return count;
}

/* These two read frames of compiled code, which may lie where a sanitizer remembers a C frame that longjmp
 * skipped. */
__attribute__((no_sanitize("address"))) void code_unwind(const code_info *info, const void **pc,
                                                         const void **sp)
{
    const char *frame = *sp;
    *pc = *(const void *const *)(frame + info->frame.return_address);
    *sp = frame + info->frame.size;
}

__attribute__((no_sanitize("address"))) void
code_exit_values(const code_info *info, const code_exit_state *state, graft_bits *values)
{
    const code_exit *exit = &info->exits[state->exit];
    uint32_t next_piece = exit->first_piece;
    for (uint32_t i = 0; i < exit->value_count; i++) {
        values[i] = (graft_bits){0};
        uint8_t *to = values[i].bytes;
        code_piece piece;
        do {
            piece = info->pieces[next_piece++];
            const uint8_t *base =
                piece.source == CODE_IN_CONSTANTS ? info->constants : (const uint8_t *)state;
            const uint8_t *address = base + piece.offset;
            const uint8_t *from = piece.source == CODE_STATE_ADDRESS ? (const uint8_t *)&address : address;
            switch (piece.size_log2) {
            case 0: __builtin_memcpy(to, from, 1); break;
            case 1: __builtin_memcpy(to, from, 2); break;
            case 2: __builtin_memcpy(to, from, 4); break;
            case 3: __builtin_memcpy(to, from, 8); break;
            default: __builtin_memcpy(to, from, 16); break;
            }
            to += 1u << piece.size_log2;
        } while (!piece.is_last);
    }
}
