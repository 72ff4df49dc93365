/* Frees values in the VM's own order, and stops just before anything that PHP code could notice: a
 * destructor, a weak reference, a resource or a run of the cycle collector. A container that is left half
 * freed has null where its released members were, and nothing else can see it. */
#include "hosts/php/runtime/release.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/strings.h"
#include "hosts/php/vm/heap.h"
#include "hosts/php/vm/layouts.h"
#include "hosts/php/vm/root_buffer.h"

#include <Zend/zend_closures.h>

static zend_never_inline uint32_t note_root_slowly(zend_refcounted *counted)
{
    if (root_buffer_is_full())
        return RELEASE_DEFERRED;
    gc_possible_root(counted);
    return RELEASED;
}

uint32_t release_note_root(zend_refcounted *counted)
{
    return root_buffer_add(counted) ? RELEASED : note_root_slowly(counted);
}

uint32_t release_copy(const zval *value)
{
    ZVAL_DEREF(value);
    return Z_COLLECTABLE_P(value) && GC_MAY_LEAK(Z_COUNTED_P(value)) ? release_note_root(Z_COUNTED_P(value))
                                                                     : RELEASED;
}

/* What an assignment to a reference is freeing. That may hold the reference, in which the VM would find the
 * new value. */
static PER_THREAD const zend_refcounted *replaced;

static uint32_t destroy(zend_refcounted *counted);

static zend_always_inline uint32_t release(zend_refcounted *counted)
{
    if (GC_REFCOUNT(counted) == 1)
        return destroy(counted);
    zend_refcounted *suspect = counted;
    if (GC_TYPE_INFO(counted) == GC_REFERENCE && Z_COLLECTABLE(((zend_reference *)counted)->val)) {
        suspect = Z_COUNTED(((zend_reference *)counted)->val);
        if (UNEXPECTED(suspect == replaced))
            return RELEASE_DEFERRED;
    }
    if (GC_MAY_LEAK(suspect) && release_note_root(suspect) != RELEASED)
        return RELEASE_DEFERRED;
    GC_DELREF(counted);
    return RELEASED;
}

static zend_always_inline uint32_t release_member(zval *member)
{
    if (!Z_REFCOUNTED_P(member))
        return RELEASED;
    uint32_t status = release(Z_COUNTED_P(member));
    if (status == RELEASED)
        ZVAL_NULL(member);
    return status;
}

static zend_always_inline uint32_t release_row(zval *element, const zval *end, size_t stride)
{
    for (; element < end; element = ZEND_HASH_NEXT_ELEMENT(element, stride)) {
        uint32_t status = release_member(element);
        if (status != RELEASED)
            return status;
    }
    return RELEASED;
}

static zend_always_inline uint32_t release_elements(zend_array *array)
{
    if (array->pDestructor != ZVAL_PTR_DTOR)
        return RELEASE_NEEDS_DESTRUCTOR;
    root_buffer_remove((zend_refcounted *)array);
    if (HT_IS_PACKED(array)) {
        zval *end = array->arPacked + array->nNumUsed;
        return release_row(skip_uncounted(array->arPacked, end), end, sizeof(zval));
    }
    return release_row(&array->arData->val, &array->arData[array->nNumUsed].val, sizeof(Bucket));
}

/* Its elements are released, and it is no root. */
static zend_always_inline void free_array(zend_array *array)
{
    if (!HT_HAS_STATIC_KEYS_ONLY(array) || HT_HAS_ITERATORS(array)) {
        GC_DELREF(array);
        zend_array_destroy(array);
        return;
    }
    if (HT_IS_PACKED(array) && array->nTableSize == HT_MIN_SIZE)
        heap_free((char *)array->arPacked - HT_HASH_SIZE(HT_MIN_MASK), SMALLEST_LIST_BYTES);
    else if (HT_IS_INITIALIZED(array))
        heap_free(HT_GET_DATA_ADDR(array), HT_IS_PACKED(array) ? HT_PACKED_SIZE(array) : HT_SIZE(array));
    heap_free(array, sizeof *array);
}

void release_emptied_array(zend_array *array)
{
    free_array(array);
}

static zend_never_inline uint32_t destroy_array(zend_array *array)
{
    uint32_t status = release_elements(array);
    if (status == RELEASED)
        free_array(array);
    return status;
}

static zend_always_inline void free_object(zend_object *object, size_t size)
{
    zend_objects_store *store = &EG(objects_store);
    SET_OBJ_BUCKET_NUMBER(store->object_buckets[object->handle], store->free_list_head);
    store->free_list_head = (int)object->handle;
    root_buffer_remove((zend_refcounted *)object);
    heap_free(object, size);
}

/* NULL if it has none of its own. */
static zend_array *bound_variables(const zend_function *function)
{
    bool owns_them =
        function->type == ZEND_USER_FUNCTION && !(function->common.fn_flags & ZEND_ACC_FAKE_CLOSURE);
    return owns_them ? ZEND_MAP_PTR(function->op_array.static_variables_ptr) : NULL;
}

