/* array_map(), array_filter(), array_reduce(), array_find() and its kin, usort() and uasort(), for a PHP
 * function that takes and returns values. */
#include "hosts/php/attach/overrides.h"
#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/objects.h"
#include "hosts/php/runtime/properties.h"
#include "hosts/php/vm/frames.h"
#include "hosts/php/vm/layouts.h"

#include <Zend/zend_closures.h>

/* A callback that no sample has found yet gets a unit if it is about to be called this often. */
#define MANY_ELEMENTS 200

typedef struct callback {
    unit *owner;
    zend_function *function;
    void *object_or_scope;
    uint32_t flags; /* of its frames */
} callback;

static zif_handler stock_map, stock_filter, stock_reduce, stock_sort, stock_associative_sort;
static zif_handler stock_find, stock_find_key, stock_any, stock_all;

static callback closure_callback(closure_layout *closure)
{
    bool has_this = !Z_ISUNDEF(closure->bound_object);
    /* Closure::getCurrent() goes by the flag. */
    bool is_shown = PHP_VERSION_ID >= 80500 && !(closure->function.common.fn_flags & ZEND_ACC_FAKE_CLOSURE);
    return (callback){NULL, &closure->function,
                      has_this ? Z_PTR(closure->bound_object) : (void *)closure->called_scope,
                      (has_this ? ZEND_CALL_HAS_THIS : 0) | (is_shown ? ZEND_CALL_CLOSURE : 0)};
}

/* Whether resolving it can neither load a class nor warn. */
static bool is_plain_pair(const zend_array *pair)
{
    if (!HT_IS_PACKED(pair) || pair->nNumUsed != 2)
        return false;
    const zval *holder = &pair->arPacked[0], *name = &pair->arPacked[1];
    return Z_TYPE_P(name) == IS_STRING && !memchr(Z_STRVAL_P(name), ':', Z_STRLEN_P(name)) &&
           (Z_TYPE_P(holder) == IS_OBJECT ||
            (Z_TYPE_P(holder) == IS_STRING && object_find_class(Z_STR_P(holder))));
}

static callback method_callback(zval *pair)
{
    zend_fcall_info_cache target;
    if (!is_plain_pair(Z_ARR_P(pair)) || !zend_is_callable_ex(pair, NULL, 0, NULL, &target, NULL))
        return (callback){0};
    if (target.function_handler->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE) {
        zend_release_fcall_info_cache(&target);
        return (callback){0};
    }
    return (callback){NULL, target.function_handler,
                      target.object ? (void *)target.object : target.called_scope,
                      target.object ? ZEND_CALL_HAS_THIS : 0};
}

/* The callable keeps what it names alive. */
static callback resolve(zval *callable)
{
    switch (Z_TYPE_P(callable)) {
    case IS_OBJECT:
        return Z_OBJCE_P(callable) == zend_ce_closure ? closure_callback((closure_layout *)Z_OBJ_P(callable))
                                                      : (callback){0};
    case IS_STRING: return (callback){.function = function_find(Z_STR_P(callable))};
    case IS_ARRAY: return method_callback(callable);
    default: return (callback){0};
    }
}

/* The owner is NULL if the stock function is to do the work. */
static callback callback_for(zval *callable, const zval *array)
{
    const uint32_t unusual =
        ZEND_ACC_RETURN_REFERENCE | ZEND_ACC_VARIADIC | WARNS_WHEN_CALLED | ZEND_ACC_GENERATOR;
    if (!host_is_active || !stack_has_room() || Z_TYPE_P(array) != IS_ARRAY ||
        zend_hash_num_elements(Z_ARR_P(array)) == 0)
        return (callback){0};
    callback called = resolve(callable);
    const zend_function *function = called.function;
    if (!function || function->type != ZEND_USER_FUNCTION || (function->common.fn_flags & unusual) ||
        QUICK_ARG_SHOULD_BE_SENT_BY_REF(function, 1) || QUICK_ARG_SHOULD_BE_SENT_BY_REF(function, 2))
        return (callback){0};
    bool is_worth_a_unit = zend_hash_num_elements(Z_ARR_P(array)) >= MANY_ELEMENTS;
    called.owner = is_worth_a_unit ? unit_of(function) : unit_find(function);
    return called;
}

/* Leaves the result undefined if there is none, because of an exception. `second` may be NULL. */
static zend_always_inline void call_back(callback called, zval *result, zval *first, zval *second)
{
    ZVAL_UNDEF(result);
    if (UNEXPECTED(EG(exception)))
        return;
    zend_execute_data *frame =
        zend_vm_stack_push_call_frame(ZEND_CALL_TOP_FUNCTION | ZEND_CALL_DYNAMIC | called.flags,
                                      called.function, second ? 2 : 1, called.object_or_scope);
    ZVAL_COPY_DEREF(ZEND_CALL_ARG(frame, 1), first);
    if (second)
        ZVAL_COPY_DEREF(ZEND_CALL_ARG(frame, 2), second);
    if (PHP_VERSION_ID >= 80500 && (called.flags & ZEND_CALL_CLOSURE))
        GC_ADDREF(ZEND_CLOSURE_OBJECT(called.function));
    call_pushed(called.owner, frame, result);
    if (PHP_VERSION_ID >= 80500)
        release_object_or_closure(frame);
    zend_vm_stack_free_call_frame(frame);
}

