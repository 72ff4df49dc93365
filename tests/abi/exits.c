/* Exit and deopt hooks, assumptions, sites, and code that is released while it runs. */
#include "tests/abi/fixture.h"

#include <setjmp.h>
#include <stdlib.h>

TestSuite(exits, .init = clear_settings, .fini = stop);

/* Returns b, or if a is 0, exits at resume point 7 with b, b as a float, and 3. */
static graft_code *compile_guarded(uint32_t flags)
{
    graft_builder *b = new_binary();
    graft_value second = api->parameter(b, 1);
    graft_value held[] = {second, api->convert(b, GRAFT_SINT_TO_FLOAT, GRAFT_F64, second),
                          api->integer(b, GRAFT_I32, 3)};
    api->set_position(b, 42);
    api->guard(b, api->parameter(b, 0), api->snapshot(b, 7, held, 3), flags);
    return finish(b, second);
}

Test(exits, the_hook_gets_the_snapshot_and_gives_the_result)
{
    start();
    graft_code *code = compile_guarded(GRAFT_EXPECTED);
    cr_expect_eq(run(code, 1, -5), -5);
    cr_expect_eq(hooks_saw.exits, 0);
    cr_expect_eq(run(code, 0, -5), -7);
    cr_expect(hooks_saw.exits == 1 && hooks_saw.flags == GRAFT_EXPECTED && hooks_saw.value_count == 3);
    cr_expect(hooks_saw.values[0].i64 == -5 && hooks_saw.values[1].f64 == -5 && hooks_saw.values[2].i64 == 3);
    cr_expect(hooks_saw.user == &engine && hooks_saw.code_user == &hooks_saw);
    graft_statistics counts = statistics_now();
    cr_expect(counts.regions == 1 && counts.entries == 2 && counts.exits == 1 && counts.code_bytes &&
              counts.ir_instructions);
}

static int64_t typed_hook(graft_exit *exit, int64_t whole, double real, int32_t small)
{
    void *code_user = NULL;
    uint32_t position = 0;
    cr_expect(api->unwind(engine, &exit->native, &code_user, &position));
    cr_expect(code_user == &hooks_saw && position == 42);
    cr_expect_not(api->unwind(engine, &exit->native, NULL, NULL), "the caller is C code");
    return whole * 100 + (int64_t)(real * 10) + small;
}

Test(exits, the_hook_is_called_by_its_declared_signature)
{
    graft_helper_info hook =
        c_function((graft_address)typed_hook, TYPES(GRAFT_PTR, GRAFT_I64, GRAFT_F64, GRAFT_I32), GRAFT_I64);
    start_with((graft_host){.exit_hook = &hook});
    cr_expect_eq(run(compile_guarded(0), 0, 5), 553);
}

static jmp_buf escape;

static void jump_out(graft_exit *exit)
{
    longjmp(escape, (int)exit->resume);
}

static bool jumps_out(const graft_code *code)
{
    if (setjmp(escape))
        return true;
    run(code, 0, 0);
    return false;
}

Test(exits, the_hook_may_jump_out)
{
    graft_helper_info hook = c_function((graft_address)jump_out, TYPES(GRAFT_PTR), GRAFT_VOID);
    setenv("GRAFT_CODE_LIMIT", "16K", 1);
    start_with((graft_host){.exit_hook = &hook});
    /* The cache would fill if a skipped leave() kept code alive. */
    for (int i = 0; i < 1000; i++) {
        graft_code *code = compile_guarded(0);
        cr_assert(jumps_out(code) && run(code, 1, i) == i);
        api->code_release(code);
    }
}

Test(exits, stress_forces_all_guards_but_fatal_ones)
{
    setenv("GRAFT_STRESS", "exits:1", 1);
    start();
    graft_code *fatal = compile_guarded(GRAFT_FATAL), *plain = compile_guarded(0);
    for (int i = 0; i < 300; i++)
        run(fatal, 1, i);
    cr_expect_eq(hooks_saw.exits, 0);
    for (int i = 0; i < 300; i++)
        cr_assert(run(plain, 1, i) == i || hooks_saw.values[0].i64 == i);
    cr_expect(hooks_saw.exits > 0 && hooks_saw.exits < 300 && hooks_saw.flags == GRAFT_EXPECTED);
}

static graft_assumption *assumption;

static void break_if(int64_t condition)
{
    if (condition)
        api->assumption_break(assumption);
}

/* Calls helper(a), then returns b if the assumption still holds. */
static graft_code *compile_assuming(void (*helper)(int64_t))
{
    graft_helper_info info = c_function((graft_address)helper, TYPES(GRAFT_I64), GRAFT_VOID);
    info.writes = GRAFT_ALIAS_ASSUMPTIONS;
    graft_builder *b = new_binary();
    api->assume(b, assumption);
    api->guard(b, api->still_valid(b), api->snapshot(b, 1, NULL, 0), 0);
    api->call(b, api->helper_new(engine, &info), 0, (graft_value[]){api->parameter(b, 0)}, NULL);
    api->guard(b, api->still_valid(b), api->snapshot(b, 2, NULL, 0), 0);
    return finish(b, api->parameter(b, 1));
}

