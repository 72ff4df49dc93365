/* The parts of the reader that are rare or long, and the names of the features that it refuses. */
#include "hosts/wasm/vm/reader.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void wasm_refuse(const wasm_reader *reader, const uint8_t *at, const char *format, ...)
{
    wasm_error *error = reader->refusal->error;
    size_t offset = (size_t)(at - reader->refusal->file);
    int used =
        snprintf(error->message, sizeof error->message, "at byte offset %zu (0x%zx): ", offset, offset);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
    longjmp(reader->refusal->escape, 1);
}

void wasm_refuse_feature(const wasm_reader *reader, const uint8_t *at, const char *feature)
{
    wasm_refuse(reader, at, "unsupported feature: %s (past WebAssembly 2.0)", feature);
}

void wasm_refuse_opcode(const wasm_reader *reader, const uint8_t *at)
{
    static const struct {
        uint8_t prefix;
        uint16_t first, last;
        const char *feature;
    } later[] = {
        {0, 0x06, 0x0a, "exception handling"},
        {0, 0x18, 0x19, "exception handling"},
        {0, 0x1f, 0x1f, "exception handling"},
        {0, 0x12, 0x13, "tail calls"},
        {0, 0x14, 0x15, "typed function references"},
        {0, 0xd4, 0xd6, "typed function references"},
        {0, 0xd3, 0xd3, "garbage collection"},
        {0, 0xfb, 0xfb, "garbage collection"},
        {0, 0xe0, 0xe5, "stack switching"},
        {0, 0xfe, 0xfe, "threads and atomics"},
        {WASM_MISC_PREFIX, 0x13, 0x16, "wide arithmetic"},
        {WASM_VECTOR_PREFIX, 0x100, 0x113, "relaxed SIMD"},
    };
    wasm_reader rest = {at + 1, reader->end, reader->refusal};
    uint8_t prefix = *at == WASM_MISC_PREFIX || *at == WASM_VECTOR_PREFIX ? *at : 0;
    uint32_t code = prefix ? wasm_read_u32(&rest) : *at;
    for (size_t i = 0; i < sizeof later / sizeof *later; i++)
        if (later[i].prefix == prefix && code >= later[i].first && code <= later[i].last)
            wasm_refuse_feature(reader, at, later[i].feature);
    if (prefix)
        wasm_refuse(reader, at, "illegal opcode 0x%02x 0x%02x", prefix, code);
    wasm_refuse(reader, at, "illegal opcode 0x%02x", code);
}

/* Gathers the groups of seven bits of a LEB128 number. `shift` receives the position of the last group. */
static inline uint64_t read_groups(wasm_reader *reader, unsigned bits, unsigned *shift)
{
    const uint8_t *at = reader->next;
    uint64_t value = 0;
    for (*shift = 0;; *shift += 7) {
        uint8_t byte = wasm_read_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << *shift;
        if (byte < 0x80)
            return value;
        if (*shift + 7 >= bits)
            wasm_refuse(reader, at, "integer representation too long");
    }
}

uint64_t wasm_read_long_unsigned(wasm_reader *reader, unsigned bits)
{
    const uint8_t *at = reader->next;
    unsigned shift;
    uint64_t value = read_groups(reader, bits, &shift);
    if (shift + 7 > bits && reader->next[-1] >> (bits - shift))
        wasm_refuse(reader, at, "integer too large");
    return value;
}

int64_t wasm_read_long_signed(wasm_reader *reader, unsigned bits)
{
    const uint8_t *at = reader->next;
    unsigned shift;
    uint64_t value = read_groups(reader, bits, &shift);
    int last = (reader->next[-1] ^ 0x40) - 0x40;
    if (shift + 7 > bits && last >> (bits - shift - 1) != last >> 6)
        wasm_refuse(reader, at, "integer too large");
    return (int64_t)(value | (uint64_t)(int64_t)last << shift);
}

wasm_bytes wasm_read_bytes(wasm_reader *reader, uint32_t size)
{
    size_t left = (size_t)(reader->end - reader->next);
    if (size > left)
        wasm_refuse(reader, reader->next, "unexpected end: %u bytes are needed, but %zu remain", size, left);
    reader->next += size;
    return (wasm_bytes){reader->next - size, size};
}

uint64_t wasm_read_fixed(wasm_reader *reader, uint32_t size)
{
    uint64_t value = 0;
    memcpy(&value, wasm_read_bytes(reader, size).bytes, size);
    return value;
}

