/* Notes, for each opline that runs, what its native translation will want to know. Only operands that the
 * opline itself reads are looked at, since other temporaries hold rubbish. */
#include "hosts/php/translate/record.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/interpreter.h"
#include "hosts/php/runtime/iterators.h"
#include "hosts/php/runtime/objects.h"
#include "hosts/php/runtime/output.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/runtime/properties.h"
#include "hosts/php/runtime/references.h"
#include "hosts/php/runtime/release.h"
#include "hosts/php/translate/profile.h"
#include "hosts/php/vm/handlers.h"
#include "hosts/php/vm/layouts.h"
#include "hosts/php/vm/names.h"
#include "hosts/php/vm/originals.h"

#include <Zend/zend_closures.h>
#include <Zend/zend_generators.h>
#include <Zend/zend_interfaces.h>
#include <ext/spl/spl_fixedarray.h>

/* A trace ends in a function that cannot be recorded. */
#define MOST_UNSEEN_STEPS 32

const graft_slot_type value_types[TYPE_COUNT] = {
    [TYPE_ANY] = {"any value", GRAFT_I64, 0, 0},
    [TYPE_UNDEFINED] = {"undefined", GRAFT_VOID, IS_UNDEF, UINT32_MAX},
    [TYPE_NULL] = {"null", GRAFT_VOID, IS_NULL, UINT32_MAX},
    [TYPE_BOOLEAN] = {"a bool", GRAFT_VOID, IS_FALSE, ~(uint32_t)(IS_FALSE ^ IS_TRUE)},
    [TYPE_INTEGER] = {"an int", GRAFT_PTR, IS_LONG, UINT32_MAX},
    [TYPE_FLOAT] = {"a float", GRAFT_F64, IS_DOUBLE, UINT32_MAX},
    [TYPE_STRING] = {"a string", GRAFT_PTR, IS_STRING, Z_TYPE_MASK},
    [TYPE_ARRAY] = {"an array", GRAFT_PTR, IS_ARRAY, Z_TYPE_MASK},
    [TYPE_OBJECT] = {"an object", GRAFT_PTR, IS_OBJECT_EX, UINT32_MAX},
    [TYPE_RESOURCE] = {"a resource", GRAFT_PTR, IS_RESOURCE_EX, UINT32_MAX},
    [TYPE_REFERENCE] = {"a reference", GRAFT_PTR, IS_REFERENCE_EX, UINT32_MAX},
    [TYPE_INDIRECT] = {"a place to write", GRAFT_PTR, IS_INDIRECT, UINT32_MAX},
    [TYPE_POINTER] = {"a pointer", GRAFT_PTR, IS_PTR, UINT32_MAX},
};

value_type type_of_zval(const zval *value)
{
    for (value_type type = TYPE_UNDEFINED; type < TYPE_COUNT; type++)
        if ((Z_TYPE_INFO_P(value) & value_types[type].mask) == value_types[type].tag)
            return type;
    return TYPE_ANY;
}

typedef struct step {
    zend_execute_data *frame;
    unit *owner;
    const zend_op *opline;
    uint32_t pc;
} step;

static void observe(const step *at, channel where, uint64_t fact)
{
    graft->observe(at->owner->function, at->pc, where, fact);
}

static void note(const step *at, uint32_t events)
{
    uint32_t *seen = &at->owner->events[at->pc];
    if (events & ~*seen) {
        *seen |= events;
        observe(at, EVENTS + __builtin_popcount(*seen), 0);
    }
}

static void observe_class(const step *at, channel where, const zend_class_entry *type)
{
    observe(at, where, type && unit_may_keep_class(at->owner, type) ? (uintptr_t)type : 0);
}

/* Returns the value behind any indirection and reference. */
static zval *observe_value(const step *at, channel which, zval *value)
{
    observe(at, which, type_of_zval(value));
    if (Z_TYPE_P(value) == IS_INDIRECT || Z_ISREF_P(value)) {
        if (Z_TYPE_P(value) == IS_INDIRECT && Z_ISREF_P(Z_INDIRECT_P(value)))
            note(at, SAW_CONTAINER_REFERENCE);
        ZVAL_DEINDIRECT(value);
        ZVAL_DEREF(value);
        observe(at, INNER + which, type_of_zval(value));
    }
    if (Z_TYPE_P(value) == IS_OBJECT && which != SECOND)
        observe_class(at, which == FIRST ? CLASSES : DATA_CLASSES, Z_OBJCE_P(value));
    return value;
}

