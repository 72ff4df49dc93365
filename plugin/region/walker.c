/* Drives a region's translation: takes the earliest waiting paths, joins them, and hands each version to the
 * host. */
#include "plugin/region/walker.h"
#include "plugin/base/settings.h"
#include "plugin/diagnostics/report.h"
#include "plugin/pool/pool.h"

#include <stdio.h>

/* Past so many bytecodes or instructions, the remaining paths go back to the interpreter. */
enum { LARGEST_REGION = 36000 };
enum { ROUNDS_FOR_SPEED = 3, MAX_ROUNDS = 24 };
enum { LONGEST_TRIP = 400 };
#define TRIPS 8.0f

void walker_check_host(walker *w, jmp_buf *escape)
{
    arena *arena = &w->builder->arena;
    arena->escape = escape;
    if (arena->error)
        _longjmp(*escape, 1);
}

void walker_prepare(walker *w, graft_function *function)
{
    if (w->bytecode->describe && !function_flow(function))
        arena_fail(&w->builder->arena, function_engine(function)->last_error, "%s",
                   function_engine(function)->last_message);
    builder_assume(w->builder, &function->exists);
}

graft_frame *walker_frame(walker *w, uint32_t depth)
{
    const region_context *context = walker_context(w, w->path);
    uint32_t pc = w->path->pc;
    if (depth > context->depth)
        return NULL;
    for (; context->depth > depth; context = &w->contexts.items[context->caller])
        pc = context->call_pc;
    graft_frame frame = {context->function, context->user, pc, context->first_slot, context->note};
    return arena_copy(&w->builder->arena, &frame, sizeof frame);
}

void walker_call_host(walker *w, void (*callback)(void *, graft_builder *, const graft_frame *))
{
    jmp_buf *escape = w->builder->arena.escape;
    w->shown = walker_frame(w, walker_context(w, w->path)->depth);
    callback(w->user, w->builder, w->shown);
    walker_check_host(w, escape);
}

float walker_frequency(const walker *w)
{
    float frequency = w->path->weight;
    for (uint32_t i = 0; i < w->loops.count && i < MAX_VERSIONS; i++)
        frequency *= TRIPS;
    return frequency;
}

/* Recording may show that a loop makes fewer trips than is assumed: one that yields makes none. */
static float runs_per_entry(const walker *w)
{
    const graft_site_info *site = w->request->site;
    float assumed = walker_frequency(w);
    if (w->path->context || !w->loops.count)
        return assumed;
    float recorded = (float)(profile_at(site->function, w->path->pc)->count + 1) /
                     (float)(profile_at(site->function, site->pc)->count + 1);
    return recorded < assumed ? recorded : assumed;
}

static void set_place(walker *w, const graft_path *path)
{
    w->bytecode_context = path->context;
    w->bytecode_pc = path->pc;
    ir_set_position(w->builder->ir,
                    path->context << POSITION_PC_BITS | (path->pc >> POSITION_PC_BITS ? 0 : path->pc));
}

static void translate(walker *w)
{
    uint32_t pc = w->path->pc;
    w->translated++;
    if (!w->path->context && pc > w->furthest_pc)
        w->furthest_pc = pc;
    w->work += runs_per_entry(w);
    walker_call_host(w, w->bytecode->translate);
    if (w->unresumed || (!w->next && ir_current_block(w->builder->ir)))
        BUILDER_MISUSE(w->builder, "the translation of pc %u left a path open", pc);
    w->path = NULL;
}

static uint32_t loop_end_at(const walker *w, const graft_path *path)
{
    const graft_function *function = walker_context(w, path)->function;
    return path->is_retry || function_is_merged(function, path->pc) ? 0
                                                                    : function_loop_end(function, path->pc);
}

/* Roughly the bytecodes that run between one count and the next: one trip of a loop, or one call. */
static uint32_t bytecodes_per_trip(const walker *w, uint32_t loop_end)
{
    const graft_function *function = walker_context(w, w->path)->function;
    uint32_t first = w->path->pc, end = loop_end ? loop_end : function->length;
    uint64_t trips = profile_at(function, first)->count, run = 0;
    for (uint32_t pc = first; pc < end && pc - first < LONGEST_TRIP; pc++)
        run += profile_at(function, pc)->count < trips ? profile_at(function, pc)->count : trips;
    return 1 + (uint32_t)(trips ? run / trips : 0);
}

