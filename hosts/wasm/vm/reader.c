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
    wasm_refuse(reader, at, "unsupported feature: %s (past WebAssembly 3.0)", feature);
}

void wasm_refuse_opcode(const wasm_reader *reader, const uint8_t *at)
{
    enum { ATOMIC_PREFIX = 0xfe };
    wasm_reader rest = {at + 1, reader->end, reader->refusal};
    if (*at >= 0xe0 && *at <= 0xe6)
        wasm_refuse_feature(reader, at, "stack switching");
    if (*at == ATOMIC_PREFIX)
        wasm_refuse_feature(reader, at, "threads and atomics");
    if (*at < WASM_GC_PREFIX || *at > WASM_VECTOR_PREFIX)
        wasm_refuse(reader, at, "illegal opcode 0x%02x", *at);
    uint32_t code = wasm_read_u32(&rest);
    if (*at == WASM_MISC_PREFIX && code >= 0x13 && code <= 0x16)
        wasm_refuse_feature(reader, at, "wide arithmetic");
    wasm_refuse(reader, at, "illegal opcode 0x%02x 0x%02x", *at, code);
}

uint32_t wasm_read_prefixed_opcode(wasm_reader *reader, uint8_t prefix)
{
    const uint8_t *at = reader->next - 1;
    uint32_t code = prefix <= WASM_VECTOR_PREFIX ? wasm_read_u32(reader) : 0;
    if (prefix == WASM_VECTOR_PREFIX && code < 0x100)
        return WASM_FIRST_VECTOR + code;
    if (prefix == WASM_VECTOR_PREFIX && code - 0x100 <= WASM_LAST_RELAXED - WASM_FIRST_RELAXED)
        return WASM_FIRST_RELAXED + code - 0x100;
    if (prefix == WASM_MISC_PREFIX && code <= WASM_TABLE_FILL - WASM_FIRST_MISC)
        return WASM_FIRST_MISC + code;
    if (prefix == WASM_GC_PREFIX && code < WASM_OPCODE_COUNT - WASM_STRUCT_NEW)
        return WASM_STRUCT_NEW + code;
    wasm_refuse_opcode(reader, at);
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

static bool is_abstract_code(uint8_t code)
{
    return code >= WASM_FIRST_ABSTRACT_CODE && code < WASM_FIRST_ABSTRACT_CODE + ABSTRACT_COUNT;
}

const wasm_heap_type *wasm_read_heap_type(wasm_reader *reader, const wasm_module *module)
{
    const uint8_t *at = reader->next;
    if (at != reader->end && is_abstract_code(*at))
        return &wasm_abstract_types[*reader->next++ - WASM_FIRST_ABSTRACT_CODE];
    int64_t index = wasm_read_signed(reader, 33);
    if (index < 0)
        wasm_refuse(reader, at, "malformed heap type");
    if (index >= module->types.count + module->pending_types)
        wasm_refuse(reader, at, "unknown type %lld", (long long)index);
    return wasm_type_at(module, (uint32_t)index);
}

wasm_value_type wasm_read_type(wasm_reader *reader, const wasm_module *module)
{
    enum { NULLABLE_REFERENCE = 0x63, REFERENCE = 0x64 };
    uint8_t code = wasm_read_byte(reader);
    if (code >= TYPE_V128 && code <= TYPE_I32)
        return code;
    if (code == NULLABLE_REFERENCE || code == REFERENCE)
        return wasm_reference_to(wasm_read_heap_type(reader, module), code == NULLABLE_REFERENCE);
    if (!is_abstract_code(code))
        wasm_refuse(reader, reader->next - 1, "malformed value type 0x%02x", code);
    return wasm_reference_to(&wasm_abstract_types[code - WASM_FIRST_ABSTRACT_CODE], true);
}

wasm_value_type wasm_read_reference_type(wasm_reader *reader, const wasm_module *module)
{
    wasm_value_type type = wasm_read_type(reader, module);
    if (!wasm_is_reference(type))
        wasm_refuse(reader, reader->next - 1, "malformed reference type: %s", wasm_type_name(type).text);
    return type;
}

static void check_form(const wasm_reader *reader, const uint8_t *at, const wasm_heap_type *type,
                       wasm_heap_form form)
{
    if (type->form != form)
        wasm_refuse(reader, at, "type mismatch: %s type is needed",
                    form == HEAP_FUNCTION ? "a function"
                    : form == HEAP_STRUCT ? "a struct"
                                          : "an array");
}

uint32_t wasm_read_type_index(wasm_reader *reader, const wasm_module *module, wasm_heap_form form)
{
    const uint8_t *at = reader->next;
    uint32_t index = wasm_read_index(reader, module->types.count, "type");
    check_form(reader, at, module->types.items[index], form);
    return index;
}

bool wasm_read_mutability(wasm_reader *reader)
{
    uint8_t mutability = wasm_read_byte(reader);
    if (mutability > 1)
        wasm_refuse(reader, reader->next - 1, "malformed mutability");
    return mutability;
}

const wasm_signature *wasm_signature_yielding(wasm_type type)
{
#define YIELDS(type) [(type)-TYPE_REF] = {.results = &types[(type)-TYPE_REF], .result_count = 1 }
    static const wasm_type types[] = {
        TYPE_REF, [TYPE_V128 - TYPE_REF] = TYPE_V128, TYPE_F64, TYPE_F32, TYPE_I64, TYPE_I32};
    static const wasm_signature single[] = {YIELDS(TYPE_REF), YIELDS(TYPE_V128), YIELDS(TYPE_F64),
                                            YIELDS(TYPE_F32), YIELDS(TYPE_I64),  YIELDS(TYPE_I32)};
    return &single[type - TYPE_REF];
}

const wasm_signature *wasm_read_block_type(wasm_reader *reader, const wasm_module *module,
                                           wasm_value_type *result)
{
    static const wasm_signature empty = {0};
    const uint8_t *at = reader->next;
    uint8_t first = wasm_read_byte(reader);
    if (first == 0x40)
        return &empty;
    reader->next = at;
    if (first > 0x40 && first < 0x80) {
        *result = wasm_read_type(reader, module);
        return wasm_signature_yielding(wasm_machine_type(*result));
    }
    int64_t index = wasm_read_signed(reader, 33);
    if (index < 0 || index >= module->types.count)
        wasm_refuse(reader, at, "unknown type %lld", (long long)index);
    check_form(reader, at, module->types.items[index], HEAP_FUNCTION);
    return &module->types.items[index]->signature;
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
