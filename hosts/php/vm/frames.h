/* The steps of the VM's own calling sequence, which it does not export. */
#ifndef GRAFT_PHP_VM_FRAMES_H
#define GRAFT_PHP_VM_FRAMES_H

#include "hosts/php/vm/layouts.h"

#include <Zend/zend_closures.h>

static zend_always_inline void start_frame(zend_execute_data *callee, zval *result)
{
    zend_op_array *body = &callee->func->op_array;
    uint32_t count = ZEND_CALL_NUM_ARGS(callee);
    void **cache = RUN_TIME_CACHE(body);
    if (UNEXPECTED(count > body->num_args || !cache)) {
        zend_init_func_execute_data(callee, body, result);
        return;
    }
    callee->opline = body->opcodes + (body->fn_flags & ZEND_ACC_HAS_TYPE_HINTS ? 0 : count);
    callee->call = NULL;
    callee->return_value = result;
    callee->prev_execute_data = EG(current_execute_data);
    callee->run_time_cache = cache;
    for (uint32_t i = count; i < (uint32_t)body->last_var; i++)
        ZVAL_UNDEF(ZEND_CALL_VAR_NUM(callee, i));
    EG(current_execute_data) = callee;
}

/* Compiled code may leave it out of a frame. */
static zend_always_inline void supply_runtime_cache(zend_execute_data *frame)
{
    if (frame->run_time_cache)
        return;
    zend_op_array *body = &frame->func->op_array;
    if (!RUN_TIME_CACHE(body))
        zend_init_func_run_time_cache(body);
    frame->run_time_cache = RUN_TIME_CACHE(body);
}

/* Whether it is sure to take its first `count` arguments by value. Each has two flags, after the type's byte.
 */
static zend_always_inline bool takes_values(const zend_function *function, uint32_t count)
{
    return count <= MAX_ARG_FLAG_NUM && !(function->quick_arg_flags >> 8 & ((1u << 2 * count) - 1));
}

/* Whether it is PHP code that C can call by pushing `count` values, and that gives a value. */
static zend_always_inline bool is_plain_callee(const zend_function *function, uint32_t count)
{
    const uint32_t unusual = ZEND_ACC_RETURN_REFERENCE | ZEND_ACC_GENERATOR | WARNS_WHEN_CALLED;
    return function->type == ZEND_USER_FUNCTION && !(function->common.fn_flags & unusual) &&
           takes_values(function, count);
}

/* Whether it is an array with neither names nor holes. */
static zend_always_inline bool is_argument_list(const zval *value)
{
    return Z_TYPE_P(value) == IS_ARRAY &&
           (Z_ARR_P(value)->nNumUsed == 0 ||
            (HT_IS_PACKED(Z_ARR_P(value)) && HT_IS_WITHOUT_HOLES(Z_ARR_P(value))));
}

static inline zend_function *magic_method_behind(const zend_function *trampoline)
{
    const zend_class_entry *scope = trampoline->common.scope;
    return trampoline->common.fn_flags & ZEND_ACC_STATIC ? scope->__callstatic : scope->__call;
}

/* Of a call that has not begun. The VM frees these in another order where C has made the call, so the
 * interpreter has to. */
static inline bool has_extras_of_both_kinds(const zend_execute_data *call)
{
    return (ZEND_CALL_INFO(call) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS) &&
           ZEND_CALL_NUM_ARGS(call) > call->func->common.num_args;
}

static zend_always_inline void free_extra_arguments(zend_execute_data *frame)
{
    uint32_t flags = ZEND_CALL_INFO(frame);
    if (EXPECTED(!(flags & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS))) {
        zend_vm_stack_free_extra_args(frame);
    } else if (flags & ZEND_CALL_TOP) {
        zend_vm_stack_free_extra_args(frame);
        zend_free_extra_named_params(frame->extra_named_params);
    } else {
        zend_free_extra_named_params(frame->extra_named_params);
        zend_vm_stack_free_extra_args(frame);
    }
}

static zend_always_inline void release_object_or_closure(zend_execute_data *frame)
{
    if (ZEND_CALL_INFO(frame) & ZEND_CALL_RELEASE_THIS)
        OBJ_RELEASE(Z_OBJ(frame->This));
    else if (ZEND_CALL_INFO(frame) & ZEND_CALL_CLOSURE)
        OBJ_RELEASE(ZEND_CLOSURE_OBJECT(frame->func));
}

#endif
