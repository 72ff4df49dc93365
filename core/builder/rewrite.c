/* Replays a function's blocks in order. A block with one predecessor is merged into it, a branch whose
 * outcome is known is dropped, and a loop to be peeled is simply replayed twice. */
#include "core/builder/rewrite.h"
#include "core/builder/builder_state.h"
#include "core/builder/forwarding.h"
#include "core/builder/range.h"

/* A value that a peeled loop defines, in each copy, and later code uses. */
typedef struct escape {
    uint32_t variable;
    ir_block_id loop;
    ir_ref first_value; /* in the first copy */
    bool varies;
    ir_ref read; /* the latest read of the variable */
    ir_block_id read_in;
} escape;

typedef struct replay {
    ir_rewriter rewriter;
    const ir_pass *pass;
    ir_ref *values;
    ir_block_id *blocks; /* by old block: the new one, from the first edge to it until it is begun */
    ir_block_id *loops;  /* by old cycle target: the new one, once begun */
    ir_block_id *ends;   /* by old block: the new one in which it ended */
    escape **escapes;    /* by old value; NULL when nothing is peeled */
    ir_block_id peeling; /* the header of the loop being replayed twice */
    ir_ref last_snapshot;
    ir_block_id last_snapshot_block;
    ARENA_ARRAY(ir_ref) scratch; /* a stack of lists being made */
} replay;

static inline ir_ref mapped(replay *r, ir_ref old);

static unsigned parts_of(const replay *r, ir_type type, uint8_t parts[IR_MAX_PARTS])
{
    return r->pass->split ? r->pass->split(r->pass->user, type, parts) : 0;
}

static inline void push(replay *r, ir_ref value)
{
    ARENA_PUSH(r->rewriter.builder->scratch, r->scratch, value);
}

static void push_flattened(replay *r, ir_ref value)
{
    const ir_function *to = r->rewriter.to;
    ir_instruction instruction = *ir_at(to, value);
    if (instruction.op != IR_PARTS) {
        push(r, value);
        return;
    }
    for (uint32_t i = 0; i < ir_list_count(to, instruction.a); i++)
        push_flattened(r, ir_list_items(to, instruction.a)[i]);
}

/* A list of new values, which the next list overwrites. */
typedef struct value_list {
    const ir_ref *items;
    uint32_t count;
} value_list;

static value_list pop_list(replay *r, uint32_t start)
{
    value_list list = {r->scratch.items + start, r->scratch.count - start};
    r->scratch.count = start;
    return list;
}

static value_list map_list(replay *r, ir_list old, bool flatten)
{
    const ir_function *from = r->rewriter.from;
    uint32_t start = r->scratch.count;
    for (uint32_t i = 0; i < ir_list_count(from, old); i++) {
        ir_ref value = mapped(r, ir_list_items(from, old)[i]);
        if (flatten && r->rewriter.to->is_split)
            push_flattened(r, value);
        else
            push(r, value);
    }
    return pop_list(r, start);
}

static ir_ref map_constant(replay *r, ir_ref old)
{
    ir_builder *b = r->rewriter.builder;
    ir_type type = ir_type_of(r->rewriter.from, old);
    graft_bits bits = ir_constant_bits(r->rewriter.from, old);
    uint8_t types[IR_MAX_PARTS];
    ir_ref parts[IR_MAX_PARTS];
    unsigned count = parts_of(r, type, types);
    for (unsigned i = 0, offset = 0; i < count; offset += ir_types[types[i++]].size) {
        graft_bits part = {{0}};
        memcpy(&part, bits.bytes + offset, ir_types[types[i]].size);
        parts[i] = ir_constant(b, types[i], &part);
    }
    return count ? ir_parts(b, type, parts, count) : ir_constant(b, type, &bits);
}

static ir_ref map_escaped(replay *r, escape *escaped)
{
    ir_builder *b = r->rewriter.builder;
    if (!escaped->varies)
        return escaped->first_value;
    if (!escaped->read || !builder_dominates(b, escaped->read_in)) {
        escaped->read = ir_get_variable(b, escaped->variable);
        escaped->read_in = b->current;
    }
    return escaped->read;
}

