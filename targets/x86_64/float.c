/* Selects scalar float arithmetic and conversions. Operands keep their order, which decides a NaN's bits. */
#include "targets/x86_64/scalar.h"

enum { ANDPS = X86_0F | 0x54, ORPS = X86_0F | 0x56, XORPS = X86_0F | 0x57 };
enum { MINIMUM = 0x5d, MAXIMUM = 0x5f };

static x86_rm sign_mask(selector *s, ir_type type, bool inverted)
{
    ir_type integer = ir_integer_shape(type);
    return x86_source(s, select_integer(s, ir_vector_of(integer),
                                        inverted ? ir_signed_max(integer) : ir_signed_min(integer)));
}

static void copy_sign(selector *s, ir_ref ref, ir_ref magnitude, ir_ref sign)
{
    ir_type type = ir_type_of(s->ir, ref);
    machine_value bits = select_temporary(s, type), sign_bit = select_temporary(s, type);
    x86_sse_binary(s, ANDPS, bits, magnitude, sign_mask(s, type, true));
    x86_sse_binary(s, ANDPS, sign_bit, sign, sign_mask(s, type, false));
    x86_sse_binary(s, ORPS, ref, bits, x86_direct(use(sign_bit)));
}

/* These keep the upper lanes of their first operand. Taking those from the source adds no dependency. */
static machine_instruction *unary(selector *s, uint32_t bits, ir_ref ref, ir_ref a)
{
    return x86_sse_binary(s, bits, ref, a, x86_direct(use(a)));
}

static void round_to_whole(selector *s, ir_ref ref, const ir_instruction *rounding)
{
    /* The mode, with the inexact exception suppressed, from IR_FFLOOR on. */
    static const uint8_t modes[] = {9, 10, 11, 8};
    unary(s, X86_66 | X86_0F3A | (rounding->type == GRAFT_F32 ? 0x0a : 0x0b) | X86_IMM8, ref, rounding->a)
        ->immediate = modes[rounding->op - IR_FFLOOR];
}

void x86_select_float(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    ir_ref a = instruction->a, b = instruction->b;
    ir_type type = instruction->type, from = ir_type_of(s->ir, a);
    uint32_t scalar = x86_scalar(type);
    switch (instruction->op) {
    case IR_FADD: x86_sse_binary(s, scalar | 0x58, ref, a, x86_source(s, b)); break;
    case IR_FMUL: x86_sse_binary(s, scalar | 0x59, ref, a, x86_source(s, b)); break;
    case IR_FSUB: x86_sse_binary(s, scalar | 0x5c, ref, a, x86_source(s, b)); break;
    case IR_FDIV: x86_sse_binary(s, scalar | 0x5e, ref, a, x86_source(s, b)); break;
    case IR_FLESSER: x86_sse_binary(s, scalar | MINIMUM, ref, b, x86_source(s, a)); break;
    case IR_FGREATER: x86_sse_binary(s, scalar | MAXIMUM, ref, b, x86_source(s, a)); break;
    case IR_FMIN:
    case IR_FMAX:
        SELECT(s, X86_FLOAT_BOUND, type, def_tied(ref), use(a), use(b))->bits =
            scalar | (instruction->op == IR_FMIN ? MINIMUM : MAXIMUM);
        break;
    case IR_FNEG: x86_sse_binary(s, XORPS, ref, a, sign_mask(s, type, false)); break;
    case IR_FABS: x86_sse_binary(s, ANDPS, ref, a, sign_mask(s, type, true)); break;
    case IR_FCOPYSIGN: copy_sign(s, ref, a, b); break;
    case IR_FSQRT: unary(s, scalar | 0x51, ref, a); break;
    case IR_FFLOOR:
    case IR_FCEIL:
    case IR_FTRUNC:
    case IR_FNEAREST: round_to_whole(s, ref, instruction); break;
    case IR_FCONVERT: unary(s, x86_scalar(from) | 0x5a, ref, a); break;
    case IR_SINT_TO_FLOAT: {
        machine_value zero = select_integer(s, GRAFT_F64, 0);
        x86_sse_binary(s, scalar | 0x2a | x86_width(from), ref, zero, x86_integer_source(s, a));
        break;
    }
    case IR_FLOAT_TO_SINT:
        x86_sse(s, x86_scalar(from) | 0x2c | x86_width(type), def(ref), x86_source(s, a));
        break;
    default: select_unsupported(s);
    }
}
