/* Each expansion of scalar legalisation against the evaluator, for targets that have next to nothing. */
#include "tests/random/dice.h"
#include "tools/program.h"

#include <criterion/criterion.h>

static bool has_least(const target *target, ir_op op, ir_type type, ir_type operand)
{
    (void)target, (void)type, (void)operand;
    return op == IR_SDIV || op == IR_UDIV || op == IR_SINT_TO_FLOAT || op == IR_FLOAT_TO_SINT_SAT;
}

static bool has_a_few(const target *target, ir_op op, ir_type type, ir_type operand)
{
    return op == IR_CLZ || op == IR_ROTR || has_least(target, op, type, operand);
}

static bool takes_all(uint32_t features, ir_op op, ir_type result, ir_type operand)
{
    (void)features, (void)op, (void)result, (void)operand;
    return true;
}

static void compare_stages(program *p, ir_type type, ir_type second, const char *text)
{
    dice dice = {1};
    for (unsigned i = 0; i < 300; i++) {
        graft_bits arguments[] = {dice_value(&dice, type), dice_value(&dice, second)};
        program_call call = {0, arguments};
        outcome reference = program_run(p, STAGE_INPUT, &call, true);
        if (reference.is_undefined)
            continue;
        outcome found = program_run(p, STAGE_LOWER, &call, false);
        const char *difference = outcome_difference(p, &reference, &found);
        cr_assert_null(difference, "%s%s", text, difference);
    }
}

static void try_operation(ir_op op, ir_type type, ir_type named)
{
    unsigned form = ir_ops[op].form;
    bool is_unary = form == IR_FORM_UNARY || form == IR_FORM_CONVERT;
    ir_type second = form == IR_FORM_SHIFT ? GRAFT_I32 : type;
    ir_type result = ir_result_type(op, named, type, is_unary ? GRAFT_VOID : second, GRAFT_VOID);
    if (!result)
        return;
    char text[200];
    (void)snprintf(
        text, sizeof text, "function @f(a: %s, b: %s) -> %s native {\nr = %s%s%s a%s%s\nreturn r\n}\n",
        ir_types[type].name, ir_types[second].name, ir_types[result].name, ir_ops[op].name, named ? "." : "",
        named ? ir_types[named].name : "", is_unary ? "" : ", b", form == IR_FORM_CHECKED ? ", [1: a]" : "");
    for (unsigned is_richer = 0; is_richer < 2; is_richer++) {
        program p = {0};
        cr_assert_null(target_init(&p.target, "x86_64", NULL));
        p.target.is_legal = is_richer ? has_a_few : has_least;
        p.target.vectors.is_legal = takes_all;
        cr_assert(program_load(&p, text, strlen(text)) && program_prepare(&p, STAGE_LOWER), "%s%s", text,
                  p.arena.message);
        const ir_function *lowered = p.functions[STAGE_LOWER][0];
        bool is_basic =
            op <= IR_MUL || op == IR_NEG || (op >= IR_AND && op <= IR_SAR) || ir_is_comparison(op);
        for (ir_ref ref = 1; ref < lowered->count; ref++)
            if (ir_at(lowered, ref)->op == op)
                cr_assert(ir_type_of(lowered, ir_at(lowered, ref)->a) >= GRAFT_I32 &&
                              (is_basic || p.target.is_legal(&p.target, op, result, type)),
                          "%sremains", text);
        compare_stages(&p, type, second, text);
        program_free(&p);
    }
}

Test(legalise, expands_integer_operations_of_every_width)
{
    for (ir_type type = GRAFT_I8; type <= GRAFT_I64; type++)
        for (ir_op op = IR_ADD; op <= IR_UGT; op = op == IR_MUL_CHECKED ? IR_EQ : op + 1)
            try_operation(op, type, GRAFT_VOID);
}

Test(legalise, expands_float_operations_and_conversions)
{
    for (ir_type type = GRAFT_F32; type <= GRAFT_F64; type++) {
        try_operation(IR_FCOPYSIGN, type, GRAFT_VOID);
        for (ir_op op = IR_FMIN; op <= IR_FGREATER; op++)
            try_operation(op, type, GRAFT_VOID);
        for (ir_type integer = GRAFT_I32; integer <= GRAFT_I64; integer++) {
            try_operation(IR_UINT_TO_FLOAT, integer, type);
            try_operation(IR_FLOAT_TO_SINT, type, integer);
        }
    }
}
