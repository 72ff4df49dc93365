/* sprintf() and number_format(), for the usual formats, and for numbers whose digits fit in an integer. */
#include "hosts/php/attach/shortcuts.h"

#include <ext/standard/php_math.h>
#include <float.h>
#include <langinfo.h>
#include <math.h>

enum {
    LONGEST_FORMATTED = 512,
    USUAL_PRECISION = 6,
    LONGEST_SEPARATOR = 4,
    NUMBER_ROOM = DBL_DIG * (1 + LONGEST_SEPARATOR)
};

typedef struct piece {
    const char *bytes;
    size_t length;
} piece;

typedef struct conversion {
    char flag, letter;
    size_t width;
    int precision; /* -1 unless it is given */
} conversion;

static double power_of_ten(int exponent)
{
    double power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* Writes backwards from `end`. The number is `digits` with so many of them after the point. */
static piece print_decimal(char *end, uint64_t digits, int decimals, bool is_negative, piece point,
                           piece comma)
{
    char *to = end;
    for (int place = -decimals; digits || place <= 0; place++, digits /= 10) {
        piece separator = place ? comma : point;
        if (to < end && place >= 0 && place % 3 == 0)
            to = memcpy(to - separator.length, separator.bytes, separator.length);
        *--to = (char)('0' + digits % 10);
    }
    if (is_negative)
        *--to = '-';
    return (piece){to, (size_t)(end - to)};
}

/* Far from a tie, the product's own error cannot change how it is rounded. */
static piece print_fixed(char *end, double number, int decimals)
{
    double scaled = fabs(number) * power_of_ten(decimals), units = round(scaled);
    return scaled < 1e12 && fabs(scaled - units) < 0.499
               ? print_decimal(end, (uint64_t)units, decimals, number < 0, (piece){".", 1}, (piece){"", 0})
               : (piece){0};
}

static piece print_integer(char *end, zend_long number, char letter)
{
    char *to = end;
    if (letter == 'x' || letter == 'X') {
        for (zend_ulong bits = (zend_ulong)number; bits || to == end; bits /= 16)
            *--to = (letter == 'x' ? "0123456789abcdef" : "0123456789ABCDEF")[bits % 16];
    } else {
        to = zend_print_long_to_buf(end, number);
    }
    return (piece){to, (size_t)(end - to)};
}

/* Has no bytes if the conversion is left to PHP. */
static piece convert(char *end, conversion how, const zval *value)
{
    if (how.letter == 'F' || (how.letter == 'f' && strcmp(nl_langinfo(RADIXCHAR), ".") == 0))
        return Z_TYPE_P(value) == IS_DOUBLE || Z_TYPE_P(value) == IS_LONG
                   ? print_fixed(end, Z_TYPE_P(value) == IS_LONG ? (double)Z_LVAL_P(value) : Z_DVAL_P(value),
                                 how.precision < 0 ? USUAL_PRECISION : how.precision)
                   : (piece){0};
    if (how.precision >= 0)
        return (piece){0};
    if (Z_TYPE_P(value) == IS_STRING && how.letter == 's')
        return (piece){Z_STRVAL_P(value), Z_STRLEN_P(value)};
    bool takes_integer = how.letter == 's' || how.letter == 'd' || how.letter == 'x' || how.letter == 'X';
    return Z_TYPE_P(value) == IS_LONG && takes_integer ? print_integer(end, Z_LVAL_P(value), how.letter)
                                                       : (piece){0};
}

static bool is_digit(char byte)
{
    return (uint8_t)(byte - '0') <= 9;
}

/* Stops at the letter, which is the first byte that is not understood. */
static conversion read_conversion(const char **format)
{
    const char *at = *format;
    conversion how = {.precision = -1};
    if ((*at == '-' && at[1] != '0') || *at == '0')
        how.flag = *at++;
    while (is_digit(*at) && how.width < 10)
        how.width = how.width * 10 + (size_t)(*at++ - '0');
    if (*at == '.' && is_digit(at[1])) {
        how.precision = at[1] - '0';
        at += 2;
    }
    how.letter = *at;
    *format = at;
    return how;
}

/* Returns the end of what it wrote, or NULL. A number's sign comes before its zeros. */
static char *format_value(char *to, const char *end, conversion how, const zval *value)
{
    char room[NUMBER_ROOM + 1];
    piece text = convert(room + NUMBER_ROOM, how, value);
    if (!text.bytes || MAX(text.length, how.width) > (size_t)(end - to))
        return NULL;
    if (text.length >= how.width)
        return mempcpy(to, text.bytes, text.length);
    size_t padding = how.width - text.length;
    size_t before =
        how.flag == '-' ? text.length : how.flag == '0' && how.letter != 's' && *text.bytes == '-';
    to = mempcpy(to, text.bytes, before);
    memset(to, how.flag == '0' ? '0' : ' ', padding);
    return mempcpy(to + padding, text.bytes + before, text.length - before);
}

SHORTCUT(format_values)
{
    const zend_string *format = text_of(call, UINT32_MAX);
    char buffer[LONGEST_FORMATTED], *to = buffer;
    uint32_t taken = 1;
    if (!format || ZSTR_LEN(format) > sizeof buffer)
        return false;
    const char *at = ZSTR_VAL(format), *end = at + ZSTR_LEN(format);
    for (; at < end && to && to < buffer + sizeof buffer; at++) {
        if (*at != '%' || *++at == '%')
            *to++ = *at;
        else if (++taken <= ZEND_CALL_NUM_ARGS(call))
            to = format_value(to, buffer + sizeof buffer, read_conversion(&at), ZEND_CALL_ARG(call, taken));
        else
            return false;
    }
    if (at != end || !to)
        return false;
    RETVAL_STRINGL(buffer, (size_t)(to - buffer));
    return true;
}

/* Has no bytes unless it is left out, or a short string. */
static piece separator_of(const zval *given, const char *usual)
{
    return !given ? (piece){usual, 1}
           : Z_TYPE_P(given) == IS_STRING && Z_STRLEN_P(given) <= LONGEST_SEPARATOR
               ? (piece){Z_STRVAL_P(given), Z_STRLEN_P(given)}
               : (piece){0};
}

/* PHP does the rounding, which differs between releases. */
SHORTCUT(format_number)
{
    uint32_t count = ZEND_CALL_NUM_ARGS(call);
    zval *arguments = ZEND_CALL_ARG(call, 1);
    piece point = separator_of(optional(call, 3), "."), comma = separator_of(optional(call, 4), ",");
    if (count < 1 || count > 4 || !has_plain_arguments(call, count) || !point.bytes || !comma.bytes ||
        (Z_TYPE(arguments[0]) != IS_DOUBLE && Z_TYPE(arguments[0]) != IS_LONG) ||
        (count > 1 && (Z_TYPE(arguments[1]) != IS_LONG || (zend_ulong)Z_LVAL(arguments[1]) >= DBL_DIG)))
        return false;
    int decimals = count > 1 ? (int)Z_LVAL(arguments[1]) : 0;
    double number = zval_get_double(&arguments[0]), unit = power_of_ten(decimals);
    double rounded = _php_math_round(fabs(number), decimals, PHP_ROUND_HALF_UP),
           units = round(rounded * unit);
    if (!(units < 1e15) || units / unit != rounded)
        return false;
    char room[NUMBER_ROOM];
    piece text =
        print_decimal(room + sizeof room, (uint64_t)units, decimals, number < 0 && units > 0, point, comma);
    RETVAL_STRINGL(text.bytes, text.length);
    return true;
}

#define SHORTCUTS(each) each(sprintf, format_values) each(number_format, format_number)

SHORTCUTS(DEFINE_OVERRIDE)

void override_formatters(bool on)
{
    SHORTCUTS(SWAP_OVERRIDE)
}
