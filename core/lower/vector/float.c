/* Expands float vector arithmetic and conversions. Every rule is exact, and asks only for float operations
 * that it has found legal: a unit that would flush denormals refuses them, and so works lane by lane. */
#include "core/lower/vector/rules.h"

/* A whole number below 2^32, added to this, is the low word of the sum. */
#define WORD_BIAS 0x1p52

static ir_ref number(lowering *l, ir_type type, double value)
{
    graft_bits lane = {0}, bits;
    if (type == GRAFT_F32X4)
        lane.f32 = (float)value;
    else
        lane.f64 = value;
    for (unsigned i = 0; i < vector_lane_count(type); i++)
        vector_set_lane(&bits, type, i, lane.halves[0]);
    return ir_constant(l->builder, type, &bits);
}

static bool has_arithmetic(const lowering *l, ir_type type)
{
    static const ir_op needed[] = {IR_FADD, IR_FSUB, IR_FMUL, IR_FLESSER, IR_FGREATER, IR_FTRUNC, IR_FEQ};
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        if (!vector_is_legal(l, needed[i], type))
            return false;
    return true;
}

static ir_ref change_sign_bit(lowering *l, const operation *o)
{
    ir_type bits = ir_integer_shape(o->type);
    if (o->op == IR_FNEG)
        return emit2k(l, IR_XOR, bits, o->x, ir_signed_min(bits));
    return emit2k(l, IR_AND, bits, o->x, ir_signed_max(bits));
}

static ir_ref pick_by_compare(lowering *l, const operation *o)
{
    bool lesser = o->op == IR_FLESSER;
    ir_ref takes_second = emit2(l, IR_FLT, o->type, lesser ? o->y : o->x, lesser ? o->x : o->y);
    return emit_choice(l, o->type, takes_second, o->y, o->x);
}

/* Picking in both orders differs only for zeros, whose signs are merged, and for NaN, which a sum
 * passes on. */
static ir_ref extreme_in_both_orders(lowering *l, const operation *o)
{
    if (!has_arithmetic(l, o->type))
        return 0;
    ir_op pick = o->op == IR_FMIN ? IR_FLESSER : IR_FGREATER;
    ir_ref one = emit2(l, pick, o->type, o->x, o->y), other = emit2(l, pick, o->type, o->y, o->x);
    ir_ref merged = emit2(l, o->op == IR_FMIN ? IR_OR : IR_AND, ir_integer_shape(o->type), one, other);
    ir_ref sum = emit2(l, IR_FADD, o->type, o->x, o->y);
    return emit_choice(l, o->type, emit2(l, IR_FORDERED, o->type, o->x, o->y), merged, sum);
}

/* Each 16-bit half converts exactly, so only the sum rounds. */
static ir_ref unsigned_to_f32_by_halves(lowering *l, const operation *o)
{
    if (o->result != GRAFT_F32X4 || !has_arithmetic(l, o->result))
        return 0;
    ir_ref low =
        emit_convert(l, IR_SINT_TO_FLOAT, o->result, o->type, emit2k(l, IR_AND, o->type, o->x, 0xffff));
    ir_ref high = emit_convert(l, IR_SINT_TO_FLOAT, o->result, o->type, emit2k(l, IR_SHR, o->type, o->x, 16));
    return emit2(l, IR_FADD, o->result, emit2(l, IR_FMUL, o->result, high, number(l, o->result, 0x1p16)),
                 low);
}

static ir_ref unsigned_to_f64_by_bias(lowering *l, const operation *o)
{
    if (o->result != GRAFT_F64X2 || !has_arithmetic(l, o->result))
        return 0;
    ir_ref bias = number(l, o->result, WORD_BIAS);
    ir_ref exponents = emit_shuffle(l, SHUFFLE_BROADCAST, 4, 1, bias, bias);
    return emit2(l, IR_FSUB, o->result, emit_shuffle(l, SHUFFLE_INTERLEAVE_LOW, 4, 0, o->x, exponents), bias);
}

