/* The meaning of the opcodes in core/lower/split/ops.def. */
#include "core/eval/operation.h"

bool eval_split_operation(const ir_instruction *instruction, ir_type operand_type,
                          const graft_bits operands[3], graft_bits *result)
{
    uint32_t a = (uint32_t)operands[0].i32, b = (uint32_t)operands[1].i32, count = b & 255;
    uint64_t bits;
    switch (instruction->op) {
    case IR_PAIR: bits = (uint64_t)b << 32 | a; break;
    case IR_HIGH: bits = operands[0].halves[0] >> 32; break;
    case IR_UMUL_LONG: bits = (uint64_t)a * b; break;
    case IR_SMUL_LONG: bits = (uint64_t)((int64_t)operands[0].i32 * operands[1].i32); break;
    case IR_SHL_FAR: bits = count < 32 ? a << count : 0; break;
    case IR_SHR_FAR: bits = count < 32 ? a >> count : 0; break;
    default: bits = a; break;
    }
    result->halves[0] = bits;
    return operand_type == (instruction->op == IR_LOW || instruction->op == IR_HIGH ? GRAFT_I64 : GRAFT_I32);
}
