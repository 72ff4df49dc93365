/* A large program has hundreds of lukewarm sites, and compiling each fully would cost more than all of them
 * gain. So a site is compiled thriftily unless its hits came thick and fast, and fully once the ticks that
 * find it running are worth several times that work. Over all sites, compiling is held to a share of the
 * program's own time.
 *
 * A program may also keep making code and dropping it before that work has paid. While the work on dropped
 * functions exceeds the time that compiled code has run, few ticks and calls are heeded. */
#include "plugin/effort.h"
#include "plugin/code.h"
#include "plugin/engine.h"
#include "plugin/settings.h"
#include "plugin/sites.h"

#include <time.h>

enum {
    DENSE_NS_PER_HIT = 1200,
    FULL_ALLOWANCE_US =
        12000, /* dense sites are compiled fully while compiling is within this and 1/FULL_SHARE */
    FULL_SHARE = 16,
    ALLOWANCE_US = 25000, /* and nothing is compiled beyond this and 1/SHARE of the running time */
    SHARE = 6,
    PROMOTION_SHARE = 10, /* a thrifty site is promoted only within ALLOWANCE_US and this smaller share */
    LEAST_TICKS = 2,
    INSTRUCTIONS_PER_TICK = 120,
    CALLERS_CREDITED = 3,
    LARGEST_INLINED = 800 /* in instructions, roughly */
};

enum {
    NS_PER_RECORDED = 200, /* what a recorded bytecode and a hit cost a host, roughly */
    NS_PER_HIT = 50,
    WASTE_ALLOWANCE_US = 5000,
    WASTE_SHARE = 100,   /* of the running time, which is forgiven */
    WASTE_THINNING = 17, /* a prime, so as not to keep step with the program */
    MOST_WASTE_US = 50000,
    MOST_GAIN_US = 1000000,
};

uint64_t effort_cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000u + (uint64_t)now.tv_nsec / 1000;
}

void effort_charge(graft_engine *engine, uint64_t started)
{
    uint64_t spent = effort_cpu_time() - started;
    engine->effort.compiling += spent;
    statistics_add(&engine->counters, COUNT_COMPILE_US, (uintptr_t)spent);
}

/* After a move to a younger thread the difference means nothing, and the limits are lifted rather than stuck.
 */
static uint64_t running_time(const graft_engine *engine)
{
    uint64_t now = effort_cpu_time();
    return now > engine->effort.compiling ? now - engine->effort.compiling : engine->effort.compiling * SHARE;
}

/* The last quarter of the warm-up is timed, which recording has mostly left alone. */
void effort_note_hits(graft_site *site, uint32_t before)
{
    const graft_engine *engine = site->info.function->engine;
    uint32_t timed_hits = site->threshold / 4, start = site->threshold - timed_hits;
    if (before < start && site->hits >= start)
        site->warm_since = running_time(engine);
    if (before >= site->threshold || site->hits < site->threshold || !site->warm_since)
        return;
    uint64_t now = running_time(engine);
    site->deserves_effort |= (now - site->warm_since) * 1000 < (uint64_t)timed_hits * DENSE_NS_PER_HIT &&
                             engine->effort.compiling < FULL_ALLOWANCE_US + now / FULL_SHARE;
    site->warm_since = 0;
}

bool effort_may_compile(graft_site *site)
{
    const graft_engine *engine = site->info.function->engine;
    if (settings.public.hot || site->compilations ||
        engine->effort.compiling < ALLOWANCE_US + running_time(engine) / SHARE)
        return true;
    site->hits = site->threshold - site->threshold / 2;
    return false;
}

bool effort_is_thrifty(const graft_site *site)
{
    const graft_engine *engine = site->info.function->engine;
    /* Under stress every other compilation is thrifty, so that both kinds are tested. */
    if (settings.public.hot)
        return settings.public.stress && (engine->code_count + site->compilations) % 2;
    return !site->deserves_effort && engine->sampler.tick && engine->sampler.ticker;
}

void effort_note_code(const graft_code *code)
{
    effort *all = &code->engine->effort;
    uintptr_t start = (uintptr_t)code->address;
    if (!all->lowest_code || start < all->lowest_code)
        all->lowest_code = start;
    if (start + code->info->size > all->highest_code)
        all->highest_code = start + code->info->size;
}

/* A tick in between may be lost, which matters little. */
static void add_waste(effort *all, int64_t microseconds)
{
    int64_t waste = all->waste + microseconds;
    all->waste = (int)(waste > MOST_WASTE_US ? MOST_WASTE_US : waste < -MOST_GAIN_US ? -MOST_GAIN_US : waste);
}

static bool is_wasteful(const effort *all)
{
    return all->waste > WASTE_ALLOWANCE_US && !settings.public.hot;
}

void effort_note_release(const graft_function *function)
{
    int64_t nanoseconds = 0;
    for (uint32_t pc = 0; function->places && pc < function->length; pc++)
        nanoseconds += (int64_t)function->places[pc].count * NS_PER_RECORDED;
    for (const graft_site *site = function->sites; site; site = site->next)
        nanoseconds += (int64_t)site->hits * NS_PER_HIT + (int64_t)site->compile_us * 1000;
    add_waste(&function->engine->effort, nanoseconds / 1000);
}

bool effort_note_tick(graft_engine *engine, uintptr_t pc)
{
    effort *all = &engine->effort;
    atomic_store_explicit(&all->has_tick, 1, memory_order_relaxed);
    bool is_compiled = pc >= all->lowest_code && pc < all->highest_code;
    add_waste(all, is_compiled ? -SAMPLER_TICK_US : -SAMPLER_TICK_US / WASTE_SHARE);
    return !is_wasteful(all) || ++all->ticks % WASTE_THINNING == 0;
}

bool effort_heeds_call(graft_engine *engine)
{
    return !engine->sampler.tick || !is_wasteful(&engine->effort) ||
           ++engine->effort.calls % WASTE_THINNING == 0;
}

/* Returns whether the code has now earned a full compilation, and is given up for it. */
static bool credit(graft_code *code)
{
    graft_site *site = code->site;
    if (!site || !code->is_thrifty || settings.public.hot ||
        ++code->ticks < LEAST_TICKS + code->ir_size / INSTRUCTIONS_PER_TICK)
        return false;
    if (code->engine->effort.compiling > ALLOWANCE_US + running_time(code->engine) / PROMOTION_SHARE)
        return false;
    site->deserves_effort = true;
    site->compilations = 1;
    site_outgrow_code(site);
    return true;
}

/* Callers share the credit of a small callee, since inlining it is what they would gain. */
static int32_t take_tick(graft_code *code)
{
    graft_engine *engine = code->engine;
    graft_native_frame frame = {__builtin_return_address(0), __builtin_dwarf_cfa()};
    atomic_store_explicit(&engine->effort.has_tick, 0, memory_order_relaxed);
    bool may_stay = true;
    graft_code *running = code;
    for (int depth = 0; running && depth <= CALLERS_CREDITED; depth++) {
        may_stay &= !credit(running);
        if (running->ir_size > LARGEST_INLINED)
            break;
        code_unwind(running->info, &frame.pc, &frame.sp);
        running = code_containing(engine, (uintptr_t)frame.pc - 1);
    }
    return may_stay && !code->is_retired;
}

const graft_helper_info effort_tick_helper = {
    .size = sizeof effort_tick_helper,
    .flags = GRAFT_COLD,
    .name = "take_tick",
    .address = (graft_address)take_tick,
    .signature = {GRAFT_C, 0, 1, 1, (const uint8_t[]){GRAFT_PTR}, (const uint8_t[]){GRAFT_I32}},
};
