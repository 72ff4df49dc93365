/* Decodes a module's sections in order, validating each as it goes. */
#include "hosts/wasm/vm/module.h"

#include "hosts/wasm/vm/decode_types.h"
#include "hosts/wasm/vm/validate.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECTION_CUSTOM = 0, LAST_SECTION = 13 };

typedef struct {
    wasm_module *module;
    wasm_validator *validator;
    wasm_reader *reader; /* over the current section */
    wasm_words words;
    uint32_t body_count, global_count; /* that are defined so far */
    bool has_data, is_known_valid;
} decoder;

const char *const wasm_kind_names[] = {"function", "table", "memory", "global", "tag"};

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

static void read_types(decoder *d)
{
    wasm_decode_types(d->reader, d->module, &d->words);
}

/* `largest` and `largest_64` bound them, by the type of addresses. */
static wasm_limits read_limits(wasm_reader *reader, uint64_t largest, uint64_t largest_64, const char *what)
{
    enum { HAS_MAXIMUM = 1, SHARED = 2, WIDE = 4, HAS_PAGE_SIZE = 8 };
    const uint8_t *at = reader->next;
    uint8_t flags = wasm_read_byte(reader);
    if (flags > 15)
        wasm_refuse(reader, at, "malformed limits flags");
    if (flags & (SHARED | HAS_PAGE_SIZE))
        wasm_refuse_feature(reader, at, flags & SHARED ? "threads and shared memory" : "custom page sizes");
    wasm_limits limits = {wasm_read_long_unsigned(reader, 64), UINT64_MAX, flags & HAS_MAXIMUM,
                          flags & WIDE ? TYPE_I64 : TYPE_I32};
    if (limits.has_maximum)
        limits.maximum = wasm_read_long_unsigned(reader, 64);
    if (limits.minimum > limits.maximum)
        wasm_refuse(reader, at, "size minimum must not be greater than maximum");
    largest = flags & WIDE ? largest_64 : largest;
    if ((limits.has_maximum ? limits.maximum : limits.minimum) > largest)
        wasm_refuse(reader, at, "size must be at most %llu %s", (unsigned long long)largest, what);
    return limits;
}

static const wasm_heap_type *read_tag_type(decoder *d)
{
    const uint8_t *at = d->reader->next;
    if (wasm_read_byte(d->reader))
        wasm_refuse(d->reader, at, "malformed tag attribute");
    const wasm_heap_type *type =
        wasm_type_at(d->module, wasm_read_type_index(d->reader, d->module, HEAP_FUNCTION));
    if (type->signature.result_count)
        wasm_refuse(d->reader, at, "a tag must have no results");
    return type;
}

/* Reads the type of an imported or defined item into the next place of its kind, and returns its index. */
static uint32_t declare(decoder *d, wasm_kind kind)
{
    wasm_module *module = d->module;
    wasm_reader *reader = d->reader;
    uint32_t index = module->counts[kind];
    switch (kind) {
    case WASM_KIND_FUNCTION:
        module->functions[index].type = wasm_read_type_index(reader, module, HEAP_FUNCTION);
        break;
    case WASM_KIND_TABLE:
        module->tables[index].type = wasm_read_reference_type(reader, module);
        module->tables[index].limits = read_limits(reader, UINT32_MAX, UINT64_MAX, "elements");
        break;
    case WASM_KIND_MEMORY:
        if (index == WASM_MAX_MEMORIES)
            wasm_refuse(reader, reader->next, "too many memories: the limit is %d", WASM_MAX_MEMORIES);
        module->memories[index] = read_limits(reader, WASM_MAX_PAGES, UINT64_C(1) << 48, "pages");
        break;
    case WASM_KIND_GLOBAL:
        module->globals[index].type = wasm_read_type(reader, module);
        module->globals[index].is_mutable = wasm_read_mutability(reader);
        break;
    default: module->tags[index] = read_tag_type(d);
    }
    return module->counts[kind]++;
}

static wasm_kind read_kind(wasm_reader *reader, const char *what)
{
    uint8_t kind = wasm_read_byte(reader);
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
    EXTEND(d, module->memories, 0, count);
    EXTEND(d, module->tags, 0, count);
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

static wasm_constant read_constant(decoder *d, wasm_value_type type)
{
    wasm_constant start = d->reader->next;
    wasm_validate_constant(d->validator, d->reader, type,
                           d->module->imported[WASM_KIND_GLOBAL] + d->global_count);
    return start;
}

static void read_tables(decoder *d)
{
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "tables");
    EXTEND(d, d->module->tables, d->module->counts[WASM_KIND_TABLE], count);
    while (count--) {
        const uint8_t *at = d->reader->next;
        bool has_value = wasm_next_is(d->reader, 0x40);
        if (has_value && wasm_read_fixed(d->reader, 2) != 0x40)
            wasm_refuse(d->reader, at, "malformed table");
        wasm_table_declaration *table = &d->module->tables[declare(d, WASM_KIND_TABLE)];
        if (has_value)
            table->value = read_constant(d, table->type);
        else if (!wasm_has_default(table->type))
            wasm_refuse(d->reader, at, "type mismatch: a table of %s needs a value",
                        wasm_type_name(table->type).text);
    }
}

