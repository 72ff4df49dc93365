/* Runs the loop's body symbolically, several times over, with both sides of each branch inside it
 * (if-conversion). A trip does all its loads before its stores, so a load of what the trip has stored takes
 * that value. */
#include "core/vectorise/loop.h"

enum { MAX_ACCESSES = 256 };

typedef struct unroller {
    vector_loop *l;
    uint32_t copy;
    node_id *nodes;      /* by the index of a value, in this copy */
    node_id *predicates; /* by a block's index in the loop: a mask, or 0 if it always runs */
} unroller;

static ir_range range_of_invariant(const ir_function *function, ir_ref ref)
{
    const ir_instruction *made = ir_at(function, ref);
    if (made->op == IR_ZEXT)
        return (ir_range){0, (int64_t)ir_lane_mask(ir_type_of(function, made->a))};
    if (made->op == IR_SEXT)
        return range_of_type(ir_type_of(function, made->a));
    if (made->op == IR_AND && ir_is_constant(function, made->b) && ir_constant_value(function, made->b) >= 0)
        return (ir_range){0, ir_constant_value(function, made->b)};
    return ir_is_comparison(made->op) ? (ir_range){0, 1} : range_of_type(made->type);
}

static node_id uniform(vector_loop *l, ir_ref ref, uint16_t carried)
{
    return node_leaf(l, (node){IR_PARAM, ir_type_of(l->function, ref), carried, .a = ref,
                               .range = range_of_invariant(l->function, ref)});
}

/* As the first value with the same terms, plus a constant, so that i, i + 1 and so on pack together. */
static node_id induction_node(const unroller *u, const loop_value *value)
{
    vector_loop *l = u->l;
    const loop_value *first = l->values.items;
    ir_type type = ir_type_of(l->function, value->ref);
    while (first->class != VALUE_INDUCTION || !affine_terms_agree(&first->form, &value->form))
        first++;
    arena_spend(l->arena, l->values.count);
    uint64_t distance = (uint64_t)value->form.constant - (uint64_t)first->form.constant +
                        u->copy * (uint64_t)value->form.step;
    node_id start = uniform(l, first->ref, 0);
    return node_operation(l, IR_ADD, type, start, node_constant(l, type, (int64_t)distance));
}

static node_id compute(unroller *u, ir_ref ref);

/* Pure values are made on demand, which leaves addresses and bounds out. */
static node_id node_of(unroller *u, ir_ref ref)
{
    vector_loop *l = u->l;
    const loop_value *value = loop_value_of(l, ref);
    l->is_refused |= ir_is_vector(ir_type_of(l->function, ref));
    if (l->is_refused || !ref)
        return 0;
    if (ir_is_constant(l->function, ref))
        return node_constant(l, ir_type_of(l->function, ref), ir_constant_value(l->function, ref));
    if (loop_is_invariant(l, ref))
        return uniform(l, ref, 0);
    node_id *known = &u->nodes[l->numbers[ref] - 1];
    return *known ? *known
                  : (*known = value->class == VALUE_INDUCTION ? induction_node(u, value) : compute(u, ref));
}

static node_id compute(unroller *u, ir_ref ref)
{
    vector_loop *l = u->l;
    const ir_instruction *instruction = ir_at(l->function, ref);
    unsigned form = ir_ops[instruction->op].form;
    l->is_refused |= form != IR_FORM_UNARY && form != IR_FORM_CONVERT && form != IR_FORM_BINARY &&
                     form != IR_FORM_SHIFT && form != IR_FORM_SELECT && !ir_is_comparison(instruction->op);
    if (l->is_refused)
        return 0;
    node_id a = node_of(u, instruction->a), b = node_of(u, instruction->b);
    if (form == IR_FORM_SELECT) {
        node_id mask = node_mask(l, a);
        return node_select(l, mask, b, node_of(u, instruction->c));
    }
    if (!ir_is_comparison(instruction->op))
        return node_operation(l, instruction->op, instruction->type, a, b);
    node_id mask = node_operation(l, instruction->op, GRAFT_I64, a, b);
    return node_operation(l, IR_NEG, GRAFT_I32, node_operation(l, IR_TRUNC, GRAFT_I32, mask, 0), 0);
}

/* What the bytes hold at this point of the trip. */
static node_id content_of(vector_loop *l, access place)
{
    for (uint32_t i = l->accesses.count; i-- > 0;) {
        const access *earlier = &l->accesses.items[i];
        if (!earlier->stored || earlier->stream != place.stream ||
            earlier->position >= place.position + ir_types[place.type].size ||
            place.position >= earlier->position + ir_types[earlier->type].size)
            continue;
        l->is_refused |= earlier->position != place.position || earlier->type != place.type;
        return earlier->stored;
    }
    return node_leaf(l, (node){IR_LOAD, place.type, .a = place.stream, .value = place.position,
                               .range = range_of_type(place.type)});
}

