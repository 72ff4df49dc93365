/* Members, visibility and declared types. */
#include "hosts/php/vm/members.h"

#include <Zend/zend_closures.h>

/* A request's state is out of reach from here on. */
#pragma GCC poison executor_globals compiler_globals executor_globals_offset compiler_globals_offset

bool is_plain_class(const zend_class_entry *type)
{
    if (type->ce_flags & ZEND_ACC_ENUM)
        return true;
#if PHP_VERSION_ID >= 80300
    if (type->default_object_handlers != &std_object_handlers)
        return false;
#endif
    return !type->create_object;
}

bool is_persistent_class(const zend_class_entry *type)
{
    if (type->type == ZEND_INTERNAL_CLASS)
        return !type->info.internal.module || type->info.internal.module->type == MODULE_PERSISTENT;
    return type->ce_flags & ZEND_ACC_IMMUTABLE;
}

bool is_visible(uint32_t flags, const zend_class_entry *declarer, const zend_class_entry *scope)
{
    if ((flags & ZEND_ACC_PUBLIC) || declarer == scope)
        return true;
    return (flags & ZEND_ACC_PROTECTED) && scope &&
           (instanceof_function(declarer, scope) || instanceof_function(scope, declarer));
}

/* Code sees a private member of its own class, even in an object whose class declares another of
 * that name. */
static bool may_be_shadowed(uint32_t flags, const zend_class_entry *type, const zend_class_entry *scope)
{
    return (flags & ZEND_ACC_CHANGED) && scope && instanceof_function(type, scope);
}

const zend_property_info *find_property(const zend_class_entry *type, zend_string *name,
                                        const zend_class_entry *scope)
{
    const zend_property_info *found = zend_hash_find_ptr(&type->properties_info, name);
    if (!found || !is_plain_class(type))
        return NULL;
    if (may_be_shadowed(found->flags, type, scope)) {
        const zend_property_info *own = zend_hash_find_ptr(&scope->properties_info, name);
        if (own && own->ce == scope && (own->flags & ZEND_ACC_PRIVATE))
            found = own;
    }
#if PHP_VERSION_ID >= 80400
    if (found->hooks)
        return NULL;
#endif
    return is_visible(found->flags, found->ce, scope) && !(found->flags & ZEND_ACC_STATIC) ? found : NULL;
}

bool is_dynamic_property(const zend_class_entry *type, zend_string *name)
{
    return is_plain_class(type) && !zend_hash_exists(&type->properties_info, name) &&
           (isalpha((unsigned char)ZSTR_VAL(name)[0]) || ZSTR_VAL(name)[0] == '_');
}

zend_function *find_method(const zend_class_entry *type, zend_string *lower_name,
                           const zend_class_entry *scope)
{
    zend_function *found = zend_hash_find_ptr(&type->function_table, lower_name);
    if (!found || (found->common.fn_flags & ZEND_ACC_ABSTRACT))
        return NULL;
    const zend_class_entry *declarer = found->common.fn_flags & ZEND_ACC_PROTECTED
                                           ? zend_get_function_root_class(found)
                                           : found->common.scope;
    return is_visible(found->common.fn_flags, declarer, scope) ? found : NULL;
}

const zval *fixed_class_constant(const zend_class_entry *type, zend_string *name,
                                 const zend_class_entry *scope)
{
    const zend_class_constant *found = zend_hash_find_ptr(&type->constants_table, name);
    if (!found || (type->ce_flags & (ZEND_ACC_TRAIT | ZEND_ACC_ENUM)) ||
        (ZEND_CLASS_CONST_FLAGS(found) & ZEND_ACC_DEPRECATED) ||
        !is_visible(ZEND_CLASS_CONST_FLAGS(found), found->ce, scope))
        return NULL;
    return Z_TYPE(found->value) == IS_CONSTANT_AST || Z_REFCOUNTED(found->value) ? NULL : &found->value;
}

static zend_function *find_through_object(const zend_class_entry *type, zend_string *lower_name,
                                          const zend_class_entry *scope)
{
    zend_function *found = zend_hash_find_ptr(&type->function_table, lower_name), *own = NULL;
    if (found && may_be_shadowed(found->common.fn_flags, type, scope))
        own = zend_hash_find_ptr(&scope->function_table, lower_name);
    bool is_shadowed = own && own->common.scope == scope && (own->common.fn_flags & ZEND_ACC_PRIVATE);
    return is_shadowed ? own : find_method(type, lower_name, scope);
}

