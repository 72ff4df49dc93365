/* Builds a trip of two iterations. A value changes between its halves and its double where a use needs that.
 */
#include "core/vectorise/pairs.h"

enum { FIRST, SECOND, DOUBLE, FORMS };

bool is_work(const vector_loop *l, const loop_value *value)
{
    const ir_instruction *instruction = ir_at(l->function, value->ref);
    return value->class == VALUE_VARIES && value->ref != l->poll &&
           vector_uncast(l->function, value->ref) == value->ref &&
           (instruction->op == IR_LOAD || instruction->op == IR_STORE || ir_has(instruction->op, IR_PURE)) &&
           instruction->op != IR_PARAM;
}

static ir_ref *forms_of(const loop_emitter *e, ir_ref old)
{
    return &e->made[(size_t)(e->l->numbers[old] - 1) * FORMS];
}

/* Selection makes a zero for both halves itself, and some shuffles depend on seeing it. */
static ir_ref invariant_double(const loop_emitter *e, ir_ref old)
{
    ir_ref value = ir_mapped(e->rewriter, old);
    return vector_is_zero(e->l->function, old) ? value : ir_op2(e->b, IR_BOTH, value, value);
}

static ir_ref uncast_form(const loop_emitter *e, ir_ref old, unsigned form)
{
    if (loop_is_invariant(e->l, old))
        return form == DOUBLE ? invariant_double(e, old) : ir_mapped(e->rewriter, old);
    const loop_value *value = loop_value_of(e->l, old);
    if (value->class == VALUE_INDUCTION)
        return ir_op2k(e->b, IR_ADD, emit_uniform(e, old), form == SECOND ? value->form.step : 0);
    ir_ref *forms = forms_of(e, old);
    if (!forms[form])
        forms[form] = form == DOUBLE
                          ? ir_op2(e->b, IR_BOTH, forms[FIRST], forms[SECOND])
                          : ir_op1(e->b, form == FIRST ? IR_LOWER_HALF : IR_UPPER_HALF, forms[DOUBLE]);
    return forms[form];
}

static ir_ref in_form(const loop_emitter *e, ir_ref old, unsigned form)
{
    const ir_function *function = e->l->function;
    return ir_convert(e->b, IR_BITCAST, ir_type_of(function, old),
                      uncast_form(e, vector_uncast(function, old), form));
}

/* A shuffle's mask and a shift's count serve both halves as they are. */
static ir_ref emit_operation(const loop_emitter *e, ir_ref old, unsigned form)
{
    const ir_function *function = e->l->function;
    ir_instruction operation = *ir_at(function, old);
    for (uint32_t i = 0; i < ir_operand_count(function, &operation); i++) {
        ir_ref *operand = ir_operand(function, &operation, i);
        *operand =
            in_form(e, *operand, form == DOUBLE && !is_doubled_operand(function, old, i) ? FIRST : form);
    }
    return ir_emit(e->b, operation);
}

static int32_t offset_of(const loop_emitter *e, const loop_value *value, unsigned form)
{
    const stream *s = &e->l->streams[value->stream];
    return (int32_t)(value->position + (form == SECOND ? s->form.step : 0) - s->low);
}

static ir_ref emit_load(const loop_emitter *e, const loop_value *value, unsigned form)
{
    const stream *s = &e->l->streams[value->stream];
    if (form == SECOND && !s->form.step)
        return forms_of(e, value->ref)[FIRST];
    return ir_load(e->b, ir_type_of(e->l->function, value->ref), address_in(e, value->stream),
                   offset_of(e, value, form), s->aliases, GRAFT_UNALIGNED);
}

static ir_ref emit_store(const loop_emitter *e, const loop_value *value, unsigned form)
{
    const ir_function *function = e->l->function;
    ir_ref stored = uncast_form(e, vector_uncast(function, ir_at(function, value->ref)->b), form);
    ir_store(e->b, address_in(e, value->stream), offset_of(e, value, form), stored,
             e->l->streams[value->stream].aliases, GRAFT_UNALIGNED);
    return 0;
}

