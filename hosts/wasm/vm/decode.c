/* Decodes a module's sections in order, validating each as it goes. */
#include "hosts/wasm/vm/module.h"

#include "hosts/wasm/vm/validate.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECTION_CUSTOM = 0, SECTION_TAG = 13, KIND_TAG = 4 };

typedef struct {
    wasm_module *module;
    wasm_validator *validator;
    wasm_reader *reader; /* over the current section */
    uint32_t body_count;
    bool has_data;
} decoder;

const char *const wasm_kind_names[] = {"function", "table", "memory", "global"};

/* Resizes an array from `old` items to `old + extra`, and clears the new ones. */
static void *extend(decoder *d, void *items, size_t old, size_t extra, size_t size)
{
    char *grown = items ? realloc(items, (old + extra + 1) * size) : calloc(extra + 1, size);
    if (!grown)
        wasm_refuse(d->reader, d->reader->next, "out of memory");
    if (items)
        memset(grown + old * size, 0, extra * size);
    return grown;
}
#define EXTEND(d, array, old, extra) ((array) = extend(d, array, old, extra, sizeof *(array)))

static const wasm_type *read_types(wasm_reader *reader, uint32_t *count, const char *what)
{
    *count = wasm_read_count(reader, WASM_MAX_ARITY, what);
    const wasm_type *types = reader->next;
    for (uint32_t i = 0; i < *count; i++)
        wasm_read_type(reader);
    return types;
}

static void read_signatures(decoder *d)
{
    wasm_module *module = d->module;
    module->signature_count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "types");
    EXTEND(d, module->signatures, 0, module->signature_count);
    for (uint32_t i = 0; i < module->signature_count; i++) {
        const uint8_t *at = d->reader->next;
        uint8_t form = wasm_read_byte(d->reader);
        if ((form >= 0x4e && form <= 0x50) || form == 0x5e || form == 0x5f)
            wasm_refuse_feature(d->reader, at, "garbage collection");
        if (form != 0x60)
            wasm_refuse(d->reader, at, "malformed function type");
        wasm_signature *signature = &module->signatures[i];
        signature->parameters = read_types(d->reader, &signature->parameter_count, "parameters");
        signature->results = read_types(d->reader, &signature->result_count, "results");
    }
}

static wasm_limits read_limits(wasm_reader *reader)
{
    const uint8_t *at = reader->next;
    uint8_t flags = wasm_read_byte(reader);
    if (flags > 15)
        wasm_refuse(reader, at, "malformed limits flags");
    if (flags > 1)
        wasm_refuse_feature(reader, at,
                            flags & 8   ? "custom page sizes"
                            : flags & 4 ? "memory64"
                                        : "threads and shared memory");
    wasm_limits limits = {.minimum = wasm_read_u32(reader), .has_maximum = flags};
    limits.maximum = flags ? wasm_read_u32(reader) : UINT32_MAX;
    if (limits.minimum > limits.maximum)
        wasm_refuse(reader, at, "size minimum must not be greater than maximum");
    return limits;
}

static void read_table_type(wasm_reader *reader, wasm_table_declaration *table)
{
    const uint8_t *at = reader->next;
    if (at != reader->end && *at == 0x40)
        wasm_refuse_feature(reader, at, "typed function references");
    table->type = wasm_read_reference_type(reader);
    table->limits = read_limits(reader);
    if (table->limits.minimum > WASM_MAX_TABLE_SIZE)
        wasm_refuse(reader, at, "table is too large: the limit is %d elements", WASM_MAX_TABLE_SIZE);
}

/* Reads the type of an imported or defined item into the next place of its kind, and returns its index. */
static uint32_t declare(decoder *d, wasm_kind kind)
{
    wasm_module *module = d->module;
    const uint8_t *at = d->reader->next;
    uint32_t index = module->counts[kind]++;
    if (kind == WASM_KIND_FUNCTION) {
        module->functions[index].signature = wasm_read_index(d->reader, module->signature_count, "type");
    } else if (kind == WASM_KIND_TABLE) {
        read_table_type(d->reader, &module->tables[index]);
    } else if (kind == WASM_KIND_MEMORY) {
        if (index)
            wasm_refuse_feature(d->reader, at, "multiple memories");
        wasm_limits limits = module->memory = read_limits(d->reader);
        if ((limits.has_maximum ? limits.maximum : limits.minimum) > WASM_MAX_PAGES)
            wasm_refuse(d->reader, at, "memory size must be at most 65536 pages (4GiB)");
    } else {
        module->globals[index].type = wasm_read_type(d->reader);
        uint8_t mutability = wasm_read_byte(d->reader);
        if (mutability > 1)
            wasm_refuse(d->reader, d->reader->next - 1, "malformed mutability");
        module->globals[index].is_mutable = mutability;
    }
    return index;
}