static void observe_temporary(const step *at, const zval *value)
{
    if (Z_REFCOUNTED_P(value) && Z_TYPE_P(value) != IS_STRING && Z_REFCOUNT_P(value) == 1)
        note(at, SAW_LAST_REFERENCE);
}

static zval *observe_operand(const step *at, channel which)
{
    const zend_op *opline = at->opline + (which == DATA);
    uint8_t kind = which == SECOND ? opline->op2_type : opline->op1_type;
    znode_op operand = which == SECOND ? opline->op2 : opline->op1;
    if (kind == IS_CONST)
        return RT_CONSTANT(opline, operand);
    if (kind == IS_UNUSED)
        return &missing_element;
    zval *value = ZEND_CALL_VAR(at->frame, operand.var);
    if (kind != IS_CV && which != DATA)
        observe_temporary(at, value);
    return observe_value(at, which, value);
}

static void observe_target(const step *at, zval *target)
{
    if (Z_ISREF_P(target))
        note(at, SAW_TARGET_REFERENCE);
    ZVAL_DEREF(target);
    if (Z_ISUNDEF_P(target))
        note(at, SAW_MISSING);
    else
        observe(at, TARGET, type_of_zval(target));
}

static void observe_layout(const step *at, const zend_array *array)
{
    /* An array that has never had an element is neither. */
    if (HT_IS_INITIALIZED(array))
        note(at, HT_IS_PACKED(array) ? SAW_PACKED : SAW_HASHED);
}

static void observe_key(const step *at, const zend_array *array, zend_string *key)
{
    zval *element = array_find_key(array, key);
    observe_target(at, element);
    if (at->opline->op2_type != IS_CONST)
        return;
    const Bucket *bucket = (const Bucket *)element;
    bool is_there = element != &missing_element && !HT_IS_PACKED(array) && bucket->key == key;
    observe(at, POSITIONS, is_there ? (uint64_t)(bucket - array->arData) + 1 : 0);
}

static void observe_fixed_element(const step *at, const zend_object *object, zend_long index)
{
    const fixed_array_layout *array =
        (const fixed_array_layout *)((const char *)object - object->handlers->offset);
    if ((zend_ulong)index < (zend_ulong)array->size)
        observe_target(at, &array->elements[index]);
    else
        note(at, SAW_UNUSUAL);
}

static void observe_element(const step *at, const zval *container, const zval *key)
{
    if (Z_TYPE_P(container) == IS_STRING && Z_TYPE_P(key) == IS_LONG &&
        (zend_ulong)Z_LVAL_P(key) >= Z_STRLEN_P(container))
        note(at, Z_LVAL_P(key) < 0 ? SAW_UNUSUAL : SAW_MISSING);
    if (Z_TYPE_P(container) == IS_OBJECT)
        note(at, SAW_OVERLOAD);
    if (Z_TYPE_P(container) == IS_OBJECT && Z_OBJCE_P(container) == spl_ce_SplFixedArray &&
        Z_TYPE_P(key) == IS_LONG)
        observe_fixed_element(at, Z_OBJ_P(container), Z_LVAL_P(key));
    if (Z_TYPE_P(container) != IS_ARRAY)
        return;
    observe_layout(at, Z_ARR_P(container));
    if (GC_REFCOUNT(Z_ARR_P(container)) > 1)
        note(at, SAW_SHARED);
    if (Z_TYPE_P(key) == IS_LONG)
        observe_target(at, array_find_index(Z_ARR_P(container), Z_LVAL_P(key)));
    else if (Z_TYPE_P(key) == IS_DOUBLE && fabs(Z_DVAL_P(key)) < INT32_MAX)
        observe_target(at, array_find_index(Z_ARR_P(container), (zend_long)Z_DVAL_P(key)));
    else if (Z_TYPE_P(key) == IS_STRING)
        observe_key(at, Z_ARR_P(container), Z_STR_P(key));
}

