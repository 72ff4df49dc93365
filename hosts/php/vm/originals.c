/* Each original points to itself from a reserved field, which its copies inherit. */
#include "hosts/php/vm/originals.h"

#if IS_THREAD_SAFE && PHP_VERSION_ID < 80300
#include <Zend/zend_extensions.h>

static int field = -1;
static zend_result (*next_after_startup)(void);

/* All extensions have started, and nothing has been copied yet. */
static zend_result mark_originals(void)
{
    zend_function *function;
    ZEND_HASH_MAP_FOREACH_PTR(CG(function_table), function)
    {
        if (function->type == ZEND_INTERNAL_FUNCTION)
            function->internal_function.reserved[field] = function;
    }
    ZEND_HASH_FOREACH_END();
    return next_after_startup ? next_after_startup() : SUCCESS;
}

void originals_note(void)
{
    field = php_during_module_startup() ? zend_get_resource_handle("Graft") : -1;
    if (field < 0)
        return;
    next_after_startup = zend_post_startup_cb;
    zend_post_startup_cb = mark_originals;
}

/* A closure is a copy too, but stands for itself. Some extensions leave the field unset in their methods. */
zend_function *original_of(const zend_function *function)
{
    bool is_listed = function && field >= 0 && function->type == ZEND_INTERNAL_FUNCTION &&
                     !function->common.scope &&
                     !(function->common.fn_flags & (ZEND_ACC_CLOSURE | ZEND_ACC_CALL_VIA_TRAMPOLINE));
    void *original = is_listed ? function->internal_function.reserved[field] : NULL;
    return original ? original : (zend_function *)function;
}
#endif