static ir_ref map_slowly(replay *r, ir_ref old)
{
    ir_rewriter *rewriter = &r->rewriter;
    ir_builder *b = rewriter->builder;
    const ir_instruction *instruction = ir_at(rewriter->from, old);
    switch (instruction->op) {
    case IR_CONST: return r->values[old] ? r->values[old] : (r->values[old] = map_constant(r, old));
    case IR_STACK_SLOT:
        return r->values[old] ? r->values[old] : (r->values[old] = ir_stack_slot(b, instruction->a));
    case IR_PARTS: {
        value_list parts = map_list(r, instruction->a, true);
        return ir_parts(b, instruction->type, parts.items, parts.count);
    }
    case IR_SNAPSHOT:
        if (old != r->last_snapshot || b->current != r->last_snapshot_block) {
            value_list values = map_list(r, instruction->a, false);
            r->values[old] = ir_snapshot(b, ir_resume_point(instruction), values.items, values.count);
            r->last_snapshot = old;
            r->last_snapshot_block = b->current;
        }
        return r->values[old];
    default:
        if (r->escapes && r->escapes[old] && r->escapes[old]->loop != r->peeling)
            return map_escaped(r, r->escapes[old]);
        if (!r->values[old] && old && r->pass->deferred && r->pass->deferred[old])
            return ir_copy(rewriter, old);
        return r->values[old];
    }
}

static inline ir_ref mapped(replay *r, ir_ref old)
{
    bool is_plain =
        r->values[old] && ir_at(r->rewriter.from, old)->op != IR_SNAPSHOT && !(r->escapes && r->escapes[old]);
    return is_plain ? r->values[old] : map_slowly(r, old);
}

ir_ref ir_mapped(ir_rewriter *rewriter, ir_ref old)
{
    return mapped((replay *)rewriter, old);
}

void ir_map(ir_rewriter *rewriter, ir_ref old, ir_ref value)
{
    replay *r = (replay *)rewriter;
    escape *escaped = r->escapes ? r->escapes[old] : NULL;
    r->values[old] = value;
    if (!escaped)
        return;
    ir_set_variable(r->rewriter.builder, escaped->variable, value);
    if (!escaped->first_value)
        escaped->first_value = value;
    escaped->varies |= value != escaped->first_value;
}

ir_instruction ir_mapped_instruction(ir_rewriter *rewriter, ir_ref old)
{
    ir_instruction instruction = *ir_at(rewriter->from, old);
    unsigned operands = ir_ops[instruction.op].operands;
    if (operands & IR_VALUE_A)
        instruction.a = mapped((replay *)rewriter, instruction.a);
    if (operands & IR_VALUE_B)
        instruction.b = mapped((replay *)rewriter, instruction.b);
    if (operands & IR_VALUE_C)
        instruction.c = ir_mapped(rewriter, instruction.c);
    return instruction;
}

ir_ref ir_part(const ir_rewriter *rewriter, ir_ref parts, uint32_t index)
{
    return ir_list_items(rewriter->to, ir_at(rewriter->to, parts)->a)[index];
}

/* Takes one value's worth from a flat list, joining it if its type is split. */
static ir_ref take_value(replay *r, ir_type type, const ir_ref **flat)
{
    uint8_t types[IR_MAX_PARTS];
    unsigned count = parts_of(r, type, types);
    const ir_ref *first = *flat;
    *flat += count ? count : 1;
    return count ? ir_parts(r->rewriter.builder, type, first, count) : *first;
}

/* Calls with flat arguments, and returns the flat results for these unsplit types. */
static const ir_ref *call_flat(replay *r, ir_call_site call)
{
    arena *arena = r->rewriter.builder->scratch;
    if (r->pass->split) {
        uint8_t *types = arena_allocate(arena, (size_t)call.result_count * IR_MAX_PARTS);
        uint32_t count = 0;
        for (uint32_t i = 0; i < call.result_count; i++) {
            unsigned parts = parts_of(r, call.result_types[i], types + count);
            if (!parts)
                types[count++] = call.result_types[i];
            count += parts;
        }
        call.result_types = types;
        call.result_count = count;
    }
    ir_ref *results = ARENA_NEW(arena, ir_ref, call.result_count);
    ir_call_with(r->rewriter.builder, &call, results);
    return results;
}

