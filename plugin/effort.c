/* A large program has hundreds of lukewarm sites, and compiling each fully would cost more than all of them
 * gain. So a site is compiled thriftily unless its hits came thick and fast, and fully once the time that
 * it has run is worth several times that work. Over all sites, compiling is held to a share of the
 * program's own time. */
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
    QUANTUM = 32768,      /* bytecodes */
    QUANTUM_US = 80,
    LEAST_QUANTA = 64,
    INSTRUCTIONS_PER_QUANTUM = 4,
    CALLERS_CREDITED = 3,
    LARGEST_INLINED = 800 /* in instructions, roughly */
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
    ledger_add(&engine->ledger, (int64_t)spent * LEDGER_PER_US);
    statistics_add(&engine->counters, COUNT_COMPILE_US, (uintptr_t)spent);
}

/* After a move to a younger thread the difference means nothing, and the limits are lifted rather
 * than stuck. */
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

static bool is_within_budget(const graft_engine *engine)
{
    return settings.public.hot || engine->effort.compiling < ALLOWANCE_US + running_time(engine) / SHARE;
}

bool effort_may_compile(graft_site *site)
{
    if (site->compilations || is_within_budget(site->info.function->engine))
        return true;
    site->hits = site->threshold - site->threshold / 2;
    return false;
}

bool effort_may_compile_again(graft_site *site)
{
    if (is_within_budget(site->info.function->engine))
        return true;
    site->failures /= 2;
    return false;
}

bool effort_is_thrifty(const graft_site *site)
{
    const graft_engine *engine = site->info.function->engine;
    /* Under stress every other compilation is thrifty, so that both kinds are tested. */
    if (settings.public.hot)
        return settings.public.stress && (engine->code_count + site->compilations) % 2;
    return !site->deserves_effort && (engine->ledger.is_polled || engine->sampler.tick);
}

/* Returns whether the code has now earned a full compilation, and is given up for it. */
static bool credit(graft_code *code)
{
    graft_site *site = code->site;
    if (!site || !code->is_thrifty || settings.public.hot ||
        ++code->quanta < LEAST_QUANTA + code->ir_size / INSTRUCTIONS_PER_QUANTUM)
        return false;
    if (code->engine->effort.compiling > ALLOWANCE_US + running_time(code->engine) / PROMOTION_SHARE)
        return false;
    site->deserves_effort = true;
    site->compilations = 1;
    site_outgrow_code(site);
    return true;
}

/* Callers share the credit of a small callee, since inlining it is what they would gain. */
static int32_t refuel(graft_code *code)
{
    graft_engine *engine = code->engine;
    graft_native_frame frame = {__builtin_return_address(0), __builtin_dwarf_cfa()};
    /* The amount varies, so as not to keep step with the program. */
    engine->effort.fuel = QUANTUM - 512 + (int32_t)(++engine->effort.refills * 0x9e3779b1u >> 22);
    ledger_note_compiled_time(&engine->ledger, QUANTUM_US);
    if (engine->effort.refills % (SAMPLER_TICK_US / QUANTUM_US) == 0)
        ledger_note_sample(&engine->ledger, false);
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

const graft_helper_info effort_refuel_helper = {
    .size = sizeof effort_refuel_helper,
    .flags = GRAFT_COLD,
    .name = "refuel",
    .address = (graft_address)refuel,
    .signature = {GRAFT_C, 0, 1, 1, (const uint8_t[]){GRAFT_PTR}, (const uint8_t[]){GRAFT_I32}},
};
