/* Members and functions whose names are known only as the program runs, and properties that an object does
 * not have yet. Compiled code calls these while its frames are not written back, so none runs PHP code, warns
 * or throws. */
#ifndef GRAFT_PHP_RUNTIME_PROPERTIES_H
#define GRAFT_PHP_RUNTIME_PROPERTIES_H

#include "hosts/php/vm/host.h"

typedef enum access { READS, TESTS, FETCHES, ASSIGNS, MODIFIES } access_kind;

access_kind kind_of_access(uint8_t opcode);
/* Where the property is, or NULL if the access needs the VM. For one that is only to be tested, or that
 * property_add() may add and is to be assigned, this may be &missing_element. */
zval *property_find(zend_object *object, zend_string *name, const zend_class_entry *scope, uint32_t kind);
/* It is null. This may end the request at the memory limit. */
zval *property_add(zend_object *object, zend_string *name);
/* NULL if calling it needs the VM. */
zend_function *method_find(const zend_object *object, zend_string *name, const zend_class_entry *scope);

/* Likewise for [$object, 'name'] in any scope, and for a function. */
zend_function *method_find_in_pair(const zend_array *pair);
zend_function *function_find(zend_string *name);

#endif
