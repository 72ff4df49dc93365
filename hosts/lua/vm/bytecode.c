/* What follows from decoded instructions, in every version. */
#include "hosts/lua/vm/bytecode.h"

call_shape shape_of_call(const vm_proto *proto, int pc, const instruction *calling)
{
    switch (calling->opcode) {
    case OP_CALL:
    case OP_TAIL_CALL: return (call_shape){calling->a, calling->wanted, pc + 1, false};
    case OP_FOR_IN:
        return (call_shape){calling->a + ITERATION_VARIABLES, calling->wanted, calling->next + 1, false};
    case OP_ITERATE: return (call_shape){calling->a + ITERATION_VARIABLES, calling->wanted, pc + 1, false};
    case OP_CONCAT: return (call_shape){calling->index + calling->count, 1, pc + 1, true};
    default:
        return (call_shape){proto->register_count, calling->opcode != OP_SET,
                            is_test(calling->opcode) ? pc + 1 : calling->next, true};
    }
}

const vm_value *operand_value(const operand *source, const vm_call *call)
{
    switch (source->place) {
    case IN_REGISTER: return frame_base(call) + source->index;
    case IN_UPVALUE: return call->function->as.closure->upvalues[source->index]->cell;
    default: return &source->constant;
    }
}
