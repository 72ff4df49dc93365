/* Every wait here follows one rule: spend on compiling about what interpreting has already cost. A site is
 * compiled once it has been hit often, and compiled again once its exits have cost about as much as that
 * will. */
#include "plugin/tiering/sites.h"
#include "plugin/base/settings.h"
#include "plugin/builder/background.h"
#include "plugin/diagnostics/report.h"
#include "plugin/diagnostics/timing.h"
#include "plugin/pool/pool.h"
#include "plugin/region/region.h"
#include "plugin/run/code.h"
#include "plugin/run/stacks.h"
#include "plugin/tiering/deferral.h"
#include "plugin/tiering/promotion.h"
#include "plugin/tiering/reloads.h"
#include "plugin/tiering/tiering.h"
#include "plugin/tiering/transitions.h"

#include <errno.h>
#include <stdlib.h>

static const char *site_fault(const graft_site_info *info)
{
    const graft_engine *engine = function_engine(info->function);
    if (!engine->host.build && !engine->bytecode.size)
        return "the host has neither `bytecode` nor `build`";
    if (!info->slot)
        return "a site needs a data slot";
    return info->pc < info->function->length ? NULL : "the pc is outside its function";
}

static void cool_down(graft_site *site)
{
    site->state = SITE_COOLING_DOWN;
    site->cooldown_end = budget_ticks(site->info.function) + (1u << site->penalties);
}

