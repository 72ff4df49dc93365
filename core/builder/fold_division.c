/* Division by a constant as a multiplication by its rounded-up reciprocal (Granlund and Montgomery), and the
 * flooring forms in terms of the others. Runs only in the optimiser's last pass, since the result hides the
 * quotient's range from later ones. */
#include "core/builder/fold.h"
#include "core/builder/range.h"

enum { LARGEST_SMALL = 1 << 24 };

typedef struct reciprocal {
    int64_t multiplier; /* the low 64 bits of 2^power / divisor, plus 1 */
    uint64_t excess;    /* multiplier * divisor - 2^power */
} reciprocal;

static reciprocal reciprocal_of(uint64_t divisor, unsigned power)
{
    uint64_t quotient = 0, remainder = 1;
    for (unsigned i = 0; i < power; i++) {
        bool carries = remainder >= divisor - remainder;
        remainder = remainder * 2 - (carries ? divisor : 0);
        quotient = quotient * 2 + carries;
    }
    return (reciprocal){(int64_t)(quotient + 1), divisor - remainder};
}

static unsigned ceiling_log2(uint64_t value)
{
    return value < 2 ? 0 : 64 - (unsigned)__builtin_clzll(value - 1);
}

/* Of an i32 so small that the product fits its type, as vectors need; or 0. Factors of two go first. */
static ir_ref small_quotient(ir_builder *b, ir_ref x, uint64_t highest, uint64_t divisor)
{
    unsigned twos = (unsigned)__builtin_ctzll(divisor);
    highest >>= twos;
    divisor >>= twos;
    for (unsigned power = ceiling_log2(divisor); power < 32; power++) {
        reciprocal near = reciprocal_of(divisor, power);
        if (highest * (uint64_t)near.multiplier <= UINT32_MAX && highest * near.excess < (uint64_t)1 << power)
            return ir_op2k(b, IR_SHR, ir_op2k(b, IR_MUL, ir_op2k(b, IR_SHR, x, twos), near.multiplier),
                           power);
    }
    return 0;
}

/* `highest` bounds x. */
static ir_ref unsigned_quotient(const fold_case *c, ir_ref x, uint64_t highest, uint64_t divisor)
{
    ir_builder *b = c->b;
    unsigned width = ir_lane_bits(c->type), log = ceiling_log2(divisor);
    if (!(divisor & (divisor - 1)))
        return ir_op2k(b, IR_SHR, x, log);
    if (c->type == GRAFT_I64 && highest <= INT32_MAX && log <= 31)
        return ir_op2k(b, IR_SHR, ir_op2k(b, IR_MUL, x, reciprocal_of(divisor, 31 + log).multiplier),
                       31 + log);
    ir_ref small =
        c->type == GRAFT_I32 && highest <= LARGEST_SMALL ? small_quotient(b, x, highest, divisor) : 0;
    if (small)
        return small;
    reciprocal near = reciprocal_of(divisor, width - 1 + log);
    if (highest <= (uint64_t)ir_signed_max(c->type) || near.excess <= (uint64_t)1 << (log - 1))
        return ir_op2k(b, IR_SHR, ir_op2k(b, IR_UMUL_HIGH, x, near.multiplier), log - 1);
    /* The multiplier needs one bit more than the type has; halving the sum keeps its carry. */
    ir_ref high = ir_op2k(b, IR_UMUL_HIGH, x, reciprocal_of(divisor, width + log).multiplier);
    ir_ref half = ir_op2k(b, IR_SHR, ir_op2(b, IR_SUB, x, high), 1);
    return ir_op2k(b, IR_SHR, ir_op2(b, IR_ADD, half, high), log - 1);
}

static ir_ref sign_of(const fold_case *c, ir_ref value)
{
    return ir_op2k(c->b, IR_SAR, value, ir_lane_bits(c->type) - 1);
}

static ir_ref signed_quotient(const fold_case *c, uint64_t magnitude)
{
    ir_builder *b = c->b;
    unsigned width = ir_lane_bits(c->type), log = ceiling_log2(magnitude);
    if (!log)
        return c->x;
    if (!(magnitude & (magnitude - 1))) {
        ir_ref rounding = ir_op2k(b, IR_SHR, log == 1 ? c->x : sign_of(c, c->x), width - log);
        return ir_op2k(b, IR_SAR, ir_op2(b, IR_ADD, c->x, rounding), log);
    }
    reciprocal near = reciprocal_of(magnitude, width - 2 + log);
    ir_ref floored;
    if (near.excess <= (uint64_t)1 << (log - 1)) {
        floored = ir_op2k(b, IR_SAR, ir_op2k(b, IR_SMUL_HIGH, c->x, near.multiplier), log - 2);
    } else {
        ir_ref high = ir_op2k(b, IR_SMUL_HIGH, c->x, reciprocal_of(magnitude, width - 1 + log).multiplier);
        floored = ir_op2k(b, IR_SAR, ir_op2(b, IR_ADD, high, c->x), log - 1);
    }
    return ir_op2(b, IR_SUB, floored, sign_of(c, c->x));
}

