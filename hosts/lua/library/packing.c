/* Shortcuts for string.pack and string.unpack, with formats that ask for no alignment and no integer wider
 * than Lua's. */
#include "hosts/lua/library/shortcuts.h"
#include "hosts/lua/library/text.h"
#include "hosts/lua/runtime/strings.h"
#include <string.h>

enum { LONGEST_FIELD = 1 << 20 };

typedef enum field_kind {
    END,
    UNKNOWN,
    SIGNED,
    UNSIGNED,
    FLOAT,
    FIXED_TEXT,
    COUNTED_TEXT,
    ENDED_TEXT,
    GAP
} field_kind;

typedef struct format {
    const char *next;
    bool is_big_endian;
    size_t size; /* Of the last field, or of its count. */
} format;

static inline field_kind sized(format *self, field_kind kind, size_t size)
{
    self->size = size;
    return kind;
}

static inline field_kind sized_by_digits(format *self, field_kind kind, size_t usual, size_t most)
{
    size_t size = (unsigned)(*self->next - '0') <= 9 ? 0 : usual;
    for (; (unsigned)(*self->next - '0') <= 9 && size <= most; self->next++)
        size = size * 10 + (size_t)(*self->next - '0');
    return sized(self, size >= 1 && size <= most ? kind : UNKNOWN, size);
}

static inline __attribute__((always_inline)) field_kind next_field(format *self)
{
    for (; *self->next == ' ' || (*self->next >= '<' && *self->next <= '>'); self->next++)
        self->is_big_endian = *self->next == ' ' ? self->is_big_endian : *self->next == '>';
    switch (*self->next++) {
    case '\0': return END;
    case 'b': return sized(self, SIGNED, 1);
    case 'B': return sized(self, UNSIGNED, 1);
    case 'h': return sized(self, SIGNED, sizeof(short));
    case 'H': return sized(self, UNSIGNED, sizeof(short));
    case 'l': return sized(self, SIGNED, sizeof(long));
    case 'L': return sized(self, UNSIGNED, sizeof(long));
    case 'j': return sized(self, SIGNED, sizeof(int64_t));
    case 'J': return sized(self, UNSIGNED, sizeof(int64_t));
    case 'T': return sized(self, UNSIGNED, sizeof(size_t));
    case 'i': return sized_by_digits(self, SIGNED, sizeof(int), sizeof(int64_t));
    case 'I': return sized_by_digits(self, UNSIGNED, sizeof(int), sizeof(int64_t));
    case 'f': return sized(self, FLOAT, sizeof(float));
    case 'd':
    case 'n': return sized(self, FLOAT, sizeof(double));
    case 'c': return sized_by_digits(self, FIXED_TEXT, 0, LONGEST_FIELD);
    case 's': return sized_by_digits(self, COUNTED_TEXT, sizeof(size_t), sizeof(int64_t));
    case 'z': return sized(self, ENDED_TEXT, 0);
    case 'x': return sized(self, GAP, 1);
    default: return UNKNOWN;
    }
}

static unsigned spare_bits(const format *self)
{
    return 64 - 8 * (unsigned)self->size;
}

/* What is left of those bits in a field of that kind. */
static inline uint64_t narrowed(const format *self, field_kind kind, uint64_t bits)
{
    bits <<= spare_bits(self);
    return kind == SIGNED ? (uint64_t)((int64_t)bits >> spare_bits(self)) : bits >> spare_bits(self);
}

/* Between the field's order and the machine's, which is little-endian. */
static inline uint64_t reordered(const format *self, uint64_t bits)
{
    return self->is_big_endian ? __builtin_bswap64(bits << spare_bits(self)) : bits;
}

static inline uint64_t read_bits(const format *self, field_kind kind, const char *at, const char *end)
{
    uint64_t bits = 0;
    if (end - at >= (ptrdiff_t)sizeof bits)
        memcpy(&bits, at, sizeof bits);
    else
        for (size_t index = self->size; index-- > 0;)
            bits = bits << 8 | (uint8_t)at[index];
    return narrowed(self, kind, reordered(self, bits));
}

static double float_of(const format *self, uint64_t bits)
{
    union {
        uint64_t bits;
        float single;
        double whole;
    } pun = {bits};
    return self->size == sizeof(float) ? pun.single : pun.whole;
}

