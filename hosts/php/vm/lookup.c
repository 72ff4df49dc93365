/* Silent name resolution, and the tables in which compiled code keeps its answers. */
#include "hosts/php/vm/lookup.h"

#include <Zend/zend_closures.h>

#define MAX_LOOKUP_BITS 12

static lookup *filled_tables;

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

bool is_ready_class(const zend_class_entry *type)
{
    if (type->ce_flags & ZEND_ACC_CONSTANTS_UPDATED)
        return true;
    const zend_class_mutable_data *data =
        ZEND_MAP_PTR(type->mutable_data) ? ZEND_MAP_PTR_GET_IMM(type->mutable_data) : NULL;
    return data && (data->ce_flags & ZEND_ACC_CONSTANTS_UPDATED);
}

static bool is_visible(uint32_t flags, const zend_class_entry *declarer, const zend_class_entry *scope)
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

static zend_function *find_object_method(const zend_class_entry *type, zend_string *lower_name,
                                         const zend_class_entry *scope)
{
    zend_function *found = zend_hash_find_ptr(&type->function_table, lower_name), *own = NULL;
    if (found && may_be_shadowed(found->common.fn_flags, type, scope))
        own = zend_hash_find_ptr(&scope->function_table, lower_name);
    if (own && own->common.scope == scope && (own->common.fn_flags & ZEND_ACC_PRIVATE))
        found = own;
    else
        found = find_method(type, lower_name, scope);
    return found && !(found->common.fn_flags & ZEND_ACC_STATIC) ? found : NULL;
}

/* The VM keeps whichever of a namespace's name and the global one it found first. With both, that
 * is unknown. */
static void *find_unqualified(const HashTable *table, const zval *qualified, const zval *global)
{
    void *inner = zend_hash_find_ptr(table, Z_STR_P(qualified));
    void *outer = global ? zend_hash_find_ptr(table, Z_STR_P(global)) : NULL;
    return inner && outer ? NULL : inner ? inner : outer;
}

static zend_function *find_function(const zend_op *opline)
{
    const zval *names = RT_CONSTANT(opline, opline->op2);
    return find_unqualified(EG(function_table), names + (opline->opcode != ZEND_INIT_FCALL),
                            opline->opcode == ZEND_INIT_NS_FCALL_BY_NAME ? names + 2 : NULL);
}

static zend_class_entry *find_class(zend_string *name)
{
    zend_class_entry *found = zend_hash_find_ptr_lc(EG(class_table), name);
    return found && (found->ce_flags & ZEND_ACC_LINKED) ? found : NULL;
}

/* The VM duplicates values that live outside the request's heap. */
static const zval *if_shareable(const zval *constant)
{
    bool is_persistent = Z_REFCOUNTED_P(constant) && Z_TYPE_P(constant) != IS_OBJECT &&
                         (GC_FLAGS(Z_COUNTED_P(constant)) & GC_PERSISTENT);
    return is_persistent || Z_TYPE_P(constant) == IS_CONSTANT_AST ? NULL : constant;
}

static const zval *find_constant(const zend_op *opline)
{
    const zval *names = RT_CONSTANT(opline, opline->op2);
    const zend_constant *found =
        find_unqualified(EG(zend_constants), names + 1,
                         opline->op1.num & IS_CONSTANT_UNQUALIFIED_IN_NAMESPACE ? names + 2 : NULL);
    return found && !(ZEND_CONSTANT_FLAGS(found) & CONST_DEPRECATED) ? if_shareable(&found->value) : NULL;
}

static const zval *find_class_constant(zend_class_entry *type, zend_string *name,
                                       const zend_class_entry *scope)
{
    bool is_backed_enum = (type->ce_flags & ZEND_ACC_ENUM) && type->enum_backing_type != IS_UNDEF;
    if ((type->ce_flags & ZEND_ACC_TRAIT) || (is_backed_enum && !is_ready_class(type)))
        return NULL;
    const zend_class_constant *found = zend_hash_find_ptr(CE_CONSTANTS_TABLE(type), name);
    if (!found || (ZEND_CLASS_CONST_FLAGS(found) & ZEND_ACC_DEPRECATED) ||
        !is_visible(ZEND_CLASS_CONST_FLAGS(found), found->ce, scope))
        return NULL;
    return if_shareable(&found->value);
}

static const zval *find_static_property(const zend_class_entry *type, zend_string *name,
                                        const zend_class_entry *scope)
{
    const zend_property_info *found = zend_hash_find_ptr(&type->properties_info, name);
    if (!found || !(found->flags & ZEND_ACC_STATIC) || !is_visible(found->flags, found->ce, scope) ||
        (type->ce_flags & ZEND_ACC_TRAIT) || !is_ready_class(type) || !CE_STATIC_MEMBERS(type))
        return NULL;
    zval *member = &CE_STATIC_MEMBERS(type)[found->offset];
    ZVAL_DEINDIRECT(member);
    return member;
}

