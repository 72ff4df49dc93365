/* call_user_func() and call_user_func_array(), which are real calls in a namespace. */
#include "hosts/php/attach/callables.h"
#include "hosts/php/attach/overrides.h"

static zif_handler stock_call, stock_call_with_array;

/* Returns false, having done nothing, for a call that is not plain. */
static zend_never_inline bool try_call(zval *callable, zval *arguments, uint32_t count, zval *return_value)
{
    callback called = host_is_active && stack_has_room() ? callback_named_by(callable, false) : (callback){0};
    if (!called.function || !is_plain_callee(called.function, count) ||
        !(called.owner = unit_find(called.function)))
        return false;
    zend_execute_data *frame = callback_push(called, count);
    for (uint32_t i = 0; i < count; i++)
        ZVAL_COPY_DEREF(ZEND_CALL_VAR_NUM(frame, i), &arguments[i]);
    graft->enter(engine, __builtin_frame_address(0));
    callback_run(called, frame, return_value);
    graft->leave(engine, __builtin_frame_address(0));
    if (Z_ISUNDEF_P(return_value))
        RETVAL_NULL();
    return true;
}

static ZEND_NAMED_FUNCTION(call_user_func)
{
    zval *callable = ZEND_CALL_ARG(execute_data, 1);
    uint32_t count = ZEND_CALL_NUM_ARGS(execute_data);
    if (count == 0 || !has_plain_arguments(execute_data, count) ||
        !try_call(callable, callable + 1, count - 1, return_value))
        stock_call(execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(call_user_func_array)
{
    zval *callable = ZEND_CALL_ARG(execute_data, 1), *list = callable + 1;
    if (!has_plain_arguments(execute_data, 2) || !is_argument_list(list) ||
        !try_call(callable, Z_ARR_P(list)->arPacked, Z_ARR_P(list)->nNumUsed, return_value))
        stock_call_with_array(execute_data, return_value);
}

void override_user_calls(bool on)
{
    swap_handler(CG(function_table), "call_user_func", on ? call_user_func : NULL, &stock_call);
    swap_handler(CG(function_table), "call_user_func_array", on ? call_user_func_array : NULL,
                 &stock_call_with_array);
}