/* The length of the UTF-8 sequence at `text`, or 0 if it is malformed. */
static unsigned sequence_length(const uint8_t *text, size_t left)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return 1;
    unsigned length = *text >= 0xf8 ? 0 : *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : *text >= 0xc0 ? 2 : 0;
    if (!length || length > left)
        return 0;
    uint32_t point = *text & (0x7f >> length);
    for (unsigned i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = point >= 0xd800 && point < 0xe000;
    return point < smallest[length] || point > 0x10ffff || is_surrogate ? 0 : length;
}

wasm_bytes wasm_read_name(wasm_reader *reader)
{
    wasm_bytes name = wasm_read_bytes(reader, wasm_read_u32(reader));
    for (uint32_t i = 0, length; i < name.size; i += length) {
        length = sequence_length(name.bytes + i, name.size - i);
        if (!length)
            wasm_refuse(reader, name.bytes + i, "malformed UTF-8 encoding");
    }
    return name;
}

wasm_type wasm_read_type(wasm_reader *reader)
{
    const uint8_t *at = reader->next;
    wasm_type type = wasm_read_byte(reader);
    if ((type >= TYPE_V128 && type <= TYPE_I32) || wasm_is_reference(type))
        return type;
    if (type == 0x63 || type == 0x64)
        wasm_refuse_feature(reader, at, "typed function references");
    if (type == 0x69 || type == 0x74)
        wasm_refuse_feature(reader, at, "exception handling");
    if (type >= 0x6a && type <= 0x73)
        wasm_refuse_feature(reader, at, "garbage collection");
    wasm_refuse(reader, at, "malformed value type 0x%02x", type);
}

wasm_type wasm_read_reference_type(wasm_reader *reader)
{
    wasm_type type = wasm_read_type(reader);
    if (!wasm_is_reference(type))
        wasm_refuse(reader, reader->next - 1, "malformed reference type: %s", wasm_type_name(type));
    return type;
}

wasm_type wasm_read_heap_type(wasm_reader *reader)
{
    if (reader->next != reader->end && *reader->next < 0x40)
        wasm_refuse_feature(reader, reader->next, "typed function references");
    return wasm_read_reference_type(reader);
}

const wasm_signature *wasm_read_block_type(wasm_reader *reader, const wasm_module *module)
{
#define YIELDS(type) [(type)-TYPE_EXTERNREF] = {.results = types + (type)-TYPE_EXTERNREF, .result_count = 1 }
    static const wasm_type types[] = {TYPE_EXTERNREF, TYPE_FUNCREF, [TYPE_V128 - TYPE_EXTERNREF] = TYPE_V128,
                                      TYPE_F64,       TYPE_F32,     TYPE_I64,
                                      TYPE_I32};
    static const wasm_signature empty = {types, types, 0, 0};
    static const wasm_signature single[] = {YIELDS(TYPE_EXTERNREF), YIELDS(TYPE_FUNCREF), YIELDS(TYPE_V128),
                                            YIELDS(TYPE_F64),       YIELDS(TYPE_F32),     YIELDS(TYPE_I64),
                                            YIELDS(TYPE_I32)};
    const uint8_t *at = reader->next;
    uint8_t first = wasm_read_byte(reader);
    if (first == 0x40)
        return &empty;
    reader->next = at;
    if (first > 0x40 && first < 0x80)
        return &single[wasm_read_type(reader) - TYPE_EXTERNREF];
    int64_t index = wasm_read_signed(reader, 33);
    if (index < 0 || index >= module->signature_count)
        wasm_refuse(reader, at, "unknown type %lld", (long long)index);
    return &module->signatures[index];
}

uint32_t wasm_read_count(wasm_reader *reader, uint32_t limit, const char *what)
{
    const uint8_t *at = reader->next;
    uint32_t count = wasm_read_u32(reader);
    if (count > limit)
        wasm_refuse(reader, at, "too many %s: %u, where the limit is %u", what, count, limit);
    if (count > (size_t)(reader->end - reader->next))
        wasm_refuse(reader, at, "unexpected end: there is no room for %u %s", count, what);
    return count;
}

uint32_t wasm_read_locals(wasm_reader *reader, const wasm_signature *signature, wasm_type *types)
{
    uint32_t total = signature->parameter_count;
    memcpy(types, signature->parameters, total);
    for (uint32_t groups = wasm_read_u32(reader); groups; groups--) {
        const uint8_t *at = reader->next;
        uint32_t count = wasm_read_u32(reader);
        if (count > WASM_MAX_LOCALS - total)
            wasm_refuse(reader, at, "too many locals: the limit is %d", WASM_MAX_LOCALS);
        memset(types + total, wasm_read_type(reader), count);
        total += count;
    }
    return total;
}
