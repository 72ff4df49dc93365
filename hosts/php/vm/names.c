/* Silent name resolution in the request's tables. */
#include "hosts/php/vm/names.h"
#include "hosts/php/vm/originals.h"

/* A profile may name a class that only other workers have loaded, whose pointers lie beyond this one's table.
 */
static bool is_mapped(const void *map_pointer)
{
    uintptr_t at = (uintptr_t)CG(map_ptr_base) + (uintptr_t)map_pointer;
    size_t count = CG(map_ptr_last);
#if PHP_VERSION_ID >= 80400
    count += zend_map_ptr_static_size;
#endif
    return !((uintptr_t)map_pointer & 1) || at < (uintptr_t)CG(map_ptr_real_base) + count * sizeof(void *);
}

static bool is_mapped_class(const zend_class_entry *type)
{
    return is_mapped(ZEND_MAP_PTR(type->mutable_data)) && is_mapped(ZEND_MAP_PTR(type->static_members_table));
}

bool is_ready_class(const zend_class_entry *type)
{
    if (!is_mapped_class(type))
        return false;
    if (type->ce_flags & ZEND_ACC_CONSTANTS_UPDATED)
        return true;
    const zend_class_mutable_data *data =
        ZEND_MAP_PTR(type->mutable_data) ? ZEND_MAP_PTR_GET_IMM(type->mutable_data) : NULL;
    return data && (data->ce_flags & ZEND_ACC_CONSTANTS_UPDATED);
}

/* The VM keeps whichever of a namespace's name and the global one it found first. With both, that
 * is unknown. */
static void *find_unqualified(const HashTable *table, const zval *qualified, const zval *global)
{
    void *inner = zend_hash_find_ptr(table, Z_STR_P(qualified));
    void *outer = global ? zend_hash_find_ptr(table, Z_STR_P(global)) : NULL;
    return inner && outer ? NULL : inner ? inner : outer;
}

static bool is_frameless_test(const zend_op *opline)
{
#ifdef ZEND_JMP_FRAMELESS
    return opline->opcode == ZEND_JMP_FRAMELESS;
#else
    (void)opline;
    return false;
#endif
}

static const void *find_function(const zend_op *opline, const zend_function *built_in)
{
    if (is_frameless_test(opline))
        return zend_hash_exists(EG(function_table), Z_STR_P(RT_CONSTANT(opline, opline->op1))) ? NULL
                                                                                               : opline;
    const zval *names = RT_CONSTANT(opline, opline->op2);
    if (built_in)
        return zend_hash_exists(EG(function_table), Z_STR(names[1])) ? NULL : built_in;
    return original_of(find_unqualified(EG(function_table), names + (opline->opcode != ZEND_INIT_FCALL),
                                        opline->opcode == ZEND_INIT_NS_FCALL_BY_NAME ? names + 2 : NULL));
}

static zend_class_entry *if_linked(zend_class_entry *found)
{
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
    if (!is_mapped_class(type) || (type->ce_flags & ZEND_ACC_TRAIT) ||
        (is_backed_enum && !is_ready_class(type)))
        return NULL;
    const zend_class_constant *found = zend_hash_find_ptr(CE_CONSTANTS_TABLE(type), name);
    if (!found || (ZEND_CLASS_CONST_FLAGS(found) & ZEND_ACC_DEPRECATED) ||
        !is_visible(ZEND_CLASS_CONST_FLAGS(found), found->ce, scope))
        return NULL;
    return if_shareable(&found->value);
}

/* No request can declare the name of a constant of PHP's own. */
static const zval *built_in_constant(zend_string *name)
{
    const zend_constant *found = zend_hash_find_ptr(EG(zend_constants), name);
    bool is_fixed =
        found && (ZEND_CONSTANT_FLAGS(found) & (CONST_PERSISTENT | CONST_DEPRECATED | CONST_NO_FILE_CACHE)) ==
                     CONST_PERSISTENT;
    return is_fixed && Z_TYPE(found->value) <= IS_DOUBLE ? &found->value : NULL;
}