static wasm_kind read_kind(wasm_reader *reader, const char *what)
{
    uint8_t kind = wasm_read_byte(reader);
    if (kind == KIND_TAG)
        wasm_refuse_feature(reader, reader->next - 1, "exception handling");
    if (kind >= WASM_KIND_COUNT)
        wasm_refuse(reader, reader->next - 1, "malformed %s kind", what);
    return (wasm_kind)kind;
}

static void read_imports(decoder *d)
{
    wasm_module *module = d->module;
    uint32_t count = module->import_count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "imports");
    EXTEND(d, module->imports, 0, count);
    EXTEND(d, module->functions, 0, count);
    EXTEND(d, module->tables, 0, count);
    EXTEND(d, module->globals, 0, count);
    for (uint32_t i = 0; i < count; i++) {
        wasm_import *import = &module->imports[i];
        import->module = wasm_read_name(d->reader);
        import->name = wasm_read_name(d->reader);
        import->kind = read_kind(d->reader, "import");
        import->index = declare(d, import->kind);
        module->imported[import->kind]++;
    }
}

static void read_functions(decoder *d)
{
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "functions");
    EXTEND(d, d->module->functions, d->module->counts[WASM_KIND_FUNCTION], count);
    while (count--)
        declare(d, WASM_KIND_FUNCTION);
}

static void read_tables(decoder *d)
{
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "tables");
    EXTEND(d, d->module->tables, d->module->counts[WASM_KIND_TABLE], count);
    while (count--)
        declare(d, WASM_KIND_TABLE);
}

static void read_memories(decoder *d)
{
    for (uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "memories"); count; count--)
        declare(d, WASM_KIND_MEMORY);
}

static wasm_constant read_function_reference(decoder *d)
{
    uint32_t index = wasm_read_index(d->reader, d->module->counts[WASM_KIND_FUNCTION], "function");
    d->module->functions[index].is_referenced = true;
    return (wasm_constant){.opcode = WASM_REF_FUNC, .bits = index};
}

/* Reads the immediates of a constant instruction and returns its type, or TYPE_NONE if it is not one. */
static wasm_type read_constant_instruction(decoder *d, wasm_constant *constant)
{
    wasm_reader *reader = d->reader;
    const uint8_t *at = reader->next;
    switch (constant->opcode) {
    case WASM_I32_CONST: constant->bits = (uint32_t)wasm_read_signed(reader, 32); return TYPE_I32;
    case WASM_I64_CONST: constant->bits = (uint64_t)wasm_read_signed(reader, 64); return TYPE_I64;
    case WASM_F32_CONST: constant->bits = wasm_read_fixed(reader, 4); return TYPE_F32;
    case WASM_F64_CONST: constant->bits = wasm_read_fixed(reader, 8); return TYPE_F64;
    case WASM_V128_CONST: constant->vector = wasm_read_bytes(reader, 16).bytes; return TYPE_V128;
    case WASM_REF_NULL: return wasm_read_heap_type(reader);
    case WASM_REF_FUNC: *constant = read_function_reference(d); return TYPE_FUNCREF;
    case WASM_GLOBAL_GET:
        constant->bits = wasm_read_index(reader, d->module->imported[WASM_KIND_GLOBAL], "imported global");
        if (d->module->globals[constant->bits].is_mutable)
            wasm_refuse(reader, at, "constant expression required: the global is mutable");
        return d->module->globals[constant->bits].type;
    default: return TYPE_NONE;
    }
}

