/* Builds the vector loop, behind the checks that make it exact: enough iterations are left, no index wraps,
 * no access traps, and no store meets another stream's bytes within a trip. All of those are in 64 bits. */
#include "core/vectorise/loop.h"

enum { FEWEST_TRIPS = 2, TRIP_ODDS = 700 };

typedef struct loop_emitter {
    const vector_loop *l;
    ir_rewriter *rewriter;
    ir_builder *b;
    ir_ref
        parameters[MAX_CARRIED]; /* the old header's, at the builder's place; a reduction's partial results */
    ir_ref starts[MAX_STREAMS];  /* the address of each one's first byte */
    ir_ref offsets[MAX_STREAMS]; /* from there, in this trip */
    ir_ref *packs;
    ir_ref trips;
} loop_emitter;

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

/* What an invariant, an induction variable or a header's parameter is at the start of the trip. */
static ir_ref emit_uniform(const loop_emitter *e, ir_ref old)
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

static ir_ref count_trips(const loop_emitter *e)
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
    return wide(e->b, ir_load(e->b, word, ir_integer(e->b, word, (int64_t)address), 0, GRAFT_ALIAS_ALL, 0));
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
            if (load->stream == read &&
                load->position + shift < store->position + ir_types[store->type].size &&
                store->position < load->position + shift + ir_types[load->type].size)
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

static ir_ref check_streams(loop_emitter *e, mapped_range mapped)
{
    const vector_loop *l = e->l;
    ir_ref is_safe = ir_integer(e->b, GRAFT_I32, 1);
    for (uint32_t i = 0; i < l->stream_count; i++)
        is_safe = both(e->b, is_safe, place_stream(e, i, mapped));
    for (uint32_t i = 0; i < l->stream_count; i++)
        for (uint32_t k = 0; l->streams[i].has_store && k < l->stream_count; k++)
            if ((k > i || !l->streams[k].has_store) && l->streams[i].aliases & l->streams[k].aliases)
                is_safe = both(e->b, is_safe, lie_apart(e, i, k));
    return is_safe;
}

static ir_ref address_in(const loop_emitter *e, uint32_t number)
{
    return ir_op2(e->b, IR_ADD, e->starts[number], e->offsets[number]);
}

static ir_ref as_type(const loop_emitter *e, pack_id id, ir_type type)
{
    return id ? ir_convert(e->b, IR_BITCAST, type, e->packs[id]) : 0;
}

static ir_ref emit_pack(const loop_emitter *e, const pack *made)
{
    ir_builder *b = e->b;
    const vector_loop *l = e->l;
    if (made->op == IR_CONST)
        return ir_constant(b, made->type, &made->bits);
    if (made->op == IR_SPLAT) {
        ir_ref scalar = emit_uniform(e, node_at(l, made->a)->a);
        return ir_convert(b, IR_SPLAT, made->type, ir_convert(b, IR_TRUNC, ir_lane_type(made->type), scalar));
    }
    if (made->op == IR_LOAD) {
        const stream *s = &l->streams[made->a];
        ir_ref loaded = ir_load(b, made->type, address_in(e, made->a), (int32_t)(made->position - s->low),
                                s->aliases, GRAFT_UNALIGNED);
        return ir_is_vector(made->type) ? loaded : ir_convert(b, IR_SPLAT, ir_vector_of(made->type), loaded);
    }
    ir_instruction operation = {made->op, made->type, .a = as_type(e, made->a, made->operand_type)};
    if (ir_ops[made->op].form == IR_FORM_SHIFT) {
        const node *count = node_at(l, made->b);
        ir_ref scalar =
            count->op == IR_CONST ? ir_integer(b, GRAFT_I32, count->value) : emit_uniform(e, count->a);
        operation.b = ir_convert(b, ir_type_of(ir_building(b), scalar) < GRAFT_I32 ? IR_ZEXT : IR_TRUNC,
                                 GRAFT_I32, scalar);
    } else {
        operation.b = as_type(e, made->b, made->operand_type);
        operation.c = made->op == IR_SHUFFLE ? ir_constant(b, GRAFT_I8X16, &made->bits)
                                             : as_type(e, made->c, made->operand_type);
    }
    return ir_emit(b, operation);
}

static bool is_invariant_pack(const vector_loop *l, const pack *made)
{
    return made->op == IR_CONST || (made->op == IR_SPLAT && loop_is_invariant(l, node_at(l, made->a)->a));
}

