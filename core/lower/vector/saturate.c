/* Expands saturating arithmetic that the target lacks, on scalars and vectors alike: by min and max where
 * those are legal, else by finding the overflow and selecting the limit. */
#include "core/lower/vector/rules.h"

static bool has_min_and_max(const lowering *l, ir_op min, ir_type type)
{
    return vector_is_legal(l, min, type) && vector_is_legal(l, (ir_op)(min + 1), type);
}

static ir_ref clamp(lowering *l, ir_type type, ir_ref x, ir_ref low, ir_ref high)
{
    return emit2(l, IR_SMIN, type, emit2(l, IR_SMAX, type, x, low), high);
}

/* The signed limit on the side of x's sign. */
static ir_ref limit_toward(lowering *l, ir_type type, ir_ref x)
{
    return emit2k(l, IR_XOR, type, emit_sign_mask(l, type, x), ir_signed_max(type));
}

static bool is_addition(ir_op op)
{
    return op == IR_SADD_SAT || op == IR_UADD_SAT;
}

/* A narrow scalar's exact result fits an i32, where it can be clamped. */
static ir_ref widened_by_min_and_max(lowering *l, const operation *o)
{
    if (o->type > GRAFT_I16 || !has_min_and_max(l, IR_SMIN, GRAFT_I32))
        return 0;
    bool is_signed = o->op == IR_SADD_SAT || o->op == IR_SSUB_SAT;
    ir_ref x = ir_convert(l->builder, is_signed ? IR_SEXT : IR_ZEXT, GRAFT_I32, o->x);
    ir_ref y = ir_convert(l->builder, is_signed ? IR_SEXT : IR_ZEXT, GRAFT_I32, o->y);
    ir_ref exact = emit2(l, is_addition(o->op) ? IR_ADD : IR_SUB, GRAFT_I32, x, y);
    if (o->op == IR_USUB_SAT)
        return ir_convert(l->builder, IR_TRUNC, o->type, emit2k(l, IR_SMAX, GRAFT_I32, exact, 0));
    return emit_convert(l, is_signed ? IR_STRUNC_SAT : IR_UTRUNC_SAT, o->type, GRAFT_I32, exact);
}

/* a +sat b == a + min(b, ~a), because ~a is the room left above a. */
static ir_ref unsigned_add_by_min(lowering *l, const operation *o)
{
    if (!vector_is_legal(l, IR_UMIN, o->type))
        return 0;
    ir_ref room = emit1(l, IR_NOT, o->type, o->x);
    return emit2(l, IR_ADD, o->type, o->x, emit2(l, IR_UMIN, o->type, room, o->y));
}

/* a -sat b == max(a, b) - b. */
static ir_ref unsigned_subtract_by_max(lowering *l, const operation *o)
{
    if (!vector_is_legal(l, IR_UMAX, o->type))
        return 0;
    return emit2(l, IR_SUB, o->type, emit2(l, IR_UMAX, o->type, o->x, o->y), o->y);
}

/* a +sat b == a + clamp(b, MIN - min(a, 0), MAX - max(a, 0)). */
static ir_ref signed_add_by_min_and_max(lowering *l, const operation *o)
{
    ir_type type = o->type;
    if (!has_min_and_max(l, IR_SMIN, type))
        return 0;
    ir_ref low =
        emit2(l, IR_SUB, type, integer(l, type, ir_signed_min(type)), emit2k(l, IR_SMIN, type, o->x, 0));
    ir_ref high =
        emit2(l, IR_SUB, type, integer(l, type, ir_signed_max(type)), emit2k(l, IR_SMAX, type, o->x, 0));
    return emit2(l, IR_ADD, type, o->x, clamp(l, type, o->y, low, high));
}

/* a -sat b == a - clamp(b, max(a, -1) - MAX, min(a, -1) - MIN). */
static ir_ref signed_subtract_by_min_and_max(lowering *l, const operation *o)
{
    ir_type type = o->type;
    if (!has_min_and_max(l, IR_SMIN, type))
        return 0;
    ir_ref low = emit2k(l, IR_SUB, type, emit2k(l, IR_SMAX, type, o->x, -1), ir_signed_max(type));
    ir_ref high = emit2k(l, IR_SUB, type, emit2k(l, IR_SMIN, type, o->x, -1), ir_signed_min(type));
    return emit2(l, IR_SUB, type, o->x, clamp(l, type, o->y, low, high));
}

/* A sum that wrapped is below either operand. */
static ir_ref unsigned_add_by_overflow(lowering *l, const operation *o)
{
    ir_ref sum = emit2(l, IR_ADD, o->type, o->x, o->y);
    return emit_choice(l, o->type, emit2(l, IR_ULT, o->type, sum, o->x), integer(l, o->type, -1), sum);
}

static ir_ref unsigned_subtract_by_overflow(lowering *l, const operation *o)
{
    ir_ref difference = emit2(l, IR_SUB, o->type, o->x, o->y);
    return emit_choice(l, o->type, emit2(l, IR_ULT, o->type, o->x, o->y), integer(l, o->type, 0), difference);
}

