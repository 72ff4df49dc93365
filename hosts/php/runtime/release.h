/* Dropping references. Compiled code calls these while its frames are not written back, so none runs PHP
 * code, warns or throws. */
#ifndef GRAFT_PHP_RUNTIME_RELEASE_H
#define GRAFT_PHP_RUNTIME_RELEASE_H

#include "hosts/php/vm/host.h"

/* A release that is refused has gone exactly as far as it could unnoticed. The reference is still owed, and
 * dropping it in the interpreter goes on from there. It is deferred when the cycle collector is due, or when
 * nested containers have taken the stack that compiled code may use. */
typedef enum release_status { RELEASED, RELEASE_DEFERRED, RELEASE_NEEDS_DESTRUCTOR } release_status;

uint32_t release_value(zend_refcounted *counted);
/* The same for what a reference holds, which is about to be overwritten. */
uint32_t release_referent(zend_refcounted *counted);
/* Releases a frame's variables in order, but for the one at `kept`, and leaves null in their place. If that
 * one is a reference, what it refers to is noted as a root in its turn. */
uint32_t release_variables(zval *first, uint32_t count, const zval *kept);
/* Whether freeing the object, quite apart from what it holds, is for the interpreter. */
bool release_would_be_noticed(const zend_object *object);
/* Tells the cycle collector that an array or object may be garbage. */
uint32_t release_note_root(zend_refcounted *counted);
/* Does what making a copy of the value and releasing that would. */
uint32_t release_copy(const zval *value);
/* Frees an array that has one owner and no counted element, and is no root. */
void release_emptied_array(zend_array *array);

#endif
