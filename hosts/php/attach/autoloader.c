/* Runs a request's autoloaders, and notices PHP's default one.
 *
 * A program may have dozens, and each is asked for nearly every class. PHP keeps its list to itself, so this
 * keeps another, in a table that goes through the same changes. A walk that meets a change then goes on where
 * PHP's would. PHP's list holds the references. */
#include "hosts/php/attach/overrides.h"
#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/resume.h"
#include "hosts/php/runtime/strings.h"
#include "hosts/php/translate/assumptions.h"
#include "hosts/php/vm/frames.h"
#include "hosts/php/vm/stubs.h"

#include <Zend/zend_closures.h>

typedef struct autoloader {
    zend_function
        *function; /* NULL for a trampoline, such as PHP makes for __call() or a closure's __invoke() */
    zend_object *object, *closure;
    zend_class_entry *scope;
    unit *owner;
    bool is_plain;
    zend_function trampoline; /* a call uses one up, and so gets a copy of this */
} autoloader;

typedef zend_class_entry *class_loader(zend_string *name, zend_string *lower_name);

static zif_handler stock_register, stock_unregister, stock_autoload;
static class_loader *stock_loader;
/* NULL until the first is registered, and for a request in which some were registered unseen. */
static PER_THREAD HashTable *autoloaders;
static PER_THREAD bool is_decided, is_only_looking;

static void forget(autoloader *old)
{
    if (!old->function)
        zend_string_release(old->trampoline.common.function_name);
}

static void free_entry(zval *entry)
{
    forget(Z_PTR_P(entry));
    free(Z_PTR_P(entry));
}

void autoloaders_end_request(void)
{
    if (autoloaders)
        zend_hash_destroy(autoloaders);
    free(autoloaders);
    autoloaders = NULL;
    is_decided = is_only_looking = false;
}

static void begin_list(void)
{
    zend_function *list = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("spl_autoload_functions"));
    zval known;
    is_decided = true;
    if (!list || list->type != ZEND_INTERNAL_FUNCTION || !stock_loader)
        return;
    zend_call_known_function(list, NULL, NULL, &known, 0, NULL, NULL);
    if (Z_TYPE(known) == IS_ARRAY && zend_hash_num_elements(Z_ARR(known)) == 0) {
        autoloaders = pemalloc(sizeof *autoloaders, true);
        zend_hash_init(autoloaders, 1, NULL, free_entry, true);
        zend_hash_real_init_mixed(autoloaders);
    }
    zval_ptr_dtor(&known);
}

static bool takes_name_plainly(const zend_function *function)
{
    const uint32_t unusual =
        WARNS_WHEN_CALLED | ZEND_ACC_GENERATOR | ZEND_ACC_FAKE_CLOSURE | ZEND_ACC_CALL_VIA_TRAMPOLINE;
    return function->type == ZEND_USER_FUNCTION && !(function->common.fn_flags & unusual) &&
           !QUICK_ARG_SHOULD_BE_SENT_BY_REF(function, 1);
}

/* Loads no class, and so runs no PHP code. */
static bool resolve(zval *callable, autoloader *found)
{
    zend_fcall_info_cache target;
    is_only_looking = true;
    bool is_callable =
        zend_is_callable_ex(callable, NULL, IS_CALLABLE_SUPPRESS_DEPRECATIONS, NULL, &target, NULL);
    is_only_looking = false;
    if (!is_callable)
        return false;
    zend_function *function = target.function_handler;
    *found = (autoloader){.function = function,
                          .object = target.object,
                          .closure = Z_TYPE_P(callable) == IS_OBJECT ? Z_OBJ_P(callable) : NULL,
                          .scope = target.calling_scope,
                          .is_plain = takes_name_plainly(function)};
    if (function->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) {
        found->function = NULL;
        found->trampoline = *function;
        zend_string_addref(function->common.function_name);
        zend_release_fcall_info_cache(&target);
    }
    return true;
}

