/* The system's clocks, in microseconds. */
#ifndef PLUGIN_BASE_CLOCK_H
#define PLUGIN_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000u + (uint32_t)now.tv_nsec / 1000;
}

/* The calling thread's. It costs a system call. */
static inline uint64_t clock_cpu_time(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

#endif
