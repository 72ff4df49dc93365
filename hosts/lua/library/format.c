/* A shortcut for string.format, with the conversions that every release takes in the same way. */
#include "hosts/lua/library/shortcuts.h"
#include "hosts/lua/library/text.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/decimal.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/table.h"
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { DEFAULT_PRECISION = 6 };

typedef struct conversion {
    char flag, letter;
    int width, precision; /* Negative if absent. */
} conversion;

static const char *read_count(const char *at, int *count)
{
    for (int left = 2; left > 0 && *at >= '0' && *at <= '9'; left--)
        *count = (*count < 0 ? 0 : *count * 10) + (*at++ - '0');
    return at;
}

/* Returns its end. A zero byte ends the format, and is no letter that is taken. */
static const char *read_conversion(const char *at, conversion *read)
{
    *read = (conversion){.width = -1, .precision = -1};
    if (*at == '-' || *at == '0')
        read->flag = *at++;
    if (*at != '0')
        at = read_count(at, &read->width);
    if (*at == '.') {
        read->precision = 0;
        at = read_count(at + 1, &read->precision);
    }
    read->letter = *at;
    return at + 1;
}

static void add_padded(text_buffer *text, const conversion *how, const char *bytes, size_t length)
{
    size_t before = how->flag == '-' ? length : how->flag == '0' && bytes[0] == '-';
    if (before > 0)
        add_text(text, bytes, before);
    for (size_t filled = length; how->width > 0 && filled < (size_t)how->width; filled++)
        add_text(text, how->flag == '0' ? "0" : " ", 1);
    add_text(text, bytes + before, length - before);
}

static bool add_string(lua_State *L, text_buffer *text, const conversion *how, const vm_value *value)
{
    char digits[NUMBER_TEXT_LIMIT];
    const vm_table *metatable = metatable_of(L->global, value);
    if ((!is_string(value) && !is_number(value)) || how->flag == '0' ||
        (metatable && !is_nil(table_get_short(metatable, adapter_of(L)->names[NAME_TOSTRING]))))
        return false;
    const char *bytes = is_string(value) ? string_bytes(value->as.string) : digits;
    size_t length = is_string(value) ? string_length(value->as.string) : format_number(value, digits);
    if ((how->flag || how->width >= 0 || how->precision >= 0) && memchr(bytes, '\0', length))
        return false;
    add_padded(text, how, bytes,
               how->precision >= 0 && (size_t)how->precision < length ? (size_t)how->precision : length);
    return true;
}

static bool add_quoted(text_buffer *text, const conversion *how, const vm_value *value)
{
    if (!is_string(value) || how->flag || how->width >= 0 || how->precision >= 0)
        return false;
    const char *copied = string_bytes(value->as.string), *end = copied + string_length(value->as.string);
    add_text(text, "\"", 1);
    for (const char *at = copied; at < end; at++) {
        uint8_t byte = (uint8_t)*at;
        bool stands_escaped = byte == '"' || byte == '\\' || byte == '\n';
        if (!stands_escaped && !iscntrl(byte))
            continue;
        char code[sizeof "255"];
        add_text(text, copied, (size_t)(at - copied));
        add_text(text, "\\", 1);
        if (!stands_escaped)
            add_text(text, code,
                     (size_t)snprintf(code, sizeof code, isdigit((uint8_t)at[1]) ? "%03d" : "%d", byte));
        copied = at + !stands_escaped;
    }
    add_text(text, copied, (size_t)(end - copied));
    add_text(text, "\"", 1);
    return true;
}

/* These give 0 if they decline. */
static size_t write_integer(const conversion *how, const vm_value *value, char *digits)
{
    vm_value whole = {value->as, TAG_INTEGER};
    if (how->precision >= 0 ||
        (value->tag == TAG_FLOAT && !float_to_integer(value->as.number, &whole.as.integer)))
        return 0;
    if (how->letter == 'd' || how->letter == 'i')
        return format_number(&whole, digits);
    uint64_t bits = (uint64_t)whole.as.integer;
    size_t length = (size_t)(67 - __builtin_clzll(bits | 1)) / 4;
    for (size_t at = length; at-- > 0; bits >>= 4)
        digits[at] = (how->letter == 'x' ? "0123456789abcdef" : "0123456789ABCDEF")[bits % 16];
    return length;
}

static size_t write_float(const conversion *how, const vm_value *value, char *digits)
{
    double number = number_as_float(value);
    int precision = how->precision < 0 ? DEFAULT_PRECISION : how->precision;
    if (how->letter == 'f')
        return format_fixed(number, (size_t)precision, digits);
    if (precision > MOST_GENERAL_DIGITS || !__builtin_isfinite(number))
        return 0;
    return how->letter == 'g' ? format_general(number, (size_t)precision, digits)
                              : (size_t)snprintf(digits, NUMBER_TEXT_LIMIT, "%.*e", precision, number);
}

static bool add_conversion(lua_State *L, text_buffer *text, const conversion *how, const vm_value *value)
{
    char digits[NUMBER_TEXT_LIMIT];
    size_t length = 0;
    switch (how->letter) {
    case 's': return add_string(L, text, how, value);
    case 'q': return add_quoted(text, how, value);
    case 'd':
    case 'i':
    case 'x':
    case 'X': length = is_number(value) ? write_integer(how, value, digits) : 0; break;
    case 'e':
    case 'f':
    case 'g': length = is_number(value) ? write_float(how, value, digits) : 0; break;
    default: break;
    }
    if (length > 0)
        add_padded(text, how, digits, length);
    return length > 0;
}

int32_t shortcut_format(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 1 || !is_string(&called[1]))
        return DECLINED;
    if (collection_is_due(L->global))
        return WANTS_COLLECTION;
    const char *at = string_bytes(called[1].as.string), *end = at + string_length(called[1].as.string);
    int32_t argument = 2;
    text_buffer text;
    open_text(&text);
    for (const char *escape; !text.has_failed && (escape = memchr(at, '%', (size_t)(end - at)));) {
        conversion how;
        add_text(&text, at, (size_t)(escape - at) + (escape[1] == '%'));
        at = read_conversion(escape + 1, &how);
        if (escape[1] != '%' && (argument > count || !add_conversion(L, &text, &how, &called[argument++])))
            text.has_failed = true;
    }
    if (!text.has_failed)
        add_text(&text, at, (size_t)(end - at));
    return give_string(called, close_text(&text, L->global));
}