static uint64_t bits_of(const format *self, double number)
{
    union {
        uint64_t bits;
        float single;
        double whole;
    } pun = {0};
    if (self->size == sizeof(float))
        pun.single = (float)number;
    else
        pun.whole = number;
    return pun.bits;
}

/* Returns where the text ends, or NULL. */
static const char *read_text(lua_State *L, const format *self, field_kind kind, const char *at,
                             const char *end, vm_value *to)
{
    uint64_t length = kind == FIXED_TEXT   ? self->size
                      : kind == ENDED_TEXT ? strlen(at)
                                           : read_bits(self, UNSIGNED, at, end);
    size_t terminator = kind == ENDED_TEXT;
    at += kind == COUNTED_TEXT ? self->size : 0;
    if (length > (uint64_t)(end - at) || length + terminator > (uint64_t)(end - at))
        return NULL;
    return give_string(to, new_string(L->global, at, (size_t)length)) == 1 ? at + length + terminator : NULL;
}

int32_t shortcut_string_unpack(lua_State *L, vm_value *called, int32_t count)
{
    int64_t position = 1;
    if (count < 2 || !is_string(&called[1]) || !is_string(&called[2]) ||
        !optional_integer(called, count, 3, &position) || position < 1 ||
        (uint64_t)position - 1 > string_length(called[2].as.string))
        return DECLINED;
    const char *start = string_bytes(called[2].as.string), *end = start + string_length(called[2].as.string);
    const char *at = start + position - 1;
    format fields = {.next = string_bytes(called[1].as.string)};
    vm_value *first = called + count + 1, *result = first; /* The arguments stay, in case it declines. */
    for (field_kind kind; (kind = next_field(&fields)) != END;) {
        if (kind == UNKNOWN || fields.size > (size_t)(end - at) || result == first + LUA_MINSTACK - 2)
            return DECLINED;
        if (kind == SIGNED || kind == UNSIGNED) {
            set_integer(result++, (int64_t)read_bits(&fields, kind, at, end));
        } else if (kind == FLOAT) {
            result->as.number = float_of(&fields, read_bits(&fields, kind, at, end));
            result++->tag = TAG_FLOAT;
        } else if (kind != GAP) {
            if (collection_is_due(L->global))
                return WANTS_COLLECTION;
            if (!(at = read_text(L, &fields, kind, at, end, result++)))
                return DECLINED;
            continue;
        }
        at += fields.size;
    }
    for (const vm_value *value = first; value < result; value++)
        copy_value(called++, value);
    set_integer(called, at - start + 1);
    return (int32_t)(result - first) + 1;
}

static bool add_bits(text_buffer *text, const format *self, field_kind kind, uint64_t bits)
{
    uint64_t field = reordered(self, bits);
    add_text(text, (const char *)&field, self->size);
    return narrowed(self, kind, bits) == bits;
}

/* Declines whatever needs padding, whose byte is the build's choice. */
static bool add_field(text_buffer *text, const format *self, field_kind kind, const vm_value *value)
{
    if (kind == SIGNED || kind == UNSIGNED)
        return value->tag == TAG_INTEGER && add_bits(text, self, kind, (uint64_t)value->as.integer);
    if (kind == FLOAT)
        return is_number(value) &&
               add_bits(
                   text, self, kind,
                   bits_of(self, value->tag == TAG_FLOAT ? value->as.number : (double)value->as.integer));
    if (kind == UNKNOWN || kind == GAP || !is_string(value))
        return false;
    const char *bytes = string_bytes(value->as.string);
    size_t length = string_length(value->as.string);
    bool fits = kind == COUNTED_TEXT ? add_bits(text, self, UNSIGNED, length)
                                     : length == (kind == FIXED_TEXT ? self->size : strlen(bytes));
    add_text(text, bytes, length + (kind == ENDED_TEXT));
    return fits;
}

int32_t shortcut_string_pack(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 1 || !is_string(&called[1]))
        return DECLINED;
    if (collection_is_due(L->global))
        return WANTS_COLLECTION;
    format fields = {.next = string_bytes(called[1].as.string)};
    text_buffer text;
    open_text(&text);
    const vm_value *value = called + 2;
    for (field_kind kind; !text.has_failed && (kind = next_field(&fields)) != END; value++)
        if (value > called + count || !add_field(&text, &fields, kind, value))
            text.has_failed = true;
    return give_string(called, close_text(&text, L->global));
}
