/* The steps of PHP's standard object handlers, with the call of the method made here. Each runner takes only
 * the plain cases, and leaves all others to the stock handler before it has done anything. */
#include "hosts/php/runtime/overloads.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/methods.h"
#include "hosts/php/vm/layouts.h"
#include "hosts/php/vm/releases.h"

#include <Zend/zend_interfaces.h>

/* The bits of a property's guard, which keep a magic method from calling itself. */
enum { IN_GET = 1, IN_SET = 2, IN_ISSET = 8 };

static zend_always_inline zval *operand_in(zend_execute_data *frame, const zend_op *opline, uint8_t kind,
                                           znode_op operand)
{
    (void)opline; /* a 32-bit operand has its constant's address */
    return kind == IS_CONST ? RT_CONSTANT(opline, operand) : ZEND_CALL_VAR(frame, operand.var);
}

/* NULL unless the first operand is an object with the standard handlers. */
static zend_always_inline zend_object *object_in(zend_execute_data *frame, const zend_op *opline)
{
    zval *operand = opline->op1_type == IS_UNUSED ? &frame->This
                                                  : operand_in(frame, opline, opline->op1_type, opline->op1);
    ZVAL_DEINDIRECT(operand);
    ZVAL_DEREF(operand);
    bool is_plain = Z_TYPE_P(operand) == IS_OBJECT && Z_OBJ_HT_P(operand) == &std_object_handlers;
    return is_plain && !is_lazy(Z_OBJ_P(operand)) ? Z_OBJ_P(operand) : NULL;
}

/* What an assignment stores; NULL if that is undefined, or if the assignment's result is used. */
static zval *assigned_in(zend_execute_data *frame, const zend_op *opline)
{
    zval *assigned = operand_in(frame, opline + 1, opline[1].op1_type, opline[1].op1);
    ZVAL_DEREF(assigned);
    return opline->result_type == IS_UNUSED && !Z_ISUNDEF_P(assigned) ? assigned : NULL;
}

static zend_always_inline void free_operand(zend_execute_data *frame, uint8_t kind, znode_op operand)
{
    if (kind & (IS_TMP_VAR | IS_VAR))
        zval_ptr_dtor_nogc(ZEND_CALL_VAR(frame, operand.var));
}

/* Frees the operands, and gives the distance to `next`. */
static zend_always_inline intptr_t finish(zend_execute_data *frame, const zend_op *opline,
                                          const zend_op *next)
{
    free_operand(frame, opline->op2_type, opline->op2);
    free_operand(frame, opline->op1_type, opline->op1);
    return EG(exception) ? 0 : (const char *)next - (const char *)opline;
}

/* The result may have the same slot as an operand. */
static zend_always_inline intptr_t finish_read(zend_execute_data *frame, const zend_op *opline, zval *result)
{
    if (Z_ISUNDEF_P(result))
        ZVAL_NULL(result);
    else if (Z_ISREF_P(result))
        zend_unwrap_reference(result);
    intptr_t distance = finish(frame, opline, opline + 1);
    ZVAL_COPY_VALUE(ZEND_CALL_VAR(frame, opline->result.var), result);
    return distance;
}

/* For isset() and empty(), which may be fused with the branch that follows. */
static intptr_t finish_test(zend_execute_data *frame, const zend_op *opline, bool is_there)
{
    bool holds = is_there != (opline->extended_value & ZEND_ISEMPTY);
    if (opline->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ)) {
        bool jumps = opline->result_type & (holds ? IS_SMART_BRANCH_JMPNZ : IS_SMART_BRANCH_JMPZ);
        return finish(frame, opline, jumps ? OP_JMP_ADDR(opline + 1, opline[1].op2) : opline + 2);
    }
    zval result;
    ZVAL_BOOL(&result, holds);
    return finish_read(frame, opline, &result);
}

static bool method_says_yes(zend_object *object, zend_function *method, zval *key)
{
    zval answer;
    method_call(object, method, &answer, 1, key);
    bool is_true = i_zend_is_true(&answer);
    i_zval_ptr_dtor(&answer);
    return is_true;
}

static void method_sets(zend_object *object, zend_function *method, const zval *key, const zval *assigned)
{
    zval arguments[2], ignored;
    ZVAL_COPY_VALUE(&arguments[0], key);
    ZVAL_COPY_VALUE(&arguments[1], assigned);
    method_call(object, method, &ignored, 2, arguments);
    i_zval_ptr_dtor(&ignored);
}