/* What it has bound is released. */
static void free_closure(zend_object *closure)
{
    zend_op_array *body = &closure_function(closure)->op_array;
    bool is_plain = CLOSURES_ARE_KNOWN && body->type == ZEND_USER_FUNCTION && !closure->properties &&
                    !(body->fn_flags & (ZEND_ACC_FAKE_CLOSURE | ZEND_ACC_HEAP_RT_CACHE)) &&
                    (!body->refcount || *body->refcount > 1);
    if (!is_plain || body->num_dynamic_func_defs) {
        OBJ_RELEASE(closure);
        return;
    }
    if (body->static_variables)
        free_array(body->static_variables);
    zend_string_release(body->function_name);
    if (body->refcount)
        --*body->refcount;
    free_object(closure, sizeof(closure_layout));
}

static zend_never_inline uint32_t destroy_closure(zend_object *closure)
{
    zend_array *variables = bound_variables(closure_function(closure));
    uint32_t status = variables ? release_elements(variables) : RELEASED;
    if (status == RELEASED)
        status = release_member(&((closure_layout *)closure)->bound_object);
    if (status == RELEASED)
        free_closure(closure);
    return status;
}

static zend_always_inline uint32_t release_property(zval *property)
{
    if (!Z_REFCOUNTED_P(property))
        return RELEASED;
    return Z_ISREF_P(property) && ZEND_REF_HAS_TYPE_SOURCES(Z_REF_P(property)) ? RELEASE_NEEDS_DESTRUCTOR
                                                                               : release_member(property);
}

static uint32_t release_properties(zend_object *object)
{
    uint32_t status = object->properties && GC_REFCOUNT(object->properties) == 1
                          ? release_elements(object->properties)
                          : RELEASED;
    zval *end = object->properties_table + object->ce->default_properties_count;
    for (zval *property = object->properties_table; property < end && status == RELEASED; property++)
        status = release_property(property);
    return status;
}

static zend_always_inline bool has_observers(const zend_object *object)
{
    return is_lazy(object) || (GC_FLAGS(object) & (IS_OBJ_WEAKLY_REFERENCED | IS_OBJ_FREE_CALLED)) ||
           object->ce->destructor;
}

bool release_would_be_noticed(const zend_object *object)
{
    const zend_object_handlers *handlers = object->handlers;
    return has_observers(object) ||
           (object->ce != zend_ce_closure && (handlers->free_obj != zend_object_std_dtor ||
                                              handlers->dtor_obj != zend_objects_destroy_object));
}

static zend_never_inline uint32_t destroy_any_object(zend_object *object)
{
    const zend_class_entry *type = object->ce;
    const zend_object_handlers *handlers = object->handlers;
    if (release_would_be_noticed(object))
        return RELEASE_NEEDS_DESTRUCTOR;
    if (type == zend_ce_closure)
        return destroy_closure(object);

    uint32_t status = release_properties(object);
    if (status != RELEASED)
        return status;
    zend_array *table = object->properties;
    if ((type->ce_flags & ZEND_ACC_USE_GUARDS) || (table && GC_REFCOUNT(table) > 1) ||
        handlers != &std_object_handlers || type->create_object) {
        OBJ_RELEASE(object);
        return RELEASED;
    }
    if (table)
        free_array(table);
    free_object(object, (size_t)OBJ_PROP_TO_OFFSET(type->default_properties_count));
    return RELEASED;
}

static zend_never_inline uint32_t destroy_object(zend_object *object)
{
    const zend_class_entry *type = object->ce;
    bool is_plain = object->handlers == &std_object_handlers && !object->properties && !type->create_object &&
                    !(type->ce_flags & ZEND_ACC_USE_GUARDS) && !has_observers(object);
    if (!is_plain)
        return destroy_any_object(object);
    size_t size = OBJ_PROP_TO_OFFSET(type->default_properties_count);
    zval *end = (zval *)((char *)object + size);
    for (zval *property = object->properties_table; property < end; property++) {
        uint32_t status = release_property(property);
        if (status != RELEASED)
            return status;
    }
    free_object(object, size);
    return RELEASED;
}

static zend_never_inline uint32_t destroy_reference(zend_reference *reference)
{
    uint32_t status = release_member(&reference->val);
    if (status == RELEASED)
        heap_free(reference, sizeof *reference);
    return status;
}

static uint32_t destroy(zend_refcounted *counted)
{
    if (GC_TYPE(counted) == IS_STRING) {
        string_free((zend_string *)counted);
        return RELEASED;
    }
    if (UNEXPECTED(!stack_has_room()))
        return RELEASE_DEFERRED;
    switch (GC_TYPE(counted)) {
    case IS_ARRAY: return destroy_array((zend_array *)counted);
    case IS_OBJECT: return destroy_object((zend_object *)counted);
    case IS_REFERENCE: return destroy_reference((zend_reference *)counted);
    default: return RELEASE_NEEDS_DESTRUCTOR;
    }
}

uint32_t release_value(zend_refcounted *counted)
{
    return release(counted);
}

uint32_t release_referent(zend_refcounted *counted)
{
    replaced = counted;
    uint32_t status = release(counted);
    replaced = NULL;
    return status;
}

uint32_t release_variables(zval *first, uint32_t count, const zval *kept)
{
    for (zval *variable = first; variable < first + count; variable++) {
        uint32_t status = variable != kept  ? release_member(variable)
                          : Z_ISREF_P(kept) ? release_copy(kept)
                                            : RELEASED;
        if (status != RELEASED)
            return status;
    }
    return RELEASED;
}
