/* What a callable names, where finding that can neither load a class nor warn. */
#include "hosts/php/attach/callables.h"

#include "hosts/php/runtime/objects.h"
#include "hosts/php/runtime/properties.h"

static callback closure_callback(closure_layout *closure)
{
    bool has_this = !Z_ISUNDEF(closure->bound_object);
    return (callback){NULL, &closure->function,
                      has_this ? Z_PTR(closure->bound_object) : (void *)closure->called_scope,
                      (has_this ? ZEND_CALL_HAS_THIS : 0) | ZEND_CALL_CLOSURE |
                          (closure->function.common.fn_flags & ZEND_ACC_FAKE_CLOSURE)};
}

static bool is_plain_pair(const zend_array *pair)
{
    if (!HT_IS_PACKED(pair) || pair->nNumUsed != 2)
        return false;
    const zval *holder = &pair->arPacked[0], *name = &pair->arPacked[1];
    return Z_TYPE_P(name) == IS_STRING && !memchr(Z_STRVAL_P(name), ':', Z_STRLEN_P(name)) &&
           (Z_TYPE_P(holder) == IS_OBJECT ||
            (Z_TYPE_P(holder) == IS_STRING && object_find_class(Z_STR_P(holder))));
}

static callback method_callback(zval *pair, bool may_search)
{
    zend_function *method = method_find_in_pair(Z_ARR_P(pair));
    if (method)
        return (callback){NULL, method, Z_OBJ(Z_ARR_P(pair)->arPacked[0]), ZEND_CALL_HAS_THIS};
    zend_fcall_info_cache target;
    if (!may_search || !is_plain_pair(Z_ARR_P(pair)) ||
        !zend_is_callable_ex(pair, NULL, 0, NULL, &target, NULL))
        return (callback){0};
    if (target.function_handler->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) {
        zend_release_fcall_info_cache(&target);
        return (callback){0};
    }
    return (callback){NULL, target.function_handler,
                      target.object ? (void *)target.object : target.called_scope,
                      target.object ? ZEND_CALL_HAS_THIS : 0};
}

callback callback_named_by(zval *callable, bool may_search)
{
    switch (Z_TYPE_P(callable)) {
    case IS_OBJECT:
        return Z_OBJCE_P(callable) == zend_ce_closure ? closure_callback((closure_layout *)Z_OBJ_P(callable))
                                                      : (callback){0};
    case IS_STRING: return (callback){.function = function_find(Z_STR_P(callable))};
    case IS_ARRAY: return method_callback(callable, may_search);
    default: return (callback){0};
    }
}