/* Returns whether it was found. */
static bool observe_by_name(const step *at, zend_object *object, const zval *name)
{
    uint8_t opcode = at->opline->opcode;
    if (opcode == ZEND_FETCH_OBJ_FUNC_ARG)
        opcode =
            ZEND_CALL_INFO(at->frame->call) & ZEND_CALL_SEND_ARG_BY_REF ? ZEND_FETCH_OBJ_W : ZEND_FETCH_OBJ_R;
    zval *found = Z_TYPE_P(name) == IS_STRING
                      ? property_find(object, Z_STR_P(name), at->owner->scope, kind_of_access(opcode))
                      : NULL;
    note(at, found ? SAW_FOUND_BY_NAME : SAW_NOT_FOUND_BY_NAME);
    if (found)
        observe_target(at, found);
    return found;
}

static void observe_property(const step *at)
{
    zval *object = observe_operand(at, FIRST);
    if (at->opline->op1_type == IS_UNUSED) {
        object = &at->frame->This;
        observe_class(at, CLASSES, Z_OBJCE_P(object));
    }
    if (Z_TYPE_P(object) == IS_OBJECT && (Z_OBJCE_P(object)->ce_flags & ZEND_ACC_USE_GUARDS))
        note(at, SAW_OVERLOAD);
    const zval *name = observe_operand(at, SECOND);
    if (Z_TYPE_P(object) != IS_OBJECT)
        return;
    if (at->opline->op2_type != IS_CONST) {
        observe_by_name(at, Z_OBJ_P(object), name);
        return;
    }
    const zend_property_info *property =
        Z_TYPE_P(name) == IS_STRING ? find_property(Z_OBJCE_P(object), Z_STR_P(name), at->owner->scope)
                                    : NULL;
    if (property) {
        observe_target(at, OBJ_PROP(Z_OBJ_P(object), property->offset));
        return;
    }
    const zend_array *table = Z_OBJ_P(object)->properties;
    bool is_dynamic =
        table && Z_TYPE_P(name) == IS_STRING && is_dynamic_property(Z_OBJCE_P(object), Z_STR_P(name));
    zval *element = is_dynamic ? zend_hash_find(table, Z_STR_P(name)) : NULL;
    note(at, element ? SAW_DYNAMIC_PROPERTY : observe_by_name(at, Z_OBJ_P(object), name) ? 0 : SAW_UNUSUAL);
    if (element)
        observe_target(at, element);
}

/* Returns the class, unless it is not loaded yet. */
static zend_class_entry *observe_class_operand(const step *at, uint8_t kind, znode_op operand)
{
    zend_class_entry *scope = at->owner->scope, *type;
    if (kind == IS_CONST) {
        type = (zend_class_entry *)request_answer(
            &(query){ASK_CLASS, at->opline, scope, Z_STR(RT_CONSTANT(at->opline, operand)[1])}, NULL);
        observe(at, NAMES, type && !unit_may_keep_class(at->owner, type) ? UNKEPT_NAME : (uintptr_t)type);
        return type;
    }
    if (kind != IS_UNUSED)
        type = Z_CE_P(ZEND_CALL_VAR(at->frame, operand.var));
    else if ((operand.num & ZEND_FETCH_CLASS_MASK) == ZEND_FETCH_CLASS_STATIC)
        type = zend_get_called_scope(at->frame);
    else
        return scope && (operand.num & ZEND_FETCH_CLASS_MASK) == ZEND_FETCH_CLASS_PARENT ? scope->parent
                                                                                         : scope;
    observe_class(at, CLASSES, type);
    return type;
}

static zval *observe_answer(const step *at, question what, const zend_class_entry *holder)
{
    bool can_ask = holder || what == ASK_CONSTANT;
    zval *answer =
        can_ask ? (zval *)request_answer(&(query){what, at->opline, at->owner->scope, holder}, NULL) : NULL;
    observe(at, ANSWERS, answer != NULL);
    return answer;
}

static void observe_static_property(const step *at)
{
    const zend_op *opline = at->opline;
    zend_class_entry *type = observe_class_operand(at, opline->op2_type, opline->op2);
    zval *member = opline->op1_type == IS_CONST ? observe_answer(at, ASK_STATIC_PROPERTY, type) : NULL;
    if (member)
        observe_target(at, member);
}

