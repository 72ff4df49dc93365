/* Encodes allocated machine instructions. */
#include "targets/x86_64/scalar.h"

static x86_place place_of(const emitter *e, const machine_operand *operand)
{
    return operand->reg != NO_REGISTER ? x86_in(operand->reg)
                                       : x86_at(RSP, (int32_t)e->function->values.items[operand->value].home);
}

static x86_place rm_of(emitter *e, const machine_instruction *instruction)
{
    const machine_operand *operands = instruction->operands;
    if (instruction->mode == X86_REGISTER)
        return place_of(e, &operands[operands[AT_RM].value ? AT_RM : AT_VVVV]);
    if (instruction->mode == X86_MEMORY)
        return (x86_place){X86_MEMORY, operands[AT_RM].value ? operands[AT_RM].reg : NO_REGISTER,
                           instruction->lane ? operands[AT_INDEX].reg : NO_REGISTER, instruction->shift,
                           instruction->offset};
    const machine_value_info *constant = &e->function->values.items[instruction->offset];
    return x86_labelled(
        emit_literal(e, &e->function->constants.items[constant->home], ir_types[constant->type].size, 0));
}

static bool is_test_of_register(const machine_instruction *instruction)
{
    return (instruction->bits & ~X86_W) == (X86_DIGIT(X86_CMP_OP) | 0x83 | X86_IMM8) &&
           !instruction->immediate && instruction->mode == X86_REGISTER &&
           instruction->operands[AT_RM].reg != NO_REGISTER;
}

static void write_modrm(emitter *e, const machine_instruction *instruction, uint32_t bits, int64_t immediate)
{
    const machine_operand *operands = instruction->operands;
    const machine_operand *vvvv = &operands[bits & X86_HAS_DIGIT ? AT_REG : AT_VVVV];
    x86_place rm = rm_of(e, instruction);
    if (is_test_of_register(instruction))
        x86_write(e, 0x85 | (bits & X86_W), rm.base, 0, rm, 0); /* test sets the same flags, in fewer bytes */
    else
        x86_write(e, bits, operands[AT_REG].reg, vvvv->value ? vvvv->reg : 0, rm, immediate);
}

static bool is_jump_with_no_moves(const machine_instruction *instruction)
{
    return instruction->opcode == X86_JUMP_IF && instruction->first_move == instruction[1].first_move;
}

/* Whether arithmetic leaves the zero flag as the test after it would, for a jump that asks no more. */
static bool makes_test_needless(const machine_instruction *arithmetic)
{
    const machine_instruction *test = arithmetic + 1, *jump = arithmetic + 2;
    if (test->opcode != X86_MODRM || !is_test_of_register(test) || test->first_move != jump->first_move ||
        !is_jump_with_no_moves(jump) || (jump->condition | 1) != X86_NE || arithmetic->exit)
        return false;
    const machine_operand *operands = arithmetic->operands;
    uint32_t bits = arithmetic->bits & ~X86_W, width = arithmetic->bits & X86_W;
    bool sets_flags = arithmetic->opcode == X86_MODRM && operands[0].role == ROLE_DEF_TIED &&
                      (bits < 0x40 || ((bits & 0xffd) == 0x81));
    if (arithmetic->opcode == X86_ADD) {
        sets_flags = operands[0].reg == operands[1].reg || operands[0].reg == operands[2].reg;
        width = x86_width(arithmetic->type);
    }
    return sets_flags && operands[0].value == test->operands[AT_RM].value && width == (test->bits & X86_W);
}

/* Whether the processor runs an instruction and the jump after it as one, so that both must lie in one
 * window. */
static bool fuses_with_jump(const machine_instruction *instruction)
{
    if (!is_jump_with_no_moves(instruction + 1))
        return makes_test_needless(instruction);
    const machine_operand *rm = &instruction->operands[AT_RM];
    bool is_memory = instruction->mode != X86_REGISTER || (rm->value && rm->reg == NO_REGISTER);
    return !(instruction->bits & X86_0F3A) && !(is_memory && instruction->bits & X86_IMM32);
}

/* Whether the flags still come from the same comparison, past conditional moves and guards. */
static bool repeats_comparison(const machine_instruction *test)
{
    const machine_instruction *earlier = test - 1;
    if (!(test[1].flags & MACHINE_READS_FLAGS) || test->mode != X86_REGISTER ||
        test->first_move != test[1].first_move || machine_is_def(&test->operands[AT_REG]))
        return false;
    while (earlier->opcode == X86_CMOV || earlier->opcode == X86_MOVE_IF || earlier->opcode == X86_SET ||
           (earlier->opcode == X86_JUMP_IF && earlier->exit))
        earlier--;
    return earlier < test - 1 && earlier->opcode == X86_MODRM && earlier->bits == test->bits &&
           earlier->mode == X86_REGISTER && earlier->immediate == test->immediate &&
           earlier->operands[AT_REG].value == test->operands[AT_REG].value &&
           earlier->operands[AT_RM].value == test->operands[AT_RM].value && !makes_test_needless(earlier - 1);
}

