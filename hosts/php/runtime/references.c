/* Making and binding references. */
#include "hosts/php/runtime/references.h"

#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/release.h"
#include "hosts/php/vm/heap.h"

static zend_always_inline zend_reference *make_reference(zval *value)
{
    if (Z_ISUNDEF_P(value))
        ZVAL_NULL(value);
    if (Z_ISREF_P(value))
        return Z_REF_P(value);
    zend_reference *reference = heap_allocate(sizeof *reference);
    reference->gc = (zend_refcounted_h){1, {GC_REFERENCE}};
    ZVAL_COPY_VALUE(&reference->val, value);
    reference->sources.ptr = NULL;
    ZVAL_REF(value, reference);
    return reference;
}

zend_reference *reference_share(zval *value)
{
    zend_reference *reference = make_reference(value);
    GC_ADDREF(reference);
    return reference;
}

void reference_unwrap(zend_reference *reference)
{
    if (GC_DELREF(reference) == 0)
        efree_size(reference, sizeof *reference);
    else
        Z_TRY_ADDREF(reference->val);
}

static bool frees_a_container(const zval *released)
{
    if (Z_REFCOUNT_P(released) > 1)
        return false;
    ZVAL_DEREF(released);
    return Z_COLLECTABLE_P(released);
}

uint32_t reference_bind(zval *target, zval *source, uint32_t is_source_safe)
{
    if (target == source && Z_ISREF_P(source))
        return RELEASED;
    /* Once that is a reference, the interpreter would not tell the collector of it. */
    if (target == source && release_copy(source) != RELEASED)
        return RELEASE_DEFERRED;
    zend_reference *reference = make_reference(source);
    if (Z_REFCOUNTED_P(target)) {
        if (Z_COUNTED_P(target) == (zend_refcounted *)reference)
            return release_copy(target);
        uint32_t status = !is_source_safe && frees_a_container(target) ? RELEASE_NEEDS_DESTRUCTOR
                                                                       : release_value(Z_COUNTED_P(target));
        if (status != RELEASED)
            return status;
    }
    GC_ADDREF(reference);
    ZVAL_REF(target, reference);
    return RELEASED;
}

zend_reference *reference_to_static(zend_op_array *running, uint32_t offset)
{
    HashTable *table = ZEND_MAP_PTR_GET(running->static_variables_ptr);
    if (!table) {
        table = zend_array_dup(running->static_variables);
        ZEND_MAP_PTR_SET(running->static_variables_ptr, table);
    }
    zval *variable = (zval *)((char *)table->arData + offset);
    return Z_TYPE_P(variable) == IS_CONSTANT_AST ? NULL : make_reference(variable);
}

zend_reference *reference_to_global(zend_string *name, zend_ulong hash)
{
    zval *variable = array_find_literal(&EG(symbol_table), name, hash);
    if (variable == &missing_element)
        variable = zend_hash_add_new(&EG(symbol_table), name, &EG(uninitialized_zval));
    ZVAL_DEINDIRECT(variable);
    return make_reference(variable);
}

zval *global_find(zend_string *name)
{
    zval *variable = array_find_name(&EG(symbol_table), name);
    ZVAL_DEINDIRECT(variable);
    return variable;
}

uint32_t globals_release_copy(zend_array *globals)
{
    const zval *variable;
    ZEND_HASH_MAP_FOREACH_VAL(globals, variable)
    {
        ZVAL_DEINDIRECT(variable);
        if (Z_REFCOUNTED_P(variable) && release_copy(variable) != RELEASED)
            return RELEASE_DEFERRED;
    }
    ZEND_HASH_FOREACH_END();
    return RELEASED;
}
