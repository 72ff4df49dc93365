/* The vocabulary in which the splitting rules are written: a 64-bit value as two words. */
#include "core/lower/split/splitter.h"

#include <stdio.h>

void split_note(const splitter *s, const char *rule)
{
    if (!s->options.note)
        return;
    char text[80];
    (void)snprintf(text, sizeof text, "split %s: %s", ir_ops[ir_at(s->rewriter->from, s->old)->op].name,
                   rule);
    s->options.note(s->options.user, text);
}

ir_ref split_word(splitter *s, int32_t value)
{
    return ir_integer(s->b, GRAFT_I32, value);
}

bool split_is_word(const splitter *s, ir_ref word, int32_t value)
{
    const ir_function *function = s->rewriter->to;
    return ir_is_constant(function, word) && ir_constant_value(function, word) == value;
}

words split_open(const splitter *s, ir_ref value)
{
    return (words){ir_part(s->rewriter, value, 0), ir_part(s->rewriter, value, 1)};
}

ir_ref split_close(splitter *s, ir_type type, words x)
{
    return ir_parts(s->b, type, (ir_ref[]){x.low, x.high}, 2);
}

ir_ref split_pair(splitter *s, words x)
{
    const ir_instruction *low = ir_at(s->rewriter->to, x.low), *high = ir_at(s->rewriter->to, x.high);
    if (low->op == IR_CONST && high->op == IR_CONST)
        return ir_integer(s->b, GRAFT_I64, (int64_t)((uint64_t)high->a << 32 | low->a));
    return ir_emit(s->b, (ir_instruction){.op = IR_PAIR, .type = GRAFT_I64, .a = x.low, .b = x.high});
}

words split_unpair(splitter *s, ir_ref wide)
{
    ir_instruction source = *ir_at(s->rewriter->to, wide);
    if (source.op == IR_PAIR)
        return (words){source.a, source.b};
    bool is_constant = source.op == IR_CONST;
    ir_ref low = is_constant ? split_word(s, (int32_t)source.a) : ir_op1(s->b, IR_LOW, wide);
    return (words){low, is_constant ? split_word(s, (int32_t)source.b) : ir_op1(s->b, IR_HIGH, wide)};
}

words split_extend(splitter *s, ir_op op, ir_ref word)
{
    return (words){word, op == IR_SEXT ? ir_op2k(s->b, IR_SAR, word, 31) : split_word(s, 0)};
}

bool split_is_extended(const splitter *s, ir_op op, words x)
{
    const ir_function *function = s->rewriter->to;
    if (op == IR_ZEXT)
        return split_is_word(s, x.high, 0);
    if (ir_is_constant(function, x.low))
        return split_is_word(s, x.high, -(ir_constant_value(function, x.low) < 0));
    const ir_instruction *high = ir_at(function, x.high);
    return high->op == IR_SAR && high->a == x.low && split_is_word(s, high->b, 31);
}

ir_ref split_float_source(const splitter *s, words x)
{
    const ir_function *function = s->rewriter->to;
    const ir_instruction *low = ir_at(function, x.low), *high = ir_at(function, x.high);
    if (low->op != IR_LOW || high->op != IR_HIGH || low->a != high->a)
        return 0;
    return ir_at(function, low->a)->op == IR_BITCAST ? ir_at(function, low->a)->a : 0;
}

ir_ref split_join_float(splitter *s, words x)
{
    ir_ref source = split_float_source(s, x);
    return source ? source : ir_convert(s->b, IR_BITCAST, GRAFT_F64, split_pair(s, x));
}

static bool visits_unit(const splitter *s, ir_ref value)
{
    return split_has(s, SPLIT_FLOAT_WORDS) && !split_has(s, SPLIT_SOFT_FLOAT) &&
           ir_is_float(ir_type_of(s->rewriter->to, value));
}

ir_ref split_to_unit(splitter *s, ir_ref value)
{
    if (!visits_unit(s, value))
        return value;
    if (ir_type_of(s->rewriter->to, value) == GRAFT_F64)
        return split_join_float(s, split_open(s, value));
    ir_ref word = ir_part(s->rewriter, value, 0);
    const ir_instruction *source = ir_at(s->rewriter->to, word);
    return source->op == IR_BITCAST ? source->a : ir_convert(s->b, IR_BITCAST, GRAFT_F32, word);
}

ir_ref split_from_unit(splitter *s, ir_ref value)
{
    if (!visits_unit(s, value))
        return value;
    ir_type type = ir_type_of(s->rewriter->to, value);
    ir_ref bits = ir_convert(s->b, IR_BITCAST, ir_integer_shape(type), value);
    return type == GRAFT_F64 ? split_close(s, type, split_unpair(s, bits)) : ir_parts(s->b, type, &bits, 1);
}

words split_select(splitter *s, ir_ref condition, words x, words y)
{
    ir_ref low = ir_op3(s->b, IR_SELECT, condition, x.low, y.low);
    return (words){low, ir_op3(s->b, IR_SELECT, condition, x.high, y.high)};
}

ir_ref split_call(splitter *s, const graft_helper_info *helper, ir_ref x, ir_ref y)
{
    ir_ref arguments[] = {split_from_unit(s, x), 0};
    arguments[1] = split_from_unit(s, y);
    return split_to_unit(s, ir_call_split(s->rewriter, helper, arguments));
}

words split_or_call(splitter *s, words quick, ir_block_id slow, const graft_helper_info *helper, ir_ref x,
                    ir_ref y)
{
    ir_block_id join = ir_new_block(s->b, false);
    ir_ref low = ir_add_parameter(s->b, join, GRAFT_I32), high = ir_add_parameter(s->b, join, GRAFT_I32);
    ir_jump(s->b, join, (ir_ref[]){quick.low, quick.high}, 2);
    ir_begin(s->b, slow);
    words called = split_open(s, split_call(s, helper, x, y));
    ir_jump(s->b, join, (ir_ref[]){called.low, called.high}, 2);
    ir_begin(s->b, join);
    return (words){low, high};
}