static void encode_modrm(emitter *e, const machine_instruction *instruction)
{
    if ((is_test_of_register(instruction) && makes_test_needless(instruction - 1)) ||
        repeats_comparison(instruction))
        return;
    bool is_fused = fuses_with_jump(instruction);
    if (is_fused || instruction->flags & MACHINE_CALLS)
        x86_guard_jump(e);
    write_modrm(e, instruction, instruction->bits, instruction->immediate);
    if (!is_fused)
        emit_window_end(e);
    if (instruction->exit)
        x86_jump_if(e, X86_O, instruction->label);
}

/* Add and subtract differ in these bits of their digit, or of their opcode. */
void x86_undo(emitter *e, const machine_instruction *instruction)
{
    uint32_t flip =
        instruction->bits & X86_HAS_DIGIT ? X86_DIGIT(X86_SUB_OP) ^ X86_HAS_DIGIT : X86_SUB_OP * 8;
    write_modrm(e, instruction, instruction->bits ^ flip, instruction->immediate);
}

static void encode_add(emitter *e, const machine_instruction *instruction)
{
    const machine_operand *operands = instruction->operands;
    unsigned to = operands[0].reg, a = operands[1].reg, b = operands[2].reg;
    uint32_t width = x86_width(instruction->type);
    int64_t immediate = instruction->immediate;
    if (makes_test_needless(instruction))
        x86_guard_jump(e);
    if (!operands[2].value) {
        if (to == a)
            x86_write(e, x86_immediate_bits(X86_ADD_OP, instruction->type, immediate), 0, 0, x86_in(to),
                      immediate);
        else
            x86_write(e, 0x8d | width, to, 0, x86_at(a, (int32_t)immediate), 0);
    } else if (to == a || to == b) {
        x86_write(e, 0x03 | width, to, 0, place_of(e, &operands[to == a ? 2 : 1]), 0);
    } else if (b == NO_REGISTER) {
        x86_write(e, 0x8b | width, to, 0, place_of(e, &operands[2]), 0);
        x86_write(e, 0x03 | width, to, 0, x86_in(a), 0);
    } else {
        x86_write(e, 0x8d | width, to, 0, (x86_place){X86_MEMORY, (uint8_t)a, (uint8_t)b, 0, 0}, 0);
    }
}

static void encode_divide(emitter *e, const machine_instruction *instruction)
{
    x86_place divisor = place_of(e, &instruction->operands[3]);
    uint32_t width = x86_width(instruction->type), unsigned_divide = 0xf7 | X86_DIGIT(6);
    machine_label done = emit_new_label(e);
    if (width && x86_has(e->target, X86_SLOW_DIVIDE)) {
        /* Both operands usually fit in 32 bits. The test leaves rdx 0, as the short division needs. */
        machine_label wide = emit_new_label(e);
        x86_write(e, 0x8b | X86_W, RDX, 0, x86_in(RAX), 0);
        x86_write(e, 0x0b | X86_W, RDX, 0, divisor, 0);
        x86_write(e, 0xc1 | X86_DIGIT(5) | X86_W | X86_IMM8, 0, 0, x86_in(RDX), 32);
        x86_jump_if(e, X86_NE, wide);
        x86_write(e, unsigned_divide, 0, 0, divisor, 0);
        x86_jump(e, done);
        emit_bind(e, wide);
    }
    if (instruction->bits == unsigned_divide)
        x86_write(e, 0x33, RDX, 0, x86_in(RDX), 0);
    else
        x86_write_short(e, 0x99 | width, 0);
    x86_write(e, instruction->bits | width, 0, 0, divisor, 0);
    emit_bind(e, done);
}

/* minsd and maxsd are right for unequal numbers. Equal ones have their signs merged; a NaN goes through an
 * add. */
