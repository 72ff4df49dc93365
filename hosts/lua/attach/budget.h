/* Holds a kind of work to a share of the time, after a first burst: a token bucket, kept as the time at which
 * it will be full again. */
#ifndef GRAFT_LUA_BUDGET_H
#define GRAFT_LUA_BUDGET_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct budget {
    int64_t full_at;
} budget;

static inline int64_t coarse_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Whether less than `burst` tokens are spent and not yet earned back. */
static inline bool has_tokens(const budget *self, int64_t burst, int64_t nanoseconds_each)
{
    return self->full_at - coarse_nanoseconds() < burst * nanoseconds_each;
}

static inline void spend_tokens(budget *self, int64_t count, int64_t nanoseconds_each)
{
    int64_t now = coarse_nanoseconds();
    self->full_at = (self->full_at > now ? self->full_at : now) + count * nanoseconds_each;
}

#endif
