/* Weighs all that an engine spends on warming, recording and compiling against what its code gains. */
#ifndef PLUGIN_LEDGER_H
#define PLUGIN_LEDGER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Costs, roughly. The unit is 50 ns. */
enum { LEDGER_PER_HIT = 1, LEDGER_PER_RECORDED = 4, LEDGER_PER_US = 20, LEDGER_PER_FUNCTION = 400 };

typedef struct ledger {
    atomic_int debt;
    atomic_uint all_ticks, compiled_ticks;
    atomic_int admits;  /* one stranger, after each tick that finds no debt */
    atomic_int novelty; /* rises while samples keep finding functions for the first time */
    unsigned stranger_calls;
    unsigned calls; /* counted while in debt */
    _Atomic uintptr_t lowest_code, highest_code;
} ledger;

void ledger_add(ledger *self, int64_t cost);
void ledger_note_code(ledger *self, const void *address, size_t size);
/* Only ticks pay debt off, so an engine without them has none. */
bool ledger_is_kept(const ledger *self);
bool ledger_is_in_debt(const ledger *self);
/* In the sampler's handler: enters a tick that interrupted `pc`, and returns whether the host is to
 * get it. */
bool ledger_heeds_tick(ledger *self, uintptr_t pc);
void ledger_note_sample(ledger *self, bool is_functions_first);
/* How many must have found a function, for its sites to warm up: at most 2. */
unsigned ledger_samples_needed(const ledger *self);
/* Whether a call from compiled code counts toward compiling its callee. */
bool ledger_heeds_call(ledger *self);
/* Whether one that found a callee without sites gives it some. Those called most often get them soonest. */
bool ledger_admits_stranger(ledger *self);

#endif
