/* An engine's clocks, in microseconds: the system's, or the host's own. */
#ifndef PLUGIN_BASE_CLOCK_H
#define PLUGIN_BASE_CLOCK_H

#include "plugin/base/engine.h"

#include <time.h>

static inline uint64_t clock_read_system(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000u + (uint32_t)now.tv_nsec / 1000;
}

static inline uint64_t clock_read(const graft_engine *engine, clockid_t clock)
{
    return engine->host.clock ? engine->host.clock(engine->host.user) : clock_read_system(clock);
}

/* The calling thread's. It costs a system call. */
static inline uint64_t clock_cpu_time(const graft_engine *engine)
{
    return clock_read(engine, CLOCK_THREAD_CPUTIME_ID);
}

#endif
