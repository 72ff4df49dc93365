/* Expands integer operations: those on i8 and i16, and those that a target lacks. */
#include "core/lower/expand.h"

static bool is_checked(ir_op op)
{
    return ir_ops[op].form == IR_FORM_CHECKED;
}

/* The plain operation of a checked one, or of a test for overflow. */
static ir_op plain_op(ir_op op)
{
    static const ir_op plain[] = {IR_ADD, IR_SUB, IR_MUL};
    return plain[op - (is_checked(op) ? IR_ADD_CHECKED : IR_SADD_OVERFLOWS)];
}

static ir_ref guard_overflow(const expander *x, ir_instruction checked)
{
    ir_ref overflows = op2(x, checked.op - (IR_ADD_CHECKED - IR_SADD_OVERFLOWS), checked.a, checked.b);
    ir_guard(x->builder, op2k(x, IR_EQ, overflows, 0), checked.c, checked.aux);
    return op2(x, plain_op(checked.op), checked.a, checked.b);
}

static ir_ref rotate_by_shifts(const expander *x, ir_instruction rotation)
{
    bool is_left = rotation.op == IR_ROTL;
    ir_ref near = op2(x, is_left ? IR_SHL : IR_SHR, rotation.a, rotation.b);
    return op2(x, IR_OR, near, op2(x, is_left ? IR_SHR : IR_SHL, rotation.a, op1(x, IR_NEG, rotation.b)));
}

static bool is_signed(ir_op op)
{
    switch (op) {
    case IR_SMUL_HIGH:
    case IR_SDIV:
    case IR_SREM:
    case IR_ABS:
    case IR_SMIN:
    case IR_SMAX:
    case IR_SAR: return true;
    default: return (op >= IR_SLT && op <= IR_SGT) || (op >= IR_SADD_OVERFLOWS && op <= IR_SMUL_OVERFLOWS);
    }
}

/* Extend, work on i32, truncate. */
ir_ref expand_narrow(const expander *x, ir_instruction narrow)
{
    ir_type type = type_of(x, narrow.a);
    ir_op op = narrow.op, extend = is_signed(op) ? IR_SEXT : IR_ZEXT;
    int64_t bits = ir_lane_bits(type);
    if (is_checked(op))
        return guard_overflow(x, narrow);
    if (op == IR_ROTL || op == IR_ROTR)
        return rotate_by_shifts(x, narrow);
    ir_ref a = convert(x, extend, GRAFT_I32, narrow.a), b = 0, result;
    if (narrow.b)
        b = ir_ops[op].form == IR_FORM_SHIFT ? op2k(x, IR_AND, narrow.b, bits - 1)
                                             : convert(x, extend, GRAFT_I32, narrow.b);
    switch (op) {
    case IR_SMUL_HIGH:
    case IR_UMUL_HIGH: result = op2k(x, IR_SHR, op2(x, IR_MUL, a, b), bits); break;
    case IR_CLZ: result = op2k(x, IR_ADD, op1(x, op, a), bits - 32); break;
    case IR_CTZ: result = op1(x, op, op2k(x, IR_OR, a, (int64_t)1 << bits)); break;
    case IR_BYTE_SWAP: result = op2k(x, IR_SHR, op1(x, op, a), 32 - bits); break;
    case IR_SADD_OVERFLOWS:
    case IR_SSUB_OVERFLOWS:
    case IR_SMUL_OVERFLOWS:
        result = op2(x, plain_op(op), a, b);
        return op2(x, IR_NE, result, convert(x, IR_SEXT, GRAFT_I32, convert(x, IR_TRUNC, type, result)));
    default: result = b ? op2(x, op, a, b) : op1(x, op, a); break;
    }
    return convert(x, IR_TRUNC, narrow.type, result);
}

static ir_ref sign_of(const expander *x, ir_ref a)
{
    return op2k(x, IR_SAR, a, ir_lane_bits(type_of(x, a)) - 1);
}

/* Long multiplication in half words, none of whose sums can carry. */
static ir_ref unsigned_high_product(const expander *x, ir_ref a, ir_ref b)
{
    int64_t half = ir_lane_bits(type_of(x, a)) / 2, mask = ((int64_t)1 << half) - 1;
    ir_ref a_low = op2k(x, IR_AND, a, mask), a_high = op2k(x, IR_SHR, a, half);
    ir_ref b_low = op2k(x, IR_AND, b, mask), b_high = op2k(x, IR_SHR, b, half);
    ir_ref carry = op2k(x, IR_SHR, op2(x, IR_MUL, a_low, b_low), half);
    ir_ref first = op2(x, IR_ADD, op2(x, IR_MUL, a_high, b_low), carry);
    ir_ref cross = op2(x, IR_MUL, a_low, b_high);
    ir_ref second = op2(x, IR_ADD, cross, op2k(x, IR_AND, first, mask));
    ir_ref high = op2(x, IR_MUL, a_high, b_high);
    high = op2(x, IR_ADD, high, op2k(x, IR_SHR, first, half));
    return op2(x, IR_ADD, high, op2k(x, IR_SHR, second, half));
}

static ir_ref high_product(const expander *x, ir_instruction product)
{
    bool signs = product.op == IR_SMUL_HIGH;
    if (product.type == GRAFT_I32 && x->target->pointer_type == GRAFT_I64) {
        ir_ref a = convert(x, signs ? IR_SEXT : IR_ZEXT, GRAFT_I64, product.a);
        ir_ref whole = op2(x, IR_MUL, a, convert(x, signs ? IR_SEXT : IR_ZEXT, GRAFT_I64, product.b));
        return convert(x, IR_TRUNC, GRAFT_I32, op2k(x, IR_SHR, whole, 32));
    }
    if (!signs)
        return unsigned_high_product(x, product.a, product.b);
    /* Read as unsigned, a negative factor is too large by 2^n, which adds the other factor to the
     * high half. */
    ir_ref high = op2(x, IR_UMUL_HIGH, product.a, product.b);
    high = op2(x, IR_SUB, high, op2(x, IR_AND, sign_of(x, product.a), product.b));
    return op2(x, IR_SUB, high, op2(x, IR_AND, sign_of(x, product.b), product.a));
}

