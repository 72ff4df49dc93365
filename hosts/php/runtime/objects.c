/* Allocation of objects. */
#include "hosts/php/runtime/objects.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/vm/heap.h"
#include "hosts/php/vm/layouts.h"
#include "hosts/php/vm/names.h"

#include <Zend/zend_closures.h>

static zend_always_inline zend_object *allocate(zend_class_entry *type, size_t size)
{
    zend_object *object = heap_allocate(size);
    zend_objects_store *store = &EG(objects_store);
    *(zend_refcounted_h *)object = (zend_refcounted_h){1, {GC_OBJECT}};
#if PHP_VERSION_ID >= 80400
    object->extra_flags = 0;
#endif
    object->ce = type;
    object->handlers = &std_object_handlers;
    object->properties = NULL;
    if (store->free_list_head == -1 || (EG(flags) & EG_FLAGS_OBJECT_STORE_NO_REUSE)) {
        zend_objects_store_put(object);
        return object;
    }
    object->handle = (uint32_t)store->free_list_head;
    store->free_list_head = (int)GET_OBJ_BUCKET_NUMBER(store->object_buckets[object->handle]);
    store->object_buckets[object->handle] = object;
    return object;
}

zend_object *object_allocate(zend_class_entry *type, size_t size)
{
    return allocate(type, size);
}

static zend_always_inline zend_object *make_from(zend_class_entry *type, const zval *properties)
{
    zend_object *object = allocate(type, sizeof *object + zend_object_properties_size(type));
    zval *property = object->properties_table;
    for (const zval *end = property + type->default_properties_count; property < end;
         property++, properties++) {
        ZVAL_COPY(property, properties);
        Z_PROP_FLAG_P(property) = Z_PROP_FLAG_P(properties);
    }
    if (type->ce_flags & ZEND_ACC_USE_GUARDS)
        *property = (zval){0};
    return object;
}

zend_object *object_new(zend_class_entry *type)
{
    return make_from(type, CE_DEFAULT_PROPERTIES_TABLE(type));
}

uint32_t object_has_defaults(const zend_class_entry *type)
{
    return is_ready_class(type);
}

uint32_t object_clones_plainly(const zend_object *object)
{
    if (object->handlers != &std_object_handlers || object->ce->clone || object->properties ||
        is_lazy(object))
        return false;
    const zval *end = object->properties_table + object->ce->default_properties_count;
    for (const zval *property = object->properties_table; property < end; property++)
        if (Z_ISREF_P(property))
            return false;
    return true;
}

zend_object *object_clone(const zend_object *original)
{
    return make_from(original->ce, original->properties_table);
}

/* What PHP does for a closure that can share its definition's cache. */
static zend_object *copy_closure(const zend_function *defined, void *cache, zend_class_entry *called_scope,
                                 zend_object *object)
{
    closure_layout *closure = (closure_layout *)allocate(zend_ce_closure, sizeof *closure);
    zend_op_array *body = &closure->function.op_array;
    *body = defined->op_array;
    body->fn_flags =
        (body->fn_flags & ~ZEND_ACC_IMMUTABLE) | ZEND_ACC_CLOSURE | (body->scope ? ZEND_ACC_PUBLIC : 0);
    zend_string_addref(body->function_name);
    if (body->refcount)
        ++*body->refcount;
    ZEND_MAP_PTR_INIT(body->run_time_cache, cache);
    closure->called_scope = called_scope;
    closure->wrapped_handler = NULL;
    ZVAL_UNDEF(&closure->bound_object);
    if (object)
        ZVAL_OBJ_COPY(&closure->bound_object, object);
    return &closure->object;
}

zend_object *object_new_closure(zend_function *defined, zend_class_entry *scope,
                                zend_class_entry *called_scope, zend_object *object)
{
    static PER_THREAD const zend_object_handlers *handlers;
    void *cache = CLOSURES_ARE_KNOWN && handlers ? RUN_TIME_CACHE(&defined->op_array) : NULL;
    if (!cache || defined->common.scope != scope || (object && !scope) ||
        (defined->common.fn_flags & ZEND_ACC_HEAP_RT_CACHE)) {
        zval closure, bound;
        ZVAL_OBJ(&bound, object);
        zend_create_closure(&closure, defined, scope, called_scope, object ? &bound : NULL);
        handlers = Z_OBJ_HT(closure);
        return Z_OBJ(closure);
    }
    HashTable *variables =
        defined->op_array.static_variables ? array_copy(defined->op_array.static_variables) : NULL;
    zend_object *closure = copy_closure(defined, cache, called_scope, object);
    closure->handlers = handlers;
    closure_function(closure)->op_array.static_variables = variables;
    ZEND_MAP_PTR_INIT(closure_function(closure)->op_array.static_variables_ptr, variables);
    return closure;
}

zend_class_entry *object_find_class(zend_string *name)
{
    return zend_lookup_class_ex(name, NULL, ZEND_FETCH_CLASS_NO_AUTOLOAD);
}

uint32_t object_is_subtype(const zend_class_entry *type, const zend_class_entry *wanted)
{
    return wanted && instanceof_function(type, wanted);
}

uint32_t object_is_caught_sooner(const zend_op *first, const zend_op *catcher, const zend_object *exception)
{
    for (const zend_op *earlier = first; earlier != catcher; earlier = OP_JMP_ADDR(earlier, earlier->op2)) {
        const zend_class_entry *named =
            zend_hash_find_ptr(EG(class_table), Z_STR(RT_CONSTANT(earlier, earlier->op1)[1]));
        if (named && instanceof_function(exception->ce, named))
            return 1;
    }
    return 0;
}
