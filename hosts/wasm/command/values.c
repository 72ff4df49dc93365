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

typedef union {
    uint8_t bytes[16];
    uint32_t i32;
    uint64_t i64;
    float f32;
    double f64;
    void *reference;
} any_value;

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

static bool parse_vector(const char *text, any_value *value)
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

static bool parse(const char *text, wasm_valkind_t kind, any_value *value)
{
    char *end;
    *value = (any_value){0};
    switch (kind) {
    case WASM_I32: return parse_integer(text, UINT32_MAX, &value->i64);
    case WASM_I64: return parse_integer(text, UINT64_MAX, &value->i64);
    case WASM_F32: value->f32 = strtof(text, &end); return end != text && !*end;
    case WASM_F64: value->f64 = strtod(text, &end); return end != text && !*end;
    case GRAFT_WASM_V128: return parse_vector(text, value);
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

static void print(FILE *stream, wasm_valkind_t kind, const any_value *value)
{
    switch (kind) {
    case WASM_I32: fprintf(stream, "%" PRId32, (int32_t)value->i32); break;
    case WASM_I64: fprintf(stream, "%" PRId64, (int64_t)value->i64); break;
    case WASM_F32: print_float(stream, value->f32, true); break;
    case WASM_F64: print_float(stream, value->f64, false); break;
    case GRAFT_WASM_V128:
        fputs("0x", stream);
        for (int i = 15; i >= 0; i--)
            fprintf(stream, "%02x", value->bytes[i]);
        break;
    default: fputs(value->reference ? "reference" : "null", stream);
    }
}

bool value_parse(const char *text, wasm_valkind_t kind, graft_wasm_bits *bits)
{
    any_value value;
    bool is_valid = parse(text, kind, &value);
    memcpy(bits, &value, sizeof *bits);
    return is_valid;
}

void value_print(FILE *stream, wasm_valkind_t kind, const graft_wasm_bits *bits)
{
    any_value value;
    print(stream, kind, memcpy(&value, bits, sizeof value));
}

const char *value_kind_name(wasm_valkind_t kind)
{
    static const char *const names[] = {"i32", "i64", "f32", "f64", "v128"};
    return wasm_valkind_is_num(kind) ? names[kind] : kind == WASM_FUNCREF ? "funcref" : "externref";
}
