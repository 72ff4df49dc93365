/* Builds a trip of the vector loop from its packs, and the values that it leaves to the scalar one. */
#include "core/vectorise/emit.h"

static ir_ref as_type(const loop_emitter *e, pack_id id, ir_type type)
{
    return id ? ir_convert(e->b, IR_BITCAST, type, e->made[id]) : 0;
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

static void emit_packs(const loop_emitter *e, pack_id first, pack_id end, bool invariant_ones)
{
    for (pack_id id = first; id < end; id++)
        if (is_invariant_pack(e->l, &e->l->packs.items[id]) == invariant_ones)
            e->made[id] = emit_pack(e, &e->l->packs.items[id]);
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

void packs_before(loop_emitter *e, ir_ref *values)
{
    const vector_loop *l = e->l;
    e->made = ARENA_NEW(l->arena, ir_ref, l->packs.count);
    emit_packs(e, 1, l->packs.count, true);
    for (uint32_t i = 0; i < l->parameter_count; i++)
        if (l->carried[i].reduction)
            values[i] =
                ir_integer(e->b, ir_vector_of(l->carried[i].lane_type),
                           reduction_identity(reduction_in_lanes(&l->carried[i]), l->carried[i].lane_type));
}

void packs_trip(loop_emitter *e, ir_ref *values)
{
    const vector_loop *l = e->l;
    emit_packs(e, 1, l->all_hold + 1, false);
    if (l->all_hold)
        leave_trips_unless(e, ir_op1(e->b, IR_ALL_TRUE, as_type(e, l->all_hold, GRAFT_I8X16)));
    emit_packs(e, l->all_hold + 1, l->packs.count, false);
    for (const pack_store *store = l->stores.items; store < l->stores.items + l->stores.count; store++) {
        const stream *s = &l->streams[store->stream];
        ir_store(e->b, address_in(e, store->stream), (int32_t)(store->position - s->low),
                 e->made[store->value], s->aliases, GRAFT_UNALIGNED | (s->is_union ? GRAFT_UNION : 0));
    }
    for (uint32_t i = 0; i < l->parameter_count; i++) {
        const carried_value *carried = &l->carried[i];
        if (is_induction(l, i))
            continue;
        ir_ref packed = as_type(e, carried->packed, ir_vector_of(carried->lane_type));
        values[i] = carried->reduction ? ir_op2(e->b, reduction_in_lanes(carried), e->parameters[i], packed)
                                       : ir_op2k(e->b, IR_EXTRACT_LANE, packed, 0);
    }
}

void packs_after(loop_emitter *e, ir_ref *values)
{
    for (uint32_t i = 0; i < e->l->parameter_count; i++)
        if (e->l->carried[i].reduction)
            values[i] = finish_reduction(e->b, &e->l->carried[i], e->entering[i], values[i]);
}