graft_site *site_new(const graft_site_info *given)
{
    graft_site_info info;
    if (!given)
        return NULL;
    copy_sized(&info, sizeof info, given);
    if (!info.function)
        return NULL;
    graft_engine *engine = function_engine(info.function);
    if (site_fault(&info)) {
        engine_note_mistake(engine, "site_new", site_fault(&info));
        return NULL;
    }
    graft_site *site =
        info.function->is_pooled ? pool_allocate(engine->pool, sizeof *site) : malloc(sizeof *site);
    if (!site) {
        engine_note_error(engine, GRAFT_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    uint32_t usual = info.hits ? info.hits : info.function->is_pooled ? POOLED_HITS : USUAL_HITS;
    *site = (graft_site){.info = info,
                         .next = info.function->sites,
                         .threshold = settings.public.hot ? settings.public.hot : usual};
    *info.slot = info.idle;
    if (!info.function->is_pooled &&
        (engine->tiering->ticks.is_polled || budget_is_kept(&engine->tiering->budget)) &&
        !settings.public.hot && (site->penalties = (uint8_t)reloads_penalties(info.function)))
        cool_down(site);
    if (info.function->is_pooled) {
        site->next_in_pool = engine->pool->header->sites;
        __atomic_store_n(&engine->pool->header->sites, site, __ATOMIC_RELEASE);
    }
    return info.function->sites = site;
}

static void retire_code(graft_site *site)
{
    if (site->code)
        site->code->site = NULL;
    code_retire(site->code);
    site->code = NULL;
    site->state = SITE_WARMING;
    site->is_outdated = false;
}

void sites_free(graft_function *function)
{
    reloads_note_release(function);
    for (graft_site *site; (site = function->sites); free(site)) {
        function->sites = site->next;
        retire_code(site);
        background_disown(function_engine(function), site);
    }
}

static void update_slot(const graft_site *site)
{
    bool has_code = site->code && (code_engine(site->code)->is_enabled || site->code->is_pooled);
    __atomic_store_n(site->info.slot, has_code ? (graft_address)site->code->address : site->info.idle,
                     __ATOMIC_RELEASE);
}

bool sites_enable(graft_engine *engine, bool on)
{
    bool before = engine->is_enabled;
    engine->is_enabled = on;
    for (uint32_t i = 0; i < engine->cache->count; i++)
        if (engine->cache->codes[i]->site)
            update_slot(engine->cache->codes[i]->site);
    return before;
}

static void give_up(graft_site *site, const char *why)
{
    site->state = SITE_GIVEN_UP;
    report_given_up(&site->info, why);
}

/* A wait in ticks lets the host disarm the site meanwhile, and hits slow the interpreter. */
static void back_off(graft_site *site, const char *why)
{
    const budget *account = &function_engine(site->info.function)->tiering->budget;
    retire_code(site);
    update_slot(site);
    site->hits = 0;
    site->penalties += site->penalties < MOST_PENALTIES;
    if (budget_is_kept(account)) {
        cool_down(site);
    } else if (site->penalties >= MOST_PENALTIES_IN_HITS) {
        give_up(site, why);
    } else if (site->threshold < UINT32_MAX / 4) {
        site->threshold *= 2;
    }
}

void site_lose_code(graft_site *site, const char *what)
{
    back_off(site, what);
    if (site->state == SITE_COOLING_DOWN && site->penalties == TRANSITIONS_PENALTY)
        report_given_up(&site->info, what);
}

void site_cool_down(graft_site *site, const char *why)
{
    if (site->penalties < TRANSITIONS_PENALTY)
        site->penalties = TRANSITIONS_PENALTY - 1;
    back_off(site, why);
    report_given_up(&site->info, why);
}

static bool is_cooling_down(const graft_site *site)
{
    return site->state == SITE_COOLING_DOWN &&
           (int32_t)(budget_ticks(site->info.function) - site->cooldown_end) < 0;
}

static bool lock_site(graft_site *site)
{
    graft_engine *engine = function_engine(site->info.function);
    if (!engine->pool)
        return true;
    if (!pool_lock(engine))
        return false;
    if (site->info.function->is_pooled)
        engine->pool->header->changing = site;
    return true;
}

graft_site *site_lock(const graft_code *code)
{
    graft_site *site = __atomic_load_n(&code->site, __ATOMIC_RELAXED);
    if (!site || !lock_site(site))
        return NULL;
    if (site->code == code)
        return site;
    pool_unlock(code_engine(code));
    return NULL;
}

static bool any_is_cooling_down(const graft_function *function)
{
    for (graft_site *site = function->sites; site; site = site->next)
        if (is_cooling_down(site))
            return true;
    return false;
}

void sites_note_sample(graft_function *function, uint32_t pc)
{
    if (!function)
        return;
    if (!any_is_cooling_down(function))
        budget_note_sample(&function_engine(function)->tiering->budget, !function->samples);
    function->samples += function->samples < 2;
    timing_interpreted(function, pc);
}

void sites_note_sampled_caller(graft_function *caller, uint32_t callee_length)
{
    if (caller && callee_length <= LONGEST_ACCESSOR)
        caller->samples += caller->samples < 2;
}

typedef struct build_job {
    graft_site *site;
    bool is_for_interpreter;
    graft_code *code;
} build_job;

static void run_build(void *data)
{
    build_job *job = data;
    graft_site *site = job->site;
    graft_engine *engine = function_engine(site->info.function);
    if (engine->host.build) {
        job->code = engine->host.build(engine->host.user, site->info.user);
        return;
    }
    region_request request = {.site = &site->info,
                              .is_baseline = promotion_is_baseline(site),
                              .takes_unseen = site->compilations >= COMPILATIONS_BEFORE_ALL,
                              .is_for_interpreter = job->is_for_interpreter,
                              .fuel = promotion_fuel(engine, site->info.function->is_pooled),
                              .refuel = &promotion_refuel_helper};
    job->code = region_compile(&request);
    site->is_too_short |= request.is_too_short;
    site->bytecodes_per_entry = request.bytecodes_per_entry;
}

static graft_code *build(graft_site *site, bool is_for_interpreter)
{
    graft_engine *engine = function_engine(site->info.function);
    build_job job = {site, is_for_interpreter, NULL};
    int saved_errno = errno;
    uint64_t compiled_before = engine->compile_us;
    engine->last_error = GRAFT_OK;
    site->state = SITE_BUILDING;
    engine->sites_building++;
    if (engine->pool)
        engine->pool->is_building = site->info.function->is_pooled;
    if (!stacks_call_with_room(engine->stacks, run_build, &job))
        engine_note_error(engine, GRAFT_ERROR_MEMORY, "out of memory");
    if (engine->pool)
        engine->pool->is_building = false;

    budget_charge(budget_for(site->info.function),
                  (int64_t)(engine->compile_us - compiled_before) * COST_PER_US);
    site->info.function->compile_us += engine->compile_us - compiled_before;
    engine->sites_building--;
    errno = saved_errno;
    return job.code;
}

static void tell_mistake(const graft_site *site)
{
    char place[PLACE_NAME_SIZE];
    function_name_place(site->info.function, site->info.pc, place);
    engine_tell_mistake(function_engine(site->info.function), place);
}

static void end_building(graft_site *site, graft_code *code)
{
    graft_engine *engine = function_engine(site->info.function);
    site->state = SITE_WARMING;
    if (code) {
        code->site = site;
        code->user = site->info.user;
        site->code = code;
        if (!code->is_baseline && !site->info.function->optimised_at && !engine->host.build)
            site->info.function->optimised_at = budget_running_time(engine) | 1;
        site->state = SITE_COMPILED;
        site->entries = site->failures = site->excess_transitions = 0;
        site->compilations += site->compilations < UINT8_MAX;
        update_slot(site);
    } else if (engine->last_error == GRAFT_ERROR_MEMORY || engine->last_error == GRAFT_ERROR_LIMIT) {
        back_off(site, engine->last_message);
    } else if (engine->last_error || !site->is_too_short) {
        if (engine->last_error == GRAFT_ERROR_MISUSE || engine->last_error == GRAFT_ERROR_TYPE)
            tell_mistake(site);
        give_up(site, engine->last_error ? engine->last_message : "the host built no code");
    }
}

static void compile_site(graft_site *site, bool is_for_interpreter)
{
    graft_code *code = build(site, is_for_interpreter);
    if (!background_claim(function_engine(site->info.function), code ? NULL : site) || code)
        end_building(site, code);
}

bool sites_take_compiled(graft_engine *engine, graft_compiled *result)
{
    int saved_errno = errno;
    graft_site *site = background_take(engine, &result->code, &result->microseconds);
    if (site) {
        result->site_user = site->info.user;
        end_building(site, result->code);
    }
    errno = saved_errno;
    return site;
}

static void begin_trace(const graft_function *function, uint32_t cutoff)
{
    uint32_t longest = budget_is_spent(budget_for(function)) ? LONGEST_TRACE_OVER_BUDGET : LONGEST_TRACE;
    profile_begin_trace(function_engine(function), cutoff, settings.public.hot ? TESTING_TRACE : longest);
}

/* How long a trace goes on without news. Short code is soon seen from all sides. */
static uint32_t cutoff_for(const graft_site *site)
{
    graft_function *function = site->info.function;
    uint32_t most = site->info.is_loop ? LOOP_CUTOFF : FUNCTION_CUTOFF, length = function->length;
    if (site->info.is_loop && (!function_engine(function)->bytecode.describe || function_flow(function)))
        length = function_loop_end(function, site->info.pc) - site->info.pc;
    uint32_t steps = site->info.is_loop ? LOOP_CUTOFF_PER_BYTECODE : FUNCTION_CUTOFF_PER_BYTECODE;
    return length < most / steps ? (length + 1) * steps : most;
}

/* Traces are spread over the warm-up, to meet rare paths before they cost a second compilation. A site that
 * other traces have passed through often enough needs none of its own. */
static bool needs_trace(const graft_site *site)
{
    uint32_t recorded = profile_at(site->info.function, site->info.pc)->count;
    if (function_engine(site->info.function)->host.build || site->traces >= MOST_TRACES)
        return false;
    if (!recorded && site->hits >= site->threshold)
        return true;
    return !settings.public.hot && !site->compilations &&
           site->hits >= (uint32_t)FIRST_TRACE_HITS << site->traces &&
           recorded < site->hits / HITS_PER_RECORDED;
}

static bool encloses(const graft_site *outer, const graft_site *loop)
{
    if (!outer->info.is_loop)
        return true;
    return outer->info.pc < loop->info.pc &&
           function_loop_end(loop->info.function, outer->info.pc) > loop->info.pc;
}

/* The largest of those inside a loop, or NULL. */
static const graft_site *optimised_inner_loop(const graft_site *site)
{
    const graft_site *largest = NULL;
    if (!site->info.is_loop || function_engine(site->info.function)->host.build)
        return NULL;
    for (const graft_site *loop = site->info.function->sites; loop; loop = loop->next)
        if (loop->info.is_loop && loop->code && !loop->code->is_baseline && encloses(site, loop) &&
            (!largest || loop->code->ir_size > largest->code->ir_size))
            largest = loop;
    return largest;
}

static uint32_t loop_length(const graft_site *loop)
{
    return function_loop_end(loop->info.function, loop->info.pc) - loop->info.pc;
}

/* An outer loop compiles the inner one all over again, and saves only its own bytecodes and an entry. */
static bool waits_for_inner(const graft_site *site, const graft_site *inner)
{
    if (!inner || site->compilations || settings.public.hot)
        return false;
    uint64_t saved = ENTRY_BYTECODES +
                     (loop_length(site) > loop_length(inner) ? loop_length(site) - loop_length(inner) : 0);
    return site->hits * saved < (uint64_t)inner->code->ir_size * BYTECODES_PER_INSTRUCTION;
}

/* A loop of few trips is part of a region around it that exists or soon will, and seldom needs its own. */
static graft_site *outer_to_wait_for(const graft_site *site)
{
    if (!site->info.is_loop || site->compilations || settings.public.hot ||
        function_engine(site->info.function)->host.build ||
        site->hits / LONGEST_WAIT_FOR_OUTER >= site->threshold)
        return NULL;
    for (graft_site *outer = site->info.function->sites; outer; outer = outer->next)
        if (outer->state != SITE_GIVEN_UP && !outer->is_too_short &&
            outer->hits >= site->hits / LONGEST_WAIT_FOR_OUTER && encloses(outer, site))
            return outer;
    return NULL;
}

/* The loop is what most of that region's time goes to, so its hits bring the region nearer. */
static bool waits_for_outer(const graft_site *site, uint32_t before)
{
    graft_site *outer = outer_to_wait_for(site);
    if (outer && outer->hits < outer->threshold)
        outer->hits += site->hits / LOOP_HITS_PER_OUTER_HIT - before / LOOP_HITS_PER_OUTER_HIT;
    return outer != NULL;
}

static graft_action warm_locked(graft_site *site, uint32_t weight, bool is_for_interpreter)
{
    if (site->state == SITE_COOLING_DOWN && !is_cooling_down(site))
        site->state = SITE_WARMING;
    if (site->state != SITE_WARMING)
        return site->state == SITE_GIVEN_UP ? GRAFT_DISARM : GRAFT_INTERPRET;
    graft_engine *engine = function_engine(site->info.function);
    uint32_t before = site->hits;
    ticks_note_event(engine);
    budget_charge(budget_for(site->info.function), (int64_t)weight * COST_PER_HIT);
    if (before < INT32_MAX)
        site->hits += settings.public.hot ? 1 : weight;
    if (!engine->host.build && !site->info.function->is_pooled)
        promotion_note_hits(site, before);
    if (needs_trace(site)) {
        site->traces++;
        begin_trace(site->info.function, cutoff_for(site));
        return GRAFT_RECORD;
    }
    if (site->hits < site->threshold || waits_for_outer(site, before))
        return GRAFT_INTERPRET;
    const graft_site *inner = optimised_inner_loop(site);
    if (waits_for_inner(site, inner) || deferral_takes(site))
        return GRAFT_INTERPRET;
    if (!engine->host.build && !site->compilations &&
        !budget_has_time(engine, ALLOWANCE_US, COMPILING_SHARE)) {
        site->hits = site->threshold - site->threshold / 2;
        return GRAFT_INTERPRET;
    }
    /* Baseline code would take the inner loop's place, and run it more slowly. */
    site->deserves_optimising |= inner != NULL;
    compile_site(site, is_for_interpreter);
    return site->code ? GRAFT_ENTER : site->state == SITE_GIVEN_UP ? GRAFT_DISARM : GRAFT_INTERPRET;
}

static graft_action warm(graft_site *site, uint32_t weight, bool is_for_interpreter)
{
    if (!lock_site(site))
        return GRAFT_INTERPRET;
    graft_action action = warm_locked(site, weight, is_for_interpreter);
    pool_unlock(function_engine(site->info.function));
    return action;
}

static bool has_any_code(const graft_function *function)
{
    for (const graft_site *site = function->sites; site; site = site->next)
        if (site->code)
            return true;
    return false;
}

/* Over budget, only functions that samples have found go on warming up. */
static bool awaits_sample(const graft_site *site)
{
    const graft_function *function = site->info.function;
    return (site->state == SITE_WARMING || site->state == SITE_COOLING_DOWN) && !site->compilations &&
           function->samples < budget_samples_needed(budget_for(function)) && !has_any_code(function);
}

static void note_entry(graft_site *site, graft_code *code)
{
    if (!code->is_pooled) {
        site->entries++;
        code->last_entered = ++code_engine(code)->clock;
    }
}

static inline graft_action hit(graft_site *site, uint32_t weight)
{
    graft_engine *engine = function_engine(site->info.function);
    if (!engine->is_enabled)
        return GRAFT_INTERPRET;
    if (!site->code && (is_cooling_down(site) || awaits_sample(site)))
        return GRAFT_PAUSE;
    graft_action action = site->code || site->is_too_short ? GRAFT_ENTER : warm(site, weight, true);
    if (site->is_too_short)
        return GRAFT_DISARM;
    if (action == GRAFT_ENTER && !site->info.function->is_pooled)
        note_entry(site, site->code);
    return action;
}

/* Most hits enter code, and then need not look at the function. */
graft_action site_hit(graft_site *site)
{
    graft_code *code = __atomic_load_n(&site->code, __ATOMIC_RELAXED);
    if (!code || site->is_too_short || !code_engine(code)->is_enabled)
        return hit(site, 1);
    note_entry(site, code);
    return GRAFT_ENTER;
}

graft_action site_sampled(graft_site *site, uint32_t times)
{
    return hit(site, times < USUAL_HITS ? times : USUAL_HITS);
}

graft_action site_called(graft_site *site, const void *from)
{
    graft_engine *engine = function_engine(site->info.function);
    if (!engine->is_enabled)
        return GRAFT_INTERPRET;
    if (site->code)
        return GRAFT_ENTER;
    if (site->hits < site->threshold / PROMISING_SHARE || site->state == SITE_GIVEN_UP)
        transitions_note_call(engine, from);
    return !is_cooling_down(site) && budget_counts_call(budget_for(site->info.function))
               ? warm(site, NATIVE_CALL_WEIGHT, false)
               : GRAFT_INTERPRET;
}

bool sites_note_cold_callee(graft_engine *engine, const void *from)
{
    if (!engine->is_enabled)
        return false;
    ticks_note_event(engine);
    transitions_note_call(engine, from);
    return budget_admits_cold_callee(&engine->tiering->budget);
}

/* A failure leaves the rest of a trip to the interpreter. */
static uint32_t weight_of_failure(const graft_site *site)
{
    return 1 + site->bytecodes_per_entry / BYTECODES_PER_FAILURE;
}

/* As many as cost about what compiling again would. */
static uint32_t failures_to_bear(const graft_site *site)
{
    if (settings.public.hot)
        return 2u << site->compilations;
    return (16 + site->code->ir_size / 4 / weight_of_failure(site)) * (1u + site->compilations);
}

/* An exit from a closed region leaves the whole recursion to the interpreter. */
static uint32_t failures_in_exit(const graft_code *code)
{
    uintptr_t top = stack_window_top(&code_engine(code)->stacks->window),
              here = (uintptr_t)__builtin_frame_address(0);
    uintptr_t depth = code->is_closed && top > here ? (top - here) / STACK_BYTES_PER_FAILURE : 0;
    return 1 + (depth < UINT16_MAX ? (uint32_t)depth : UINT16_MAX);
}

static void make_way(graft_site *site)
{
    if (site->code->region)
        region_learn_from_exits(site->code->region);
    retire_code(site);
    update_slot(site);
    site->hits = site->threshold;
}

bool site_recompile(graft_site *site)
{
    site->is_outdated = deferral_takes(site);
    if (!site->is_outdated)
        make_way(site);
    else if (site->hits < INT32_MAX)
        site->hits += OUTDATED_WEIGHT;
    return !site->is_outdated;
}

bool sites_compile_deferred(graft_engine *engine, bool is_idle, void **site_user, graft_action *action)
{
    if (!deferral_is_waiting(engine) || !pool_lock(engine))
        return false;
    graft_site *site = deferral_next(engine, is_idle);
    if (site) {
        engine->pool->header->changing = site;
        if (site->is_outdated)
            make_way(site);
        if (site->state == SITE_WARMING)
            compile_site(site, false);
        *site_user = site->info.user;
        *action = site->code && !site->is_too_short ? GRAFT_ENTER : GRAFT_INTERPRET;
    }
    pool_unlock(engine);
    return site;
}

static bool is_power_of_four(uint32_t number)
{
    return !(number & (number - 1)) && (number & 0x55555555);
}

static bool count_exit(graft_site *site, region_exit *exit, unsigned flags)
{
    graft_engine *engine = code_engine(site->code);
    bool may_compile =
        site->compilations < MAX_COMPILATIONS && !(site->code->is_pooled && engine->pool->header->is_full);
    if (exit)
        exit->count++;
    report_exit(site->code, exit);
    ticks_note_event(engine);
    if (flags & GRAFT_EXPECTED) {
        if (exit && exit->count == HOT_EXPECTED_EXIT + site->code->ir_size * 8 && may_compile &&
            !(flags & GRAFT_FATAL) && engine->bytecode.leave) {
            region_note_hot_exit(site->code->region, exit);
            site_recompile(site);
        } else {
            transitions_note_exit(site->code);
        }
        return false;
    }
    bool records = exit && may_compile && is_power_of_four(exit->count);
    if (exit)
        exit->has_failed = true;
    site->failures += failures_in_exit(site->code);
    if (site->failures >= failures_to_bear(site)) {
        if (may_compile) {
            if (site->is_outdated || budget_has_time(engine, ALLOWANCE_US, COMPILING_SHARE))
                site_recompile(site);
            else
                site->failures /= 2;
        } else if (site->failures / 2 < site->entries && site->failures > site->entries / 2 &&
                   !site->info.is_loop) {
            site->is_too_short = true;
            report_given_up(&site->info, "most entries end in an exit");
        }
    }
    if (records)
        begin_trace(site->info.function,
                    EXIT_CUTOFF + (weight_of_failure(site) - 1) * BYTECODES_PER_FAILURE / 2);
    else if (!may_compile)
        transitions_note_exit(site->code);
    return records;
}

bool site_note_exit(graft_code *code, region_exit *exit, unsigned flags)
{
    graft_site *site = site_lock(code);
    if (!site)
        return false;
    bool records = count_exit(site, exit, flags);
    pool_unlock(code_engine(code));
    return records;
}
