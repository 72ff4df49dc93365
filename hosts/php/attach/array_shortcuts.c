/* Library functions that PHP runs through its general comparisons and conversions, element by element, for
 * arrays of numbers and strings. */
#include "hosts/php/attach/shortcuts.h"
#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/numerals.h"
#include "hosts/php/runtime/strings.h"
#include "hosts/php/vm/releases.h"

/* NULL unless the value is a list that has elements and no holes. */
static zend_array *list_in(const zval *value)
{
    zend_array *list = Z_TYPE_P(value) == IS_ARRAY ? Z_ARR_P(value) : NULL;
    return list && HT_IS_PACKED(list) && HT_IS_WITHOUT_HOLES(list) && list->nNumUsed > 0 ? list : NULL;
}

static bool has_only(const zend_array *list, uint32_t type)
{
    uint32_t differences = Z_TYPE_INFO(list->arPacked[0]) ^ type;
    for (uint32_t i = 1; i < list->nNumUsed && !differences; i++)
        differences = Z_TYPE_INFO(list->arPacked[i]) ^ type;
    return !differences;
}

static const zend_array *sole_list(zend_execute_data *call)
{
    return has_plain_arguments(call, 1) ? list_in(ZEND_CALL_ARG(call, 1)) : NULL;
}

SHORTCUT(sum)
{
    const zend_array *list = sole_list(call);
    if (!list)
        return false;
    const zval *term = list->arPacked, *end = term + list->nNumUsed;
    zend_long whole = 0;
    for (; term < end && Z_TYPE_P(term) == IS_LONG; term++)
        if (__builtin_add_overflow(whole, Z_LVAL_P(term), &whole))
            return false;
    if (term == end) {
        RETVAL_LONG(whole);
        return true;
    }
    double real = (double)whole;
    for (; term < end; term++) {
        if (Z_TYPE_P(term) != IS_DOUBLE && Z_TYPE_P(term) != IS_LONG)
            return false;
        real += Z_TYPE_P(term) == IS_DOUBLE ? Z_DVAL_P(term) : (double)Z_LVAL_P(term);
    }
    RETVAL_DOUBLE(real);
    return true;
}

static zend_always_inline bool extreme(zend_execute_data *call, zval *return_value, bool wants_least)
{
    const zend_array *list = sole_list(call);
    if (!list || !has_only(list, IS_LONG))
        return false;
    zend_long best = Z_LVAL(list->arPacked[0]);
    for (uint32_t i = 1; i < list->nNumUsed; i++)
        best = wants_least ? MIN(best, Z_LVAL(list->arPacked[i])) : MAX(best, Z_LVAL(list->arPacked[i]));
    RETVAL_LONG(best);
    return true;
}

SHORTCUT(least)
{
    return extreme(call, return_value, true);
}

SHORTCUT(greatest)
{
    return extreme(call, return_value, false);
}

SHORTCUT(join)
{
    const zend_array *list = has_plain_arguments(call, 2) && Z_TYPE_P(ZEND_CALL_ARG(call, 1)) == IS_STRING
                                 ? list_in(ZEND_CALL_ARG(call, 2))
                                 : NULL;
    zend_string *joined =
        list && list->nNumUsed > 1 ? string_from_list(Z_STR_P(ZEND_CALL_ARG(call, 1)), list) : NULL;
    if (!joined)
        return false;
    RETVAL_NEW_STR(joined);
    if (this_release.implode_holds_array && Z_REFCOUNTED_P(ZEND_CALL_ARG(call, 2)))
        gc_check_possible_root((zend_refcounted *)list);
    return true;
}

/* Looks for a string among a list's strings, where only the same text can be equal. `*found` is false or
 * the index. */
static zend_always_inline bool search_strings(zend_execute_data *call, zval *found)
{
    const zend_string *wanted = text_of(call, 3);
    const zend_array *list = wanted && ZEND_CALL_NUM_ARGS(call) >= 2 ? list_in(ZEND_CALL_ARG(call, 2)) : NULL;
    uint8_t strictness = ZEND_CALL_NUM_ARGS(call) == 3 ? Z_TYPE_P(ZEND_CALL_ARG(call, 3)) : IS_FALSE;
    if (!list || (strictness != IS_TRUE && (strictness != IS_FALSE || string_may_be_numeric(wanted))))
        return false;
    for (uint32_t i = 0; i < list->nNumUsed; i++) {
        const zval *element = &list->arPacked[i];
        if (Z_TYPE_P(element) != IS_STRING)
            return false;
        if (Z_STR_P(element) == wanted || strings_have_same_text(Z_STR_P(element), wanted)) {
            ZVAL_LONG(found, i);
            return true;
        }
    }
    ZVAL_FALSE(found);
    return true;
}

SHORTCUT(find_index)
{
    return search_strings(call, return_value);
}

SHORTCUT(contains)
{
    if (!search_strings(call, return_value))
        return false;
    RETVAL_BOOL(Z_TYPE_P(return_value) == IS_LONG);
    return true;
}

/* NULL unless the value is an array that has elements, all of them strings or ints. */
static zend_array *names_in(const zval *value)
{
    const zval *element;
    if (Z_TYPE_P(value) != IS_ARRAY || !zend_hash_num_elements(Z_ARR_P(value)))
        return NULL;
    ZEND_HASH_FOREACH_VAL(Z_ARR_P(value), element)
    {
        if (Z_TYPE_P(element) != IS_STRING && Z_TYPE_P(element) != IS_LONG)
            return NULL;
    }
    ZEND_HASH_FOREACH_END();
    return Z_ARR_P(value);
}

static void gather_names(zend_array *set, zend_array *array)
{
    zval *element;
    ZEND_HASH_FOREACH_VAL(array, element)
    {
        zend_string *made;
        zend_hash_add_empty_element(set, zval_get_tmp_string(element, &made));
        zend_tmp_string_release(made);
    }
    ZEND_HASH_FOREACH_END();
}

static int drop_unless_in(zval *element, void *set)
{
    zend_string *made;
    bool is_in = zend_hash_exists(set, zval_get_tmp_string(element, &made));
    zend_tmp_string_release(made);
    return is_in ? ZEND_HASH_APPLY_KEEP : ZEND_HASH_APPLY_REMOVE;
}

/* By hashing, where PHP sorts both. */
SHORTCUT(intersect)
{
    zend_array *first = has_plain_arguments(call, 2) ? names_in(ZEND_CALL_ARG(call, 1)) : NULL;
    zend_array *second = first && !first->nInternalPointer ? names_in(ZEND_CALL_ARG(call, 2)) : NULL, set;
    if (!second)
        return false;
    zend_hash_init(&set, zend_hash_num_elements(second), NULL, NULL, false);
    gather_names(&set, second);
    RETVAL_ARR(zend_array_dup(first));
    zend_hash_apply_with_argument(Z_ARR_P(return_value), drop_unless_in, &set);
    zend_hash_destroy(&set);
    return true;
}

/* clang-format off */
#define SHORTCUTS(each) \
    each(array_sum, sum) each(min, least) each(max, greatest) each(implode, join) each(join, join) \
    each(array_intersect, intersect) each(array_search, find_index) each(in_array, contains)
/* clang-format on */

SHORTCUTS(DEFINE_OVERRIDE)

void override_array_functions(bool on)
{
    SHORTCUTS(SWAP_OVERRIDE)
}
