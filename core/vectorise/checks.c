/* Builds the checks that make the vector loop exact: enough iterations are left, no index wraps, no access
 * traps, and no store meets another stream's bytes within a trip. All of those are in 64 bits. */
#include "core/vectorise/checks.h"

static ir_ref wide(ir_builder *b, ir_ref value)
{
    return ir_convert(b, IR_ZEXT, GRAFT_I64, value);
}

static ir_ref emit_affine(const loop_emitter *e, const affine *form, ir_type type)
{
    ir_ref sum = ir_integer(e->b, type, form->constant);
    for (uint32_t i = 0; i < form->count; i++) {
        uint32_t number = e->l->numbers[form->terms[i]];
        ir_ref term = number && number <= e->l->parameter_count ? e->parameters[number - 1]
                                                                : ir_mapped(e->rewriter, form->terms[i]);
        sum = ir_op2(e->b, IR_ADD, ir_op2k(e->b, IR_MUL, term, form->scales[i]), sum);
    }
    return sum;
}

ir_ref emit_uniform(const loop_emitter *e, ir_ref old)
{
    const vector_loop *l = e->l;
    if (loop_is_invariant(l, old))
        return ir_mapped(e->rewriter, old);
    if (l->numbers[old] <= l->parameter_count)
        return e->parameters[l->numbers[old] - 1];
    return emit_affine(e, &loop_value_of(l, old)->form, ir_type_of(l->function, old));
}

/* At least this many iterations pass the test. */
static ir_ref iterations_within(const loop_emitter *e, const bound *limit)
{
    ir_builder *b = e->b;
    ir_ref left = emit_uniform(e, limit->left), none = ir_integer(b, GRAFT_I64, 0),
           all = ir_integer(b, GRAFT_I64, -1);
    if (!limit->op)
        return ir_op3(b, IR_SELECT, left, limit->is_negated ? none : all, limit->is_negated ? all : none);
    int64_t step = affine_of(e->l, limit->left).step;
    ir_ref right =
        limit->right ? emit_uniform(e, limit->right) : ir_integer(b, ir_type_of(ir_building(b), left), 0);
    ir_ref distance = step > 0 ? ir_op2(b, IR_SUB, right, left) : ir_op2(b, IR_SUB, left, right);
    ir_ref count = wide(b, ir_op2k(b, IR_UDIV, distance, step > 0 ? step : -step));
    return limit->op == IR_NE ? count : ir_op3(b, IR_SELECT, ir_op2(b, limit->op, left, right), count, none);
}

ir_ref count_trips(const loop_emitter *e)
{
    ir_ref iterations = ir_integer(e->b, GRAFT_I64, INT32_MAX);
    for (uint32_t i = 0; i < e->l->bound_count; i++)
        iterations = ir_op2(e->b, IR_UMIN, iterations_within(e, &e->l->bounds[i]), iterations);
    return ir_op2k(e->b, IR_SHR, iterations, __builtin_ctz(e->l->copies));
}

/* How many bytes a stream covers in all the trips. */
static ir_ref extent_of(const loop_emitter *e, const stream *s)
{
    int64_t stride = trip_bytes(e->l, s);
    return ir_op2k(e->b, IR_ADD, ir_op2k(e->b, IR_MUL, e->trips, stride), s->high - s->low - stride);
}

/* The lowest address that a stream covers in all the trips. */
static ir_ref lowest_address(const loop_emitter *e, uint32_t number)
{
    const stream *s = &e->l->streams[number];
    ir_ref later_trips = ir_op2k(e->b, IR_ADD, e->trips, -1);
    return ir_op2(e->b, IR_SUB, wide(e->b, e->starts[number]),
                  ir_op2k(e->b, IR_MUL, later_trips, s->form.step < 0 ? trip_bytes(e->l, s) : 0));
}

static ir_ref both(ir_builder *b, ir_ref one, ir_ref other)
{
    return ir_op2(b, IR_AND, one, other);
}

static ir_ref load_word(const loop_emitter *e, uint64_t address)
{
    ir_type word = e->l->function->pointer_type;
    ir_ref place = ir_op1(e->b, IR_ADDRESS, ir_integer(e->b, word, (int64_t)address));
    return wide(e->b, ir_load(e->b, word, place, 0, GRAFT_ALIAS_ALL, 0));
}

