/* Reads the tables of finished code. */
#include "core/code/code.h"

#include <stdlib.h>
#include <string.h>

static const void *append(char **next, const void *data, size_t size)
{
    void *copy = *next;
    *next += size;
    return size ? memcpy(copy, data, size) : copy;
}

code_info *code_info_copy(const code_info *info)
{
    size_t exits = info->exit_count * sizeof(code_exit), pieces = info->piece_count * sizeof(code_piece);
    size_t positions = info->position_count * sizeof(code_position);
    size_t saved = info->frame.saved_count * sizeof(code_saved_register);
    size_t header = (sizeof *info + 7) & ~(size_t)7;
    code_info *copy = malloc(header + exits + pieces + positions + saved + info->constant_size);
    if (!copy)
        return NULL;
    char *next = (char *)copy + header;
    *copy = *info;
    copy->exits = append(&next, info->exits, exits);
    copy->pieces = append(&next, info->pieces, pieces);
    copy->positions = append(&next, info->positions, positions);
    copy->frame.saved = append(&next, info->frame.saved, saved);
    copy->constants = append(&next, info->constants, info->constant_size);
    return copy;
}

uint32_t code_position_at(const code_info *info, uint32_t offset)
{
    uint32_t low = 0, high = info->position_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (info->positions[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? info->positions[low - 1].position : 0;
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
