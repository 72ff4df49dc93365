/* Encodes machine instructions, and patches the words that refer to labels. */
#include "targets/arm/encode.h"

enum reference_kind { REFER_BRANCH, REFER_WORD, REFER_FLOAT, REFER_VALUE };

enum {
    PC_AHEAD = 8, /* an instruction reads pc as its own address plus this */
    BRANCH_REACH = (1 << 25) - 16,
    ADDS_OFFSET = 1 << 23
};

static uint32_t largest_offset(arm_opcode opcode)
{
    return opcode <= ARM_STRB ? 0xfff : opcode <= ARM_STRD ? 0xff : opcode <= ARM_VSTR ? 0x3fc : 0;
}

static uint32_t offset_bits(arm_opcode opcode, int32_t offset)
{
    uint32_t size = offset < 0 ? -(uint32_t)offset : (uint32_t)offset;
    uint32_t field = opcode <= ARM_STRB   ? size
                     : opcode <= ARM_STRD ? (size >> 4) << 8 | (size & 15)
                                          : size >> 2;
    return field | (offset < 0 ? ADDS_OFFSET : 0);
}

/* In halves, or else byte by byte. */
static void write_value(uint8_t *bytes, uint32_t size, unsigned reg, uint32_t value)
{
    uint32_t words[4];
    if (size == 2 * sizeof *words) {
        words[0] = ARM_WORD(ARM_MOVW, GRAFT_I32, reg) ^ arm_half_word(value & 0xffff);
        words[1] = ARM_WORD(ARM_MOVT, GRAFT_I32, reg) ^ arm_half_word(value >> 16);
    } else {
        words[0] = ARM_WORD(ARM_MOV, GRAFT_I32, reg) ^ arm_immediate(value & 0xff);
        for (unsigned i = 1; i < 4; i++)
            words[i] = ARM_WORD(ARM_ORR, GRAFT_I32, reg, reg) ^ arm_immediate(value & 0xffu << 8 * i);
    }
    memcpy(bytes, words, size);
}

void arm_load_hole(emitter *e, unsigned reg, machine_label hole)
{
    uint8_t size = arm_has(e->target, ARM_HAS_MOVW) ? 8 : 16;
    emit_refer(e, (emit_reference){.label = hole, .bits = reg, .kind = REFER_VALUE, .size = size});
}

void arm_patch(const emit_reference *reference, uint8_t *bytes, int32_t distance)
{
    uint32_t word = reference->bits;
    if (reference->kind == REFER_VALUE) {
        write_value(bytes, reference->size, word, (uint32_t)distance);
        return;
    }
    distance -= PC_AHEAD;
    if (reference->kind == REFER_BRANCH)
        word |= (uint32_t)distance >> 2 & 0xffffff;
    else
        word ^= offset_bits(reference->kind == REFER_WORD ? ARM_LDR : ARM_VLDR, distance);
    memcpy(bytes, &word, sizeof word);
}

void arm_pad(uint8_t *bytes, uint32_t size)
{
    uint32_t word = ARM_WORD(ARM_MOV, GRAFT_I32, 0, NO_REGISTER, 0);
    for (uint32_t i = 0; i + sizeof word <= size; i += sizeof word)
        memcpy(bytes + i, &word, sizeof word);
}

static void branch(emitter *e, unsigned condition, machine_label to)
{
    uint32_t word = ARM_WORD(ARM_B, GRAFT_I32, NO_REGISTER) ^ arm_if(condition);
    emit_refer(e, (emit_reference){
                      .label = to, .bits = word, .reach = BRANCH_REACH, .kind = REFER_BRANCH, .size = 4});
}

void arm_jump(emitter *e, machine_label to)
{
    branch(e, ARM_ALWAYS, to);
}

void arm_put_literal(emitter *e, ir_type type, unsigned to, uint64_t value)
{
    arm_opcode opcode = ir_is_float(type) ? ARM_VLDR : ARM_LDR;
    machine_label label = emit_literal(e, &value, ir_types[type].size, largest_offset(opcode));
    emit_refer(e, (emit_reference){.label = label,
                                   .bits = ARM_WORD(opcode, type, to, ARM_PC),
                                   .reach = (int32_t)largest_offset(opcode) + PC_AHEAD,
                                   .kind = opcode == ARM_LDR ? REFER_WORD : REFER_FLOAT,
                                   .size = 4});
}

void arm_put_add(emitter *e, unsigned to, unsigned from, int32_t amount)
{
    uint32_t left = amount < 0 ? -(uint32_t)amount : (uint32_t)amount;
    while (left || to != from) {
        uint32_t chunk = arm_first_chunk(left);
        ARM_PUT(e, amount < 0 ? ARM_SUB : ARM_ADD, GRAFT_I32, arm_immediate(chunk), to, from);
        left -= chunk;
        from = to;
    }
}

