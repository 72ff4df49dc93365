/* Long multiplication of two i64 in its usual spellings, often with one step wrong. */
#include "tests/random/generator.h"

static value word_of(generator *g, value whole, bool is_high)
{
    static const char *const wrong[] = {"sar %n, 32", "shr %n, 31", "and %n, 0x1ffffffff", "add %n, 0"};
    if (percent(g, 3))
        return define(g, GRAFT_I64, wrong[below(g, 4)], percent(g, 70) ? whole : pick_value(g, GRAFT_I64));
    if (is_high || percent(g, 70))
        return define(g, GRAFT_I64, is_high ? "shr %n, 32" : "and %n, 0xffffffff", whole);
    return define(g, GRAFT_I64, "zext.i64 %n", define(g, GRAFT_I32, "trunc.i32 %n", whole));
}

static value combine(generator *g, const char *op, value x, value y)
{
    bool is_swapped = percent(g, 50);
    return percent(g, 2) ? x : define(g, GRAFT_I64, "%s %n, %n", op, is_swapped ? y : x, is_swapped ? x : y);
}

void write_long_product(generator *g)
{
    value x = define(g, GRAFT_I64, "xor %x, %k", GRAFT_I64, GRAFT_I64);
    value y = percent(g, 15) ? x : define(g, GRAFT_I64, "not %v", GRAFT_I64);
    value x_low = word_of(g, x, false), x_high = word_of(g, x, true);
    value y_low = word_of(g, y, false), y_high = word_of(g, percent(g, 90) ? y : x, true);
    value lowest = combine(g, "mul", x_low, y_low), upper = combine(g, "mul", x_high, y_high);
    value terms[3] = {word_of(g, lowest, true)};
    terms[1] = combine(g, "mul", x_low, y_high);
    terms[2] = combine(g, "mul", x_high, y_low);
    uint32_t first = below(g, 3);
    value sum = terms[first];
    for (uint32_t i = 1; i < 3; i++) {
        value both[2] = {sum, terms[(first + i) % 3]};
        for (int k = 0; k < 2; k++) {
            if (percent(g, 50)) {
                upper = combine(g, "add", upper, word_of(g, both[k], true));
                both[k] = word_of(g, both[k], false);
            }
        }
        sum = combine(g, "add", both[0], both[1]);
    }
    combine(g, "add", upper, word_of(g, sum, true));
    write_observations(g, g->scope.values - 1, 1);
    value shifted = define(g, GRAFT_I64, "shl %n, 32", sum);
    combine(g, percent(g, 50) ? "or" : "add", shifted, word_of(g, lowest, false));
    write_observations(g, g->scope.values - 1, 1);
}
