/* i64 arithmetic, logic, shifts and comparisons as operations on words.
 * Operands are computed in separate statements, so that the code does not depend on the C compiler. */
#include "core/lower/split/splitter.h"

static words each_word(splitter *s, ir_op op, words x, words y)
{
    ir_ref low = ir_op2(s->b, op, x.low, y.low);
    return (words){low, ir_op2(s->b, op, x.high, y.high)};
}

static uint16_t guard_flags(const splitter *s)
{
    return ir_at(s->rewriter->from, s->old)->aux;
}

static ir_ref on_pairs(splitter *s, ir_op op, words x, words y, ir_ref snapshot)
{
    ir_instruction wide = {.op = op, .aux = snapshot ? guard_flags(s) : 0, .c = snapshot};
    wide.type = ir_ops[op].form == IR_FORM_COMPARE ? GRAFT_I32 : GRAFT_I64;
    wide.a = split_pair(s, x);
    wide.b = split_pair(s, y);
    return ir_emit(s->b, wide);
}

static words add_or_subtract(splitter *s, ir_op op, words x, words y)
{
    if (split_is_word(s, y.low, 0) || (op == IR_ADD && split_is_word(s, x.low, 0))) {
        split_note(s, "no carry");
        return each_word(s, op, x, y);
    }
    split_note(s, "carry");
    return split_unpair(s, on_pairs(s, op, x, y, 0));
}

static words multiply_long(splitter *s, ir_op op, ir_ref x, ir_ref y)
{
    if (split_is_word(s, x, 0) || split_is_word(s, y, 0))
        return split_extend(s, IR_ZEXT, split_word(s, 0));
    return split_unpair(s, ir_emit(s->b, (ir_instruction){.op = op, .type = GRAFT_I64, .a = x, .b = y}));
}

static words multiply(splitter *s, words x, words y)
{
    if (split_is_extended(s, IR_SEXT, x) && split_is_extended(s, IR_SEXT, y)) {
        split_note(s, "one signed long multiply");
        return multiply_long(s, IR_SMUL_LONG, x.low, y.low);
    }
    split_note(s, "long multiply and cross products");
    words product = multiply_long(s, IR_UMUL_LONG, x.low, y.low);
    product.high = ir_op2(s->b, IR_ADD, product.high, ir_op2(s->b, IR_MUL, x.low, y.high));
    product.high = ir_op2(s->b, IR_ADD, product.high, ir_op2(s->b, IR_MUL, x.high, y.low));
    return product;
}

static words add_word(splitter *s, words x, ir_ref word)
{
    return add_or_subtract(s, IR_ADD, x, split_extend(s, IR_ZEXT, word));
}

/* Long multiplication in base 2^32; a product plus two digits always fits. */
static words unsigned_high_product(splitter *s, words x, words y)
{
    ir_ref carry = multiply_long(s, IR_UMUL_LONG, x.low, y.low).high;
    words first = add_word(s, multiply_long(s, IR_UMUL_LONG, x.low, y.high), carry);
    words second = add_word(s, multiply_long(s, IR_UMUL_LONG, x.high, y.low), first.low);
    return add_word(s, add_word(s, multiply_long(s, IR_UMUL_LONG, x.high, y.high), first.high), second.high);
}

static words sign_of(splitter *s, words x)
{
    ir_ref sign = ir_op2k(s->b, IR_SAR, x.high, 31);
    return (words){sign, sign};
}

/* Read as unsigned, a negative factor is 2^64 too large, which adds the other factor to the high product. */
static words signed_high_product(splitter *s, words x, words y)
{
    words product = unsigned_high_product(s, x, y);
    product = add_or_subtract(s, IR_SUB, product, each_word(s, IR_AND, y, sign_of(s, x)));
    return add_or_subtract(s, IR_SUB, product, each_word(s, IR_AND, x, sign_of(s, y)));
}

/* (first `op` count) | (second shifted the other way by 32 - count), for a count from 0 to 31. */
static ir_ref funnel(splitter *s, ir_op op, ir_ref first, ir_ref second, unsigned count)
{
    if (count == 0)
        return first;
    ir_ref kept = ir_op2k(s->b, op, first, count);
    return ir_op2(s->b, IR_OR, kept, ir_op2k(s->b, op == IR_SHL ? IR_SHR : IR_SHL, second, 32 - count));
}