void arm_put_access(emitter *e, arm_opcode opcode, ir_type type, unsigned data, unsigned base, int32_t offset)
{
    uint32_t mask = largest_offset(opcode);
    int32_t near = offset < 0 ? -(int32_t)(-(uint32_t)offset & mask) : (int32_t)((uint32_t)offset & mask);
    if (near != offset) {
        arm_put_add(e, ARM_IP, base, offset - near);
        base = ARM_IP;
    }
    ARM_PUT(e, opcode, type, offset_bits(opcode, near), data, base);
}

/* The registers for an instruction's fields. */
static unsigned gather(const machine_instruction *instruction, unsigned registers[4])
{
    unsigned count = 0;
    for (uint32_t i = 0; i < instruction->operand_count && count < 4; i++, count++) {
        const machine_operand *operand = &instruction->operands[i];
        if (operand->role == ROLE_KEEP)
            break;
        registers[count] = arm_part(operand->reg, instruction->mode >> 2 * count & 3);
        i += operand->role == ROLE_DEF_TIED;
    }
    return count;
}

/* Only q0 to q7 have single-precision names, so any other changes places with one of those meanwhile. */
static void by_lanes(emitter *e, const machine_instruction *instruction)
{
    unsigned original[4], registers[4], count = gather(instruction, original), exchanges = 0;
    ir_type type = ir_lane_type((ir_type)instruction->type);
    uint32_t exchange[4];
    register_set spare = (register_set)0x5555 << ARM_D0;
    for (unsigned i = 0; i < count; i++) {
        registers[i] = original[i];
        spare &= ~register_bit(original[i]);
    }
    for (unsigned i = 0; i < count; i++) {
        if (type == GRAFT_F64 || registers[i] < ARM_D0 + 16)
            continue;
        unsigned low = first_register(spare);
        spare &= spare - 1;
        exchange[exchanges] = ARM_WORD(ARM_VSWP, type, low, original[i]);
        emit_32(e, exchange[exchanges++]);
        for (unsigned j = i; j < count; j++)
            if (original[j] == original[i])
                registers[j] = low;
    }
    for (unsigned lane = 0; lane < ir_types[instruction->type].lanes; lane++) {
        unsigned parts[4];
        for (unsigned i = 0; i < count; i++)
            parts[i] = arm_part(registers[i], lane);
        emit_32(e, arm_word((arm_opcode)instruction->immediate, type, parts, count));
    }
    while (exchanges)
        emit_32(e, exchange[--exchanges]);
}

/* Jumps into a run of branches, whose first is the default's: pc reads as the address of the second. */
static void jump_by_index(emitter *e, unsigned index)
{
    uint32_t count = emit_case_count(e), size = 4 * (count + 2);
    emit_pool_within(e, size);
    emit_reserve(e, size);
    ARM_PUT(e, ARM_ADD, GRAFT_I32, arm_if(ARM_LO) | arm_shifted(ARM_LSL, 2), ARM_PC, ARM_PC, index);
    arm_jump(e, emit_case_label(e, count));
    for (uint32_t i = 0; i < count; i++)
        arm_jump(e, emit_case_label(e, i));
}

/* blx, bx and a pop into pc all switch to Thumb where the address asks for it. */
static void call(emitter *e, const machine_instruction *instruction)
{
    bool is_indirect = instruction->operand_count && instruction->operands[0].value;
    if (!is_indirect)
        arm_put_literal(e, GRAFT_I32, ARM_IP, (uint32_t)instruction->immediate);
    ARM_PUT(e, ARM_BLX, GRAFT_I32, 0, is_indirect ? instruction->operands[0].reg : ARM_IP);
}

static void tail_call(emitter *e, unsigned callee)
{
    ARM_PUT(e, ARM_MOV, GRAFT_I32, 0, ARM_IP, NO_REGISTER, callee);
    arm_put_epilogue(e, ARM_LR);
    ARM_PUT(e, ARM_BX, GRAFT_I32, 0, ARM_IP);
}

static void from_table(emitter *e, const machine_instruction *instruction)
{
    arm_opcode opcode = (arm_opcode)instruction->opcode;
    ir_type type = (ir_type)instruction->type;
    unsigned registers[4] = {0}, count = gather(instruction, registers);
    if (instruction->offset)
        arm_put_access(e, opcode, type, registers[0], registers[1], instruction->offset);
    else
        emit_32(e, arm_word(opcode, type, registers, count) ^ instruction->bits);
}

void arm_encode(emitter *e, const machine_instruction *instruction)
{
    switch (instruction->opcode) {
    case MACHINE_CALL: call(e, instruction); break;
    case MACHINE_TAIL_CALL: tail_call(e, instruction->operands[0].reg); break;
    case MACHINE_RETURN: arm_put_epilogue(e, ARM_PC); break;
    case MACHINE_UNREACHABLE: ARM_PUT(e, ARM_UDF, GRAFT_I32, 0, NO_REGISTER); break;
    case ARM_NOTHING: break;
    case ARM_B: branch(e, instruction->condition, instruction->label); break;
    case ARM_SWITCH: jump_by_index(e, instruction->operands[0].reg); break;
    case ARM_BY_LANES: by_lanes(e, instruction); break;
    default: from_table(e, instruction); break;
    }
}