static void read_memories(decoder *d)
{
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_MEMORIES, "memories");
    EXTEND(d, d->module->memories, d->module->counts[WASM_KIND_MEMORY], count);
    while (count--)
        declare(d, WASM_KIND_MEMORY);
}

static void read_tags(decoder *d)
{
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "tags");
    EXTEND(d, d->module->tags, d->module->counts[WASM_KIND_TAG], count);
    while (count--)
        declare(d, WASM_KIND_TAG);
}

static void read_globals(decoder *d)
{
    uint32_t count = wasm_read_count(d->reader, WASM_MAX_ITEMS, "globals");
    EXTEND(d, d->module->globals, d->module->counts[WASM_KIND_GLOBAL], count);
    while (count--) {
        wasm_global_declaration *global = &d->module->globals[declare(d, WASM_KIND_GLOBAL)];
        global->value = read_constant(d, global->type);
        d->global_count++;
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
        export->position = (uint32_t)(export - exports);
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
        segment->offset = read_constant(d, d->module->tables[segment->table].limits.address_type);
    }
    segment->has_expressions = flags & EXPRESSIONS;
    segment->type = wasm_reference_to(WASM_ABSTRACT(FUNC), segment->has_expressions);
    if (flags & (NOT_ACTIVE | TABLE_OR_DECLARATIVE)) {
        if (flags & EXPRESSIONS)
            segment->type = wasm_read_reference_type(reader, d->module);
        else if (wasm_read_byte(reader))
            wasm_refuse(reader, reader->next - 1, "malformed element kind");
    }
    if (segment->mode == WASM_ACTIVE &&
        !wasm_is_subtype(segment->type, d->module->tables[segment->table].type))
        wasm_refuse(reader, at, "type mismatch: the segment and its table hold different references");
    segment->count = wasm_read_count(reader, WASM_MAX_TABLE_SIZE, "elements");
    segment->items = reader->next;
    for (uint32_t i = 0; i < segment->count; i++) {
        if (segment->has_expressions)
            read_constant(d, segment->type);
        else
            d->module->functions[wasm_read_index(reader, d->module->counts[WASM_KIND_FUNCTION], "function")]
                .is_referenced = true;
    }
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
        if (!d->is_known_valid)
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
            segment->memory = flags == NAMES_MEMORY ? wasm_read_u32(d->reader) : 0;
            if (segment->memory >= module->counts[WASM_KIND_MEMORY])
                wasm_refuse(d->reader, at, "unknown memory %u", segment->memory);
            segment->offset = read_constant(d, module->memories[segment->memory].address_type);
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
        {read_custom, "custom", 0},          {read_types, "type", 1},     {read_imports, "import", 2},
        {read_functions, "function", 3},     {read_tables, "table", 4},   {read_memories, "memory", 5},
        {read_globals, "global", 7},         {read_exports, "export", 8}, {read_start, "start", 9},
        {read_elements, "element", 10},      {read_code, "code", 12},     {read_data, "data", 13},
        {read_data_count, "data count", 11}, {read_tags, "tag", 6},
    };
    int rank = 0;
    while (file->next != file->end) {
        const uint8_t *at = file->next;
        uint8_t id = wasm_read_byte(file);
        if (id > LAST_SECTION)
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

static bool decode(decoder *d, size_t size, wasm_error *error)
{
    wasm_refusal refusal = {.file = d->module->file.bytes, .error = error};
    if (setjmp(refusal.escape))
        return false;
    wasm_reader file = {refusal.file, refusal.file + size, &refusal}, section = file;
    read_header(&file);
    if (size > WASM_MAX_MODULE_BYTES)
        wasm_refuse(&file, refusal.file + WASM_MAX_MODULE_BYTES,
                    "the module is too large: the limit is 1 GiB");
    d->reader = &section;
    read_sections(d, &file);
    d->reader = NULL;
    return true;
}

static wasm_module *load(const uint8_t *bytes, size_t size, bool is_known_valid, wasm_error *error)
{
    wasm_module *module = calloc(1, sizeof *module);
    wasm_validator *validator = module ? wasm_validator_new(module) : NULL;
    if (validator)
        module->file = (wasm_bytes){bytes, (uint32_t)size};
    else
        snprintf(error->message, sizeof error->message, "out of memory");
    decoder d = {.module = module, .validator = validator, .is_known_valid = is_known_valid};
    if (!validator || !decode(&d, size, error)) {
        wasm_module_free(module);
        module = NULL;
    }
    free(d.words.items);
    wasm_validator_free(validator);
    return module;
}

wasm_module *wasm_module_load(const uint8_t *bytes, size_t size, wasm_error *error)
{
    return load(bytes, size, false, error);
}

wasm_module *wasm_module_load_valid(const uint8_t *bytes, size_t size, wasm_error *error)
{
    return load(bytes, size, true, error);
}

void wasm_module_free(wasm_module *module)
{
    if (!module)
        return;
    while (module->groups.count)
        wasm_release_group(module->groups.items[--module->groups.count]);
    free(module->groups.items);
    free(module->types.items);
    free(module->memories);
    free(module->tags);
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
