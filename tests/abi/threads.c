/* Engines on several threads at once, an engine that moves, and the sampler. */
#include "tests/abi/fixture.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 8, ROUNDS = 40 };

TestSuite(threads, .init = clear_settings, .fini = stop);

static void count_tick(void *user)
{
    atomic_fetch_add((atomic_uint *)user, 1);
}

/* Spends CPU time until ticks come. The limit is only there to end a failing test. */
static bool gets_ticks(atomic_uint *ticks)
{
    struct timespec used = {0};
    for (unsigned before = *ticks; *ticks < before + 2 && used.tv_sec < 20;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec < 20;
}

static bool compiles_and_runs(graft_engine *own, int64_t factor)
{
    graft_builder *b = api->builder_new(own, NULL, &binary_signature);
    api->ret(b, (graft_value[]){api->op2k(b, GRAFT_MUL, api->parameter(b, 0), factor)});
    graft_code *code = api->compile(b, NULL);
    api->enter(own, __builtin_frame_address(0));
    bool is_right = code && ((binary_function *)api->code_address(code))(3, 0) == 3 * factor;
    api->leave(own, __builtin_frame_address(0));
    api->code_release(code);
    return is_right;
}

static void *use_own_engine(void *result)
{
    atomic_uint ticks = 0;
    graft_engine *own = api->engine_new(&(graft_host){.size = sizeof(graft_host), .user = &ticks}, NULL);
    bool is_right = own && api->sample(own, count_tick);
    for (int i = 0; is_right && i < ROUNDS; i++)
        is_right = compiles_and_runs(own, i) && statistics_now().regions > 0;
    is_right = is_right && gets_ticks(&ticks);
    api->engine_free(own);
    return is_right ? result : NULL;
}

Test(threads, each_has_its_own_engine_and_ticks)
{
    pthread_t threads[THREADS];
    start();
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, use_own_engine, threads), 0);
    for (int i = 0; i < THREADS; i++) {
        void *result;
        cr_expect(!pthread_join(threads[i], &result) && result);
    }
    cr_expect_eq(statistics_now().entries, THREADS * ROUNDS);
}

static void *borrow_engine(void *ticks)
{
    return api->sample(engine, count_tick) && compiles_and_runs(engine, 5) && gets_ticks(ticks) ? ticks
                                                                                                : NULL;
}

Test(threads, an_engine_moves_between_them)
{
    static atomic_uint ticks;
    start_with((graft_host){.user = &ticks});
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        void *result;
        cr_expect_not_null(borrow_engine(&ticks));
        cr_assert_eq(pthread_create(&thread, NULL, borrow_engine, &ticks), 0);
        cr_expect(!pthread_join(thread, &result) && result);
    }
}

Test(threads, code_and_ticks_survive_fork)
{
    static atomic_uint ticks;
    start_with((graft_host){.user = &ticks});
    graft_builder *b = new_binary();
    graft_code *code = finish(b, api->parameter(b, 1));
    cr_assert(api->sample(engine, count_tick));
    pid_t child = fork();
    if (!child)
        _exit(run(code, 1, 2) != 2 || !compiles_and_runs(engine, 7) || !gets_ticks(&ticks));
    int status;
    cr_expect(waitpid(child, &status, 0) == child && status == 0);
    cr_expect(run(code, 1, 2) == 2 && compiles_and_runs(engine, 9));
}

static void ignore(int number)
{
    (void)number;
}

Test(threads, the_sampler_leaves_the_hosts_signals_alone)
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