static void emit_packs(const loop_emitter *e, bool invariant_ones)
{
    for (pack_id id = 1; id < e->l->packs.count; id++)
        if (is_invariant_pack(e->l, &e->l->packs.items[id]) == invariant_ones)
            e->packs[id] = emit_pack(e, &e->l->packs.items[id]);
}

static ir_type type_of_parameter(const vector_loop *l, uint32_t index)
{
    return ir_type_of(l->function, l->values.items[index].ref);
}

static ir_ref after_trip(const loop_emitter *e, uint32_t index)
{
    const vector_loop *l = e->l;
    const carried_value *carried = &l->carried[index];
    ir_ref packed = carried->next ? as_type(e, carried->packed, ir_vector_of(carried->lane_type)) : 0;
    if (!carried->next)
        return ir_op2k(e->b, IR_ADD, e->parameters[index],
                       (int64_t)(l->copies * (uint64_t)l->values.items[index].form.step));
    return carried->reduction ? ir_op2(e->b, reduction_in_lanes(carried), e->parameters[index], packed)
                              : ir_op2k(e->b, IR_EXTRACT_LANE, packed, 0);
}

/* Streams in step share an offset. Returns the first that moves as this one does. */
static uint32_t leader_of(const vector_loop *l, uint32_t number)
{
    uint32_t first = 0;
    while (l->streams[first].form.step != l->streams[number].form.step)
        first++;
    return first;
}

/* The header's parameters are the old one's, then an offset for each stream. Leaves the builder after the
 * loop, with `values` as they are there. */
static void emit_trips(loop_emitter *e, ir_ref *values)
{
    ir_builder *b = e->b;
    const vector_loop *l = e->l;
    ir_type word = l->function->pointer_type;
    uint32_t count = l->parameter_count + l->stream_count, counter = 0;
    while (!l->streams[counter].form.step)
        counter++;
    ir_ref end = ir_convert(b, IR_TRUNC, word,
                            ir_op2k(b, IR_MUL, e->trips, l->copies * l->streams[counter].form.step));
    ir_block_id header = ir_new_block(b, true), again, done;
    for (uint32_t i = 0; i < l->parameter_count; i++)
        e->parameters[i] = ir_add_parameter(b, header, ir_type_of(ir_building(b), values[i]));
    for (uint32_t i = 0; i < l->stream_count; i++) {
        values[l->parameter_count + i] = ir_integer(b, word, 0);
        e->offsets[i] = ir_add_parameter(b, header, word);
        e->offsets[i] = e->offsets[leader_of(l, i)];
    }
    ir_jump(b, header, values, count);
    builder_begin_loop(b, header, 0, GRAFT_ALIAS_ALL);
    if (l->poll) {
        ir_set_position(b, l->function->positions[l->poll]);
        ir_copy(e->rewriter, l->poll);
    }
    emit_packs(e, false);
    for (const pack_store *store = l->stores.items; store < l->stores.items + l->stores.count; store++) {
        const stream *s = &l->streams[store->stream];
        ir_store(b, address_in(e, store->stream), (int32_t)(store->position - s->low), e->packs[store->value],
                 s->aliases, GRAFT_UNALIGNED);
    }
    for (uint32_t i = 0; i < l->parameter_count; i++)
        values[i] = after_trip(e, i);
    for (uint32_t i = 0; i < l->stream_count; i++)
        values[l->parameter_count + i] =
            ir_op2k(b, IR_ADD, e->offsets[i], l->copies * l->streams[i].form.step);
    ir_fork(b, ir_op2(b, IR_NE, values[l->parameter_count + counter], end), GRAFT_ODDS_UNKNOWN, &again,
            &done);
    ir_begin(b, again);
    ir_jump(b, header, values, count);
    ir_begin(b, done);
}

static ir_ref join_lanes(ir_builder *b, ir_op op, ir_ref vector)
{
    ir_type type = ir_type_of(ir_building(b), vector);
    for (unsigned bytes = VECTOR_BYTES / 2; bytes >= ir_types[ir_lane_type(type)].size; bytes /= 2) {
        graft_bits mask;
        for (unsigned i = 0; i < VECTOR_BYTES; i++)
            mask.bytes[i] = (uint8_t)(i ^ bytes);
        ir_ref same = ir_convert(b, IR_BITCAST, GRAFT_I8X16, vector);
        ir_ref swapped = ir_op3(b, IR_SHUFFLE, same, same, ir_constant(b, GRAFT_I8X16, &mask));
        vector = ir_op2(b, op, vector, ir_convert(b, IR_BITCAST, type, swapped));
    }
    return ir_op2k(b, IR_EXTRACT_LANE, vector, 0);
}

