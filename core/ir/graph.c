/* Orders the blocks, and finds their predecessors, dominators and loops.
 * Dominators are by iteration over reverse postorder (Cooper, Harvey and Kennedy), which takes one pass and
 * one check on a reducible graph. Nothing recurses, because graphs may be very deep. */
#include "core/ir/ir.h"

/* Lasts while ir_analyse runs. */
static uint32_t *per_block(const ir_function *function)
{
    return ARENA_NEW(function->arena->scratch, uint32_t, function->blocks.count);
}

static void number_blocks(ir_function *function)
{
    for (uint32_t i = 0; i < function->order.count; i++)
        ir_block_at(function, function->order.items[i])->order = i + 1;
}

/* The successor searched last comes first in reverse postorder, so that should be the likeliest. But a cycle
 * counts as entered where the search first meets it, so a rare second way into the function, as for OSR, has
 * to wait: or else the usual way would be a back edge, and the cycle cold. */
static ir_block_id successor_to_search(const ir_function *function, ir_block_id block, uint32_t remaining)
{
    const ir_instruction *end = ir_at(function, ir_block_at(function, block)->last);
    bool prefers_false = end->op == IR_BRANCH && end->aux < GRAFT_EVEN;
    if (block == IR_ENTRY && end->op == IR_BRANCH && (end->aux == GRAFT_UNLIKELY || end->aux == GRAFT_LIKELY))
        prefers_false = !prefers_false;
    return ir_successor(function, block, prefers_false ? 1 - remaining : remaining);
}

static void order_blocks(ir_function *function)
{
    uint32_t *stack = per_block(function), *remaining = per_block(function), *postorder = per_block(function);
    uint32_t depth = 0, next = function->blocks.count;
    stack[depth++] = IR_ENTRY;
    remaining[IR_ENTRY] = ir_successor_count(function, IR_ENTRY);
    ir_block_at(function, IR_ENTRY)->order = 1;
    while (depth) {
        ir_block_id block = stack[depth - 1];
        if (!remaining[block]) {
            if (!ir_block_at(function, block)->last)
                arena_fail(function->arena, GRAFT_ERROR_MISUSE, "block %u is reached but was never ended",
                           block);
            postorder[--next] = stack[--depth];
            continue;
        }
        ir_block_id successor = successor_to_search(function, block, --remaining[block]);
        if (!ir_block_at(function, successor)->order) {
            ir_block_at(function, successor)->order = 1;
            remaining[successor] = ir_successor_count(function, successor);
            stack[depth++] = successor;
        }
    }
    function->order.items = postorder + next;
    function->order.count = function->order.capacity = function->blocks.count - next;
    number_blocks(function);
}

/* Counts the edges into each block or, once the lists exist, enters them there in order. */
static void visit_edges(ir_function *function, uint32_t *counts, bool enter)
{
    uint32_t *latest = per_block(function);
    for (uint32_t i = 0; i < function->order.count; i++) {
        ir_block_id block = function->order.items[i];
        for (uint32_t k = 0, count = ir_successor_count(function, block); k < count; k++) {
            ir_block_id successor = ir_successor(function, block, k);
            if (latest[successor] == block)
                continue;
            latest[successor] = block;
            if (enter)
                ir_list_items(function, ir_block_at(function, successor)->predecessors)[counts[successor]] =
                    block;
            counts[successor]++;
        }
    }
}

static void find_predecessors(ir_function *function)
{
    uint32_t *counts = per_block(function);
    visit_edges(function, counts, false);
    for (ir_block_id block = IR_ENTRY; block < function->blocks.count; block++) {
        ir_block_at(function, block)->predecessors = ir_add_list(function, NULL, counts[block]);
        counts[block] = 0;
    }
    visit_edges(function, counts, true);
}

static ir_block_id common_dominator(const ir_function *function, ir_block_id one, ir_block_id other)
{
    const ir_block *blocks = function->blocks.items;
    while (one != other) {
        arena_spend(function->arena, 1);
        if (blocks[one].order > blocks[other].order)
            one = blocks[one].dominator;
        else
            other = blocks[other].dominator;
    }
    return one;
}

static void find_dominators(ir_function *function)
{
    ir_block *blocks = function->blocks.items;
    for (bool again = true, is_first = true; again; is_first = false) {
        again = false;
        arena_spend(function->arena, function->order.count);
        for (uint32_t i = 1; i < function->order.count; i++) {
            ir_block *block = &blocks[function->order.items[i]];
            const uint32_t *predecessors = ir_list_items(function, block->predecessors);
            ir_block_id dominator = 0;
            /* Latest first: a chain of early exits to one block then costs a step each. */
            for (uint32_t k = ir_list_count(function, block->predecessors); k-- > 0;) {
                ir_block_id from = predecessors[k];
                if (from != IR_ENTRY && !blocks[from].dominator)
                    again = true;
                else
                    dominator = dominator ? common_dominator(function, dominator, from) : from;
            }
            again |= !is_first && dominator != block->dominator;
            block->dominator = dominator;
        }
    }
}

