/* What names stand for in the running request. Persistent code must not embed these answers. */
#ifndef GRAFT_PHP_VM_NAMES_H
#define GRAFT_PHP_VM_NAMES_H

#include "hosts/php/vm/members.h"

/* An answer holds until the request ends. That there is none (0) may change at any time, as by class_alias().
 */
uintptr_t request_answer(const query *asked, const zend_class_entry *type);

/* An unqualified name in a namespace stands for a global function or constant only if the namespace has none
 * when the opline first runs. Whoever runs it in the VM's stead tells the VM what it found. */
bool name_may_fall_back(const query *asked);
void name_keep_in_vm(const query *asked, zend_op_array *running, uintptr_t answer);

/* The default of the parameter that the opline receives, if that is the same in all requests; or NULL. */
const zval *fixed_default(const zend_op *parameter, const zend_class_entry *scope);

/* Whether the class's constant expressions have been evaluated in this request. */
bool is_ready_class(const zend_class_entry *type);

#endif