const zval *fixed_default(const zend_op *parameter, const zend_class_entry *scope)
{
    const zval *given = parameter->opcode == ZEND_RECV_INIT ? RT_CONSTANT(parameter, parameter->op2) : NULL;
    if (!given || Z_TYPE_P(given) != IS_CONSTANT_AST)
        return given;
    zend_ast *expression = Z_ASTVAL_P(given);
    if (expression->kind == ZEND_AST_CONSTANT)
        return built_in_constant(zend_ast_get_constant_name(expression));
    if (expression->kind != ZEND_AST_CLASS_CONST || !scope || expression->child[0]->kind != ZEND_AST_ZVAL ||
        expression->child[1]->kind != ZEND_AST_ZVAL)
        return NULL;
    const zval *holder = zend_ast_get_zval(expression->child[0]),
               *name = zend_ast_get_zval(expression->child[1]);
    bool is_own = Z_TYPE_P(holder) == IS_STRING && Z_TYPE_P(name) == IS_STRING &&
                  zend_string_equals_literal_ci(Z_STR_P(holder), "self");
    return is_own ? fixed_class_constant(scope, Z_STR_P(name), scope) : NULL;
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

static const zend_class_entry *loaded_class(const zend_class_entry *asked_of, zend_string *name)
{
    (void)asked_of;
    return if_linked(zend_hash_find_ptr_lc(EG(class_table), name));
}

uintptr_t request_answer(const query *asked, const zend_class_entry *type)
{
    const zend_op *opline = asked->opline;
    bool is_static_property = asked->what == ASK_STATIC_PROPERTY || asked->what == ASK_STATIC_MEMBER;
    const zval *names = RT_CONSTANT(opline, is_static_property ? opline->op1 : opline->op2);
    zend_class_entry *holder = (zend_class_entry *)asked->subject;
    switch (asked->what) {
    case ASK_FUNCTION: return (uintptr_t)find_function(opline, asked->subject);
    case ASK_CLASS:
        return (uintptr_t)if_linked(zend_hash_find_ptr(EG(class_table), (zend_string *)asked->subject));
    case ASK_CONSTANT: return (uintptr_t)find_constant(opline);
    case ASK_CLASS_CONSTANT: return (uintptr_t)find_class_constant(holder, Z_STR_P(names), asked->scope);
    case ASK_STATIC_PROPERTY: return (uintptr_t)find_static_property(holder, Z_STR_P(names), asked->scope);
    case ASK_STATIC_MEMBER: return (uintptr_t)find_static_property(type, Z_STR_P(names), asked->scope);
    case ASK_INSTANCE:
        /* This is asked anew each time while the class is not loaded, so that case must be quick. */
        if (!holder && !zend_hash_exists(EG(class_table), Z_STR(names[1])))
            return 0;
        ZEND_FALLTHROUGH;
    default: return class_answer_by(loaded_class, asked, type);
    }
}

bool name_may_fall_back(const query *asked)
{
    return asked->what == ASK_FUNCTION
               ? asked->opline->opcode == ZEND_INIT_NS_FCALL_BY_NAME || is_frameless_test(asked->opline)
               : asked->what == ASK_CONSTANT &&
                     (asked->opline->op1.num & IS_CONSTANT_UNQUALIFIED_IN_NAMESPACE);
}

void name_keep_in_vm(const query *asked, zend_op_array *running, uintptr_t answer)
{
    zend_init_func_run_time_cache(running);
    char *cache = (char *)RUN_TIME_CACHE(running);
#ifdef ZEND_JMP_FRAMELESS
    if (is_frameless_test(asked->opline)) {
        *(uintptr_t *)(cache + asked->opline->extended_value) = ZEND_JMP_FL_HIT;
        return;
    }
#endif
    zend_function *function = asked->what == ASK_FUNCTION ? (zend_function *)answer : NULL;
    if (function && function->type == ZEND_USER_FUNCTION)
        zend_init_func_run_time_cache(&function->op_array);
    if (function)
        *(zend_function **)(cache + asked->opline->result.num) = function;
    else
        *(zend_constant **)(cache + asked->opline->extended_value) =
            (zend_constant *)(answer - offsetof(zend_constant, value));
}
