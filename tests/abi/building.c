/* Variables, calls and the fold hook. */
#include "tests/abi/fixture.h"
#include "tests/random/dice.h"

#include <stdlib.h>

TestSuite(building, .init = clear_settings, .fini = stop);

static bool is_known(graft_builder *b, graft_value value, int64_t wanted)
{
    int64_t found;
    return api->is_constant(b, value, &found) && found == wanted;
}

Test(building, folding_can_be_switched_off)
{
    start();
    graft_builder *b = new_binary();
    graft_value x = api->parameter(b, 0), six = api->integer(b, GRAFT_I64, 6);
    cr_expect(is_known(b, api->op2k(b, GRAFT_MUL, six, 7), 42));
    cr_expect_eq(api->op1(b, GRAFT_NOT, x), api->op1(b, GRAFT_NOT, x));
    api->set_folding(b, false);
    graft_value product = api->op2k(b, GRAFT_MUL, six, 7);
    cr_expect_not(api->is_constant(b, product, NULL));
    cr_expect_neq(api->op1(b, GRAFT_NOT, x), api->op1(b, GRAFT_NOT, x));
    cr_expect_eq(run(finish(b, product), 0, 0), 42);
}

Test(building, a_variable_that_all_paths_agree_on_needs_no_parameter)
{
    setenv("GRAFT_DUMP", "opt", 1);
    cr_redirect_stderr();
    start();
    graft_builder *b = new_binary();
    graft_variable same = api->variable(b, GRAFT_I64), differing = api->variable(b, GRAFT_I64);
    graft_block arm = api->block(b, false), join = api->block(b, false);
    api->set(b, same, api->integer(b, GRAFT_I64, 5));
    api->branch(b, api->parameter(b, 0), arm, join, GRAFT_EVEN);
    api->begin(b, arm);
    api->set(b, differing, api->parameter(b, 1));
    api->jump(b, join);
    api->begin(b, join);
    graft_value product = api->op2k(b, GRAFT_MUL, api->get(b, same), 101);
    graft_code *code = finish(b, api->op2(b, GRAFT_ADD, product, api->get(b, differing)));
    cr_expect(strstr(error_output(), ", 505"));
    cr_expect_eq(run(code, 1, 9), 514);
    cr_expect_eq(run(code, 0, 9), 505, "a variable that was never set reads as 0");
}

Test(building, one_pass_code_is_folded_only_as_it_is_built)
{
    setenv("GRAFT_DUMP", "opt", 1);
    cr_redirect_stderr();
    start();
    graft_builder *b = new_binary();
    api->set_thrifty(b);
    graft_variable late = api->variable(b, GRAFT_I64);
    graft_block arm = api->block(b, false), join = api->block(b, false);
    api->set(b, late, api->integer(b, GRAFT_I64, 5));
    api->branch(b, api->parameter(b, 0), arm, join, GRAFT_EVEN);
    api->begin(b, arm);
    api->jump(b, join);
    api->begin(b, join);
    graft_value quotient = api->op2k(b, GRAFT_FLOOR_DIV, api->parameter(b, 1), 7);
    graft_code *code =
        finish(b, api->op2(b, GRAFT_ADD, api->op2k(b, GRAFT_MUL, api->get(b, late), 101), quotient));
    const char *dump = error_output();
    cr_expect(strstr(dump, "mul i64 5, 101"), "%s", dump);
    cr_expect_not(strstr(dump, "div"), "%s", dump);
    cr_expect_eq(run(code, 1, -8), 503);
}

enum { VARIABLES = 6, BLOCKS = 9, FUEL = 24 };

/* to = from * 3 + other, unless `to` is VARIABLES. Then the low bit of `tested` picks the next block. */
typedef struct flow_block {
    uint32_t to, from, other, tested, next[2];
} flow_block;

