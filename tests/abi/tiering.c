/* When code tiers up and when it does not, by a clock that the test sets. The host has one loop, of one
 * bytecode, which counts slot 0 down. */
#include "graft_pool.h"
#include "tests/abi/fixture.h"

TestSuite(tiering, .init = clear_settings, .fini = stop);

static uint64_t now, compiling_takes;
static int baseline_builds, optimised_builds;
static graft_assumption *assumption;
static uint32_t entry_cost;
static bool yields;        /* the loop returns where it would go round */
static bool sets_variable; /* slot 1 is nil until the first trip */
static bool sums_floats;   /* slot 1 is the integer 0 until the first trip, and then a float */
static bool is_nested;     /* the loop is long and at pc 1, inside another from pc 0 to 2 */
static int trips_by_type[4];

enum { NIL = 1, INTEGER, FLOAT };

typedef struct loop {
    graft_function *function;
    graft_site *site;
    graft_address code;
} loop;

static uint64_t read_clock(void *user)
{
    (void)user;
    return now;
}

static void begin(void *user, graft_builder *b, const graft_frame *frame, void *site_user)
{
    (void)user, (void)frame, (void)site_user;
    api->map_slots(b, 0, api->parameter(b, 0));
    api->assume(b, assumption);
    if (sets_variable)
        api->set_slot(b, 1, &(graft_slot){.type = NIL});
    if (sums_floats)
        api->set_slot(b, 1, &(graft_slot){.type = INTEGER, .payload = api->integer(b, GRAFT_I64, 0)});
    memset(trips_by_type, 0, sizeof trips_by_type);
    ++*(api->is_thrifty(b) ? &baseline_builds : &optimised_builds);
    now += compiling_takes;
}

static void translate_nested(graft_builder *b, uint32_t pc)
{
    graft_value slots = api->parameter(b, 0);
    for (int i = 0; pc == 1 && i < 300; i++)
        api->store(b, slots, 0, slots, 1, GRAFT_VOLATILE);
    if (pc == 1)
        api->choose(b, api->slot_payload(b, 0), 1, 2);
    else
        api->go(b, pc ? 0 : 1);
}

static void translate(void *user, graft_builder *b, const graft_frame *frame)
{
    (void)user;
    if (is_nested) {
        translate_nested(b, frame->pc);
        return;
    }
    graft_value left = api->slot_payload(b, 0);
    api->require(b, left, 0, GRAFT_EXPECTED, "the loop ends");
    api->set_slot(b, 0, &(graft_slot){.payload = api->op2k(b, GRAFT_SUB, left, 1)});
    if (sets_variable)
        api->set_slot(b, 1, &(graft_slot){.type = INTEGER, .payload = left});
    if (sums_floats) {
        graft_slot sum;
        api->get_slot(b, 1, &sum);
        trips_by_type[sum.type]++;
        api->set_slot(b, 1, &(graft_slot){.type = FLOAT, .payload = api->f64(b, 0.5)});
    }
    if (yields)
        api->ret(b, NULL);
    else
        api->go(b, 0);
}

static void describe(void *user, void *function_user, uint32_t pc, graft_effect *effect)
{
    (void)user, (void)function_user;
    *effect = (graft_effect){.flags = GRAFT_NO_NEXT, .target_count = 1, .reads = {{0, 1 + sums_floats}}};
    if (is_nested && pc < 2)
        *effect = (graft_effect){.target_count = pc, .target = {1}, .reads = {{0, 1}}};
}

static void ignore_exit(graft_exit *exit)
{
    (void)exit;
}

static void pass_time(uint64_t microseconds)
{
    for (uint64_t end = now + microseconds; now < end; now += 100)
        api->tick(engine);
}

static void start_host(void)
{
    static const graft_slot_type types[] = {{"anything", GRAFT_I64, 0, 0},
                                            {"nil", GRAFT_VOID, 0, 0},
                                            {"an integer", GRAFT_I64, 0, 0},
                                            {"a float", GRAFT_F64, 0, 0}};
    static const graft_boxing boxings[] = {
        {0}, {UINT64_MAX, 2, .offset = 2}, {1, 1, 1, .shift = 1}, {3, 0, .offset = 0}};
    const graft_helper_info hook = c_function((graft_address)ignore_exit, TYPES(GRAFT_PTR), GRAFT_VOID);
    graft_bytecode bytecode = {sizeof bytecode,         8,
                               .type_count = 4,         .types = types,
                               .slot_aliases = 1,       .signature = hook.signature,
                               .begin = begin,          .translate = translate,
                               .boxings = boxings,      .describe = describe,
                               .entry_cost = entry_cost};
    start_with((graft_host){.bytecode = &bytecode, .exit_hook = &hook, .clock = read_clock});
    assumption = api->assumption_new(engine, "the weather");
    pass_time(5000);
}

