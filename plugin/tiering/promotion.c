/* A large program has hundreds of lukewarm sites, and optimising each would cost more than all of them gain.
 * So a site starts in the baseline tier unless its hits came thick and fast, and is promoted once the time
 * that it has run is worth several times that work. */
#include "plugin/tiering/promotion.h"
#include "plugin/base/settings.h"
#include "plugin/pool/pool.h"
#include "plugin/profile/profile.h"
#include "plugin/run/code.h"
#include "plugin/tiering/sites.h"
#include "plugin/tiering/tiering.h"

/* The last quarter of the warm-up is timed, which recording has mostly left alone. Sampled hits come at
 * random, so several lots of them are timed. */
void promotion_note_hits(graft_site *site, uint32_t before)
{
    const graft_engine *engine = function_engine(site->info.function);
    uint32_t lots = (site->hits - before) * TIMED_LOTS, quarter = site->threshold / 4;
    if (site->hits < site->threshold) {
        if (!site->warm_since && site->threshold - site->hits <= (lots > quarter ? lots : quarter)) {
            site->warm_since = budget_running_time(engine);
            site->hits_before_timing = site->hits;
        }
        return;
    }
    if (!site->warm_since)
        return;
    uint32_t timed_hits = site->hits - site->hits_before_timing;
    uint64_t now = budget_running_time(engine);
    uint64_t allowed =
        DENSE_ALLOWANCE_US + now / DENSE_SHARE + engine->tiering->ticks.all_quiet_time / DENSE_SHARE_OF_QUIET;
    site->deserves_optimising |= (now - site->warm_since) * 1000 < (uint64_t)timed_hits * DENSE_NS_PER_HIT &&
                                 engine->compile_us < allowed;
    site->warm_since = 0;
}

bool promotion_is_baseline(const graft_site *site)
{
    const graft_engine *engine = function_engine(site->info.function);
    if (settings.public.tiers != (GRAFT_BASELINE | GRAFT_OPTIMISING))
        return settings.public.tiers == GRAFT_BASELINE;
    /* Under stress every other compilation is for the baseline tier, so that both kinds are tested. */
    if (settings.public.hot)
        return settings.public.stress && (engine->cache->count + site->compilations) % 2;

    return !site->deserves_optimising &&
           (engine->tiering->ticks.is_polled || engine->tiering->ticks.on_signal);
}

/* Returns whether the code has now earned the optimising tier, and is given up for it. */
static bool credit(graft_code *code)
{
    if (!code->site || !code->is_baseline || settings.public.hot ||
        !(settings.public.tiers & GRAFT_OPTIMISING) ||
        ++code->quanta < LEAST_QUANTA + code->ir_size / INSTRUCTIONS_PER_QUANTUM)
        return false;
    graft_site *site =
        budget_has_time(code_engine(code), PROMOTION_ALLOWANCE_US, PROMOTION_SHARE) ? site_lock(code) : NULL;
    if (!site)
        return false;
    site->deserves_optimising = true;
    site->compilations = 1;
    bool is_given_up = site_recompile(site);
    pool_unlock(code_engine(code));
    return is_given_up;
}

int32_t *promotion_fuel(graft_engine *engine, bool is_pooled)
{
    return is_pooled ? &engine->pool->local->fuel : &engine->tiering->fuel;
}

/* Callers share the credit of a small callee, since inlining it is what they would gain. */
static int32_t refuel(graft_code *code)
{
    graft_engine *engine = code_engine(code);
    graft_native_frame frame = {__builtin_return_address(0), __builtin_dwarf_cfa()};
    /* The amount varies, so as not to keep step with the program. */
    *promotion_fuel(engine, code->is_pooled) =
        QUANTUM - 512 + (int32_t)(++engine->tiering->refills * 0x9e3779b1u >> 22);
    if (!code->is_pooled)
        budget_note_compiled_time(&engine->tiering->budget, QUANTUM_US);
    if (!code->is_pooled && code->site)
        code->site->info.function->baseline_us += QUANTUM_US;
    if (engine->tiering->refills % (TICK_US / QUANTUM_US) == 0)
        budget_note_sample(&engine->tiering->budget, false);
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

const graft_helper_info promotion_refuel_helper = {
    .size = sizeof promotion_refuel_helper,
    .flags = GRAFT_COLD,
    .name = "refuel",
    .address = (graft_address)refuel,
    .signature = {GRAFT_C, 0, 1, 1, (const uint8_t[]){GRAFT_PTR}, (const uint8_t[]){GRAFT_I32}},
};
