/* Runs every operation on i64, f32 and f64 over a grid of edge values, whole and split, on the evaluator:
 * with operands in registers and as constants, for each way of holding floats, in both word orders. */
#include "core/lower/split/split.h"
#include "tools/program.h"

#include <criterion/criterion.h>
#include <math.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char *const processors[] = {"", "-hardfloat", "-vfp,-v6"};

static const uint64_t integers[] = {0,
                                    1,
                                    31,
                                    32,
                                    33,
                                    63,
                                    0x7fffffff,
                                    0x80000000,
                                    0xffffffff,
                                    0x100000000,
                                    0x1ffffffff,
                                    0x1234567890abcdef,
                                    INT64_MAX,
                                    0x8000000000000000,
                                    0x8000000000000401,
                                    0xffffffff00000000,
                                    0xffffffff80000000,
                                    UINT64_MAX};
static const double floats[] = {0.0,         -0.0,     0x1p-1074,    0x1p-140,   0.5,          -0.5,
                                1,           -1.5,     2.5,          0x1p23 + 1, 0x1p31 - 0.5, 0x1p31,
                                -0x1p31 - 1, 0x1p32,   0x1p52 - 0.5, 0x1p52 + 1, 0x1p63,       -0x1p63,
                                0x1p64,      INFINITY, -INFINITY,    NAN};

static size_t edge_count(ir_type type)
{
    return type == GRAFT_VOID ? 1 : ir_is_float(type) ? COUNT(floats) : COUNT(integers);
}

static graft_bits edge(ir_type type, size_t index)
{
    graft_bits bits = {{0}};
    if (type == GRAFT_F32)
        bits.f32 = (float)floats[index];
    else if (type == GRAFT_F64)
        bits.f64 = floats[index];
    else if (type != GRAFT_VOID)
        bits.halves[0] = integers[index] & ir_lane_mask(type);
    return bits;
}

static void load(program *program, const char *processor, unsigned more_flags, const char *text)
{
    *program = (struct program){0};
    cr_assert_null(target_init(&program->target, "arm", processor));
    program->target.splitting |= more_flags;
    cr_assert(program_load(program, text, strlen(text)) && program_prepare(program, STAGE_LOWER), "%s\n%s",
              program->arena.message, text);
}

/* `b` is the second parameter's type, or void. */
static void agree_on_edges(const char *text, ir_type a, ir_type b)
{
    for (size_t p = 0; p < COUNT(processors); p++) {
        program program;
        load(&program, processors[p], 0, text);
        for (size_t i = 0; i < edge_count(a) * edge_count(b); i++) {
            graft_bits arguments[] = {edge(a, i / edge_count(b)), edge(b, i % edge_count(b))};
            program_call call = {0, arguments};
            outcome whole = program_run(&program, STAGE_INPUT, &call, true);
            if (whole.is_undefined || whole.is_loose)
                continue;
            outcome split = program_run(&program, STAGE_LOWER, &call, false);
            const char *difference = outcome_difference(&program, &whole, &split);
            if (difference)
                cr_assert_fail("%s for %llx, %llx on arm %s:\n%s", difference,
                               (unsigned long long)arguments[0].i64, (unsigned long long)arguments[1].i64,
                               processors[p], text);
        }
        program_free(&program);
    }
}

/* `constant` replaces the second operand, unless it is NULL. */
static void check_operation(ir_op op, ir_type result, ir_type a, ir_type b, const char *constant)
{
    char text[300], second[40] = "";
    bool converts = ir_ops[op].form == IR_FORM_CONVERT;
    if (b != GRAFT_VOID)
        (void)snprintf(second, sizeof second, ", %s", constant ? constant : "y");
    (void)snprintf(text, sizeof text, "function @f(x: %s, y: %s) -> %s {\n z = %s%s%s x%s%s\n return z\n}\n",
                   ir_types[a].name, ir_types[b ? b : a].name, ir_types[result].name, ir_ops[op].name,
                   converts ? "." : "", converts ? ir_types[result].name : "", second,
                   ir_ops[op].form == IR_FORM_CHECKED ? ", [1: x]" : "");
    agree_on_edges(text, a, constant ? GRAFT_VOID : b);
}

static void check_opcode(ir_op op, ir_type a)
{
    static const char *const constants[] = {"0",  "1",       "-1",          "32",
                                            "45", "1000003", "0x100000000", "0x3ffffffff"};
    ir_form form = (ir_form)ir_ops[op].form;
    ir_type b = form == IR_FORM_UNARY || form == IR_FORM_CONVERT ? GRAFT_VOID
                : form == IR_FORM_SHIFT                          ? GRAFT_I32
                                                                 : a;
    for (ir_type result = GRAFT_I32; result <= GRAFT_F64; result++) {
        if (ir_result_type(op, result, a, b, GRAFT_VOID) != result || (a == GRAFT_I32 && result == a))
            continue;
        check_operation(op, result, a, b, NULL);
        for (size_t i = 0; ir_is_integer(b) && i < COUNT(constants) - (b == GRAFT_I32 ? 2 : 0); i++)
            check_operation(op, result, a, b, constants[i]);
    }
}

Test(split, every_operation_on_edge_values)
{
    for (unsigned op = IR_ADD; op <= IR_FLOAT_TO_UINT_SAT; op++)
        for (ir_type a = GRAFT_I32; ir_ops[op].name && a <= GRAFT_F64; a++)
            check_opcode((ir_op)op, a);
}

Test(split, an_exact_conversion_is_told_from_an_inexact_one)
{
    agree_on_edges(
        "function @f(x: f64, y: f64) -> i64 {\n n = float_to_sint.i64 x\n back = sint_to_float.f64 n\n"
        " same = feq back, x\n guard same, [1: x]\n return n\n}\n",
        GRAFT_F64, GRAFT_VOID);
}

Test(split, word_order_decides_which_word_comes_first_in_memory)
{
    static const char text[] = "function @f(x: i64) -> i32, f64 native {\n slot = stack_slot 16\n"
                               " store slot, x volatile\n first = load.i32 slot volatile\n"
                               " store slot + 8, i32 1 volatile\n store slot + 12, i32 2 volatile\n"
                               " whole = load.f64 slot + 8 volatile\n return first, whole\n}\n";
    for (int high_first = 0; high_first < 2; high_first++) {
        program program;
        load(&program, "-vfp", high_first ? SPLIT_HIGH_WORD_FIRST : 0, text);
        outcome found =
            program_run(&program, STAGE_LOWER, &(program_call){0, &(graft_bits){.i64 = 0x700000003}}, false);
        cr_assert_null(found.failure);
        cr_expect_eq(found.results[0].i32, high_first ? 7 : 3);
        cr_expect_eq(found.results[1].i64, high_first ? 0x100000002 : 0x200000001);
        program_free(&program);
    }
}
