/* Calls the interpreter's handlers from C and from compiled code. */
#include "hosts/php/vm/handlers.h"

#include "hosts/php/vm/assembly.h"
#include "hosts/php/vm/stubs.h"

#if HAS_HYBRID_VM

#ifdef __x86_64__
ROUTINE("vm_run_handler", ".cfi_startproc\n"
                          "endbr64\n"
                          "push %r14\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %r14, 0\n"
                          "push %r15\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %r15, 0\n"
                          "push %rsi\n.cfi_adjust_cfa_offset 8\n"
                          "mov %rdi, %r14\n"
                          "mov %rsi, %r15\n"
                          "call *%rdx\n"
                          "pop %rsi\n.cfi_adjust_cfa_offset -8\n"
                          "mov %r15, %rax\n"
                          "sub %rsi, %rax\n"
                          "pop %r15\n.cfi_adjust_cfa_offset -8\n"
                          "pop %r14\n.cfi_adjust_cfa_offset -8\n"
                          "ret\n"
                          ".cfi_endproc\n");
#else
/* "hint 34" is a landing pad of branch target identification. */
ROUTINE("vm_run_handler", ".cfi_startproc\n"
                          "hint 34\n"
                          "stp x27, x28, [sp, -32]!\n.cfi_adjust_cfa_offset 32\n"
                          "stp x1, x30, [sp, 16]\n"
                          ".cfi_rel_offset x27, 0\n.cfi_rel_offset x28, 8\n.cfi_rel_offset x30, 24\n"
                          "mov x27, x0\n"
                          "mov x28, x1\n"
                          "blr x2\n"
                          "ldp x1, x30, [sp, 16]\n"
                          "sub x0, x28, x1\n"
                          "ldp x27, x28, [sp], 32\n.cfi_adjust_cfa_offset -32\n"
                          "ret\n"
                          ".cfi_endproc\n");
#endif

bool vm_step(void)
{
    return zend_vm_call_opcode_handler(EG(current_execute_data)) >= 0;
}

#else

bool vm_step(void)
{
    zend_execute_data *frame = EG(current_execute_data);
    return ((call_handler)vm_stock_handler(frame->opline))(frame) >= 0;
}

intptr_t vm_run_handler(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    frame->opline = opline;
    ((call_handler)function)(frame);
    return (intptr_t)frame->opline - (intptr_t)opline;
}

#endif

const void *vm_handler_function(const zend_op *opline, uint8_t opcode)
{
    zend_op copy = vm_with_fresh_handler(opline, opcode);
    return zend_get_opcode_handler_func(&copy);
}

/* What an interrupt means differs even between bug-fix releases, and the VM exports no function for it. So
 * this runs a jump, whose target is a copy because a jump reaches only 2 GB. */
void vm_serve_interrupt(zend_execute_data *frame)
{
    const zend_op *resumed = frame->opline;
    zend_op jump[2] = {{.opcode = ZEND_JMP}, *resumed};
    ZEND_SET_OP_JMP_ADDR(&jump[0], jump[0].op1, &jump[1]);
    vm_run_handler(frame, jump, vm_handler_function(jump, ZEND_JMP));
    if (EG(exception) && EG(opline_before_exception) == &jump[1])
        EG(opline_before_exception) = resumed;
    if (frame->opline == jump || frame->opline == &jump[1])
        frame->opline = resumed;
}
