/* The meaning of the opcodes that vector lowering makes, so that the evaluator can run lowered code. */
#ifndef CORE_EVAL_VECTOR_H
#define CORE_EVAL_VECTOR_H

#include "core/ir/ir.h"

void vector_evaluate(const ir_instruction *instruction, ir_type operand_type, const graft_bits operands[3],
                     graft_bits *result);

#endif