ir_ref ir_call_split(ir_rewriter *rewriter, const graft_helper_info *helper, const ir_ref *arguments)
{
    replay *r = (replay *)rewriter;
    const graft_signature *signature = &helper->signature;
    uint32_t start = r->scratch.count;
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        push_flattened(r, arguments[i]);
    value_list flat = pop_list(r, start);
    const ir_ref *results = call_flat(
        r, (ir_call_site){helper, 0, flat.items, flat.count, signature->result_count, signature->results});
    return signature->result_count ? take_value(r, signature->results[0], &results) : 0;
}

static ir_call_site map_call(replay *r, const ir_instruction *call)
{
    ir_ref callee = ir_mapped(&r->rewriter, call->b);
    value_list arguments = map_list(r, call->a, true);
    return (ir_call_site){
        ir_helper_of(r->rewriter.from, call), callee, arguments.items, arguments.count, 0, NULL};
}

static void copy_call(replay *r, ir_ref old)
{
    const ir_function *from = r->rewriter.from;
    ir_call_site call = map_call(r, ir_at(from, old));
    uint8_t *types = arena_allocate(r->rewriter.builder->scratch, ir_at(from, old)->aux);
    call.result_count = ir_at(from, old)->aux;
    call.result_types = types;
    for (uint32_t i = 0; i < call.result_count; i++)
        types[i] = ir_type_of(from, old + 1 + i);
    const ir_ref *results = call_flat(r, call);
    for (uint32_t i = 0; i < call.result_count; i++)
        ir_map(&r->rewriter, old + 1 + i, take_value(r, types[i], &results));
}

ir_ref ir_copy(ir_rewriter *rewriter, ir_ref old)
{
    replay *r = (replay *)rewriter;
    ir_builder *b = rewriter->builder;
    const ir_instruction *instruction = ir_at(rewriter->from, old);
    ir_ref value = 0;
    switch (instruction->op) {
    case IR_CALL: copy_call(r, old); return 0;
    case IR_STORE: forwarding_store(b, ir_mapped_instruction(rewriter, old)); return 0;
    case IR_GUARD: {
        /* Most guards of a peeled loop are known to hold, and their snapshots need not be made. */
        ir_ref condition = ir_mapped(rewriter, instruction->a);
        if (ir_known_truth(b, condition) != 1 || (instruction->aux & GRAFT_PLANTED))
            ir_guard(b, condition, ir_mapped(rewriter, instruction->b), instruction->aux);
        return 0;
    }
    case IR_LOAD: value = forwarding_load(b, ir_mapped_instruction(rewriter, old)); break;
    default: value = ir_emit(b, ir_mapped_instruction(rewriter, old));
    }
    return r->values[old] = value;
}

static void add_parameters(replay *r, ir_block_id old, ir_block_id block)
{
    const ir_function *from = r->rewriter.from;
    ir_list parameters = ir_block_at(from, old)->parameters;
    for (uint32_t i = 0; i < ir_list_count(from, parameters); i++) {
        uint8_t types[IR_MAX_PARTS];
        ir_type type = ir_type_of(from, ir_list_items(from, parameters)[i]);
        unsigned count = parts_of(r, type, types);
        if (!count)
            ir_add_parameter(r->rewriter.builder, block, type);
        for (unsigned k = 0; k < count; k++)
            ir_add_parameter(r->rewriter.builder, block, types[k]);
    }
}

static void define_parameters(replay *r, ir_block_id old, const ir_ref *flat)
{
    const ir_function *from = r->rewriter.from;
    ir_list parameters = ir_block_at(from, old)->parameters;
    for (uint32_t i = 0; i < ir_list_count(from, parameters); i++) {
        ir_ref parameter = ir_list_items(from, parameters)[i];
        ir_map(&r->rewriter, parameter, take_value(r, ir_type_of(from, parameter), &flat));
    }
}

