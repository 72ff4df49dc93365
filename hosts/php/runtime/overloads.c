/* The steps of PHP's standard object handlers, with the call of the method made here. */
#include "hosts/php/runtime/overloads.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/resume.h"
#include "hosts/php/vm/layouts.h"

#include <Zend/zend_interfaces.h>

/* The bit of a property's guard that keeps __get() from calling itself. */
#define IS_BEING_READ 1

static zval *operand_in(zend_execute_data *frame, const zend_op *opline, uint8_t kind, znode_op operand)
{
    (void)opline; /* a 32-bit operand has its constant's address */
    return kind == IS_CONST    ? RT_CONSTANT(opline, operand)
           : kind == IS_UNUSED ? &frame->This
                               : ZEND_CALL_VAR(frame, operand.var);
}

static zend_object *object_in(zend_execute_data *frame, const zend_op *opline)
{
    const zval *operand = operand_in(frame, opline, opline->op1_type, opline->op1);
    return Z_TYPE_P(operand) == IS_OBJECT ? Z_OBJ_P(operand) : NULL;
}

/* NULL unless the method takes and returns values, and has a unit. */
static unit *unit_of_plain(const zend_function *method)
{
    const uint32_t unusual = ZEND_ACC_RETURN_REFERENCE | ZEND_ACC_GENERATOR | WARNS_WHEN_CALLED;
    bool is_plain = method && method->type == ZEND_USER_FUNCTION && !(method->common.fn_flags & unusual) &&
                    !QUICK_ARG_SHOULD_BE_SENT_BY_REF(method, 1);
    return is_plain && host_is_active ? unit_find(method) : NULL;
}

/* `argument` may be NULL. */
static void call_method(unit *owner, zend_function *method, zend_object *object, const zval *argument,
                        zval *result)
{
    zend_execute_data *callee = zend_vm_stack_push_call_frame(
        ZEND_CALL_TOP_FUNCTION | ZEND_CALL_DYNAMIC | ZEND_CALL_HAS_THIS, method, argument != NULL, object);
    if (argument)
        ZVAL_COPY(ZEND_CALL_ARG(callee, 1), argument);
    ZVAL_UNDEF(result);
    call_pushed(owner, callee, result);
    zend_vm_stack_free_call_frame(callee);
}

/* The result may have the same slot as an operand. */
static intptr_t finish_read(zend_execute_data *frame, const zend_op *opline, zval *result)
{
    if (opline->op2_type & (IS_TMP_VAR | IS_VAR))
        zval_ptr_dtor_nogc(ZEND_CALL_VAR(frame, opline->op2.var));
    if (opline->op1_type & (IS_TMP_VAR | IS_VAR))
        zval_ptr_dtor_nogc(ZEND_CALL_VAR(frame, opline->op1.var));
    if (Z_ISUNDEF_P(result))
        ZVAL_NULL(result);
    ZVAL_COPY_VALUE(ZEND_CALL_VAR(frame, opline->result.var), result);
    return EG(exception) ? 0 : (intptr_t)sizeof *opline;
}

static bool lacks_property(const zend_object *object, zend_string *name)
{
    return !is_lazy(object) && object->handlers->read_property == zend_std_read_property &&
           ZSTR_VAL(name)[0] != '\0' &&
           array_find_name(&object->ce->properties_info, name) == &missing_element &&
           (!object->properties || array_find_name(object->properties, name) == &missing_element);
}

intptr_t overload_read_property(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    zend_object *object = object_in(frame, opline);
    const zval *name = operand_in(frame, opline, opline->op2_type, opline->op2);
    unit *owner = object && Z_TYPE_P(name) == IS_STRING && lacks_property(object, Z_STR_P(name))
                      ? unit_of_plain(object->ce->__get)
                      : NULL;
    uint32_t *guard = owner ? zend_get_property_guard(object, Z_STR_P(name)) : NULL;
    if (!guard || (*guard & IS_BEING_READ))
        return call_property_read(frame, opline, function);
    zval result;
    GC_ADDREF(object);
    *guard |= IS_BEING_READ;
    call_method(owner, object->ce->__get, object, name, &result);
    *guard &= ~(uint32_t)IS_BEING_READ;
    OBJ_RELEASE(object);
    return finish_read(frame, opline, &result);
}

intptr_t overload_read_element(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    zend_object *object = object_in(frame, opline);
    const zval *key = operand_in(frame, opline, opline->op2_type, opline->op2);
    /* A literal that is a number has the string that it was made from next to it. */
    bool is_plain_key =
        Z_TYPE_P(key) == IS_STRING ||
        (Z_TYPE_P(key) == IS_LONG && (opline->op2_type != IS_CONST || Z_EXTRA_P(key) != ZEND_EXTRA_VALUE));
    bool is_plain = object && is_plain_key && object->handlers->read_dimension == zend_std_read_dimension &&
                    object->ce->arrayaccess_funcs_ptr;
    zend_function *method = is_plain ? object->ce->arrayaccess_funcs_ptr->zf_offsetget : NULL;
    unit *owner = unit_of_plain(method);
    if (!owner)
        return call_handler_of(frame, opline, function);
    zval result;
    GC_ADDREF(object);
    call_method(owner, method, object, key, &result);
    OBJ_RELEASE(object);
    return finish_read(frame, opline, &result);
}

static const zend_class_iterator_funcs *methods_of(const zend_object_iterator *iterator)
{
    return ((const zend_user_iterator *)iterator)->ce->iterator_funcs_ptr;
}

static void ask_iterator(zend_object_iterator *iterator, zend_function *method, zval *result)
{
    zend_execute_data *caller = EG(current_execute_data);
    unit *owner = EG(exception) ? NULL : unit_of_plain(method);
    if (!owner) {
        zend_call_known_instance_method_with_0_params(method, Z_OBJ(iterator->data), result);
        return;
    }
    call_method(owner, method, Z_OBJ(iterator->data), NULL, result);
    if (EG(exception))
        resume_with_exception(caller);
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
intptr_t overload_iterate(zend_execute_data *frame, const zend_op *opline, const void *function)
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
