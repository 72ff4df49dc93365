/* Selects scalar float arithmetic, and conversions and bitcasts to and from floats. */
#include "targets/aarch64/aarch64.h"

static const uint32_t instructions[IR_FNEAREST + 1] = {
    [IR_FADD] = A64_FADD,      [IR_FSUB] = A64_FSUB,     [IR_FMUL] = A64_FMUL,    [IR_FDIV] = A64_FDIV,
    [IR_FNEG] = A64_FNEG,      [IR_FABS] = A64_FABS,     [IR_FSQRT] = A64_FSQRT,  [IR_FMIN] = A64_FMIN,
    [IR_FMAX] = A64_FMAX,      [IR_FFLOOR] = A64_FRINTM, [IR_FCEIL] = A64_FRINTP, [IR_FTRUNC] = A64_FRINTZ,
    [IR_FNEAREST] = A64_FRINTN};

/* A rounding before the conversion becomes part of it. */
static void convert_clamped(selector *s, machine_value to, const ir_instruction *conversion)
{
    static const uint32_t roundings[] = {A64_FCVTMS, A64_FCVTPS, A64_FCVTZS, A64_FCVTNS};
    const ir_instruction *source = select_at(s, conversion->a);
    uint32_t sizes = a64_width((ir_type)conversion->type) | a64_precision((ir_type)source->type);
    if (conversion->op == IR_FLOAT_TO_UINT_SAT)
        a64_unary(s, A64_FCVTZU | sizes, to, conversion->a);
    else if (conversion->op == IR_FLOAT_TO_SINT_SAT && source->op >= IR_FFLOOR && source->op <= IR_FNEAREST)
        a64_unary(s, roundings[source->op - IR_FFLOOR] | sizes, to, source->a);
    else
        a64_unary(s, A64_FCVTZS | sizes, to, conversion->a);
}

/* Clamping is right below the range; NaN and all above it are replaced. */
static void convert_or_minimum(selector *s, ir_ref ref, const ir_instruction *conversion)
{
    ir_type to = (ir_type)conversion->type, from = ir_type_of(s->ir, conversion->a);
    graft_bits limit = {.f64 = -(double)ir_signed_min(to)};
    if (from == GRAFT_F32)
        limit.f32 = (float)limit.f64;
    machine_value clamped = select_temporary(s, to);
    convert_clamped(s, clamped, conversion);
    A64_SELECT(s, A64_COMPARE, A64_FCMP | a64_precision(from), use(conversion->a),
               use(select_constant(s, from, &limit)));
    a64_binary(s, A64_CSEL | a64_width(to) | A64_MI << 12, ref, clamped,
               select_integer(s, to, ir_signed_min(to)));
}

void a64_select_bitcast(selector *s, ir_ref ref)
{
    ir_ref a = select_at(s, ref)->a;
    ir_type from = ir_type_of(s->ir, a), to = ir_type_of(s->ir, ref);
    uint32_t sizes = a64_width(ir_integer_shape(to)) | a64_precision(to);
    if (class_of_type(from) == class_of_type(to))
        select_alias(s, ref, a);
    else if (select_can_fold_load(s, a))
        a64_load_as(s, a64_load(to), ref, a);
    else if (ir_is_float(to))
        a64_unary(s, A64_FMOV_TO_FLOAT | sizes, ref, a64_low_bits(s, a));
    else
        a64_unary(s, A64_FMOV_TO_GENERAL | sizes, ref, a);
}

void a64_select_float(selector *s, ir_ref ref)
{
    const ir_instruction *i = select_at(s, ref);
    ir_type type = (ir_type)i->type;
    switch (i->op) {
    case IR_FCONVERT: a64_unary(s, type == GRAFT_F64 ? A64_FCVT_WIDEN : A64_FCVT_NARROW, ref, i->a); break;
    case IR_SINT_TO_FLOAT:
    case IR_UINT_TO_FLOAT: {
        uint32_t sizes = a64_width(ir_type_of(s->ir, i->a)) | a64_precision(type);
        a64_unary(s, (i->op == IR_SINT_TO_FLOAT ? A64_SCVTF : A64_UCVTF) | sizes, ref, a64_low_bits(s, i->a));
        break;
    }
    case IR_FLOAT_TO_SINT: convert_or_minimum(s, ref, i); break;
    case IR_FLOAT_TO_SINT_SAT:
    case IR_FLOAT_TO_UINT_SAT: convert_clamped(s, ref, i); break;
    case IR_FCOPYSIGN:
        A64_SELECT(s, A64_WORD, A64_V_BIT ^ A64_FULL, def_tied(ref), use(i->a), use(i->b),
                   use(select_integer(s, type, ir_signed_min(type))));
        break;
    default:
        if (i->op > IR_FNEAREST || !instructions[i->op])
            select_unsupported(s);
        if (i->b)
            a64_binary(s, instructions[i->op] | a64_precision(type), ref, i->a, i->b);
        else
            a64_unary(s, instructions[i->op] | a64_precision(type), ref, i->a);
        break;
    }
}