static ir_block_id block_for(replay *r, ir_block_id old)
{
    if (r->loops[old])
        return r->loops[old];
    if (!r->blocks[old]) {
        r->blocks[old] =
            ir_new_block(r->rewriter.builder, ir_block_at(r->rewriter.from, old)->is_cycle_target);
        add_parameters(r, old, r->blocks[old]);
    }
    return r->blocks[old];
}

void ir_jump_to_old(ir_rewriter *rewriter, ir_block_id old, const ir_ref *values, uint32_t count)
{
    ir_jump(rewriter->builder, block_for((replay *)rewriter, old), values, count);
}

/* Whether only one new edge will lead to an old block. The way out of a peeled loop is taken from both
 * copies. */
static bool has_one_edge(const replay *r, ir_block_id old)
{
    const ir_function *from = r->rewriter.from;
    const ir_block *block = ir_block_at(from, old);
    return ir_list_count(from, block->predecessors) == 1 && !block->is_cycle_target &&
           (!r->peeling || ir_in_loop(from, old, r->peeling));
}

/* These return the old block to go on with in the open new one, or 0. */

static ir_block_id copy_jump(replay *r, ir_block_id to, ir_list old_values)
{
    const ir_block *target = ir_block_at(r->rewriter.from, to);
    bool enters_loop = target->loop == to && !r->loops[to] && to != r->peeling;
    if (enters_loop && r->pass->before_loop)
        r->pass->before_loop(&r->rewriter, to);
    value_list values = map_list(r, old_values, true);
    if (enters_loop && r->pass->enter_loop) {
        ir_ref *entering =
            arena_copy(r->rewriter.builder->scratch, values.items, values.count * sizeof(ir_ref));
        r->pass->enter_loop(&r->rewriter, to, entering);
        values.items = entering;
    }
    if (has_one_edge(r, to)) {
        define_parameters(r, to, values.items);
        return to;
    }
    ir_jump_to_old(&r->rewriter, to, values.items, values.count);
    return 0;
}

static void attach_edge(replay *r, ir_block_id edge, ir_block_id old)
{
    if (has_one_edge(r, old)) {
        r->blocks[old] = edge;
        return;
    }
    ir_begin(r->rewriter.builder, edge);
    ir_jump_to_old(&r->rewriter, old, NULL, 0);
}

/* In an irreducible graph every edge stays, since a block that lost its early ones might be met too late. */
static ir_block_id copy_branch(replay *r, ir_block_id old, const ir_instruction *branch)
{
    ir_builder *b = r->rewriter.builder;
    ir_ref condition = ir_mapped(&r->rewriter, branch->a);
    int truth = r->rewriter.from->is_irreducible ? -1 : ir_known_truth(b, condition);
    if (truth >= 0)
        return copy_jump(r, truth ? branch->b : branch->c, 0);
    if (r->pass->visit_branch && !r->rewriter.from->is_irreducible &&
        r->pass->visit_branch(&r->rewriter, old))
        return 0;
    ir_block_id if_true, if_false;
    ir_fork(b, condition, branch->aux, &if_true, &if_false);
    attach_edge(r, if_true, branch->b);
    attach_edge(r, if_false, branch->c);
    return 0;
}

static ir_block_id copy_switch(replay *r, ir_block_id old, const ir_instruction *table)
{
    const ir_function *from = r->rewriter.from;
    ir_ref index = ir_mapped(&r->rewriter, table->a);
    if (ir_is_constant(r->rewriter.to, index) && !from->is_irreducible)
        return copy_jump(r, ir_successor(from, old, (uint32_t)ir_constant_value(r->rewriter.to, index)), 0);
    uint32_t start = r->scratch.count;
    for (uint32_t i = 0; i < ir_list_count(from, table->b); i++)
        push(r, block_for(r, ir_list_items(from, table->b)[i]));
    value_list blocks = pop_list(r, start);
    ir_block_id copy =
        ir_switch(r->rewriter.builder, index, blocks.items, blocks.count, block_for(r, table->c));
    for (uint32_t i = 0; i <= blocks.count; i++)
        ir_block_at(r->rewriter.to, ir_successor(r->rewriter.to, copy, i))->share =
            ir_block_at(from, ir_successor(from, old, i))->share;
    return 0;
}

