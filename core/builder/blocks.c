/* Builds blocks and the edges between them, and keeps the builder's dominator tree as it goes. */
#include "core/builder/builder_state.h"
#include "core/builder/forwarding.h"
#include "core/builder/range.h"

static builder_block *state_of(const ir_builder *b, ir_block_id block)
{
    return &b->blocks.items[block];
}

ir_block_id ir_new_block(ir_builder *b, bool is_loop_header)
{
    ARENA_PUSH(b->scratch, b->blocks, ((builder_block){.is_loop_header = is_loop_header}));
    return ir_add_block(b->function);
}

ir_ref ir_add_parameter(ir_builder *b, ir_block_id id, ir_type type)
{
    ir_function *function = b->function;
    ir_block *block = ir_block_at(function, id);
    uint32_t count = ir_list_count(function, block->parameters);
    if (count == state_of(b, id)->parameter_capacity) {
        state_of(b, id)->parameter_capacity = count * 2 + 4;
        ir_list larger = ir_add_list(function, NULL, count * 2 + 4);
        memcpy(ir_list_items(function, larger), ir_list_items(function, block->parameters),
               count * sizeof(ir_ref));
        block->parameters = larger;
    }
    ir_ref parameter = builder_append(b, (ir_instruction){IR_PARAM, type, 0, id, count, 0});
    b->values.items[parameter].block = id;
    ir_list_items(function, block->parameters)[count] = parameter;
    function->words.items[block->parameters] = count + 1;
    return parameter;
}

ir_block_id ir_current_block(const ir_builder *b)
{
    return b->current;
}

static ir_block_id common_ancestor(const ir_builder *b, ir_block_id one, ir_block_id other)
{
    while (one != other) {
        arena_spend(b->scratch, 1);
        if (state_of(b, one)->depth > state_of(b, other)->depth)
            one = state_of(b, one)->parent;
        else
            other = state_of(b, other)->parent;
    }
    return one;
}

static void open_below(ir_builder *b, ir_block_id id, ir_block_id parent)
{
    arena *arena = b->scratch;
    if (b->current)
        arena_fail(arena, GRAFT_ERROR_MISUSE, "block %u is still open", b->current);
    if (ir_block_at(b->function, id)->first)
        arena_fail(arena, GRAFT_ERROR_MISUSE, "block %u was begun before", id);
    builder_block *block = state_of(b, id);
    block->parent = parent;
    block->depth = parent ? state_of(b, parent)->depth + 1 : 0;
    block->chain = id;
    block->first_event = b->events.count;
    if (block->depth >= b->ancestors.count)
        ARENA_RESERVE(arena, b->ancestors, block->depth + 1 - b->ancestors.count);
    for (ir_block_id above = id; above && !builder_dominates(b, above); above = state_of(b, above)->parent) {
        arena_spend(arena, 1);
        b->ancestors.items[state_of(b, above)->depth] = above;
    }
    b->ancestors.count = block->depth + 1;
    b->current = id;
    b->undecided = 0;
    b->write = state_of(b, parent)->write;
    ir_block_at(b->function, id)->first = b->function->count;
}

/* Opens a block below the blocks that have jumped to it so far. */
static void open_join(ir_builder *b, ir_block_id id)
{
    ir_block_id first = state_of(b, id)->first_predecessor, parent = first;
    for (ir_block_id from = first; from; from = state_of(b, from)->next_predecessor)
        parent = common_ancestor(b, parent, from);
    open_below(b, id, parent ? parent : id == IR_ENTRY ? 0 : IR_ENTRY);
    graft_aliases written = 0;
    for (ir_block_id from = first; from && written != GRAFT_ALIAS_ALL;
         from = state_of(b, from)->next_predecessor)
        written |= forwarding_written_between(b, b->write, state_of(b, from)->write);
    forwarding_note_write(b, written, 0);
}

void builder_begin_loop(ir_builder *b, ir_block_id block, ir_block_id dominator, graft_aliases writes)
{
    if (dominator)
        open_below(b, block, dominator);
    else
        open_join(b, block);
    forwarding_note_write(b, writes, 0);
}

void ir_begin(ir_builder *b, ir_block_id id)
{
    const builder_block *block = state_of(b, id);
    if (block->is_loop_header) {
        builder_begin_loop(b, id, IR_ENTRY, GRAFT_ALIAS_ALL);
        return;
    }
    if (block->parent) {
        open_below(b, id, block->parent);
    } else {
        open_join(b, id);
        if (!block->first_predecessor || state_of(b, block->first_predecessor)->next_predecessor)
            return;
    }
    state_of(b, id)->chain = state_of(b, block->parent)->chain;
    if (block->condition)
        range_learn(b, block->condition, block->outcome);
}

ir_block_id ir_begin_search(ir_builder *b)
{
    ir_block_id header = ir_new_block(b, true);
    ir_jump(b, header, NULL, 0);
    open_join(b, header);
    state_of(b, header)->is_search_header = true;
    state_of(b, header)->search_write = b->write;
    return header;
}

static void end_block(ir_builder *b, ir_instruction terminator)
{
    CORE_ASSERT(ir_has(terminator.op, IR_ENDS));
    ir_ref last = builder_append(b, terminator);
    ir_block_at(b->function, b->current)->last = last;
    state_of(b, b->current)->write = b->write;
    state_of(b, b->current)->end_event = b->events.count;
    b->current = 0;
}

static void insert_edge(ir_builder *b, ir_block_id to);

