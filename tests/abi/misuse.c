/* Misuse sets a sticky error with a code and a message, and harms nothing else. */
#include "tests/abi/fixture.h"

static graft_builder *b;
static graft_value x;

static void begin_test(void)
{
    clear_settings();
    start();
    b = new_binary();
    x = api->parameter(b, 0);
}

TestSuite(misuse, .init = begin_test, .fini = stop);

/* Compiles, then shows that the engine is as good as before. */
static void expect_refusal(graft_error wanted, const char *part)
{
    const char *message;
    cr_expect_null(api->compile(b, NULL));
    graft_error found = api->last_error(engine, &message);
    cr_expect(found == wanted && strstr(message, part), "error %d: %s", found, message);
    b = new_binary();
    x = api->parameter(b, 0);
    graft_builder *good = new_binary();
    cr_expect_eq(run(finish(good, api->parameter(good, 1)), 1, 2), 2);
}

#define REFUSED(wanted, part, ...)    \
    do {                              \
        __VA_ARGS__;                  \
        expect_refusal(wanted, part); \
    } while (0)

static void end_test(void)
{
    api->builder_free(b);
}

Test(misuse, the_first_error_sticks)
{
    const char *message;
    cr_expect_eq(api->op2(b, GRAFT_ADD, x, api->f64(b, 1)), 0);
    cr_expect_eq(api->integer(b, GRAFT_I32, 1), 0);
    cr_expect_eq(api->block(b, false), 0);
    api->give_up(b, "later");
    api->ret(b, &x);
    cr_expect_eq(api->error(b, &message), GRAFT_ERROR_TYPE);
    cr_expect(strstr(message, "add") && strstr(message, "i64") && strstr(message, "f64"), "%s", message);
    expect_refusal(GRAFT_ERROR_TYPE, "add");
    end_test();
}

Test(misuse, wrong_types)
{
    REFUSED(GRAFT_ERROR_TYPE, "fadd", api->op2(b, GRAFT_FADD, x, x));
    REFUSED(GRAFT_ERROR_TYPE, "add", api->op1(b, GRAFT_ADD, x));
    REFUSED(GRAFT_ERROR_TYPE, "sext", api->convert(b, GRAFT_SEXT, GRAFT_I32, x));
    REFUSED(GRAFT_ERROR_TYPE, "type", api->integer(b, (graft_type)99, 0));
    REFUSED(GRAFT_ERROR_TYPE, "address", api->load(b, GRAFT_I32, api->f64(b, 0), 0, GRAFT_ALIAS_ALL, 0));
    REFUSED(GRAFT_ERROR_TYPE, "variable", api->set(b, api->variable(b, GRAFT_F64), x));
    REFUSED(GRAFT_ERROR_TYPE, "result", api->ret(b, (graft_value[]){api->f64(b, 0)}));
    REFUSED(GRAFT_ERROR_TYPE, "condition", api->guard(b, api->f64(b, 0), api->snapshot(b, 0, NULL, 0), 0));
    end_test();
}

Test(misuse, handles_of_another_builder)
{
    graft_builder *other = new_binary();
    REFUSED(GRAFT_ERROR_MISUSE, "value", api->op1(b, GRAFT_NEG, api->parameter(other, 0)));
    REFUSED(GRAFT_ERROR_MISUSE, "block", api->jump(b, api->block(other, false)));
    REFUSED(GRAFT_ERROR_MISUSE, "variable", api->get(b, api->variable(other, GRAFT_I32)));
    REFUSED(GRAFT_ERROR_MISUSE, "snapshot", api->exit(b, api->snapshot(other, 0, NULL, 0), 0));
    REFUSED(GRAFT_ERROR_MISUSE, "snapshot", api->exit(b, x, 0));
    REFUSED(GRAFT_ERROR_MISUSE, "missing", api->op1(b, GRAFT_NEG, 0));
    api->builder_free(other);
    end_test();
}