static ir_block_id copy_terminator(replay *r, ir_block_id old, const ir_instruction *end)
{
    ir_builder *b = r->rewriter.builder;
    switch (end->op) {
    case IR_JUMP: return copy_jump(r, end->b, end->a);
    case IR_BRANCH: return copy_branch(r, old, end);
    case IR_SWITCH: return copy_switch(r, old, end);
    case IR_RETURN: {
        value_list results = map_list(r, end->a, true);
        ir_return(b, results.items, results.count);
        return 0;
    }
    case IR_TAIL_CALL: {
        ir_call_site call = map_call(r, end);
        ir_tail_call(b, &call);
        return 0;
    }
    case IR_EXIT: ir_exit(b, ir_mapped(&r->rewriter, end->b), end->aux); return 0;
    default: ir_unreachable(b); return 0;
    }
}

static bool always_fails(replay *r, const ir_instruction *guard)
{
    return guard->op == IR_GUARD && !r->rewriter.from->is_irreducible &&
           ir_known_truth(r->rewriter.builder, ir_mapped(&r->rewriter, guard->a)) == 0;
}

static ir_block_id copy_block(replay *r, ir_block_id old)
{
    const ir_function *from = r->rewriter.from;
    ir_builder *b = r->rewriter.builder;
    ir_ref last = ir_block_at(from, old)->last;
    for (ir_ref ref = ir_block_at(from, old)->first; ref < last; ref++) {
        const ir_instruction *instruction = ir_at(from, ref);
        if (ir_has(instruction->op, IR_UNPINNED) || instruction->op == IR_RESULT)
            continue;
        if (r->pass->deferred && r->pass->deferred[ref]) {
            r->values[ref] = 0;
            continue;
        }
        b->position = from->positions[ref];
        ir_ref value = 0;
        if (!r->pass->visit || !r->pass->visit(&r->rewriter, ref, &value)) {
            if (always_fails(r, instruction)) {
                ir_exit(b, ir_mapped(&r->rewriter, instruction->b), instruction->aux);
                return 0;
            }
            value = ir_copy(&r->rewriter, ref);
        }
        if (value)
            ir_map(&r->rewriter, ref, value);
    }
    b->position = from->positions[last];
    if (r->pass->before_end)
        r->pass->before_end(&r->rewriter, old);
    r->ends[old] = b->current;
    return copy_terminator(r, old, ir_at(from, last));
}

/* The parameters of a block that has all its predecessors: each one's only value, or itself with
 * their range. */
static const ir_ref *joined_parameters(replay *r, ir_block_id block)
{
    ir_builder *b = r->rewriter.builder;
    const ir_function *to = b->function;
    ir_list parameters = ir_block_at(to, block)->parameters;
    uint32_t start = r->scratch.count;
    for (uint32_t i = 0; i < ir_list_count(to, parameters); i++) {
        ir_ref parameter = ir_list_items(to, parameters)[i], only = 0;
        ir_range range = {INT64_MAX, INT64_MIN};
        for (ir_block_id from = b->blocks.items[block].first_predecessor; from;
             from = b->blocks.items[from].next_predecessor) {
            ir_ref given = ir_list_items(to, ir_at(to, ir_block_at(to, from)->last)->a)[i];
            only = !only || only == given ? given : parameter;
            range = range_union(range, b->values.items[given].range);
        }
        if (only)
            b->values.items[parameter].range = range;
        push(r, only ? only : parameter);
    }
    return pop_list(r, start).items;
}

