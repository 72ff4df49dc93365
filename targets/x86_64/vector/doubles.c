/* Double vectors, in AVX2's 256-bit registers. Nearly every instruction treats the two halves of those alike,
 * so the other selectors serve as they are, and x86_emit sets the length. Here are the rest. */
#include "targets/x86_64/vector/vector.h"

enum {
    VBROADCASTF128 = X86_P38(0x1a),
    VINSERTF128 = X86_P3A(0x18),
    VEXTRACTF128 = X86_P3A(0x19),
    VPERMQ = X86_P3A(0x00) | X86_W,
    MOVUPS = X86_PS(0x10)
};

/* What starts from a scalar load is extended best straight from memory. */
static unsigned cost_of_widening(const ir_function *function, ir_ref source, unsigned cost)
{
    ir_op maker = (ir_op)ir_at(function, vector_uncast(function, source))->op;
    return maker == IR_INSERT_LANE || maker == IR_SPLAT ? 0 : cost;
}

static unsigned cost_of_shuffle(const ir_function *function, const shuffle_step *step)
{
    switch (step->kind) {
    case SHUFFLE_BROADCAST: return step->lane_bytes >= 4;
    case SHUFFLE_BLEND: return step->lane_bytes > 1;
    case SHUFFLE_ZERO_EXTEND:
        return cost_of_widening(function, step->left,
                                (unsigned)__builtin_ctz(step->amount / step->lane_bytes));
    case SHUFFLE_INSERT: return 0;
    default: return 1;
    }
}

unsigned x86_double_cost(const vector_target *target, const ir_function *function, ir_ref ref)
{
    const ir_instruction *instruction = ir_at(function, ref);
    switch (instruction->op) {
    case IR_SPLAT:
    case IR_INSERT_LANE:
    case IR_SELECT: return 0;
    case IR_ZEXT: return cost_of_widening(function, instruction->a, 1);
    case IR_SEXT: return cost_of_widening(function, instruction->a, 2);
    case IR_FCONVERT:
    case IR_SINT_TO_FLOAT:
    case IR_FLOAT_TO_SINT_LANES:
        return instruction->type == GRAFT_F64X2 ? cost_of_widening(function, instruction->a, 2)
                                                : ir_type_of(function, instruction->a) != GRAFT_F64X2;
    case IR_SHUFFLE: {
        shuffle_step step = shuffle_select(target, function, ref);
        return cost_of_shuffle(function, &step);
    }
    default: return 1;
    }
}

bool x86_is_one_load(const selector *s, ir_ref both)
{
    ir_ref lower = select_at(s, both)->a, upper = select_at(s, both)->b;
    return select_can_fold_load(s, lower) && select_can_fold_load(s, upper) &&
           select_at(s, lower)->a == select_at(s, upper)->a &&
           select_at(s, lower)->c + sizeof(graft_bits) == select_at(s, upper)->c;
}

void x86_select_both(selector *s, ir_ref ref)
{
    ir_ref lower = select_at(s, ref)->a, upper = select_at(s, ref)->b;
    if (x86_is_one_load(s, ref)) {
        x86_sse(s, MOVUPS, def(ref), x86_memory(s, lower));
        return;
    }
    x86_rm source = x86_source(s, upper);
    if (lower == upper && source.mode == X86_LITERAL)
        x86_sse(s, VBROADCASTF128, def(ref), source);
    else
        x86_sse_binary(s, VINSERTF128, ref, lower, source)->immediate = 1;
}

void x86_select_half(selector *s, ir_ref ref)
{
    const ir_instruction *half = select_at(s, ref);
    if (half->op == IR_LOWER_HALF)
        SELECT(s, MACHINE_COPY, half->type, def(ref), use(half->a));
    else
        x86_sse(s, VEXTRACTF128, use(half->a), x86_direct(def(ref)))->immediate = 1;
}

bool x86_store_half(selector *s, ir_ref store)
{
    ir_ref stored = select_at(s, store)->b;
    const ir_instruction *upper = select_match(s, stored, IR_UPPER_HALF),
                         *lower = select_match(s, stored, IR_LOWER_HALF);
    if (upper)
        x86_sse(s, VEXTRACTF128, use(upper->a), x86_memory(s, store))->immediate = 1;
    else if (lower)
        x86_sse(s, MOVUPS + 1, use(lower->a), x86_memory(s, store))->bits &= ~(uint32_t)X86_YMM;
    return upper || lower;
}

x86_rm x86_low_bytes_of_halves(selector *s, ir_ref vector)
{
    enum { FIRST_AND_THIRD = 0x08 };
    machine_value gathered = select_temporary(s, (ir_type)DOUBLE_VECTOR);
    x86_sse(s, VPERMQ, def(gathered), x86_vector_source(s, vector))->immediate = FIRST_AND_THIRD;
    return x86_direct(use(gathered));
}

void x86_zero_extend_halves(selector *s, ir_ref to, ir_ref vector, unsigned from_bytes, unsigned to_bytes)
{
    machine_value zero = select_constant(s, GRAFT_I8X16, &(graft_bits){0}), value = vector;
    for (; from_bytes < to_bytes; from_bytes *= 2) {
        machine_value wider = 2 * from_bytes == to_bytes ? to : select_temporary(s, (ir_type)DOUBLE_VECTOR);
        uint32_t punpckl = X86_PD(0x60 + (unsigned)__builtin_ctz(from_bytes));
        x86_sse_binary(s, punpckl, wider, value, x86_direct(use(zero)));
        value = wider;
    }
}
