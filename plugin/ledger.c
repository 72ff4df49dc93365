/* Some programs spread their time over thousands of functions, or drop code soon after making it, so that
 * little of Graft's work is ever repaid. Time in compiled code is taken to save four times as much, since the
 * helpers that it calls are not seen. While that does not cover the work, the engine is in debt: few ticks
 * are heeded, and only the functions that they find go on warming up. Code that is really hot is still found,
 * and pays the debt off. Such a program shows sooner still when tick after tick finds a new function. */
#include "plugin/ledger.h"
#include "plugin/sampler.h"
#include "plugin/settings.h"

enum {
    TICK = SAMPLER_TICK_US * LEDGER_PER_US,
    GAIN_PER_COMPILED_TICK = 4 * TICK,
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

void ledger_note_code(ledger *self, const void *address, size_t size)
{
    uintptr_t start = (uintptr_t)address;
    if (!self->lowest_code || start < self->lowest_code)
        self->lowest_code = start;
    if (start + size > self->highest_code)
        self->highest_code = start + size;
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

bool ledger_heeds_tick(ledger *self, uintptr_t pc)
{
    bool is_compiled = pc >= self->lowest_code && pc < self->highest_code;
    self->all_ticks++;
    self->compiled_ticks += is_compiled;
    if (is_compiled)
        ledger_note_sample(self, false);
    ledger_add(self, is_compiled ? -GAIN_PER_COMPILED_TICK : -FORGIVEN_PER_TICK);
    if (ledger_is_in_debt(self))
        return self->all_ticks % THINNING == 0;
    self->admits = 1;
    return true;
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
