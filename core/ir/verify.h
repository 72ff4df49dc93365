/* What the parser and the evaluator share with the verifier. ir_verify itself is declared in ir.h. */
#ifndef CORE_IR_VERIFY_H
#define CORE_IR_VERIFY_H

#include "core/ir/ir.h"

/* As ir_verify, but stores the instruction at fault (or 0) where the message would name it. */
void ir_verify_blaming(ir_function *function, ir_ref *culprit);

/* How many of the first values make up one of a signature's types: 1 if it is whole, 0 if they do not fit. */
uint32_t ir_part_count(const ir_function *function, ir_type type, const ir_ref *values, uint32_t count);

#endif
