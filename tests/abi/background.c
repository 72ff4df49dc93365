/* Compiling in the background. The host's sites add their own number to an argument. */
#include "tests/abi/fixture.h"

#include <sched.h>
#include <stdlib.h>

TestSuite(background, .init = clear_settings, .fini = stop, .timeout = 60);

typedef struct adder {
    int64_t addend;
    graft_function *function;
    graft_site *site;
    graft_address code;
    graft_assumption *assumption;
    int builds, handed_over;
} adder;

static graft_code *build_adder(void *user, void *site_user)
{
    (void)user;
    adder *own = site_user;
    graft_builder *b = new_binary();
    if (own->assumption)
        api->assume(b, own->assumption);
    api->ret(b, (graft_value[]){api->op2k(b, GRAFT_ADD, api->parameter(b, 0), own->addend)});
    own->builds++;
    if (!api->compile_in_background(b))
        return api->compile(b, own);
    own->handed_over++;
    return NULL;
}

static void start_with_background(const char *setting)
{
    setenv("GRAFT_BACKGROUND", setting, 1);
    start_with((graft_host){.build = build_adder, .owns_process = 1});
}

static graft_action first_hit(adder *own)
{
    own->function =
        api->function_new(engine, &(graft_function_info){.size = sizeof(graft_function_info), .length = 1});
    own->site = api->site_new(&(graft_site_info){.size = sizeof(graft_site_info),
                                                 .hits = 1,
                                                 .function = own->function,
                                                 .user = own,
                                                 .slot = &own->code});
    return api->site_hit(own->site);
}

static graft_compiled await_next(void)
{
    graft_compiled ready;
    while (!api->take_compiled(engine, &ready))
        sched_yield();
    return ready;
}

Test(background, a_site_gets_its_code_only_when_that_is_taken)
{
    adder five = {.addend = 5};
    start_with_background("always");
    cr_assert_eq(first_hit(&five), GRAFT_INTERPRET);
    for (int i = 0; i < 1000; i++)
        cr_assert_eq(api->site_hit(five.site), GRAFT_INTERPRET);
    cr_assert(!five.code && five.builds == 1 && five.handed_over == 1);
    graft_compiled ready = await_next();
    cr_assert(ready.site_user == &five && five.code == api->code_address(ready.code));
    cr_assert_eq(api->site_hit(five.site), GRAFT_ENTER);
    cr_assert_eq(run(ready.code, 37, 0), 42);
    cr_assert_eq(statistics_now().background, 1);
    cr_assert_not(api->take_compiled(engine, &ready));
}

Test(background, behind_a_full_queue_the_host_compiles_for_itself)
{
    adder adders[12] = {0};
    int waiting = 0;
    start_with_background("always");
    for (int i = 0; i < 12; i++) {
        adders[i].addend = i;
        waiting += first_hit(&adders[i]) != GRAFT_ENTER;
    }
    cr_assert(waiting > 1 && waiting < 12);
    for (int i = 0; i < waiting; i++)
        cr_assert_eq(run(await_next().code, 100, 0), 100 + i);
}

Test(background, code_whose_assumption_was_broken_meanwhile_is_not_given)
{
    start_with_background("always");
    adder late = {.assumption = api->assumption_new(engine, "the weather")};
    first_hit(&late);
    api->assumption_break(late.assumption);
    cr_assert_null(await_next().code);
    cr_assert_null(late.code);
}

Test(background, a_released_function_gets_nothing_and_the_engine_may_end_with_jobs_left)
{
    adder released = {.addend = 1}, kept = {.addend = 2}, left = {.addend = 3};
    start_with_background("always");
    first_hit(&released);
    first_hit(&kept);
    api->function_release(released.function);
    cr_assert_eq(await_next().site_user, &kept);
    cr_assert_eq(first_hit(&left), GRAFT_INTERPRET);
}

Test(background, a_small_program_waits_for_the_compiler)
{
    adder only = {.addend = 1};
    start_with_background("on");
    cr_assert_eq(first_hit(&only), GRAFT_ENTER);
}
