/* probe.interrupt(FUNCTION, "signal"|"thread", MASK, ROUNDS) calls a Lua function that calls no C function,
 * and sets a hook from outside, again and again. Then it sets the global interruptions_are_over, and returns
 * how many events came from C functions or from no line. */
#include "hosts/lua/tests/probe.h"
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

enum { EVENTS_PER_ROUND = 6, PAUSE_MICROSECONDS = 100 };

static struct {
    lua_State *L;
    pthread_t runner;
    sem_t is_unhooked;
    int by_signal, mask, rounds, events, strange_events;
} run;

static void hear(lua_State *L, lua_Debug *event)
{
    lua_getinfo(L, "Sl", event);
    run.strange_events += event->what[0] == 'C' || event->currentline <= 0;
    if (++run.events % EVENTS_PER_ROUND != 0)
        return;
    lua_sethook(L, NULL, 0, 0);
    lua_pushboolean(L, run.events == run.rounds * EVENTS_PER_ROUND);
    lua_setglobal(L, "interruptions_are_over");
    sem_post(&run.is_unhooked);
}

static void set_hook(int signal_number)
{
    (void)signal_number;
    lua_sethook(run.L, hear, run.mask, 1); // NOLINT(bugprone-signal-handler): Lua allows this one call.
}

static void *send(void *unused)
{
    for (int round = 0; round < run.rounds; round++) {
        sem_wait(&run.is_unhooked);
        usleep(PAUSE_MICROSECONDS);
        if (run.by_signal)
            pthread_kill(run.runner, SIGUSR1);
        else
            set_hook(0);
    }
    return unused;
}

int interrupt(lua_State *L)
{
    pthread_t sender;
    run.L = L;
    run.runner = pthread_self();
    run.by_signal = lua_tostring(L, 2)[0] == 's';
    run.mask = (int)lua_tointeger(L, 3);
    run.rounds = (int)lua_tointeger(L, 4);
    run.events = run.strange_events = 0;
    sem_init(&run.is_unhooked, 0, 1);
    signal(SIGUSR1, set_hook);
    if (pthread_create(&sender, NULL, send, NULL) != 0)
        return luaL_error(L, "cannot start a thread");
    lua_settop(L, 1);
    lua_call(L, 0, 0);
    pthread_join(sender, NULL);
    lua_pushinteger(L, run.strange_events);
    return 1;
}
