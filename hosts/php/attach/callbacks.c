/* array_map(), array_filter(), array_reduce(), array_find() and its kin, usort(), uasort() and uksort(), for
 * a PHP function that takes and returns values. */
#include "hosts/php/attach/callables.h"
#include "hosts/php/attach/overrides.h"
#include "hosts/php/runtime/arrays.h"
#include "hosts/php/vm/releases.h"

#include <ext/standard/php_array.h>

/* A callback that no sample has found yet gets a unit if it is about to be called this often. */
#define MANY_ELEMENTS 200

static zif_handler stock_map, stock_filter, stock_reduce, stock_sort, stock_associative_sort, stock_key_sort;
static zif_handler stock_find, stock_find_key, stock_any, stock_all;

/* The owner is NULL if the stock function is to do the work. */
static callback callback_for(zval *callable, const zval *array)
{
    if (!host_is_active || !stack_has_room() || Z_TYPE_P(array) != IS_ARRAY ||
        zend_hash_num_elements(Z_ARR_P(array)) == 0)
        return (callback){0};
    callback called = callback_named_by(callable, true);
    const zend_function *function = called.function;
    if (!function || !is_plain_callee(function, 2))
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
    zend_execute_data *frame = callback_push(called, second ? 2 : 1);
    ZVAL_COPY_DEREF(ZEND_CALL_ARG(frame, 1), first);
    if (second)
        ZVAL_COPY_DEREF(ZEND_CALL_ARG(frame, 2), second);
    callback_run(called, frame, result);
}

/* Before 8.5 the stock functions pass a copy of each element, and the cycle collector hears of its release.
 */
static zend_always_inline void let_go_of(const zval *element)
{
    if (PHP_VERSION_ID < 80500 && Z_REFCOUNTED_P(element))
        gc_check_possible_root(Z_COUNTED_P(element));
}

/* The key is lent. */
static zend_always_inline zval *set_to_key(zval *key, zend_string *name, zend_ulong index)
{
    if (name)
        ZVAL_STR(key, name);
    else
        ZVAL_LONG(key, (zend_long)index);
    return key;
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
        let_go_of(element);
        if (Z_ISUNDEF(result)) {
            zend_array_destroy(output);
            return;
        }
        add_element(output, key, index, &result);
    }
    ZEND_HASH_FOREACH_END();
    RETURN_ARR(output);
}

/* -1 if it is no integer. */
static zend_long filter_mode(zend_execute_data *call)
{
    const zval *mode = ZEND_CALL_ARG(call, 3);
    return ZEND_CALL_NUM_ARGS(call) < 3 ? 0 : Z_TYPE_P(mode) == IS_LONG ? Z_LVAL_P(mode) : -1;
}

static void filter(callback called, zend_array *input, zval *return_value)
{
    zend_string *key;
    zend_ulong index;
    zval *element, verdict, boxed_key;
    zend_long mode = filter_mode(EG(current_execute_data));
    array_init(return_value);
    ZEND_HASH_FOREACH_KEY_VAL(input, index, key, element)
    {
        set_to_key(&boxed_key, key, index);
        call_back(called, &verdict, mode == ARRAY_FILTER_USE_KEY ? &boxed_key : element,
                  mode == ARRAY_FILTER_USE_BOTH ? &boxed_key : NULL);
        let_go_of(element);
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
        let_go_of(element);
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
        call_back(called, &verdict, element, set_to_key(key, name, index));
        bool has_thrown = Z_ISUNDEF(verdict), is_wanted = i_zend_is_true(&verdict) == wanted;
        i_zval_ptr_dtor(&verdict);
        let_go_of(element);
        if (has_thrown || is_wanted)
            return has_thrown ? NULL : element;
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

static zend_always_inline void ask_for_order(callback compare, zval *verdict, zval *first, zval *second)
{
    call_back(compare, verdict, first, second);
    let_go_of(second);
    let_go_of(first);
}

/* A comparison that gives false has said only "not greater", and is asked the other way round. */
static int compare_by(sorting *under_way, zval *left, zval *right)
{
    zval verdict;
    ask_for_order(under_way->compare, &verdict, left, right);
    if ((Z_TYPE(verdict) == IS_FALSE || Z_TYPE(verdict) == IS_TRUE) && !under_way->has_warned) {
        php_error_docref(NULL, E_DEPRECATED,
                         "Returning bool from comparison function is deprecated, return an integer less "
                         "than, equal to, or greater than zero");
        under_way->has_warned = true;
    }
    if (Z_TYPE(verdict) == IS_FALSE) {
        ask_for_order(under_way->compare, &verdict, right, left);
        return -sign_of(&verdict);
    }
    return sign_of(&verdict);
}

static zend_always_inline int compare_buckets(Bucket *left, Bucket *right, zval *of_left, zval *of_right)
{
    sorting *under_way = current_sorting;
    int sign = compare_by(under_way, of_left, of_right);
    current_sorting = under_way;
    /* The sort is stable, and has numbered the elements for that. */
    return sign ? sign : ZEND_THREEWAY_COMPARE(Z_EXTRA(left->val), Z_EXTRA(right->val));
}

static int compare_values(Bucket *left, Bucket *right)
{
    return compare_buckets(left, right, &left->val, &right->val);
}

static int compare_keys(Bucket *left, Bucket *right)
{
    zval keys[2];
    return compare_buckets(left, right, set_to_key(&keys[0], left->key, left->h),
                           set_to_key(&keys[1], right->key, right->h));
}

/* The comparison sees the array unsorted, since a copy is sorted. */
static void sort_copy(callback called, zend_array *input, zval *return_value, bucket_compare_func_t compare,
                      bool renumbers)
{
    zval *variable = Z_REFVAL_P(ZEND_CALL_ARG(EG(current_execute_data), 1)), unsorted;
    sorting under_way = {called, false};
    zend_array *copy = array_copy(input);
    current_sorting = &under_way;
    zend_hash_sort(copy, compare, renumbers);
    current_sorting = NULL;
    if (this_release.sorts_hold_array)
        gc_check_possible_root((zend_refcounted *)copy);
    ZVAL_COPY_VALUE(&unsorted, variable);
    ZVAL_ARR(variable, copy);
    zval_ptr_dtor(&unsorted);
    RETURN_TRUE;
}

static void sort_list(callback called, zend_array *input, zval *return_value)
{
    sort_copy(called, input, return_value, compare_values, true);
}

static void sort_with_keys(callback called, zend_array *input, zval *return_value)
{
    sort_copy(called, input, return_value, compare_values, false);
}

static void sort_by_keys(callback called, zend_array *input, zval *return_value)
{
    sort_copy(called, input, return_value, compare_keys, false);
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
    static const override way = {filter, &stock_filter, 1, 3, false};
    zend_long mode = filter_mode(execute_data);
    if (mode == 0 || mode == ARRAY_FILTER_USE_KEY || mode == ARRAY_FILTER_USE_BOTH)
        take(&way, execute_data, return_value);
    else
        stock_filter(execute_data, return_value);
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

static ZEND_NAMED_FUNCTION(uksort)
{
    static const override way = {sort_by_keys, &stock_key_sort, 1, 2, true};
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
    swap_handler(CG(function_table), "uksort", on ? uksort : NULL, &stock_key_sort);
}
