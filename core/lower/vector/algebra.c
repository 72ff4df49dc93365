/* Algebra on whole vectors and on lanes side by side: identities, strength reduction, selects that are known
 * operations, and what the host's promise of no NaN allows. */
#include "core/lower/vector/rules.h"

static bool is_constant(const lowering *l, ir_ref value)
{
    return vector_source(l->function, value).op == IR_CONST;
}

static ir_ref constant_to_the_right(lowering *l, const operation *o)
{
    bool compares = ir_is_comparison(o->op);
    if (!(compares || ir_has(o->op, IR_COMMUTES)) || !is_constant(l, o->x) || is_constant(l, o->y))
        return 0;
    return emit2(l, compares ? ir_swapped(o->op) : o->op, o->type, o->y, o->x);
}

static ir_ref with_neutral_constant(lowering *l, const operation *o)
{
    int64_t constant;
    if (!vector_uniform(l->function, o->y, &constant))
        return 0;
    bool keeps, absorbs = false;
    switch (o->op) {
    case IR_MUL: keeps = constant == 1, absorbs = constant == 0; break;
    case IR_AND:
    case IR_UMIN: keeps = constant == -1, absorbs = constant == 0; break;
    case IR_OR:
    case IR_UMAX:
    case IR_UADD_SAT: keeps = constant == 0, absorbs = constant == -1; break;
    case IR_ADD:
    case IR_SUB:
    case IR_XOR:
    case IR_SADD_SAT:
    case IR_SSUB_SAT:
    case IR_USUB_SAT: keeps = constant == 0; break;
    default: return 0;
    }
    return keeps ? o->x : absorbs ? o->y : 0;
}

static ir_ref with_itself(lowering *l, const operation *o)
{
    if (!o->y || !vector_same(l->function, o->x, o->y))
        return 0;
    if ((o->op >= IR_SMIN && o->op <= IR_OR) || o->op == IR_UAVERAGE)
        return o->x;
    bool cancels = o->op == IR_SUB || o->op == IR_XOR || o->op == IR_SSUB_SAT || o->op == IR_USUB_SAT;
    return cancels ? integer(l, o->type, 0) : 0;
}

static ir_ref xor_as_not(lowering *l, const operation *o)
{
    return vector_is_ones(l->function, o->y) ? emit1(l, IR_NOT, o->type, o->x) : 0;
}

static ir_ref negated_comparison(lowering *l, const operation *o)
{
    ir_instruction inner = vector_source(l->function, o->x);
    if (!ir_is_comparison(inner.op) || !vector_has_single_use(l, vector_uncast(l->function, o->x)))
        return 0;
    return emit2(l, ir_negated(inner.op), ir_type_of(l->function, inner.a), inner.a, inner.b);
}

static ir_ref multiply_as_shift(lowering *l, const operation *o)
{
    uint64_t factor;
    if (!vector_is_splat(l->function, o->y, o->type, &factor) || __builtin_popcountll(factor) != 1)
        return 0;
    return emit2k(l, IR_SHL, o->type, o->x, __builtin_ctzll(factor));
}

/* The vector that `extend` would make this constant from, or 0. */
static ir_ref narrowed_constant(lowering *l, ir_op extend, ir_type wide, ir_ref value)
{
    graft_bits bits, narrowed;
    if (!vector_constant(l->function, value, &bits))
        return 0;
    ir_type narrow = vector_narrower(wide);
    unsigned count = vector_lane_count(wide);
    for (unsigned i = 0; i < 2 * count; i++) {
        uint64_t lane = vector_lane(&bits, wide, i % count), low = lane & ir_lane_mask(narrow);
        bool is_signed = extend == IR_SEXT || extend == IR_SEXT_HIGH;
        if (lane != (is_signed ? (uint64_t)ir_sign_extend(narrow, low) & ir_lane_mask(wide) : low))
            return 0;
        vector_set_lane(&narrowed, narrow, i, low);
    }
    return ir_constant(l->builder, narrow, &narrowed);
}

