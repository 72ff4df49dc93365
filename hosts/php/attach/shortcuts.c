/* Library functions that PHP runs through its general comparisons and conversions, element by element, for
 * lists of numbers and for plain text. */
#include "hosts/php/attach/overrides.h"
#include "hosts/php/runtime/arrays.h"
#include "hosts/php/runtime/strings.h"

#include <SAPI.h>
#include <ext/standard/html.h>

/* Each returns false, having done nothing, for a call that is the stock function's. */
#define SHORTCUT(name) static bool name(zend_execute_data *call, zval *return_value)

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

/* Which run goes on is no branch, since no processor could predict it. */
static void merge_runs(zend_long *to, const zend_long *from, size_t middle, size_t end)
{
    size_t left = 0, right = middle;
    while (left < middle && right < end) {
        bool takes_right = from[right] < from[left];
        *to++ = MIN(from[left], from[right]);
        right += takes_right;
        left += !takes_right;
    }
    while (left < middle)
        *to++ = from[left++];
    while (right < end)
        *to++ = from[right++];
}

/* Returns whichever of the two has the numbers in order. */
static const zend_long *merge_sort(zend_long *numbers, zend_long *spare, size_t count)
{
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t at = 0; at < count; at += 2 * run)
            merge_runs(spare + at, numbers + at, MIN(run, count - at), MIN(2 * run, count - at));
        zend_long *merged = spare;
        spare = numbers;
        numbers = merged;
    }
    return numbers;
}

/* Equal ints cannot be told apart, so any order of work gives PHP's result. */
static bool sort_integers(zend_execute_data *call, zval *return_value, bool is_descending)
{
    zval *variable = has_plain_arguments(call, 1) && Z_ISREF_P(ZEND_CALL_ARG(call, 1))
                         ? Z_REFVAL_P(ZEND_CALL_ARG(call, 1))
                         : NULL;
    zend_array *list = variable ? list_in(variable) : NULL;
    if (!list || HT_HAS_ITERATORS(list) || !has_only(list, IS_LONG))
        return false;
    if (GC_REFCOUNT(list) > 1)
        ZVAL_ARR(variable, list = array_separate(list));
    size_t count = list->nNumUsed;
    zend_long *numbers = malloc(2 * count * sizeof *numbers);
    if (!numbers)
        return false;
    for (size_t i = 0; i < count; i++)
        numbers[i] = Z_LVAL(list->arPacked[i]);
    const zend_long *sorted = merge_sort(numbers, numbers + count, count);
    for (size_t i = 0; i < count; i++)
        Z_LVAL(list->arPacked[i]) = sorted[is_descending ? count - 1 - i : i];
    free(numbers);
    list->nInternalPointer = 0;
    list->nNextFreeElement = (zend_long)count;
    RETVAL_TRUE;
    return true;
}

SHORTCUT(sort_up)
{
    return sort_integers(call, return_value, false);
}

SHORTCUT(sort_down)
{
    return sort_integers(call, return_value, true);
}

SHORTCUT(join)
{
    const zend_array *list = has_plain_arguments(call, 2) && Z_TYPE_P(ZEND_CALL_ARG(call, 1)) == IS_STRING
                                 ? list_in(ZEND_CALL_ARG(call, 2))
                                 : NULL;
    zend_string *joined =
        list && list->nNumUsed > 1 ? string_from_list(Z_STR_P(ZEND_CALL_ARG(call, 1)), list) : NULL;
    if (joined)
        RETVAL_NEW_STR(joined);
    return joined;
}

static bool means_utf8(const zval *encoding)
{
    if (encoding && Z_TYPE_P(encoding) != IS_NULL)
        return Z_TYPE_P(encoding) == IS_STRING && zend_string_equals_literal_ci(Z_STR_P(encoding), "UTF-8");
    const char *name =
        PG(internal_encoding) && PG(internal_encoding)[0] ? PG(internal_encoding) : SG(default_charset);
    return name && strcmp(name, "UTF-8") == 0;
}

/* Most text is ASCII, and has nothing to escape. */
SHORTCUT(escape_nothing)
{
    uint32_t count = ZEND_CALL_NUM_ARGS(call);
    zval *arguments = ZEND_CALL_ARG(call, 1);
    bool is_plain = count >= 1 && count <= 4 && has_plain_arguments(call, count) &&
                    Z_TYPE(arguments[0]) == IS_STRING &&
                    (count < 2 || (Z_TYPE(arguments[1]) == IS_LONG &&
                                   !(Z_LVAL(arguments[1]) & ENT_HTML_SUBSTITUTE_DISALLOWED_CHARS))) &&
                    (count < 4 || Z_TYPE(arguments[3]) == IS_FALSE || Z_TYPE(arguments[3]) == IS_TRUE) &&
                    means_utf8(count < 3 ? NULL : &arguments[2]);
    if (!is_plain)
        return false;
    const uint64_t special = 1ull << '"' | 1ull << '&' | 1ull << '\'' | 1ull << '<' | 1ull << '>';
    const uint8_t *bytes = (const uint8_t *)Z_STRVAL(arguments[0]);
    for (size_t at = 0; at < Z_STRLEN(arguments[0]); at++)
        if ((bytes[at] >> 7) | ((bytes[at] < 64) & (special >> bytes[at] % 64)))
            return false;
    RETVAL_COPY(&arguments[0]);
    return true;
}

/* clang-format off */
#define SHORTCUTS(each) \
    each(array_sum, sum) each(min, least) each(max, greatest) each(sort, sort_up) each(rsort, sort_down) \
    each(implode, join) each(htmlspecialchars, escape_nothing)
/* clang-format on */

#define DEFINE_OVERRIDE(name, shortcut)                                                   \
    static zif_handler stock_##name;                                                      \
    static ZEND_NAMED_FUNCTION(quick_##name)                                              \
    {                                                                                     \
        if (!host_is_active || !host_is_enabled || !shortcut(execute_data, return_value)) \
            stock_##name(execute_data, return_value);                                     \
    }
SHORTCUTS(DEFINE_OVERRIDE)

void override_with_shortcuts(bool on)
{
#define SWAP(name, shortcut) swap_handler(CG(function_table), #name, on ? quick_##name : NULL, &stock_##name);
    SHORTCUTS(SWAP)
}
