/* For GRAFT_REPORT: finds which compiled line each tick interrupted. */
#ifndef PLUGIN_DIAGNOSTICS_TIMING_H
#define PLUGIN_DIAGNOSTICS_TIMING_H

#include "core/code/compiled.h"
#include "plugin/base/engine.h"

#include <signal.h>

typedef struct timed_line timed_line;

/* An engine's ticks. The signal handler writes these, on the engine's own thread. */
struct timing {
    volatile sig_atomic_t
        is_compiling; /* the engine's code may be changing, so the handler keeps away from it */
    volatile uint32_t all, compiling;
    timed_line
        *volatile last_caller; /* of the latest tick, if that was in something called by compiled code */
    const uintptr_t *volatile return_word; /* where that caller's return address lay on the stack */
    volatile uintptr_t return_address;
    volatile bool is_placed; /* the latest tick has its line, whatever else the host goes on to sample */
    volatile bool is_new;
    volatile uint32_t returns; /* the engine's, at the latest tick */
};

/* Keeps the line of each stretch of the code, by name, since its functions may be freed before it is. */
void timing_add_code(graft_code *code, const compiled_code *compiled);
/* Passes the code's ticks on to the report, and forgets them. */
void timing_collect(graft_code *code);
void timing_collect_all(graft_engine *engine);

/* From the signal handler, with its context. */
void timing_tick(graft_engine *engine, const void *context);

/* Whether a tick has come since this was last asked. */
static inline bool timing_awaits_sample(timing *ticks)
{
    bool has_ticked = ticks->is_new;
    ticks->is_new = false;
    return has_ticked;
}

/* The host has noticed the latest tick here, and takes it to have been in its interpreter. */
void timing_interpreted(graft_function *function, uint32_t pc);

#endif