static void run_access(unroller *u, ir_ref ref, node_id predicate)
{
    vector_loop *l = u->l;
    const ir_instruction *instruction = ir_at(l->function, ref);
    const loop_value *value = loop_value_of(l, ref);
    bool is_store = instruction->op == IR_STORE;
    access own = {value->stream, value->position + u->copy * l->streams[value->stream].form.step,
                  ir_type_of(l->function, is_store ? instruction->b : ref),
                  is_store ? node_of(u, instruction->b) : 0};
    if (!is_store)
        u->nodes[l->numbers[ref] - 1] = content_of(l, own);
    else if (predicate)
        own.stored = node_select(l, predicate, own.stored, content_of(l, own));
    l->is_refused |= l->accesses.count == MAX_ACCESSES;
    ARENA_PUSH(l->arena, l->accesses, own);
}

static node_id *predicate_of(const unroller *u, ir_block_id block)
{
    const ir_function *function = u->l->function;
    return &u->predicates[ir_block_at(function, block)->order - ir_block_at(function, u->l->header)->order];
}

static node_id edge_predicate(unroller *u, ir_block_id from, ir_block_id to)
{
    vector_loop *l = u->l;
    const ir_instruction *end = ir_at(l->function, ir_block_at(l->function, from)->last);
    node_id before = *predicate_of(u, from);
    if (end->op != IR_BRANCH || !ir_in_loop(l->function, to == end->b ? end->c : end->b, l->header))
        return before;
    node_id mask = node_mask(l, node_of(u, end->a));
    mask = to == end->b ? mask : node_operation(l, IR_NOT, GRAFT_I64, mask, 0);
    return before ? node_operation(l, IR_AND, GRAFT_I64, before, mask) : mask;
}

static void merge_edges(unroller *u, ir_block_id id)
{
    vector_loop *l = u->l;
    const ir_function *function = l->function;
    const ir_block *block = ir_block_at(function, id);
    node_id reached = 0;
    bool always_runs = ir_dominates(function, id, l->latch);
    for (uint32_t i = 0; i < ir_list_count(function, block->predecessors); i++) {
        ir_block_id from = ir_list_items(function, block->predecessors)[i];
        node_id taken = edge_predicate(u, from, id);
        for (uint32_t k = 0; k < ir_list_count(function, block->parameters); k++) {
            node_id given =
                node_of(u, ir_list_items(function, ir_at(function, ir_block_at(function, from)->last)->a)[k]);
            node_id *joined = &u->nodes[l->numbers[ir_list_items(function, block->parameters)[k]] - 1];
            *joined = i && taken ? node_select(l, taken, given, *joined) : given;
        }
        always_runs |= !taken;
        if (!always_runs)
            reached = reached ? node_operation(l, IR_OR, GRAFT_I64, reached, taken) : taken;
    }
    *predicate_of(u, id) = always_runs ? 0 : reached;
}

static void run_condition(unroller *u, condition *own)
{
    vector_loop *l = u->l;
    node_id holds = node_mask(l, node_of(u, own->test)), reached = *predicate_of(u, own->block);
    if (own->is_negated)
        holds = node_operation(l, IR_NOT, GRAFT_I64, holds, 0);
    own->holds[u->copy] =
        reached ? node_operation(l, IR_OR, GRAFT_I64, holds, node_operation(l, IR_NOT, GRAFT_I64, reached, 0))
                : holds;
}

static void run_copy(unroller *u)
{
    vector_loop *l = u->l;
    const ir_function *function = l->function;
    memset(u->nodes, 0, l->values.count * sizeof *u->nodes);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        u->nodes[i] = l->carried[i].next;
    for (uint32_t i = 0; i < ir_block_at(function, l->header)->loop_size; i++) {
        if (i)
            merge_edges(u, loop_block(l, i));
        IR_EACH (function, loop_block(l, i), ref)
            if ((ir_at(function, ref)->op == IR_LOAD || ir_at(function, ref)->op == IR_STORE) &&
                ref != l->poll && !l->is_refused)
                run_access(u, ref, u->predicates[i]);
    }
    for (uint32_t i = 0; i < l->condition_count; i++)
        run_condition(u, &l->conditions[i]);
    const ir_ref *next = ir_list_items(function, ir_at(function, ir_block_at(function, l->latch)->last)->a);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        if (l->carried[i].next)
            l->carried[i].next = node_of(u, next[i]);
}

void unroll_loop(vector_loop *l)
{
    unroller u = {l, 0, ARENA_NEW(l->arena, node_id, l->values.count),
                  ARENA_NEW(l->arena, node_id, ir_block_at(l->function, l->header)->loop_size)};
    nodes_begin(l);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        if (l->values.items[i].class == VALUE_VARIES)
            l->carried[i].next = uniform(l, l->values.items[i].ref, (uint16_t)(1u << i));
    for (; u.copy < l->copies && !l->is_refused; u.copy++)
        run_copy(&u);
    extend_streams_to_trip(l);
}
