/* The policy's clock, which ticks with the thread's CPU time, and says when the host is to take a sample. */
#ifndef PLUGIN_TIERING_TICKS_H
#define PLUGIN_TIERING_TICKS_H

#include "graft.h"

typedef struct ticks {
    void (*on_signal)(void *user); /* of a host that calls sample() */

    /* For one that calls tick(). */
    bool is_polled, is_sample_due;
    unsigned events;
    uint64_t polled_at, read_at, next_reading; /* monotonic time */
    uint64_t ticked_at, last_reading;          /* CPU time */
    uint64_t clock_at_poll, compiled_at_poll;  /* the engine's clock and compile_us */
    uint64_t quiet_time; /* since the last tick, in long gaps that compiled code filled */
    uint64_t all_quiet_time;
} ticks;

/* The ABI's tick and sample. With no `on_signal`, the timer runs only if the report needs it. */
bool ticks_poll(graft_engine *engine);
bool ticks_by_signal(graft_engine *engine, void (*on_signal)(void *user));
/* Keeps the clock going while the host has no events of its own. */
void ticks_note_event(graft_engine *engine);

#endif
