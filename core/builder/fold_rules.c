/* The fold rules for scalars, and the two tables that say which opcode tries which, in order.
 * A rule returns 0 when it does not apply. Float rules are exact: they keep -0, and reorder nothing. */
#include "core/builder/fold.h"
#include "core/builder/range.h"

#include <math.h>

static ir_ref integer(const fold_case *c, int64_t value)
{
    return ir_integer(c->b, c->type, value);
}

static bool right_is(const fold_case *c, int64_t value)
{
    return c->has_constant && c->constant == value;
}

/* Whether `made` is `something op constant`. */
static bool has_constant(const fold_case *c, ir_instruction made, ir_op op, int64_t *constant)
{
    if (made.op != op || !ir_is_constant(c->function, made.b))
        return false;
    *constant = ir_constant_value(c->function, made.b);
    return true;
}

static bool is_power_of_two(uint64_t value)
{
    return value && !(value & (value - 1));
}

static bool is_natural(const fold_case *c, ir_ref value)
{
    return range_of(c->b, value).low >= 0;
}

/* Identities. */

static ir_ref zero_changes_nothing(const fold_case *c)
{
    return right_is(c, 0) ? c->x : 0;
}

static ir_ref one_changes_nothing(const fold_case *c)
{
    return right_is(c, 1) ? c->x : 0;
}

static ir_ref all_ones_change_nothing(const fold_case *c)
{
    return right_is(c, -1) ? c->x : 0;
}

static ir_ref zero_absorbs(const fold_case *c)
{
    return right_is(c, 0) ? c->y : 0;
}

static ir_ref all_ones_absorb(const fold_case *c)
{
    return right_is(c, -1) ? c->y : 0;
}

static ir_ref itself_changes_nothing(const fold_case *c)
{
    return c->x == c->y ? c->x : 0;
}

static ir_ref itself_cancels(const fold_case *c)
{
    return c->x == c->y ? integer(c, 0) : 0;
}

static ir_ref twice_undoes(const fold_case *c)
{
    return c->inner.op == c->op ? c->inner.a : 0;
}

static ir_ref twice_is_once(const fold_case *c)
{
    return c->inner.op == c->op ? c->x : 0;
}

/* A constant count is kept below the width, so that the other rules need not mask it. */
static ir_ref count_wraps(const fold_case *c)
{
    int64_t count = c->constant & (ir_lane_bits(c->type) - 1);
    return c->has_constant && count != c->constant ? ir_op2k(c->b, c->op, c->x, count) : 0;
}

static ir_ref compare_with_itself(const fold_case *c)
{
    bool holds = c->op == IR_EQ || c->op == IR_SLE || c->op == IR_SGE || c->op == IR_ULE || c->op == IR_UGE;
    return c->x == c->y ? integer(c, holds) : 0;
}

static ir_ref select_known(const fold_case *c)
{
    int truth = c->y == c->z ? 1 : range_truth(c->b, c->x);
    return truth < 0 ? 0 : truth ? c->y : c->z;
}

static ir_ref conversion_undone(const fold_case *c)
{
    bool was_extended = c->inner.op == IR_SEXT || c->inner.op == IR_ZEXT;
    return was_extended && ir_type_of(c->function, c->inner.a) == c->type ? c->inner.a : 0;
}

/* The one rule that sees vectors too. */
static ir_ref gather_bitcasts(const fold_case *c)
{
    return c->inner.op == IR_BITCAST ? ir_convert(c->b, IR_BITCAST, c->type, c->inner.a) : 0;
}

/* Integer arithmetic. */

/* (a op j) op k == a op (j op k) */
static ir_ref gather_constants(const fold_case *c)
{
    int64_t other;
    if (!c->has_constant || !has_constant(c, c->inner, c->op, &other))
        return 0;
    return ir_op2(c->b, c->op, c->inner.a, ir_op2(c->b, c->op, c->inner.b, c->y));
}

/* a + -b == a - b, and a - -b == a + b */
static ir_ref absorb_negation(const fold_case *c)
{
    const ir_instruction *right = ir_at(c->function, c->y);
    return right->op == IR_NEG ? ir_op2(c->b, c->op == IR_ADD ? IR_SUB : IR_ADD, c->x, right->a) : 0;
}

/* (a - b) + b == a */
static ir_ref add_back(const fold_case *c)
{
    return c->inner.op == IR_SUB && c->inner.b == c->y ? c->inner.a : 0;
}

