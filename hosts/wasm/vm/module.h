/* A decoded and validated module. It points into the bytes it was loaded from, which must outlive it. */
#ifndef WASM_MODULE_H
#define WASM_MODULE_H

#include "hosts/wasm/vm/opcodes.h"

#include <stddef.h>

/* What a module may hold at most. docs/wasm.md lists the same figures. */
enum {
    WASM_MAX_MODULE_BYTES = 1 << 30,
    WASM_MAX_FUNCTION_BYTES = 1 << 24,
    WASM_MAX_ITEMS = 1000000, /* of each kind: types, imports, functions, globals, exports, segments */
    WASM_MAX_TABLE_SIZE = 10000000,
    WASM_MAX_ARITY = 1000,
    WASM_MAX_LOCALS = 50000,
    WASM_MAX_NESTING = 500000,
    WASM_MAX_OPERANDS = 500000,
    WASM_MAX_PAGES = 65536,
    WASM_PAGE_SIZE = 65536,
};

typedef struct {
    char message[400];
} wasm_error;

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} wasm_bytes;

typedef struct {
    const wasm_type *parameters, *results;
    uint32_t parameter_count, result_count;
} wasm_signature;

typedef enum {
    WASM_KIND_FUNCTION,
    WASM_KIND_TABLE,
    WASM_KIND_MEMORY,
    WASM_KIND_GLOBAL,
    WASM_KIND_COUNT
} wasm_kind;
extern const char *const wasm_kind_names[WASM_KIND_COUNT];

typedef struct {
    uint32_t minimum, maximum;
    bool has_maximum;
} wasm_limits;

/* A constant expression: in WebAssembly 2.0, a single instruction. */
typedef struct {
    uint32_t opcode;
    union {
        uint64_t bits; /* a number, or the index of a global or function */
        const uint8_t *vector;
    };
} wasm_constant;

typedef struct {
    uint32_t signature;
    bool is_referenced; /* named outside function bodies, so that ref.func may name it */
    wasm_bytes body;
} wasm_function_declaration;

typedef struct {
    wasm_type type;
    wasm_limits limits;
} wasm_table_declaration;

typedef struct {
    wasm_type type;
    bool is_mutable;
    wasm_constant value;
} wasm_global_declaration;

typedef struct {
    wasm_bytes module, name;
    wasm_kind kind;
    uint32_t index;
} wasm_import;

typedef struct {
    wasm_bytes name;
    wasm_kind kind;
    uint32_t index;
} wasm_export;

typedef enum { WASM_ACTIVE, WASM_PASSIVE, WASM_DECLARATIVE } wasm_segment_mode;

typedef struct {
    wasm_segment_mode mode;
    wasm_type type;
    uint32_t table, count;
    wasm_constant offset;
    wasm_constant *items;
} wasm_element_segment;

typedef struct {
    wasm_segment_mode mode;
    wasm_constant offset;
    wasm_bytes contents;
} wasm_data_segment;

/* Within each kind, imports come first. */
typedef struct {
    wasm_bytes file;
    uint32_t counts[WASM_KIND_COUNT], imported[WASM_KIND_COUNT];
    uint32_t signature_count, import_count, export_count, element_count, data_count;
    wasm_signature *signatures;
    wasm_import *imports;
    wasm_function_declaration *functions;
    wasm_table_declaration *tables;
    wasm_limits memory;
    wasm_global_declaration *globals;
    wasm_export *exports; /* sorted by name */
    wasm_element_segment *elements;
    wasm_data_segment *data;
    bool has_start, has_data_count;
    uint32_t start;
    wasm_bytes name_section;
} wasm_module;

/* Decodes and validates. Returns NULL, with the byte offset and the cause in `error`, if the module is
 * refused. */
wasm_module *wasm_module_load(const uint8_t *bytes, size_t size, wasm_error *error);
void wasm_module_free(wasm_module *module);

/* NULL if there is no such export. */
const wasm_export *wasm_module_export(const wasm_module *module, wasm_bytes name);

bool wasm_same_signature(const wasm_signature *a, const wasm_signature *b);

static inline const wasm_signature *wasm_function_signature(const wasm_module *module, uint32_t index)
{
    return &module->signatures[module->functions[index].signature];
}

#endif