static words shift_by_constant(splitter *s, ir_op op, words x, unsigned count)
{
    split_note(s, "constant count");
    words result;
    if (op == IR_ROTL || op == IR_ROTR) {
        ir_op direction = op == IR_ROTL ? IR_SHL : IR_SHR;
        if (count & 32)
            x = (words){x.high, x.low};
        result.low = funnel(s, direction, x.low, x.high, count & 31);
        result.high = funnel(s, direction, x.high, x.low, count & 31);
    } else if (op == IR_SHL) {
        result.high = count < 32 ? funnel(s, op, x.high, x.low, count) : ir_op2k(s->b, op, x.low, count - 32);
        result.low = count < 32 ? ir_op2k(s->b, op, x.low, count) : split_word(s, 0);
    } else if (count < 32) {
        result.low = funnel(s, IR_SHR, x.low, x.high, count);
        result.high = ir_op2k(s->b, op, x.high, count);
    } else {
        result = split_extend(s, op == IR_SAR ? IR_SEXT : IR_ZEXT, ir_op2k(s->b, op, x.high, count - 32));
    }
    return result;
}

static ir_ref shift_far(splitter *s, ir_op op, ir_ref word, ir_ref count)
{
    return split_is_word(s, word, 0) ? word : ir_op2(s->b, op, word, count);
}

/* Bits move from the word `from` into the word `into`. Of 32 - count and count - 32, the negative one shifts
 * everything out; when both are 0 their terms are equal. Gives the new `from` as low and `into` as high. */
static words shift_across(splitter *s, ir_op op, ir_ref from, ir_ref into, ir_ref count)
{
    ir_ref rest = ir_op2(s->b, IR_SUB, split_word(s, 32), count);
    into = shift_far(s, op, into, count);
    into = ir_op2(s->b, IR_OR, into, shift_far(s, op == IR_SHL_FAR ? IR_SHR_FAR : IR_SHL_FAR, from, rest));
    into = ir_op2(s->b, IR_OR, into, shift_far(s, op, from, ir_op2k(s->b, IR_ADD, count, -32)));
    return (words){shift_far(s, op, from, count), into};
}

static words shift_right(splitter *s, words x, ir_ref count)
{
    words shifted = shift_across(s, IR_SHR_FAR, x.high, x.low, count);
    return (words){shifted.high, shifted.low};
}

/* Exchanges the words for a count of 32 or more, then rotates by the rest. */
static words rotate(splitter *s, ir_op forth, ir_op back, words x, ir_ref count)
{
    ir_ref is_far = ir_op2k(s->b, IR_NE, ir_op2k(s->b, IR_AND, count, 32), 0);
    x = split_select(s, is_far, (words){x.high, x.low}, x);
    count = ir_op2k(s->b, IR_AND, count, 31);
    ir_ref rest = ir_op2(s->b, IR_SUB, split_word(s, 32), count);
    words kept = each_word(s, forth, x, (words){count, count});
    return each_word(s, IR_OR, kept, each_word(s, back, (words){x.high, x.low}, (words){rest, rest}));
}

static words shift(splitter *s, ir_op op, words x, ir_ref count)
{
    if (ir_is_constant(s->rewriter->to, count))
        return shift_by_constant(s, op, x, ir_constant_value(s->rewriter->to, count) & 63);
    split_note(s, "variable count");
    if (op == IR_ROTL)
        return rotate(s, IR_SHL_FAR, IR_SHR_FAR, x, count);
    if (op == IR_ROTR)
        return rotate(s, IR_SHR_FAR, IR_SHL_FAR, x, count);
    count = ir_op2k(s->b, IR_AND, count, 63);
    if (op == IR_SHL)
        return shift_across(s, IR_SHL_FAR, x.low, x.high, count);
    if (op == IR_SHR)
        return shift_right(s, x, count);
    /* A negative number's complement shifts in zeros. */
    words sign = sign_of(s, x);
    return each_word(s, IR_XOR, shift_right(s, each_word(s, IR_XOR, x, sign), count), sign);
}

static ir_op unsigned_comparison(ir_op op)
{
    return op >= IR_SLT && op <= IR_SGT ? (ir_op)(op + (IR_ULT - IR_SLT)) : op;
}

static ir_ref compare(splitter *s, ir_op op, words x, words y)
{
    ir_op order = unsigned_comparison(op);
    bool is_same_high = x.high == y.high || (split_is_word(s, x.high, 0) && split_is_word(s, y.high, 0));
    if (is_same_high || (split_is_extended(s, IR_SEXT, x) && split_is_extended(s, IR_SEXT, y))) {
        split_note(s, "low words decide");
        return ir_op2(s->b, is_same_high ? order : op, x.low, y.low);
    }
    if (((order == IR_ULT || order == IR_UGE) && split_is_word(s, y.low, 0)) ||
        ((order == IR_ULE || order == IR_UGT) && split_is_word(s, y.low, -1))) {
        split_note(s, "high words decide");
        return ir_op2(s->b, op, x.high, y.high);
    }
    split_note(s, "both words");
    return on_pairs(s, op, x, y, 0);
}