static wasm_constant read_constant(decoder *d, wasm_type expected)
{
    const uint8_t *start = d->reader->next;
    wasm_constant constant = {0};
    wasm_type type = TYPE_NONE;
    for (uint32_t count = 0;; count++) {
        const uint8_t *at = d->reader->next;
        uint32_t opcode = wasm_read_opcode(d->reader);
        if (opcode == WASM_END) {
            if (count != 1 || type != expected)
                wasm_refuse(d->reader, start, "type mismatch: the constant expression must give one %s",
                            wasm_type_name(expected));
            return constant;
        }
        if (wasm_opcodes[opcode].form == FORM_INT_BINARY)
            wasm_refuse_feature(d->reader, at, "extended constant expressions");
        constant.opcode = opcode;
        type = read_constant_instruction(d, &constant);
        if (type == TYPE_NONE)
            wasm_refuse(d->reader, at, "constant expression required");
    }
}

static void read_globals(decoder *d)
{
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "globals");
    EXTEND(d, d->module->globals, d->module->counts[WASM_KIND_GLOBAL], count);
    while (count--) {
        wasm_global_declaration *global = &d->module->globals[declare(d, WASM_KIND_GLOBAL)];
        global->value = read_constant(d, global->type);
    }
}

static int compare_exports(const void *left, const void *right)
{
    wasm_bytes a = ((const wasm_export *)left)->name, b = ((const wasm_export *)right)->name;
    return a.size != b.size ? (a.size < b.size ? -1 : 1) : memcmp(a.bytes, b.bytes, a.size);
}

static void read_exports(decoder *d)
{
    wasm_module *module = d->module;
    uint32_t count = module->export_count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "exports");
    wasm_export *exports = EXTEND(d, module->exports, 0, count);
    for (wasm_export *export = exports; export < exports + count; export ++) {
        export->name = wasm_read_name(d->reader);
        export->kind = read_kind(d->reader, "export");
        export->index =
            wasm_read_index(d->reader, module->counts[export->kind], wasm_kind_names[export->kind]);
        if (export->kind == WASM_KIND_FUNCTION)
            module->functions[export->index].is_referenced = true;
    }
    qsort(exports, count, sizeof *exports, compare_exports);
    for (uint32_t i = 1; i < count; i++)
        if (!compare_exports(&exports[i - 1], &exports[i]))
            wasm_refuse(d->reader, exports[i].name.bytes, "duplicate export name");
}

static void read_start(decoder *d)
{
    wasm_module *module = d->module;
    const uint8_t *at = d->reader->next;
    module->start = wasm_read_index(d->reader, module->counts[WASM_KIND_FUNCTION], "function");
    module->has_start = true;
    const wasm_signature *signature = wasm_function_signature(module, module->start);
    if (signature->parameter_count || signature->result_count)
        wasm_refuse(d->reader, at, "the start function must take and return nothing");
}

static void read_element_segment(decoder *d, wasm_element_segment *segment)
{
    enum { NOT_ACTIVE = 1, TABLE_OR_DECLARATIVE = 2, EXPRESSIONS = 4 };
    wasm_reader *reader = d->reader;
    const uint8_t *at = reader->next;
    uint32_t flags = wasm_read_u32(reader);
    if (flags > 7)
        wasm_refuse(reader, at, "malformed elements segment kind");
    if (flags & NOT_ACTIVE) {
        segment->mode = flags & TABLE_OR_DECLARATIVE ? WASM_DECLARATIVE : WASM_PASSIVE;
    } else {
        segment->table = flags & TABLE_OR_DECLARATIVE ? wasm_read_u32(reader) : 0;
        if (segment->table >= d->module->counts[WASM_KIND_TABLE])
            wasm_refuse(reader, at, "unknown table %u", segment->table);
        segment->offset = read_constant(d, TYPE_I32);
    }
    segment->type = TYPE_FUNCREF;
    if (flags & (NOT_ACTIVE | TABLE_OR_DECLARATIVE)) {
        if (flags & EXPRESSIONS)
            segment->type = wasm_read_reference_type(reader);
        else if (wasm_read_byte(reader))
            wasm_refuse(reader, reader->next - 1, "malformed element kind");
    }
    if (segment->mode == WASM_ACTIVE && d->module->tables[segment->table].type != segment->type)
        wasm_refuse(reader, at, "type mismatch: the segment and its table hold different references");
    segment->count = wasm_read_count(reader, WASM_MAX_TABLE_SIZE, "elements");
    EXTEND(d, segment->items, 0, segment->count);
    for (uint32_t i = 0; i < segment->count; i++)
        segment->items[i] =
            flags & EXPRESSIONS ? read_constant(d, segment->type) : read_function_reference(d);
}

