/* The sampler across fork, among a host's own signals, and in debt. */
#include "tests/abi/fixture.h"
#include "tests/abi/working.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(sampler, .init = clear_settings, .fini = stop);

Test(sampler, code_and_ticks_survive_fork)
{
    static atomic_uint ticks;
    start_with((graft_host){.user = &ticks});
    graft_builder *b = new_binary();
    graft_code *code = finish(b, api->parameter(b, 1));
    cr_assert(api->sample(engine, count_tick));
    pid_t child = fork();
    if (!child)
        _exit(run(code, 1, 2) != 2 || !compiles_and_runs(api, engine, 7) || !gets_ticks(&ticks));
    int status;
    cr_expect(waitpid(child, &status, 0) == child && status == 0);
    cr_expect(run(code, 1, 2) == 2 && compiles_and_runs(api, engine, 9));
}

static graft_code *build_identity(void *user, void *site_user)
{
    (void)user, (void)site_user;
    graft_builder *b = new_binary();
    return finish(b, api->parameter(b, 0));
}

static graft_function *new_function(void)
{
    return api->function_new(engine,
                             &(graft_function_info){.size = sizeof(graft_function_info), .length = 1});
}

static graft_site *new_site(graft_function *function, uint32_t hits)
{
    static graft_address slot;
    return api->site_new(
        &(graft_site_info){sizeof(graft_site_info), .hits = hits, .function = function, .slot = &slot});
}

static int calls_until_compiled(void)
{
    graft_site *site = new_site(new_function(), 400);
    int calls = 1;
    while (api->site_called(site) != GRAFT_ENTER && calls < 100000)
        calls++;
    return calls;
}

Test(sampler, work_that_is_not_repaid_pauses_all_but_sampled_functions)
{
    static atomic_uint ticks;
    start_with((graft_host){.user = &ticks, .build = build_identity});
    cr_assert(api->sample(engine, count_tick) && gets_ticks(&ticks));
    cr_expect_eq(calls_until_compiled(), 100);

    graft_function *sampled = new_function();
    graft_site *never_hot = new_site(sampled, INT32_MAX);
    api->sampled(sampled, 0);
    for (int hit = 0; hit < 2000000; hit++)
        (void)api->site_hit(never_hot);
    cr_expect_eq(api->site_hit(new_site(new_function(), 1)), GRAFT_PAUSE);
    cr_expect_eq(api->site_hit(new_site(sampled, 1)), GRAFT_ENTER);
    cr_expect_eq(calls_until_compiled(), 1700);
    int admitted = 0;
    for (int call = 0; call < 10000; call++)
        admitted += api->stranger_called(engine);
    cr_expect_eq(admitted, 1, "that of the last tick before the debt");
    cr_expect(gets_ticks(&ticks));
}

static void ignore(int number)
{
    (void)number;
}

Test(sampler, leaves_the_hosts_signals_alone)
{
    static atomic_uint ticks;
    const int spare = SIGRTMIN + 3;
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        if (number != spare)
            (void)signal(number, ignore);
    start_with((graft_host){.user = &ticks});
    cr_expect(api->sample(engine, count_tick) && gets_ticks(&ticks));
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        cr_expect(number == spare || signal(number, ignore) == ignore);
}
