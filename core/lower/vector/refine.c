/* Puts vector operations in the form that a selector expects, and absorbs the inversions that expansions
 * leave. */
#include "core/lower/vector/rules.h"

static ir_ref index_in_range(lowering *l, const operation *o)
{
    operation wrapped = *o;
    ir_ref *index = o->op == IR_EXTRACT_LANE ? &wrapped.y : &wrapped.z;
    uint64_t number = (uint64_t)ir_constant_value(l->function, *index), lanes = vector_lane_count(o->type);
    if (!ir_is_constant(l->function, *index) || number < lanes)
        return 0;
    *index = integer(l, GRAFT_I32, (int64_t)(number % lanes));
    return vector_emit(l, wrapped);
}

static ir_ref double_inversion(lowering *l, const operation *o)
{
    return vector_inverse(l->function, o->x);
}

static ir_ref and_with_inverse(lowering *l, const operation *o)
{
    if (!vector_is_legal(l, IR_AND_NOT, o->type))
        return 0;
    ir_ref cleared = vector_inverse(l->function, o->y);
    if (cleared)
        return emit2(l, IR_AND_NOT, o->type, o->x, cleared);
    cleared = vector_inverse(l->function, o->x);
    return cleared ? emit2(l, IR_AND_NOT, o->type, o->y, cleared) : 0;
}

static ir_ref select_by_inverse(lowering *l, const operation *o)
{
    ir_ref mask = vector_inverse(l->function, o->x);
    return mask ? emit3(l, o->op, o->type, mask, o->z, o->y) : 0;
}

static ir_ref select_of_constant(lowering *l, const operation *o)
{
    if (vector_is_zero(l->function, o->z))
        return emit2(l, IR_AND, o->type, o->x, o->y);
    if (vector_is_zero(l->function, o->y))
        return emit2(l, IR_AND_NOT, o->type, o->z, o->x);
    return vector_is_ones(l->function, o->y) ? emit2(l, IR_OR, o->type, o->x, o->z) : 0;
}

const vector_rule vector_refinement_rules[] = {
    {IR_EXTRACT_LANE, IR_INSERT_LANE, "index modulo the lanes", index_in_range},
    {IR_NOT, IR_NOT, "two inversions cancel", double_inversion},
    {IR_AND, IR_AND, "and-not", and_with_inverse},
    {IR_BIT_SELECT, IR_BIT_SELECT, "inverted mask", select_by_inverse},
    {IR_BIT_SELECT, IR_BIT_SELECT, "constant arm as logic", select_of_constant},
    {0},
};