void ir_jump(ir_builder *b, ir_block_id to, const ir_ref *values, uint32_t count)
{
    ir_block_id from = b->current;
    if (ir_block_at(b->function, to)->first && !state_of(b, to)->is_loop_header)
        arena_fail(b->scratch, GRAFT_ERROR_MISUSE, "a jump back to block %u, which is no loop header", to);
    if (state_of(b, to)->is_search_header &&
        (!builder_dominates(b, to) || b->write != state_of(b, to)->search_write))
        arena_fail(b->scratch, GRAFT_ERROR_MISUSE, "the search at block %u writes, or has a second entry",
                   to);
    end_block(b, (ir_instruction){IR_JUMP, GRAFT_VOID, 0, ir_add_list(b->function, values, count), to, 0});
    state_of(b, from)->next_predecessor = state_of(b, to)->first_predecessor;
    state_of(b, to)->first_predecessor = from;
    if (state_of(b, to)->condition)
        insert_edge(b, to);
}

/* A successor of the current block, which will have no other predecessor. */
static ir_block_id new_edge(ir_builder *b, ir_ref condition, bool outcome)
{
    ir_block_id edge = ir_new_block(b, false);
    state_of(b, edge)->parent = b->current;
    state_of(b, edge)->condition = condition;
    state_of(b, edge)->outcome = outcome;
    return edge;
}

static void fill_edge(ir_builder *b, ir_block_id edge, ir_block_id to)
{
    ir_begin(b, edge);
    ir_jump(b, to, NULL, 0);
}

void ir_fork(ir_builder *b, ir_ref condition, unsigned odds, ir_block_id *if_true, ir_block_id *if_false)
{
    *if_true = new_edge(b, condition, true);
    *if_false = new_edge(b, condition, false);
    end_block(b, (ir_instruction){IR_BRANCH, GRAFT_VOID, odds, condition, *if_true, *if_false});
}

/* A block that a branch went straight to has gained another predecessor, so the branch needs an edge after
 * all. */
static void insert_edge(ir_builder *b, ir_block_id to)
{
    ir_block_id edge = ir_new_block(b, false);
    builder_block *target = state_of(b, to);
    ir_instruction *branch = ir_at(b->function, ir_block_at(b->function, target->parent)->last);
    *(target->outcome ? &branch->b : &branch->c) = edge;
    *state_of(b, edge) =
        (builder_block){.parent = target->parent, .condition = target->condition, .outcome = target->outcome};
    target->parent = target->condition = 0;
    fill_edge(b, edge, to);
}

/* The block itself if nothing else leads to it so far, else an edge to be filled. */
static ir_block_id branch_target(ir_builder *b, ir_block_id to, ir_ref condition, bool outcome)
{
    builder_block *target = state_of(b, to);
    if (target->parent || target->first_predecessor || target->is_loop_header ||
        ir_block_at(b->function, to)->first)
        return new_edge(b, condition, outcome);
    target->parent = b->current;
    target->condition = condition;
    target->outcome = outcome;
    return to;
}

void ir_branch(ir_builder *b, ir_ref condition, ir_block_id if_true, ir_block_id if_false, unsigned odds)
{
    ir_block_id true_edge = branch_target(b, if_true, condition, true),
                false_edge = branch_target(b, if_false, condition, false);
    end_block(b, (ir_instruction){IR_BRANCH, GRAFT_VOID, odds, condition, true_edge, false_edge});
    if (true_edge != if_true)
        fill_edge(b, true_edge, if_true);
    if (false_edge != if_false)
        fill_edge(b, false_edge, if_false);
}

static ir_block_id switch_edge(ir_builder *b, ir_block_id to)
{
    if (!state_of(b, to)->edge) {
        ir_block_id edge = new_edge(b, 0, false);
        state_of(b, to)->edge = edge;
    }
    return state_of(b, to)->edge;
}

ir_block_id ir_switch(ir_builder *b, ir_ref index, const ir_block_id *blocks, uint32_t count,
                      ir_block_id otherwise)
{
    ir_block_id from = b->current;
    ir_list edges = ir_add_list(b->function, NULL, count);
    for (uint32_t i = 0; i < count; i++)
        ir_list_items(b->function, edges)[i] = switch_edge(b, blocks[i]);
    end_block(b, (ir_instruction){IR_SWITCH, GRAFT_VOID, 0, index, edges, switch_edge(b, otherwise)});
    for (uint32_t i = 0; i <= count; i++) {
        ir_block_id to = i < count ? blocks[i] : otherwise, edge = state_of(b, to)->edge;
        state_of(b, to)->edge = 0;
        if (edge)
            fill_edge(b, edge, to);
    }
    return from;
}

void ir_weigh_case(ir_builder *b, ir_block_id from, uint32_t index, float share)
{
    ir_block_at(b->function, ir_successor(b->function, from, index))->share += share;
}

void ir_return(ir_builder *b, const ir_ref *values, uint32_t count)
{
    end_block(b, (ir_instruction){IR_RETURN, GRAFT_VOID, 0, ir_add_list(b->function, values, count), 0, 0});
}

void ir_tail_call(ir_builder *b, const ir_call_site *call)
{
    ir_list arguments = ir_add_list(b->function, call->arguments, call->argument_count);
    uint32_t helper = ir_add_helper(b->function, call->helper);
    end_block(b, (ir_instruction){IR_TAIL_CALL, GRAFT_VOID, 0, arguments, call->callee, helper});
}

void ir_exit(ir_builder *b, ir_ref snapshot, unsigned flags)
{
    end_block(b, (ir_instruction){IR_EXIT, GRAFT_VOID, flags, 0, snapshot, 0});
}

void ir_unreachable(ir_builder *b)
{
    end_block(b, (ir_instruction){.op = IR_UNREACHABLE});
}
