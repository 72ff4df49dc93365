/* Expands the integer vector operations that keep their lane width: logic, shifts, multiplication and the
 * like. */
#include "core/lower/vector/rules.h"

static ir_ref not_by_xor(lowering *l, const operation *o)
{
    return emit2k(l, IR_XOR, o->type, o->x, -1);
}

static ir_ref and_of_inverse(lowering *l, const operation *o)
{
    return emit2(l, IR_AND, o->type, o->x, emit1(l, IR_NOT, o->type, o->y));
}

static ir_ref select_by_byte_signs(lowering *l, const operation *o)
{
    if (!vector_is_legal(l, IR_SIGN_SELECT, GRAFT_I8X16) || !vector_is_mask(l->function, o->x))
        return 0;
    return emit3(l, IR_SIGN_SELECT, GRAFT_I8X16, o->x, o->y, o->z);
}

static ir_ref select_by_logic(lowering *l, const operation *o)
{
    ir_ref difference = emit2(l, IR_XOR, o->type, o->y, o->z);
    return emit2(l, IR_XOR, o->type, emit2(l, IR_AND, o->type, difference, o->x), o->z);
}

static ir_ref select_by_sign_mask(lowering *l, const operation *o)
{
    return emit3(l, IR_BIT_SELECT, o->type, emit_sign_mask(l, o->type, o->x), o->y, o->z);
}

static ir_ref select_by_splat(lowering *l, const operation *o)
{
    ir_ref mask = emit_choice(l, GRAFT_I32, o->x, integer(l, GRAFT_I32, -1), integer(l, GRAFT_I32, 0));
    return emit_choice(l, o->type, emit_splat(l, GRAFT_I32X4, mask), o->y, o->z);
}

static ir_ref subtract_from_zero(lowering *l, const operation *o)
{
    return emit2(l, IR_SUB, o->type, integer(l, o->type, 0), o->x);
}

static ir_ref magnitude_by_select(lowering *l, const operation *o)
{
    if (!vector_is_legal(l, IR_SIGN_SELECT, o->type))
        return 0;
    return emit3(l, IR_SIGN_SELECT, o->type, o->x, emit1(l, IR_NEG, o->type, o->x), o->x);
}

/* |a| == (a ^ s) - s, where s is all ones if a is negative. */
static ir_ref magnitude_by_sign_mask(lowering *l, const operation *o)
{
    ir_ref sign = emit_sign_mask(l, o->type, o->x);
    return emit2(l, IR_SUB, o->type, emit2(l, IR_XOR, o->type, o->x, sign), sign);
}

static ir_ref extreme_by_compare(lowering *l, const operation *o)
{
    bool is_signed = o->op == IR_SMIN || o->op == IR_SMAX, is_min = o->op == IR_SMIN || o->op == IR_UMIN;
    ir_ref is_greater = emit2(l, is_signed ? IR_SGT : IR_UGT, o->type, o->x, o->y);
    return emit_choice(l, o->type, is_greater, is_min ? o->y : o->x, is_min ? o->x : o->y);
}

static ir_ref shift_by_doubling(lowering *l, const operation *o)
{
    if (!ir_is_constant(l->function, o->y) || ir_constant_value(l->function, o->y) != 1)
        return 0;
    return emit2(l, IR_ADD, o->type, o->x, o->x);
}

/* Bytes shift in pairs; the bits that crossed from a neighbour are then cleared. */
static ir_ref byte_shift_by_pairs(lowering *l, const operation *o)
{
    if (o->type != GRAFT_I8X16 || !vector_is_legal(l, o->op, GRAFT_I16X8))
        return 0;
    ir_ref count = emit2k(l, IR_AND, GRAFT_I32, o->y, 7);
    ir_ref kept = emit2(l, o->op, GRAFT_I32, integer(l, GRAFT_I32, UINT8_MAX), count);
    ir_ref mask = emit_splat(l, o->type, ir_convert(l->builder, IR_TRUNC, GRAFT_I8, kept));
    return emit2(l, IR_AND, o->type, emit2(l, o->op, GRAFT_I16X8, o->x, count), mask);
}

