#include "plugin/builder/background.h"
#include "plugin/base/clock.h"
#include "plugin/base/settings.h"
#include "plugin/builder/builder.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

enum {
    MOST_JOBS = 4, /* with more waiting, the engine's thread compiles too */
    LARGE_JOB =
        16000, /* IR instructions; no job joins one of these, which keeps much memory until it is taken */
    SMALL_PROGRAM =
        20000, /* IR instructions; up to there, waiting for the compiler is cheaper than a thread */
    STACK_SIZE = 2 << 20
};

typedef struct job {
    graft_builder *builder;
    void *owner;
    uint64_t microseconds;
    bool is_large;
} job;

/* The jobs are a ring, and are counted as they are started, done and taken. */
struct background {
    job jobs[MOST_JOBS];
    uint32_t started, taken;
    atomic_uint done;
    atomic_bool is_ending;
    bool has_thread, has_unclaimed;
    sem_t work;
    pthread_t thread;
};

static void try_to_run(graft_builder *builder)
{
    BUILDER_TRY(builder, );
    builder_finish(builder);
    builder_run_pipeline(builder);
}

static void *work(void *argument)
{
    background *self = argument;
    for (uint64_t before = 0, after;; before = after) {
        while (sem_wait(&self->work) != 0)
            continue;
        if (self->is_ending)
            return NULL;
        job *next = &self->jobs[self->done % MOST_JOBS];
        try_to_run(next->builder);
        after = clock_read_system(CLOCK_THREAD_CPUTIME_ID);
        next->microseconds = after - before;
        self->done++;
    }
}

static bool has_second_processor(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) > 1;
}

/* The thread inherits a mask of all signals, so that none of the program's is handled there. */
static bool start_thread(background *self)
{
    pthread_attr_t attributes;
    sigset_t all, before;
    sigfillset(&all);
    sem_init(&self->work, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool is_running = pthread_create(&self->thread, &attributes, work, self) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return is_running;
}

/* A host's fold hook is for its own thread, and whoever watches compiling wants it in order. */
static bool is_wanted(const graft_engine *engine)
{
    if (settings.is_background_off || settings.dump || settings.report || engine->host.fold || engine->pool)
        return false;
    return settings.is_background_forced || (engine->host.owns_process && !settings.public.hot &&
                                             engine->counters.values[COUNT_IR_INSTRUCTIONS] > SMALL_PROGRAM);
}

static bool has_room(const background *self)
{
    uint32_t waiting = self->started - self->taken;
    return !waiting || (waiting < MOST_JOBS && !self->jobs[(self->started - 1) % MOST_JOBS].is_large);
}

bool background_start(graft_builder *builder)
{
    if (!builder || builder->arena.error || builder->walker || builder->linkage.is_stencil)
        return false;
    graft_engine *engine = builder->engine;
    if (!engine->sites_building || !is_wanted(engine))
        return false;
    if (!engine->background && (engine->background = calloc(1, sizeof *engine->background)))
        engine->background->has_thread =
            (settings.is_background_forced || has_second_processor()) && start_thread(engine->background);
    background *self = engine->background;
    if (!self || !self->has_thread || self->has_unclaimed || !has_room(self))
        return false;
    builder_pause(builder);
    self->jobs[self->started++ % MOST_JOBS] =
        (job){.builder = builder, .is_large = builder->function->count > LARGE_JOB};
    self->has_unclaimed = true;
    sem_post(&self->work);
    return true;
}

bool background_claim(graft_engine *engine, void *owner)
{
    background *self = engine->background;
    if (!self || !self->has_unclaimed)
        return false;
    self->has_unclaimed = false;
    self->jobs[(self->started - 1) % MOST_JOBS].owner = owner;
    return true;
}

void background_disown(graft_engine *engine, const void *owner)
{
    for (unsigned i = 0; engine->background && i < MOST_JOBS; i++)
        if (engine->background->jobs[i].owner == owner)
            engine->background->jobs[i].owner = NULL;
}

static graft_code *try_to_deliver(graft_builder *builder)
{
    BUILDER_TRY(builder, NULL);
    builder_check_compilable(builder);
    return builder_deliver(builder);
}

void *background_take(graft_engine *engine, graft_code **code, uint64_t *microseconds)
{
    background *self = engine->background;
    while (self && self->taken != self->done && !engine->sites_building) {
        job ready = self->jobs[self->taken++ % MOST_JOBS];
        builder_resume(ready.builder);
        builder_charge(ready.builder, *microseconds = ready.microseconds);
        engine->last_error = GRAFT_OK;
        *code = ready.owner ? try_to_deliver(ready.builder) : NULL;
        statistics_add(&engine->counters, COUNT_BACKGROUND, *code != NULL);
        builder_free(ready.builder);
        if (ready.owner)
            return ready.owner;
    }
    return NULL;
}

void background_free(graft_engine *engine)
{
    background *self = engine->background;
    if (self && self->has_thread) {
        self->is_ending = true;
        sem_post(&self->work);
        pthread_join(self->thread, NULL);
    }
    for (; self && self->taken != self->started; self->taken++) {
        job *dropped = &self->jobs[self->taken % MOST_JOBS];
        builder_resume(dropped->builder);
        builder_charge(dropped->builder, dropped->microseconds);
        builder_free(dropped->builder);
    }
    free(self);
    engine->background = NULL;
}
