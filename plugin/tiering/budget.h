/* Weighs all that an engine spends on warming, recording and compiling against what its code gains. */
#ifndef PLUGIN_TIERING_BUDGET_H
#define PLUGIN_TIERING_BUDGET_H

#include "plugin/base/engine.h"
#include "plugin/tiering/tunables.h"

/* The atomic fields are also written by the handler behind sample(). */
typedef struct budget {
    atomic_int spent; /* less what was gained */
    atomic_uint all_ticks;
    atomic_int admits;    /* one cold callee, after each tick within the budget */
    atomic_int novelty;   /* rises while samples keep finding functions for the first time */
    int64_t last_reading; /* the CPU time less that of compiling */
    uint64_t running;     /* as of then */
    bool is_visiting;     /* during a visit to a pool */
    uint64_t running_before, compiling_before; /* that visit */
    unsigned cold_calls;
    unsigned calls; /* counted while over budget */
} budget;

void budget_charge(budget *self, int64_t cost);
/* The budget that work on a function counts against. NULL for a pooled one, which all later visits
 * repay. That takes any charge, and is never spent. */
budget *budget_for(const graft_function *function);
void budget_note_compiled_time(budget *self, uint64_t microseconds);
/* Only ticks forgive what was spent, so an engine without them has no budget. */
bool budget_is_kept(const budget *self);
bool budget_is_spent(const budget *self);
/* Enters ticks that have passed, and returns whether the host is to take a sample. Safe in a signal handler.
 */
bool budget_pass_ticks(budget *self, unsigned count);
void budget_note_sample(budget *self, bool is_functions_first);
/* How many must have found a function, for its sites to warm up: at most 2. */
unsigned budget_samples_needed(const budget *self);
/* Whether a call from compiled code counts toward compiling its callee. */
bool budget_counts_call(budget *self);
/* Whether one that found a callee without sites gives it some. Those called most often get them soonest. */
bool budget_admits_cold_callee(budget *self);

/* The thread's CPU time since the engine was made, less that of compiling, in microseconds. */
uint64_t budget_running_time(const graft_engine *engine);
/* The clock of cooldowns: the engine's ticks, or for a pooled function those of all workers. */
uint32_t budget_ticks(const graft_function *function);
void budget_begin_visit(graft_engine *engine);
/* Whether compiling has taken less than an allowance plus one `share`th of that. */
bool budget_has_time(const graft_engine *engine, uint32_t allowance_us, uint32_t share);

#endif
