/* Reads the primitives of the binary format, and refuses a module by jumping out with the offset
 * and cause. */
#ifndef WASM_READER_H
#define WASM_READER_H

#include "hosts/wasm/vm/module.h"

#include <setjmp.h>

/* Where a refusal goes. Readers of code that is known to be valid need none. */
typedef struct {
    const uint8_t *file;
    wasm_error *error;
    jmp_buf escape;
} wasm_refusal;

typedef struct {
    const uint8_t *next, *end;
    wasm_refusal *refusal;
} wasm_reader;

_Noreturn void wasm_refuse(const wasm_reader *reader, const uint8_t *at, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
/* Refuses the use of a proposal that came after WebAssembly 3.0. */
_Noreturn void wasm_refuse_feature(const wasm_reader *reader, const uint8_t *at, const char *feature)
    __attribute__((cold));
_Noreturn void wasm_refuse_opcode(const wasm_reader *reader, const uint8_t *at) __attribute__((cold));

uint64_t wasm_read_long_unsigned(wasm_reader *reader, unsigned bits);
int64_t wasm_read_long_signed(wasm_reader *reader, unsigned bits);
wasm_bytes wasm_read_bytes(wasm_reader *reader, uint32_t size);
/* A little-endian number of `size` bytes. */
uint64_t wasm_read_fixed(wasm_reader *reader, uint32_t size);
wasm_bytes wasm_read_name(wasm_reader *reader);
wasm_value_type wasm_read_type(wasm_reader *reader, const wasm_module *module);
wasm_value_type wasm_read_reference_type(wasm_reader *reader, const wasm_module *module);
const wasm_heap_type *wasm_read_heap_type(wasm_reader *reader, const wasm_module *module);
/* The index of a defined type of that form. */
uint32_t wasm_read_type_index(wasm_reader *reader, const wasm_module *module, wasm_heap_form form);
bool wasm_read_mutability(wasm_reader *reader);
/* If the block just yields a value, its signature has no `types`, and `result` receives the one. */
const wasm_signature *wasm_read_block_type(wasm_reader *reader, const wasm_module *module,
                                           wasm_value_type *result);
const wasm_signature *wasm_signature_yielding(wasm_type type);
uint32_t wasm_read_prefixed_opcode(wasm_reader *reader, uint8_t prefix);
/* The length of a vector of `what`: within the limit, and no more than the bytes that remain. */
uint32_t wasm_read_count(wasm_reader *reader, uint32_t limit, const char *what);

static inline bool wasm_next_is(const wasm_reader *reader, uint8_t byte)
{
    return reader->next != reader->end && *reader->next == byte;
}

static inline uint8_t wasm_read_byte(wasm_reader *reader)
{
    if (reader->next == reader->end)
        wasm_refuse(reader, reader->next, "unexpected end");
    return *reader->next++;
}

/* Reads a number of at most four bytes, which needs no check of its size, and gives its width in bits.
 * Otherwise gives 0. */
static inline unsigned wasm_read_short_number(wasm_reader *reader, uint32_t *value)
{
    const uint8_t *next = reader->next;
    if (__builtin_expect(reader->end - next < 4, 0))
        return 0;
    uint32_t bytes;
    memcpy(&bytes, next, sizeof bytes);
    uint32_t ends = ~bytes & 0x80808080;
    if (__builtin_expect(!ends, 0))
        return 0;
    unsigned length = (unsigned)__builtin_ctz(ends) / 8 + 1;
    bytes &= ends ^ (ends - 1);
    *value = (bytes & 0x7f) | (bytes >> 1 & 0x3f80) | (bytes >> 2 & 0x1fc000) | (bytes >> 3 & 0xfe00000);
    reader->next = next + length;
    return 7 * length;
}

static inline uint32_t wasm_read_u32(wasm_reader *reader)
{
    uint32_t value;
    if (reader->next != reader->end && *reader->next < 0x80)
        return *reader->next++;
    return wasm_read_short_number(reader, &value) ? value : (uint32_t)wasm_read_long_unsigned(reader, 32);
}

/* Constants and offsets are of any length, so these two do not branch on it. */
static inline int64_t wasm_read_signed(wasm_reader *reader, unsigned bits)
{
    uint32_t value;
    unsigned width = wasm_read_short_number(reader, &value);
    return width ? (int32_t)(value << (32 - width)) >> (32 - width) : wasm_read_long_signed(reader, bits);
}

static inline uint64_t wasm_read_u64(wasm_reader *reader)
{
    uint32_t value;
    return wasm_read_short_number(reader, &value) ? value : wasm_read_long_unsigned(reader, 64);
}

/* An index below `count` of a `what`. */
static inline uint32_t wasm_read_index(wasm_reader *reader, uint32_t count, const char *what)
{
    const uint8_t *at = reader->next;
    uint32_t index = wasm_read_u32(reader);
    if (index >= count)
        wasm_refuse(reader, at, "unknown %s %u", what, index);
    return index;
}

/* An index into wasm_opcodes, prefixes included. */
static inline uint32_t wasm_read_opcode(wasm_reader *reader)
{
    uint8_t first = wasm_read_byte(reader);
    return first < WASM_GC_PREFIX ? first : wasm_read_prefixed_opcode(reader, first);
}

static inline wasm_access wasm_read_access(wasm_reader *reader)
{
    wasm_access access = {.alignment = wasm_read_u32(reader)};
    if (access.alignment & WASM_NAMES_MEMORY) {
        access.alignment -= WASM_NAMES_MEMORY;
        access.memory = wasm_read_u32(reader);
    }
    access.offset = wasm_read_u64(reader);
    return access;
}

#endif