static void observe_member_of(const step *at, const zend_class_entry *type, question what)
{
    if (!type || at->opline->op1_type == IS_CONST || at->opline->op2_type != IS_CONST)
        return;
    bool is_found = class_answer(&(query){what, at->opline, at->owner->scope, NULL}, type);
    note(at, is_found ? SAW_FOUND_BY_NAME : SAW_NOT_FOUND_BY_NAME);
}

static void observe_class_constant(const step *at)
{
    zend_class_entry *type = observe_class_operand(at, at->opline->op1_type, at->opline->op1);
    if (at->opline->op2_type == IS_CONST)
        observe_answer(at, ASK_CLASS_CONSTANT, type);
    observe_member_of(at, type, ASK_FIXED_CONSTANT);
}

static void observe_function(const step *at)
{
    const zend_function *named =
        (zend_function *)request_answer(&(query){ASK_FUNCTION, at->opline, NULL, NULL}, NULL);
    observe(at, NAMES, named && !unit_may_keep_function(at->owner, named) ? UNKEPT_NAME : (uintptr_t)named);
}

static void observe_global(const step *at)
{
    const zval *name = observe_operand(at, FIRST);
    if (Z_TYPE_P(name) == IS_STRING && opline_names_global(at->opline))
        observe_target(at, global_find(Z_STR_P(name)));
}

static void observe_class_value(const step *at)
{
    const zval *given = observe_operand(at, SECOND);
    if (Z_TYPE_P(given) == IS_STRING && !object_find_class(Z_STR_P(given)))
        note(at, SAW_UNUSUAL);
}

/* A trace does not follow the VM into these, so they would have no units. */
static void observe_user_iterator(const step *at, const zend_user_iterator *iterator)
{
    const zend_class_iterator_funcs *known = iterator->ce->iterator_funcs_ptr;
    const zend_function *methods[] = {known->zf_valid, known->zf_current, known->zf_key, known->zf_next};
    for (size_t i = 0; i < sizeof methods / sizeof(void *); i++)
        if (methods[i]->type == ZEND_USER_FUNCTION)
            unit_of(methods[i]);
    note(at, SAW_OVERLOAD);
}

static void observe_iterator(const step *at, const zend_object_iterator *iterator)
{
    if (iterator && is_user_iterator(iterator))
        observe_user_iterator(at, (const zend_user_iterator *)iterator);
    if (!iterator || Z_TYPE(iterator->data) != IS_OBJECT || Z_OBJCE(iterator->data) != zend_ce_generator)
        return;
    *known_generator_marks() = (generator_marks){iterator->std.handlers, iterator->funcs};
    note(at, SAW_GENERATOR);
}

static void observe_next_element(const step *at, zend_array *array, uint32_t from)
{
    uint32_t position = array_skip_holes(array, from);
    observe_layout(at, array);
    if (position != from)
        note(at, SAW_MISSING);
    if (position >= array->nNumUsed)
        return;
    observe_target(at, ZEND_HASH_ELEMENT(array, position));
    if (!HT_IS_PACKED(array))
        note(at, array->arData[position].key ? SAW_STRING_KEY : SAW_INTEGER_KEY);
}

static void observe_iteration_by_reference(const step *at)
{
    zval *iterated = ZEND_CALL_VAR(at->frame, at->opline->op1.var);
    if (!Z_ISREF_P(iterated) || Z_TYPE_P(Z_REFVAL_P(iterated)) != IS_ARRAY || at->opline->op2_type != IS_CV) {
        note(at, SAW_UNUSUAL);
        return;
    }
    zend_array *array = Z_ARR_P(Z_REFVAL_P(iterated));
    const HashTableIterator *iterator = &EG(ht_iterators)[Z_FE_ITER_P(iterated)];
    observe(at, FIRST, TYPE_REFERENCE);
    if (iterator->ht != array || GC_REFCOUNT(array) > 1)
        note(at, SAW_SHARED);
    else
        observe_next_element(at, array, iterator->pos);
}

