/* Some programs spread their time over thousands of functions, or drop code soon after making it, so that
 * little of Graft's work is ever repaid. Time in compiled code is taken to save four times as much. While
 * that does not cover the work, the engine is over budget: ticks are subsampled, and only the functions that
 * they find go on warming up. Code that is really hot is still found, and restores the budget. Such a program
 * shows sooner still when tick after tick finds a new function. */
#include "plugin/tiering/budget.h"
#include "plugin/base/clock.h"
#include "plugin/base/settings.h"
#include "plugin/pool/pool.h"
#include "plugin/profile/profile.h"
#include "plugin/tiering/tiering.h"

/* A tick between the load and the store is lost, which matters little. */
void budget_charge(budget *self, int64_t cost)
{
    if (!self)
        return;
    int64_t spent = atomic_load_explicit(&self->spent, memory_order_relaxed) + cost;
    spent = spent > MOST_SPENT ? MOST_SPENT : spent < -MOST_SAVED ? -MOST_SAVED : spent;
    atomic_store_explicit(&self->spent, (int)spent, memory_order_relaxed);
}

budget *budget_for(const graft_function *function)
{
    return function->is_pooled ? NULL : &function_engine(function)->tiering->budget;
}

bool budget_is_kept(const budget *self)
{
    return (self->all_ticks || self->is_visiting) && !settings.public.hot;
}

bool budget_is_spent(const budget *self)
{
    return self && self->spent > MOST_UNPAID && budget_is_kept(self);
}

void budget_note_sample(budget *self, bool is_functions_first)
{
    int novelty = self->novelty + (is_functions_first ? 1 : -NOVELTY_PER_REPEAT);
    self->novelty = novelty < 0 ? 0 : novelty > MOST_NOVELTY ? MOST_NOVELTY : novelty;
}

unsigned budget_samples_needed(const budget *self)
{
    return self && self->novelty >= HIGH_NOVELTY && budget_is_kept(self) ? 2 : budget_is_spent(self);
}

void budget_note_compiled_time(budget *self, uint64_t microseconds)
{
    budget_charge(self, -(int64_t)microseconds * GAIN_PER_COMPILED_US);
}

bool budget_pass_ticks(budget *self, unsigned count)
{
    unsigned before = atomic_fetch_add(&self->all_ticks, count);
    budget_charge(self, -(int64_t)count * FORGIVEN_PER_TICK);
    if (budget_is_spent(self))
        return (before + count) / SUBSAMPLING != before / SUBSAMPLING;
    self->admits = 1;
    return true;
}

bool budget_admits_cold_callee(budget *self)
{
    if (!budget_is_kept(self))
        return true;
    return ++self->cold_calls % SUBSAMPLING == 0 && atomic_exchange(&self->admits, 0);
}

bool budget_counts_call(budget *self)
{
    return !budget_is_spent(self) || ++self->calls % SUBSAMPLING == 0;
}

/* The clock goes back in the child of a fork, and after a move to a younger thread. Counting goes on from
 * there. */
uint64_t budget_running_time(const graft_engine *engine)
{
    budget *self = &engine->tiering->budget;
    int64_t reading = (int64_t)(clock_cpu_time(engine) - engine->compile_us);
    if (reading > self->last_reading)
        self->running += (uint64_t)(reading - self->last_reading);
    self->last_reading = reading;
    return self->running;
}

uint32_t budget_ticks(const graft_function *function)
{
    const graft_engine *engine = function_engine(function);
    return function->is_pooled ? engine->pool->header->ticks : engine->tiering->budget.all_ticks;
}

void budget_begin_visit(graft_engine *engine)
{
    budget *self = &engine->tiering->budget;
    self->is_visiting = true;
    self->running_before = budget_running_time(engine);
    self->compiling_before = engine->compile_us;
}

/* A visit is somebody's request, so it cannot spend what earlier ones have left. The longest, which set the
 * pool's tail latency, spend the smallest share. */
bool budget_has_time(const graft_engine *engine, uint32_t allowance_us, uint32_t share)
{
    const budget *self = &engine->tiering->budget;
    if (self->is_visiting && engine->pool->header->is_full)
        return false;
    if (settings.public.hot)
        return true;
    uint64_t running = budget_running_time(engine);
    if (!self->is_visiting)
        return engine->compile_us < allowance_us + running / share;
    uint64_t spent = engine->compile_us - self->compiling_before;
    running -= self->running_before;
    return spent < running / (share > VISIT_SHARE ? share : VISIT_SHARE) &&
           spent < VISIT_ALLOWANCE_US + running / LONG_VISIT_SHARE;
}
