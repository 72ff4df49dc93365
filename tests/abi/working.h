/* Whether an engine still works, for the tests of threads and of the sampler. */
#ifndef TESTS_ABI_WORKING_H
#define TESTS_ABI_WORKING_H

#include "graft.h"

#include <stdatomic.h>
#include <time.h>

static inline void count_tick(void *user)
{
    atomic_fetch_add((atomic_uint *)user, 1);
}

/* Spends CPU time until ticks come. The limit is only there to end a failing test. */
static inline bool gets_ticks(atomic_uint *ticks)
{
    struct timespec used = {0};
    for (unsigned before = *ticks; *ticks < before + 2 && used.tv_sec < 20;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec < 20;
}

static inline bool compiles_and_runs(const graft_api *plugin, graft_engine *own, int64_t factor)
{
    const uint8_t integer[] = {GRAFT_I64};
    graft_builder *b = plugin->builder_new(own, NULL, &(graft_signature){GRAFT_C, 0, 1, 1, integer, integer});
    plugin->ret(b, (graft_value[]){plugin->op2k(b, GRAFT_MUL, plugin->parameter(b, 0), factor)});
    graft_code *code = plugin->compile(b, NULL);
    plugin->enter(own, __builtin_frame_address(0));
    bool is_right = code && ((int64_t(*)(int64_t))plugin->code_address(code))(3) == 3 * factor;
    plugin->leave(own, __builtin_frame_address(0));
    plugin->code_release(code);
    return is_right;
}

#endif