static int64_t interpret_flow(const flow_block *flow, int64_t a, int64_t b)
{
    uint64_t values[VARIABLES + 1] = {(uint64_t)a, (uint64_t)b}, sum = 0;
    for (uint32_t at = 0, fuel = FUEL; at != BLOCKS;) {
        values[flow[at].to] = values[flow[at].from] * 3 + values[flow[at].other];
        at = --fuel ? flow[at].next[values[flow[at].tested] & 1] : BLOCKS;
    }
    for (int i = 0; i < VARIABLES; i++)
        sum = sum * 31 + values[i];
    return (int64_t)sum;
}

static bool is_jumped_back_to(const flow_block *flow, uint32_t target)
{
    for (uint32_t i = target; i < BLOCKS; i++)
        if (flow[i].next[0] == target || flow[i].next[1] == target)
            return true;
    return false;
}

static graft_code *compile_flow(const flow_block *flow)
{
    graft_builder *b = new_binary();
    graft_variable variables[VARIABLES], fuel = api->variable(b, GRAFT_I32);
    graft_block blocks[BLOCKS + 1];
    for (uint32_t i = 0; i < VARIABLES; i++)
        variables[i] = api->variable(b, GRAFT_I64);
    for (uint32_t i = 0; i <= BLOCKS; i++)
        blocks[i] = api->block(b, is_jumped_back_to(flow, i));
    api->set(b, variables[0], api->parameter(b, 0));
    api->set(b, variables[1], api->parameter(b, 1));
    api->set(b, fuel, api->integer(b, GRAFT_I32, FUEL));
    api->jump(b, blocks[0]);
    for (const flow_block *block = flow; block < flow + BLOCKS; block++) {
        graft_block rest = api->block(b, false);
        api->begin(b, blocks[block - flow]);
        if (block->to < VARIABLES) {
            graft_value tripled = api->op2k(b, GRAFT_MUL, api->get(b, variables[block->from]), 3);
            api->set(b, variables[block->to],
                     api->op2(b, GRAFT_ADD, tripled, api->get(b, variables[block->other])));
        }
        api->set(b, fuel, api->op2k(b, GRAFT_SUB, api->get(b, fuel), 1));
        api->branch(b, api->get(b, fuel), rest, blocks[BLOCKS], GRAFT_LIKELY);
        api->begin(b, rest);
        api->branch(b, api->op2k(b, GRAFT_AND, api->get(b, variables[block->tested]), 1),
                    blocks[block->next[1]], blocks[block->next[0]], GRAFT_EVEN);
    }
    api->begin(b, blocks[BLOCKS]);
    graft_value sum = api->integer(b, GRAFT_I64, 0);
    for (uint32_t i = 0; i < VARIABLES; i++)
        sum = api->op2(b, GRAFT_ADD, api->op2k(b, GRAFT_MUL, sum, 31), api->get(b, variables[i]));
    return finish(b, sum);
}

/* The graphs have cycles with several entries, blocks that only a later block reaches, and dead ones. */
Test(building, variables_in_random_graphs_match_an_interpreter)
{
    start();
    for (uint64_t seed = 1; seed <= 1500; seed++) {
        dice dice = {seed};
        flow_block flow[BLOCKS];
        for (uint32_t i = 0; i < BLOCKS; i++) {
            flow[i].to = dice_below(&dice, VARIABLES + 1);
            flow[i].from = dice_below(&dice, VARIABLES);
            flow[i].other = dice_below(&dice, VARIABLES);
            flow[i].tested = dice_below(&dice, VARIABLES);
            flow[i].next[0] = dice_percent(&dice, 70) ? i + 1 : dice_below(&dice, BLOCKS);
            flow[i].next[1] = dice_below(&dice, BLOCKS);
        }
        graft_code *code = compile_flow(flow);
        for (int64_t a = 0; a < 4; a++)
            if (run(code, a + 10, a / 2 + 7) != interpret_flow(flow, a + 10, a / 2 + 7))
                cr_assert_fail("seed %d", (int)seed);
        api->code_release(code);
    }
}

static unsigned squares_computed;

static int64_t square(int64_t x)
{
    squares_computed++;
    return x * x;
}

static const int64_t table[] = {10, 20};