static bool accepts(const zend_type *declared, const zend_class_entry *type, const zend_class_entry *scope)
{
    if (ZEND_TYPE_HAS_LIST(*declared)) {
        bool needs_all = ZEND_TYPE_IS_INTERSECTION(*declared);
        const zend_type_list *list = ZEND_TYPE_LIST(*declared);
        for (uint32_t i = 0; i < list->num_types; i++)
            if (accepts(&list->types[i], type, scope) != needs_all)
                return !needs_all;
        return needs_all;
    }
    if (!ZEND_TYPE_HAS_NAME(*declared))
        return false;
    zend_string *name = ZEND_TYPE_NAME(*declared);
    const zend_class_entry *wanted = zend_string_equals_literal_ci(name, "self") ? scope
                                     : zend_string_equals_literal_ci(name, "parent")
                                         ? (scope ? scope->parent : NULL)
                                         : find_class(name);
    return wanted && instanceof_function(type, wanted);
}

static bool accepts_argument(const zend_type *declared, const zend_class_entry *type,
                             const zend_class_entry *scope)
{
    return (type == zend_ce_closure && (ZEND_TYPE_FULL_MASK(*declared) & MAY_BE_CALLABLE)) ||
           accepts(declared, type, scope);
}

static zend_string *second_name(const zend_op *opline)
{
    return Z_STR_P(RT_CONSTANT(opline, opline->op2));
}

uintptr_t lookup_answer(question what, const unit *owner, const zend_op *opline, const void *subject,
                        zend_class_entry *type)
{
    const zend_property_info *property = subject;
    zend_class_entry *named = (zend_class_entry *)subject;
    switch (what) {
    case ASK_FUNCTION: return (uintptr_t)find_function(opline);
    case ASK_CLASS: return (uintptr_t)find_class((zend_string *)subject);
    case ASK_CONSTANT: return (uintptr_t)find_constant(opline);
    case ASK_CLASS_CONSTANT: return (uintptr_t)find_class_constant(named, second_name(opline), owner->scope);
    case ASK_STATIC_PROPERTY:
        return (uintptr_t)find_static_property(named, Z_STR_P(RT_CONSTANT(opline, opline->op1)),
                                               owner->scope);
    case ASK_METHOD:
        return (uintptr_t)find_object_method(type, Z_STR(RT_CONSTANT(opline, opline->op2)[1]), owner->scope);
    case ASK_PROPERTY:
    case ASK_UNTYPED_PROPERTY:
        property = find_property(type, second_name(opline), owner->scope);
        return property && (what == ASK_PROPERTY || !ZEND_TYPE_IS_SET(property->type)) ? property->offset : 0;
    case ASK_DECLARATION: return (uintptr_t)find_property(type, second_name(opline), owner->scope);
    case ASK_INSTANCE:
        named = named ? named : find_class(second_name(opline));
        return named && instanceof_function(type, named) ? IS_INSTANCE : IS_NO_INSTANCE;
    case ASK_ARGUMENT: return accepts_argument(subject, type, owner->scope);
    case ASK_ASSIGNED: return accepts(&property->type, type, property->ce);
    }
    return 0;
}

lookup *lookup_table(question what, unit *owner, const zend_op *opline, const void *subject)
{
    lookup *table = owner->lookups;
    while (table && (table->opline != opline || table->what != what || table->subject != subject))
        table = table->next;
    if (!table && (table = malloc(sizeof *table))) {
        *table = (lookup){.entries = table->first_entries,
                          .shift = 32 - FIRST_LOOKUP_BITS,
                          .next = owner->lookups,
                          .what = what,
                          .owner = owner,
                          .opline = opline,
                          .subject = subject};
        owner->lookups = table;
    }
    return table;
}

static uint32_t way_count(const lookup *table)
{
    return 1u << (32 - table->shift);
}

static void free_entries(lookup *table)
{
    if (table->entries != table->first_entries)
        free(table->entries);
}

/* The answers so far are dropped, and asked for again. */
static void grow(lookup *table)
{
    lookup_entry *larger = calloc((size_t)way_count(table) * 4, sizeof *larger);
    table->evictions = 0;
    if (!larger)
        return;
    free_entries(table);
    table->entries = larger;
    table->shift -= 2;
}

/* A class that is put out of its way moves next door, where compiled code does not look. */
uintptr_t lookup_fill(lookup *table, zend_class_entry *type)
{
    bool may_grow = way_count(table) < 1 << MAX_LOOKUP_BITS;
    if (may_grow && table->entries[lookup_way(table, type)].type && ++table->evictions > 2 * way_count(table))
        grow(table);
    uint32_t way = lookup_way(table, type);
    lookup_entry *own = &table->entries[way], *neighbour = &table->entries[way ^ 1];
    if (type && neighbour->type == type)
        return neighbour->answer;
    uintptr_t answer = lookup_answer(table->what, table->owner, table->opline, table->subject, type);
    if (!answer)
        return 0;
    if (own->type)
        *neighbour = *own;
    *own = (lookup_entry){type, answer};
    if (table->owner->is_lasting && !table->is_filled) {
        table->is_filled = true;
        table->next_filled = filled_tables;
        filled_tables = table;
    }
    return answer;
}

void lookups_clear(void)
{
    for (; filled_tables; filled_tables = filled_tables->next_filled) {
        filled_tables->is_filled = false;
        memset(filled_tables->entries, 0, way_count(filled_tables) * sizeof(lookup_entry));
    }
}

void lookups_free(unit *owner)
{
    if (owner->is_lasting)
        lookups_clear();
    while (owner->lookups) {
        lookup *old = owner->lookups;
        owner->lookups = old->next;
        free_entries(old);
        free(old);
    }
}
