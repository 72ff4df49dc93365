/* Calls of the methods that PHP itself calls, such as magic ones. */
#ifndef GRAFT_PHP_RUNTIME_METHODS_H
#define GRAFT_PHP_RUNTIME_METHODS_H

#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/resume.h"
#include "hosts/php/vm/frames.h"

/* zend_call_known_instance_method() for a frame of compiled code, which enters the method's region directly
 * if it can. No argument is a reference. */
static zend_always_inline void method_call(zend_object *object, zend_function *method, zval *result,
                                           uint32_t count, zval *arguments)
{
    zend_execute_data *caller = EG(current_execute_data);
    unit *owner =
        host_is_active && !EG(exception) && is_plain_callee(method, count) ? unit_find(method) : NULL;
    if (!owner) {
        zend_call_known_instance_method(method, object, result, count, arguments);
        return;
    }
    zend_execute_data *callee = zend_vm_stack_push_call_frame(
        ZEND_CALL_TOP_FUNCTION | ZEND_CALL_DYNAMIC | ZEND_CALL_HAS_THIS, method, count, object);
    for (uint32_t i = 0; i < count; i++)
        ZVAL_COPY(ZEND_CALL_VAR_NUM(callee, i), &arguments[i]);
    ZVAL_UNDEF(result);
    call_pushed(owner, callee, result);
    zend_vm_stack_free_call_frame(callee);
    if (UNEXPECTED(EG(exception)))
        resume_with_exception(caller);
}

#endif