static void open_loop(loop *l)
{
    l->function = api->function_new(engine, &(graft_function_info){sizeof(graft_function_info),
                                                                   is_nested ? 3 : 1, 2, "test", NULL, NULL});
    l->site = api->site_new(&(graft_site_info){sizeof(graft_site_info), is_nested, true,
                                               .function = l->function, .slot = &l->code});
}

/* Hits the site, each time `apart` microseconds later, until it answers more than to go on. */
static graft_action warm(const loop *l, uint64_t apart, int most_hits)
{
    graft_action action = GRAFT_INTERPRET;
    for (int hits = 0; hits < most_hits && (action == GRAFT_INTERPRET || action == GRAFT_RECORD);
         hits++, now += apart)
        if ((action = api->site_hit(l->site)) == GRAFT_RECORD)
            for (uint32_t step = 0; api->record(l->function, is_nested ? (step % 4 + 1) / 2 : 0);)
                step++;
    return action;
}

static void run_loop(const loop *l, int64_t trips)
{
    api->enter(engine, __builtin_frame_address(0));
    ((void (*)(int64_t *))l->code)(&trips);
    api->leave(engine, __builtin_frame_address(0));
}

Test(tiering, a_site_that_is_seldom_hit_stays_interpreted)
{
    loop l;
    start_host();
    open_loop(&l);
    cr_expect_eq(warm(&l, 10, 200), GRAFT_INTERPRET);
    cr_expect(!l.code && !baseline_builds && !optimised_builds);
}

Test(tiering, a_dense_site_skips_the_baseline_tier)
{
    loop l;
    start_host();
    open_loop(&l);
    cr_expect_eq(warm(&l, 0, 10000), GRAFT_ENTER);
    cr_expect(!baseline_builds && optimised_builds);
}

static void warm_by_samples(uint64_t apart)
{
    loop l;
    start_host();
    open_loop(&l);
    for (int samples = 0; samples < 20 && !l.code; samples++, now += apart)
        if (api->pool->site_sampled(l.site, 350) == GRAFT_RECORD)
            while (api->record(l.function, 0))
                continue;
}

Test(tiering, samples_that_come_quickly_make_a_site_dense)
{
    warm_by_samples(50);
    cr_expect(!baseline_builds && optimised_builds);
}

Test(tiering, one_sample_for_many_hits_does_not)
{
    warm_by_samples(2000);
    cr_expect(baseline_builds && !optimised_builds);
}

Test(tiering, dense_sites_skip_it_only_as_far_as_time_in_optimised_code_has_paid_for)
{
    loop first, second, third;
    start_host();
    open_loop(&first);
    open_loop(&second);
    open_loop(&third);
    compiling_takes = 1500;
    cr_assert_eq(warm(&first, 0, 10000), GRAFT_ENTER);
    cr_expect(optimised_builds && !baseline_builds);
    optimised_builds = 0;
    pass_time(20000);
    cr_assert_eq(warm(&second, 0, 10000), GRAFT_ENTER);
    cr_expect(!optimised_builds && baseline_builds);

    cr_assert_eq(api->site_hit(first.site), GRAFT_ENTER);
    now += 20000;
    api->tick(engine);
    cr_assert_eq(warm(&third, 0, 10000), GRAFT_ENTER);
    cr_expect(optimised_builds);
}

Test(tiering, time_in_the_compiler_does_not_repay_compiling)
{
    loop first, second;
    start_host();
    open_loop(&first);
    open_loop(&second);
    compiling_takes = 3000;
    cr_assert_eq(warm(&first, 0, 10000), GRAFT_ENTER);
    pass_time(20000);
    cr_expect_eq(warm(&second, 0, 10000), GRAFT_PAUSE);
}

Test(tiering, baseline_code_is_promoted_once_it_has_paid_for_that)
{
    loop l;
    start_host();
    open_loop(&l);
    cr_assert_eq(warm(&l, 10, 10000), GRAFT_ENTER);
    run_loop(&l, 50000);
    cr_expect(l.code && baseline_builds && !optimised_builds);
    run_loop(&l, 50000000);
    cr_expect(!l.code && api->site_hit(l.site) == GRAFT_ENTER && optimised_builds);
}

Test(tiering, baseline_code_is_translated_once_although_a_variable_gets_its_type_in_the_loop)
{
    loop l;
    sets_variable = true;
    start_host();
    open_loop(&l);
    cr_assert_eq(warm(&l, 10, 10000), GRAFT_ENTER);
    cr_expect(baseline_builds == 1 && !optimised_builds, "%d translations", baseline_builds);
}

Test(tiering, the_first_trip_is_peeled_where_a_variable_then_stays_a_float)
{
    loop l;
    sums_floats = true;
    start_host();
    open_loop(&l);
    cr_assert_eq(warm(&l, 0, 10000), GRAFT_ENTER);
    cr_expect(trips_by_type[INTEGER] == 1 && trips_by_type[FLOAT] == 1 && !trips_by_type[GRAFT_ANY]);
}

