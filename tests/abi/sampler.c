/* The sampler across fork, and among a host's own signals. */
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
