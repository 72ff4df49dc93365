/* Library functions with which lexers find the end of a token. PHP 8.2 compares each byte with each of a set.
 */
#include "hosts/php/attach/shortcuts.h"

/* NULL unless the second argument is a string with something in it. Versions differ on an empty one. */
static const zend_string *set_of(zend_execute_data *call)
{
    const zval *set = optional(call, 2);
    return set && Z_TYPE_P(set) == IS_STRING && Z_STRLEN_P(set) ? Z_STR_P(set) : NULL;
}

/* How many bytes come before the first that is in the set, or before the first that is not. */
static zend_always_inline size_t span(const char *bytes, size_t length, const zend_string *set,
                                      bool is_inside)
{
    if (ZSTR_LEN(set) == 1 && !is_inside) {
        const char *found = memchr(bytes, ZSTR_VAL(set)[0], length);
        return found ? (size_t)(found - bytes) : length;
    }
    bool is_member[UINT8_MAX + 1] = {0};
    for (size_t at = 0; at < ZSTR_LEN(set); at++)
        is_member[(uint8_t)ZSTR_VAL(set)[at]] = true;
    size_t at = 0;
    while (at < length && is_member[(uint8_t)bytes[at]] == is_inside)
        at++;
    return at;
}

static zend_always_inline bool measure_span(zend_execute_data *call, zval *return_value, bool is_inside)
{
    const zend_string *text = text_of(call, 4), *set = text ? set_of(call) : NULL;
    if (!set)
        return false;
    size_t first = 0, length = ZSTR_LEN(text);
    if (ZEND_CALL_NUM_ARGS(call) >= 3) {
        const zval *start = ZEND_CALL_ARG(call, 3), *most = optional(call, 4);
        if (Z_TYPE_P(start) != IS_LONG || (zend_ulong)Z_LVAL_P(start) > length ||
            (most && (Z_TYPE_P(most) != IS_LONG || Z_LVAL_P(most) < 0)))
            return false;
        first = (size_t)Z_LVAL_P(start);
        length = most ? MIN((size_t)Z_LVAL_P(most), length - first) : length - first;
    }
    RETVAL_LONG((zend_long)span(ZSTR_VAL(text) + first, length, set, is_inside));
    return true;
}

SHORTCUT(span_inside)
{
    return measure_span(call, return_value, true);
}

SHORTCUT(span_outside)
{
    return measure_span(call, return_value, false);
}

SHORTCUT(cut_at_member)
{
    const zend_string *text = text_of(call, 2), *set = text ? set_of(call) : NULL;
    if (!set)
        return false;
    size_t first = span(ZSTR_VAL(text), ZSTR_LEN(text), set, false);
    if (first == ZSTR_LEN(text))
        RETVAL_FALSE;
    else
        RETVAL_STRINGL(ZSTR_VAL(text) + first, ZSTR_LEN(text) - first);
    return true;
}

#define SHORTCUTS(each) each(strspn, span_inside) each(strcspn, span_outside) each(strpbrk, cut_at_member)

SHORTCUTS(DEFINE_OVERRIDE)

void override_scanners(bool on)
{
    SHORTCUTS(SWAP_OVERRIDE)
}
