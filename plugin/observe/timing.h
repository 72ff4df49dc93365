/* For GRAFT_REPORT: finds which compiled line each tick interrupted. */
#ifndef PLUGIN_OBSERVE_TIMING_H
#define PLUGIN_OBSERVE_TIMING_H

#include "core/compile.h"
#include "graft.h"

#include <signal.h>

typedef struct timed_line timed_line;

/* An engine's ticks. The signal handler writes these, on the engine's own thread. */
typedef struct timing {
    volatile sig_atomic_t
        is_compiling; /* the engine's code may be changing, so the handler keeps away from it */
    volatile uint32_t all, compiling;
    timed_line
        *volatile last_caller;  /* of the latest tick, if that was in something called by compiled code */
    volatile bool was_compiled; /* the latest tick belongs to compiled code, whatever the host says once that
                                   has exited */
} timing;

/* Keeps the line of each stretch of the code, by name, since its functions may be freed before it is. */
void timing_add_code(graft_code *code, const compiled_code *compiled);
/* Passes the code's ticks on to the report, and forgets them. */
void timing_collect(graft_code *code);
void timing_collect_all(graft_engine *engine);

/* From the signal handler, with its context. */
void timing_tick(graft_engine *engine, const void *context);
static inline void timing_note_exit(timing *ticks)
{
    ticks->was_compiled |= ticks->last_caller != NULL;
}

/* The host says that the latest tick was in its interpreter, whoever had called that. */
void timing_interpreted(graft_function *function, uint32_t pc);

#endif
