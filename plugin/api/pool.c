#include "plugin/api/pool.h"
#include "plugin/base/settings.h"
#include "plugin/builder/builder.h"
#include "plugin/pool/pool.h"
#include "plugin/profile/profile.h"
#include "plugin/tiering/deferral.h"
#include "plugin/tiering/sites.h"
#include "plugin/tiering/tiering.h"

#include <errno.h>

/* What the diagnostics keep of a piece of code is one process's. */
static bool prepare(graft_engine *engine, bool may_fork)
{
    if (!engine->pool && engine->bytecode.size && !engine->bytecode.uses_run)
        engine->pool = pool_new(may_fork && !settings.report && !settings.perf && !settings.gdb &&
                                !engine->host.unwinds_through);
    return engine->pool;
}

static void join(graft_engine *engine, uint64_t kind)
{
    pool *self = engine->pool;
    if (!self || self->is_counted)
        return;
    pool_join(self, kind);
    self->is_counted = true;
    if (self->is_usable)
        self->totals->workers++;
}

/* Forced exits count down at an address that is one engine's. */
static void join_beside(graft_engine *engine, graft_engine *first, uint64_t kind)
{
    if (!first->pool)
        return;
    pool_join(first->pool, kind);
    if (!engine->pool && pool_is_shared(first->pool) && first->pool->process->kind == kind &&
        !settings.public.stress)
        engine->pool = pool_new_beside(first->pool);
    prepare(engine, false);
    join(engine, kind);
}

static void add_to_totals(graft_engine *engine)
{
    pool *self = engine->pool;
    for (int i = 0; i < COUNTERS; i++) {
        uintptr_t count = engine->counters.values[i];
        if (count != self->added[i])
            self->totals->counts[i] += count - self->added[i];
        self->added[i] = count;
    }
}

static void leave(graft_engine *engine)
{
    if (!pool_visited(engine))
        return;
    profile_end_trace(engine);
    deferral_end_visit(engine);
    add_to_totals(engine);
    pool_leave(engine->pool);
    engine->tiering->budget.is_visiting = false;
    builder_free_spare();
}

static void *enter(graft_engine *engine, uint32_t generation, size_t root_size)
{
    pool *self = engine->pool;
    if (!self)
        return NULL;
    leave(engine);
    visiting_engine = engine;
    int saved_errno = errno;
    if (generation > self->generation)
        code_retire_pooled(engine);
    bool has_entered = pool_enter(self, generation, root_size);
    if (has_entered) {
        self->local->counters = &engine->counters;
        budget_begin_visit(engine);
    }
    errno = saved_errno;
    return has_entered ? self->header->root : NULL;
}

static pool *locked_pool(graft_engine *engine)
{
    if (pool_visited(engine) && engine->pool->lock_depth)
        return engine->pool;
    engine_note_mistake(engine, "a pool", "adding to it needs a visit and the lock");
    return NULL;
}

static void *allocate(graft_engine *engine, size_t size)
{
    return locked_pool(engine) ? pool_allocate(engine->pool, size) : NULL;
}

static size_t allocate_local(graft_engine *engine, size_t size)
{
    return locked_pool(engine) ? pool_allocate_local(engine->pool, size) : 0;
}

static void *local_area(graft_engine *engine)
{
    return engine->pool ? engine->pool->local : NULL;
}

static void set_local_area(graft_builder *builder, graft_value area)
{
    BUILDER_TRY(builder, );
    ir_ref given = builder_typed_value(builder, area, GRAFT_PTR, "a local area");
    builder->local_area = builder->code->is_pooled ? given : 0;
}

static graft_function *add_function(graft_engine *engine, const graft_function_info *info)
{
    return locked_pool(engine) ? function_new_pooled(engine, info) : NULL;
}

static const graft_flow *keep_flow(graft_engine *engine, graft_flow *flow, uint32_t length)
{
    return locked_pool(engine) ? flow_move_to_pool(engine, flow, length) : NULL;
}

static bool assume(graft_builder *builder, uint32_t which)
{
    const pool *self = builder ? pool_visited(builder->engine) : NULL;
    if (!self || which >= GRAFT_POOL_ASSUMPTIONS || self->header->refuting >> which & 1)
        return false;
    builder->code->pool_assumptions |= 1u << which;
    return true;
}

/* If a worker dies in the middle of this, the next that needs it does it again. */
static void refute(graft_engine *engine, uint32_t which)
{
    pool_header *header = pool_visited(engine) ? engine->pool->header : NULL;
    if (!header || which >= GRAFT_POOL_ASSUMPTIONS || header->refuted >> which & 1 ||
        !pool_wait_for_lock(engine))
        return;
    header->refuting |= 1u << which;
    for (graft_site *site = header->sites; site; site = site->next_in_pool) {
        if (site->code && site->code->pool_assumptions >> which & 1) {
            header->changing = site;
            code_invalidate(site->code, "an assumption of the pool");
        }
    }
    header->refuted |= 1u << which;
    pool_unlock(engine);
}

static bool status(graft_engine *engine, graft_pool_status *wanted)
{
    const pool *self = engine->pool;
    if (!self || !self->is_usable || !wanted)
        return false;
    add_to_totals(engine);
    const pool_totals *totals = self->totals;
    graft_pool_status all = {
        .size = wanted->size,
        .is_shared = pool_is_shared(self),
        .is_full = self->header->is_full,
        .workers = totals->workers,
        .visits = totals->visits,
        .emptied = totals->emptied,
        .code_bytes = pool_is_shared(self) ? self->header->code_used : engine->cache->memory.used,
        .data_bytes = self->header->data_used - (self->header->root ? pool_index_size(self) : 0),
        .totals = {.size = sizeof all.totals,
                   .regions = totals->counts[COUNT_REGIONS],
                   .entries = totals->counts[COUNT_ENTRIES],
                   .exits = totals->counts[COUNT_EXITS],
                   .code_bytes = totals->counts[COUNT_CODE_BYTES],
                   .ir_instructions = totals->counts[COUNT_IR_INSTRUCTIONS],
                   .compile_us = totals->counts[COUNT_COMPILE_US],
                   .leaves = totals->counts[COUNT_LEAVES],
                   .vectorised = totals->counts[COUNT_VECTORISED],
                   .revectorised = totals->counts[COUNT_REVECTORISED]},
    };
    memcpy(wanted, &all, all.size < sizeof all ? all.size : sizeof all);
    return true;
}

static void defer_compiling(graft_engine *engine)
{
    if (engine->pool)
        engine->pool->defers = !settings.public.hot;
}

const graft_pool_api pool_api = {
    .size = sizeof pool_api,
    .prepare = prepare,
    .join = join,
    .join_beside = join_beside,
    .enter = enter,
    .leave = leave,
    .lock = pool_lock,
    .unlock = pool_unlock,
    .allocate = allocate,
    .allocate_local = allocate_local,
    .local_area = local_area,
    .set_local_area = set_local_area,
    .function_new = add_function,
    .keep_flow = keep_flow,
    .site_sampled = site_sampled,
    .assume = assume,
    .refute = refute,
    .status = status,
    .defer_compiling = defer_compiling,
    .has_deferred = deferral_is_waiting,
    .compile_deferred = sites_compile_deferred,
};
