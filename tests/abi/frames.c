/* References in frames, unwinding, and tail calls with arguments on the stack. */
#include "tests/abi/fixture.h"

TestSuite(frames, .init = clear_settings, .fini = stop);

enum { MANY = 12 };
static const uint8_t words[MANY] = {GRAFT_I64, GRAFT_I64, GRAFT_I64, GRAFT_I64, GRAFT_I64, GRAFT_I64,
                                    GRAFT_I64, GRAFT_I64, GRAFT_I64, GRAFT_I64, GRAFT_I64, GRAFT_I64};

static graft_signature native(uint32_t count)
{
    return (graft_signature){GRAFT_NATIVE, 0, count, 1, words, words};
}

static graft_builder *new_native(uint32_t count)
{
    graft_signature signature = native(count);
    return api->builder_new(engine, "native", &signature);
}

static const graft_helper *declare(const graft_code *code, uint32_t count)
{
    return api->helper_new(engine, &(graft_helper_info){sizeof(graft_helper_info), 0, "callee",
                                                        api->code_address(code), native(count),
                                                        GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL});
}

static graft_value call_one(graft_builder *b, const graft_code *callee, graft_value argument)
{
    return api->call(b, declare(callee, 1), 0, &argument, NULL);
}

static int64_t run_native(const graft_code *callee, int64_t argument)
{
    graft_builder *b = new_binary();
    api->reserve_arguments(b, MANY);
    return run(finish(b, call_one(b, callee, api->parameter(b, 0))), argument, 0);
}

static void add_reference(void *sum, void *reference)
{
    *(intptr_t *)sum += (intptr_t)reference;
}

static int64_t sum_references(void)
{
    graft_native_frame frame = {__builtin_return_address(0), __builtin_dwarf_cfa()};
    intptr_t sum = 0;
    while (api->visit_references(engine, &frame, add_reference, &sum))
        continue;
    return sum;
}

static graft_value multiple(graft_builder *b, int64_t factor)
{
    return api->op2k(b, GRAFT_MUL, api->parameter(b, 0), factor);
}

static void keep(graft_builder *b, graft_value value)
{
    api->keep_reference(b, api->convert(b, GRAFT_TRUNC, GRAFT_PTR, value));
}

Test(frames, each_call_shows_its_own_references_and_no_other_value)
{
    static const graft_helper_row row = {
        "sum", (graft_address)sum_references, "l:", GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL, 0};
    start();
    graft_builder *b = new_native(1);
    graft_value dead_after = multiple(b, 10), live_after = multiple(b, 100), plain = multiple(b, 1000000);
    keep(b, dead_after);
    keep(b, live_after);
    graft_value first = api->call(b, api->helper_of(b, &row), 0, NULL, NULL);
    keep(b, live_after);
    graft_value second = api->call(b, api->helper_of(b, &row), 0, NULL, NULL);
    graft_code *inner = finish(b, api->op2(b, GRAFT_ADD, api->op2(b, GRAFT_ADD, first, second), plain));

    b = new_native(1);
    keep(b, multiple(b, 1000));
    cr_expect_eq(run_native(finish(b, call_one(b, inner, api->parameter(b, 0))), 3),
                 3 * (1110 + 1100 + 1000000));
}

static unsigned continued;

static void throw_if(int64_t wanted)
{
    if (wanted)
        api->unwind_callers(engine,
                            &(graft_native_frame){__builtin_return_address(0), __builtin_dwarf_cfa()});
    continued = 0;
}

/* Calls with many values live, so that it changes every register that callees preserve. */
static graft_code *compile_caller(const graft_code *callee, bool catches)
{
    graft_builder *b = new_native(1);
    graft_value held[MANY], counter = api->pointer(b, &continued);
    for (int i = 0; i < MANY; i++)
        held[i] = multiple(b, catches ? 2 * i + 3 : 2 * i + 101);
    graft_value sum = call_one(b, callee, api->parameter(b, 0));
    if (catches)
        sum = api->op3(b, GRAFT_SELECT, api->was_unwound(b), api->integer(b, GRAFT_I64, 1000), sum);
    graft_value count = api->load(b, GRAFT_I32, counter, 0, GRAFT_ALIAS(0), 0);
    api->store(b, counter, 0, api->op2k(b, GRAFT_ADD, count, 1), GRAFT_ALIAS(0), 0);
    for (int i = 0; i < MANY; i++)
        sum = api->op2(b, GRAFT_ADD, sum, held[i]);
    return finish(b, sum);
}

Test(frames, unwinding_skips_frames_and_restores_their_registers)
{
    static const graft_helper_row row = {"throw",         (graft_address)throw_if, "v:l",
                                         GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL,         0};
    start();
    graft_builder *b = new_native(1);
    api->call(b, api->helper_of(b, &row), 0, (graft_value[]){api->parameter(b, 0)}, NULL);
    graft_code *thrower = finish(b, api->integer(b, GRAFT_I64, 7));
    graft_code *middle = compile_caller(compile_caller(thrower, false), false),
               *catcher = compile_caller(middle, true);
    cr_expect(run_native(catcher, 0) == 7 && continued == 3);
    cr_expect(run_native(catcher, 1) == 1000 + MANY * (MANY + 2) && continued == 1);
    run_native(middle, 1);
    cr_expect_eq(continued, 0, "without a handler, unwinding ends at C");
}

static graft_builder *build_tail_call(const graft_code *callee, uint32_t room)
{
    graft_builder *b = new_native(1);
    graft_value arguments[MANY];
    api->reserve_arguments(b, room);
    for (int i = 0; i < MANY; i++)
        arguments[i] = api->op2k(b, GRAFT_AND, api->op2k(b, GRAFT_ADD, api->parameter(b, 0), i), 15);
    api->tail_call(b, declare(callee, MANY), 0, arguments);
    return b;
}

Test(frames, a_tail_call_passes_more_arguments_than_came)
{
    start();
    graft_builder *b = new_native(MANY);
    graft_value digits = api->integer(b, GRAFT_I64, 0), reversed[MANY];
    for (uint32_t i = 0; i < MANY; i++)
        digits = api->op2(b, GRAFT_OR, api->op2k(b, GRAFT_SHL, digits, 4), api->parameter(b, i));
    graft_code *joiner = finish(b, digits);

    b = new_native(MANY);
    for (uint32_t i = 0; i < MANY; i++)
        reversed[i] = api->parameter(b, MANY - 1 - i);
    api->tail_call(b, declare(joiner, MANY), 0, reversed);
    graft_code *reverser = api->compile(b, NULL);
    cr_expect_eq(run_native(api->compile(build_tail_call(reverser, MANY), NULL), 1), 0xcba987654321);

    cr_expect_null(api->compile(build_tail_call(reverser, 0), NULL));
    cr_expect_eq(api->last_error(engine, NULL), GRAFT_ERROR_UNSUPPORTED);
}