/* Finds where a stream starts, and whether it neither wraps nor traps. */
static ir_ref place_stream(loop_emitter *e, uint32_t number, mapped_range mapped)
{
    ir_builder *b = e->b;
    const stream *s = &e->l->streams[number];
    ir_ref start = emit_affine(e, &s->form, s->type), is_safe = ir_integer(b, GRAFT_I32, 1);
    if (s->base) {
        ir_ref travel = ir_op2k(b, IR_MUL, e->trips, trip_bytes(e->l, s));
        ir_ref highest = s->form.step < 0 ? wide(b, start) : ir_op2(b, IR_ADD, wide(b, start), travel);
        is_safe =
            ir_op2k(b, IR_ULE, ir_op2k(b, IR_ADD, highest, s->highest_k - s->form.constant), UINT32_MAX);
        if (s->form.step < 0)
            is_safe = both(b, is_safe, ir_op2(b, IR_ULE, travel, highest));
        start = ir_op2(b, IR_ADD, ir_mapped(e->rewriter, s->base), wide(b, start));
    }
    e->starts[number] = ir_op2k(b, IR_ADD, start, s->low - s->form.constant);
    if (!s->may_trap)
        return is_safe;
    ir_ref size = load_word(e, mapped.size),
           offset = ir_op2(b, IR_SUB, lowest_address(e, number), load_word(e, mapped.start));
    is_safe = both(b, is_safe, ir_op2(b, IR_ULE, offset, size));
    return both(b, is_safe, ir_op2(b, IR_ULE, ir_op2(b, IR_ADD, offset, extent_of(e, s)), size));
}

/* Whether a stream that only loads may start where one that stores does: it never reads what the trip has
 * written. */
static bool may_coincide(const vector_loop *l, uint32_t written, uint32_t read)
{
    int64_t shift = l->streams[written].low - l->streams[read].low;
    arena_spend(l->arena, (uint64_t)l->accesses.count * l->accesses.count);
    for (const access *store = l->accesses.items; store < l->accesses.items + l->accesses.count; store++)
        for (const access *load = store;
             store->stored && store->stream == written && load < l->accesses.items + l->accesses.count;
             load++)
            if (load->stream == read && accesses_overlap(store, load, shift))
                return false;
    return !l->streams[read].has_store;
}

/* Streams in step keep their distance, so only one trip's bytes need lie apart. */
static ir_ref lie_apart(const loop_emitter *e, uint32_t written, uint32_t other)
{
    ir_builder *b = e->b;
    const stream *one = &e->l->streams[written], *two = &e->l->streams[other];
    bool are_in_step = one->form.step == two->form.step;
    ir_ref own = are_in_step ? ir_integer(b, GRAFT_I64, one->high - one->low) : extent_of(e, one);
    ir_ref others = are_in_step ? ir_integer(b, GRAFT_I64, two->high - two->low) : extent_of(e, two);
    ir_ref distance = are_in_step ? ir_op2(b, IR_SUB, wide(b, e->starts[written]), wide(b, e->starts[other]))
                                  : ir_op2(b, IR_SUB, lowest_address(e, written), lowest_address(e, other));
    ir_ref is_apart = ir_op2(b, IR_UGE, ir_op2k(b, IR_ADD, ir_op2(b, IR_ADD, distance, own), -1),
                             ir_op2k(b, IR_ADD, ir_op2(b, IR_ADD, own, others), -1));
    return are_in_step && may_coincide(e->l, written, other)
               ? ir_op2(b, IR_OR, is_apart, ir_op2k(b, IR_EQ, distance, 0))
               : is_apart;
}

/* The members of a union are in different classes, and the order of their stores matters. */
static bool may_meet(const stream *written, const stream *other)
{
    return written->aliases & other->aliases || (written->is_union && other->is_union);
}

ir_ref check_streams(loop_emitter *e, mapped_range mapped)
{
    const vector_loop *l = e->l;
    ir_ref is_safe = ir_integer(e->b, GRAFT_I32, 1);
    for (uint32_t i = 0; i < l->stream_count; i++)
        is_safe = both(e->b, is_safe, place_stream(e, i, mapped));
    for (uint32_t i = 0; i < l->stream_count; i++)
        for (uint32_t k = 0; l->streams[i].has_store && k < l->stream_count; k++)
            if ((k > i || !l->streams[k].has_store) && may_meet(&l->streams[i], &l->streams[k]))
                is_safe = both(e->b, is_safe, lie_apart(e, i, k));
    return is_safe;
}