static void number_dominator_tree(ir_function *function)
{
    ir_block *blocks = function->blocks.items;
    uint32_t *descendants = per_block(function);
    for (uint32_t i = function->order.count; i-- > 1;) {
        ir_block_id block = function->order.items[i];
        descendants[blocks[block].dominator] += descendants[block] + 1;
    }
    /* tree_last holds the last number given out below a block, until all its children have theirs. */
    blocks[IR_ENTRY].tree_first = blocks[IR_ENTRY].tree_last = 1;
    for (uint32_t i = 1; i < function->order.count; i++) {
        ir_block_id block = function->order.items[i];
        ir_block *parent = &blocks[blocks[block].dominator];
        blocks[block].tree_first = blocks[block].tree_last = parent->tree_last + 1;
        parent->tree_last += descendants[block] + 1;
    }
}

static ir_block_id outermost_found(uint32_t *absorbed_by, ir_block_id block)
{
    while (absorbed_by[block]) {
        ir_block_id outer = absorbed_by[block];
        if (absorbed_by[outer])
            absorbed_by[block] = absorbed_by[outer];
        block = outer;
    }
    return block;
}

/* Walks back from each header's back edges, inner headers first. Returns whether there is any loop. */
static bool find_loops(ir_function *function)
{
    ir_block *blocks = function->blocks.items;
    uint32_t *absorbed_by = per_block(function), *stack = per_block(function);
    bool found = false;
    for (uint32_t i = function->order.count; i-- > 1;) {
        ir_block_id header = function->order.items[i];
        uint32_t depth = 0;
        stack[depth++] = header;
        while (depth) {
            ir_list predecessors = blocks[stack[--depth]].predecessors;
            for (uint32_t k = 0; k < ir_list_count(function, predecessors); k++) {
                ir_block_id from = ir_list_items(function, predecessors)[k];
                if (!ir_dominates(function, header, from))
                    continue;
                found = true;
                blocks[header].loop = header;
                from = outermost_found(absorbed_by, from);
                if (from == header)
                    continue;
                absorbed_by[from] = header;
                *(blocks[from].loop ? &blocks[from].outer_loop : &blocks[from].loop) = header;
                stack[depth++] = from;
            }
        }
    }
    return found;
}

static ir_block_id enclosing_loop(const ir_block *blocks, ir_block_id block)
{
    return blocks[block].loop == block ? blocks[block].outer_loop : blocks[block].loop;
}

/* Moves each loop's blocks up behind its header. Loops are entered only there, so edges keep
 * their direction. */
static void gather_loops(ir_function *function)
{
    ir_block *blocks = function->blocks.items;
    uint32_t *inside = per_block(function), *next = per_block(function), *order = per_block(function);
    for (uint32_t i = function->order.count; i-- > 0;) {
        ir_block_id block = function->order.items[i];
        inside[enclosing_loop(blocks, block)] += inside[block] + 1;
    }
    for (uint32_t i = 0; i < function->order.count; i++) {
        ir_block_id block = function->order.items[i], around = enclosing_loop(blocks, block);
        uint32_t depth = blocks[around].loop_depth + (blocks[block].loop == block);
        blocks[block].loop_depth = depth < UINT16_MAX ? depth : UINT16_MAX;
        order[next[around]] = block;
        next[block] = next[around] + 1;
        next[around] += inside[block] + 1;
        if (blocks[block].loop == block)
            blocks[block].loop_size = inside[block] + 1;
    }
    function->order.items = order;
    number_blocks(function);
}

static void find_cycle_targets(ir_function *function)
{
    function->is_irreducible = false;
    for (uint32_t i = 0; i < function->order.count; i++) {
        ir_block_id id = function->order.items[i];
        ir_block *block = ir_block_at(function, id);
        for (uint32_t k = 0; k < ir_list_count(function, block->predecessors); k++) {
            ir_block_id from = ir_list_items(function, block->predecessors)[k];
            if (ir_block_at(function, from)->order >= block->order) {
                block->is_cycle_target = true;
                function->is_irreducible |= !ir_dominates(function, id, from);
            }
        }
    }
}

void ir_analyse(ir_function *function)
{
    if (function->is_graph_final)
        return;
    for (ir_block_id id = 0; id < function->blocks.count; id++) {
        ir_block *block = ir_block_at(function, id);
        *block = (ir_block){.first = block->first,
                            .last = block->last,
                            .parameters = block->parameters,
                            .share = block->share};
    }
    arena *scratch = arena_borrow(function->arena);
    order_blocks(function);
    find_predecessors(function);
    find_dominators(function);
    number_dominator_tree(function);
    if (find_loops(function))
        gather_loops(function);
    find_cycle_targets(function);
    function->order.items =
        arena_copy(function->arena, function->order.items, function->order.count * sizeof(ir_block_id));
    ir_estimate_frequencies(function);
    arena_give_back(scratch);
}

bool ir_in_loop(const ir_function *function, ir_block_id block, ir_block_id header)
{
    const ir_block *loop = ir_block_at(function, header);
    return ir_block_at(function, block)->order - loop->order < loop->loop_size;
}

bool ir_runs_every_trip(const ir_function *function, ir_block_id block, ir_block_id header)
{
    ir_list predecessors = ir_block_at(function, header)->predecessors;
    arena_spend(function->arena, ir_list_count(function, predecessors));
    for (uint32_t i = 0; i < ir_list_count(function, predecessors); i++) {
        ir_block_id from = ir_list_items(function, predecessors)[i];
        if (ir_in_loop(function, from, header) && !ir_dominates(function, block, from))
            return false;
    }
    return true;
}
