/* Properties of opcodes, from the VM's own table where it has them. */
#include "hosts/php/vm/oplines.h"

uint32_t opline_next(const zend_op_array *body, uint32_t pc)
{
    return pc + 1 < body->last && body->opcodes[pc + 1].opcode == ZEND_OP_DATA ? pc + 2 : pc + 1;
}

static bool falls_through(const zend_op *opline)
{
    switch (opline->opcode) {
    case ZEND_JMP:
    case ZEND_RETURN:
    case ZEND_RETURN_BY_REF:
    case ZEND_GENERATOR_RETURN:
    case ZEND_THROW:
    case ZEND_MATCH:
    case ZEND_MATCH_ERROR:
    case ZEND_FAST_CALL:
    case ZEND_FAST_RET:
    case ZEND_VERIFY_NEVER_TYPE:
#ifdef ZEND_EXIT
    case ZEND_EXIT:
#endif
        return false;
    default: return true;
    }
}

uint32_t opline_successors(const zend_op_array *body, uint32_t pc, uint32_t successors[MAX_SUCCESSORS])
{
    const zend_op *opline = &body->opcodes[pc];
    uint32_t next = opline_next(body, pc), count = 0;
    if (opline->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ))
        return opline_successors(body, next, successors);
    if (falls_through(opline) && next < body->last)
        successors[count++] = next;
    if (opline->opcode == ZEND_CATCH && (opline->extended_value & ZEND_LAST_CATCH))
        return count;

    uint32_t flags = zend_get_opcode_flags(opline->opcode);
    if ((ZEND_VM_OP1_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR)
        successors[count++] = pc_of(body, OP_JMP_ADDR(opline, opline->op1));
    else if ((ZEND_VM_OP2_FLAGS(flags) & ZEND_VM_OP_MASK) == ZEND_VM_OP_JMP_ADDR)
        successors[count++] = pc_of(body, OP_JMP_ADDR(opline, opline->op2));
    if ((flags & ZEND_VM_EXT_MASK) == ZEND_VM_EXT_JMP_ADDR)
        successors[count++] = pc_of(body, ZEND_OFFSET_TO_OPLINE(opline, opline->extended_value));
    return count;
}

bool opline_has_jump_table(const zend_op *opline)
{
    return opline->opcode == ZEND_SWITCH_LONG || opline->opcode == ZEND_SWITCH_STRING ||
           opline->opcode == ZEND_MATCH;
}

uint32_t entry_pc(const zend_op_array *body)
{
    uint32_t pc = 0;
    if (!body->function_name || (body->fn_flags & ZEND_ACC_GENERATOR))
        return NO_ENTRY;
    /* The VM skips as many of these as there are arguments, unless it has types to check. */
    if (!(body->fn_flags & ZEND_ACC_HAS_TYPE_HINTS))
        while (body->opcodes[pc].opcode == ZEND_RECV || body->opcodes[pc].opcode == ZEND_RECV_INIT)
            pc++;
    return pc;
}

bool opline_starts_call(const zend_op *opline)
{
    switch (opline->opcode) {
    case ZEND_INIT_FCALL:
    case ZEND_INIT_FCALL_BY_NAME:
    case ZEND_INIT_NS_FCALL_BY_NAME:
    case ZEND_INIT_DYNAMIC_CALL:
    case ZEND_INIT_USER_CALL:
    case ZEND_INIT_METHOD_CALL:
    case ZEND_INIT_STATIC_METHOD_CALL:
    case ZEND_NEW:
#ifdef ZEND_INIT_PARENT_PROPERTY_HOOK_CALL
    case ZEND_INIT_PARENT_PROPERTY_HOOK_CALL:
#endif
        return true;
    default: return false;
    }
}

bool opline_ends_call(const zend_op *opline)
{
    return opline->opcode == ZEND_DO_FCALL || opline->opcode == ZEND_DO_ICALL ||
           opline->opcode == ZEND_DO_UCALL || opline->opcode == ZEND_DO_FCALL_BY_NAME ||
           opline->opcode == ZEND_CALLABLE_CONVERT;
}

bool opline_names_global(const zend_op *opline)
{
    return (opline->extended_value & ZEND_FETCH_TYPE_MASK) == ZEND_FETCH_GLOBAL;
}
