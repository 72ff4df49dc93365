/* Moves, the frame and exits. A frame is the return address, the saved registers, then the locals; there is
 * no frame pointer, and nothing is kept below the stack pointer. */
#include "targets/x86_64/scalar.h"

enum { PUSH = 0x50, POP = 0x58, WORD = 8 };

static void load_integer(emitter *e, unsigned reg, uint64_t value)
{
    if (!value && !e->flags_are_live) {
        x86_write(e, 0x33, reg, 0, x86_in(reg), 0);
    } else if (value > UINT32_MAX && x86_fits_32((int64_t)value)) {
        x86_write(e, 0xc7 | X86_DIGIT(0) | X86_W | X86_IMM32, 0, 0, x86_in(reg), (int64_t)value);
    } else {
        x86_write_short(e, 0xb8 | (value > UINT32_MAX ? X86_W : 0), reg);
        emit_32(e, (uint32_t)value);
        if (value > UINT32_MAX)
            emit_32(e, (uint32_t)(value >> 32));
    }
}

void x86_load_literal(emitter *e, unsigned reg, uint64_t value)
{
    x86_write(e, 0x8b | X86_W, reg, 0, x86_labelled(emit_literal(e, &value, WORD, 0)), 0);
}

void x86_load_hole(emitter *e, unsigned reg, machine_label hole)
{
    x86_write_short(e, 0xb8, reg);
    emit_refer(e, (emit_reference){.label = hole, .kind = X86_TO_VALUE, .size = 4});
}

static void load_constant(emitter *e, ir_type type, unsigned reg, const graft_bits *bits)
{
    if (reg < XMM0)
        load_integer(e, reg, type == GRAFT_I64 ? bits->halves[0] : (uint32_t)bits->halves[0]);
    else if (!bits->halves[0] && !bits->halves[1])
        x86_write(e, x86_vex(e->target) | X86_0F | 0x57, reg, reg, x86_in(reg), 0);
    else if ((bits->halves[0] & bits->halves[1]) == UINT64_MAX)
        x86_write(e, x86_vex(e->target) | X86_66 | X86_0F | 0x76, reg, reg, x86_in(reg), 0);
    else
        x86_write(e, x86_load_bits(e->target, type), reg, 0,
                  x86_labelled(emit_literal(e, bits, ir_types[type].size, 0)), 0);
}

static void move_to_register(emitter *e, ir_type type, unsigned reg, machine_location from)
{
    if (from.kind == LOCATION_CONSTANT)
        load_constant(e, type, reg, emit_constant(e, from));
    else if (from.kind == LOCATION_ADDRESS)
        x86_write(e, 0x8d | X86_W, reg, 0, x86_at(RSP, (int32_t)from.index), 0);
    else if (from.kind == LOCATION_STACK)
        x86_write(e, x86_load_bits(e->target, type), reg, 0, x86_at(RSP, (int32_t)from.index), 0);
    else if (reg < XMM0)
        x86_write(e, 0x8b | x86_width(type), reg, 0, x86_in(from.index), 0);
    else
        x86_write(e, x86_vex(e->target) | x86_length(type) | X86_0F | 0x28, reg, 0, x86_in(from.index), 0);
}

void x86_move(emitter *e, ir_type type, machine_location to, machine_location from)
{
    if (type < GRAFT_I32)
        type = GRAFT_I32;
    if (to.kind == LOCATION_REGISTER) {
        move_to_register(e, type, to.index, from);
        return;
    }
    x86_place slot = x86_at(RSP, (int32_t)to.index);
    if (from.kind == LOCATION_REGISTER) {
        x86_write(e, x86_store_bits(e->target, type), from.index, 0, slot, 0);
    } else if (from.kind == LOCATION_ADDRESS) {
        /* Only a jump asks for this, and no flags live across one. */
        x86_write(e, 0x89 | X86_W, RSP, 0, slot, 0);
        x86_write(e, x86_immediate_bits(X86_ADD_OP, GRAFT_I64, from.index), 0, 0, slot, from.index);
    } else if (from.kind == LOCATION_CONSTANT && !ir_is_vector(type) &&
               x86_fits_32(emit_constant(e, from)->i64)) {
        x86_write(e, 0xc7 | X86_DIGIT(0) | X86_IMM32 | x86_width(ir_integer_shape(type)), 0, 0, slot,
                  emit_constant(e, from)->i64);
    } else {
        if (ir_is_integer(type))
            type = type == GRAFT_I64 ? GRAFT_F64 : GRAFT_F32;
        move_to_register(e, type, XMM_SCRATCH, from);
        x86_write(e, x86_store_bits(e->target, type), XMM_SCRATCH, 0, slot, 0);
    }
}

static void move_stack_pointer(emitter *e, enum x86_arithmetic direction, uint32_t size)
{
    if (size)
        x86_write(e, x86_immediate_bits(direction, GRAFT_I64, size), 0, 0, x86_in(RSP), size);
}

static uint32_t pushed_size(const machine_function *function)
{
    return WORD * (1 + (uint32_t)__builtin_popcountll(function->saved));
}

static uint32_t frame_size(const machine_function *function)
{
    uint32_t size = pushed_size(function) + function->local_size;
    return function->has_calls || function->local_size ? (size + 15) & ~15u : size;
}

void x86_prologue(emitter *e)
{
    uint32_t size = frame_size(e->function), offset = size - WORD;
    emit_frame(e, size, offset);
    EACH_REGISTER(e->function->saved, reg)
    {
        x86_write_short(e, PUSH, (unsigned)reg);
        offset -= WORD;
        emit_saved_register(e, reg == RBP ? 6 : (uint32_t)reg,
                            offset); /* DWARF numbers the others as we do */
    }
    move_stack_pointer(e, X86_SUB_OP, offset);
}

void x86_epilogue(emitter *e)
{
    move_stack_pointer(e, X86_ADD_OP, frame_size(e->function) - pushed_size(e->function));
    for (unsigned reg = R15 + 1; reg-- > 0;)
        if (e->function->saved & register_bit(reg))
            x86_write_short(e, POP, reg);
}

void x86_exit_stub(emitter *e, uint32_t index, machine_label routine)
{
    if (x86_fits_8(index)) {
        emit_8(e, 0x6a);
        emit_8(e, index);
    } else {
        emit_8(e, 0x68);
        emit_32(e, index);
    }
    x86_jump(e, routine);
}

/* The stub pushed the index; it is pushed again at the far end. */
void x86_exit_open(emitter *e, uint32_t size)
{
    move_stack_pointer(e, X86_SUB_OP, size - 2 * WORD);
    x86_write(e, 0xff | X86_DIGIT(6), 0, 0, x86_at(RSP, (int32_t)size - 2 * WORD), 0);
}

void x86_exit_close(emitter *e, uint32_t size)
{
    move_stack_pointer(e, X86_ADD_OP, size);
}