static ir_ref sign_by_compare(lowering *l, const operation *o)
{
    if (!ir_is_constant(l->function, o->y) ||
        ir_constant_value(l->function, o->y) != ir_lane_bits(o->type) - 1 ||
        !vector_is_legal(l, IR_SGT, o->type))
        return 0;
    return emit2(l, IR_SGT, o->type, integer(l, o->type, 0), o->x);
}

/* a >>s n == ((a >>u n) ^ m) - m, where m is the sign bit moved as far. */
static ir_ref arithmetic_shift_by_logical(lowering *l, const operation *o)
{
    ir_ref sign = emit2(l, IR_SHR, o->type, integer(l, o->type, ir_signed_min(o->type)), o->y);
    ir_ref shifted = emit2(l, IR_SHR, o->type, o->x, o->y);
    return emit2(l, IR_SUB, o->type, emit2(l, IR_XOR, o->type, shifted, sign), sign);
}

/* The low byte of a product of pairs is the even bytes' product; the odd bytes are multiplied in place. */
static ir_ref byte_multiply_by_pairs(lowering *l, const operation *o)
{
    const ir_type pairs = GRAFT_I16X8;
    if (o->type != GRAFT_I8X16 || !vector_is_legal(l, IR_MUL, pairs))
        return 0;
    ir_ref even = emit2k(l, IR_AND, pairs, emit2(l, IR_MUL, pairs, o->x, o->y), 0x00ff);
    ir_ref odd_x = emit2k(l, IR_SHR, pairs, o->x, 8);
    ir_ref odd = emit2(l, IR_MUL, pairs, odd_x, emit2k(l, IR_AND, pairs, o->y, ~0x00ff));
    return emit2(l, IR_OR, pairs, even, odd);
}

/* Whether the high word of each 64-bit lane is known to be 0. */
static bool fits_words(const lowering *l, ir_ref value)
{
    ir_instruction source = vector_source(l->function, value);
    graft_bits bits;
    if (vector_constant(l->function, source.op == IR_AND ? source.b : value, &bits))
        return (bits.halves[0] | bits.halves[1]) <= UINT32_MAX;
    if (source.type != GRAFT_I64X2)
        return false;
    return source.op == IR_ZEXT || source.op == IR_ZEXT_HIGH ||
           (source.op == IR_SHR && ir_is_constant(l->function, source.b) &&
            ir_constant_value(l->function, source.b) >= 32);
}

/* A value with the same low words, without the mask that clears the high ones. */
static ir_ref low_words(const lowering *l, ir_ref value)
{
    ir_instruction source = vector_source(l->function, value);
    uint64_t mask;
    return source.op == IR_AND && vector_is_splat(l->function, source.b, GRAFT_I64X2, &mask) &&
                   mask == UINT32_MAX
               ? source.a
               : value;
}

/* a * b == low(a) * low(b) + (high(a) * low(b) + high(b) * low(a) << 32). */
static ir_ref long_multiply_by_even_words(lowering *l, const operation *o)
{
    const ir_type words = GRAFT_I32X4;
    if (o->type != GRAFT_I64X2 || !vector_is_legal(l, IR_UMUL_EVEN, words))
        return 0;
    const ir_ref factors[2] = {o->x, o->y}, lows[2] = {low_words(l, o->x), low_words(l, o->y)};
    ir_ref cross = 0;
    for (unsigned i = 0; i < 2; i++) {
        if (fits_words(l, factors[i]))
            continue;
        ir_ref term = emit2(l, IR_UMUL_EVEN, words, emit2k(l, IR_SHR, o->type, factors[i], 32), lows[!i]);
        cross = cross ? emit2(l, IR_ADD, o->type, cross, term) : term;
    }
    ir_ref low = emit2(l, IR_UMUL_EVEN, words, lows[0], lows[1]);
    return cross ? emit2(l, IR_ADD, o->type, low, emit2k(l, IR_SHL, o->type, cross, 32)) : low;
}

