/* Reads the plain numerals itself, and leaves the others to PHP. */
#include "hosts/php/runtime/numerals.h"

#include "hosts/php/runtime/strings.h"

#include <float.h>
#include <math.h>

/* Reads as many of the first digits as are sure to fit, and says how many those are. */
static zend_always_inline zend_long first_digits(const zend_string *string, size_t *count)
{
    enum { SURE_TO_FIT = SIZEOF_ZEND_LONG == 8 ? 18 : 9 };
    zend_long number = 0;
    size_t at = 0;
    for (; at < SURE_TO_FIT && (uint8_t)(ZSTR_VAL(string)[at] - '0') <= 9; at++)
        number = number * 10 + (ZSTR_VAL(string)[at] - '0');
    *count = at;
    return number;
}

zend_long string_plain_integer(const zend_string *string)
{
    size_t count;
    zend_long number = first_digits(string, &count);
    return count > 0 && count == ZSTR_LEN(string) ? number : ZEND_LONG_MIN;
}

/* The digits and the power of ten are exact as floats, so their quotient is correctly rounded. */
double string_plain_float(const zend_string *string)
{
    const char *at = ZSTR_VAL(string), *end = at + ZSTR_LEN(string);
    bool is_negative = *at == '-';
    int64_t digits = 0, unit = 0;
    if (ZSTR_LEN(string) < 3 || ZSTR_LEN(string) > DBL_DIG + 1)
        return NAN;
    for (at += is_negative; at < end; at++) {
        if (*at == '.' && !unit) {
            unit = 1;
        } else if ((uint8_t)(*at - '0') <= 9) {
            digits = digits * 10 + (*at - '0');
            unit *= 10;
        } else {
            return NAN;
        }
    }
    return unit ? (double)digits / (double)(is_negative ? -unit : unit) : NAN;
}

double string_to_float(const zend_string *string)
{
    double plain = string_plain_float(string);
    return isnan(plain) ? zend_strtod(ZSTR_VAL(string), NULL) : plain;
}

zend_long string_to_integer(zend_string *string)
{
    zend_long plain = string_plain_integer(string);
    if (plain != ZEND_LONG_MIN)
        return plain;
    zval boxed;
    ZVAL_STR(&boxed, string);
    return zval_get_long(&boxed);
}

enum { ONLY_TEXT = -1, PERHAPS_NUMBER = -2 };

/* A plain int, or one of those. Dates, times and digests show what they are at the end of their first digits.
 */
static zend_always_inline zend_long read_for_comparing(const zend_string *string)
{
    size_t count;
    zend_long number = first_digits(string, &count);
    if (count == ZSTR_LEN(string))
        return number;
    uint8_t next = (uint8_t)ZSTR_VAL(string)[count];
    return count == 0 || is_among(next, DIGITS | SPACES | 1ull << '.') || (next | 0x20) == 'e'
               ? PERHAPS_NUMBER
               : ONLY_TEXT;
}

/* For strings that may be numeric. Returns false if they are to be compared as text. */
static zend_always_inline bool compare_numerals(zend_string *left, zend_string *right, int32_t *order)
{
    zend_long one = read_for_comparing(left), other = one == ONLY_TEXT ? one : read_for_comparing(right);
    if (other == ONLY_TEXT)
        return false;
    *order = one < 0 || other < 0 ? zendi_smart_strcmp(left, right) : (one > other) - (one < other);
    return true;
}

uint32_t string_is_equal(zend_string *left, zend_string *right)
{
    int32_t order;
    if (left == right)
        return true;
    return string_may_be_numeric(left) && string_may_be_numeric(right) &&
                   compare_numerals(left, right, &order)
               ? order == 0
               : string_is_identical(left, right);
}

int32_t string_compare(zend_string *left, zend_string *right)
{
    int32_t order;
    if (string_may_be_numeric(left) && string_may_be_numeric(right) && compare_numerals(left, right, &order))
        return order;
    int first = (uint8_t)ZSTR_VAL(left)[0] - (uint8_t)ZSTR_VAL(right)[0];
    return first ? first
                 : zend_binary_strcmp(ZSTR_VAL(left), ZSTR_LEN(left), ZSTR_VAL(right), ZSTR_LEN(right));
}
