/* The meaning of each pure operation. The evaluator runs on this, and the folder computes constants
 * with it. */
#ifndef CORE_EVAL_OPERATION_H
#define CORE_EVAL_OPERATION_H

#include "core/ir/ir.h"

/* Computes an instruction of a form from UNARY to SHUFFLE, whose first operand has `operand_type`.
 * Operands and result are zero beyond their width. Returns false where the operation is undefined. */
bool eval_operation(const ir_instruction *instruction, ir_type operand_type, const graft_bits operands[3],
                    graft_bits *result);

/* The same for the opcodes of core/lower/split/ops.def. *result begins as 0. */
bool eval_split_operation(const ir_instruction *instruction, ir_type operand_type,
                          const graft_bits operands[3], graft_bits *result);

#endif