static void read_elements(decoder *d)
{
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "element segments");
    EXTEND(d, d->module->elements, 0, count);
    d->module->element_count = count;
    for (uint32_t i = 0; i < count; i++)
        read_element_segment(d, &d->module->elements[i]);
}

static void read_data_count(decoder *d)
{
    d->module->data_count = wasm_read_u32(d->reader);
    d->module->has_data_count = true;
}

static void check_body_count(decoder *d, const uint8_t *at)
{
    if (d->body_count != d->module->counts[WASM_KIND_FUNCTION] - d->module->imported[WASM_KIND_FUNCTION])
        wasm_refuse(d->reader, at, "function and code section have inconsistent lengths");
}

static void read_code(decoder *d)
{
    wasm_module *module = d->module;
    const uint8_t *at = d->reader->next;
    d->body_count = wasm_read_u32(d->reader);
    check_body_count(d, at);
    for (uint32_t i = module->imported[WASM_KIND_FUNCTION]; i < module->counts[WASM_KIND_FUNCTION]; i++) {
        uint32_t size = wasm_read_count(d->reader, WASM_MAX_FUNCTION_BYTES, "bytes in a function");
        module->functions[i].body = wasm_read_bytes(d->reader, size);
        wasm_validate_function(d->validator, i, d->reader->refusal);
    }
}

static void check_data_count(decoder *d, const uint8_t *at, uint32_t count)
{
    if (d->module->has_data_count && count != d->module->data_count)
        wasm_refuse(d->reader, at, "data count and data section have inconsistent lengths");
}

static void read_data(decoder *d)
{
    enum { PASSIVE = 1, NAMES_MEMORY = 2 };
    wasm_module *module = d->module;
    const uint8_t *at = d->reader->next;
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "data segments");
    check_data_count(d, at, count);
    d->has_data = true;
    module->data_count = count;
    EXTEND(d, module->data, 0, count);
    for (wasm_data_segment *segment = module->data; segment < module->data + count; segment++) {
        at = d->reader->next;
        uint32_t flags = wasm_read_u32(d->reader);
        if (flags > NAMES_MEMORY)
            wasm_refuse(d->reader, at, "malformed data segment kind");
        segment->mode = flags == PASSIVE ? WASM_PASSIVE : WASM_ACTIVE;
        if (flags != PASSIVE) {
            uint32_t memory = flags == NAMES_MEMORY ? wasm_read_u32(d->reader) : 0;
            if (memory >= module->counts[WASM_KIND_MEMORY])
                wasm_refuse(d->reader, at, "unknown memory %u", memory);
            segment->offset = read_constant(d, TYPE_I32);
        }
        segment->contents = wasm_read_bytes(d->reader, wasm_read_u32(d->reader));
    }
}

static void read_custom(decoder *d)
{
    wasm_bytes name = wasm_read_name(d->reader);
    wasm_bytes contents = wasm_read_bytes(d->reader, (uint32_t)(d->reader->end - d->reader->next));
    if (name.size == 4 && !memcmp(name.bytes, "name", 4))
        d->module->name_section = contents;
}

static bool looks_like_text(const wasm_reader *file)
{
    const uint8_t *at = file->next, *end = file->end - at > 256 ? at + 256 : file->end;
    while (at < end && (*at >= 0x80 || isprint(*at) || isspace(*at)))
        at++;
    return at == end;
}

static void read_header(wasm_reader *file)
{
    const uint8_t *start = file->next;
    if (start == file->end)
        wasm_refuse(file, start, "unexpected end: the file is empty");
    if (looks_like_text(file))
        wasm_refuse(file, start,
                    "this is a text file, not a binary module; convert the text format with wat2wasm");
    if (memcmp(wasm_read_bytes(file, 4).bytes, "\0asm", 4) != 0)
        wasm_refuse(file, start, "magic header not detected: this is not a WebAssembly module");
    uint32_t version = (uint32_t)wasm_read_fixed(file, 4);
    if (version >> 16 == 1)
        wasm_refuse(file, start + 4, "this is a component, and only core modules are supported");
    if (version != 1)
        wasm_refuse(file, start + 4, "unknown binary version %u", version);
}

