/* Oplines that call a method of their operand. Each is a vm_run_handler() for a frame of compiled code, which
 * enters the method's region directly in the plain cases, and else runs the stock handler. */
#ifndef GRAFT_PHP_RUNTIME_OVERLOADS_H
#define GRAFT_PHP_RUNTIME_OVERLOADS_H

#include "hosts/php/vm/host.h"

/* __get(), and offsetGet(). */
intptr_t overload_read_property(zend_execute_data *frame, const zend_op *opline, const void *function);
intptr_t overload_read_element(zend_execute_data *frame, const zend_op *opline, const void *function);

/* The methods of an Iterator, for a foreach by value. */
intptr_t overload_iterate(zend_execute_data *frame, const zend_op *opline, const void *function);
bool is_user_iterator(const zend_object_iterator *iterator);

#endif
