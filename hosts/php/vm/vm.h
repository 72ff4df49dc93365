/* The Zend VM's calling conventions: the stub that armed oplines jump to, and running single oplines.
 * The hybrid VM keeps frame and opline in two registers; the call VM passes the frame. */
#ifndef GRAFT_PHP_VM_H
#define GRAFT_PHP_VM_H

#include "hosts/php/host.h"

/* Whether the running PHP has a kind of VM that this build can attach to. */
bool vm_is_known(void);

/* The interpreter's own handler of an opline, even if another process has armed it. */
const void *vm_stock_handler(const zend_op *opline);

/* Makes the interpreter call dispatch_site() at this opline, or stop doing so. The opline may be in opcache's
 * shared memory, where the change reaches every worker. */
void vm_arm(const zend_op *opline);
bool vm_is_armed(const zend_op *opline);
void vm_disarm(const zend_op *opline, const void *stock_handler);

/* Interprets one opline of EG(current_execute_data). Returns false if that ended this run of the VM. */
bool vm_step(void);

/* Runs `opline`, which must not leave the frame, through `function`, which is vm_handler_function() of it or
 * of an opline with the same operands. Returns the distance in bytes to the opline that is to run next. */
intptr_t vm_run_handler(zend_execute_data *frame, const zend_op *opline, const void *function);
const void *vm_handler_function(const zend_op *opline, uint8_t opcode);

#endif