/* Otherwise the product would only be taken apart again, and an extension might move into a loop. */
static bool can_multiply_wide(const lowering *l, ir_type narrow)
{
    return vector_is_legal(l, IR_SMUL_WIDE, narrow) || vector_is_legal(l, IR_SMUL_UPPER, narrow) ||
           vector_is_legal(l, IR_SMUL_EVEN, narrow);
}

static ir_ref widening_multiply(lowering *l, const operation *o)
{
    ir_instruction x = vector_source(l->function, o->x), y = vector_source(l->function, o->y);
    if (x.op < IR_SEXT || x.op > IR_ZEXT_HIGH || x.type != o->type ||
        !can_multiply_wide(l, vector_narrower(o->type)))
        return 0;
    ir_ref narrow_y = y.op == x.op && y.type == x.type ? y.a : narrowed_constant(l, x.op, o->type, o->y);
    if (!narrow_y)
        return 0;
    return emit2(l, (ir_op)(IR_SMUL_WIDE + (x.op - IR_SEXT)), vector_narrower(o->type), x.a, narrow_y);
}

/* The operation that gives a where `a comparison b` holds, else b; and the one that gives b, else a. */
static const struct {
    ir_op comparison, picks_first, picks_second;
} extremes[] = {
    {IR_SLT, IR_SMIN, IR_SMAX},        {IR_SLE, IR_SMIN, IR_SMAX}, {IR_SGT, IR_SMAX, IR_SMIN},
    {IR_SGE, IR_SMAX, IR_SMIN},        {IR_ULT, IR_UMIN, IR_UMAX}, {IR_ULE, IR_UMIN, IR_UMAX},
    {IR_UGT, IR_UMAX, IR_UMIN},        {IR_UGE, IR_UMAX, IR_UMIN}, {IR_FLT, IR_FLESSER, IR_FGREATER},
    {IR_FGT, IR_FGREATER, IR_FLESSER},
};

static ir_ref select_as_extreme(lowering *l, const operation *o)
{
    const ir_function *function = l->function;
    ir_instruction test = vector_source(function, o->x);
    for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++) {
        if (extremes[i].comparison != test.op)
            continue;
        if (vector_same(function, test.a, o->y) && vector_same(function, test.b, o->z))
            return emit2(l, extremes[i].picks_first, ir_type_of(function, test.a), o->z, o->y);
        if (vector_same(function, test.a, o->z) && vector_same(function, test.b, o->y))
            return emit2(l, extremes[i].picks_second, ir_type_of(function, test.a), o->z, o->y);
    }
    return 0;
}

static ir_ref comparison_without_nan(lowering *l, const operation *o)
{
    static const ir_op ordered_forms[][2] = {{IR_FNLT, IR_FGE}, {IR_FNLE, IR_FGT}, {IR_FNGT, IR_FLE},
                                             {IR_FNGE, IR_FLT}, {IR_FLG, IR_FNE},  {IR_FNLG, IR_FEQ}};
    if (!l->function->no_vector_nan)
        return 0;
    if (o->op == IR_FORDERED || o->op == IR_FUNORDERED)
        return integer(l, o->result, o->op == IR_FORDERED ? -1 : 0);
    for (size_t i = 0; i < sizeof ordered_forms / sizeof *ordered_forms; i++)
        if (ordered_forms[i][0] == o->op)
            return emit2(l, ordered_forms[i][1], o->type, o->x, o->y);
    return 0;
}

const vector_rule vector_algebra_rules[] = {
    {IR_ADD, IR_FUNORDERED, "constant to the right", constant_to_the_right},
    {IR_ADD, IR_USUB_SAT, "neutral or absorbing constant", with_neutral_constant},
    {IR_ADD, IR_UAVERAGE, "same operand twice", with_itself},
    {IR_XOR, IR_XOR, "not", xor_as_not},
    {IR_NOT, IR_NOT, "negated comparison", negated_comparison},
    {IR_MUL, IR_MUL, "shift by an immediate", multiply_as_shift},
    {IR_MUL, IR_MUL, "widening multiply", widening_multiply},
    {IR_BIT_SELECT, IR_BIT_SELECT, "min or max", select_as_extreme},
    {IR_FEQ, IR_FUNORDERED, "no NaN promised", comparison_without_nan},
    {0},
};
