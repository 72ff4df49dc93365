/* The steps of PHP's iterator for a class that implements Iterator, with its methods called from here. */
#include "hosts/php/runtime/iterators.h"

#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/methods.h"

#include <Zend/zend_interfaces.h>

static const zend_class_iterator_funcs *methods_of(const zend_object_iterator *iterator)
{
    return ((const zend_user_iterator *)iterator)->ce->iterator_funcs_ptr;
}

static void ask_iterator(zend_object_iterator *iterator, zend_function *method, zval *result)
{
    method_call(Z_OBJ(iterator->data), method, result, 0, NULL);
}

/* The type of the result differs between releases. */
static __typeof__(zend_user_it_valid(NULL)) iterator_is_valid(zend_object_iterator *iterator)
{
    zval answer;
    ask_iterator(iterator, methods_of(iterator)->zf_valid, &answer);
    bool is_valid = i_zend_is_true(&answer);
    i_zval_ptr_dtor(&answer);
    return is_valid ? SUCCESS : FAILURE;
}

static zval *iterator_value(zend_object_iterator *iterator)
{
    zval *kept = &((zend_user_iterator *)iterator)->value;
    if (Z_ISUNDEF_P(kept))
        ask_iterator(iterator, methods_of(iterator)->zf_current, kept);
    return kept;
}

static void iterator_key(zend_object_iterator *iterator, zval *key)
{
    ask_iterator(iterator, methods_of(iterator)->zf_key, key);
    if (Z_ISREF_P(key))
        zend_unwrap_reference(key);
}

static void iterator_advance(zend_object_iterator *iterator)
{
    zval ignored;
    zend_user_it_invalidate_current(iterator);
    ask_iterator(iterator, methods_of(iterator)->zf_next, &ignored);
    i_zval_ptr_dtor(&ignored);
}

bool is_user_iterator(const zend_object_iterator *iterator)
{
    const zend_object_iterator_funcs *steps = iterator->funcs;
    return steps->valid == zend_user_it_valid && steps->get_current_data == zend_user_it_get_current_data &&
           steps->get_current_key == zend_user_it_get_current_key &&
           steps->move_forward == zend_user_it_move_forward;
}

/* The stock handler takes the steps, through other functions for this once. The loop holds the iterator. */
intptr_t iterator_step(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    static PER_THREAD const zend_object_iterator_funcs *stock;
    static PER_THREAD zend_object_iterator_funcs direct;
    zval *iterated = ZEND_CALL_VAR(frame, opline->op1.var);
    zend_object_iterator *iterator = Z_TYPE_P(iterated) == IS_OBJECT ? zend_iterator_unwrap(iterated) : NULL;
    if (iterator && !stock && is_user_iterator(iterator)) {
        stock = iterator->funcs;
        direct = *stock;
        direct.valid = iterator_is_valid;
        direct.get_current_data = iterator_value;
        direct.get_current_key = iterator_key;
        direct.move_forward = iterator_advance;
    }
    if (!iterator || iterator->funcs != stock)
        return call_handler_of(frame, opline, function);
    iterator->funcs = &direct;
    intptr_t distance = call_handler_of(frame, opline, function);
    iterator->funcs = stock;
    return distance;
}
