/* Makes every vector comparison from the few that a target has, by swapping, inverting and biasing. */
#include "core/lower/vector/rules.h"

static bool is_legal_either_way(const lowering *l, ir_op comparison, ir_type type)
{
    return vector_is_legal(l, comparison, type) || vector_is_legal(l, ir_swapped(comparison), type);
}

static bool is_unsigned(ir_op comparison)
{
    return comparison >= IR_ULT && comparison <= IR_UGT;
}

static ir_ref by_swapping(lowering *l, const operation *o)
{
    ir_op swapped = ir_swapped(o->op);
    return vector_is_legal(l, swapped, o->type) ? emit2(l, swapped, o->type, o->y, o->x) : 0;
}

static ir_ref inverse_of_negation(lowering *l, const operation *o)
{
    return emit1(l, IR_NOT, o->result, emit2(l, ir_negated(o->op), o->type, o->x, o->y));
}

static ir_ref by_inverting(lowering *l, const operation *o)
{
    return is_legal_either_way(l, ir_negated(o->op), o->type) ? inverse_of_negation(l, o) : 0;
}

static bool has_unsigned_extremes(const lowering *l, ir_type type)
{
    return vector_is_legal(l, IR_UMIN, type) && vector_is_legal(l, IR_UMAX, type);
}

/* x <= c as x < c + 1 and the like, where that needs no inversion; never across the type's limit. */
static ir_ref by_moving_constant(lowering *l, const operation *o)
{
    static const struct {
        ir_op from, to;
        int step;
    } moves[] = {{IR_SLE, IR_SLT, 1}, {IR_SGE, IR_SGT, -1}, {IR_ULT, IR_ULE, -1}, {IR_UGT, IR_UGE, 1}};
    int64_t constant;
    if (!vector_uniform(l->function, o->y, &constant) ||
        !(is_unsigned(o->op) ? has_unsigned_extremes(l, o->type) : is_legal_either_way(l, IR_SGT, o->type)))
        return 0;
    for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
        int64_t lowest = is_unsigned(o->op) ? 0 : ir_signed_min(o->type);
        if (moves[i].from == o->op && constant != (moves[i].step < 0 ? lowest : ~lowest))
            return emit2k(l, moves[i].to, o->type, o->x, (int64_t)((uint64_t)constant + moves[i].step));
    }
    return 0;
}

/* a <= b where min(a, b) == a. */
static ir_ref unsigned_by_extreme(lowering *l, const operation *o)
{
    if (!has_unsigned_extremes(l, o->type))
        return 0;
    if (o->op == IR_ULT || o->op == IR_UGT)
        return inverse_of_negation(l, o);
    return emit2(l, IR_EQ, o->type, emit2(l, o->op == IR_ULE ? IR_UMIN : IR_UMAX, o->type, o->x, o->y), o->x);
}

/* Flipping the sign bits turns unsigned order into signed order. */
static ir_ref unsigned_by_bias(lowering *l, const operation *o)
{
    ir_ref x = emit2k(l, IR_XOR, o->type, o->x, ir_signed_min(o->type));
    ir_ref y = emit2k(l, IR_XOR, o->type, o->y, ir_signed_min(o->type));
    return emit2(l, (ir_op)(o->op - IR_ULT + IR_SLT), o->type, x, y);
}

static ir_ref equality_by_words(lowering *l, const operation *o)
{
    if (o->type != GRAFT_I64X2)
        return 0;
    if (o->op == IR_NE)
        return inverse_of_negation(l, o);
    ir_ref words = emit2(l, IR_EQ, GRAFT_I32X4, o->x, o->y);
    return emit2(l, IR_AND, o->type, words, emit_shuffle(l, SHUFFLE_REVERSE, 4, 8, words, words));
}

/* A difference that saturates has the true difference's sign. */
static ir_ref order_by_difference(lowering *l, const operation *o)
{
    if (!vector_is_legal(l, IR_SSUB_SAT, o->type) || !vector_is_legal(l, IR_SAR, o->type))
        return 0;
    if (o->op == IR_SLE || o->op == IR_SGE)
        return inverse_of_negation(l, o);
    bool is_less = o->op == IR_SLT;
    return emit_sign_mask(l, o->type,
                          emit2(l, IR_SSUB_SAT, o->type, is_less ? o->x : o->y, is_less ? o->y : o->x));
}

static bool has_no_nan(const lowering *l, ir_type type, ir_ref value)
{
    graft_bits bits;
    if (!vector_constant(l->function, value, &bits))
        return false;
    uint64_t infinity = type == GRAFT_F32X4 ? 0x7f800000 : 0x7ff0000000000000;
    for (unsigned i = 0; i < vector_lane_count(type); i++)
        if ((vector_lane(&bits, type, i) & ir_lane_mask(type) >> 1) > infinity)
            return false;
    return true;
}

/* Against zero, or any other number, only the one operand can be NaN. */
static ir_ref ordered_by_one_operand(lowering *l, const operation *o)
{
    ir_ref doubtful = o->x == o->y || has_no_nan(l, o->type, o->y) ? o->x
                      : has_no_nan(l, o->type, o->x)               ? o->y
                                                                   : 0;
    return doubtful ? emit2(l, o->op == IR_FORDERED ? IR_FEQ : IR_FNE, o->type, doubtful, doubtful) : 0;
}

static ir_ref by_two_orderings(lowering *l, const operation *o)
{
    if (!is_legal_either_way(l, IR_FLT, o->type))
        return 0;
    if (o->op == IR_FNLG || o->op == IR_FUNORDERED)
        return inverse_of_negation(l, o);
    ir_ref is_less = emit2(l, IR_FLT, o->type, o->x, o->y);
    return emit2(l, IR_OR, o->result, is_less,
                 emit2(l, o->op == IR_FLG ? IR_FGT : IR_FGE, o->type, o->x, o->y));
}

const vector_rule vector_compare_rules[] = {
    {IR_EQ, IR_FUNORDERED, "swapped", by_swapping},
    {IR_SLT, IR_UGT, "constant moved by one", by_moving_constant},
    {IR_EQ, IR_FUNORDERED, "inverted", by_inverting},
    {IR_ULT, IR_UGT, "equal to the min or max", unsigned_by_extreme},
    {IR_ULT, IR_UGT, "signed, with the sign bits flipped", unsigned_by_bias},
    {IR_EQ, IR_NE, "both words equal", equality_by_words},
    {IR_SLT, IR_SGT, "sign of the saturated difference", order_by_difference},
    {IR_FORDERED, IR_FUNORDERED, "one operand against itself", ordered_by_one_operand},
    {IR_FLG, IR_FUNORDERED, "two orderings", by_two_orderings},
    {0},
};