static bool can_truncate(const lowering *l, const operation *o)
{
    return has_arithmetic(l, o->type) && can_convert(l, IR_FLOAT_TO_SINT_LANES, o->result, o->type);
}

static ir_ref truncate_lanes(lowering *l, const operation *o, ir_ref x)
{
    return emit_convert(l, IR_FLOAT_TO_SINT_LANES, o->result, o->type, x);
}

/* The plain conversion gives MIN for what does not fit, which is right below the range and inverted above. */
static ir_ref to_signed_by_mending(lowering *l, const operation *o)
{
    if (!can_truncate(l, o))
        return 0;
    ir_ref ordered = emit2(l, IR_AND, o->result, o->x, emit2(l, IR_FEQ, o->type, o->x, o->x));
    if (o->type == GRAFT_F64X2)
        return truncate_lanes(l, o, emit2(l, IR_FLESSER, o->type, number(l, o->type, INT32_MAX), ordered));
    ir_ref is_above = emit2(l, IR_FGE, o->type, ordered, number(l, o->type, 0x1p31));
    return emit2(l, IR_XOR, o->result, truncate_lanes(l, o, ordered), is_above);
}

static ir_ref to_unsigned_by_bias(lowering *l, const operation *o, ir_ref positive)
{
    ir_ref clamped = emit2(l, IR_FLESSER, o->type, number(l, o->type, UINT32_MAX), positive);
    ir_ref biased =
        emit2(l, IR_FADD, o->type, emit1(l, IR_FTRUNC, o->type, clamped), number(l, o->type, WORD_BIAS));
    return emit_shuffle(l, SHUFFLE_UNZIP, 4, 0, biased, integer(l, o->result, 0));
}

/* From 2^31 up the plain conversion gives just the top bit, and converting the excess gives the rest. */
static ir_ref to_unsigned_by_excess(lowering *l, const operation *o, ir_ref positive)
{
    ir_ref low = truncate_lanes(l, o, positive);
    ir_ref excess = truncate_lanes(l, o, emit2(l, IR_FSUB, o->type, positive, number(l, o->type, 0x1p31)));
    ir_ref is_above = emit2(l, IR_FGE, o->type, positive, number(l, o->type, 0x1p32));
    excess = emit2(l, IR_AND, o->result, excess, emit_sign_mask(l, o->result, low));
    return emit2(l, IR_OR, o->result, emit2(l, IR_OR, o->result, excess, low), is_above);
}

static ir_ref to_unsigned_by_clamping(lowering *l, const operation *o)
{
    if (!can_truncate(l, o))
        return 0;
    ir_ref positive = emit2(l, IR_FGREATER, o->type, number(l, o->type, 0), o->x);
    return o->type == GRAFT_F64X2 ? to_unsigned_by_bias(l, o, positive)
                                  : to_unsigned_by_excess(l, o, positive);
}

const vector_rule vector_float_rules[] = {
    {IR_FNEG, IR_FABS, "change the sign bit", change_sign_bit},
    {IR_FLESSER, IR_FGREATER, "compare and select", pick_by_compare},
    {IR_FMIN, IR_FMAX, "pick in both orders", extreme_in_both_orders},
    {IR_UINT_TO_FLOAT, IR_UINT_TO_FLOAT, "convert the halves", unsigned_to_f32_by_halves},
    {IR_UINT_TO_FLOAT, IR_UINT_TO_FLOAT, "subtract a bias", unsigned_to_f64_by_bias},
    {IR_FLOAT_TO_SINT_SAT, IR_FLOAT_TO_SINT_SAT, "convert, then mend the edges", to_signed_by_mending},
    {IR_FLOAT_TO_UINT_SAT, IR_FLOAT_TO_UINT_SAT, "clamp, then convert", to_unsigned_by_clamping},
    {0},
};