/* (a + b) - b == a, and (a + b) - a == b */
static ir_ref subtract_back(const fold_case *c)
{
    if (c->inner.op != IR_ADD)
        return 0;
    return c->inner.b == c->y ? c->inner.a : c->inner.a == c->y ? c->inner.b : 0;
}

/* a - k == a + -k, and 0 - a == -a */
static ir_ref subtract_constant(const fold_case *c)
{
    if (c->has_constant)
        return ir_op2(c->b, IR_ADD, c->x, ir_op1(c->b, IR_NEG, c->y));
    return c->inner.op == IR_CONST && !ir_constant_value(c->function, c->x) ? ir_op1(c->b, IR_NEG, c->y) : 0;
}

/* a * 2^n == a << n, and a * -1 == -a */
static ir_ref multiply_by_shift(const fold_case *c)
{
    uint64_t factor = (uint64_t)c->constant & ir_lane_mask(c->type);
    if (right_is(c, -1))
        return ir_op1(c->b, IR_NEG, c->x);
    return c->has_constant && is_power_of_two(factor) ? ir_op2k(c->b, IR_SHL, c->x, __builtin_ctzll(factor))
                                                      : 0;
}

/* Every kind of division agrees on operands that are not negative, and the unsigned kind is cheapest. */
static ir_ref divide_naturals(const fold_case *c)
{
    if (!is_natural(c, c->x) || !is_natural(c, c->y))
        return 0;
    return ir_op2(c->b, c->op == IR_SDIV || c->op == IR_FLOOR_DIV ? IR_UDIV : IR_UREM, c->x, c->y);
}

/* a / 2^n == a >> n and a % 2^n == a & (2^n - 1), unsigned or rounding down */
static ir_ref divide_by_shift(const fold_case *c)
{
    bool floors = c->op == IR_FLOOR_DIV || c->op == IR_FLOOR_MOD;
    uint64_t divisor = (uint64_t)c->constant & ir_lane_mask(c->type);
    if (!c->has_constant || !is_power_of_two(divisor) || (floors && c->constant < 0))
        return 0;
    if (c->op == IR_UREM || c->op == IR_FLOOR_MOD)
        return ir_op2k(c->b, IR_AND, c->x, (int64_t)(divisor - 1));
    return ir_op2k(c->b, floors ? IR_SAR : IR_SHR, c->x, __builtin_ctzll(divisor));
}

static ir_ref remainder_of_smaller(const fold_case *c)
{
    return is_natural(c, c->x) && range_of(c->b, c->x).high < range_of(c->b, c->y).low ? c->x : 0;
}

static ir_ref magnitude_of_natural(const fold_case *c)
{
    return is_natural(c, c->x) ? c->x : 0;
}

static ir_ref extreme_known(const fold_case *c)
{
    ir_range x = range_of(c->b, c->x), y = range_of(c->b, c->y);
    if (x.high > y.low && y.high > x.low)
        return 0;
    return (x.high <= y.low) == (c->op == IR_SMIN) ? c->x : c->y;
}

static ir_ref cannot_overflow(const fold_case *c)
{
    bool is_checked = c->op >= IR_ADD_CHECKED;
    ir_op op = (ir_op)(IR_ADD + c->op - (is_checked ? IR_ADD_CHECKED : IR_SADD_OVERFLOWS));
    ir_range range;
    if (!range_is_exact(c->b, op, c->x, c->y, &range))
        return 0;
    return is_checked ? ir_op2(c->b, op, c->x, c->y) : integer(c, 0);
}

/* Bits. */

/* a & (2^n - 1) == a, if a is below 2^n */
static ir_ref mask_covers_range(const fold_case *c)
{
    bool is_low_mask = c->has_constant && is_power_of_two((uint64_t)c->constant + 1);
    return is_low_mask && is_natural(c, c->x) && range_of(c->b, c->x).high <= c->constant ? c->x : 0;
}

/* a ^ -1 == ~a, and (a < b) ^ 1 == a >= b */
static ir_ref flip_by_xor(const fold_case *c)
{
    if (right_is(c, 1) && ir_is_comparison(c->inner.op))
        return ir_op2(c->b, ir_negated(c->inner.op), c->inner.a, c->inner.b);
    return right_is(c, -1) ? ir_op1(c->b, IR_NOT, c->x) : 0;
}