/* Baseline code counts its work, and exits when that has earned it the optimising tier. */
static void burn_fuel(walker *w, uint32_t bytecodes)
{
    ir_builder *b = w->builder->ir;
    ir_block_id empty, left, done = ir_new_block(b, false);
    ir_ref tank = w->builder->local_area
                      ? ir_op2k(b, IR_ADD, w->builder->local_area, offsetof(pool_local, fuel))
                      : ir_integer(b, GRAFT_PTR, (intptr_t)w->request->fuel);
    ir_ref fuel =
        ir_op2k(b, IR_SUB, ir_load(b, GRAFT_I32, tank, 0, GRAFT_ALIAS_ALL, GRAFT_VOLATILE), bytecodes);
    ir_store(b, tank, 0, fuel, 0, GRAFT_VOLATILE);
    ir_fork(b, ir_op2k(b, IR_SLT, fuel, 0), GRAFT_UNLIKELY, &empty, &left);
    ir_begin(b, empty);
    ir_ref code = ir_integer(b, GRAFT_PTR, (intptr_t)w->builder->code);
    ir_ref may_stay = ir_call(b, w->request->refuel, &code);
    ir_guard(b, may_stay, guard_snapshot(w, w->path->pc, "it is to be compiled fully"), GRAFT_EXPECTED);
    ir_jump(b, done, NULL, 0);
    ir_begin(b, left);
    ir_jump(b, done, NULL, 0);
    ir_begin(b, done);
}

/* Takes the open path through the bytecode at which it stands. */
static void advance(walker *w, uint32_t loop_end)
{
    graft_path *path = w->path;
    enum place_kind kind = path_kind_of(w, path, path->pc);
    if (path->is_back_edge && loop_continue(w))
        return;
    if (kind == PLACE_BEYOND || w->translated > LARGEST_REGION ||
        w->builder->function->count > LARGEST_REGION) {
        guard_leave(w, path->pc);
    } else if (kind == PLACE_UNSEEN) {
        w->is_cut_off = true;
        guard_deoptimise(w, path->pc, 0, "code ran that had not run before");
    } else {
        path->turn = path->pc * 2;
        if (loop_end)
            loop_open(w, loop_end);
        w->path->is_back_edge = false;
        if (w->builder->code->is_baseline && (loop_end || !w->translated))
            burn_fuel(w, bytecodes_per_trip(w, loop_end));
        translate(w);
    }
}

/* Takes the paths that wait at the earliest place, and returns how many. Retries go singly, and first. */
static uint32_t take_arrivals(walker *w)
{
    w->arrivals.count = 0;
    const graft_path *first = w->waiting.items[w->waiting.count - 1];
    do {
        ARENA_PUSH(&w->builder->arena, w->arrivals, w->waiting.items[w->waiting.count - 1]);
        w->waiting.count--;
    } while (w->waiting.count && !first->is_retry && !w->waiting.items[w->waiting.count - 1]->is_retry &&
             w->waiting.items[w->waiting.count - 1]->pc == first->pc &&
             path_compare(w, w->waiting.items[w->waiting.count - 1], first->context, first->turn) == 0);
    return w->arrivals.count;
}

static bool may_go_straight_on(const walker *w)
{
    const graft_path *next = w->next;
    return next && !loops_end_before(w, next) &&
           (!w->waiting.count ||
            path_compare(w, w->waiting.items[w->waiting.count - 1], next->context, next->turn) > 0);
}

static void step(walker *w)
{
    if (may_go_straight_on(w)) {
        w->path = w->next;
        w->next = NULL;
        w->path->age = 0;
        set_place(w, w->path);
        advance(w, loop_end_at(w, w->path));
        return;
    }
    path_park_next(w);
    const graft_path *first = w->waiting.items[w->waiting.count - 1];
    while (loops_end_before(w, first))
        loops_close_innermost(w);
    set_place(w, first);
    uint32_t count = take_arrivals(w), loop_end = loop_end_at(w, first);
    if (count > 1)
        count = join_versions(w, w->arrivals.items, count,
                              !loop_end && path_kind_of(w, first, first->pc) == PLACE_KNOWN);
    for (uint32_t i = 0; i < count; i++) {
        path_resume(w, w->arrivals.items[i]);
        set_place(w, w->path);
        advance(w, loop_end);
    }
}

