/* Encodes machine instructions, and the references to labels that they make. */
#include "targets/aarch64/aarch64.h"

enum { WORD = 4, NEAR_REACH = (1 << 15) - WORD, FAR_REACH = (1 << 20) - WORD, LOOK_BACK = 12 };

/* A conditional branch that cannot reach jumps over a plain one. A literal's kind has its type added. */
enum reference_kind { REFER_JUMP, REFER_BRANCH, REFER_VALUE, REFER_TABLE, REFER_LITERAL };

static bool tests_bit(uint32_t branch)
{
    return (branch & 0x7e000000) == A64_TBZ;
}

static uint32_t negated(uint32_t branch)
{
    return branch ^ ((branch & 0xff000000) == A64_B_COND ? 1 : 1 << 24);
}

static uint32_t with_distance(uint32_t bits, int32_t distance)
{
    return bits | ((uint32_t)distance >> 2 & (tests_bit(bits) ? 0x3fff : 0x7ffff)) << 5;
}

static uint32_t jump_by(int32_t distance)
{
    return A64_B | ((uint32_t)distance >> 2 & 0x3ffffff);
}

/* Puts an address that is out of ADR's reach in the scratch register. */
static void far_address(uint32_t words[4], int32_t distance)
{
    words[0] = A64_ADR | A64_SCRATCH;
    words[1] = A64_MOVZ | ((uint32_t)distance & 0xffff) << 5 | A64_ADDRESS_SCRATCH;
    words[2] = A64_MOVK | 1 << 21 | (uint32_t)distance >> 16 << 5 | A64_ADDRESS_SCRATCH;
    words[3] = A64_ADD_EXTENDED | A64_64_BITS | a64_extended(GRAFT_I32, true, 0) |
               a64_in(A64_RD, A64_SCRATCH) | a64_in(A64_RN, A64_SCRATCH) |
               a64_in(A64_RM, A64_ADDRESS_SCRATCH);
}

void a64_patch(const emit_reference *reference, uint8_t *bytes, int32_t distance)
{
    uint32_t bits = reference->bits, words[5];
    ir_type type = (ir_type)(reference->kind - REFER_LITERAL);
    if (reference->kind == REFER_JUMP) {
        words[0] = jump_by(distance);
    } else if (reference->kind == REFER_VALUE) {
        words[0] = A64_MOVZ | ((uint32_t)distance & 0xffff) << 5 | bits;
        words[1] = A64_MOVK | 1 << 21 | (uint32_t)distance >> 16 << 5 | bits;
    } else if (reference->size == WORD) {
        words[0] = with_distance(bits, distance);
    } else if (reference->kind == REFER_BRANCH) {
        words[0] = with_distance(negated(bits), 2 * WORD);
        words[1] = jump_by(distance - WORD);
    } else {
        far_address(words, distance);
        if (reference->kind != REFER_TABLE)
            words[4] =
                A64_ACCESS_SCALED | a64_load(type).bits | a64_in(A64_RD, bits) | a64_in(A64_RN, A64_SCRATCH);
    }
    memcpy(bytes, words, reference->size);
}

void a64_pad(uint8_t *bytes, uint32_t size)
{
    const uint32_t nop = A64_NOP;
    for (uint32_t i = 0; i < size; i += WORD)
        memcpy(bytes + i, &nop, WORD);
}

void a64_jump(emitter *e, machine_label to)
{
    emit_refer(e, (emit_reference){.label = to, .kind = REFER_JUMP, .size = WORD});
}

void a64_load_hole(emitter *e, unsigned reg, machine_label hole)
{
    emit_refer(e, (emit_reference){.label = hole, .bits = reg, .kind = REFER_VALUE, .size = 2 * WORD});
}

static void branch(emitter *e, uint32_t bits, machine_label to)
{
    emit_refer(e, (emit_reference){to, bits, tests_bit(bits) ? NEAR_REACH : FAR_REACH, REFER_BRANCH, WORD,
                                   2 * WORD});
}

void a64_emit_literal(emitter *e, ir_type type, unsigned to, const void *bytes)
{
    uint32_t size = ir_types[type].size;
    uint32_t bits =
        A64_LDR_LITERAL | (a64_log2(size) - 2) << 30 | (ir_is_integer(type) ? 0 : A64_FLOAT_REGISTER);
    emit_refer(e, (emit_reference){emit_literal(e, bytes, size, 0), bits | a64_in(A64_RD, to), FAR_REACH,
                                   (uint8_t)(REFER_LITERAL + type), WORD, 5 * WORD});
}