/* Answers one more than the truth, so that the test can tell who computed a value. */
static bool fold(void *user, const graft_fold_query *query, graft_bits *answer)
{
    cr_expect(user == table && query->type == GRAFT_I64);
    if (query->helper)
        answer->i64 = query->arguments[0].i64 * query->arguments[0].i64 + 1;
    else
        answer->i64 = *(const int64_t *)query->arguments[0].pointer + 1;
    return query->helper ? query->helper == (graft_address)square && answer->i64 > 1
                         : query->aliases == GRAFT_ALIAS(3);
}

Test(building, the_fold_hook_is_asked_about_foldable_helpers)
{
    start_with((graft_host){.user = (void *)table, .fold = fold});
    graft_helper_info info = c_function((graft_address)square, TYPES(GRAFT_I64), GRAFT_I64);
    graft_helper *plain = api->helper_new(engine, &info);
    info.flags = GRAFT_FOLDABLE | GRAFT_REMOVABLE;
    graft_helper *foldable = api->helper_new(engine, &info);
    graft_builder *b = new_binary();
    graft_value three = api->integer(b, GRAFT_I64, 3), declined = api->integer(b, GRAFT_I64, 0),
                x = api->parameter(b, 0);
    cr_expect(is_known(b, api->call(b, foldable, 0, &three, NULL), 10));
    cr_expect_not(api->is_constant(b, api->call(b, foldable, 0, &declined, NULL), NULL));
    graft_value nine = api->call(b, plain, 0, &three, NULL);
    cr_expect_eq(run(finish(b, api->op2(b, GRAFT_ADD, nine, api->call(b, foldable, 0, &x, NULL))), 5, 0), 34);
    cr_expect_eq(squares_computed, 2, "the unused removable call is dropped");
}

Test(building, the_fold_hook_is_asked_about_immutable_loads)
{
    start_with((graft_host){.user = (void *)table, .fold = fold});
    graft_builder *b = new_binary();
    graft_value base = api->pointer(b, table);
    cr_expect(is_known(b, api->load(b, GRAFT_I64, base, 8, GRAFT_ALIAS(3), GRAFT_IMMUTABLE), 21));
    graft_value mutable = api->load(b, GRAFT_I64, base, 8, GRAFT_ALIAS(3), 0);
    graft_value declined = api->load(b, GRAFT_I64, base, 0, GRAFT_ALIAS(4), GRAFT_IMMUTABLE);
    cr_expect_eq(run(finish(b, api->op2(b, GRAFT_ADD, mutable, declined)), 0, 0), 30);
}

Test(building, native_functions_pass_pinned_values_and_several_results)
{
    start();
    graft_helper_info info = {.size = sizeof info,
                              .signature = {GRAFT_NATIVE, 1, 2, 2, (const uint8_t[]){GRAFT_PTR, GRAFT_I64},
                                            (const uint8_t[]){GRAFT_I64, GRAFT_I64}}};
    graft_builder *b = api->builder_new(engine, "callee", &info.signature);
    graft_value item = api->load(b, GRAFT_I64, api->parameter(b, 0), 8, GRAFT_ALIAS_ALL, 0);
    api->ret(b, (graft_value[]){item, api->op1(b, GRAFT_NEG, api->parameter(b, 1))});
    graft_code *callee = api->compile(b, NULL);
    cr_assert_not_null(callee);

    graft_value results[2];
    b = new_binary();
    graft_value address = api->integer(b, GRAFT_PTR, (intptr_t)api->code_address(callee));
    api->call(b, api->helper_new(engine, &info), address,
              (graft_value[]){api->pointer(b, table), api->parameter(b, 0)}, results);
    cr_expect_eq(run(finish(b, api->op2(b, GRAFT_MUL, results[0], results[1])), 3, 0), -60);
}

