/* Float operations that a 32-bit processor lacks: all of them without a floating-point unit; with one,
 * rounding and the conversions to and from i64. */
#include "core/lower/split/splitter.h"

static ir_type type_of(const splitter *s, ir_ref value)
{
    return ir_type_of(s->rewriter->to, value);
}

static ir_ref by_helper(splitter *s, ir_op op, ir_type type, ir_ref x, ir_ref y)
{
    split_note(s, "helper");
    return split_call(s, split_helper(op, type, type_of(s, x)), x, y);
}

static ir_ref convert(splitter *s, ir_op op, ir_type type, ir_ref x)
{
    return split_has(s, SPLIT_SOFT_FLOAT) ? by_helper(s, op, type, x, 0) : ir_convert(s->b, op, type, x);
}

/* Soft-float. */

static ir_ref sign_word(const splitter *s, ir_ref x)
{
    return ir_part(s->rewriter, x, type_of(s, x) == GRAFT_F64);
}

static ir_ref change_sign(splitter *s, ir_instruction instruction)
{
    split_note(s, "bits of the high word");
    ir_ref word = sign_word(s, instruction.a);
    word = instruction.op == IR_FNEG ? ir_op2k(s->b, IR_XOR, word, INT32_MIN)
                                     : ir_op2k(s->b, IR_AND, word, INT32_MAX);
    if (instruction.op == IR_FCOPYSIGN)
        word = ir_op2(s->b, IR_OR, word, ir_op2k(s->b, IR_AND, sign_word(s, instruction.b), INT32_MIN));
    if (instruction.type == GRAFT_F32)
        return ir_parts(s->b, GRAFT_F32, &word, 1);
    return split_close(s, GRAFT_F64, (words){split_open(s, instruction.a).low, word});
}

/* Whether the old value `copy` is the old f64 `original` converted to an i64 and back. */
static bool is_round_trip(const ir_function *from, ir_ref copy, ir_ref original)
{
    const ir_instruction *back = ir_at(from, copy);
    if (back->op != IR_SINT_TO_FLOAT || back->type != GRAFT_F64)
        return false;
    const ir_instruction *forth = ir_at(from, back->a);
    return forth->op == IR_FLOAT_TO_SINT && forth->type == GRAFT_I64 && forth->a == original;
}

static ir_ref compare_by_helper(splitter *s, ir_op op, ir_ref x, ir_ref y)
{
    static const uint8_t true_for[] = {SPLIT_EQUAL,
                                       SPLIT_LESS,
                                       SPLIT_LESS | SPLIT_EQUAL,
                                       SPLIT_GREATER,
                                       SPLIT_GREATER | SPLIT_EQUAL,
                                       SPLIT_LESS | SPLIT_GREATER,
                                       SPLIT_LESS | SPLIT_EQUAL | SPLIT_GREATER};
    ir_ref order = by_helper(s, IR_FEQ, GRAFT_I32, x, y);
    return ir_op2k(s->b, op & 1 ? IR_EQ : IR_NE, ir_op2k(s->b, IR_AND, order, true_for[(op - IR_FEQ) / 2]),
                   0);
}

static ir_ref compare(splitter *s, ir_op op, ir_ref x, ir_ref y)
{
    const ir_function *from = s->rewriter->from;
    const ir_instruction *old = ir_at(from, s->old);
    ir_ref tested = is_round_trip(from, old->a, old->b) ? y : is_round_trip(from, old->b, old->a) ? x : 0;
    if (!tested || (op != IR_FEQ && op != IR_FNE))
        return compare_by_helper(s, op, x, y);
    split_note(s, "exact conversion to an integer");
    ir_ref is_whole = split_call(s, &split_is_whole_helper, tested, 0);
    return ir_op2k(s->b, op == IR_FEQ ? IR_NE : IR_EQ, is_whole, 0);
}

/* With a floating-point unit. */

/* Adding the least number that has no fraction bits rounds the fraction away, to nearest. Larger numbers
 * add 0 instead, which also makes a NaN quiet. */
