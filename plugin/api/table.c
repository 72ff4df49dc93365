/* The plugin's one exported symbol, and the table behind it. */
#include "config.h"
#include "plugin/api/lifetimes.h"
#include "plugin/api/pool.h"
#include "plugin/api/protocol.h"
#include "plugin/base/settings.h"
#include "plugin/builder/background.h"
#include "plugin/builder/builder.h"
#include "plugin/cache/cache.h"
#include "plugin/diagnostics/report.h"
#include "plugin/profile/flow.h"
#include "plugin/region/region.h"
#include "plugin/run/frames.h"
#include "plugin/run/objects.h"
#include "plugin/run/stacks.h"
#include "plugin/tiering/sites.h"
#include "plugin/tiering/tiering.h"

#include <pthread.h>
#include <stdio.h>

static const graft_settings *public_settings(void)
{
    return &settings.public;
}

static const uintptr_t *stack_limit(graft_engine *engine)
{
    return &engine->stacks->window.limit;
}

static graft_address code_address(const graft_code *code)
{
    return code ? (graft_address)code->address : NULL;
}

static void release_code(graft_code *code)
{
    if (code && !code->site)
        code_retire(code);
}

static graft_function *add_function(graft_engine *engine, const graft_function_info *info)
{
    graft_function *function = function_new(engine, info);
    if (function) {
        budget_charge(&engine->tiering->budget, COST_PER_FUNCTION);
        protocol_add_function(function);
    }
    return function;
}

static bool record(graft_function *function, uint32_t pc)
{
    bool is_recorded = profile_record(function, pc);
    if (is_recorded)
        budget_charge(&function_engine(function)->tiering->budget, COST_PER_RECORDED);
    return is_recorded;
}

static void observe(graft_function *function, uint32_t pc, uint32_t channel, uint64_t fact)
{
    if (channel < CHANNEL_WRONG_GUESS)
        profile_observe(function, pc, channel, fact);
}

static void observe_object(graft_function *function, uint32_t pc, uint32_t channel, void *object)
{
    profile_fact *fact =
        channel < CHANNEL_WRONG_GUESS ? profile_observe(function, pc, channel, (uintptr_t)object) : NULL;
    if (fact)
        fact->is_object = object;
}

static bool record_step(graft_function *function, uint32_t pc, const void *slots)
{
    if (function_flow(function) && record(function, pc)) {
        profile_observe_operands(function, pc, slots);
        return true;
    }
    if (function)
        profile_end_trace(function_engine(function));
    return false;
}

static uint32_t times_recorded(const graft_function *function, uint32_t pc)
{
    return profile_at(function, pc)->count;
}

static uint32_t failures(const graft_function *function, uint32_t pc)
{
    return profile_at(function, pc)->failures;
}

static graft_api api = {
    .size = sizeof api,
    .major = GRAFT_ABI_MAJOR,
    .minor = GRAFT_ABI_MINOR,
    .version = PACKAGE_VERSION,
    .engine_new = engine_new,
    .engine_free = engine_free,
    .settings = public_settings,
    .statistics = statistics_read,
    .engine_enable = sites_enable,
    .helper_new = engine_add_helper,
    .sample = ticks_by_signal,
    .sampled = sites_note_sample,
    .sampled_caller = sites_note_sampled_caller,
    .enter = stacks_enter,
    .leave = stacks_leave,
    .tick = ticks_poll,
    .bound_stack = stacks_bound,
    .stack_limit = stack_limit,
    .switch_stack = stacks_switch,
    .drop_stack = stacks_drop,
    .unwind = code_unwind_frame,
    .code_address = code_address,
    .code_release = release_code,
    .assumption_new = assumption_new,
    .assumption_break = assumption_break,
    .assumption_free = assumption_free,
    .function_new = add_function,
    .function_release = function_release,
    .function_id = function_id,
    .function_find = function_find,
    .site_new = site_new,
    .site_hit = site_hit,
    .site_called = site_called,
    .stranger_called = sites_note_cold_callee,
    .record = record,
    .record_end = profile_end_trace,
    .observe = observe,
    .times_recorded = times_recorded,
    .facts = profile_facts,
    .failures = failures,
    .flow_new = flow_new,
    .flow_free = flow_free,
    .flow = function_flow,
    .observe_object = observe_object,
    .visit_objects = objects_visit,
    .forget_objects = objects_forget,
    .record_step = record_step,
    .compile_in_background = background_start,
    .take_compiled = sites_take_compiled,
    .pool = &pool_api,
    .visit_references = frames_visit_references,
    .unwind_callers = frames_unwind_callers,
};

static void start(void)
{
    builder_export_lifetime(&api);
    builder_export_values(&api);
    builder_export_control(&api);
    builder_export_stencils(&api);
    region_export(&api);
    protocol_export(&api);
    cache_export(&api);
    settings_load();
    statistics_start();
    report_start();
}

__attribute__((visibility("default"))) graft_negotiate_function graft_negotiate;

const graft_api *graft_negotiate(uint32_t major, uint32_t minor, const char **why_not)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local char mismatch[96];
    const char *refusal = mismatch;
    if (major != GRAFT_ABI_MAJOR || minor > GRAFT_ABI_MINOR) {
        snprintf(mismatch, sizeof mismatch, "the host needs ABI %u.%u, and this plugin offers %d.%d", major,
                 minor, GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR);
    } else {
        pthread_once(&once, start);
        refusal = settings.is_off ? "" : settings.no_target;
    }
    if (why_not)
        *why_not = refusal;
    return refusal ? NULL : &api;
}
