/* Moves between registers, the stack and constants. */
#include "targets/arm/encode.h"

void arm_put_integer(emitter *e, unsigned to, uint32_t value)
{
    arm_opcode opcode = ARM_MOV;
    uint32_t bits = arm_immediate_for(&opcode, value);
    if (bits) {
        ARM_PUT(e, opcode, GRAFT_I32, bits, to);
    } else if (arm_has(e->target, ARM_HAS_MOVW)) {
        ARM_PUT(e, ARM_MOVW, GRAFT_I32, arm_half_word(value & 0xffff), to);
        if (value >> 16)
            ARM_PUT(e, ARM_MOVT, GRAFT_I32, arm_half_word(value >> 16), to);
    } else {
        arm_put_literal(e, GRAFT_I32, to, value);
    }
}

void arm_load_literal(emitter *e, unsigned reg, uint64_t value)
{
    arm_put_literal(e, GRAFT_I32, reg, (uint32_t)value);
}

static void put_float(emitter *e, ir_type type, unsigned to, uint64_t value)
{
    uint32_t bits;
    if (arm_has(e->target, ARM_HAS_VFP3) && arm_float_immediate(type, value, &bits))
        ARM_PUT(e, ARM_FMOV_IMMEDIATE, type, bits, to);
    else
        arm_put_literal(e, type, to, value);
}

static void put_constant(emitter *e, ir_type type, unsigned to, const graft_bits *value)
{
    uint32_t bits;
    if (ir_is_integer(type)) {
        arm_put_integer(e, to, (uint32_t)value->i32);
    } else if (ir_is_float(type)) {
        put_float(e, type, to, value->halves[0]);
    } else if (value->halves[0] == value->halves[1] && arm_vector_immediate(value->halves[0], &bits)) {
        ARM_PUT(e, ARM_VMOV_IMMEDIATE, type, bits, to);
    } else {
        put_float(e, GRAFT_F64, to, value->halves[0]);
        put_float(e, GRAFT_F64, to + 1, value->halves[1]);
    }
}

static void access_stack(emitter *e, ir_type type, bool is_store, unsigned reg, uint32_t offset)
{
    arm_opcode load = ir_is_integer(type) ? ARM_LDR : ir_is_float(type) ? ARM_VLDR : ARM_VLD1_Q;
    arm_put_access(e, (arm_opcode)(load + is_store), type, reg, ARM_SP, (int32_t)offset);
}

static void to_register(emitter *e, ir_type type, unsigned to, machine_location from)
{
    if (from.kind == LOCATION_CONSTANT)
        put_constant(e, type, to, emit_constant(e, from));
    else if (from.kind == LOCATION_ADDRESS)
        arm_put_add(e, to, ARM_SP, (int32_t)from.index);
    else if (from.kind == LOCATION_STACK)
        access_stack(e, type, false, to, from.index);
    else if (to == from.index)
        return;
    else if (ir_is_integer(type))
        ARM_PUT(e, ARM_MOV, type, 0, to, NO_REGISTER, from.index);
    else if (ir_is_float(type))
        ARM_PUT(e, ARM_FMOV, GRAFT_F64, 0, to, from.index);
    else
        ARM_PUT(e, ARM_VORR, type, 0, to, from.index, from.index);
}

/* A far slot needs a second register for its address, and r0 steps aside for that. */
static void store_scratch(emitter *e, uint32_t offset)
{
    if (offset < 4096) {
        access_stack(e, GRAFT_I32, true, ARM_IP, offset);
        return;
    }
    ARM_PUT(e, ARM_PUSH, GRAFT_I32, 0, 0);
    arm_put_add(e, 0, ARM_SP, (int32_t)((offset + 4) & ~0xfffu));
    arm_put_access(e, ARM_STR, GRAFT_I32, ARM_IP, 0, (int32_t)((offset + 4) & 0xfff));
    ARM_PUT(e, ARM_POP, GRAFT_I32, 0, 0);
}

void arm_move(emitter *e, ir_type type, machine_location to, machine_location from)
{
    if (to.kind == LOCATION_REGISTER) {
        to_register(e, type, to.index, from);
        return;
    }
    if (from.kind == LOCATION_REGISTER) {
        access_stack(e, type, true, from.index, to.index);
        return;
    }
    for (uint32_t done = 0; done < ir_types[type].size; done += 4) {
        if (from.kind == LOCATION_CONSTANT)
            arm_put_integer(e, ARM_IP, (uint32_t)(emit_constant(e, from)->halves[done / 8] >> done % 8 * 8));
        else
            to_register(e, GRAFT_I32, ARM_IP, (machine_location){from.kind, from.index + done});
        store_scratch(e, to.index + done);
    }
}