static void bound_parameters(replay *r, ir_block_id old, ir_block_id header)
{
    ir_builder *b = r->rewriter.builder;
    const ir_function *from = r->rewriter.from, *to = b->function;
    ir_list parameters = ir_block_at(from, old)->parameters;
    for (uint32_t i = 0; i < ir_list_count(from, parameters); i++) {
        ir_ref parameter = ir_list_items(from, parameters)[i];
        ir_range entering = {INT64_MAX, INT64_MIN};
        if (!ir_is_integer(ir_type_of(from, parameter)))
            continue;
        for (ir_block_id above = b->blocks.items[header].first_predecessor; above;
             above = b->blocks.items[above].next_predecessor) {
            ir_ref given = ir_list_items(to, ir_at(to, ir_block_at(to, above)->last)->a)[i];
            entering = range_union(entering, range_of(b, given));
        }
        b->values.items[ir_list_items(to, ir_block_at(to, header)->parameters)[i]].range =
            r->pass->range_in_loop(from, parameter, entering);
    }
}

static void begin_block(replay *r, ir_block_id old, bool is_peeled_copy)
{
    const ir_function *from = r->rewriter.from;
    ir_builder *b = r->rewriter.builder;
    ir_block_id block = r->blocks[old];
    r->blocks[old] = 0;
    if (!ir_block_at(from, old)->is_cycle_target || is_peeled_copy) {
        b->blocks.items[block].is_loop_header = false;
        ir_begin(b, block);
        define_parameters(r, old, joined_parameters(r, block));
        return;
    }
    r->loops[old] = block;
    if (from->is_irreducible)
        builder_begin_loop(b, block, r->ends[ir_block_at(from, old)->dominator], GRAFT_ALIAS_ALL);
    else
        builder_begin_loop(b, block, 0,
                           b->flags & IR_BUILD_MEMORY ? forwarding_written_in_loop(from, old)
                                                      : GRAFT_ALIAS_ALL);
    if (r->pass->range_in_loop && !from->is_irreducible)
        bound_parameters(r, old, block);
    define_parameters(r, old, ir_list_items(b->function, ir_block_at(b->function, block)->parameters));
}

static void copy_if_reached(replay *r, ir_block_id old)
{
    if (!r->blocks[old])
        return;
    begin_block(r, old, false);
    while (old)
        old = copy_block(r, old);
}

static void jump_with_parameters(replay *r, ir_block_id old, ir_block_id to)
{
    value_list values = map_list(r, ir_block_at(r->rewriter.from, old)->parameters, false);
    ir_jump(r->rewriter.builder, to, values.items, values.count);
}

/* The first copy's back edges lead to the checks, and these to either copy's header. */
static void check_version(replay *r, ir_block_id header, ir_block_id first_copy)
{
    ir_builder *b = r->rewriter.builder;
    ir_block_id otherwise = ir_new_block(b, false);
    begin_block(r, header, true);
    r->pass->check_version(&r->rewriter, header, otherwise);
    jump_with_parameters(r, header, block_for(r, header));
    if (!b->blocks.items[otherwise].first_predecessor)
        return;
    ir_begin(b, otherwise);
    jump_with_parameters(r, header, first_copy);
}

static void copy_loop(replay *r, ir_block_id header, bool is_first_copy)
{
    const ir_function *from = r->rewriter.from;
    const ir_block *loop = ir_block_at(from, header);
    const ir_block_id *blocks = &from->order.items[loop->order - 1];
    if (!r->blocks[header])
        return;
    for (uint32_t i = 1; i < loop->loop_size; i++)
        r->loops[blocks[i]] = 0;
    begin_block(r, header, is_first_copy && r->pass->peeled[header] == IR_PEELED);
    if (is_first_copy)
        r->loops[header] = 0;
    for (ir_block_id old = header; old;)
        old = copy_block(r, old);
    for (uint32_t i = 1; i < loop->loop_size; i++)
        copy_if_reached(r, blocks[i]);
}

static void peel(replay *r, ir_block_id header)
{
    ir_block_id first_copy = r->blocks[header];
    r->peeling = header;
    copy_loop(r, header, true);
    if (r->blocks[header] && r->pass->peeled[header] == IR_VERSIONED)
        check_version(r, header, first_copy);
    copy_loop(r, header, false);
    r->peeling = 0;
}