static void translate_region(walker *w)
{
    graft_builder *builder = w->builder;
    const graft_site_info *site = w->request->site;
    walker_prepare(w, site->function);
    w->loop_end = site->is_loop ? function_loop_end(site->function, site->pc) : 0;
    ARENA_PUSH(&builder->arena, w->contexts,
               ((region_context){.function = site->function, .user = site->function->user}));
    w->path = ARENA_NEW(&builder->arena, graft_path, 1);
    w->path->pc = site->pc;
    w->path->weight = 1;
    set_place(w, w->path);

    jmp_buf *escape = builder->arena.escape;
    w->bytecode->begin(w->user, builder, walker_frame(w, 0), site->user);
    walker_check_host(w, escape);
    if (!w->path || w->unresumed || !ir_current_block(builder->ir))
        BUILDER_MISUSE(builder, "begin must leave one path open");
    if (builder->code->is_shared && builder->engine->pool->is_thread && !builder->local_area)
        BUILDER_MISUSE(builder, "begin must call set_local_area where threads share the code");
    w->path->pc = UINT32_MAX;
    path_go(w, site->pc);
    while (w->next || w->waiting.count)
        step(w);
}

static void translate_until_stable(walker *w)
{
    for (uint32_t round = 1;; round++) {
        translate_region(w);
        recursion_review(w);
        if (!w->must_repeat &&
            (!w->should_repeat || round >= ROUNDS_FOR_SPEED || w->builder->code->is_baseline))
            return;
        if (round == MAX_ROUNDS)
            arena_fail(&w->builder->arena, GRAFT_ERROR_UNSUPPORTED, "the types in its loops do not settle");
        *w = (walker){.builder = w->builder,
                      .bytecode = w->bytecode,
                      .user = w->user,
                      .request = w->request,
                      .memory = w->memory,
                      .memos = w->memos,
                      .is_open = w->is_open,
                      .unrolls_twice = w->unrolls_twice};
        builder_restart(w->builder, &w->bytecode->signature);
    }
}

/* Returns whether the region was translated. */
static bool try_to_translate(walker *w)
{
    graft_builder *builder = w->builder;
    BUILDER_TRY(builder, false);
    w->memory->escape = &escape;
    translate_until_stable(w);
    recursion_close(w);
    builder->code->region = guard_table(w);
    return true;
}

/* Traces that began as a recursion unwound may have seen a function's end, but not the way there. */
static bool misses_recorded_code(const walker *w)
{
    const graft_function *function = w->request->site->function;
    for (uint32_t pc = w->furthest_pc + 1; w->skips_branch && pc < function->length; pc++)
        if (profile_at(function, pc)->count && !function_is_merged(function, pc))
            return true;
    return false;
}

/* A loop's site counts as long if the region has a way round. What was cut off has yet to show its length. */
static bool is_too_short(const walker *w)
{
    return !(w->request->site->is_loop && w->goes_round) && !w->is_cut_off && !w->builder->indirect_calls &&
           w->work < (float)w->bytecode->entry_cost && !misses_recorded_code(w);
}

graft_code *region_compile(region_request *request)
{
    const graft_site_info *site = request->site;
    graft_function *function = site->function;
    graft_engine *engine = function_engine(function);
    const graft_bytecode *bytecode = &engine->bytecode;
    char place[PLACE_NAME_SIZE], name[2 * PLACE_NAME_SIZE];
    function_name_place(function, site->pc, place);
    snprintf(name, sizeof name, "%.40s:%s", engine->host.name, place);
    graft_builder *builder = builder_new(engine, name, &bytecode->signature);
    if (!builder)
        return NULL;

    arena memory = {0};
    walker w = {.builder = builder,
                .bytecode = bytecode,
                .user = engine->host.user,
                .request = request,
                .memory = &memory};
    builder->code->is_baseline = request->is_baseline;
    builder->walker = &w;
    if (!builder->arena.error)
        ir_set_build_flags(builder->ir, builder_flags(builder));
    bool is_translated = try_to_translate(&w);
    builder->walker = NULL;
    if (memory.error) {
        builder->arena.error = memory.error;
        memcpy(builder->arena.message, memory.message, sizeof memory.message);
    }
    arena_free(&memory);

    request->bytecodes_per_entry = w.work < LARGEST_REGION ? (uint32_t)w.work : LARGEST_REGION;
    if (is_translated && !settings.public.hot && is_too_short(&w)) {
        request->is_too_short = true;
        if (request->is_for_interpreter) {
            report_given_up(site, "too short to pay for entering it");
            builder_free(builder);
            return NULL;
        }
    }
    return builder_compile(builder, site->user);
}