/* Each loop gets a parameter for the variable of every loop inside it, which is quadratic. */
static graft_error compile_nested_loops(uint32_t depth)
{
    graft_builder *b = new_binary();
    graft_block *headers = calloc(depth, sizeof *headers);
    graft_variable *counters = calloc(depth, sizeof *counters);
    for (uint32_t i = 0; i < depth; i++) {
        api->jump(b, headers[i] = api->block(b, true));
        api->begin(b, headers[i]);
        counters[i] = api->variable(b, GRAFT_I64);
        api->set(b, counters[i], api->op2k(b, GRAFT_ADD, api->get(b, counters[i]), 1));
    }
    for (uint32_t i = depth; i-- > 0;) {
        graft_block after = api->block(b, false);
        graft_value goes_on = api->op2(b, GRAFT_SLT, api->get(b, counters[i]), api->parameter(b, 0));
        api->branch(b, goes_on, headers[i], after, GRAFT_ODDS_UNKNOWN);
        api->begin(b, after);
    }
    api->ret(b, (graft_value[]){api->get(b, counters[0])});
    free(headers);
    free(counters);
    graft_code *code = api->compile(b, NULL);
    cr_expect(!code || run(code, 3, 0) == 3);
    return api->last_error(engine, NULL);
}

Test(building, a_compilation_too_costly_for_its_function_is_refused)
{
    start();
    cr_expect_eq(compile_nested_loops(6000), GRAFT_ERROR_UNSUPPORTED);
    cr_expect_eq(compile_nested_loops(50), GRAFT_OK);
}

/* Follows a list of words to its last. */
static graft_value find_last(graft_builder *b, graft_value first)
{
    graft_variable cursor = api->variable(b, GRAFT_PTR);
    api->set(b, cursor, first);
    graft_block again = api->begin_search(b), onwards = api->block(b, false), done = api->block(b, false);
    graft_value next = api->load(b, GRAFT_PTR, api->get(b, cursor), 0, GRAFT_ALIAS(0), 0);
    api->branch(b, next, onwards, done, GRAFT_EVEN);
    api->begin(b, onwards);
    api->set(b, cursor, next);
    api->jump(b, again);
    api->begin(b, done);
    return api->get(b, cursor);
}

Test(building, a_search_forgets_nothing)
{
    static const void *const list[] = {&list[2], NULL, &list[1]};
    start();
    graft_builder *b = new_binary();
    graft_value first = api->convert(b, GRAFT_TRUNC, GRAFT_PTR, api->parameter(b, 0));
    const graft_question second = {.reads = GRAFT_ALIAS(0), .a = first, .b = first};
    graft_value before = api->load(b, GRAFT_PTR, first, 0, GRAFT_ALIAS(0), 0);
    api->remember(b, &second, before);
    graft_value last = find_last(b, first);
    cr_expect_eq(api->recall(b, &second), before);
    graft_code *code = finish(b, api->convert(b, GRAFT_ZEXT, GRAFT_I64, last));
    cr_expect_eq((uintptr_t)run(code, (intptr_t)list, 0), (uintptr_t)&list[1]);
}

Test(building, an_answer_is_recalled_where_it_dominates_until_its_memory_is_written)
{
    start();
    graft_builder *b = new_binary();
    graft_value first = api->convert(b, GRAFT_TRUNC, GRAFT_PTR, api->parameter(b, 0));
    const graft_question last = {.reads = GRAFT_ALIAS(0), .a = first, .b = first};
    const graft_question other = {.reads = GRAFT_ALIAS(0), .a = first, .b = first, .topic = 1};
    graft_block arm = api->block(b, false), join = api->block(b, false);
    api->branch(b, api->parameter(b, 1), arm, join, GRAFT_EVEN);
    api->begin(b, arm);
    api->remember(b, &last, find_last(b, first));
    api->jump(b, join);
    api->begin(b, join);
    cr_expect_eq(api->recall(b, &last), 0);

    graft_value found = find_last(b, first);
    api->remember(b, &last, found);
    api->store(b, found, 8, first, GRAFT_ALIAS(1), 0);
    cr_expect(found && api->recall(b, &last) == found && !api->recall(b, &other));
    api->store(b, found, 0, first, GRAFT_ALIAS(0), 0);
    cr_expect(!api->recall(b, &last) && !api->error(b, NULL));
    api->builder_free(b);
}