static void note_escapes(replay *r, const ir_block_id *defining_loop, ir_ref user, ir_block_id loop)
{
    const ir_function *from = r->rewriter.from;
    ir_instruction *instruction = ir_at(from, user);
    for (uint32_t i = 0, count = ir_operand_count(from, instruction); i < count; i++) {
        ir_ref used = *ir_operand(from, instruction, i);
        if (ir_at(from, used)->op == IR_SNAPSHOT) {
            note_escapes(r, defining_loop, used, loop);
        } else if (defining_loop[used] && defining_loop[used] != loop && !r->escapes[used]) {
            r->escapes[used] = ARENA_NEW(r->rewriter.builder->scratch, escape, 1);
            r->escapes[used]->variable = ir_new_variable(r->rewriter.builder, ir_type_of(from, used));
            r->escapes[used]->loop = defining_loop[used];
        }
    }
}

static void find_escapes(replay *r)
{
    const ir_function *from = r->rewriter.from;
    ir_block_id *defining_loop = ARENA_NEW(r->rewriter.builder->scratch, ir_block_id, from->count);
    r->escapes = ARENA_NEW(r->rewriter.builder->scratch, escape *, from->count);
    ir_block_id loop = 0;
    for (uint32_t i = 0; i < from->order.count; i++) {
        ir_block_id id = from->order.items[i];
        const ir_block *block = ir_block_at(from, id);
        loop = r->pass->peeled[id] ? id : loop && ir_in_loop(from, id, loop) ? loop : 0;
        for (uint32_t k = 0; k < ir_list_count(from, block->parameters); k++)
            defining_loop[ir_list_items(from, block->parameters)[k]] = loop;
        IR_EACH (from, from->order.items[i], ref) {
            defining_loop[ref] = loop;
            note_escapes(r, defining_loop, ref, loop);
        }
    }
}

/* An empty function like `from`, with the same alias sets so that accesses keep their `aux`. */
static ir_function *function_like(const ir_function *from)
{
    arena *arena = from->arena;
    ir_function *to = ir_function_new(arena, from->name, &from->signature, from->pointer_type);
    to->no_vector_nan = from->no_vector_nan;
    to->is_disposable = from->is_disposable;
    to->cse_limit = from->cse_limit;
    to->fold_hook = from->fold_hook;
    to->fold_user = from->fold_user;
    to->alias_sets.items =
        arena_copy(arena, from->alias_sets.items, from->alias_sets.count * sizeof(graft_aliases));
    to->alias_sets.count = to->alias_sets.capacity = from->alias_sets.count;
    ir_reserve(to, from->count + from->count / 8);
    ARENA_RESERVE(arena, to->blocks, from->order.count + 1);
    ARENA_RESERVE(arena, to->words, from->words.count);
    return to;
}

ir_function *ir_rewrite(const ir_function *from, const ir_pass *pass)
{
    arena *arena = arena_borrow(from->arena);
    if (from->is_disposable)
        arena_seal(from->arena);
    ir_function *to = function_like(from);
    replay r = {.rewriter = {from, to, ir_builder_new(to, pass->build_flags), pass->user},
                .pass = pass,
                .values = ARENA_NEW(arena, ir_ref, from->count),
                .blocks = ARENA_NEW(arena, ir_block_id, from->blocks.count),
                .loops = ARENA_NEW(arena, ir_block_id, from->blocks.count),
                .ends = ARENA_NEW(arena, ir_block_id, from->blocks.count)};
    to->is_split = from->is_split || pass->split;
    ARENA_RESERVE(arena, r.scratch, 64);
    if (pass->peeled)
        find_escapes(&r);
    add_parameters(&r, IR_ENTRY, IR_ENTRY);
    define_parameters(&r, IR_ENTRY, ir_list_items(to, ir_block_at(to, IR_ENTRY)->parameters));
    for (ir_block_id old = IR_ENTRY; old;)
        old = copy_block(&r, old);
    for (uint32_t i = 1; i < from->order.count; i++) {
        ir_block_id old = from->order.items[i];
        if (pass->peeled && pass->peeled[old])
            peel(&r, old);
        else
            copy_if_reached(&r, old);
    }
    if (pass->finish)
        pass->finish(&r.rewriter);
    arena_drop_sealed(to->arena);
    ir_builder_finish(r.rewriter.builder);
    arena_give_back(arena);
    ir_clean(to);
    return to;
}