/* An overflow leaves a result whose sign is not a's, and can only happen toward a's side. */
static ir_ref signed_by_overflow(lowering *l, const operation *o)
{
    ir_type type = o->type;
    bool adds = is_addition(o->op);
    ir_ref wrapped = emit2(l, adds ? IR_ADD : IR_SUB, type, o->x, o->y);
    ir_ref limit = limit_toward(l, type, o->x);
    if (!ir_is_vector(type))
        return emit_choice(l, type, emit2(l, adds ? IR_SADD_OVERFLOWS : IR_SSUB_OVERFLOWS, type, o->x, o->y),
                           limit, wrapped);
    ir_ref changed_sign = emit2(l, IR_XOR, type, o->x, wrapped);
    ir_ref could_not = emit2(l, IR_XOR, type, o->y, adds ? wrapped : o->x);
    return emit3(l, IR_SIGN_SELECT, type, emit2(l, IR_AND, type, changed_sign, could_not), limit, wrapped);
}

/* No bit was lost if shifting back restores the operand. */
static ir_ref shift_and_shift_back(lowering *l, const operation *o)
{
    bool is_signed = o->op == IR_SSHL_SAT;
    ir_ref shifted = emit2(l, IR_SHL, o->type, o->x, o->y);
    ir_ref restored = emit2(l, is_signed ? IR_SAR : IR_SHR, o->type, shifted, o->y);
    ir_ref limit = is_signed ? limit_toward(l, o->type, o->x) : integer(l, o->type, -1);
    return emit_choice(l, o->type, emit2(l, IR_EQ, o->type, restored, o->x), shifted, limit);
}

/* Only MIN * MIN overflows, to MIN, which no other product rounds to. */
static ir_ref q15_by_wrapping(lowering *l, const operation *o)
{
    if (!ir_is_vector(o->type) || !vector_is_legal(l, IR_Q15_MUL, o->type))
        return 0;
    ir_ref product = emit2(l, IR_Q15_MUL, o->type, o->x, o->y);
    return emit2(l, IR_XOR, o->type, product, emit2k(l, IR_EQ, o->type, product, INT16_MIN));
}

static ir_ref round_q30(lowering *l, ir_type type, ir_ref product)
{
    return emit2k(l, IR_SAR, type, emit2k(l, IR_ADD, type, product, 0x4000), 15);
}

static ir_ref q15_by_widening(lowering *l, const operation *o)
{
    if (ir_is_vector(o->type)) {
        ir_ref low = round_q30(l, GRAFT_I32X4, emit2(l, IR_SMUL_WIDE, o->type, o->x, o->y));
        ir_ref high = round_q30(l, GRAFT_I32X4, emit2(l, IR_SMUL_WIDE_HIGH, o->type, o->x, o->y));
        return emit2(l, IR_SNARROW_SAT, GRAFT_I32X4, low, high);
    }
    ir_ref x = ir_convert(l->builder, IR_SEXT, GRAFT_I32, o->x);
    ir_ref y = ir_convert(l->builder, IR_SEXT, GRAFT_I32, o->y);
    ir_ref rounded = round_q30(l, GRAFT_I32, emit2(l, IR_MUL, GRAFT_I32, x, y));
    return emit_convert(l, IR_STRUNC_SAT, o->type, GRAFT_I32, rounded);
}

/* (a + b + 1) / 2 == (a | b) - (a ^ b) / 2. */
static ir_ref average_by_logic(lowering *l, const operation *o)
{
    ir_ref half_difference = emit2k(l, IR_SHR, o->type, emit2(l, IR_XOR, o->type, o->x, o->y), 1);
    return emit2(l, IR_SUB, o->type, emit2(l, IR_OR, o->type, o->x, o->y), half_difference);
}

/* x, still wide, within the range of the narrower result. */
static ir_ref clamp_to_result(lowering *l, const operation *o, ir_ref x)
{
    if (o->op == IR_UTRUNC_SAT || o->op == IR_UNARROW_SAT)
        return emit2k(l, IR_UMIN, o->type, x, (int64_t)ir_lane_mask(o->result));
    bool is_signed = o->op == IR_STRUNC_SAT || o->op == IR_SNARROW_SAT;
    int64_t low = is_signed ? ir_signed_min(o->result) : 0;
    int64_t high = is_signed ? ir_signed_max(o->result) : (int64_t)ir_lane_mask(o->result);
    return clamp(l, o->type, x, integer(l, o->type, low), integer(l, o->type, high));
}

static ir_ref clamp_and_truncate(lowering *l, const operation *o)
{
    return ir_convert(l->builder, IR_TRUNC, o->result, clamp_to_result(l, o, o->x));
}

