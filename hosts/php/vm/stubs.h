/* The handlers that Graft gives to oplines. An opline is in one of three states: it has its stock handler; it
 * counts, which costs a decrement before that handler; or it is armed, and stops the interpreter.
 *
 * An opline may be in opcache's shared memory. A change then reaches every worker, and means the same in
 * each, since all were forked from the process that loaded the stubs. */
#ifndef GRAFT_PHP_VM_STUBS_H
#define GRAFT_PHP_VM_STUBS_H

#include "hosts/php/vm/host.h"

typedef struct vm_listener {
    /* About vm_count_period oplines that count or are armed have run. The frame stands at the last. Returns
     * whether to stop there, as if it were armed. */
    bool (*on_count)(zend_execute_data *frame);
    /* The interpreter reached an armed opline. Returns the handler with which it is to go on, at the opline
     * of EG(current_execute_data), or NULL if this run of the VM is over. */
    const void *(*on_stop)(zend_execute_data *frame, bool is_sample);
} vm_listener;

/* Whether the running PHP has a kind of VM that this build can attach to. */
bool vm_is_known(void);
/* For module start-up and shutdown, between which comes all of the rest. */
void vm_listen(vm_listener given);
void vm_stop_listening(void);
extern PER_THREAD uint32_t vm_count_period;
/* Whether shared oplines are read-only, as with opcache.protect_memory. */
extern bool vm_oplines_are_protected;

/* The interpreter's own handler of an opline, in any state. */
const void *vm_stock_handler(const zend_op *opline);
/* False too for an opline that PHP's own JIT has taken. */
bool vm_has_stock_handler(const zend_op *opline);
/* Whether the code is in the file that holds the VM. */
bool vm_is_part_of_php(const void *code);
bool vm_has_other_jit(const zend_op_array *body);
bool vm_is_armed(const zend_op *opline);

void vm_arm(const zend_op *opline);
void vm_make_count(const zend_op *opline, const void *stock_handler);
void vm_restore(const zend_op *opline, const void *stock_handler);

/* A copy of the opline with the handler that the VM picks for `opcode`. */
zend_op vm_with_fresh_handler(const zend_op *opline, uint8_t opcode);

#endif
