/* Chooses register, memory and immediate operands, and the SSE or VEX form of an instruction. */
#include "targets/x86_64/scalar.h"

static bool is_from_ir(const selector *s, machine_value value)
{
    return value < s->ir->count;
}

uint32_t x86_load_bits(const target *target, ir_type type)
{
    if (ir_is_integer(type))
        return type == GRAFT_I8 ? X86_0F | 0xb6 : type == GRAFT_I16 ? X86_0F | 0xb7 : x86_width(type) | 0x8b;
    return (ir_is_vector(type) ? X86_0F : x86_scalar(type)) | 0x10 | x86_vex(target) | x86_length(type);
}

uint32_t x86_store_bits(const target *target, ir_type type)
{
    if (ir_is_integer(type))
        return type == GRAFT_I8 ? X86_BYTE_REG | 0x88 : (type == GRAFT_I16 ? X86_66 : x86_width(type)) | 0x89;
    return x86_load_bits(target, type) + 1;
}

x86_rm x86_memory(selector *s, ir_ref access)
{
    const ir_instruction *instruction = select_at(s, access);
    select_address address =
        select_address_of(s, instruction->a, (int32_t)instruction->c, (select_address_modes){0xf, true});
    return (x86_rm){X86_MEMORY, address.shift, use(address.base), address.index, address.offset, access};
}

x86_rm x86_source(selector *s, machine_value value)
{
    const machine_value_info *info = &s->function->values.items[value];
    if (info->kind == VALUE_CONSTANT && !ir_is_integer(info->type)) {
        const graft_bits *bits = &s->function->constants.items[info->home];
        if (bits->halves[0] || bits->halves[1])
            return (x86_rm){.mode = X86_LITERAL, .base = use(0), .offset = (int32_t)value};
    }
    if (is_from_ir(s, value) && select_can_fold_load(s, value) &&
        (!ir_is_vector(info->type) || x86_has(s->target, X86_AVX)))
        return x86_memory(s, value);
    if (select_is_double(s, value) && is_from_ir(s, value) && select_match(s, value, IR_BOTH) &&
        x86_is_one_load(s, value))
        return x86_memory(s, select_at(s, value)->a);
    return x86_direct(use_any(value));
}

ir_ref x86_low_bits(const selector *s, ir_ref value)
{
    return select_at(s, value)->op == IR_TRUNC ? select_at(s, value)->a : value;
}

x86_rm x86_integer_source(selector *s, ir_ref value)
{
    ir_ref wider = x86_low_bits(s, value);
    return wider == value ? x86_source(s, value) : x86_direct(use_any(wider));
}

bool x86_is_immediate(const selector *s, ir_ref value, int64_t *immediate)
{
    return select_is_integer(s, value, immediate) && x86_fits_32(*immediate);
}

uint32_t x86_immediate_bits(enum x86_arithmetic operation, ir_type type, int64_t immediate)
{
    uint32_t digit = X86_DIGIT(operation);
    if (type == GRAFT_I8)
        return digit | X86_BYTE_RM | 0x80 | X86_IMM8;
    if (type == GRAFT_I16)
        return digit | X86_66 | (x86_fits_8(immediate) ? 0x83 | X86_IMM8 : 0x81 | X86_IMM16);
    return digit | x86_width(type) | (x86_fits_8(immediate) ? 0x83 | X86_IMM8 : 0x81 | X86_IMM32);
}

machine_instruction *x86_emit_with(selector *s, uint32_t bits, machine_operand reg, machine_operand vvvv,
                                   x86_rm rm, const machine_operand *extra, uint32_t extra_count)
{
    machine_operand operands[AT_EXTRA + 3] = {reg, vvvv, rm.base, use(rm.index)};
    for (uint32_t i = 0; i < extra_count; i++)
        operands[AT_EXTRA + i] = extra[i];
    uint32_t count = extra_count || rm.index ? AT_EXTRA + extra_count : AT_INDEX;
    machine_instruction *instruction = select_emit(s, X86_MODRM, GRAFT_VOID, operands, count);
    bool is_double =
        s->function->has_doubles && (select_is_double(s, reg.value) || select_is_double(s, vvvv.value));
    instruction->bits = bits | (is_double ? X86_YMM : 0);
    instruction->mode = rm.mode;
    instruction->shift = rm.shift;
    instruction->lane = rm.index != 0;
    instruction->offset = rm.offset;
    if (rm.access)
        select_access(s, instruction, rm.access);
    return instruction;
}

machine_instruction *x86_emit(selector *s, uint32_t bits, machine_operand reg, machine_operand vvvv,
                              x86_rm rm)
{
    return x86_emit_with(s, bits, reg, vvvv, rm, NULL, 0);
}

machine_instruction *x86_tied(selector *s, uint32_t bits, machine_value to, machine_value a, x86_rm b)
{
    return x86_emit(s, bits, def_tied(to), use(a), b);
}

machine_instruction *x86_sse_binary(selector *s, uint32_t bits, machine_value to, machine_value a, x86_rm b)
{
    return x86_has(s->target, X86_AVX) ? x86_emit(s, bits | X86_VEX, def(to), use(a), b)
                                       : x86_tied(s, bits, to, a, b);
}

machine_instruction *x86_sse_commuting(selector *s, uint32_t bits, machine_value to, machine_value a,
                                       machine_value b)
{
    x86_rm source = x86_source(s, b);
    if (source.mode == X86_REGISTER) {
        x86_rm other = x86_source(s, a);
        if (other.mode != X86_REGISTER) {
            source = other;
            a = b;
        }
    }
    machine_instruction *instruction = x86_sse_binary(s, bits, to, a, source);
    if (source.mode == X86_REGISTER && !x86_has(s->target, X86_AVX))
        instruction->flags |= MACHINE_COMMUTES;
    return instruction;
}

machine_instruction *x86_sse(selector *s, uint32_t bits, machine_operand reg, x86_rm rm)
{
    return x86_emit(s, bits | x86_vex(s->target), reg, use(0), rm);
}

void x86_blend(selector *s, unsigned lane_size, machine_value to, machine_value a, machine_value b,
               machine_value mask)
{
    bool is_vector = ir_is_vector(s->function->values.items[b].type);
    x86_rm source = is_vector ? x86_source(s, b) : x86_direct(use(b));
    if (x86_has(s->target, X86_AVX)) {
        uint32_t opcode = lane_size == 1 ? 0x4c : lane_size == 4 ? 0x4a : 0x4b;
        machine_operand selector = use(mask);
        x86_emit_with(s, X86_VEX | X86_66 | X86_0F3A | opcode | X86_IMM8, def(to), use(a), source, &selector,
                      1)
            ->opcode = X86_BLEND;
    } else {
        uint32_t opcode = lane_size == 1 ? 0x10 : lane_size == 4 ? 0x14 : 0x15;
        machine_operand selector = in_register(use(mask), XMM0);
        x86_emit_with(s, X86_66 | X86_0F38 | opcode, def_tied(to), use(a), source, &selector, 1);
    }
}
