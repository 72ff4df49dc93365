/* Running single oplines with the interpreter's own handlers. */
#ifndef GRAFT_PHP_VM_HANDLERS_H
#define GRAFT_PHP_VM_HANDLERS_H

#include "hosts/php/vm/host.h"

/* Interprets one opline of EG(current_execute_data). Returns false if that ended this run of the VM. */
bool vm_step(void);

/* Runs `opline`, which must not leave the frame, through `function`, which is vm_handler_function() of it or
 * of an opline with the same operands. Returns the distance in bytes to the opline that is to run next. */
intptr_t vm_run_handler(zend_execute_data *frame, const zend_op *opline, const void *function);
const void *vm_handler_function(const zend_op *opline, uint8_t opcode);

/* PHP delivers signals, the time limit and, in some versions, the memory limit as an interrupt. */
static inline bool vm_is_interrupted(void)
{
    return zend_atomic_bool_load_ex(&EG(vm_interrupt));
}

/* Lets the VM serve an interrupt, as it does on a jump to the frame's opline. */
void vm_serve_interrupt(zend_execute_data *frame);

#endif