static ir_ref clamp_and_narrow(lowering *l, const operation *o)
{
    ir_ref low = clamp_to_result(l, o, o->x);
    ir_ref high = clamp_to_result(l, o, o->y);
    if (o->op == IR_UNARROW_SAT && vector_is_legal(l, IR_SUNARROW_SAT, o->type))
        return emit2(l, IR_SUNARROW_SAT, o->type, low, high);
    return emit_shuffle(l, SHUFFLE_UNZIP, vector_lane_bytes(o->result), 0, low, high);
}

/* What a scalar conversion gives when the plain one may have failed. */
static ir_ref conversion_at_the_edges(lowering *l, const operation *o)
{
    ir_builder *b = l->builder;
    ir_ref is_positive = ir_op2(b, IR_FGT, o->x, ir_float(b, o->type, 0));
    ir_ref zero = integer(l, o->result, 0);
    if (o->op == IR_FLOAT_TO_SINT_SAT) {
        ir_ref low = ir_op3(b, IR_SELECT, ir_op2(b, IR_FORDERED, o->x, o->x),
                            integer(l, o->result, ir_signed_min(o->result)), zero);
        return ir_op3(b, IR_SELECT, is_positive, integer(l, o->result, ir_signed_max(o->result)), low);
    }
    ir_ref high = integer(l, o->result, -1);
    if (o->result == GRAFT_I64) {
        ir_ref excess = ir_op2(b, IR_FSUB, o->x, ir_float(b, o->type, 0x1p63));
        ir_ref exact = ir_op2k(b, IR_XOR, ir_convert(b, IR_FLOAT_TO_SINT, GRAFT_I64, excess), INT64_MIN);
        high = ir_op3(b, IR_SELECT, ir_op2(b, IR_FLT, o->x, ir_float(b, o->type, 0x1p64)), exact, high);
    }
    return ir_op3(b, IR_SELECT, is_positive, high, zero);
}

/* Values in range are the usual case, and cost one compare beside the conversion. */
static ir_ref convert_then_mend(lowering *l, const operation *o)
{
    if (ir_is_vector(o->type))
        return 0;
    ir_builder *b = l->builder;
    bool is_signed = o->op == IR_FLOAT_TO_SINT_SAT;
    ir_ref converted = ir_convert(b, IR_FLOAT_TO_SINT, is_signed ? o->result : GRAFT_I64, o->x);
    ir_ref is_suspect = is_signed
                            ? ir_op2k(b, IR_EQ, converted, ir_signed_min(o->result))
                            : ir_op2k(b, IR_UGT, converted, o->result == GRAFT_I32 ? UINT32_MAX : INT64_MAX);
    converted = ir_convert(b, IR_TRUNC, o->result, converted);

    ir_block_id mend = ir_new_block(b, false), keep = ir_new_block(b, false), join = ir_new_block(b, false);
    ir_ref result = ir_add_parameter(b, join, o->result);
    ir_branch(b, is_suspect, mend, keep, GRAFT_UNLIKELY);
    ir_begin(b, keep);
    ir_jump(b, join, &converted, 1);
    ir_begin(b, mend);
    ir_ref mended = conversion_at_the_edges(l, o);
    ir_jump(b, join, &mended, 1);
    ir_begin(b, join);
    return result;
}

const vector_rule vector_saturation_rules[] = {
    {IR_SADD_SAT, IR_USUB_SAT, "min and max, widened", widened_by_min_and_max},
    {IR_UADD_SAT, IR_UADD_SAT, "min and max", unsigned_add_by_min},
    {IR_USUB_SAT, IR_USUB_SAT, "min and max", unsigned_subtract_by_max},
    {IR_SADD_SAT, IR_SADD_SAT, "min and max", signed_add_by_min_and_max},
    {IR_SSUB_SAT, IR_SSUB_SAT, "min and max", signed_subtract_by_min_and_max},
    {IR_UADD_SAT, IR_UADD_SAT, "overflow and select", unsigned_add_by_overflow},
    {IR_USUB_SAT, IR_USUB_SAT, "overflow and select", unsigned_subtract_by_overflow},
    {IR_SADD_SAT, IR_SSUB_SAT, "overflow and select", signed_by_overflow},
    {IR_SSHL_SAT, IR_USHL_SAT, "shift, shift back, compare, select", shift_and_shift_back},
    {IR_Q15_MUL_SAT, IR_Q15_MUL_SAT, "wrap, then mend the one overflow", q15_by_wrapping},
    {IR_Q15_MUL_SAT, IR_Q15_MUL_SAT, "widen, round, narrow", q15_by_widening},
    {IR_UAVERAGE, IR_UAVERAGE, "or, less half the xor", average_by_logic},
    {IR_STRUNC_SAT, IR_SUTRUNC_SAT, "clamp and truncate", clamp_and_truncate},
    {IR_SNARROW_SAT, IR_SUNARROW_SAT, "clamp and narrow", clamp_and_narrow},
    {IR_FLOAT_TO_SINT_SAT, IR_FLOAT_TO_UINT_SAT, "convert, then mend the edges", convert_then_mend},
    {0},
};
