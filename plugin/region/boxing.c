/* Values of one word. A slot of a known type holds its unboxed payload, and one of GRAFT_ANY holds the word.
 */
#include "plugin/region/walker.h"

static ir_type word_type(const walker *w)
{
    return w->bytecode->types[GRAFT_ANY].payload_type;
}

ir_ref boxing_test(walker *w, uint32_t type, ir_ref word)
{
    ir_builder *b = w->builder->ir;
    const graft_boxing *boxing = &w->bytecode->boxings[type];
    if (type == GRAFT_ANY)
        return ir_integer(b, GRAFT_I32, 1);
    return ir_op2k(b, boxing->is_negated ? IR_NE : IR_EQ, ir_op2k(b, IR_AND, word, (int64_t)boxing->mask),
                   (int64_t)boxing->bits);
}

ir_ref boxing_box(walker *w, uint32_t type, ir_ref payload)
{
    ir_builder *b = w->builder->ir;
    const graft_boxing *boxing = &w->bytecode->boxings[type];
    if (type == GRAFT_ANY)
        return payload;
    if (!payload)
        return ir_integer(b, word_type(w), (int64_t)boxing->offset);
    ir_ref bits =
        ir_convert(b, IR_BITCAST, ir_integer_shape(ir_type_of(w->builder->function, payload)), payload);
    bits = ir_convert(b, boxing->is_signed ? IR_SEXT : IR_ZEXT, word_type(w), bits);
    return ir_op2k(b, IR_ADD, ir_op2k(b, IR_SHL, bits, boxing->shift), (int64_t)boxing->offset);
}

ir_ref boxing_unbox(walker *w, uint32_t type, ir_ref word)
{
    ir_builder *b = w->builder->ir;
    const graft_boxing *boxing = &w->bytecode->boxings[type];
    ir_type payload = w->bytecode->types[type].payload_type;
    if (type == GRAFT_ANY || !payload)
        return payload ? word : 0;
    ir_ref bits = ir_op2k(b, IR_SUB, word, (int64_t)boxing->offset);
    bits = ir_op2k(b, boxing->is_signed ? IR_SAR : IR_SHR, bits, boxing->shift);
    return ir_convert(b, IR_BITCAST, payload, ir_convert(b, IR_TRUNC, ir_integer_shape(payload), bits));
}
