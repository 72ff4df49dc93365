/* Expands the integer vector operations that widen their lanes: extensions, pair sums and
 * widening products. */
#include "core/lower/vector/rules.h"

static bool takes_high_half(ir_op op)
{
    return op == IR_SEXT_HIGH || op == IR_ZEXT_HIGH || op == IR_SMUL_WIDE_HIGH || op == IR_UMUL_WIDE_HIGH;
}

static bool is_signed_product(ir_op op)
{
    return op == IR_SMUL_WIDE || op == IR_SMUL_WIDE_HIGH;
}

/* Interleaves the half of the lanes that the operation takes. */
static ir_ref interleave(lowering *l, const operation *o, ir_ref low, ir_ref high)
{
    shuffle_class kind = takes_high_half(o->op) ? SHUFFLE_INTERLEAVE_HIGH : SHUFFLE_INTERLEAVE_LOW;
    return emit_shuffle(l, kind, vector_lane_bytes(o->type), 0, low, high);
}

static ir_ref extend_high_half_moved_down(lowering *l, const operation *o)
{
    if (!can_convert(l, IR_SEXT, o->result, o->type))
        return 0;
    return emit_convert(l, IR_SEXT, o->result, o->type, emit_shuffle(l, SHUFFLE_BROADCAST, 8, 1, o->x, o->x));
}

static ir_ref extend_by_interleaving(lowering *l, const operation *o)
{
    bool is_signed = o->op == IR_SEXT || o->op == IR_SEXT_HIGH;
    return interleave(l, o, o->x, is_signed ? emit_sign_mask(l, o->type, o->x) : integer(l, o->type, 0));
}

static ir_ref add_pairs_by_dot(lowering *l, const operation *o)
{
    ir_ref ones = integer(l, o->type, 1);
    bool is_signed = o->op == IR_SADD_PAIRS;
    if (o->type == GRAFT_I8X16 && vector_is_legal(l, IR_DOT_BYTES, o->type))
        return emit2(l, IR_DOT_BYTES, o->type, is_signed ? ones : o->x, is_signed ? o->x : ones);
    if (o->type == GRAFT_I16X8 && is_signed && vector_is_legal(l, IR_DOT, o->type))
        return emit2(l, IR_DOT, o->type, o->x, ones);
    return 0;
}

static ir_ref add_pairs_by_shifts(lowering *l, const operation *o)
{
    ir_type wide = o->result;
    unsigned bits = ir_lane_bits(o->type);
    bool is_signed = o->op == IR_SADD_PAIRS;
    ir_ref odd = emit2k(l, is_signed ? IR_SAR : IR_SHR, wide, o->x, bits);
    ir_ref even = is_signed ? emit2k(l, IR_SAR, wide, emit2k(l, IR_SHL, wide, o->x, bits), bits)
                            : emit2k(l, IR_AND, wide, o->x, (int64_t)ir_lane_mask(o->type));
    return emit2(l, IR_ADD, wide, even, odd);
}

static ir_ref dot_by_widening(lowering *l, const operation *o)
{
    ir_ref low = emit2(l, IR_SMUL_WIDE, o->type, o->x, o->y);
    ir_ref high = emit2(l, IR_SMUL_WIDE_HIGH, o->type, o->x, o->y);
    ir_ref even = emit_shuffle(l, SHUFFLE_UNZIP, 4, 0, low, high);
    return emit2(l, IR_ADD, o->result, even, emit_shuffle(l, SHUFFLE_UNZIP, 4, 1, low, high));
}

static ir_ref product_by_halves(lowering *l, const operation *o)
{
    ir_op upper = is_signed_product(o->op) ? IR_SMUL_UPPER : IR_UMUL_UPPER;
    if (!vector_is_legal(l, upper, o->type))
        return 0;
    ir_ref lower = emit2(l, IR_MUL, o->type, o->x, o->y);
    return interleave(l, o, lower, emit2(l, upper, o->type, o->x, o->y));
}

static ir_ref product_of_even_lanes(lowering *l, const operation *o)
{
    ir_op even = is_signed_product(o->op) ? IR_SMUL_EVEN : IR_UMUL_EVEN;
    if (!vector_is_legal(l, even, o->type))
        return 0;
    ir_ref x = interleave(l, o, o->x, o->x);
    return emit2(l, even, o->type, x, interleave(l, o, o->y, o->y));
}

static ir_ref product_of_extensions(lowering *l, const operation *o)
{
    ir_op extend = (ir_op)(IR_SEXT + (o->op - IR_SMUL_WIDE));
    ir_ref x = emit_convert(l, extend, o->result, o->type, o->x);
    return emit2(l, IR_MUL, o->result, x, emit_convert(l, extend, o->result, o->type, o->y));
}

const vector_rule vector_width_rules[] = {
    {IR_SEXT_HIGH, IR_SEXT_HIGH, "move the high half down", extend_high_half_moved_down},
    {IR_SEXT, IR_ZEXT_HIGH, "interleave with the upper bits", extend_by_interleaving},
    {IR_SADD_PAIRS, IR_UADD_PAIRS, "dot product with ones", add_pairs_by_dot},
    {IR_SADD_PAIRS, IR_UADD_PAIRS, "even plus odd lanes", add_pairs_by_shifts},
    {IR_DOT, IR_DOT, "widening multiplies, unzipped", dot_by_widening},
    {IR_SMUL_WIDE, IR_UMUL_WIDE_HIGH, "interleave the product's halves", product_by_halves},
    {IR_SMUL_WIDE, IR_UMUL_WIDE_HIGH, "spread, then multiply even lanes", product_of_even_lanes},
    {IR_SMUL_WIDE, IR_UMUL_WIDE_HIGH, "extend, then multiply", product_of_extensions},
    {0},
};
