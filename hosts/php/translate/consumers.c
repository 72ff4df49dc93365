/* Follows a temporary through the oplines, and through the returns of inlined frames. */
#include "hosts/php/translate/consumers.h"

#define MAX_CONSUMER_DISTANCE 8

static bool is_operand(uint8_t kind, znode_op operand, uint32_t temporary)
{
    return (kind & (IS_TMP_VAR | IS_VAR)) && operand.var == temporary;
}

/* The distance counts from the last element of any literal on the way. */
static const zend_op *consumer_of(const unit *owner, const zend_op *from, uint32_t temporary)
{
    const zend_op *end = owner->opcodes + owner->body.last;
    for (const zend_op *opline = from + 1; opline < end && opline - from < MAX_CONSUMER_DISTANCE; opline++) {
        if (opline->opcode == ZEND_INIT_ARRAY || opline->opcode == ZEND_ADD_ARRAY_ELEMENT)
            from = opline;
        if (opline->opcode != ZEND_VERIFY_RETURN_TYPE &&
            (is_operand(opline->op1_type, opline->op1, temporary) ||
             is_operand(opline->op2_type, opline->op2, temporary)))
            return opline;
    }
    return NULL;
}

const zend_op *final_consumer(translation *t, uint32_t depth, const zend_op *maker)
{
    if (maker->result_type == IS_UNUSED)
        return NULL;
    const zend_op *consumer = consumer_of(graft->frame(t->builder, depth)->user, maker, maker->result.var);
    if (!consumer || consumer->opcode != ZEND_RETURN || depth == 0)
        return consumer;
    const graft_frame *caller = graft->frame(t->builder, depth - 1);
    const zend_op *call = &((const unit *)caller->user)->opcodes[caller->pc];
    return final_consumer(t, depth - 1, call);
}
