/* What the files of the generator share: its state, choosing, and writing bytes. */
#ifndef WASM_TESTS_RANDOM_GENERATOR_H
#define WASM_TESTS_RANDOM_GENERATOR_H

#include "hosts/wasm/vm/module.h"

enum {
    TYPES = 5,
    MAX_FUNCTIONS = 6,
    MAX_PARAMETERS = 12,
    MAX_RESULTS = 3,
    MAX_DEPTH = 7,
    FUEL = TYPES,
    REFERENCE_LOCALS = 3,
    ROOT = FUEL + 1, /* a global anyref */
    EXNREF = 0x69,
    ANYREF = 0x6e,
    VOID = 0x40
};
enum {
    I32_LT_S = 0x48,
    F32_EQ = 0x5b,
    F64_EQ = 0x61,
    I32_ADD = 0x6a,
    I32_REM_U = 0x70,
    I32_AND = 0x71,
    I32_OR = 0x72,
    I64_OR = 0x84
};
enum { F32X4_EQ = 0x141, F64X2_EQ = 0x147, V128_AND = 0x14e, I32_STORE = 0x36, V128_STORE = 0x10b };

typedef struct {
    wasm_type parameters[MAX_PARAMETERS], results[MAX_RESULTS];
    uint32_t parameter_count, result_count;
} signature;

typedef struct {
    const uint32_t *choices, *choices_end;
    uint8_t bytes[1 << 20], *next;
    signature signatures[MAX_FUNCTIONS];
    uint32_t function_count, current;
    uint32_t
        locals_per_type; /* they follow the parameters, grouped by type; the first of each is a temporary */
    wasm_type labels[8 * MAX_DEPTH];
    uint32_t label_count;
    int budget;
    bool has_exceptions, has_tail_calls, has_objects;
    wasm_type second_memory; /* its type of addresses, if there is one */
} generator;

extern generator g;

static inline uint32_t choice(void)
{
    return g.choices < g.choices_end ? *g.choices++ : 0;
}

static inline uint32_t below(uint32_t limit)
{
    return choice() % limit;
}

static inline bool one_in(uint32_t count)
{
    return below(count) == count - 1;
}

static inline wasm_type any_type(void)
{
    return (wasm_type)(TYPE_I32 - below(TYPES + 2) % TYPES);
}

static inline void put(const void *bytes, size_t size)
{
    memcpy(g.next, bytes, size);
    g.next += size;
}
#define BYTES(...) put((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void number(int64_t value)
{
    for (; value < -64 || value > 63; value >>= 7)
        BYTES((uint8_t)(value | 0x80));
    BYTES(value & 0x7f);
}

static inline void opcode(uint32_t code)
{
    if (code < WASM_FIRST_VECTOR) {
        BYTES((uint8_t)code);
    } else if (code < WASM_FIRST_RELAXED) {
        BYTES(code < WASM_FIRST_MISC ? WASM_VECTOR_PREFIX : WASM_MISC_PREFIX);
        number(code & 0xff);
    } else {
        BYTES(code < WASM_STRUCT_NEW ? WASM_VECTOR_PREFIX : WASM_GC_PREFIX);
        number(code < WASM_STRUCT_NEW ? code - WASM_FIRST_RELAXED + 0x100 : code - WASM_STRUCT_NEW);
    }
}

static inline void with_number(uint32_t code, int64_t value)
{
    opcode(code);
    number(value);
}

/* generate.c */
void expression(wasm_type type, int depth);
void masked(uint32_t mask, int depth);
void statements(int depth);
uint32_t local(wasm_type type);
/* The first of the anyref locals, which an exnref follows. */
uint32_t first_reference(void);

/* exceptions.c and objects.c. Their types follow those of the functions. */
enum { NODE, LEAF, SHORTS, REFERENCES, NARROW_TAG, WIDE_TAG, FURTHER_TYPES };
void exception_statement(int depth);
void object_types(void);
void object_statement(int depth);
void object_expression(wasm_type type, int depth);

#endif