static ir_ref quotient_by_constant(const fold_case *c)
{
    ir_builder *b = c->b;
    if (c->op == IR_UDIV || c->op == IR_UREM) {
        ir_range range = range_of(b, c->x);
        uint64_t mask = ir_lane_mask(c->type);
        return unsigned_quotient(c, c->x, range.low < 0 ? mask : (uint64_t)range.high,
                                 (uint64_t)c->constant & mask);
    }
    if (c->op == IR_SDIV || c->op == IR_SREM) {
        ir_ref quotient =
            signed_quotient(c, c->constant < 0 ? -(uint64_t)c->constant : (uint64_t)c->constant);
        return c->constant < 0 ? ir_op1(b, IR_NEG, quotient) : quotient;
    }
    /* floor(a / d) == ~(~a / d) for a negative, and ~a is not. */
    ir_ref sign = sign_of(c, c->x);
    ir_ref natural = ir_op2(b, IR_XOR, c->x, sign);
    return ir_op2(b, IR_XOR,
                  unsigned_quotient(c, natural, (uint64_t)ir_signed_max(c->type), (uint64_t)c->constant),
                  sign);
}

/* Truncation rounded the wrong way when the remainder is not 0 and its sign is not the divisor's. */
static ir_ref floor_by_correction(const fold_case *c)
{
    ir_builder *b = c->b;
    ir_ref quotient = c->op == IR_FLOOR_DIV ? ir_op2(b, IR_SDIV, c->x, c->y) : 0;
    ir_ref remainder = quotient ? ir_op2(b, IR_SUB, c->x, ir_op2(b, IR_MUL, quotient, c->y))
                                : ir_op2(b, IR_SREM, c->x, c->y);
    ir_ref differing = remainder;
    if (range_of(b, c->y).low < 0)
        differing = ir_op3(b, IR_SELECT, ir_op2k(b, IR_NE, remainder, 0), ir_op2(b, IR_XOR, remainder, c->y),
                           remainder);
    ir_ref wrong = sign_of(c, differing);
    return quotient ? ir_op2(b, IR_ADD, quotient, wrong)
                    : ir_op2(b, IR_ADD, remainder, ir_op2(b, IR_AND, wrong, c->y));
}

static bool fits_word(const fold_case *c, ir_ref value)
{
    ir_range range = range_of(c->b, value);
    return range.low >= 0 && range.high <= UINT32_MAX;
}

static ir_ref expand(const fold_case *c)
{
    ir_builder *b = c->b;
    bool floors = c->op == IR_FLOOR_DIV || c->op == IR_FLOOR_MOD;
    bool is_remainder = c->op == IR_SREM || c->op == IR_UREM || c->op == IR_FLOOR_MOD;
    bool multiplies =
        c->has_constant && c->constant && (b->flags & IR_BUILD_FOLD) && (!floors || c->constant > 0);
    /* Narrow division is several times faster, and on a 32-bit target needs no helper. */
    if (c->type == GRAFT_I64 && (!multiplies || c->function->pointer_type == GRAFT_I32) &&
        fits_word(c, c->x) && fits_word(c, c->y)) {
        ir_ref x = ir_convert(b, IR_TRUNC, GRAFT_I32, c->x), y = ir_convert(b, IR_TRUNC, GRAFT_I32, c->y);
        return ir_convert(b, IR_ZEXT, GRAFT_I64, ir_op2(b, is_remainder ? IR_UREM : IR_UDIV, x, y));
    }
    if (!multiplies)
        return floors ? floor_by_correction(c) : 0;
    ir_ref quotient = quotient_by_constant(c);
    return is_remainder ? ir_op2(b, IR_SUB, c->x, ir_op2(b, IR_MUL, quotient, c->y)) : quotient;
}

ir_ref fold_division(const fold_case *c)
{
    ir_ref result = expand(c);
    if (result && (c->b->flags & IR_BUILD_RANGES))
        range_narrow(c->b, result,
                     range_of_result(c->b, &(ir_instruction){c->op, c->type, 0, c->x, c->y, 0}));
    return result;
}