static ir_ref overflows(const expander *x, ir_op op, ir_ref a, ir_ref b)
{
    ir_ref result = op2(x, plain_op(op), a, b);
    if (op == IR_SMUL_OVERFLOWS) {
        ir_ref high = op2(x, IR_SMUL_HIGH, a, b);
        return op2(x, IR_NE, high, sign_of(x, result));
    }
    /* The result's sign differs from a's, although b's sign could not have changed it. */
    ir_ref changed = op2(x, IR_XOR, result, a);
    return op2k(x, IR_SLT, op2(x, IR_AND, changed, op2(x, IR_XOR, op == IR_SADD_OVERFLOWS ? result : a, b)),
                0);
}

/* Sums the bits in pairs, nibbles and bytes; a multiplication sums the bytes. */
static ir_ref count_bits(const expander *x, ir_ref a)
{
    const int64_t bytes = 0x0101010101010101;
    a = op2(x, IR_SUB, a, op2k(x, IR_AND, op2k(x, IR_SHR, a, 1), bytes * 0x55));
    ir_ref low = op2k(x, IR_AND, a, bytes * 0x33);
    a = op2(x, IR_ADD, low, op2k(x, IR_AND, op2k(x, IR_SHR, a, 2), bytes * 0x33));
    a = op2k(x, IR_AND, op2(x, IR_ADD, a, op2k(x, IR_SHR, a, 4)), bytes * 0x0f);
    return op2k(x, IR_SHR, op2k(x, IR_MUL, a, bytes), ir_lane_bits(type_of(x, a)) - 8);
}

static ir_ref leading_zeros(const expander *x, ir_ref a)
{
    for (unsigned shift = 1; shift < ir_lane_bits(type_of(x, a)); shift *= 2)
        a = op2(x, IR_OR, a, op2k(x, IR_SHR, a, shift));
    return op1(x, IR_POPCOUNT, op1(x, IR_NOT, a));
}

/* ~a & (a - 1) has a one for each trailing zero. */
static ir_ref trailing_zeros(const expander *x, ir_ref a)
{
    ir_type type = type_of(x, a);
    ir_ref less = op2k(x, IR_ADD, a, -1), ones = op2(x, IR_AND, less, op1(x, IR_NOT, a));
    if (!is_legal_scalar(x->target, IR_CLZ, type, type))
        return op1(x, IR_POPCOUNT, ones);
    return op2(x, IR_SUB, ir_integer(x->builder, type, ir_lane_bits(type)), op1(x, IR_CLZ, ones));
}

/* Exchanges neighbouring bytes, then pairs of them, and last the halves. */
static ir_ref swap_bytes(const expander *x, ir_ref a)
{
    unsigned half = ir_lane_bits(type_of(x, a)) / 2;
    for (unsigned shift = 8; shift < half; shift *= 2) {
        int64_t mask = (int64_t)(UINT64_MAX / (((uint64_t)1 << shift) + 1));
        ir_ref up = op2k(x, IR_SHL, op2k(x, IR_AND, a, mask), shift);
        a = op2(x, IR_OR, up, op2k(x, IR_AND, op2k(x, IR_SHR, a, shift), mask));
    }
    return op2k(x, IR_ROTR, a, half);
}

ir_ref expand_integer(const expander *x, ir_instruction instruction)
{
    ir_ref a = instruction.a, b = instruction.b;
    ir_type type = type_of(x, a);
    ir_op op = instruction.op;
    switch (op) {
    case IR_SMUL_HIGH:
    case IR_UMUL_HIGH: return high_product(x, instruction);
    case IR_SREM:
    case IR_UREM: {
        ir_op divide = op == IR_SREM ? IR_SDIV : IR_UDIV;
        if (!is_legal_scalar(x->target, divide, type, type))
            return 0;
        return op2(x, IR_SUB, a, op2(x, IR_MUL, op2(x, divide, a, b), b));
    }
    case IR_ABS: {
        ir_ref negated = op1(x, IR_NEG, a);
        return choose(x, op2k(x, IR_SLT, a, 0), negated, a);
    }
    case IR_SMIN: return choose(x, op2(x, IR_SLT, a, b), a, b);
    case IR_SMAX: return choose(x, op2(x, IR_SLT, a, b), b, a);
    case IR_UMIN: return choose(x, op2(x, IR_ULT, a, b), a, b);
    case IR_UMAX: return choose(x, op2(x, IR_ULT, a, b), b, a);
    case IR_ROTL:
    case IR_ROTR: {
        ir_op opposite = op == IR_ROTL ? IR_ROTR : IR_ROTL;
        if (is_legal_scalar(x->target, opposite, type, type))
            return op2(x, opposite, a, op1(x, IR_NEG, b));
        return rotate_by_shifts(x, instruction);
    }
    case IR_CLZ: return leading_zeros(x, a);
    case IR_CTZ: return trailing_zeros(x, a);
    case IR_POPCOUNT: return count_bits(x, a);
    case IR_BYTE_SWAP: return swap_bytes(x, a);
    case IR_SADD_OVERFLOWS:
    case IR_SSUB_OVERFLOWS:
    case IR_SMUL_OVERFLOWS: return overflows(x, op, a, b);
    default: return is_checked(op) ? guard_overflow(x, instruction) : 0;
    }
}
