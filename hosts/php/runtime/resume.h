/* Hands compiled code's state back to the interpreter: moves inlined frames, and calls that are still being
 * built, from the scratch area in the native frame to the VM's stack. */
#ifndef GRAFT_PHP_RUNTIME_RESUME_H
#define GRAFT_PHP_RUNTIME_RESUME_H

#include "hosts/php/runtime/unit.h"
#include "hosts/php/vm/layouts.h"

static inline zend_function *context_function(const zval *context)
{
    const zval *function = &context[CONTEXT_FUNCTION];
    return Z_TYPE_P(function) == IS_OBJECT ? closure_function(Z_OBJ_P(function)) : Z_PTR_P(function);
}

static inline zend_execute_data *context_frame(zval *context)
{
    return (zend_execute_data *)(context + CONTEXT_SLOTS);
}

/* Pushes the call built at `context`, with its first `slot_count` slots. */
static inline zend_execute_data *resume_call(zval *context, uint32_t argument_count, uint32_t slot_count)
{
    zend_function *function = context_function(context);
    zend_execute_data *call = zend_vm_stack_push_call_frame(Z_LVAL(context[CONTEXT_FLAGS]), function,
                                                            argument_count, Z_PTR(context[CONTEXT_THIS]));
    /* A load that spans a value and its type would stall on the two stores that have just made them. */
    for (uint32_t i = 0; i < argument_count; i++)
        ZVAL_COPY_VALUE(ZEND_CALL_VAR_NUM(call, i), &context[ARGUMENTS_OFFSET + i]);
    for (uint32_t i = argument_count; i < slot_count; i++)
        *ZEND_CALL_VAR_NUM(call, i) = context[ARGUMENTS_OFFSET + i];
    return call;
}

/* `scratch` is the part of the area that follows the frame's own slots. resume_caller() is for a frame whose
 * call at `pc` was inlined, and returns the callee's. resume_innermost() leaves a frame that has an exception
 * pending at the opline that threw. */
zend_execute_data *resume_caller(zend_execute_data *frame, const unit *owner, uint32_t pc, zval *scratch);
void resume_innermost(zend_execute_data *frame, const unit *owner, uint32_t pc, zval *scratch);

/* Makes the pending exception the next thing that the frame deals with. */
void resume_with_exception(zend_execute_data *frame);

/* A region's registers. The second has only a key, which is set at exits where inlined frames have headers.
 */
enum region_register { FRAME_REGISTER, HEADERS_REGISTER };

/* The exit hook. `frame` is the region's own. */
uint32_t resume_after_exit(graft_exit *taken, zend_execute_data *frame);

#endif
