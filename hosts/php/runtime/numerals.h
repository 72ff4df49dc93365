/* Strings as numbers: conversions, and the comparisons that convert. None runs PHP code, warns or throws. */
#ifndef GRAFT_PHP_RUNTIME_NUMERALS_H
#define GRAFT_PHP_RUNTIME_NUMERALS_H

#include "hosts/php/vm/host.h"

zend_long string_to_integer(zend_string *string);
double string_to_float(const zend_string *string);
/* NAN unless the string is a few digits with a point among them, perhaps after a minus sign. */
double string_plain_float(const zend_string *string);
/* ZEND_LONG_MIN unless the string is a few digits and nothing else. */
zend_long string_plain_integer(const zend_string *string);
uint32_t string_is_equal(zend_string *left, zend_string *right);
/* Has the sign of `left <=> right`. */
int32_t string_compare(zend_string *left, zend_string *right);

/* Sets of the characters under 64 are bits of a word. */
#define DIGITS (0x3ffull << '0')
#define SPACES (0x1full << '\t' | 1ull << ' ')

static zend_always_inline bool is_among(uint8_t byte, uint64_t set)
{
    return (byte < 64) & (set >> byte % 64);
}

/* A numeric string begins with a digit, or has more after white space, a sign or a point. */
static zend_always_inline bool string_may_be_numeric(const zend_string *string)
{
    const uint64_t others = SPACES | 1ull << '+' | 1ull << '-' | 1ull << '.';
    return is_among((uint8_t)ZSTR_VAL(string)[0], ZSTR_LEN(string) > 1 ? DIGITS | others : DIGITS);
}

#endif
