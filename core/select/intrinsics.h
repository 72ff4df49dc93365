/* Helpers that are never called. A call of one says something about the real call beside it, and to every
 * stage before selection it is a call like any other. */
#ifndef CORE_SELECT_INTRINSICS_H
#define CORE_SELECT_INTRINSICS_H

#include "core/ir/ir.h"

/* Its argument is a reference, which code_info.references locates for as long as the next call runs. */
extern const graft_helper_info intrinsic_reference;
/* Gives an i32: whether the call before it went on at its landing, instead of returning. */
extern const graft_helper_info intrinsic_unwound;

static inline bool is_intrinsic(const ir_function *ir, const ir_instruction *instruction)
{
    const graft_helper_info *helper = instruction->op == IR_CALL ? ir_helper_of(ir, instruction) : NULL;
    return helper == &intrinsic_reference || helper == &intrinsic_unwound;
}

#endif