static const zend_class_entry *root_of(const zend_class_entry *type)
{
    while (type && type->parent)
        type = type->parent;
    return type;
}

/* Releases differ in which relatives see a protected property, so here all do. */
static bool is_hidden(const zend_property_info *property, const zend_class_entry *scope)
{
    if (property->flags & (ZEND_ACC_PUBLIC | ZEND_ACC_STATIC | ZEND_ACC_CHANGED))
        return false;
    return property->flags & ZEND_ACC_PRIVATE ? property->ce != scope
                                              : root_of(property->ce) != root_of(scope);
}

/* A property that only magic methods answer for. It holds its name, which those could overwrite. */
typedef struct magic_property {
    zend_object *object;
    zval name;
    uint32_t *guard;
} magic_property;

/* Takes hold of the property if its class has the method at `offset`, and none of `guards` is set. */
static zend_always_inline bool open_property(zend_execute_data *frame, const zend_op *opline, size_t offset,
                                             uint32_t guards, magic_property *opened)
{
    zend_object *object = object_in(frame, opline);
    const zval *given = operand_in(frame, opline, opline->op2_type, opline->op2);
    if (!object || !*(zend_function **)((char *)object->ce + offset) || Z_TYPE_P(given) != IS_STRING ||
        Z_STRVAL_P(given)[0] == '\0')
        return false;
    zend_string *name = Z_STR_P(given);
    const zval *declared = array_find_name(&object->ce->properties_info, name);
    if ((declared != &missing_element && !is_hidden(Z_PTR_P(declared), frame->func->common.scope)) ||
        (object->properties && array_find_name(object->properties, name) != &missing_element))
        return false;
    opened->guard = zend_get_property_guard(object, name);
    if (*opened->guard & guards)
        return false;
    opened->object = object;
    GC_ADDREF(object);
    ZVAL_COPY(&opened->name, given);
    return true;
}

static zend_always_inline void close_property(magic_property *opened)
{
    OBJ_RELEASE(opened->object);
    zval_ptr_dtor_str(&opened->name);
}

static zend_always_inline void call_getter(magic_property *read, zval *result)
{
    *read->guard |= IN_GET;
    method_call(read->object, read->object->ce->__get, result, 1, &read->name);
    *read->guard &= ~(uint32_t)IN_GET;
}

static intptr_t read_property(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    magic_property read;
    zval result;
    if (!open_property(frame, opline, offsetof(zend_class_entry, __get), IN_GET, &read))
        return call_property_read(frame, opline, function);
    call_getter(&read, &result);
    close_property(&read);
    return finish_read(frame, opline, &result);
}

static intptr_t read_property_if_set(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    magic_property read;
    zval result;
    if (!open_property(frame, opline, offsetof(zend_class_entry, __isset), IN_GET | IN_ISSET, &read))
        return call_handler_of(frame, opline, function);
    *read.guard |= IN_ISSET;
    bool is_set = method_says_yes(read.object, read.object->ce->__isset, &read.name);
    *read.guard &= ~(uint32_t)IN_ISSET;
    ZVAL_NULL(&result);
    if (is_set && read.object->ce->__get && !(*read.guard & IN_GET))
        call_getter(&read, &result);
    close_property(&read);
    return finish_read(frame, opline, &result);
}

static intptr_t test_property(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    magic_property tested;
    if (!open_property(frame, opline, offsetof(zend_class_entry, __isset), IN_ISSET, &tested))
        return call_handler_of(frame, opline, function);
    const zend_class_entry *type = tested.object->ce;
    *tested.guard |= IN_ISSET;
    bool is_there = method_says_yes(tested.object, type->__isset, &tested.name);
    if (is_there && (opline->extended_value & ZEND_ISEMPTY)) {
        zval value = {0};
        if (type->__get && !(*tested.guard & IN_GET))
            call_getter(&tested, &value);
        is_there = i_zend_is_true(&value);
        i_zval_ptr_dtor(&value);
    }
    *tested.guard &= ~(uint32_t)IN_ISSET;
    close_property(&tested);
    return finish_test(frame, opline, is_there);
}

static intptr_t write_property(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    magic_property written;
    const zval *assigned = assigned_in(frame, opline);
    if (!assigned || !open_property(frame, opline, offsetof(zend_class_entry, __set), IN_SET, &written))
        return call_handler_of(frame, opline, function);
    *written.guard |= IN_SET;
    method_sets(written.object, written.object->ce->__set, &written.name, assigned);
    *written.guard &= ~(uint32_t)IN_SET;
    close_property(&written);
    free_operand(frame, opline[1].op1_type, opline[1].op1);
    return finish(frame, opline, opline + 2);
}

