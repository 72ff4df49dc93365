/* Calls from an override to PHP code. */
#ifndef GRAFT_PHP_ATTACH_CALLABLES_H
#define GRAFT_PHP_ATTACH_CALLABLES_H

#include "hosts/php/runtime/calls.h"
#include "hosts/php/vm/frames.h"

typedef struct callback {
    unit *owner;
    zend_function *function;
    void *object_or_scope;
    uint32_t flags; /* of its frames */
} callback;

/* Leaves the owner NULL, and the function too if there is none. The callable keeps what it names alive.
 * `may_search` allows PHP's own slow search, which finds static and private methods too. */
callback callback_named_by(zval *callable, bool may_search);

static zend_always_inline zend_execute_data *callback_push(callback called, uint32_t argument_count)
{
    return zend_vm_stack_push_call_frame(ZEND_CALL_TOP_FUNCTION | ZEND_CALL_DYNAMIC | called.flags,
                                         called.function, argument_count, called.object_or_scope);
}

/* Makes the call, and pops its frame. An exception may leave the result as it was. */
static zend_always_inline void callback_run(callback called, zend_execute_data *frame, zval *result)
{
    if (called.flags & ZEND_CALL_CLOSURE)
        GC_ADDREF(ZEND_CLOSURE_OBJECT(called.function));
    call_pushed(called.owner, frame, result);
    release_object_or_closure(frame);
    zend_vm_stack_free_call_frame(frame);
}

#endif
