/* Copy and patch. The stencils work on i64 slots in the frame, whose offsets are holes. */
#include "tests/abi/fixture.h"

TestSuite(stencils, .init = clear_settings, .fini = stop);

enum { SLOT, OPERAND, TARGET, FRAME = 32, SUM = GRAFT_STENCIL_SCRATCH, LEFT = SUM + 16 };
static const uint8_t word[] = {GRAFT_I64};
static const graft_signature unary = {GRAFT_NATIVE, 0, 1, 1, word, word};

static const char *error_message(void)
{
    const char *message;
    api->last_error(engine, &message);
    return message;
}

static graft_builder *new_stencil(uint32_t parameters, uint32_t results)
{
    return api->builder_new(engine, "stencil",
                            &(graft_signature){GRAFT_NATIVE, 0, parameters, results, word, word});
}

static graft_value widened_hole(graft_builder *b, graft_type type, uint32_t hole)
{
    graft_value value = api->hole(b, hole);
    return type == GRAFT_I32 ? value : api->convert(b, GRAFT_SEXT, type, value);
}

static graft_value slot(graft_builder *b)
{
    return api->op2(b, GRAFT_ADD, api->stack_pointer(b), widened_hole(b, GRAFT_PTR, SLOT));
}

static graft_value read_slot(graft_builder *b)
{
    return api->load(b, GRAFT_I64, slot(b), 0, GRAFT_ALIAS_ALL, 0);
}

static graft_stencil *made[8];
static unsigned made_count;

static graft_stencil *compiled(graft_builder *b, uint32_t frame, bool is_first)
{
    graft_stencil *stencil = made[made_count++] = api->compile_stencil(b, frame, is_first);
    cr_assert(stencil, "%s", error_message());
    return stencil;
}

/* Stores the value that it is passed, plus the slot's if `adds`. */
static graft_stencil *storing(bool adds, bool is_first)
{
    graft_builder *b = new_stencil(1, 0);
    graft_value value = api->parameter(b, 0);
    api->store(b, slot(b), 0, adds ? api->op2(b, GRAFT_ADD, read_slot(b), value) : value, GRAFT_ALIAS_ALL, 0);
    api->continue_at(b, GRAFT_NEXT_STEP, NULL, 0);
    return compiled(b, is_first ? FRAME : 0, is_first);
}

static graft_stencil *passing(bool is_constant)
{
    graft_builder *b = new_stencil(0, 0);
    graft_value value = is_constant ? widened_hole(b, GRAFT_I64, OPERAND) : read_slot(b);
    api->continue_at(b, GRAFT_NEXT_STEP, &value, 1);
    return compiled(b, 0, false);
}

static graft_stencil *branching_if_positive(void)
{
    graft_builder *b = new_stencil(0, 0);
    graft_block taken = api->block(b, false), not_taken = api->block(b, false);
    api->branch(b, api->op2k(b, GRAFT_SGT, read_slot(b), 0), taken, not_taken, GRAFT_EVEN);
    api->begin(b, taken);
    api->continue_at(b, TARGET, NULL, 0);
    api->begin(b, not_taken);
    api->continue_at(b, GRAFT_NEXT_STEP, NULL, 0);
    return compiled(b, 0, false);
}

static graft_stencil *returning(void)
{
    graft_builder *b = new_stencil(0, 1);
    api->ret(b, &(graft_value){read_slot(b)});
    return compiled(b, FRAME, false);
}

static int64_t call(const graft_code *code, int64_t argument)
{
    graft_builder *b = new_binary();
    const graft_helper *callee = api->helper_new(
        engine, &(graft_helper_info){sizeof(graft_helper_info), 0, "stitched", api->code_address(code), unary,
                                     GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL});
    return run(finish(b, api->call(b, callee, 0, &(graft_value){api->parameter(b, 0)}, NULL)), argument, 0);
}

/* sum = first; do { sum += left; left += stride; } while (left > 0); */
static graft_code *series(int32_t first, int32_t stride, int32_t loop)
{
    graft_stencil *constant = passing(true), *add = storing(true, false), *leave = returning();
    const graft_step steps[] = {
        {storing(false, true), 0, {[SLOT] = LEFT}},
        {constant, 0, {[OPERAND] = first}},
        {storing(false, false), 0, {[SLOT] = SUM}},
        {passing(false), 0, {[SLOT] = LEFT}},
        {add, 0, {[SLOT] = SUM}},
        {constant, 0, {[OPERAND] = stride}},
        {add, 0, {[SLOT] = LEFT}},
        {branching_if_positive(), 0, {[SLOT] = LEFT, [TARGET] = loop}},
        {leave, 0, {[SLOT] = SUM}},
    };
    graft_code *code = api->stitch(engine, "series", steps, sizeof steps / sizeof *steps, NULL);
    while (made_count)
        api->stencil_free(made[--made_count]);
    return code;
}

Test(stencils, holes_give_each_copy_its_own_slots_constants_and_targets)
{
    start();
    graft_code *by_one = series(0, -1, 3), *by_many = series(INT32_MIN, -100000, 3);
    cr_assert(by_one && by_many, "%s", error_message());
    cr_expect_eq(call(by_one, 100), 5050);
    cr_expect_eq(call(by_many, 300000), INT32_MIN + 600000);
    cr_expect_eq(statistics_now().stitched, 2);
}

Test(stencils, a_jump_to_no_step_is_refused)
{
    start();
    cr_expect(!series(0, -1, 9));
    cr_expect(!series(0, -1, -1));
    cr_expect_eq(statistics_now().stitched, 0);
}

Test(stencils, an_unknown_hole_is_refused)
{
    start();
    graft_builder *b = new_stencil(0, 0);
    api->hole(b, GRAFT_HOLES);
    cr_expect(!api->compile_stencil(b, 0, false));
    cr_expect(strstr(error_message(), "no hole"));
}
