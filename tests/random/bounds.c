/* Tests of values that move with a loop's counter, against limits that they only just keep or break. */
#include "tests/random/generator.h"

/* Applies the same steps to two values. */
static void move_both(generator *g, value *moving, value *limit, bool is_checked)
{
    static const char *const steps[] = {"add%s %n, %n", "sub%s %n, %n", "mul%s %n, %n"};
    ir_type type = moving->type;
    uint32_t way = below(g, 5);
    if (way == 4 && type != GRAFT_I64 && g->type_set >> GRAFT_I64 & 1) {
        const char *extend = percent(g, 50) ? "zext.i64 %n" : "sext.i64 %n";
        *moving = define(g, GRAFT_I64, extend, *moving);
        *limit = define(g, GRAFT_I64, extend, *limit);
        return;
    }
    way %= 3;
    value other = define(g, type, "const.%t %d", type, (int)below(g, 6) - 3);
    if (way == 0 && percent(g, 40)) /* to the largest value of the type, or nearly */
        other = define(g, type, "sub %n, %n", define(g, type, "add %n, %c", other, type, ir_signed_max(type)),
                       *limit);
    else if (way < 2 && percent(g, 60))
        other = percent(g, 50) ? define(g, type, "add %n, %n", *limit, other)
                               : define(g, type, "xor %n, %k", *limit, type);
    bool is_reversed = way == 1 && percent(g, 30);
    *limit = define(g, type, steps[way], "", is_reversed ? other : *limit, is_reversed ? *limit : other);
    if (is_checked)
        *moving = define(g, type, "%s_checked %n, %n, %S", ir_ops[IR_ADD + way].name,
                         is_reversed ? other : *moving, is_reversed ? *moving : other);
    else
        *moving =
            define(g, type, steps[way], "", is_reversed ? other : *moving, is_reversed ? *moving : other);
}

void write_bounds_check(generator *g, value counter, value limit)
{
    limit = define(g, limit.type, "add %n, %d", limit, (int)below(g, 5) - 2);
    for (uint32_t steps = below(g, 3); steps; steps--)
        move_both(g, &counter, &limit, percent(g, 30));
    static const uint8_t tests[] = {IR_SLT, IR_SLE, IR_ULT, IR_ULE, IR_SLT, IR_ULT, IR_SGT, IR_UGE};
    ir_op test = tests[below(g, sizeof tests)];
    bool is_swapped = percent(g, 30);
    emit(g, "    guard %n, %S%G\n",
         define(g, GRAFT_I32, "%s %n, %n", ir_ops[is_swapped ? ir_swapped(test) : test].name,
                is_swapped ? limit : counter, is_swapped ? counter : limit));
}