static uint32_t word_of(const machine_instruction *instruction)
{
    static const uint8_t usual[] = {A64_RD, A64_RN, A64_RM, A64_RA}, pair[] = {A64_RD, A64_RN, A64_RA};
    bool has_no_result = instruction->opcode == A64_COMPARE || instruction->opcode == A64_FLAGS;
    const uint8_t *field = instruction->opcode == A64_PAIR ? pair : usual + has_no_result;
    const machine_operand *operand = instruction->operands, *end = operand + instruction->mode;
    uint32_t word = instruction->bits;
    for (; operand < end; operand++) {
        word |= a64_in(*field++, operand->reg);
        operand += operand->role == ROLE_DEF_TIED && instruction->opcode != A64_CHECKED;
    }
    return word;
}

/* Whether the flags still hold this comparison's outcome. A block ends in something that stops the search. */
static bool is_repeated(const machine_instruction *compare, const machine_instruction *first)
{
    for (const machine_instruction *earlier = compare; earlier > first && compare - earlier < LOOK_BACK;) {
        earlier--;
        if (earlier->opcode == A64_COMPARE)
            return earlier->bits == compare->bits && earlier->mode == compare->mode &&
                   earlier->operands[0].value == compare->operands[0].value &&
                   earlier->operands[compare->mode - 1].value == compare->operands[compare->mode - 1].value;
        if (earlier->opcode != A64_WORD && earlier->opcode != A64_PAIR &&
            !(earlier->opcode == A64_BRANCH && earlier->exit))
            break;
    }
    return false;
}

static void encode_switch(emitter *e, unsigned index)
{
    const uint32_t compare = A64_SUBTRACT | A64_SET_FLAGS;
    uint32_t count = emit_case_count(e), fields;
    if (a64_add_immediate(count, &fields)) {
        a64_emit(e, A64_ADD_IMMEDIATE | compare | fields, A64_ZERO, index);
    } else {
        a64_emit_integer(e, A64_SCRATCH, count);
        a64_emit(e, A64_ADD | compare | a64_in(A64_RM, A64_SCRATCH), A64_ZERO, index);
    }
    branch(e, A64_B_COND | A64_HS, emit_case_label(e, count));
    emit_refer(e, (emit_reference){emit_jump_table(e), A64_ADR | A64_SCRATCH, FAR_REACH, REFER_TABLE, WORD,
                                   4 * WORD});
    uint32_t load = A64_ACCESS_INDEXED | a64_signed_load(GRAFT_I32, GRAFT_I64).bits | A64_INDEX_SCALED;
    a64_emit(e, load | a64_in(A64_RM, index), A64_ADDRESS_SCRATCH, A64_SCRATCH);
    a64_emit(e, A64_ADD | A64_64_BITS | a64_in(A64_RM, A64_ADDRESS_SCRATCH), A64_SCRATCH, A64_SCRATCH);
    a64_emit(e, A64_BR, 0, A64_SCRATCH);
}

static void encode_call(emitter *e, const machine_instruction *call)
{
    bool is_direct = !call->operands[0].value;
    if (is_direct)
        a64_emit_integer(e, A64_SCRATCH, (uint64_t)call->immediate);
    a64_emit(e, A64_BLR, 0, is_direct ? A64_SCRATCH : call->operands[0].reg);
}

static void encode_tail_call(emitter *e, unsigned callee)
{
    a64_emit_epilogue(e);
    /* C that is built with branch protection takes a jump only through x16 or x17. */
    if (e->function->ir->signature.convention == GRAFT_C) {
        a64_move(e, GRAFT_I64, register_location(A64_SCRATCH), register_location(callee));
        callee = A64_SCRATCH;
    }
    a64_emit(e, A64_BR, 0, callee);
}

void a64_encode(emitter *e, const machine_instruction *instruction)
{
    switch (instruction->opcode) {
    case A64_COMPARE:
        if (!is_repeated(instruction, e->function->instructions))
            emit_32(e, word_of(instruction));
        break;
    case A64_CHECKED:
        emit_32(e, word_of(instruction));
        branch(e, A64_B_COND | A64_VS, instruction->label);
        break;
    case A64_BRANCH:
        branch(e, word_of(instruction) | (uint32_t)instruction->condition << (instruction->mode ? 24 : 0),
               instruction->label);
        break;
    case A64_SWITCH: encode_switch(e, instruction->operands[0].reg); break;
    case MACHINE_CALL: encode_call(e, instruction); break;
    case MACHINE_TAIL_CALL: encode_tail_call(e, instruction->operands[0].reg); break;
    case MACHINE_RETURN:
        a64_emit_epilogue(e);
        emit_32(e, A64_RET);
        break;
    case MACHINE_UNREACHABLE: emit_32(e, A64_BRK); break;
    default: emit_32(e, word_of(instruction)); break;
    }
}

void a64_undo(emitter *e, const machine_instruction *instruction)
{
    emit_32(e, word_of(instruction) ^ (A64_SUBTRACT | A64_SET_FLAGS));
}