static void observe_iteration(const step *at)
{
    zval *iterated = ZEND_CALL_VAR(at->frame, at->opline->op1.var);
    observe(at, FIRST, type_of_zval(iterated));
    if (at->opline->op2_type == IS_CV)
        observe_operand(at, SECOND);
    if (Z_TYPE_P(iterated) == IS_OBJECT)
        observe_iterator(at, zend_iterator_unwrap(iterated));
    if (Z_TYPE_P(iterated) == IS_ARRAY)
        observe_next_element(at, Z_ARR_P(iterated), Z_FE_POS_P(iterated));
}

static void observe_callee(const step *at)
{
    const zend_function *callee = original_of(at->frame->call->func);
    uint64_t fact = 0;
    if (unit_may_keep_function(at->owner, callee)) {
        fact = (uintptr_t)callee;
        if (callee->type == ZEND_USER_FUNCTION)
            unit_of(callee);
    } else if (callee->type == ZEND_USER_FUNCTION && (callee->common.fn_flags & ZEND_ACC_CLOSURE)) {
        const unit *target = unit_of(callee);
        if (target && (target->is_persistent || !at->owner->is_persistent))
            fact = graft->function_id(target->function) * 2 + 1;
    }
    observe(at, CALLEES, fact);
    for (uint32_t i = 0; callee->type == ZEND_INTERNAL_FUNCTION && i < ZEND_CALL_NUM_ARGS(at->frame->call);
         i++)
        observe_temporary(at, ZEND_CALL_VAR_NUM(at->frame->call, i));
}

static void observe_method(const step *at)
{
    const zend_op *opline = at->opline;
    const zval *object = opline->op1_type == IS_UNUSED ? &at->frame->This : observe_operand(at, FIRST);
    if (opline->op1_type == IS_UNUSED)
        observe_class(at, CLASSES, Z_OBJCE_P(object));
    if (Z_TYPE_P(object) != IS_OBJECT)
        return;
    const zend_function *method =
        zend_hash_find_ptr(&Z_OBJCE_P(object)->function_table, Z_STR(RT_CONSTANT(opline, opline->op2)[1]));
    if (method)
        note(at, method->common.fn_flags & ZEND_ACC_STATIC ? SAW_YES : SAW_NO);
    else if (Z_OBJCE_P(object)->__call)
        note(at, SAW_OVERLOAD);
}

static void observe_method_name(const step *at)
{
    const zval *object = at->opline->op1_type == IS_UNUSED ? &at->frame->This : observe_operand(at, FIRST);
    const zval *name = observe_operand(at, SECOND);
    bool is_found = Z_TYPE_P(object) == IS_OBJECT && Z_TYPE_P(name) == IS_STRING &&
                    method_find(Z_OBJ_P(object), Z_STR_P(name), at->owner->scope);
    note(at, is_found ? SAW_FOUND_BY_NAME : SAW_NOT_FOUND_BY_NAME);
}

static void observe_callable(const step *at)
{
    const zval *callable = observe_operand(at, SECOND);
    if (Z_TYPE_P(callable) != IS_OBJECT)
        return;
    note(at, Z_OBJCE_P(callable) == zend_ce_closure ? SAW_YES : SAW_OVERLOAD);
    if (Z_OBJCE_P(callable) != zend_ce_closure)
        observe_class(at, DATA_CLASSES, Z_OBJCE_P(callable));
}

static void observe_clone(const step *at)
{
    const zval *object = at->opline->op1_type == IS_UNUSED ? &at->frame->This : observe_operand(at, FIRST);
    note(at, Z_TYPE_P(object) == IS_OBJECT && object_clones_plainly(Z_OBJ_P(object)) ? SAW_YES : SAW_NO);
}

static void observe_return(const step *at)
{
    note(at, at->frame->return_value ? SAW_YES : SAW_NO);
    for (int i = 0; i < at->owner->body.last_var; i++) {
        const zval *variable = ZEND_CALL_VAR_NUM(at->frame, i);
        bool is_returned = at->opline->op1_type == IS_CV && at->opline->op1.var == EX_NUM_TO_VAR(i);
        if (Z_TYPE_P(variable) == IS_OBJECT && Z_REFCOUNT_P(variable) == 1 && !is_returned &&
            release_would_be_noticed(Z_OBJ_P(variable)))
            note(at, SAW_UNUSUAL);
    }
}

