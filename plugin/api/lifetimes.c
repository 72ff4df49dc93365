#include "plugin/api/lifetimes.h"
#include "plugin/api/protocol.h"
#include "plugin/base/clock.h"
#include "plugin/base/settings.h"
#include "plugin/builder/background.h"
#include "plugin/builder/builder.h"
#include "plugin/diagnostics/announce.h"
#include "plugin/diagnostics/timing.h"
#include "plugin/pool/pool.h"
#include "plugin/profile/profile.h"
#include "plugin/profile/slot_types.h"
#include "plugin/run/exits.h"
#include "plugin/run/stacks.h"
#include "plugin/run/unwind_tables.h"
#include "plugin/tiering/sites.h"
#include "plugin/tiering/tiering.h"

#include <stdlib.h>

enum { DEFAULT_STACK_BUDGET = 256 << 10 };

typedef struct whole_engine {
    graft_engine engine;
    profiles profiles;
    code_cache cache;
    stacks stacks;
    exits exits;
    timing timing;
    tiering tiering;
    protocol protocol;
} whole_engine;

static const char *bytecode_fault(const graft_bytecode *bytecode)
{
    if (!bytecode->begin || !bytecode->translate || !(bytecode->loop_end || bytecode->describe))
        return "the bytecode description lacks begin, translate, or both loop_end and describe";
    if ((bytecode->uses_run || bytecode->is_stack_machine) && !bytecode->describe)
        return "uses_run and is_stack_machine need describe";
    return slot_types_fault(bytecode) ? slot_types_fault(bytecode) : signature_fault(&bytecode->signature);
}

static const char *adopt_host(graft_engine *engine, const graft_host *host)
{
    copy_sized(&engine->host, sizeof engine->host, host);
    engine->tiering->budget.last_reading = (int64_t)clock_cpu_time(engine);
    if (!engine->host.stack_budget)
        engine->host.stack_budget = DEFAULT_STACK_BUDGET;
    if (engine->host.unwinds_through && !unwind_tables_are_taken())
        return "errors are C++ exceptions, which cannot pass through compiled code here";
    /* A helper is a place to keep a name and a signature for as long as the engine. */
    graft_helper_info kept = {.size = sizeof kept, .name = engine->host.name ? engine->host.name : "host"};
    if (engine->host.bytecode) {
        copy_sized(&engine->bytecode, sizeof engine->bytecode, engine->host.bytecode);
        if (engine->bytecode.uses_run)
            protocol_adopt(engine);
        if (bytecode_fault(&engine->bytecode))
            return bytecode_fault(&engine->bytecode);
        kept.signature = engine->bytecode.signature;
    }
    const graft_helper *keeper = engine_add_helper(engine, &kept);
    if (!keeper)
        return "out of memory";
    engine->host.name = keeper->info.name;
    engine->bytecode.signature = keeper->info.signature;
    /* perf looks for names only in anonymous memory. */
    if (engine->host.owns_process && !settings.perf)
        code_memory_use_file(&engine->cache->memory);
    return exits_prepare(engine);
}

static graft_engine *assemble(whole_engine *whole)
{
    graft_engine *engine = &whole->engine;
    *engine = (graft_engine){.is_enabled = true,
                             .profiles = &whole->profiles,
                             .cache = &whole->cache,
                             .stacks = &whole->stacks,
                             .exits = &whole->exits,
                             .timing = &whole->timing,
                             .tiering = &whole->tiering,
                             .protocol = &whole->protocol,
                             .helper_rows.record_size = sizeof(declared_row),
                             .events = {site_lose_code, site_note_exit, announce_withdrawal}};
    engine->cache->memory.limit = settings.code_limit;
    list_init(&engine->cache->retired);
    list_init(&engine->cache->with_objects);
    list_init(&engine->assumptions);
    stacks_init(engine->stacks);
    statistics_attach(&engine->counters);
    return engine;
}

graft_engine *engine_new(const graft_host *host, const char **why_not)
{
    whole_engine *whole = host ? calloc(1, sizeof *whole) : NULL;
    graft_engine *engine = whole ? assemble(whole) : NULL;
    const char *fault = engine ? adopt_host(engine, host) : host ? "out of memory" : "no host was described";
    if (why_not)
        *why_not = fault;
    if (fault)
        engine_free(engine);
    else if (settings.report)
        ticks_by_signal(engine, NULL);
    return fault ? NULL : engine;
}

void function_release(graft_function *function)
{
    if (!function || function->is_pooled)
        return;
    sites_free(function);
    assumption_break(&function->exists);
    function_free(function);
}

/* The host's data slots may be gone by now, and sites_free leaves them alone; breaking an assumption would
 * not. */
static void release_functions(const profiles *all)
{
    for (uint32_t i = 1; i <= all->count; i++)
        if (all->entries[i].function)
            sites_free(all->entries[i].function);
    for (uint32_t i = 1; i <= all->count; i++)
        function_release(all->entries[i].function);
    free(all->entries);
}

void engine_free(graft_engine *engine)
{
    if (!engine)
        return;
    timer_stop(engine);
    background_free(engine);
    if (settings.report)
        timing_collect_all(engine);
    engine->exits->deopt_hook.address = NULL;
    release_functions(engine->profiles);
    while (!list_is_empty(&engine->assumptions))
        assumption_free(LIST_MEMBER(engine->assumptions.next, graft_assumption, link));
    code_free_all(engine);
    pool_free(engine->pool);
    stacks_free(engine->stacks);
    statistics_detach(&engine->counters);
    for (graft_helper *helper = engine->helpers, *next; helper; helper = next) {
        next = helper->next;
        free(helper);
    }
    address_table_free(&engine->helper_rows);
    free(engine->protocol->frames);
    builder_free_spare();
    free(engine);
}
