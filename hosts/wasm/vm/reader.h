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

static inline uint32_t wasm_read_u32(wasm_reader *reader)
{
    if (reader->next != reader->end && *reader->next < 0x80)
        return *reader->next++;
    return (uint32_t)wasm_read_long_unsigned(reader, 32);
}

static inline int64_t wasm_read_signed(wasm_reader *reader, unsigned bits)
{
    if (reader->next != reader->end && *reader->next < 0x80)
        return (*reader->next++ ^ 0x40) - 0x40;
    return wasm_read_long_signed(reader, bits);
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
    bool is_short = reader->next != reader->end && *reader->next < 0x80;
    access.offset = is_short ? *reader->next++ : wasm_read_long_unsigned(reader, 64);
    return access;
}

#endif