Test(tiering, a_short_loop_is_worth_entering_only_if_it_goes_round)
{
    loop plain, yielding;
    entry_cost = 4;
    start_host();
    open_loop(&plain);
    open_loop(&yielding);
    cr_expect_eq(warm(&plain, 0, 10000), GRAFT_ENTER);
    yields = true;
    cr_expect_eq(warm(&yielding, 0, 10000), GRAFT_DISARM);
}

Test(tiering, a_loop_of_few_trips_brings_the_code_around_it_nearer)
{
    loop inner, outer;
    start_host();
    open_loop(&inner);
    outer = (loop){.function = inner.function};
    outer.site = api->site_new(
        &(graft_site_info){sizeof(graft_site_info), .function = outer.function, .slot = &outer.code});
    int calls = 0;
    for (; calls < 1000 && warm(&outer, 1, 1) != GRAFT_ENTER; calls++)
        cr_assert_neq(warm(&inner, 1, 8), GRAFT_ENTER);
    cr_expect(outer.code && !inner.code && calls > 125 && calls < 400, "after %d calls", calls);
}

Test(tiering, a_loop_round_a_long_optimised_one_waits_in_proportion)
{
    loop inner, outer;
    is_nested = true;
    start_host();
    open_loop(&inner);
    cr_assert(warm(&inner, 0, 10000) == GRAFT_ENTER && optimised_builds);
    outer = (loop){.function = inner.function};
    outer.site = api->site_new(&(graft_site_info){sizeof(graft_site_info), 0, true,
                                                  .function = outer.function, .slot = &outer.code});
    cr_expect_eq(warm(&outer, 10, 1500), GRAFT_INTERPRET);
    cr_expect(warm(&outer, 10, 3000) == GRAFT_ENTER && !baseline_builds);
}

Test(tiering, each_loss_of_code_doubles_the_cooldown)
{
    loop l;
    start_host();
    open_loop(&l);
    for (uint64_t cooldown = 8000; cooldown <= 256000; cooldown *= 2) {
        cr_assert_eq(warm(&l, 0, 10000), GRAFT_ENTER);
        api->assumption_break(assumption);
        pass_time(cooldown - 4200);
        cr_expect_eq(api->site_hit(l.site), GRAFT_PAUSE);
        pass_time(8400);
    }
}

Test(tiering, a_reloaded_function_waits_only_while_its_copies_do_not_repay_compiling)
{
    loop l;
    start_host();
    compiling_takes = 100;
    open_loop(&l);
    cr_assert_eq(warm(&l, 10, 10000), GRAFT_ENTER);
    api->function_release(l.function);

    open_loop(&l);
    cr_expect_eq(api->site_hit(l.site), GRAFT_PAUSE);
    pass_time(12400);
    cr_assert_eq(warm(&l, 10, 10000), GRAFT_ENTER);
    run_loop(&l, 200000);
    api->function_release(l.function);

    open_loop(&l);
    cr_expect_eq(api->site_hit(l.site), GRAFT_INTERPRET);
}

Test(tiering, a_function_that_was_optimised_in_vain_waits_in_the_next_engine)
{
    loop l;
    start_host();
    compiling_takes = 100;
    open_loop(&l);
    cr_assert_eq(warm(&l, 0, 10000), GRAFT_ENTER);
    cr_assert(optimised_builds);
    stop();

    start_host();
    open_loop(&l);
    cr_expect_eq(api->site_hit(l.site), GRAFT_PAUSE);
    pass_time(12400);
    cr_assert_eq(warm(&l, 0, 10000), GRAFT_ENTER);
    pass_time(1000);
    stop();

    start_host();
    open_loop(&l);
    cr_expect_eq(api->site_hit(l.site), GRAFT_INTERPRET);
}

Test(tiering, the_budget_grows_in_a_child_whose_clock_starts_again)
{
    loop costly, late;
    now = 10000000;
    start_host();
    open_loop(&costly);
    open_loop(&late);
    compiling_takes = 20000;
    cr_assert_eq(warm(&costly, 0, 10000), GRAFT_ENTER);
    now = 0;
    api->sampled(late.function, 0);
    cr_expect_eq(warm(&late, 0, 10000), GRAFT_INTERPRET);
    pass_time(200000);
    cr_expect_eq(warm(&late, 0, 10000), GRAFT_ENTER);
}

Test(tiering, nothing_is_compiled_beyond_the_budget_until_time_has_passed)
{
    loop costly, late;
    now = 10000000; /* What the thread has done before earns the engine nothing. */
    start_host();
    open_loop(&costly);
    open_loop(&late);
    compiling_takes = 20000;
    cr_assert_eq(warm(&costly, 0, 10000), GRAFT_ENTER);
    cr_expect_eq(warm(&late, 0, 10000), GRAFT_PAUSE, "no sample has found it");
    api->sampled(late.function, 0);
    cr_expect_eq(warm(&late, 0, 10000), GRAFT_INTERPRET);
    pass_time(200000);
    cr_expect_eq(warm(&late, 0, 10000), GRAFT_ENTER);
}
