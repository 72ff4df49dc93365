/* What PHP's standard handlers do to find a member, for the cases in which that is all they do. */
#include "hosts/php/runtime/properties.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/strings.h"
#include "hosts/php/vm/layouts.h"
#include "hosts/php/vm/members.h"

#define LONGEST_NAME 127

typedef union name_buffer {
    zend_string string;
    char room[_ZSTR_STRUCT_SIZE(LONGEST_NAME)];
} name_buffer;

access_kind kind_of_access(uint8_t opcode)
{
    switch (opcode) {
    case ZEND_FETCH_OBJ_R:
    case ZEND_FETCH_OBJ_IS:
    case ZEND_FETCH_STATIC_PROP_R:
    case ZEND_FETCH_STATIC_PROP_IS: return READS;
    case ZEND_ISSET_ISEMPTY_PROP_OBJ:
    case ZEND_ISSET_ISEMPTY_STATIC_PROP: return TESTS;
    case ZEND_FETCH_OBJ_W:
    case ZEND_FETCH_OBJ_RW:
    case ZEND_FETCH_OBJ_UNSET:
    case ZEND_FETCH_STATIC_PROP_W:
    case ZEND_FETCH_STATIC_PROP_RW: return FETCHES;
    case ZEND_ASSIGN_OBJ:
    case ZEND_ASSIGN_STATIC_PROP: return ASSIGNS;
    default: return MODIFIES;
    }
}

static bool is_ordinary(const zend_object *object)
{
    return !is_lazy(object) && object->handlers == &std_object_handlers;
}

static zval *find_undeclared(const zend_object *object, zend_string *name, access_kind kind)
{
    const zend_array *table = object->properties;
    if (ZSTR_VAL(name)[0] == '\0' || (table && kind >= FETCHES && GC_REFCOUNT(table) > 1))
        return NULL;
    zval *found = table ? array_find_name(table, name) : &missing_element;
    if (found != &missing_element)
        return Z_TYPE_P(found) == IS_INDIRECT ? NULL : found;
    bool may_add = !object->ce->__set && (object->ce->ce_flags & ZEND_ACC_ALLOW_DYNAMIC_PROPERTIES);
    return (kind == TESTS && !object->ce->__isset) || (kind == ASSIGNS && may_add) ? found : NULL;
}

static bool has_hooks(const zend_property_info *property)
{
#if PHP_VERSION_ID >= 80400
    return property->hooks;
#else
    (void)property;
    return false;
#endif
}

zval *property_find(zend_object *object, zend_string *name, const zend_class_entry *scope, uint32_t kind)
{
    if (!is_ordinary(object))
        return NULL;
    const zend_class_entry *type = object->ce;
    const zval *declared = array_find_name(&type->properties_info, name);
    if (declared == &missing_element)
        return find_undeclared(object, name, kind);
    const zend_property_info *property = Z_PTR_P(declared);
    if ((property->flags & (ZEND_ACC_STATIC | ZEND_ACC_CHANGED)) || has_hooks(property))
        return NULL;
    if (!(property->flags & ZEND_ACC_PUBLIC) && !is_visible(property->flags, property->ce, scope)) {
        /* A parent's private property may have a dynamic namesake. */
        bool is_hidden = (property->flags & ZEND_ACC_PRIVATE) && property->ce == type;
        return kind == TESTS && is_hidden && !type->__isset ? &missing_element : NULL;
    }
    zval *slot = OBJ_PROP(object, property->offset);
    return Z_ISUNDEF_P(slot) || (kind >= FETCHES && ZEND_TYPE_IS_SET(property->type)) ? NULL : slot;
}

zval *property_add(zend_object *object, zend_string *name)
{
    if (!object->properties && object->ce->default_properties_count == 0)
        object->properties = array_new_hashed(0);
    return array_add_name(object->properties ? object->properties : zend_std_get_properties(object), name);
}

/* The keys of these tables are in lower case, as many names are already; those have their hash too. `name`
 * becomes the key. */
static zend_function *find_in(const HashTable *functions, zend_string **name, name_buffer *lower)
{
    const zval *listed = ZSTR_H(*name) ? array_find_name(functions, *name) : &missing_element;
    if (listed == &missing_element && ZSTR_LEN(*name) <= LONGEST_NAME) {
        string_lower_into(&lower->string, *name);
        listed = array_find_name(functions, *name = &lower->string);
    }
    return listed == &missing_element ? NULL : Z_FUNC_P(listed);
}

static zend_function *find_any_method(const zend_object *object, zend_string **name, name_buffer *lower)
{
    return object->handlers->get_method == zend_std_get_method
               ? find_in(&object->ce->function_table, name, lower)
               : NULL;
}

static bool is_same_in_any_scope(const zend_function *method)
{
    const uint32_t flags = ZEND_ACC_PUBLIC | ZEND_ACC_STATIC | ZEND_ACC_ABSTRACT | ZEND_ACC_CHANGED;
    return (method->common.fn_flags & flags) == ZEND_ACC_PUBLIC;
}

zend_function *method_find(const zend_object *object, zend_string *name, const zend_class_entry *scope)
{
    name_buffer lower;
    zend_function *method = find_any_method(object, &name, &lower);
    return !method || is_same_in_any_scope(method) ? method : find_object_method(object->ce, name, scope);
}

zend_function *method_find_in_pair(const zend_array *pair)
{
    if (!HT_IS_PACKED(pair) || pair->nNumUsed != 2 || Z_TYPE(pair->arPacked[0]) != IS_OBJECT ||
        Z_TYPE(pair->arPacked[1]) != IS_STRING)
        return NULL;
    name_buffer lower;
    zend_string *name = Z_STR(pair->arPacked[1]);
    zend_function *method = find_any_method(Z_OBJ(pair->arPacked[0]), &name, &lower);
    return method && is_same_in_any_scope(method) ? method : NULL;
}

zend_function *function_find(zend_string *name)
{
    name_buffer lower;
    return find_in(EG(function_table), &name, &lower);
}
