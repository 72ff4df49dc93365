/* One timer per thread, on that thread's CPU clock, raises a real-time signal that nobody else handles.
 * The handler ticks each engine that the thread has. It only tries the thread's lock, so it never waits. */
#include "plugin/base/engine.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { TICK_NANOSECONDS = TIMER_PERIOD_US * 1000, SIGNALS_LEFT_ALONE = 6 };

/* Tickers are reused and never freed, because a signal that names one may still be on its way. */
struct ticker {
    atomic_flag is_busy;
    bool has_timer;
    pid_t thread;
    timer_t timer;
    list_link clients;
    ticker *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ticker *tickers;
static _Atomic int tick_signal;
static _Thread_local ticker *own_ticker;

static void handle(int number, siginfo_t *info, void *context)
{
    (void)number;
    ticker *t = info->si_value.sival_ptr;
    if (info->si_code != SI_TIMER || atomic_flag_test_and_set(&t->is_busy))
        return;
    int saved_errno = errno;
    for (list_link *link = t->clients.next; link != &t->clients; link = link->next) {
        graft_engine *engine = LIST_MEMBER(link, graft_engine, timer.link);
        engine->timer.handler(engine, context);
    }
    errno = saved_errno;
    atomic_flag_clear(&t->is_busy);
}

static void start_timer(ticker *t)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = tick_signal, .sigev_value.sival_ptr = t};
    const struct itimerspec period = {{0, TICK_NANOSECONDS}, {0, TICK_NANOSECONDS}};
    event._sigev_un._tid = t->thread = gettid();
    t->has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &t->timer) == 0;
    if (t->has_timer)
        timer_settime(t->timer, 0, &period, NULL);
}

static void acquire(void)
{
    pthread_mutex_lock(&lock);
}

static void release(void)
{
    pthread_mutex_unlock(&lock);
}

static bool has_own_ticker(void)
{
    return own_ticker && own_ticker->has_timer && own_ticker->thread == gettid();
}

static void before_fork(void)
{
    acquire();
    if (!has_own_ticker())
        own_ticker = NULL;
}

/* A child inherits no timer. */
static void in_child(void)
{
    for (ticker *t = tickers; t; t = t->next) {
        t->has_timer = false;
        atomic_flag_clear(&t->is_busy);
    }
    if (own_ticker)
        start_timer(own_ticker);
    release();
}

/* Programs count up from the lowest real-time signal, and tools take the highest, so look in between. */
static bool claim_signal(void)
{
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_RESTART}, before;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = SIGRTMAX - SIGNALS_LEFT_ALONE; !tick_signal && number >= SIGRTMIN; number--) {
        if (!sigismember(&blocked, number) && sigaction(number, NULL, &before) == 0 &&
            before.sa_handler == SIG_DFL && sigaction(number, &action, NULL) == 0) {
            tick_signal = number;
            pthread_atfork(before_fork, release, in_child);
        }
    }
    return tick_signal;
}

static ticker *ticker_for_this_thread(void)
{
    if (has_own_ticker())
        return own_ticker;
    ticker *t = tickers;
    while (t && !list_is_empty(&t->clients))
        t = t->next;
    if (!t && (t = calloc(1, sizeof *t))) {
        list_init(&t->clients);
        t->next = tickers;
        tickers = t;
    }
    if (!t || !claim_signal())
        return NULL;
    start_timer(t);
    return own_ticker = t->has_timer ? t : NULL;
}

static void hold(ticker *t)
{
    while (atomic_flag_test_and_set(&t->is_busy))
        sched_yield();
}

void timer_stop(graft_engine *engine)
{
    ticker *t = engine->timer.ticker;
    if (!t)
        return;
    acquire();
    hold(t);
    list_remove(&engine->timer.link);
    atomic_flag_clear(&t->is_busy);
    if (list_is_empty(&t->clients) && t->has_timer) {
        timer_delete(t->timer);
        t->has_timer = false;
    }
    engine->timer.ticker = NULL;
    release();
}

bool timer_start(graft_engine *engine, timer_handler *handler)
{
    timer_client *s = &engine->timer;
    int saved_errno = errno;
    acquire();
    if ((s->ticker = ticker_for_this_thread())) {
        hold(s->ticker);
        s->handler = handler;
        list_append(&s->ticker->clients, &s->link);
        atomic_flag_clear(&s->ticker->is_busy);
    }
    release();
    errno = saved_errno;
    return s->ticker;
}

void timer_visit_engines(void (*visit)(graft_engine *engine))
{
    acquire();
    if (has_own_ticker())
        for (list_link *link = own_ticker->clients.next; link != &own_ticker->clients; link = link->next)
            visit(LIST_MEMBER(link, graft_engine, timer.link));
    release();
}
