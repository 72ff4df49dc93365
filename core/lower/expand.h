/* What the files of scalar legalisation share. */
#ifndef CORE_LOWER_EXPAND_H
#define CORE_LOWER_EXPAND_H

#include "core/builder/builder.h"
#include "core/target/target.h"

typedef struct expander {
    const target *target;
    ir_builder *builder;
    const ir_function *function; /* the one being built */
} expander;

/* Emits an instruction from UNARY to CHECKED in form, or what it expands to. */
ir_ref legal_emit(const expander *x, ir_instruction instruction);
bool is_legal_scalar(const target *target, ir_op op, ir_type type, ir_type operand);

/* Each returns 0 if it has no way. */
ir_ref expand_narrow(const expander *x, ir_instruction narrow);
ir_ref expand_integer(const expander *x, ir_instruction instruction);
ir_ref expand_float(const expander *x, ir_instruction instruction);

static inline ir_type type_of(const expander *x, ir_ref value)
{
    return ir_type_of(x->function, value);
}

static inline ir_ref convert(const expander *x, ir_op op, ir_type type, ir_ref a)
{
    return type_of(x, a) == type ? a : legal_emit(x, (ir_instruction){.op = op, .type = type, .a = a});
}

static inline ir_ref op1(const expander *x, ir_op op, ir_ref a)
{
    return legal_emit(x, (ir_instruction){.op = op, .type = type_of(x, a), .a = a});
}

static inline ir_ref op2(const expander *x, ir_op op, ir_ref a, ir_ref b)
{
    ir_type type = ir_ops[op].form == IR_FORM_COMPARE ? GRAFT_I32 : type_of(x, a);
    return legal_emit(x, (ir_instruction){.op = op, .type = type, .a = a, .b = b});
}

static inline ir_ref op2k(const expander *x, ir_op op, ir_ref a, int64_t b)
{
    return op2(x, op, a,
               ir_integer(x->builder, ir_ops[op].form == IR_FORM_SHIFT ? GRAFT_I32 : type_of(x, a), b));
}

static inline ir_ref choose(const expander *x, ir_ref condition, ir_ref if_true, ir_ref if_false)
{
    return ir_op3(x->builder, IR_SELECT, condition, if_true, if_false);
}

#endif
