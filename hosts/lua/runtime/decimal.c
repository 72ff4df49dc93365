/* Numbers as text. A float of ordinary size is scaled exactly, in 128 bits, which gives the digits that
 * printf gives in a fraction of its time. */
#include "hosts/lua/runtime/decimal.h"
#include <langinfo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023, MOST_DECIMALS = 18 };
/* Since 5.5, a float that the usual digits do not give back gets those that always do. */
enum { SHOWS_EXACTLY = LUA_VERSION_NUM >= 505, EXACT_DIGITS = 17 };

static const uint64_t powers_of_ten[MOST_DECIMALS + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
};

/* Writes magnitude / 10^decimals. */
static inline size_t write_digits(char *text, bool is_negative, uint64_t magnitude, size_t decimals)
{
    size_t count = decimals + 1;
    while (count <= MOST_DECIMALS && magnitude >= powers_of_ten[count])
        count++;
    size_t length = is_negative + count + (decimals > 0);
    char *at = text + length;
    text[0] = '-';
    for (size_t written = 0; written < count; written++, magnitude /= 10) {
        if (written == decimals && decimals > 0)
            *--at = '.';
        *--at = (char)('0' + magnitude % 10);
    }
    return length;
}

static uint64_t multiply_high(uint64_t a, uint64_t b)
{
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b;
    uint64_t middle = (a >> 32) * b_low + (a_low * b_low >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + (((uint32_t)middle + a_low * (b >> 32)) >> 32);
}

/* size * 10^decimals, to the nearest integer and to even from halfway. The size is below 2^52, and the result
 * below 2^62. */
static uint64_t scale(double size, size_t decimals)
{
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    uint64_t significand = (bits & ((1ull << FRACTION_BITS) - 1)) | 1ull << FRACTION_BITS;
    uint64_t high = multiply_high(significand, powers_of_ten[decimals]),
             low = significand * powers_of_ten[decimals];
    int shift =
        EXPONENT_BIAS + FRACTION_BITS - (int)(bits >> FRACTION_BITS) - 1; /* Leaves a bit for the half. */
    if (shift >= 128)
        return 0;
    uint64_t halves = shift >= 64 ? high >> (shift - 64) : low >> shift | high << 1 << (63 - shift);
    bool has_more = shift >= 64 ? low || high << 1 << (127 - shift) : low << 1 << (63 - shift);
    return (halves >> 1) + (halves & 1 && (has_more || halves & 2));
}

static const char *decimal_point(void)
{
    return nl_langinfo(RADIXCHAR);
}

size_t format_fixed(double number, size_t decimals, char text[NUMBER_TEXT_LIMIT])
{
    double size = fabs(number);
    if (decimals > MOST_DECIMALS || !(size < 0x1p52 && size * (double)powers_of_ten[decimals] < 0x1p61) ||
        *decimal_point() != '.')
        return 0;
    return write_digits(text, signbit(number), scale(size, decimals), decimals);
}

/* The decimals that %g would round to, or SIZE_MAX where it might give an exponent. */
static size_t decimals_for(double size, size_t digits)
{
    static const double least[] = {1, 1e-1, 1e-2, 1e-3, 1e-4};
    if (digits - 1 >= EXACT_DIGITS || !(size >= 1e-4 && size < (double)(powers_of_ten[digits] - 1)))
        return size == 0 ? 0 : SIZE_MAX;
    size_t decimals = digits - 1;
    for (size_t zeros = 0; size < least[zeros]; zeros++)
        decimals++;
    for (size_t whole = 1; size >= (double)powers_of_ten[whole]; whole++)
        decimals--;
    return decimals;
}

size_t format_general(double number, size_t digits, char text[NUMBER_TEXT_LIMIT])
{
    size_t decimals = decimals_for(fabs(number), digits), length = format_fixed(number, decimals, text);
    if (length == 0)
        return (size_t)snprintf(text, NUMBER_TEXT_LIMIT, "%.*g", (int)digits, number);
    while (decimals > 0 && text[length - 1] == '0')
        length--;
    return length - (text[length - 1] == '.');
}

/* Whether reading the usual digits gives the number back. Where they and the power of ten are both exact as
 * floats, their quotient is what reading would give. */
static bool is_given_back(double number)
{
    char text[NUMBER_TEXT_LIMIT];
    size_t decimals = decimals_for(fabs(number), USUAL_DIGITS);
    if (decimals <= MOST_DECIMALS)
        return (double)scale(fabs(number), decimals) / (double)powers_of_ten[decimals] == fabs(number);
    snprintf(text, sizeof text, "%.*g", USUAL_DIGITS, number);
    return strtod(text, NULL) == number;
}

static bool looks_like_integer(const char *text, size_t length)
{
    while (length > 0 && (text[length - 1] == '-' || (text[length - 1] >= '0' && text[length - 1] <= '9')))
        length--;
    return length == 0;
}

size_t format_number(const vm_value *number, char text[NUMBER_TEXT_LIMIT])
{
    int64_t integer = number->as.integer;
    if (number->tag == TAG_INTEGER)
        return write_digits(text, integer < 0, integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer, 0);
    bool needs_more = SHOWS_EXACTLY && !is_given_back(number->as.number);
    size_t length = format_general(number->as.number, needs_more ? EXACT_DIGITS : USUAL_DIGITS, text);
    if (looks_like_integer(text, length)) {
        text[length++] = *decimal_point();
        text[length++] = '0';
    }
    return length;
}

/* The digits and the power of ten are both exact as floats, so their quotient is rounded as strtod would. */
bool read_decimal(const char *text, size_t length, vm_value *number)
{
    const char *end = text + length, *point = NULL;
    bool is_negative = *text == '-';
    text += is_negative;
    if (end - text > MOST_DECIMALS)
        return false;
    int64_t digits = 0;
    for (const char *at = text; at < end; at++) {
        if (*at >= '0' && *at <= '9')
            digits = digits * 10 + (*at - '0');
        else if (*at == '.' && !point)
            point = at;
        else
            return false;
    }
    if (end - text == (point != NULL) || (point && digits >> FRACTION_BITS))
        return false;
    if (point) {
        double size = (double)digits / (double)powers_of_ten[end - point - 1];
        number->as.number = is_negative ? -size : size;
        number->tag = TAG_FLOAT;
    } else {
        set_integer(number, is_negative ? -digits : digits);
    }
    return true;
}