static zval *add_element(zend_array *array, zend_string *key, zend_ulong index, zval *element)
{
    zval *added = key ? array_add_name(array, key) : array_place_index(array, (zend_long)index);
    ZVAL_COPY_VALUE(added, element);
    return added;
}

static void map(callback called, zend_array *input, zval *return_value)
{
    uint32_t count = zend_hash_num_elements(input);
    zend_array *output = HT_IS_PACKED(input) ? array_new_packed(count) : array_new_hashed(count);
    zend_string *key;
    zend_ulong index;
    zval *element, result;

    ZEND_HASH_FOREACH_KEY_VAL(input, index, key, element)
    {
        call_back(called, &result, element, NULL);
        if (Z_ISUNDEF(result)) {
            zend_array_destroy(output);
            return;
        }
        add_element(output, key, index, &result);
    }
    ZEND_HASH_FOREACH_END();
    RETURN_ARR(output);
}

static void filter(callback called, zend_array *input, zval *return_value)
{
    zend_string *key;
    zend_ulong index;
    zval *element, verdict;
    array_init(return_value);
    ZEND_HASH_FOREACH_KEY_VAL(input, index, key, element)
    {
        call_back(called, &verdict, element, NULL);
        bool is_kept = i_zend_is_true(&verdict);
        i_zval_ptr_dtor(&verdict);
        if (is_kept)
            zval_add_ref(add_element(Z_ARR_P(return_value), key, index, element));
    }
    ZEND_HASH_FOREACH_END();
}

static void reduce(callback called, zend_array *input, zval *return_value)
{
    zval *element, result;
    if (ZEND_CALL_NUM_ARGS(EG(current_execute_data)) == 3)
        ZVAL_COPY(return_value, ZEND_CALL_ARG(EG(current_execute_data), 3));
    ZEND_HASH_FOREACH_VAL(input, element)
    {
        call_back(called, &result, return_value, element);
        i_zval_ptr_dtor(return_value);
        if (Z_ISUNDEF(result))
            RETURN_NULL();
        ZVAL_COPY_VALUE(return_value, &result);
    }
    ZEND_HASH_FOREACH_END();
}

/* The first element whose verdict is the wanted one, or NULL. Its key is only borrowed. */
static zval *search(callback called, zend_array *input, bool wanted, zval *key)
{
    zend_string *name;
    zend_ulong index;
    zval *element, verdict;
    ZEND_HASH_FOREACH_KEY_VAL(input, index, name, element)
    {
        if (name)
            ZVAL_STR(key, name);
        else
            ZVAL_LONG(key, (zend_long)index);
        call_back(called, &verdict, element, key);
        if (Z_ISUNDEF(verdict))
            return NULL;
        bool is_wanted = i_zend_is_true(&verdict) == wanted;
        i_zval_ptr_dtor(&verdict);
        if (is_wanted)
            return element;
    }
    ZEND_HASH_FOREACH_END();
    return NULL;
}

static void find(callback called, zend_array *input, zval *return_value)
{
    zval key, *found = search(called, input, true, &key);
    if (found)
        RETURN_COPY_DEREF(found);
}

static void find_key(callback called, zend_array *input, zval *return_value)
{
    zval key;
    if (search(called, input, true, &key))
        RETURN_COPY(&key);
}

static void test_any(callback called, zend_array *input, zval *return_value)
{
    zval key;
    RETURN_BOOL(search(called, input, true, &key));
}

static void test_all(callback called, zend_array *input, zval *return_value)
{
    zval key;
    RETURN_BOOL(!search(called, input, false, &key));
}

typedef struct sorting {
    callback compare;
    bool has_warned;
} sorting;

/* PHP's sort passes no context. A comparison may sort too, so this is set again after each. */
static PER_THREAD sorting *current_sorting;

static int sign_of(zval *verdict)
{
    zend_long number = zval_get_long(verdict);
    i_zval_ptr_dtor(verdict);
    return ZEND_NORMALIZE_BOOL(number);
}

/* A comparison that gives false has said only "not greater", and is asked the other way round. */
static int compare_by(sorting *under_way, zval *left, zval *right)
{
    zval verdict;
    call_back(under_way->compare, &verdict, left, right);
    if ((Z_TYPE(verdict) == IS_FALSE || Z_TYPE(verdict) == IS_TRUE) && !under_way->has_warned) {
        php_error_docref(NULL, E_DEPRECATED,
                         "Returning bool from comparison function is deprecated, return an integer less "
                         "than, equal to, or greater than zero");
        under_way->has_warned = true;
    }
    if (Z_TYPE(verdict) == IS_FALSE) {
        call_back(under_way->compare, &verdict, right, left);
        return -sign_of(&verdict);
    }
    return sign_of(&verdict);
}

