#include "plugin/base/clock.h"
#include "plugin/base/settings.h"
#include "plugin/diagnostics/timing.h"
#include "plugin/pool/pool.h"
#include "plugin/run/stacks.h"
#include "plugin/tiering/tiering.h"

/* The CPU clock costs a system call, so it is read only when the monotonic one says that a tick may have
 * passed. Optimised code counts nothing, and shows as a long gap between events. So do compiling and waiting
 * for a processor or for input, so only the CPU time that is neither compiling's nor from before the gap is
 * put down to it. */
static void read_clock(graft_engine *engine)
{
    ticks *self = &engine->tiering->ticks;
    uint64_t now = clock_read(engine, CLOCK_MONOTONIC),
             compiling = engine->compile_us - self->compiled_at_poll;
    uint64_t accounted = self->polled_at - self->read_at + compiling;
    bool was_quiet = now - self->polled_at > QUIET_US + compiling &&
                     (engine->stacks->window.span || engine->clock != self->clock_at_poll);
    self->polled_at = now;
    self->clock_at_poll = engine->clock;
    self->compiled_at_poll = engine->compile_us;
    if (now < self->next_reading && !was_quiet)
        return;
    uint64_t used = clock_cpu_time(engine), elapsed = used - self->ticked_at;
    if (was_quiet && used > self->last_reading + accounted) {
        self->quiet_time += used - self->last_reading - accounted;
        self->all_quiet_time += used - self->last_reading - accounted;
    }
    self->read_at = now;
    self->last_reading = used;
    if (!self->next_reading || elapsed > LONGEST_GAP_US) { /* the first time, or on another thread */
        self->ticked_at = used;
        elapsed = self->next_reading ? TICK_US : 0;
    } else if (elapsed >= TICK_US) {
        self->ticked_at = used;
    }
    self->next_reading = now + TICK_US - (used - self->ticked_at);
    if (elapsed < TICK_US)
        return;
    budget_note_compiled_time(&engine->tiering->budget,
                              (self->quiet_time < elapsed ? self->quiet_time : elapsed) / 2);
    if (self->quiet_time >= elapsed / 2)
        budget_note_sample(&engine->tiering->budget, false);
    self->quiet_time = 0;
    if (pool_visited(engine))
        engine->pool->header->ticks += (unsigned)(elapsed / TICK_US);
    self->is_sample_due |= budget_pass_ticks(&engine->tiering->budget, (unsigned)(elapsed / TICK_US));
}

/* The report's timer says when to sample, since each sample then places one of its ticks. */
bool ticks_poll(graft_engine *engine)
{
    ticks *self = &engine->tiering->ticks;
    self->is_polled = true;
    read_clock(engine);
    bool is_due = self->is_sample_due && (!settings.report || timing_awaits_sample(engine->timing));
    self->is_sample_due &= !is_due;
    return is_due;
}

void ticks_note_event(graft_engine *engine)
{
    ticks *self = &engine->tiering->ticks;
    if (self->is_polled && ++self->events % EVENTS_PER_READING == 0)
        read_clock(engine);
}

static void handle_signal(graft_engine *engine, const void *context)
{
    tiering *policy = engine->tiering;
    if (settings.report)
        timing_tick(engine, context);
    if (!policy->ticks.on_signal)
        return;
    if (engine->stacks->window.span)
        budget_note_compiled_time(&policy->budget, TIMER_PERIOD_US / 2);
    if (budget_pass_ticks(&policy->budget, TIMER_PERIOD_US / TICK_US))
        policy->ticks.on_signal(engine->host.user);
}

bool ticks_by_signal(graft_engine *engine, void (*on_signal)(void *user))
{
    timer_stop(engine);
    engine->tiering->ticks.on_signal = on_signal;
    bool has_timer = (on_signal || settings.report) && timer_start(engine, handle_signal);
    return has_timer || !on_signal;
}