static Bucket *find_listed(const autoloader *wanted)
{
    Bucket *bucket;
    ZEND_HASH_MAP_FOREACH_BUCKET(autoloaders, bucket)
    {
        const autoloader *listed = Z_PTR(bucket->val);
        if (listed->function == wanted->function && listed->closure == wanted->closure &&
            listed->object == wanted->object && listed->scope == wanted->scope &&
            (listed->function || zend_string_equals(listed->trampoline.common.function_name,
                                                    wanted->trampoline.common.function_name)))
            return bucket;
    }
    ZEND_HASH_FOREACH_END();
    return NULL;
}

static void list(autoloader *added, bool goes_first)
{
    if (find_listed(added)) {
        forget(added);
        return;
    }
    zend_hash_next_index_insert_mem(autoloaders, added, sizeof *added);
    if (!goes_first || zend_hash_num_elements(autoloaders) == 1)
        return;
    Bucket *buckets = autoloaders->arData, last = buckets[autoloaders->nNumUsed - 1];
    memmove(buckets + 1, buckets, (autoloaders->nNumUsed - 1) * sizeof *buckets);
    buckets[0] = last;
    zend_hash_rehash(autoloaders);
}

static ZEND_NAMED_FUNCTION(register_autoloader)
{
    zval *given = ZEND_NUM_ARGS() ? ZEND_CALL_ARG(execute_data, 1) : &EG(uninitialized_zval);
    if (Z_TYPE_P(given) == IS_NULL ||
        (Z_TYPE_P(given) == IS_STRING && zend_string_equals_literal_ci(Z_STR_P(given), "spl_autoload")))
        assumption_end(NO_DEFAULT_AUTOLOADER);
    if (!is_decided && host_is_active)
        begin_list();
    stock_register(execute_data, return_value);
    if (!autoloaders || Z_TYPE_P(return_value) != IS_TRUE)
        return;
    autoloader added = {.function = zend_hash_str_find_ptr(CG(function_table), ZEND_STRL("spl_autoload"))};
    if (Z_TYPE_P(given) == IS_NULL ? added.function != NULL : resolve(given, &added))
        list(&added, ZEND_NUM_ARGS() > 2 && i_zend_is_true(ZEND_CALL_ARG(execute_data, 3)));
}

/* Returns whether the callable was known. */
static bool unlist(zval *callable)
{
    autoloader removed;
    if (!resolve(callable, &removed))
        return false;
    Bucket *listed = find_listed(&removed);
    if (removed.function &&
        zend_string_equals_literal(removed.function->common.function_name, "spl_autoload_call"))
        zend_hash_clean(autoloaders);
    else if (listed)
        zend_hash_del_bucket(autoloaders, listed);
    forget(&removed);
    return true;
}

/* PHP may run a destructor as it lets go, and that may need a class. */
static ZEND_NAMED_FUNCTION(unregister_autoloader)
{
    bool is_done =
        !autoloaders || !has_plain_arguments(execute_data, 1) || unlist(ZEND_CALL_ARG(execute_data, 1));
    stock_unregister(execute_data, return_value);
    if (!is_done && Z_TYPE_P(return_value) == IS_TRUE)
        unlist(ZEND_CALL_ARG(execute_data, 1));
}

static void ask_directly(autoloader asked, zend_string *name)
{
    bool is_closure = asked.function->common.fn_flags & ZEND_ACC_CLOSURE;
    zend_execute_data *frame = zend_vm_stack_push_call_frame(
        ZEND_CALL_TOP_FUNCTION | ZEND_CALL_DYNAMIC | (asked.object ? ZEND_CALL_HAS_THIS : 0) |
            (is_closure ? ZEND_CALL_CLOSURE : 0),
        asked.function, 1, asked.object ? (void *)asked.object : asked.scope);
    zval ignored;
    ZVAL_UNDEF(&ignored);
    ZVAL_STR_COPY(ZEND_CALL_ARG(frame, 1), name);
    if (is_closure)
        GC_ADDREF(ZEND_CLOSURE_OBJECT(asked.function));
    call_pushed(asked.owner, frame, &ignored);
    release_object_or_closure(frame);
    zend_vm_stack_free_call_frame(frame);
    i_zval_ptr_dtor(&ignored);
}