static void observe_argument(const step *at)
{
    if (at->opline->op2_type != IS_CONST)
        note(at, ARG_SHOULD_BE_SENT_BY_REF(at->frame->call->func, at->opline->op2.num) ? SAW_YES : SAW_NO);
    observe_operand(at, FIRST);
}

static void observe_passing(const step *at)
{
    note(at, ZEND_CALL_INFO(at->frame->call) & ZEND_CALL_SEND_ARG_BY_REF ? SAW_YES : SAW_NO);
}

/* The VM runs a row of RECV_INIT as one step. */
static void observe_parameters(step at)
{
    for (;; at.pc++, at.opline++) {
        observe_value(&at, FIRST, ZEND_CALL_VAR(at.frame, at.opline->result.var));
        if (at.opline->opcode != ZEND_RECV_INIT || at.opline[1].opcode != ZEND_RECV_INIT)
            return;
        graft->record(at.owner->function, at.pc + 1);
    }
}

static void observe_before(const step *at)
{
    const zend_op *opline = at->opline;
    if (opline_next(&at->owner->body, at->pc) == at->pc + 2)
        observe_operand(at, DATA);
    switch (opline->opcode) {
    case ZEND_FETCH_DIM_FUNC_ARG: observe_passing(at); ZEND_FALLTHROUGH;
    case ZEND_FETCH_DIM_R:
    case ZEND_FETCH_DIM_IS:
    case ZEND_FETCH_DIM_W:
    case ZEND_FETCH_DIM_RW:
    case ZEND_FETCH_DIM_UNSET:
    case ZEND_FETCH_LIST_R:
    case ZEND_ASSIGN_DIM:
    case ZEND_ASSIGN_DIM_OP:
    case ZEND_UNSET_DIM:
    case ZEND_ISSET_ISEMPTY_DIM_OBJ:
        observe_element(at, observe_operand(at, FIRST), observe_operand(at, SECOND));
        break;
    case ZEND_ARRAY_KEY_EXISTS:
        observe_element(at, observe_operand(at, SECOND), observe_operand(at, FIRST));
        break;
    case ZEND_FETCH_OBJ_FUNC_ARG: observe_passing(at); ZEND_FALLTHROUGH;
    case PROPERTY_CASES: observe_property(at); break;
    case ZEND_FETCH_STATIC_PROP_FUNC_ARG: observe_passing(at); ZEND_FALLTHROUGH;
    case STATIC_PROPERTY_CASES: observe_static_property(at); break;
    case ZEND_FETCH_FUNC_ARG: observe_passing(at); ZEND_FALLTHROUGH;
    case ZEND_FETCH_R:
    case ZEND_FETCH_IS:
    case ZEND_ISSET_ISEMPTY_VAR: observe_global(at); break;
    case ZEND_FETCH_CLASS: observe_class_value(at); break;
    case ZEND_FETCH_CONSTANT: observe_answer(at, ASK_CONSTANT, NULL); break;
    case ZEND_FETCH_CLASS_CONSTANT: observe_class_constant(at); break;
    case ZEND_INIT_FCALL:
    case ZEND_INIT_FCALL_BY_NAME:
    case ZEND_INIT_NS_FCALL_BY_NAME: observe_function(at); break;
#ifdef ZEND_JMP_FRAMELESS
    case ZEND_JMP_FRAMELESS:
        observe(at, NAMES, request_answer(&(query){ASK_FUNCTION, at->opline, NULL, NULL}, NULL));
        break;
#endif
    case ZEND_ECHO:
        note(at, output_is_buffered() ? 0 : SAW_UNUSUAL);
        observe_operand(at, FIRST);
        break;
    case ZEND_FE_FETCH_R: observe_iteration(at); break;
    case ZEND_FE_FETCH_RW: observe_iteration_by_reference(at); break;
    case ZEND_RECV:
    case ZEND_RECV_INIT: observe_parameters(*at); break;
    case ZEND_NEW: observe_class_operand(at, opline->op1_type, opline->op1); break;
    case ZEND_INIT_STATIC_METHOD_CALL:
        observe_member_of(at, observe_class_operand(at, opline->op1_type, opline->op1), ASK_STATIC_METHOD);
        break;
    case ZEND_INIT_METHOD_CALL:
        (opline->op2_type == IS_CONST ? observe_method : observe_method_name)(at);
        break;
    case ZEND_COUNT: note(at, Z_TYPE_P(observe_operand(at, FIRST)) == IS_OBJECT ? SAW_OVERLOAD : 0); break;
    case ZEND_CLONE: observe_clone(at); break;
    case ZEND_INIT_USER_CALL:
    case ZEND_INIT_DYNAMIC_CALL: observe_callable(at); break;
    case ARGUMENT_CASES: observe_argument(at); break;
    case CALL_CASES: observe_callee(at); break;
    case ZEND_CHECK_UNDEF_ARGS:
        note(at, ZEND_CALL_INFO(at->frame->call) & ZEND_CALL_MAY_HAVE_UNDEF ? SAW_YES : SAW_NO);
        break;
    case ZEND_RETURN: observe_return(at); ZEND_FALLTHROUGH;
    case ZEND_INSTANCEOF: observe_operand(at, FIRST); break;
    case ZEND_ROPE_ADD:
    case ZEND_ROPE_END:
        observe_operand(at, SECOND);
        break;
        /* These have operands that are not values. */

    case ZEND_FAST_CALL:
    case ZEND_FAST_RET:
    case ZEND_DISCARD_EXCEPTION:
    case ZEND_END_SILENCE:
    case ZEND_ASSIGN_STATIC_PROP_REF:
    case ZEND_FETCH_STATIC_PROP_UNSET:
    case ZEND_UNSET_STATIC_PROP: break;
    default: observe_operand(at, FIRST); observe_operand(at, SECOND);
    }
}