static ir_ref finish_reduction(ir_builder *b, const carried_value *carried, ir_ref before, ir_ref partial)
{
    ir_type type = ir_type_of(ir_building(b), before);
    ir_ref joined =
        ir_convert(b, carried->extension, type, join_lanes(b, reduction_in_lanes(carried), partial));
    if (!carried->view) {
        ir_ref result = ir_op2(b, carried->reduction, before, joined);
        return carried->mask ? ir_op2k(b, IR_AND, result, carried->mask) : result;
    }
    ir_ref low_bits =
        ir_convert(b, IR_TRUNC, magnitude_of(carried->view) == 8 ? GRAFT_I8 : GRAFT_I16, before);
    ir_ref seen = ir_convert(b, carried->view < 0 ? IR_SEXT : IR_ZEXT, type, low_bits);
    ir_ref extreme = ir_op2(b, carried->reduction, seen, joined);
    return ir_op3(b, IR_SELECT, ir_op2(b, IR_EQ, extreme, seen), before, extreme);
}

/* An induction variable is worked out afresh, so that the loop need not count it. */
static ir_ref after_all_trips(const loop_emitter *e, uint32_t index, ir_ref before, ir_ref last)
{
    const vector_loop *l = e->l;
    const carried_value *carried = &l->carried[index];
    ir_type type = type_of_parameter(l, index);
    if (!carried->next) {
        ir_ref trips = ir_convert(e->b, IR_TRUNC, type, e->trips);
        return ir_op2(
            e->b, IR_ADD, before,
            ir_op2k(e->b, IR_MUL, trips, (int64_t)(l->copies * (uint64_t)l->values.items[index].form.step)));
    }
    return carried->reduction ? finish_reduction(e->b, carried, before, last) : last;
}

static void unless_skip(const loop_emitter *e, ir_ref condition, unsigned odds, ir_block_id scalar)
{
    ir_block_id holds, fails;
    ir_fork(e->b, condition, odds, &holds, &fails);
    ir_begin(e->b, fails);
    ir_jump(e->b, scalar, e->parameters, e->l->parameter_count);
    ir_begin(e->b, holds);
}

bool emit_vector_loop(const vector_loop *l, ir_rewriter *rewriter, mapped_range mapped, ir_ref *entering)
{
    ir_builder *b = rewriter->builder;
    loop_emitter e = {l, rewriter, b, .packs = ARENA_NEW(l->arena, ir_ref, l->packs.count)};
    ir_ref values[MAX_CARRIED + MAX_STREAMS], joined[MAX_CARRIED];
    for (uint32_t i = 0; i < l->parameter_count; i++)
        e.parameters[i] = values[i] = entering[i];
    for (const loop_value *value = l->values.items; value < l->values.items + l->values.count; value++)
        if (value->class == VALUE_INVARIANT)
            ir_copy(rewriter, value->ref);
    e.trips = count_trips(&e);
    ir_ref is_long = ir_op2k(b, IR_UGE, e.trips, FEWEST_TRIPS);
    if (ir_known_truth(b, is_long) == 0)
        return false;
    ir_block_id scalar = ir_new_block(b, false);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        joined[i] = ir_add_parameter(b, scalar, type_of_parameter(l, i));
    unless_skip(&e, is_long, TRIP_ODDS, scalar);
    unless_skip(&e, check_streams(&e, mapped), GRAFT_LIKELY - 50, scalar);
    emit_packs(&e, true);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        if (l->carried[i].reduction)
            values[i] =
                ir_integer(b, ir_vector_of(l->carried[i].lane_type),
                           reduction_identity(reduction_in_lanes(&l->carried[i]), l->carried[i].lane_type));
    emit_trips(&e, values);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        values[i] = after_all_trips(&e, i, entering[i], values[i]);
    ir_jump(b, scalar, values, l->parameter_count);
    ir_begin(b, scalar);
    memcpy(entering, joined, l->parameter_count * sizeof *entering);
    return true;
}