static void read_sections(decoder *d, wasm_reader *file)
{
    /* By section id, with each section's place in the order of the file. */
    static const struct {
        void (*read)(decoder *);
        const char *name;
        int rank;
    } sections[] = {
        {read_custom, "custom", 0},          {read_signatures, "type", 1}, {read_imports, "import", 2},
        {read_functions, "function", 3},     {read_tables, "table", 4},    {read_memories, "memory", 5},
        {read_globals, "global", 6},         {read_exports, "export", 7},  {read_start, "start", 8},
        {read_elements, "element", 9},       {read_code, "code", 11},      {read_data, "data", 12},
        {read_data_count, "data count", 10},
    };
    int rank = 0;
    while (file->next != file->end) {
        const uint8_t *at = file->next;
        uint8_t id = wasm_read_byte(file);
        if (id == SECTION_TAG)
            wasm_refuse_feature(file, at, "exception handling");
        if (id > SECTION_TAG)
            wasm_refuse(file, at, "malformed section id %u", id);
        if (id != SECTION_CUSTOM) {
            if (sections[id].rank <= rank)
                wasm_refuse(file, at, "the %s section is repeated or out of order", sections[id].name);
            rank = sections[id].rank;
        }
        uint32_t size = wasm_read_u32(file);
        if (size > (size_t)(file->end - file->next))
            wasm_refuse(file, file->end, "unexpected end: the file is truncated inside the %s section",
                        sections[id].name);
        d->reader->next = wasm_read_bytes(file, size).bytes;
        d->reader->end = file->next;
        sections[id].read(d);
        if (d->reader->next != d->reader->end)
            wasm_refuse(file, d->reader->next, "section size mismatch: bytes are left in the %s section",
                        sections[id].name);
    }
    check_body_count(d, file->end);
    if (!d->has_data)
        check_data_count(d, file->end, 0);
}

static bool decode(wasm_module *module, wasm_validator *validator, size_t size, wasm_error *error)
{
    wasm_refusal refusal = {.file = module->file.bytes, .error = error};
    if (setjmp(refusal.escape))
        return false;
    wasm_reader file = {refusal.file, refusal.file + size, &refusal}, section = file;
    read_header(&file);
    if (size > WASM_MAX_MODULE_BYTES)
        wasm_refuse(&file, refusal.file + WASM_MAX_MODULE_BYTES,
                    "the module is too large: the limit is 1 GiB");
    read_sections(&(decoder){.module = module, .validator = validator, .reader = &section}, &file);
    return true;
}

wasm_module *wasm_module_load(const uint8_t *bytes, size_t size, wasm_error *error)
{
    wasm_module *module = calloc(1, sizeof *module);
    wasm_validator *validator = module ? wasm_validator_new(module) : NULL;
    if (validator)
        module->file = (wasm_bytes){bytes, (uint32_t)size};
    else
        snprintf(error->message, sizeof error->message, "out of memory");
    if (!validator || !decode(module, validator, size, error)) {
        wasm_module_free(module);
        module = NULL;
    }
    wasm_validator_free(validator);
    return module;
}

void wasm_module_free(wasm_module *module)
{
    if (!module)
        return;
    for (uint32_t i = 0; i < module->element_count; i++)
        free(module->elements[i].items);
    free(module->signatures);
    free(module->imports);
    free(module->functions);
    free(module->tables);
    free(module->globals);
    free(module->exports);
    free(module->elements);
    free(module->data);
    free(module);
}

const wasm_export *wasm_module_export(const wasm_module *module, wasm_bytes name)
{
    wasm_export key = {.name = name};
    return module->export_count
               ? bsearch(&key, module->exports, module->export_count, sizeof key, compare_exports)
               : NULL;
}

bool wasm_same_signature(const wasm_signature *a, const wasm_signature *b)
{
    return a->parameter_count == b->parameter_count && a->result_count == b->result_count &&
           !memcmp(a->parameters, b->parameters, a->parameter_count) &&
           !memcmp(a->results, b->results, a->result_count);
}