static void observe_after(const step *at)
{
    const zend_op *opline = at->opline;
    zval *result = ZEND_CALL_VAR(at->frame, opline->result.var);
    switch (opline->opcode) {
    case ZEND_FETCH_CONSTANT:
    case ZEND_FETCH_CLASS_CONSTANT: observe_target(at, result); return;
    case ZEND_BIND_STATIC: observe_target(at, ZEND_CALL_VAR(at->frame, opline->op1.var)); return;
    case ZEND_ASSIGN_OP:
        if (opline->op1_type != IS_CV)
            return;
        result = ZEND_CALL_VAR(at->frame, opline->op1.var);
        ZVAL_DEREF(result);
        break;
    case ZEND_ADD:
    case ZEND_SUB:
    case ZEND_MUL:
    case ZEND_DIV: break;
    default: return;
    }
    note(at, Z_TYPE_P(result) == IS_DOUBLE ? SAW_FLOAT_RESULT : SAW_INTEGER_RESULT);
}

/* Returns false if the trace is to end. */
static bool record_before(const step *at)
{
    if (!pool_lock())
        return false;
    bool is_recorded = graft->record(at->owner->function, at->pc);
    if (is_recorded)
        observe_before(at);
    pool_unlock();
    return is_recorded;
}

static void record_after(const step *at)
{
    if (!pool_lock())
        return;
    observe_after(at);
    pool_unlock();
}

bool record_trace(void)
{
    static PER_THREAD uint32_t latest_trace;
    uint32_t trace = ++latest_trace;
    bool goes_on = true;
    record_is_wanted = false;
    for (uint32_t unseen = 0; goes_on && trace == latest_trace && unseen < MOST_UNSEEN_STEPS;) {
        step at = {.frame = EG(current_execute_data), .opline = EG(current_execute_data)->opline};
        if (at.opline->opcode != ZEND_HANDLE_EXCEPTION && !EG(exception))
            at.owner = unit_of(at.frame->func);
        unseen = at.owner ? 0 : unseen + 1;
        if (at.owner) {
            at.pc = at.opline - at.owner->opcodes;
            if (!record_before(&at))
                break;
        }
        /* What has code is known, and would only use the trace up. */
        goes_on = (at.owner && call_step_over(at.frame)) || vm_step();
        if (at.owner && goes_on && EG(current_execute_data) == at.frame && !EG(exception))
            record_after(&at);
    }
    if (trace == latest_trace)
        graft->record_end(engine);
    return goes_on;
}