static void emit_value(const loop_emitter *e, const loop_value *value, unsigned form)
{
    ir_op op = (ir_op)ir_at(e->l->function, value->ref)->op;
    forms_of(e, value->ref)[form] = op == IR_LOAD    ? emit_load(e, value, form)
                                    : op == IR_STORE ? emit_store(e, value, form)
                                                     : emit_operation(e, value->ref, form);
}

/* The builder's value numbering then finds these again inside the loop. */
static void double_invariants(const loop_emitter *e, const loop_value *value)
{
    const ir_function *function = e->l->function;
    ir_instruction *instruction = ir_at(function, value->ref);
    for (uint32_t i = 0; i < ir_operand_count(function, instruction); i++) {
        ir_ref operand = vector_uncast(function, *ir_operand(function, instruction, i));
        if (is_doubled_operand(function, value->ref, i) && loop_is_invariant(e->l, operand))
            invariant_double(e, operand);
    }
}

void pairs_before(loop_emitter *e, ir_ref *values)
{
    const vector_loop *l = e->l;
    e->made = ARENA_NEW(l->arena, ir_ref, (size_t)l->values.count * FORMS);
    for (uint32_t i = l->parameter_count; i < l->values.count; i++)
        if (l->pairings[i].manner == AS_DOUBLE)
            double_invariants(e, &l->values.items[i]);
    for (uint32_t i = 0; i < l->parameter_count; i++) {
        const pairing *own = &l->pairings[i];
        if (!own->reduction)
            continue;
        ir_ref identity = ir_integer(e->b, own->reduced_type,
                                     reduction_identity(own->reduction, ir_lane_type(own->reduced_type)));
        values[i] = ir_op2(e->b, IR_BOTH, values[i],
                           ir_convert(e->b, IR_BITCAST, ir_type_of(ir_building(e->b), values[i]), identity));
    }
}

static void carry(const loop_emitter *e, unsigned form, ir_ref *values)
{
    const vector_loop *l = e->l;
    for (uint32_t i = 0; i < l->parameter_count; i++)
        if (!is_induction(l, i))
            values[i] = in_form(e, next_value(l, i), l->pairings[i].reduction ? DOUBLE : form);
}

void pairs_trip(loop_emitter *e, ir_ref *values)
{
    const vector_loop *l = e->l;
    for (uint32_t i = 0; i < l->parameter_count; i++)
        forms_of(e, l->values.items[i].ref)[l->pairings[i].reduction ? DOUBLE : FIRST] = e->parameters[i];
    for (uint32_t i = l->parameter_count; i < l->values.count; i++) {
        enum pair_manner manner = l->pairings[i].manner;
        if (!is_work(l, &l->values.items[i]))
            continue;
        emit_value(e, &l->values.items[i], manner == AS_DOUBLE ? DOUBLE : FIRST);
        if (manner == IN_HALVES)
            emit_value(e, &l->values.items[i], SECOND);
    }
    carry(e, FIRST, values);
    for (uint32_t i = 0; i < l->values.count; i++) {
        if (l->pairings[i].manner != IN_TURN)
            continue;
        if (i < l->parameter_count)
            forms_of(e, l->values.items[i].ref)[SECOND] = values[i];
        else
            emit_value(e, &l->values.items[i], SECOND);
    }
    carry(e, SECOND, values);
}

void pairs_after(loop_emitter *e, ir_ref *values)
{
    ir_builder *b = e->b;
    for (uint32_t i = 0; i < e->l->parameter_count; i++) {
        const pairing *own = &e->l->pairings[i];
        if (!own->reduction)
            continue;
        ir_ref partial = ir_convert(b, IR_BITCAST, own->reduced_type, values[i]);
        ir_ref lower = ir_op1(b, IR_LOWER_HALF, partial);
        values[i] = ir_convert(b, IR_BITCAST, ir_type_of(ir_building(b), values[i]),
                               ir_op2(b, own->reduction, lower, ir_op1(b, IR_UPPER_HALF, partial)));
    }
    ir_emit(b, (ir_instruction){.op = IR_END_DOUBLES});
}