static ir_ref packed_low_words(lowering *l, ir_ref value)
{
    value = low_words(l, value);
    return emit_shuffle(l, SHUFFLE_UNZIP, 4, 0, value, value);
}

/* The same sum, with both cross products from one multiplication of words. */
static ir_ref long_multiply_by_widening(lowering *l, const operation *o)
{
    const ir_type words = GRAFT_I32X4;
    if (o->type != GRAFT_I64X2 || !vector_is_legal(l, IR_UMUL_WIDE, words))
        return 0;
    ir_ref low_x = packed_low_words(l, o->x);
    ir_ref low = emit2(l, IR_UMUL_WIDE, words, low_x, packed_low_words(l, o->y));
    if (fits_words(l, o->x) && fits_words(l, o->y))
        return low;
    ir_ref crossed = emit2(l, IR_MUL, words, o->x, emit_shuffle(l, SHUFFLE_REVERSE, 4, 8, o->y, o->y));
    ir_ref cross = emit_convert(l, IR_UADD_PAIRS, o->type, words, crossed);
    return emit2(l, IR_ADD, o->type, low, emit2k(l, IR_SHL, o->type, cross, 32));
}

static ir_ref popcount_by_nibbles(lowering *l, const operation *o)
{
    static const graft_bits counts = {.bytes = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4}};
    if (o->type != GRAFT_I8X16)
        return 0;
    ir_ref table = ir_constant(l->builder, o->type, &counts);
    ir_ref low = emit2(l, IR_SWIZZLE, o->type, table, emit2k(l, IR_AND, o->type, o->x, 15));
    ir_ref high = emit2(l, IR_SWIZZLE, o->type, table, emit2k(l, IR_SHR, o->type, o->x, 4));
    return emit2(l, IR_ADD, o->type, low, high);
}

static ir_ref popcount_by_halves(lowering *l, const operation *o)
{
    ir_type half = vector_narrower(o->type);
    return emit_convert(l, IR_UADD_PAIRS, o->type, half, emit1(l, IR_POPCOUNT, half, o->x));
}

const vector_rule vector_integer_rules[] = {
    {IR_NOT, IR_NOT, "xor with ones", not_by_xor},
    {IR_AND_NOT, IR_AND_NOT, "and of the inverse", and_of_inverse},
    {IR_BIT_SELECT, IR_BIT_SELECT, "by the mask's signs", select_by_byte_signs},
    {IR_BIT_SELECT, IR_BIT_SELECT, "xor, and, xor", select_by_logic},
    {IR_SIGN_SELECT, IR_SIGN_SELECT, "by the sign mask", select_by_sign_mask},
    {IR_SELECT, IR_SELECT, "by a splat of the condition", select_by_splat},
    {IR_NEG, IR_NEG, "subtract from zero", subtract_from_zero},
    {IR_ABS, IR_ABS, "select the negation", magnitude_by_select},
    {IR_ABS, IR_ABS, "by the sign mask", magnitude_by_sign_mask},
    {IR_SMIN, IR_UMAX, "compare and select", extreme_by_compare},
    {IR_SHL, IR_SHL, "add to itself", shift_by_doubling},
    {IR_SHL, IR_SHR, "shift pairs and mask", byte_shift_by_pairs},
    {IR_SAR, IR_SAR, "compare with zero", sign_by_compare},
    {IR_SAR, IR_SAR, "shift in zeros, then extend the sign", arithmetic_shift_by_logical},
    {IR_MUL, IR_MUL, "even and odd bytes", byte_multiply_by_pairs},
    {IR_MUL, IR_MUL, "products of even words", long_multiply_by_even_words},
    {IR_MUL, IR_MUL, "crossed words and a widening multiply", long_multiply_by_widening},
    {IR_POPCOUNT, IR_POPCOUNT, "look up nibbles", popcount_by_nibbles},
    {IR_POPCOUNT, IR_POPCOUNT, "add the halves' counts", popcount_by_halves},
    {0},
};