Test(misuse, arguments_out_of_range)
{
    REFUSED(GRAFT_ERROR_MISUSE, "parameter", api->parameter(b, 2));
    REFUSED(GRAFT_ERROR_MISUSE, "opcode", api->op1(b, (graft_op)200, x));
    REFUSED(GRAFT_ERROR_MISUSE, "snapshot", api->op2(b, GRAFT_ADD_CHECKED, x, x));
    REFUSED(GRAFT_ERROR_MISUSE, "helper", api->call(b, NULL, 0, NULL, NULL));
    REFUSED(GRAFT_ERROR_MISUSE, "missing", api->ret(b, NULL));
    REFUSED(GRAFT_ERROR_LIMIT, "stack slot", api->stack_slot(b, UINT32_MAX));
    REFUSED(GRAFT_ERROR_UNSUPPORTED, "no luck", api->give_up(b, "no luck"));
    end_test();
}

Test(misuse, blocks_out_of_order)
{
    expect_refusal(GRAFT_ERROR_MISUSE, "block");
    REFUSED(GRAFT_ERROR_MISUSE, "block", api->jump(b, api->block(b, false)));
    REFUSED(GRAFT_ERROR_MISUSE, "block", api->begin(b, api->block(b, false)));
    REFUSED(GRAFT_ERROR_MISUSE, "block", api->ret(b, &x), api->op1(b, GRAFT_NEG, x));
    graft_block no_header = api->block(b, false);
    REFUSED(GRAFT_ERROR_MISUSE, "block", api->jump(b, no_header), api->begin(b, no_header),
            api->jump(b, no_header));
    end_test();
}

static graft_value negation_in_one_arm(void)
{
    graft_block arm = api->block(b, false), join = api->block(b, false);
    api->branch(b, x, arm, join, GRAFT_EVEN);
    api->begin(b, arm);
    graft_value negated = api->op1(b, GRAFT_NEG, x);
    api->jump(b, join);
    api->begin(b, join);
    return negated;
}

Test(misuse, a_value_from_one_arm_only)
{
    graft_value stray;
    REFUSED(GRAFT_ERROR_MISUSE, "definition", stray = negation_in_one_arm(), api->ret(b, &stray));
    REFUSED(GRAFT_ERROR_MISUSE, "definition", stray = negation_in_one_arm(),
            api->ret(b, (graft_value[]){api->op2(b, GRAFT_MUL, x, stray)}));
    REFUSED(GRAFT_ERROR_MISUSE, "definition", stray = negation_in_one_arm(),
            api->exit(b, api->snapshot(b, 0, (graft_value[]){x, stray}, 2), 0));
    end_test();
}

Test(misuse, a_snapshot_that_only_its_first_guard_may_use)
{
    graft_block arm = api->block(b, false), join = api->block(b, false);
    api->branch(b, x, arm, join, GRAFT_EVEN);
    api->begin(b, arm);
    graft_value snapshot = api->snapshot(b, 0, (graft_value[]){api->op1(b, GRAFT_NEG, x)}, 1);
    api->guard(b, api->parameter(b, 1), snapshot, 0);
    api->jump(b, join);
    api->begin(b, join);
    REFUSED(GRAFT_ERROR_MISUSE, "definition", api->exit(b, snapshot, 0));
    end_test();
}

Test(misuse, bad_declarations)
{
    const char *why_not = NULL;
    graft_helper_info vector = c_function(NULL, TYPES(GRAFT_I32X4), GRAFT_VOID);
    cr_expect_null(api->helper_new(engine, &vector));
    cr_expect_null(
        api->engine_new(&(graft_host){.size = sizeof(graft_host), .exit_hook = &vector}, &why_not));
    cr_expect(strstr(why_not, "exit hook"), "%s", why_not);
    REFUSED(GRAFT_ERROR_TYPE, "signature", api->builder_free(b),
            b = api->builder_new(engine, NULL, &vector.signature));
    end_test();
}

Test(misuse, a_search_may_not_write_or_be_entered_from_the_side)
{
    graft_block search, side;
    REFUSED(GRAFT_ERROR_MISUSE, "writes", search = api->begin_search(b),
            api->store(b, api->stack_slot(b, 8), 0, x, GRAFT_ALIAS(3), 0), api->jump(b, search));

    graft_block front = api->block(b, false);
    side = api->block(b, false);
    api->branch(b, x, front, side, GRAFT_EVEN);
    api->begin(b, front);
    search = api->begin_search(b);
    REFUSED(GRAFT_ERROR_MISUSE, "second entry", api->jump(b, side), api->begin(b, side),
            api->jump(b, search));
    REFUSED(GRAFT_ERROR_MISUSE, "topic", api->recall(b, &(graft_question){.a = x, .b = x, .topic = 1 << 16}));
    end_test();
}
