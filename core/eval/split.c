/* The meaning of the opcodes in core/lower/split/ops.def. */
#include "core/eval/operation.h"

bool eval_split_operation(const ir_instruction *instruction, ir_type operand_type,
                          const graft_bits operands[3], graft_bits *result)
{
    (void)instruction, (void)operand_type, (void)operands, (void)result;
    return false;
}
