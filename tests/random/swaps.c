/* Byte swaps that are spelled with shifts, rotations and masks, often with one term wrong. */
#include "tests/random/generator.h"

#include <stdlib.h>

static const char *const masks[] = {"and %n, 0xff",
                                    "and %n, 0xff00",
                                    "and %n, 0xff0000",
                                    "and %n, 0xff000000",
                                    "and %n, 0xff00000000",
                                    "and %n, 0xff0000000000",
                                    "and %n, 0xff000000000000",
                                    "and %n, 0xff00000000000000"};

static value move_byte(generator *g, ir_type type, value whole, int from, int to)
{
    bool masks_first = percent(g, 50), rotates = percent(g, 30);
    const char *op = to > from        ? (rotates ? "rotl" : "shl")
                     : rotates        ? "rotr"
                     : percent(g, 95) ? "shr"
                                      : "sar";
    value term = masks_first ? define(g, type, masks[from], whole) : whole;
    term = define(g, type, "%s %n, %d", op, term, 8 * abs(to - from) + percent(g, 2));
    return masks_first || percent(g, 3) ? term : define(g, type, masks[to], term);
}

void write_byte_swap(generator *g)
{
    ir_type type = percent(g, 60) ? GRAFT_I32 : GRAFT_I64;
    int size = ir_types[type].size, first = (int)below(g, (uint32_t)size);
    value whole = pick_value(g, type), sum = move_byte(g, type, whole, first, size - 1 - first);
    for (int i = 1; i < size; i++) {
        int from = (first + i) % size;
        value term = move_byte(g, type, percent(g, 97) ? whole : pick_value(g, type), from, size - 1 - from);
        sum = percent(g, 50) ? define(g, type, "or %n, %n", sum, term)
                             : define(g, type, "or %n, %n", term, sum);
    }
    write_observations(g, g->scope.values - 1, 1);
}