static void encode_float_bound(emitter *e, const machine_instruction *instruction)
{
    unsigned to = instruction->operands[0].reg;
    x86_place other = x86_in(instruction->operands[2].reg);
    uint32_t vex = x86_vex(e->target);
    bool is_minimum = (instruction->bits & 0xff) == 0x5d;
    machine_label unequal = emit_new_label(e), unordered = emit_new_label(e), done = emit_new_label(e);
    x86_write(e, vex | (instruction->type == GRAFT_F64 ? X86_66 : 0) | X86_0F | 0x2e, to, 0, other, 0);
    x86_jump_if(e, X86_NE, unequal);
    x86_jump_if(e, X86_P, unordered);
    x86_write(e, vex | X86_0F | (is_minimum ? 0x56 : 0x54), to, to, other, 0);
    x86_jump(e, done);
    emit_bind(e, unordered);
    x86_write(e, vex | x86_scalar(instruction->type) | 0x58, to, to, other, 0);
    x86_jump(e, done);
    emit_bind(e, unequal);
    x86_write(e, vex | instruction->bits, to, to, other, 0);
    emit_bind(e, done);
}

static void write_transfer(emitter *e, unsigned digit, x86_place to)
{
    x86_guard_jump(e);
    x86_write(e, 0xff | X86_DIGIT(digit), 0, 0, to, 0);
    emit_window_end(e);
}

enum { CALL_DIGIT = 2, JUMP_DIGIT = 4 };

static void encode_switch(emitter *e, const machine_instruction *instruction)
{
    uint8_t table = instruction->operands[0].reg, distance = instruction->operands[1].reg;
    uint8_t index = instruction->operands[2].reg;
    uint32_t count = emit_case_count(e);
    x86_guard_jump(e);
    x86_write(e, x86_immediate_bits(X86_CMP_OP, GRAFT_I32, count), 0, 0, x86_in(index), count);
    x86_jump_if(e, X86_AE, emit_case_label(e, count));
    x86_write(e, 0x8d | X86_W, table, 0, x86_labelled(emit_jump_table(e)), 0);
    x86_write(e, 0x63 | X86_W, distance, 0, (x86_place){X86_MEMORY, table, index, 2, 0}, 0);
    x86_write(e, 0x03 | X86_W, table, 0, x86_in(distance), 0);
    write_transfer(e, JUMP_DIGIT, x86_in(table));
}

static void encode_move_if(emitter *e, const machine_instruction *instruction)
{
    machine_label after = emit_new_label(e);
    x86_jump_if(e, instruction->condition ^ 1, after);
    x86_move(e, instruction->type, register_location(instruction->operands[0].reg),
             register_location(instruction->operands[2].reg));
    emit_bind(e, after);
}

void x86_encode(emitter *e, const machine_instruction *instruction)
{
    const machine_operand *operands = instruction->operands;
    switch (instruction->opcode) {
    case X86_MODRM: encode_modrm(e, instruction); break;
    case X86_CMOV: write_modrm(e, instruction, instruction->bits + instruction->condition, 0); break;
    case X86_BLEND: write_modrm(e, instruction, instruction->bits, (operands[AT_EXTRA].reg & 15) << 4); break;
    case X86_ADD: encode_add(e, instruction); break;
    case X86_JUMP_IF: x86_jump_if(e, instruction->condition, instruction->label); break;
    case X86_SET:
        x86_write(e, X86_0F | (0x90 + instruction->condition) | X86_BYTE_RM, 0, 0, x86_in(operands[0].reg),
                  0);
        x86_write(e, X86_0F | 0xb6 | X86_BYTE_RM, operands[0].reg, 0, x86_in(operands[0].reg), 0);
        break;
    case X86_MOVE_IF: encode_move_if(e, instruction); break;
    case X86_BYTE_SWAP:
        x86_write_short(e, X86_0F | 0xc8 | x86_width(instruction->type), operands[0].reg);
        break;
    case X86_DIVIDE: encode_divide(e, instruction); break;
    case X86_FLOAT_BOUND: encode_float_bound(e, instruction); break;
    case X86_ZERO_UPPER:
        emit_8(e, 0xc5);
        emit_8(e, 0xf8);
        emit_8(e, 0x77);
        e->stretchable = 0;
        break;
    case X86_SWITCH: encode_switch(e, instruction); break;
    case MACHINE_CALL:
        write_transfer(e, CALL_DIGIT,
                       operands[0].value ? x86_in(operands[0].reg)
                                         : x86_labelled(emit_literal(e, &instruction->immediate, 8, 0)));
        break;
    case MACHINE_TAIL_CALL:
        x86_epilogue(e);
        write_transfer(e, JUMP_DIGIT, x86_in(operands[0].reg));
        break;
    case MACHINE_RETURN:
        x86_epilogue(e);
        x86_guard_jump(e);
        emit_8(e, 0xc3);
        emit_window_end(e);
        break;
    default: x86_write_short(e, X86_0F | 0x0b, 0); break; /* ud2, for MACHINE_UNREACHABLE */
    }
}