static zend_function *if_static(zend_function *method)
{
    return method && (method->common.fn_flags & ZEND_ACC_STATIC) ? method : NULL;
}

zend_function *find_object_method(const zend_class_entry *type, zend_string *lower_name,
                                  const zend_class_entry *scope)
{
    zend_function *found = find_through_object(type, lower_name, scope);
    return if_static(found) ? NULL : found;
}

static zend_function *find_static_method(const zend_class_entry *type, zend_string *lower_name,
                                         const zend_class_entry *scope)
{
    bool is_unusual = type->get_static_method || (type->ce_flags & ZEND_ACC_TRAIT);
    return is_unusual ? NULL : if_static(find_method(type, lower_name, scope));
}

static const zend_class_entry *ancestor_named(const zend_class_entry *type, zend_string *name)
{
    for (uint32_t i = 0; i < type->num_interfaces; i++)
        if (zend_string_equals_ci(type->interfaces[i]->name, name))
            return type->interfaces[i];
    while (type && !zend_string_equals_ci(type->name, name))
        type = type->parent;
    return type;
}

const zend_op *find_catch(const zend_op *first, const zend_class_entry *type)
{
    for (const zend_op *catcher = first;; catcher = OP_JMP_ADDR(catcher, catcher->op2)) {
        if (ancestor_named(type, Z_STR_P(RT_CONSTANT(catcher, catcher->op1))))
            return catcher;
        if (catcher->extended_value & ZEND_LAST_CATCH)
            return NULL;
    }
}

static bool accepts(class_finder *find, const zend_type *declared, const zend_class_entry *type,
                    const zend_class_entry *scope)
{
    if (ZEND_TYPE_HAS_LIST(*declared)) {
        bool needs_all = ZEND_TYPE_IS_INTERSECTION(*declared);
        const zend_type_list *list = ZEND_TYPE_LIST(*declared);
        for (uint32_t i = 0; i < list->num_types; i++)
            if (accepts(find, &list->types[i], type, scope) != needs_all)
                return !needs_all;
        return needs_all;
    }
    if (!ZEND_TYPE_HAS_NAME(*declared))
        return false;
    zend_string *name = ZEND_TYPE_NAME(*declared);
    const zend_class_entry *wanted = zend_string_equals_literal_ci(name, "self") ? scope
                                     : zend_string_equals_literal_ci(name, "parent")
                                         ? (scope ? scope->parent : NULL)
                                         : find(type, name);
    return wanted && instanceof_function(type, wanted);
}

uintptr_t class_answer_by(class_finder *find, const query *asked, const zend_class_entry *type)
{
    const zval *names = RT_CONSTANT(asked->opline, asked->opline->op2);
    const zend_property_info *property = asked->subject;
    const zend_class_entry *named = asked->subject;
    const zend_type *declared = asked->subject;
    switch (asked->what) {
    case ASK_METHOD: return (uintptr_t)find_object_method(type, Z_STR(names[1]), asked->scope);
    case ASK_STATIC_METHOD: return (uintptr_t)find_static_method(type, Z_STR(names[1]), asked->scope);
    case ASK_STATIC_ON_OBJECT:
        return is_plain_class(type)
                   ? (uintptr_t)if_static(find_through_object(type, Z_STR(names[1]), asked->scope))
                   : 0;
    case ASK_FIXED_CONSTANT: return (uintptr_t)fixed_class_constant(type, Z_STR(names[0]), asked->scope);
    case ASK_PROPERTY:
    case ASK_UNTYPED_PROPERTY:
        property = find_property(type, Z_STR(names[0]), asked->scope);
        return property && (asked->what == ASK_PROPERTY || !ZEND_TYPE_IS_SET(property->type))
                   ? property->offset
                   : 0;
    case ASK_DECLARATION: return (uintptr_t)find_property(type, Z_STR(names[0]), asked->scope);
    case ASK_INSTANCE:
        named = named ? named : find(type, Z_STR(names[1]));
        return !named ? 0 : instanceof_function(type, named) ? IS_INSTANCE : IS_NO_INSTANCE;
    case ASK_ARGUMENT:
        return (type == zend_ce_closure && (ZEND_TYPE_FULL_MASK(*declared) & MAY_BE_CALLABLE)) ||
               accepts(find, declared, type, asked->scope);
    case ASK_ASSIGNED: return accepts(find, &property->type, type, property->ce);
    default: return 0;
    }
}

uintptr_t class_answer(const query *asked, const zend_class_entry *type)
{
    return class_answer_by(ancestor_named, asked, type);
}