/* An element of an ArrayAccess. It holds its object and key. */
typedef struct offset {
    zend_object *object;
    const zend_class_arrayaccess_funcs *methods;
    zval key;
} offset;

static zend_always_inline bool open_offset(zend_execute_data *frame, const zend_op *opline, offset *opened)
{
    const zval *key = opline->op2_type == IS_UNUSED
                          ? &EG(uninitialized_zval)
                          : operand_in(frame, opline, opline->op2_type, opline->op2);
    /* A literal that is a number has the string that it was made from next to it. */
    if (opline->op2_type == IS_CONST && Z_EXTRA_P(key) == ZEND_EXTRA_VALUE)
        key++;
    opened->object = object_in(frame, opline);
    opened->methods = opened->object ? opened->object->ce->arrayaccess_funcs_ptr : NULL;
    if (!opened->methods || Z_ISUNDEF_P(key) || Z_ISREF_P(key))
        return false;
    GC_ADDREF(opened->object);
    ZVAL_COPY(&opened->key, key);
    return true;
}

static zend_always_inline void close_offset(offset *opened)
{
    i_zval_ptr_dtor(&opened->key);
    OBJ_RELEASE(opened->object);
}

static intptr_t read_element(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    offset read;
    zval result;
    if (!open_offset(frame, opline, &read))
        return call_handler_of(frame, opline, function);
    ZVAL_NULL(&result);
    if (opline->opcode != ZEND_FETCH_DIM_IS ||
        method_says_yes(read.object, read.methods->zf_offsetexists, &read.key))
        method_call(read.object, read.methods->zf_offsetget, &result, 1, &read.key);
    close_offset(&read);
    return finish_read(frame, opline, &result);
}

/* Unlike a read, this lets go of the object before the key. */
static intptr_t test_element(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    offset tested;
    if (!open_offset(frame, opline, &tested))
        return call_handler_of(frame, opline, function);
    bool is_there = method_says_yes(tested.object, tested.methods->zf_offsetexists, &tested.key);
    if (is_there && (opline->extended_value & ZEND_ISEMPTY))
        is_there = method_says_yes(tested.object, tested.methods->zf_offsetget, &tested.key);
    OBJ_RELEASE(tested.object);
    i_zval_ptr_dtor(&tested.key);
    return finish_test(frame, opline, is_there);
}

static intptr_t write_element(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    offset written;
    const zval *assigned = assigned_in(frame, opline);
    if (!assigned || !open_offset(frame, opline, &written))
        return call_handler_of(frame, opline, function);
    method_sets(written.object, written.methods->zf_offsetset, &written.key, assigned);
    i_zval_ptr_dtor(&written.key);
    free_operand(frame, opline[1].op1_type, opline[1].op1);
    OBJ_RELEASE(written.object);
    return finish(frame, opline, opline + 2);
}

static intptr_t count_elements(zend_execute_data *frame, const zend_op *opline, const void *function)
{
    zend_object *object = object_in(frame, opline);
    if (!object || !zend_class_implements_interface(object->ce, zend_ce_countable))
        return call_handler_of(frame, opline, function);
    zval answer, count;
    if (this_release.count_holds_object)
        GC_ADDREF(object);
    method_call(object, Z_FUNC_P(array_find_name(&object->ce->function_table, ZSTR_KNOWN(ZEND_STR_COUNT))),
                &answer, 0, NULL);
    if (this_release.count_holds_object)
        OBJ_RELEASE(object);
    ZVAL_LONG(&count, zval_get_long(&answer));
    i_zval_ptr_dtor(&answer);
    return finish_read(frame, opline, &count);
}

handler_runner *overload_runner(uint8_t opcode)
{
    switch (opcode) {
    case ZEND_FETCH_OBJ_R: return read_property;
    case ZEND_FETCH_OBJ_IS: return read_property_if_set;
    case ZEND_ISSET_ISEMPTY_PROP_OBJ: return test_property;
    case ZEND_ASSIGN_OBJ: return write_property;
    case ZEND_FETCH_DIM_R:
    case ZEND_FETCH_DIM_IS: return read_element;
    case ZEND_ISSET_ISEMPTY_DIM_OBJ: return test_element;
    case ZEND_ASSIGN_DIM: return write_element;
    case ZEND_COUNT: return count_elements;
    default: return NULL;
    }
}
