/* Moves of single lanes and halves. Instructions name a lane by its d register and its place there. */
#include "targets/arm/select.h"

static unsigned byte_of(ir_type type, unsigned lane)
{
    return lane * ir_lane_bits(type) / 8;
}

/* `widest` is the first of three opcodes, for lanes of 32, 16 and 8 bits. */
static unsigned by_width(arm_opcode widest, ir_type type)
{
    return widest + (ir_lane_bits(type) < 32) + (ir_lane_bits(type) < 16);
}

static uint32_t lane_bits(unsigned byte)
{
    return (byte >> 2 & 1) << 21 | (byte & 3) << 5;
}

void arm_get_lane(selector *s, ir_type type, machine_value result, machine_value vector, unsigned lane)
{
    machine_instruction *get = SELECT(s, by_width(ARM_GET_32, type), type, def(result), use(vector));
    get->bits = lane_bits(byte_of(type, lane));
    get->mode = arm_parts(0, byte_of(type, lane) / 8, 0);
}

void arm_set_lane(selector *s, ir_type type, machine_value result, machine_value vector, unsigned lane,
                  machine_value word)
{
    machine_instruction *set =
        SELECT(s, by_width(ARM_SET_32, type), type, def_tied(result), use(vector), use(word));
    set->bits = lane_bits(byte_of(type, lane));
    set->mode = arm_parts(byte_of(type, lane) / 8, 0, 0);
}

void arm_set_half(selector *s, machine_value result, machine_value vector, unsigned to, machine_value source,
                  unsigned from)
{
    SELECT(s, ARM_FMOV, GRAFT_F64, def_tied(result), use(vector), use(source))->mode = arm_parts(to, from, 0);
}

static bool is_vector(const selector *s, machine_value value)
{
    return ir_is_vector((ir_type)s->function->values.items[value].type);
}

void arm_join(selector *s, machine_value result, machine_value low, unsigned low_half, machine_value high,
              unsigned high_half)
{
    if (low_half == 0 && is_vector(s, low)) {
        arm_set_half(s, result, low, 1, high, high_half);
    } else if (high_half == 1) {
        arm_set_half(s, result, high, 0, low, low_half);
    } else {
        machine_value begun = select_temporary(s, GRAFT_I64X2);
        SELECT(s, ARM_FMOV, GRAFT_F64, def(begun), use(low))->mode = arm_parts(0, low_half, 0);
        arm_set_half(s, result, begun, 1, high, high_half);
    }
}

static void duplicate(selector *s, arm_opcode opcode, ir_type type, machine_value result,
                      machine_value vector, unsigned lane)
{
    machine_instruction *instruction = SELECT(s, opcode, type, def(result), use(vector));
    instruction->bits = byte_of(type, lane) % 8 << 17;
    instruction->mode = arm_parts(0, byte_of(type, lane) / 8, 0);
}

void arm_broadcast(selector *s, ir_type type, machine_value result, machine_value vector, unsigned lane)
{
    if (ir_lane_bits(type) == 64)
        arm_join(s, result, vector, lane, vector, lane);
    else
        duplicate(s, ARM_VDUP, type, result, vector, lane);
}

static void insert(selector *s, ir_ref ref, ir_type type, ir_ref vector, ir_ref scalar, unsigned lane)
{
    if (type == GRAFT_F64X2) {
        arm_set_half(s, ref, vector, lane, scalar, 0);
        return;
    }
    machine_value word = type == GRAFT_F32X4 ? arm_temporary(s) : scalar;
    if (type == GRAFT_F32X4)
        SELECT(s, ARM_WORD_FROM_S, GRAFT_F32, def(word), use(scalar));
    arm_set_lane(s, type, ref, vector, lane, word);
}

static void extract(selector *s, ir_ref ref, ir_type type, ir_ref vector, unsigned lane)
{
    if (type == GRAFT_F64X2)
        SELECT(s, ARM_FMOV, GRAFT_F64, def(ref), use(vector))->mode = arm_parts(0, lane, 0);
    else if (type == GRAFT_F32X4)
        duplicate(s, ARM_VDUP_D, type, ref, vector, lane);
    else
        arm_get_lane(s, type, ref, vector, lane);
}

void arm_select_lanes(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    ir_type type = (ir_type)instruction->type, from = ir_type_of(s->ir, instruction->a);
    if (instruction->op == IR_EXTRACT_LANE)
        extract(s, ref, from, instruction->a, (unsigned)ir_constant_value(s->ir, instruction->b));
    else if (instruction->op == IR_INSERT_LANE)
        insert(s, ref, type, instruction->a, instruction->b,
               (unsigned)ir_constant_value(s->ir, instruction->c));
    else if (ir_is_float(from))
        arm_broadcast(s, type, ref, instruction->a, 0);
    else
        SELECT(s, by_width(ARM_DUP_32, type), type, def(ref), use(instruction->a));
}
