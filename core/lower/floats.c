/* Expands the float operations and conversions that a target lacks, where that beats a call. */
#include "core/lower/expand.h"

static ir_ref bits_of(const expander *x, ir_ref a)
{
    return convert(x, IR_BITCAST, ir_integer_shape(type_of(x, a)), a);
}

static ir_ref copy_sign(const expander *x, ir_ref magnitude, ir_ref sign)
{
    ir_type type = type_of(x, magnitude), integer = ir_integer_shape(type);
    ir_ref rest = op2k(x, IR_AND, bits_of(x, magnitude), ir_signed_max(integer));
    return convert(x, IR_BITCAST, type,
                   op2(x, IR_OR, rest, op2k(x, IR_AND, bits_of(x, sign), ir_signed_min(integer))));
}

/* Equal operands differ at most in the sign of zero, which their bits settle. An add makes a NaN quiet. */
static ir_ref bound(const expander *x, bool is_minimum, ir_ref a, ir_ref b)
{
    ir_ref a_bits = bits_of(x, a), merged = op2(x, is_minimum ? IR_OR : IR_AND, a_bits, bits_of(x, b));
    ir_ref if_equal = convert(x, IR_BITCAST, type_of(x, a), merged);
    ir_ref if_unequal = op2(x, is_minimum ? IR_FLESSER : IR_FGREATER, a, b);
    ir_ref if_ordered = choose(x, op2(x, IR_FEQ, a, b), if_equal, if_unequal), nan = op2(x, IR_FADD, a, b);
    return choose(x, op2(x, IR_FUNORDERED, a, b), nan, if_ordered);
}

static ir_ref from_unsigned(const expander *x, ir_type type, ir_ref a)
{
    if (type_of(x, a) == GRAFT_I32)
        return convert(x, IR_SINT_TO_FLOAT, type, convert(x, IR_ZEXT, GRAFT_I64, a));
    if (type == GRAFT_F64) {
        /* Both halves convert exactly, so their sum rounds once. */
        ir_ref high = convert(x, IR_SINT_TO_FLOAT, type, op2k(x, IR_SHR, a, 32));
        ir_ref low = convert(x, IR_SINT_TO_FLOAT, type, op2k(x, IR_AND, a, UINT32_MAX));
        return op2(x, IR_FADD, op2(x, IR_FMUL, high, ir_float(x->builder, type, 0x1p32)), low);
    }
    /* A large value is halved, keeping its lowest bit so that it rounds the same, and doubled again. */
    ir_ref is_large = op2k(x, IR_SLT, a, 0), shifted = op2k(x, IR_SHR, a, 1);
    ir_ref halved = op2(x, IR_OR, shifted, op2k(x, IR_AND, a, 1));
    ir_ref converted = convert(x, IR_SINT_TO_FLOAT, type, choose(x, is_large, halved, a));
    return choose(x, is_large, op2(x, IR_FADD, converted, converted), converted);
}

/* Only a value that is too large, or a NaN, is not clamped to the minimum already. */
static ir_ref to_signed_by_clamping(const expander *x, ir_type type, ir_ref a)
{
    ir_ref limit = ir_float(x->builder, type_of(x, a), -(double)ir_signed_min(type));
    ir_ref clamped = convert(x, IR_FLOAT_TO_SINT_SAT, type, a);
    return choose(x, op2(x, IR_FLT, a, limit), clamped, ir_integer(x->builder, type, ir_signed_min(type)));
}

ir_ref expand_float(const expander *x, ir_instruction instruction)
{
    ir_ref a = instruction.a, b = instruction.b;
    ir_type type = instruction.type;
    switch (instruction.op) {
    case IR_FCOPYSIGN: return copy_sign(x, a, b);
    case IR_FLESSER: return choose(x, op2(x, IR_FLT, b, a), b, a);
    case IR_FGREATER: return choose(x, op2(x, IR_FLT, a, b), b, a);
    case IR_FMIN:
    case IR_FMAX: return bound(x, instruction.op == IR_FMIN, a, b);
    case IR_UINT_TO_FLOAT:
        return is_legal_scalar(x->target, IR_SINT_TO_FLOAT, type, GRAFT_I64) ? from_unsigned(x, type, a) : 0;
    case IR_FLOAT_TO_SINT:
        return is_legal_scalar(x->target, IR_FLOAT_TO_SINT_SAT, type, type_of(x, a))
                   ? to_signed_by_clamping(x, type, a)
                   : 0;
    default: return 0;
    }
}
