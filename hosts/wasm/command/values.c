/* Integers are decimal or 0x hexadecimal, signed or not; a vector is one hexadecimal number; a reference is
 * "null". */
#include "hosts/wasm/command/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool parse_integer(const char *text, uint64_t largest, uint64_t *value)
{
    bool is_negative = *text == '-';
    const char *digits = text + (is_negative || *text == '+');
    char *end;
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
    *value = is_negative ? -magnitude : magnitude;
    return isdigit((unsigned char)*digits) && !*end && !errno &&
           magnitude <= (is_negative ? largest / 2 + 1 : largest);
}

static bool parse_vector(const char *text, wasm_value *value)
{
    size_t length = strlen(text);
    if (length < 3 || length > 34 || strncasecmp(text, "0x", 2) != 0)
        return false;
    for (size_t i = 0; i < length - 2; i++) {
        int digit = tolower((unsigned char)text[length - 1 - i]);
        if (!isxdigit(digit))
            return false;
        value->bytes[i / 2] |= (isdigit(digit) ? digit - '0' : digit - 'a' + 10) << i % 2 * 4;
    }
    return true;
}

bool wasm_parse_value(const char *text, wasm_type type, wasm_value *value)
{
    char *end;
    *value = (wasm_value){0};
    switch (type) {
    case TYPE_I32: return parse_integer(text, UINT32_MAX, &value->i64);
    case TYPE_I64: return parse_integer(text, UINT64_MAX, &value->i64);
    case TYPE_F32: value->f32 = strtof(text, &end); return end != text && !*end;
    case TYPE_F64: value->f64 = strtod(text, &end); return end != text && !*end;
    case TYPE_V128: return parse_vector(text, value);
    default: return !strcmp(text, "null");
    }
}

/* Prints the fewest digits that read back as the same number. */
static void print_float(FILE *stream, double number, bool is_single)
{
    char text[40];
    int digits = 1;
    for (;; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (digits == 17 || (is_single ? strtof(text, NULL) : strtod(text, NULL)) == number)
            break;
    }
    if (strchr(text, '+') && fabs(number) < 1e21)
        fprintf(stream, "%.0f", number);
    else
        fputs(isnan(number) ? "nan" : text, stream);
}

void wasm_print_value(FILE *stream, wasm_type type, const wasm_value *value)
{
    switch (type) {
    case TYPE_I32: fprintf(stream, "%" PRId32, (int32_t)value->i32); break;
    case TYPE_I64: fprintf(stream, "%" PRId64, (int64_t)value->i64); break;
    case TYPE_F32: print_float(stream, value->f32, true); break;
    case TYPE_F64: print_float(stream, value->f64, false); break;
    case TYPE_V128:
        fputs("0x", stream);
        for (int i = 15; i >= 0; i--)
            fprintf(stream, "%02x", value->bytes[i]);
        break;
    default: fputs(value->reference ? "reference" : "null", stream);
    }
}