/* A product fits if its upper half only repeats its sign. */
static ir_ref compare_product_halves(splitter *s, ir_op op, words x, words y)
{
    words sign = sign_of(s, multiply(s, x, y));
    return compare(s, op, signed_high_product(s, x, y), sign);
}

static words count_zeros(splitter *s, ir_op op, ir_ref first, ir_ref second)
{
    ir_ref near = ir_op1(s->b, op, first), far = ir_op2k(s->b, IR_ADD, ir_op1(s->b, op, second), 32);
    return split_extend(s, IR_ZEXT, ir_op3(s->b, IR_SELECT, ir_op2k(s->b, IR_NE, first, 0), near, far));
}

static words each_of_one(splitter *s, ir_op op, words x)
{
    ir_ref low = ir_op1(s->b, op, x.low);
    return (words){low, ir_op1(s->b, op, x.high)};
}

static words unary(splitter *s, ir_op op, words x)
{
    switch (op) {
    case IR_NEG: return add_or_subtract(s, IR_SUB, split_extend(s, IR_ZEXT, split_word(s, 0)), x);
    case IR_ABS: {
        words sign = sign_of(s, x);
        return add_or_subtract(s, IR_SUB, each_word(s, IR_XOR, x, sign), sign);
    }
    case IR_CLZ: return count_zeros(s, op, x.high, x.low);
    case IR_CTZ: return count_zeros(s, op, x.low, x.high);
    case IR_POPCOUNT:
        x = each_of_one(s, op, x);
        return split_extend(s, IR_ZEXT, ir_op2(s->b, IR_ADD, x.low, x.high));
    case IR_BYTE_SWAP: return each_of_one(s, op, (words){x.high, x.low});
    default: return each_of_one(s, op, x);
    }
}

static _Noreturn void refuse(const splitter *s, ir_op op)
{
    arena_fail(s->rewriter->to->arena, GRAFT_ERROR_UNSUPPORTED, "cannot split %s of an i64", ir_ops[op].name);
}

static words binary(splitter *s, ir_op op, words x, words y, ir_ref snapshot)
{
    switch (op) {
    case IR_ADD:
    case IR_SUB: return add_or_subtract(s, op, x, y);
    case IR_MUL: return multiply(s, x, y);
    case IR_UMUL_HIGH: return unsigned_high_product(s, x, y);
    case IR_SMUL_HIGH: return signed_high_product(s, x, y);
    case IR_AND:
    case IR_OR:
    case IR_XOR: return each_word(s, op, x, y);
    case IR_ADD_CHECKED:
    case IR_SUB_CHECKED: return split_unpair(s, on_pairs(s, op, x, y, snapshot));
    case IR_MUL_CHECKED:
        ir_guard(s->b, compare_product_halves(s, IR_EQ, x, y), snapshot, guard_flags(s));
        return multiply(s, x, y);
    default: refuse(s, op);
    }
}

ir_ref split_integer(splitter *s, ir_instruction instruction)
{
    ir_op op = (ir_op)instruction.op;
    words x = split_open(s, instruction.a);
    if (op == IR_TRUNC)
        return ir_convert(s->b, IR_TRUNC, (ir_type)instruction.type, x.low);
    if (ir_ops[op].form == IR_FORM_UNARY)
        return split_close(s, GRAFT_I64, unary(s, op, x));
    if (op >= IR_SHL && op <= IR_ROTR)
        return split_close(s, GRAFT_I64, shift(s, op, x, instruction.b));
    if (ir_ops[op].form == IR_FORM_SHIFT || ir_ops[op].form == IR_FORM_CONVERT)
        refuse(s, op);

    words y = split_open(s, instruction.b);
    if (ir_is_comparison(op))
        return compare(s, op, x, y);
    if (op == IR_SMUL_OVERFLOWS)
        return compare_product_halves(s, IR_NE, x, y);
    if (op == IR_SADD_OVERFLOWS || op == IR_SSUB_OVERFLOWS)
        return on_pairs(s, op, x, y, 0);
    if ((op == IR_ADD || op == IR_SUB || op == IR_MUL) && !s->needs_high[s->old]) {
        split_note(s, "only the low word is used");
        return split_close(s, GRAFT_I64, split_extend(s, IR_ZEXT, ir_op2(s->b, op, x.low, y.low)));
    }
    return split_close(s, GRAFT_I64, binary(s, op, x, y, instruction.c));
}
