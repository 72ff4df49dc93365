/* Builds the vector loop behind its checks, and the values that it leaves to the scalar one. */
#include "core/vectorise/checks.h"

enum { FEWEST_TRIPS = 2, TRIP_ODDS = 700 };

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