/* (a << n) | (a >> (width - n)) == a rotated left by n */
static ir_ref shifts_make_rotation(const fold_case *c)
{
    ir_instruction left = c->inner, right = *ir_at(c->function, c->y);
    int64_t up, down;
    if (left.op == IR_SHR) {
        left = right;
        right = c->inner;
    }
    if (!has_constant(c, left, IR_SHL, &up) || !has_constant(c, right, IR_SHR, &down) || left.a != right.a ||
        up <= 0 || down <= 0 || up + down != ir_lane_bits(c->type))
        return 0;
    return ir_op2(c->b, IR_ROTL, left.a, left.b);
}

static bool is_magnitude(const fold_case *c, ir_instruction first, ir_ref sign)
{
    ir_instruction shift = *ir_at(c->function, sign);
    int64_t count;
    return has_constant(c, shift, IR_SAR, &count) && count == ir_lane_bits(c->type) - 1 &&
           first.op == (c->op == IR_XOR ? IR_ADD : IR_XOR) &&
           ((first.a == shift.a && first.b == sign) || (first.a == sign && first.b == shift.a));
}

/* With s = a >> (width - 1), (a + s) ^ s == (a ^ s) - s == |a| */
static ir_ref sign_makes_magnitude(const fold_case *c)
{
    if (is_magnitude(c, c->inner, c->y))
        return ir_op1(c->b, IR_ABS, ir_at(c->function, c->y)->a);
    return c->op == IR_XOR && is_magnitude(c, *ir_at(c->function, c->y), c->x)
               ? ir_op1(c->b, IR_ABS, c->inner.a)
               : 0;
}

/* (a << m) << n == a << (m + n) */
static ir_ref gather_shifts(const fold_case *c)
{
    int64_t first, width = ir_lane_bits(c->type);
    if (!c->has_constant || !has_constant(c, c->inner, c->op, &first))
        return 0;
    int64_t total = (first & (width - 1)) + c->constant;
    if (total >= width && c->op != IR_SAR)
        return integer(c, 0);
    return ir_op2k(c->b, c->op, c->inner.a, total < width ? total : width - 1);
}

/* (a << n) >> n == a & (-1 >> n) */
static ir_ref shifts_make_mask(const fold_case *c)
{
    if (!c->has_constant || c->inner.op != IR_SHL || c->inner.b != c->y)
        return 0;
    return ir_op2k(c->b, IR_AND, c->inner.a, (int64_t)(ir_lane_mask(c->type) >> c->constant));
}

/* (a << n) >> n, bringing in the sign, extends the narrower integer that is left */
static ir_ref shifts_make_extension(const fold_case *c)
{
    if (!c->has_constant || c->inner.op != IR_SHL || c->inner.b != c->y)
        return 0;
    for (ir_type narrow = GRAFT_I8; narrow < c->type; narrow++)
        if (ir_lane_bits(narrow) + c->constant == ir_lane_bits(c->type))
            return ir_convert(c->b, IR_SEXT, c->type, ir_convert(c->b, IR_TRUNC, narrow, c->inner.a));
    return 0;
}

/* a << (n & (width - 1)) == a << n */
static ir_ref count_needs_no_mask(const fold_case *c)
{
    ir_instruction count = *ir_at(c->function, c->y);
    int64_t mask, needed = ir_lane_bits(c->type) - 1;
    return has_constant(c, count, IR_AND, &mask) && (mask & needed) == needed
               ? ir_op2(c->b, c->op, c->x, count.a)
               : 0;
}

/* Comparisons. */

/* (a < b) != 0 is a < b, and (a < b) == 0 is a >= b */
static ir_ref test_of_comparison(const fold_case *c)
{
    if (!ir_is_comparison(c->inner.op) || (!right_is(c, 0) && !right_is(c, 1)))
        return 0;
    return (c->op == IR_EQ) == c->constant ? c->x
                                           : ir_op2(c->b, ir_negated(c->inner.op), c->inner.a, c->inner.b);
}

/* a - b == 0 and a ^ b == 0 are a == b */
static ir_ref difference_is_zero(const fold_case *c)
{
    return right_is(c, 0) && (c->inner.op == IR_SUB || c->inner.op == IR_XOR)
               ? ir_op2(c->b, c->op, c->inner.a, c->inner.b)
               : 0;
}