static int compare_buckets(Bucket *left, Bucket *right)
{
    sorting *under_way = current_sorting;
    int sign = compare_by(under_way, &left->val, &right->val);
    current_sorting = under_way;
    /* The sort is stable, and has numbered the elements for that. */
    return sign ? sign : ZEND_THREEWAY_COMPARE(Z_EXTRA(left->val), Z_EXTRA(right->val));
}

/* The comparison sees the array unsorted, since a copy is sorted. */
static void sort_copy(callback called, zend_array *input, zval *return_value, bool renumbers)
{
    zval *variable = Z_REFVAL_P(ZEND_CALL_ARG(EG(current_execute_data), 1)), unsorted;
    sorting under_way = {called, false};
    zend_array *copy = array_copy(input);
    current_sorting = &under_way;
    zend_hash_sort(copy, compare_buckets, renumbers);
    current_sorting = NULL;
    ZVAL_COPY_VALUE(&unsorted, variable);
    ZVAL_ARR(variable, copy);
    zval_ptr_dtor(&unsorted);
    RETURN_TRUE;
}

static void sort_list(callback called, zend_array *input, zval *return_value)
{
    sort_copy(called, input, return_value, true);
}

static void sort_with_keys(callback called, zend_array *input, zval *return_value)
{
    sort_copy(called, input, return_value, false);
}

typedef struct override {
    void (*work)(callback called, zend_array *input, zval *return_value);
    const zif_handler *stock;
    uint32_t array_argument; /* 1 or 2; the callback is the other */
    uint32_t most_arguments;
    bool is_by_reference;
} override;

/* Returns false, having done nothing, for a call that is not plain. */
static zend_never_inline bool try_override(const override *way, zend_execute_data *call, zval *return_value)
{
    zval *array = ZEND_CALL_ARG(call, way->array_argument);
    if ((!has_plain_arguments(call, 2) && !has_plain_arguments(call, way->most_arguments)) ||
        Z_ISREF_P(array) != way->is_by_reference)
        return false;
    ZVAL_DEREF(array);
    callback called = callback_for(ZEND_CALL_ARG(call, 3 - way->array_argument), array);
    if (!called.owner)
        return false;
    graft->enter(engine, __builtin_frame_address(0));
    way->work(called, Z_ARR_P(array), return_value);
    graft->leave(engine, __builtin_frame_address(0));
    return true;
}

/* The stock function is called last, so that recursion through it takes no more stack than without Graft. */
static void take(const override *way, zend_execute_data *call, zval *return_value)
{
    if (!try_override(way, call, return_value))
        (*way->stock)(call, return_value);
}

static ZEND_NAMED_FUNCTION(array_map)
{
    static const override way = {map, &stock_map, 2, 2, false};
    take(&way, execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(array_filter)
{
    static const override way = {filter, &stock_filter, 1, 2, false};
    take(&way, execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(array_reduce)
{
    static const override way = {reduce, &stock_reduce, 1, 3, false};
    take(&way, execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(array_find)
{
    static const override way = {find, &stock_find, 1, 2, false};
    take(&way, execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(array_key_search)
{
    static const override way = {find_key, &stock_find_key, 1, 2, false};
    take(&way, execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(array_any)
{
    static const override way = {test_any, &stock_any, 1, 2, false};
    take(&way, execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(array_all)
{
    static const override way = {test_all, &stock_all, 1, 2, false};
    take(&way, execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(usort)
{
    static const override way = {sort_list, &stock_sort, 1, 2, true};
    take(&way, execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(uasort)
{
    static const override way = {sort_with_keys, &stock_associative_sort, 1, 2, true};
    take(&way, execute_data, return_value);
}

void override_callbacks(bool on)
{
    swap_handler(CG(function_table), "array_map", on ? array_map : NULL, &stock_map);
    swap_handler(CG(function_table), "array_filter", on ? array_filter : NULL, &stock_filter);
    swap_handler(CG(function_table), "array_reduce", on ? array_reduce : NULL, &stock_reduce);
    swap_handler(CG(function_table), "array_find", on ? array_find : NULL, &stock_find);
    swap_handler(CG(function_table), "array_find_key", on ? array_key_search : NULL, &stock_find_key);
    swap_handler(CG(function_table), "array_any", on ? array_any : NULL, &stock_any);
    swap_handler(CG(function_table), "array_all", on ? array_all : NULL, &stock_all);
    swap_handler(CG(function_table), "usort", on ? usort : NULL, &stock_sort);
    swap_handler(CG(function_table), "uasort", on ? uasort : NULL, &stock_associative_sort);
}
