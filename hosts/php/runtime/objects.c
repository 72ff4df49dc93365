/* Allocation of objects. */
#include "hosts/php/runtime/objects.h"

#include <Zend/zend_closures.h>

object_allocator *object_allocator_for(size_t size)
{
#define IF_IT_FITS(number, bin_size, elements, pages, unused, unused_too) \
    if (size <= (bin_size))                                               \
        return _emalloc_##bin_size;
    ZEND_MM_BINS_INFO(IF_IT_FITS, , )
    return NULL;
}

zend_object *object_allocate(zend_class_entry *type, object_allocator *allocate)
{
    zend_object *object = allocate();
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

zend_object *object_new_closure(zend_function *defined, zend_class_entry *scope,
                                zend_class_entry *called_scope, zend_object *object)
{
    zval closure, bound;
    ZVAL_OBJ(&bound, object);
    zend_create_closure(&closure, defined, scope, called_scope, object ? &bound : NULL);
    return Z_OBJ(closure);
}

zend_class_entry *object_find_class(zend_string *name)
{
    return zend_lookup_class_ex(name, NULL, ZEND_FETCH_CLASS_NO_AUTOLOAD);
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
