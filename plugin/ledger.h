/* Weighs all that an engine spends on warming, recording and compiling against what its code gains. */
#ifndef PLUGIN_LEDGER_H
#define PLUGIN_LEDGER_H

#include "graft.h"

#include <stdatomic.h>

/* Costs, roughly. The unit is 50 ns. */
enum { LEDGER_PER_HIT = 1, LEDGER_PER_RECORDED = 4, LEDGER_PER_US = 20, LEDGER_PER_FUNCTION = 400 };

typedef struct ledger {
    atomic_int debt;
    atomic_uint all_ticks;
    atomic_int admits;  /* one stranger, after each tick that finds no debt */
    atomic_int novelty; /* rises while samples keep finding functions for the first time */
    unsigned stranger_calls;
    unsigned calls; /* counted while in debt */

    /* For a host that calls tick(). */
    bool is_polled, is_sample_due;
    unsigned events;
    uint64_t polled_at, next_reading; /* monotonic time */
    uint64_t ticked_at;               /* CPU time */
    uint64_t clock_at_poll;           /* the engine's */
    uint64_t quiet_time;              /* since the last tick, in long gaps that compiled code filled */
} ledger;

void ledger_add(ledger *self, int64_t cost);
/* Only ticks pay debt off, so an engine without them has none. */
bool ledger_is_kept(const ledger *self);
bool ledger_is_in_debt(const ledger *self);
/* Enters ticks that have passed, and returns whether the host is to take a sample. Safe in a signal handler.
 */
bool ledger_heeds_ticks(ledger *self, unsigned ticks);
/* The ABI's tick. */
bool ledger_tick(graft_engine *engine);
/* Keeps the clock going while the host has no events of its own. */
void ledger_note_event(graft_engine *engine);
void ledger_note_compiled_time(ledger *self, uint64_t microseconds);
void ledger_note_sample(ledger *self, bool is_functions_first);
/* How many must have found a function, for its sites to warm up: at most 2. */
unsigned ledger_samples_needed(const ledger *self);
/* Whether a call from compiled code counts toward compiling its callee. */
bool ledger_heeds_call(ledger *self);
/* Whether one that found a callee without sites gives it some. Those called most often get them soonest. */
bool ledger_admits_stranger(ledger *self);

#endif