Test(exits, running_code_learns_of_a_broken_assumption)
{
    start();
    assumption = api->assumption_new(engine, "the weather");
    graft_code *code = compile_assuming(break_if), *unrelated = compile_guarded(0);
    cr_expect_eq(run(code, 0, 9), 9);
    cr_expect_eq(run(code, 1, 9), -2);
    cr_expect(hooks_saw.deopts == 1 && hooks_saw.user == &engine && hooks_saw.code_user == &hooks_saw);
    cr_expect_eq(run(code, 0, 9), -1);
    cr_expect_eq(run(unrelated, 1, 9), 9);

    graft_code *fresh = compile_assuming(break_if);
    cr_expect_eq(run(fresh, 0, 9), 9);
    api->assumption_free(assumption);
    cr_expect_eq(hooks_saw.deopts, 2);
    cr_expect_eq(run(fresh, 0, 9), -1);
}

static graft_code *running;

static void release_caller(int64_t compilations)
{
    api->code_release(running);
    while (compilations--)
        api->code_release(compile_guarded(0));
}

Test(exits, released_code_lasts_while_it_runs)
{
    setenv("GRAFT_CODE_LIMIT", "16K", 1);
    start();
    assumption = api->assumption_new(engine, NULL);
    running = compile_assuming(release_caller);
    cr_expect_eq(run(running, 500, 9), 9);
    cr_expect_eq(hooks_saw.exits, 0);
}

static graft_code *build_site(void *user, void *site_user)
{
    (void)user, (void)site_user;
    return compile_assuming(break_if);
}

static graft_site *new_site(graft_address *slot)
{
    graft_function *function =
        api->function_new(engine, &(graft_function_info){.size = sizeof(graft_function_info), .length = 1});
    return api->site_new(&(graft_site_info){
        .size = sizeof(graft_site_info), .function = function, .user = slot, .slot = slot, .idle = abort});
}

Test(exits, a_site_compiles_when_hot_and_again_after_a_deopt)
{
    graft_address slot;
    setenv("GRAFT_HOT", "2", 1);
    start_with((graft_host){.build = build_site});
    assumption = api->assumption_new(engine, NULL);
    graft_site *site = new_site(&slot);
    cr_expect(api->site_hit(site) == GRAFT_INTERPRET && slot == abort);
    cr_assert_eq(api->site_hit(site), GRAFT_ENTER);
    cr_expect_eq(((binary_function *)slot)(0, 9), 9);

    cr_expect(api->engine_enable(engine, false));
    cr_expect(api->site_hit(site) == GRAFT_INTERPRET && slot == abort);
    cr_expect_not(api->engine_enable(engine, true));
    cr_expect(slot != abort);

    api->assumption_break(assumption);
    cr_expect(slot == abort && hooks_saw.code_user == &slot);
    int hits = 1;
    while (hits < 100 && api->site_hit(site) == GRAFT_INTERPRET)
        hits++;
    cr_assert(hits > 2 && slot != abort, "it backs off, but not for ever");
    cr_expect_eq(((binary_function *)slot)(0, 9), 9);
}

Test(exits, a_full_cache_drops_the_coldest_sites)
{
    static graft_address slots[400];
    setenv("GRAFT_HOT", "1", 1);
    setenv("GRAFT_CODE_LIMIT", "16K", 1);
    start_with((graft_host){.build = build_site});
    assumption = api->assumption_new(engine, NULL);
    graft_site *busy = new_site(&slots[0]);
    for (int i = 1; i < 400; i++)
        cr_assert(api->site_hit(busy) == GRAFT_ENTER && api->site_hit(new_site(&slots[i])) == GRAFT_ENTER,
                  "site %d", i);
    cr_expect(slots[1] == abort && hooks_saw.deopts > 0);
    cr_expect_eq(statistics_now().regions, 400, "the busy site was never dropped");
    cr_expect_eq(((binary_function *)slots[0])(0, 9), 9);
}

Test(exits, a_full_cache_refuses_code_that_the_host_owns)
{
    setenv("GRAFT_CODE_LIMIT", "4K", 1);
    start();
    graft_code *first = compile_guarded(0), *last = first;
    for (int i = 0; i < 100 && last; i++) {
        graft_builder *b = new_binary();
        api->ret(b, (graft_value[]){api->parameter(b, 0)});
        last = api->compile(b, NULL);
    }
    cr_expect(!last && api->last_error(engine, NULL) == GRAFT_ERROR_LIMIT);
    cr_expect_eq(run(first, 1, 4), 4);
    api->code_release(first);
    cr_expect_eq(run(compile_guarded(0), 1, 5), 5);
}