/* The autoloader may unregister itself, so its entry is not looked at afterwards. */
static void ask(autoloader *listed, zend_string *name)
{
    if (listed->is_plain && host_is_active) {
        if (!listed->owner)
            listed->owner = unit_find(listed->function);
        ask_directly(*listed, name);
        return;
    }
    zval argument;
    ZVAL_STR(&argument, name);
    zend_function *function = listed->function;
    if (!function) {
        function = emalloc(sizeof *function);
        *function = listed->trampoline;
        zend_string_addref(function->common.function_name);
    }
    zend_call_known_function(function, listed->object, listed->scope, NULL, 1, &argument, NULL);
}

static uint32_t next_listed(uint32_t from)
{
    while (from < autoloaders->nNumUsed && Z_ISUNDEF(autoloaders->arData[from].val))
        from++;
    return from;
}

static zend_class_entry *loaded_class(zend_string *name, zend_string *lower_name, zend_ulong hash)
{
    if (ZSTR_HAS_CE_CACHE(name) && ZSTR_GET_CE_CACHE(name))
        return ZSTR_GET_CE_CACHE(name);
    const zval *found = array_find_literal(EG(class_table), lower_name, hash);
    return found == &missing_element ? NULL : Z_PTR_P(found);
}

static zend_never_inline zend_class_entry *ask_all(zend_string *name, zend_string *lower_name)
{
    zend_execute_data *caller = EG(current_execute_data);
    __typeof__(EG(fake_scope)) scope = EG(fake_scope);
    zend_class_entry *loaded = NULL;
    EG(fake_scope) = NULL;
    graft->enter(engine, __builtin_frame_address(0));
    zend_ulong hash = string_hash(lower_name);
    for (uint32_t at = next_listed(0); at < autoloaders->nNumUsed; at = next_listed(next_listed(at) + 1)) {
        /* Those that go by a map of classes each begin with strtolower(). */
        string_expect_lowering(name);
        ask(Z_PTR(autoloaders->arData[at].val), name);
        if (EG(exception) || (loaded = loaded_class(name, lower_name, hash)))
            break;
    }
    string_expect_lowering(NULL);
    graft->leave(engine, __builtin_frame_address(0));
    EG(fake_scope) = scope;
    if (EG(exception) && caller->func && ZEND_USER_CODE(caller->func->type))
        resume_with_exception(caller);
    return loaded;
}

static zend_class_entry *load_class(zend_string *name, zend_string *lower_name)
{
    if (is_only_looking)
        return NULL;
    bool is_plain =
        autoloaders && host_is_active && EG(current_execute_data) && !EG(exception) && stack_has_room();
    return is_plain ? ask_all(name, lower_name) : stock_loader(name, lower_name);
}

static ZEND_NAMED_FUNCTION(autoload)
{
    assumption_end(NO_DEFAULT_AUTOLOADER);
    stock_autoload(execute_data, return_value);
}

/* Another extension's loader may do more than walk the list. */
void override_autoloader(bool on)
{
    swap_handler(CG(function_table), "spl_autoload_register", on ? register_autoloader : NULL,
                 &stock_register);
    swap_handler(CG(function_table), "spl_autoload_unregister", on ? unregister_autoloader : NULL,
                 &stock_unregister);
    swap_handler(CG(function_table), "spl_autoload", on ? autoload : NULL, &stock_autoload);
    if (on && vm_is_part_of_php((const void *)zend_autoload)) {
        stock_loader = zend_autoload;
        zend_autoload = load_class;
    } else if (!on && zend_autoload == load_class) {
        zend_autoload = stock_loader;
    }
}