/* (t ? j : k) == j is t != 0 */
static ir_ref test_of_selection(const fold_case *c)
{
    ir_instruction select = c->inner;
    if (!c->has_constant || select.op != IR_SELECT || !ir_is_constant(c->function, select.b) ||
        !ir_is_constant(c->function, select.c))
        return 0;
    return ir_op3(c->b, IR_SELECT, select.a, ir_op2(c->b, c->op, select.b, c->y),
                  ir_op2(c->b, c->op, select.c, c->y));
}

/* An i32 that was extended is compared with a small constant as it was. */
/* No target compares narrow integers, and legalising even one would cost a replay of the function. */
static ir_ref widen_narrow_test(const fold_case *c)
{
    ir_type type = ir_type_of(c->function, c->x);
    if (!c->has_constant || type >= GRAFT_I32)
        return 0;
    return ir_op2k(c->b, c->op, ir_convert(c->b, IR_ZEXT, GRAFT_I32, c->x),
                   c->constant & (int64_t)ir_lane_mask(type));
}

static ir_ref compare_before_extension(const fold_case *c)
{
    bool is_signed_order = c->op >= IR_SLT && c->op <= IR_SGT;
    if (!c->has_constant || (c->inner.op != IR_SEXT && c->inner.op != IR_ZEXT) ||
        ir_type_of(c->function, c->inner.a) != GRAFT_I32 || c->constant < 0 || c->constant > INT32_MAX)
        return 0;
    ir_op op = c->inner.op == IR_ZEXT && is_signed_order ? (ir_op)(c->op + (IR_ULT - IR_SLT)) : c->op;
    return ir_op2k(c->b, op, c->inner.a, c->constant);
}

/* a < 1 and a <= 0, unsigned, are a == 0 */
static ir_ref unsigned_test_for_zero(const fold_case *c)
{
    if (!right_is(c, c->op == IR_ULT || c->op == IR_UGE))
        return 0;
    return ir_op2k(c->b, c->op == IR_ULT || c->op == IR_ULE ? IR_EQ : IR_NE, c->x, 0);
}

/* t ? 1 : 0 is t != 0, and t ? 0 : 1 is t == 0 */
static ir_ref select_truth(const fold_case *c)
{
    if (c->type != GRAFT_I32 && c->type != GRAFT_I64)
        return 0;
    if ((!right_is(c, 0) && !right_is(c, 1)) || c->z != integer(c, !c->constant))
        return 0;
    return ir_convert(c->b, IR_ZEXT, c->type, ir_op2k(c->b, c->constant ? IR_NE : IR_EQ, c->x, 0));
}

/* Conversions. */

static ir_ref resize(const fold_case *c, ir_op extension, ir_ref value)
{
    return ir_convert(c->b, ir_type_of(c->function, value) < c->type ? extension : IR_TRUNC, c->type, value);
}

/* Two extensions, or an extension or truncation and then a truncation, are one step. */
static ir_ref gather_resizes(const fold_case *c)
{
    if (c->inner.op == IR_ZEXT || c->inner.op == c->op || (c->inner.op == IR_SEXT && c->op == IR_TRUNC))
        return resize(c, c->inner.op, c->inner.a);
    return 0;
}

/* Extending what was truncated gives it back, if it fitted. */
static ir_ref truncation_lost_nothing(const fold_case *c)
{
    if (c->inner.op != IR_TRUNC)
        return 0;
    ir_range range = range_of(c->b, c->inner.a);
    ir_range kept =
        c->op == IR_SEXT ? range_of_type(c->inner.type) : (ir_range){0, (int64_t)ir_lane_mask(c->inner.type)};
    return range.low >= kept.low && range.high <= kept.high ? resize(c, c->op, c->inner.a) : 0;
}

/* A truncation needs no mask that keeps all its bits. */
static ir_ref truncation_masks(const fold_case *c)
{
    int64_t mask;
    if (!has_constant(c, c->inner, IR_AND, &mask) || (~(uint64_t)mask & ir_lane_mask(c->type)))
        return 0;
    return ir_convert(c->b, IR_TRUNC, c->type, c->inner.a);
}

/* An integer of up to 53 bits survives the trip through f64. */
static ir_ref exact_round_trip(const fold_case *c)
{
    if (c->inner.op != IR_SINT_TO_FLOAT || c->inner.type != GRAFT_F64 ||
        ir_type_of(c->function, c->inner.a) > c->type)
        return 0;
    ir_range range = range_of(c->b, c->inner.a);
    return range.low >= -(INT64_C(1) << 53) && range.high <= INT64_C(1) << 53 ? resize(c, IR_SEXT, c->inner.a)
                                                                              : 0;
}

