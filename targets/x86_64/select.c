/* Sends each instruction to its selector, and selects loads, stores, bitcasts, switches and calls. */
#include "targets/x86_64/scalar.h"

static void select_load(selector *s, ir_ref to, ir_ref load)
{
    x86_emit(s, x86_load_bits(s->target, ir_type_of(s->ir, to)), def(to), use(0), x86_memory(s, load));
}

static bool store_constant(selector *s, ir_ref ref, ir_ref value)
{
    ir_type type = ir_integer_shape(ir_type_of(s->ir, value));
    if (!ir_is_constant(s->ir, value) || ir_is_vector(type))
        return false;
    int64_t bits = ir_sign_extend(type, (uint64_t)ir_constant_value(s->ir, value));
    if (!x86_fits_32(bits))
        return false;
    uint32_t opcode = type == GRAFT_I8    ? 0xc6 | X86_IMM8
                      : type == GRAFT_I16 ? 0xc7 | X86_66 | X86_IMM16
                                          : 0xc7 | x86_width(type) | X86_IMM32;
    x86_emit(s, opcode | X86_DIGIT(0), use(0), use(0), x86_memory(s, ref))->immediate = bits;
    return true;
}

static void select_store(selector *s, ir_ref ref)
{
    ir_ref value = select_at(s, ref)->b;
    ir_type type = ir_type_of(s->ir, value);
    if (store_constant(s, ref, value) || (ir_is_integer(type) && x86_select_update(s, ref)) ||
        (ir_is_vector(type) ? x86_store_half(s, ref) : x86_store_lane(s, ref)))
        return;
    if (select_at(s, value)->op == IR_BITCAST && s->uses[value] == 1) {
        value = select_at(s, value)->a;
        type = ir_type_of(s->ir, value);
    }
    x86_emit(s, x86_store_bits(s->target, type), use(x86_low_bits(s, value)), use(0), x86_memory(s, ref));
}

static void select_bitcast(selector *s, ir_ref ref)
{
    const ir_instruction *cast = select_at(s, ref);
    ir_type from = ir_type_of(s->ir, cast->a);
    if (class_of_type(from) == class_of_type(cast->type))
        select_alias(s, ref, cast->a);
    else if (select_can_fold_load(s, cast->a))
        select_load(s, ref, cast->a);
    else if (ir_is_integer(from))
        x86_sse(s, X86_66 | X86_0F | 0x6e | x86_width(from), def(ref),
                x86_direct(use_any(x86_low_bits(s, cast->a))));
    else
        x86_sse(s, X86_66 | X86_0F | 0x7e | x86_width(cast->type), use(cast->a), x86_direct(def(ref)));
}

static void select_switch(selector *s, ir_ref ref)
{
    machine_value table = select_temporary(s, GRAFT_I64), distance = select_temporary(s, GRAFT_I64);
    SELECT(s, X86_SWITCH, GRAFT_VOID, def_early(table), def(distance), use(select_at(s, ref)->a));
}

void x86_select(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    ir_type type = instruction->type, operand = ir_type_of(s->ir, instruction->a);
    switch (instruction->op) {
    case IR_LOAD: select_load(s, ref, ref); break;
    case IR_STORE: select_store(s, ref); break;
    case IR_BITCAST: select_bitcast(s, ref); break;
    case IR_SELECT: x86_select_choice(s, ref); break;
    case IR_SWITCH: select_switch(s, ref); break;
    case IR_END_DOUBLES: select_emit(s, X86_ZERO_UPPER, GRAFT_VOID, NULL, 0); break;
    case IR_ANY_TRUE:
    case IR_ALL_TRUE: x86_select_comparison(s, ref); break;
    default:
        if (ir_is_vector(type) || ir_is_vector(operand))
            x86_select_vector(s, ref);
        else if (ir_ops[instruction->op].form == IR_FORM_COMPARE)
            x86_select_comparison(s, ref);
        else if (ir_is_float(type) || ir_is_float(operand))
            x86_select_float(s, ref);
        else
            x86_select_integer(s, ref);
        break;
    }
}

machine_instruction *x86_select_call(selector *s, ir_ref call)
{
    ir_ref callee = select_at(s, call)->b;
    if (!callee || !select_can_fold_load(s, callee) || ir_access_flags(select_at(s, callee)) & GRAFT_MAY_TRAP)
        return NULL;
    return x86_emit(s, 0xff | X86_DIGIT(2), use(0), use(0), x86_memory(s, callee));
}
