/* The sampler across fork, among a host's own signals, and over budget. */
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
    while (api->site_called(site, NULL) != GRAFT_ENTER && calls < 100000)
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
        admitted += api->stranger_called(engine, NULL);
    cr_expect_eq(admitted, 1, "that of the last tick within the budget");
    cr_expect(gets_ticks(&ticks));
}

Test(sampler, samples_that_only_find_new_functions_have_to_find_one_twice)
{
    static atomic_uint ticks;
    start_with((graft_host){.user = &ticks, .build = build_identity});
    cr_assert(api->sample(engine, count_tick) && gets_ticks(&ticks));
    graft_function *first = new_function(), *late = new_function();
    api->sampled(first, 0);
    cr_expect_eq(api->site_hit(new_site(first, 1)), GRAFT_ENTER);

    for (int sample = 0; sample < 20; sample++)
        api->sampled(new_function(), 0);
    graft_site *site = new_site(late, 1);
    api->sampled(late, 0);
    cr_expect_eq(api->site_hit(site), GRAFT_PAUSE);
    api->sampled(late, 0);
    cr_expect_eq(api->site_hit(site), GRAFT_ENTER);

    api->sampled(late, 0);
    cr_expect_eq(api->site_hit(new_site(new_function(), 1)), GRAFT_ENTER, "once samples repeat");
}

Test(sampler, samples_of_small_functions_find_their_caller)
{
    static atomic_uint ticks;
    start_with((graft_host){.user = &ticks, .build = build_identity});
    cr_assert(api->sample(engine, count_tick) && gets_ticks(&ticks));
    graft_function *of_small = new_function(), *of_large = new_function();
    for (int sample = 0; sample < 20; sample++) {
        api->sampled(new_function(), 0);
        api->sampled_caller(of_small, 4);
        api->sampled_caller(of_large, 100);
        api->sampled_caller(NULL, 4);
    }
    cr_expect_eq(api->site_hit(new_site(of_small, 1)), GRAFT_ENTER);
    cr_expect_eq(api->site_hit(new_site(of_large, 1)), GRAFT_PAUSE);
}

static void call_cold_callees(void)
{
    for (int call = 0; call < 1000; call++)
        (void)api->stranger_called(engine, __builtin_return_address(0));
}

static graft_code *build_dispatcher(void *user, void *site_user)
{
    (void)user, (void)site_user;
    const graft_helper_info info = c_function((graft_address)call_cold_callees, 0, NULL, GRAFT_VOID);
    graft_builder *b = new_binary();
    api->call(b, api->helper_new(engine, &info), 0, NULL, NULL);
    return finish(b, api->parameter(b, 0));
}

/* The limits are only there to end a failing test. */
Test(sampler, code_that_only_calls_the_interpreter_cools_down_and_is_tried_again)
{
    static atomic_uint ticks;
    static graft_address slot;
    start_with((graft_host){.user = &ticks, .build = build_dispatcher});
    cr_assert(api->sample(engine, count_tick) && gets_ticks(&ticks));
    graft_site *site = api->site_new(
        &(graft_site_info){sizeof(graft_site_info), .hits = 1, .function = new_function(), .slot = &slot});
    cr_assert_eq(api->site_hit(site), GRAFT_ENTER);
    int runs = 0;
    for (; slot && runs < 100000; runs++) {
        api->enter(engine, __builtin_frame_address(0));
        cr_assert_eq(((binary_function *)slot)(runs, 0), runs);
        api->leave(engine, __builtin_frame_address(0));
    }
    cr_expect(!slot && runs >= 40, "after %d runs", runs);
    cr_expect_eq(api->site_called(site, NULL), GRAFT_INTERPRET);

    unsigned cooldown_began = ticks;
    while (api->site_hit(site) == GRAFT_PAUSE && ticks - cooldown_began < 1000 && gets_ticks(&ticks))
        continue;
    cr_expect(slot && ticks - cooldown_began >= 100, "after %u ticks", ticks - cooldown_began);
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

static double cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

Test(sampler, tick_follows_cpu_time_and_takes_no_signal)
{
    start();
    double began = cpu_seconds();
    int samples = 0;
    while (samples < 5 && cpu_seconds() < began + 20) {
        samples += api->tick(engine);
        if (samples == 1)
            usleep(100);
    }
    cr_expect(samples == 5 && cpu_seconds() - began >= 5 * 0.004);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        cr_expect(signal(number, SIG_DFL) == SIG_DFL);
}