static ir_ref natural_to_float(const fold_case *c)
{
    return is_natural(c, c->x) ? ir_convert(c->b, IR_SINT_TO_FLOAT, c->type, c->x) : 0;
}

/* Floats. */

static ir_ref already_whole(const fold_case *c)
{
    bool is_whole = (c->inner.op >= IR_FFLOOR && c->inner.op <= IR_FNEAREST) ||
                    c->inner.op == IR_SINT_TO_FLOAT || c->inner.op == IR_UINT_TO_FLOAT;
    return is_whole ? c->x : 0;
}

/* |-a| == |a| */
static ir_ref magnitude_of_negation(const fold_case *c)
{
    return c->inner.op == IR_FNEG ? ir_op1(c->b, IR_FABS, c->inner.a) : 0;
}

/* a / 2^n == a * 2^-n, while both are normal numbers */
static ir_ref divide_by_reciprocal(const fold_case *c)
{
    if (!c->has_constant)
        return 0;
    graft_bits bits = ir_constant_bits(c->function, c->y);
    double divisor = c->type == GRAFT_F32 ? bits.f32 : bits.f64;
    int exponent;
    if (fabs(frexp(divisor, &exponent)) != 0.5 || exponent < -100 || exponent > 100)
        return 0;
    return ir_op2(c->b, IR_FMUL, c->x, ir_float(c->b, c->type, 1 / divisor));
}

#define RULES(...) ((fold_rule *const[]){__VA_ARGS__, NULL})

/* clang-format off */
fold_rule *const *const fold_identities[256] = {
    [IR_ADD]         = RULES(zero_changes_nothing),
    [IR_SUB]         = RULES(zero_changes_nothing, itself_cancels),
    [IR_MUL]         = RULES(one_changes_nothing, zero_absorbs),
    [IR_SMUL_HIGH]   = RULES(zero_absorbs),
    [IR_UMUL_HIGH]   = RULES(zero_absorbs),
    [IR_SDIV]        = RULES(one_changes_nothing),
    [IR_UDIV]        = RULES(one_changes_nothing),
    [IR_FLOOR_DIV]   = RULES(one_changes_nothing),
    [IR_ADD_CHECKED] = RULES(zero_changes_nothing),
    [IR_SUB_CHECKED] = RULES(zero_changes_nothing, itself_cancels),
    [IR_MUL_CHECKED] = RULES(one_changes_nothing, zero_absorbs),
    [IR_NEG]         = RULES(twice_undoes),
    [IR_ABS]         = RULES(twice_is_once),
    [IR_SMIN]        = RULES(itself_changes_nothing),
    [IR_SMAX]        = RULES(itself_changes_nothing),
    [IR_UMIN]        = RULES(itself_changes_nothing, zero_absorbs),
    [IR_UMAX]        = RULES(itself_changes_nothing, zero_changes_nothing),
    [IR_AND]         = RULES(all_ones_change_nothing, zero_absorbs, itself_changes_nothing),
    [IR_OR]          = RULES(zero_changes_nothing, all_ones_absorb, itself_changes_nothing),
    [IR_XOR]         = RULES(zero_changes_nothing, itself_cancels),
    [IR_NOT]         = RULES(twice_undoes),
    [IR_SHL]         = RULES(count_wraps, zero_changes_nothing),
    [IR_SHR]         = RULES(count_wraps, zero_changes_nothing),
    [IR_SAR]         = RULES(count_wraps, zero_changes_nothing),
    [IR_ROTL]        = RULES(count_wraps, zero_changes_nothing),
    [IR_ROTR]        = RULES(count_wraps, zero_changes_nothing),
    [IR_SSHL_SAT]    = RULES(count_wraps, zero_changes_nothing),
    [IR_USHL_SAT]    = RULES(count_wraps, zero_changes_nothing),
    [IR_BYTE_SWAP]   = RULES(twice_undoes),
    [IR_FNEG]        = RULES(twice_undoes),
    [IR_FABS]        = RULES(twice_is_once),
    [IR_EQ]          = RULES(compare_with_itself),
    [IR_NE]          = RULES(compare_with_itself),
    [IR_SLT]         = RULES(compare_with_itself),
    [IR_SGE]         = RULES(compare_with_itself),
    [IR_SLE]         = RULES(compare_with_itself),
    [IR_SGT]         = RULES(compare_with_itself),
    [IR_ULT]         = RULES(compare_with_itself),
    [IR_UGE]         = RULES(compare_with_itself),
    [IR_ULE]         = RULES(compare_with_itself),
    [IR_UGT]         = RULES(compare_with_itself),
    [IR_SELECT]      = RULES(select_known),
    [IR_TRUNC]       = RULES(conversion_undone),
    [IR_BITCAST]     = RULES(gather_bitcasts),
};

