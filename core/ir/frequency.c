/* Estimates how often each block runs, from the odds on branches.
 * Needs: order, predecessors and loops.  Every loop is taken to go round a fixed number of times, unless the
 * odds are against it, and what leaves it is scaled to what came in, so that code after a loop weighs as much
 * as code before it. */
#include "core/ir/ir.h"

#define TRIPS 8.0f
#define RARELY 0.0005f
#define HIGHEST 1e24f

typedef struct estimate {
    ir_function *function;
    bool *is_doomed; /* leads only to exits and cold calls */
    float *exit_scale;
    bool has_cold_helper;
} estimate;

static bool calls_cold_helper(const ir_function *function, ir_block_id block)
{
    IR_EACH (function, block, ref)
        if (ir_at(function, ref)->op == IR_CALL &&
            (ir_helper_of(function, ir_at(function, ref))->flags & GRAFT_COLD))
            return true;
    return false;
}

static bool ends_badly(const estimate *e, ir_block_id block)
{
    const ir_function *function = e->function;
    unsigned end = ir_at(function, ir_block_at(function, block)->last)->op;
    if (end == IR_EXIT || end == IR_UNREACHABLE || (e->has_cold_helper && calls_cold_helper(function, block)))
        return true;
    uint32_t count = ir_successor_count(function, block);
    for (uint32_t i = 0; i < count; i++)
        if (!e->is_doomed[ir_successor(function, block, i)])
            return false;
    return count > 0;
}

static bool leaves_loop(const ir_function *function, ir_block_id from, ir_block_id to)
{
    ir_block_id loop = ir_block_at(function, from)->loop;
    return loop && !ir_in_loop(function, to, loop);
}

static float edge_probability(const estimate *e, ir_block_id from, ir_block_id to)
{
    const ir_function *function = e->function;
    const ir_instruction *end = ir_at(function, ir_block_at(function, from)->last);
    if (end->op == IR_JUMP)
        return 1;
    if (end->op == IR_SWITCH) {
        if (e->is_doomed[to] && !e->is_doomed[from])
            return RARELY;
        if (ir_block_at(function, to)->share > 0)
            return ir_block_at(function, to)->share + RARELY;
        /* A wide table is a dispatch with a few busy arms, so no arm is counted as rare. */
        uint32_t arms = ir_successor_count(function, from);
        return 1.0f / (float)(arms < 16 ? arms : 16);
    }
    ir_block_id other = to == end->b ? end->c : end->b;
    if (e->is_doomed[to] != e->is_doomed[other])
        return e->is_doomed[to] ? RARELY : 1;
    if (end->aux <= GRAFT_LIKELY) {
        unsigned odds = to == end->b ? end->aux : GRAFT_LIKELY - end->aux;
        return odds ? (float)odds / GRAFT_LIKELY : RARELY;
    }
    if (leaves_loop(function, from, to) != leaves_loop(function, from, other))
        return leaves_loop(function, from, to) ? 1 / TRIPS : 1 - 1 / TRIPS;
    return 0.5f;
}

static float edge_frequency(const estimate *e, ir_block_id from, ir_block_id to, float probability)
{
    const ir_function *function = e->function;
    float frequency = ir_block_at(function, from)->frequency * probability;
    for (ir_block_id loop = ir_block_at(function, from)->loop; loop && !ir_in_loop(function, to, loop);
         loop = ir_block_at(function, loop)->outer_loop) {
        arena_spend(function->arena, 2);
        frequency *= e->exit_scale[loop];
    }
    return frequency;
}

/* Whether every way to a block, a few edges back, is against the odds. */
static bool is_unlikely(const ir_function *function, ir_block_id id, int depth)
{
    ir_list from = ir_block_at(function, id)->predecessors;
    arena_spend(function->arena, ir_list_count(function, from));
    for (uint32_t i = 0; i < ir_list_count(function, from); i++) {
        const ir_instruction *end =
            ir_at(function, ir_block_at(function, ir_list_items(function, from)[i])->last);
        if (end->op == IR_BRANCH
                ? end->aux != (end->b == id ? GRAFT_UNLIKELY : GRAFT_LIKELY)
                : !depth || !is_unlikely(function, ir_list_items(function, from)[i], depth - 1))
            return false;
    }
    return id != IR_ENTRY;
}

/* The first copy of a versioned loop seldom goes round. */
static float trips_of(const ir_function *function, ir_block_id header)
{
    ir_list from = ir_block_at(function, header)->predecessors;
    for (uint32_t i = 0; i < ir_list_count(function, from); i++) {
        ir_block_id latch = ir_list_items(function, from)[i];
        if (ir_block_at(function, latch)->order >= ir_block_at(function, header)->order &&
            !is_unlikely(function, latch, 1))
            return TRIPS;
    }
    return 1;
}

static void close_loop(estimate *e, ir_block_id id)
{
    const ir_block *header = ir_block_at(e->function, id);
    float leaving = 1;
    for (uint32_t i = 0; i < ir_list_count(e->function, header->predecessors); i++) {
        ir_block_id from = ir_list_items(e->function, header->predecessors)[i];
        if (ir_in_loop(e->function, from, id))
            leaving -= edge_frequency(e, from, id, 1) / header->frequency;
    }
    e->exit_scale[id] =
        leaving > 0 ? 1 / trips_of(e->function, id) / (leaving > RARELY ? leaving : RARELY) : 1;
}

static void weigh(estimate *e, ir_block_id id)
{
    const ir_function *function = e->function;
    ir_block *block = ir_block_at(function, id);
    float frequency = id == IR_ENTRY;
    block->is_cold = id != IR_ENTRY;
    for (uint32_t i = 0; i < ir_list_count(function, block->predecessors); i++) {
        ir_block_id from = ir_list_items(function, block->predecessors)[i];
        if (ir_block_at(function, from)->order >= block->order)
            continue;
        float probability = edge_probability(e, from, id);
        bool is_way_out = leaves_loop(function, from, id) && !e->is_doomed[id];
        frequency += edge_frequency(e, from, id, probability);
        block->is_cold &= ir_block_at(function, from)->is_cold || (probability <= RARELY && !is_way_out);
    }
    if (block->is_cycle_target)
        frequency *= trips_of(function, id);
    block->frequency = frequency > HIGHEST ? HIGHEST : frequency > 1 / HIGHEST ? frequency : 1 / HIGHEST;
}

void ir_estimate_frequencies(ir_function *function)
{
    estimate e = {function, ARENA_NEW(function->arena, bool, function->blocks.count),
                  ARENA_NEW(function->arena, float, function->blocks.count),
                  ir_has_helper(function, GRAFT_COLD)};
    for (uint32_t i = function->order.count; i-- > 0;)
        e.is_doomed[function->order.items[i]] = ends_badly(&e, function->order.items[i]);
    for (uint32_t i = 0; i < function->order.count; i++) {
        weigh(&e, function->order.items[i]);
        for (ir_block_id loop = ir_block_at(function, function->order.items[i])->loop;
             loop && ir_block_at(function, loop)->order + ir_block_at(function, loop)->loop_size == i + 2;
             loop = ir_block_at(function, loop)->outer_loop)
            close_loop(&e, loop);
    }
}