static ir_ref round_by_adding(splitter *s, ir_op op, ir_type type, ir_ref x)
{
    split_note(s, "rounding by addition");
    ir_builder *b = s->b;
    ir_ref limit = ir_float(b, type, type == GRAFT_F64 ? 0x1p52 : 0x1p23), zero = ir_float(b, type, 0);
    ir_ref magnitude = ir_op1(b, IR_FABS, x);
    ir_ref bias = ir_op3(b, IR_SELECT, ir_op2(b, IR_FLT, magnitude, limit), limit, zero);
    ir_ref whole = ir_op2(b, IR_FSUB, ir_op2(b, IR_FADD, magnitude, bias), bias);
    if (op != IR_FTRUNC)
        whole = ir_op2(b, IR_FCOPYSIGN, whole, x);
    if (op == IR_FNEAREST)
        return whole;
    ir_ref mended = ir_op2(b, op == IR_FCEIL ? IR_FADD : IR_FSUB, whole, ir_float(b, type, 1));
    ir_ref overshot = ir_op2(b, op == IR_FCEIL ? IR_FLT : IR_FGT, whole, op == IR_FTRUNC ? magnitude : x);
    whole = ir_op3(b, IR_SELECT, overshot, mended, whole);
    return op == IR_FFLOOR ? whole : ir_op2(b, IR_FCOPYSIGN, whole, x);
}

/* Conversions. */

static ir_ref integer_to_float(splitter *s, ir_op op, ir_type type, ir_ref value)
{
    if (type_of(s, value) == GRAFT_I32)
        return convert(s, op, type, value);
    words x = split_open(s, value);
    if (split_is_extended(s, IR_ZEXT, x))
        return convert(s, IR_UINT_TO_FLOAT, type, x.low);
    if (op == IR_SINT_TO_FLOAT && split_is_extended(s, IR_SEXT, x))
        return convert(s, op, type, x.low);
    if (split_has(s, SPLIT_SOFT_FLOAT) || type == GRAFT_F32)
        return by_helper(s, op, type, value, 0);
    /* Both terms are exact, so the sum rounds once. */
    split_note(s, "sum of the converted words");
    ir_ref low = ir_convert(s->b, IR_UINT_TO_FLOAT, type, x.low), high = ir_convert(s->b, op, type, x.high);
    return ir_op2(s->b, IR_FADD, low, ir_op2(s->b, IR_FMUL, high, ir_float(s->b, type, 0x1p32)));
}

static ir_ref float_to_integer(splitter *s, ir_op op, ir_type type, ir_ref x)
{
    if (type_of(s, x) == GRAFT_F32)
        x = convert(s, IR_FCONVERT, GRAFT_F64, x);
    if (split_has(s, SPLIT_SOFT_FLOAT) || ir_is_constant(s->rewriter->to, x))
        return by_helper(s, op, type, x, 0);
    split_note(s, "word conversion, or else helper");
    bool is_unsigned = op == IR_FLOAT_TO_UINT_SAT;
    ir_ref magnitude = ir_op1(s->b, IR_FABS, x);
    ir_block_id quick, slow;
    ir_fork(s->b, ir_op2(s->b, IR_FLT, magnitude, ir_float(s->b, GRAFT_F64, 0x1p31)), 950, &quick, &slow);
    ir_begin(s->b, quick);
    ir_ref word = ir_convert(s->b, is_unsigned ? op : IR_FLOAT_TO_SINT_SAT, GRAFT_I32, x);
    words answer = split_extend(s, is_unsigned ? IR_ZEXT : IR_SEXT, word);
    return split_close(s, type, split_or_call(s, answer, slow, split_helper(op, type, GRAFT_F64), x, 0));
}

ir_ref split_float(splitter *s, ir_instruction instruction)
{
    ir_op op = (ir_op)instruction.op;
    ir_type type = (ir_type)instruction.type;
    if (op == IR_SINT_TO_FLOAT || op == IR_UINT_TO_FLOAT)
        return integer_to_float(s, op, type, instruction.a);
    if (op >= IR_FLOAT_TO_SINT && op <= IR_FLOAT_TO_UINT_SAT)
        return float_to_integer(s, op, type, instruction.a);
    if (!split_has(s, SPLIT_SOFT_FLOAT))
        return round_by_adding(s, op, type, instruction.a);
    if (ir_is_comparison(op))
        return compare(s, op, instruction.a, instruction.b);
    if (op == IR_FNEG || op == IR_FABS || op == IR_FCOPYSIGN)
        return change_sign(s, instruction);
    return by_helper(s, op, type, instruction.a, instruction.b);
}
