/* Some programs spread their time over thousands of functions, or drop code soon after making it, so that
 * little of Graft's work is ever repaid. Time in compiled code is taken to save four times as much, since the
 * helpers that it calls are not seen. While that does not cover the work, the engine is in debt: few ticks
 * are heeded, and only the functions that they find go on warming up. Code that is really hot is still found,
 * and pays the debt off. Such a program shows sooner still when tick after tick finds a new function. */
#include "plugin/ledger.h"
#include "plugin/engine.h"
#include "plugin/settings.h"

#include <time.h>

enum {
    TICK = SAMPLER_TICK_US * LEDGER_PER_US,
    GAIN_PER_COMPILED_US = 4 * LEDGER_PER_US,
    EVENTS_PER_READING = 128,
    QUIET_US = 500,
    LONGEST_GAP_US = 60 * 1000 * 1000,
    FORGIVEN_PER_TICK = TICK / 100,
    ALLOWANCE = 25000 * LEDGER_PER_US,
    MOST_DEBT = 2 * ALLOWANCE,
    MOST_SAVED = 1000000 * LEDGER_PER_US,
    THINNING = 17, /* a prime, so as not to keep step with the program */
    THIN_NOVELTY = 8,
    MOST_NOVELTY = 12,
    NOVELTY_PER_REPEAT = 4,
};

/* A tick between the load and the store is lost, which matters little. */
void ledger_add(ledger *self, int64_t cost)
{
    int64_t debt = atomic_load_explicit(&self->debt, memory_order_relaxed) + cost;
    debt = debt > MOST_DEBT ? MOST_DEBT : debt < -MOST_SAVED ? -MOST_SAVED : debt;
    atomic_store_explicit(&self->debt, (int)debt, memory_order_relaxed);
}

bool ledger_is_kept(const ledger *self)
{
    return self->all_ticks && !settings.public.hot;
}

bool ledger_is_in_debt(const ledger *self)
{
    return self->debt > ALLOWANCE && ledger_is_kept(self);
}

void ledger_note_sample(ledger *self, bool is_functions_first)
{
    int novelty = self->novelty + (is_functions_first ? 1 : -NOVELTY_PER_REPEAT);
    self->novelty = novelty < 0 ? 0 : novelty > MOST_NOVELTY ? MOST_NOVELTY : novelty;
}

unsigned ledger_samples_needed(const ledger *self)
{
    return self->novelty >= THIN_NOVELTY && ledger_is_kept(self) ? 2 : ledger_is_in_debt(self);
}

void ledger_note_compiled_time(ledger *self, uint64_t microseconds)
{
    ledger_add(self, -(int64_t)microseconds * GAIN_PER_COMPILED_US);
}

bool ledger_heeds_ticks(ledger *self, unsigned ticks)
{
    unsigned before = atomic_fetch_add(&self->all_ticks, ticks);
    ledger_add(self, -(int64_t)ticks * FORGIVEN_PER_TICK);
    if (ledger_is_in_debt(self))
        return (before + ticks) / THINNING != before / THINNING;
    self->admits = 1;
    return true;
}

static uint64_t monotonic_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000u + (uint32_t)now.tv_nsec / 1000;
}

/* The CPU clock costs a system call, so it is read only when the monotonic one says that a tick may have
 * passed. Optimised code counts nothing, and shows as a long gap between events. */
static void read_clock(graft_engine *engine)
{
    ledger *self = &engine->ledger;
    uint64_t now = monotonic_time();
    if (now - self->polled_at > QUIET_US &&
        (engine->stacks.window.span || engine->clock != self->clock_at_poll))
        self->quiet_time += now - self->polled_at;
    self->polled_at = now;
    self->clock_at_poll = engine->clock;
    if (now < self->next_reading)
        return;
    uint64_t used = effort_cpu_time(), elapsed = used - self->ticked_at;
    if (!self->next_reading || elapsed > LONGEST_GAP_US) { /* the first time, or on another thread */
        self->ticked_at = used;
        elapsed = self->next_reading ? SAMPLER_TICK_US : 0;
    } else if (elapsed >= SAMPLER_TICK_US) {
        self->ticked_at = used;
    }
    self->next_reading = now + SAMPLER_TICK_US - (used - self->ticked_at);
    if (elapsed < SAMPLER_TICK_US)
        return;
    ledger_note_compiled_time(self, (self->quiet_time < elapsed ? self->quiet_time : elapsed) / 2);
    if (self->quiet_time >= elapsed / 2)
        ledger_note_sample(self, false);
    self->quiet_time = 0;
    self->is_sample_due |= ledger_heeds_ticks(self, (unsigned)(elapsed / SAMPLER_TICK_US));
}

/* The report's timer says when to sample, since each sample then places one of its ticks. */
bool ledger_tick(graft_engine *engine)
{
    ledger *self = &engine->ledger;
    self->is_polled = true;
    read_clock(engine);
    bool is_due = self->is_sample_due && (!settings.report || timing_awaits_sample(&engine->timing));
    self->is_sample_due &= !is_due;
    return is_due;
}

void ledger_note_event(graft_engine *engine)
{
    ledger *self = &engine->ledger;
    if (self->is_polled && ++self->events % EVENTS_PER_READING == 0)
        read_clock(engine);
}

bool ledger_admits_stranger(ledger *self)
{
    if (!ledger_is_kept(self))
        return true;
    return ++self->stranger_calls % THINNING == 0 && atomic_exchange(&self->admits, 0);
}

bool ledger_heeds_call(ledger *self)
{
    return !ledger_is_in_debt(self) || ++self->calls % THINNING == 0;
}
