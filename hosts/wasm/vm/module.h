/* A decoded and validated module. It points into the bytes it was loaded from, which must outlive it. */
#ifndef WASM_MODULE_H
#define WASM_MODULE_H

#include "hosts/wasm/vm/array.h"
#include "hosts/wasm/vm/types.h"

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
    WASM_MAX_FIELDS = 10000, /* also of array.new_fixed */
    WASM_MAX_MEMORIES = 100,
    WASM_MAX_PAGES = 65536,
    WASM_MAX_PAGES_64 = 1 << 20,
    WASM_PAGE_SIZE = 65536,
};

typedef struct {
    char message[400];
} wasm_error;

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
} wasm_bytes;

typedef enum {
    WASM_KIND_FUNCTION,
    WASM_KIND_TABLE,
    WASM_KIND_MEMORY,
    WASM_KIND_GLOBAL,
    WASM_KIND_TAG,
    WASM_KIND_COUNT
} wasm_kind;
extern const char *const wasm_kind_names[WASM_KIND_COUNT];

typedef struct {
    uint64_t minimum, maximum;
    bool has_maximum;
    wasm_type address_type;
} wasm_limits;

/* The immediates of a load or a store. */
typedef struct {
    uint32_t alignment, memory;
    uint64_t offset;
} wasm_access;

/* A constant expression: where its instructions begin. */
typedef const uint8_t *wasm_constant;

typedef struct {
    uint32_t type;
    bool is_referenced; /* named outside function bodies, so that ref.func may name it */
    wasm_bytes body;
} wasm_function_declaration;

typedef struct {
    wasm_value_type type;
    wasm_limits limits;
    wasm_constant value; /* of its elements; may be NULL */
} wasm_table_declaration;

typedef struct {
    wasm_value_type type;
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
    uint32_t position; /* among the exports in the file */
} wasm_export;

typedef enum { WASM_ACTIVE, WASM_PASSIVE, WASM_DECLARATIVE } wasm_segment_mode;

typedef struct {
    wasm_segment_mode mode;
    wasm_value_type type;
    uint32_t table, count;
    wasm_constant offset;
    bool has_expressions; /* or else indexes of functions */
    const uint8_t *items;
} wasm_element_segment;

typedef struct {
    wasm_segment_mode mode;
    uint32_t memory;
    wasm_constant offset;
    wasm_bytes contents;
} wasm_data_segment;

/* Within each kind, imports come first. */
typedef struct {
    wasm_bytes file;
    uint32_t counts[WASM_KIND_COUNT], imported[WASM_KIND_COUNT];
    uint32_t import_count, export_count, element_count, data_count;
    WASM_ARRAY(const wasm_heap_type *) types;
    WASM_ARRAY(wasm_type_group *) groups;
    uint32_t pending_types; /* of the group that is being decoded */
    wasm_import *imports;
    wasm_function_declaration *functions;
    wasm_table_declaration *tables;
    wasm_limits *memories;
    const wasm_heap_type **tags; /* their function types */
    wasm_global_declaration *globals;
    wasm_export *exports; /* sorted by name */
    wasm_element_segment *elements;
    wasm_data_segment *data;
    bool has_start, has_data_count;
    bool uses_tail_calls; /* the one thing that validating the functions finds out */
    bool has_digest;
    uint8_t digest[32]; /* the tier's, of the file */
    uint32_t start;
    wasm_bytes name_section;
} wasm_module;

/* Decodes and validates. Returns NULL, with the byte offset and the cause in `error`, if the module is
 * refused. */
wasm_module *wasm_module_load(const uint8_t *bytes, size_t size, wasm_error *error);
/* For bytes that are known to be valid. Leaves the functions unread, and uses_tail_calls to the caller. */
wasm_module *wasm_module_load_valid(const uint8_t *bytes, size_t size, wasm_error *error);
void wasm_module_free(wasm_module *module);

/* NULL if there is no such export. */
const wasm_export *wasm_module_export(const wasm_module *module, wasm_bytes name);

static inline const wasm_heap_type *wasm_type_at(const wasm_module *module, uint32_t index)
{
    return index < module->types.count ? module->types.items[index]
                                       : WASM_MEMBER(index - module->types.count);
}

static inline const wasm_heap_type *wasm_function_type(const wasm_module *module, uint32_t index)
{
    return module->types.items[module->functions[index].type];
}

static inline const wasm_signature *wasm_function_signature(const wasm_module *module, uint32_t index)
{
    return &wasm_function_type(module, index)->signature;
}

#endif