fold_rule *const *const fold_rewrites[256] = {
    [IR_ADD]            = RULES(gather_constants, absorb_negation, add_back),
    [IR_SUB]            = RULES(subtract_constant, absorb_negation, subtract_back, sign_makes_magnitude),
    [IR_MUL]            = RULES(gather_constants, multiply_by_shift),
    [IR_SDIV]           = RULES(divide_naturals),
    [IR_SREM]           = RULES(divide_naturals),
    [IR_UDIV]           = RULES(divide_by_shift),
    [IR_UREM]           = RULES(remainder_of_smaller, divide_by_shift),
    [IR_FLOOR_DIV]      = RULES(divide_naturals, divide_by_shift),
    [IR_FLOOR_MOD]      = RULES(divide_naturals, divide_by_shift),
    [IR_ABS]            = RULES(magnitude_of_natural),
    [IR_SMIN]           = RULES(extreme_known, gather_constants),
    [IR_SMAX]           = RULES(extreme_known, gather_constants),
    [IR_SADD_OVERFLOWS] = RULES(cannot_overflow),
    [IR_SSUB_OVERFLOWS] = RULES(cannot_overflow),
    [IR_SMUL_OVERFLOWS] = RULES(cannot_overflow),
    [IR_ADD_CHECKED]    = RULES(cannot_overflow),
    [IR_SUB_CHECKED]    = RULES(cannot_overflow),
    [IR_MUL_CHECKED]    = RULES(cannot_overflow),
    [IR_AND]            = RULES(mask_covers_range, gather_constants),
    [IR_OR]             = RULES(gather_constants, shifts_make_rotation),
    [IR_XOR]            = RULES(gather_constants, flip_by_xor, shifts_make_rotation, sign_makes_magnitude),
    [IR_SHL]            = RULES(gather_shifts, count_needs_no_mask),
    [IR_SHR]            = RULES(gather_shifts, count_needs_no_mask, shifts_make_mask),
    [IR_SAR]            = RULES(gather_shifts, count_needs_no_mask, shifts_make_extension),
    [IR_ROTL]           = RULES(count_needs_no_mask),
    [IR_ROTR]           = RULES(count_needs_no_mask),
    [IR_EQ]             = RULES(test_of_comparison, difference_is_zero, test_of_selection, compare_before_extension, widen_narrow_test),
    [IR_NE]             = RULES(test_of_comparison, difference_is_zero, test_of_selection, compare_before_extension, widen_narrow_test),
    [IR_SLT]            = RULES(compare_before_extension),
    [IR_SGE]            = RULES(compare_before_extension),
    [IR_SLE]            = RULES(compare_before_extension),
    [IR_SGT]            = RULES(compare_before_extension),
    [IR_ULT]            = RULES(unsigned_test_for_zero, compare_before_extension),
    [IR_UGE]            = RULES(unsigned_test_for_zero, compare_before_extension),
    [IR_ULE]            = RULES(unsigned_test_for_zero, compare_before_extension),
    [IR_UGT]            = RULES(unsigned_test_for_zero, compare_before_extension),
    [IR_SELECT]         = RULES(select_truth),
    [IR_SEXT]           = RULES(gather_resizes, truncation_lost_nothing),
    [IR_ZEXT]           = RULES(gather_resizes, truncation_lost_nothing),
    [IR_TRUNC]          = RULES(gather_resizes, truncation_masks),
    [IR_UINT_TO_FLOAT]  = RULES(natural_to_float),
    [IR_FLOAT_TO_SINT]  = RULES(exact_round_trip),
    [IR_FLOAT_TO_SINT_SAT] = RULES(exact_round_trip),
    [IR_FDIV]           = RULES(divide_by_reciprocal),
    [IR_FABS]           = RULES(magnitude_of_negation),
    [IR_FFLOOR]         = RULES(already_whole),
    [IR_FCEIL]          = RULES(already_whole),
    [IR_FTRUNC]         = RULES(already_whole),
    [IR_FNEAREST]       = RULES(already_whole),
};
/* clang-format on */
