/* Quotients and remainders. Most i64 operands fit a word, so that case avoids the 64-bit helper. */
#include "core/lower/split/splitter.h"

static ir_ref divide_words(splitter *s, ir_op op, ir_ref x, ir_ref y)
{
    if (!split_has(s, SPLIT_SOFT_DIVIDE))
        return ir_op2(s->b, op, x, y);
    split_note(s, "32-bit helper");
    return split_call(s, split_helper(op, GRAFT_I32, GRAFT_I32), x, y);
}

ir_ref split_divide(splitter *s, ir_instruction instruction)
{
    ir_op op = (ir_op)instruction.op;
    if (instruction.type == GRAFT_I32)
        return divide_words(s, op, instruction.a, instruction.b);

    ir_op unsigned_op = op == IR_SDIV || op == IR_UDIV ? IR_UDIV : IR_UREM;
    const graft_helper_info *helper = split_helper(op, GRAFT_I64, GRAFT_I64);
    words x = split_open(s, instruction.a), y = split_open(s, instruction.b);
    ir_ref highs = ir_op2(s->b, IR_OR, x.high, y.high);
    if (split_is_word(s, highs, 0)) {
        split_note(s, "operands fit a word");
        return split_close(s, GRAFT_I64,
                           split_extend(s, IR_ZEXT, divide_words(s, unsigned_op, x.low, y.low)));
    }
    if (split_has(s, SPLIT_SOFT_DIVIDE) || ir_is_constant(s->rewriter->to, highs)) {
        split_note(s, "helper");
        return split_call(s, helper, instruction.a, instruction.b);
    }
    split_note(s, "word division, or else helper");
    ir_block_id quick, slow;
    ir_fork(s->b, ir_op2k(s->b, IR_EQ, highs, 0), 900, &quick, &slow);
    ir_begin(s->b, quick);
    words answer = split_extend(s, IR_ZEXT, divide_words(s, unsigned_op, x.low, y.low));
    return split_close(s, GRAFT_I64, split_or_call(s, answer, slow, helper, instruction.a, instruction.b));
}
