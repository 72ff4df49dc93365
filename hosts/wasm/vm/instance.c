#include "hosts/wasm/vm/instance.h"

#include "hosts/wasm/vm/bulk.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/names.h"
#include "hosts/wasm/vm/reader.h"
#include "hosts/wasm/vm/trap.h"

#include <sys/mman.h>

enum { MOST_COUNTERS = 2 << 20 };

void wasm_instance_free(wasm_instance *instance)
{
    const wasm_module *module = instance->module;
    for (uint32_t i = module->imported[WASM_KIND_FUNCTION]; i < module->counts[WASM_KIND_FUNCTION]; i++)
        wasm_code_free(&instance->functions[i]->code);
    for (uint32_t i = module->imported[WASM_KIND_TABLE]; i < module->counts[WASM_KIND_TABLE]; i++)
        free(instance->tables[i]->elements);
    for (uint32_t i = module->imported[WASM_KIND_MEMORY]; i < module->counts[WASM_KIND_MEMORY]; i++)
        wasm_memory_destroy(instance->memories[i]);
    for (uint32_t i = 0; i < module->element_count; i++)
        free(instance->elements[i].items);
    wasm_code_free(&instance->constant.code);
    free(instance->names);
    munmap(instance->mapping, instance->mapping_size);
}

/* Hands out an instance's mapping from the top down, so that what is used most lies nearest to the memory. */
static void *take(uintptr_t *next, size_t count, size_t size)
{
    *next = (*next - count * size) & -(uintptr_t)sizeof(wasm_value);
    return (void *)*next;
}
#define TAKE(pointer, count) ((pointer) = take(&next, count, sizeof *(pointer)))

/* The items that an instance defines, and stand-ins for its imports. */
typedef struct {
    wasm_global *globals;
    wasm_table *tables;
    wasm_function *functions;
    wasm_memory *memories;
    wasm_tag *tags;
} own_items;

/* Places the arrays below `next`, and returns where they begin. */
static uintptr_t place_arrays(const wasm_module *module, uintptr_t next, wasm_instance *instance,
                              own_items *own)
{
    const uint32_t *counts = module->counts;
    TAKE(own->globals, counts[WASM_KIND_GLOBAL]);
    TAKE(own->tables, counts[WASM_KIND_TABLE]);
    TAKE(instance->stubs, module->types.count);
    TAKE(own->functions, counts[WASM_KIND_FUNCTION]);
    TAKE(own->memories, counts[WASM_KIND_MEMORY]);
    TAKE(own->tags, counts[WASM_KIND_TAG]);
    instance->globals = take(&next, counts[WASM_KIND_GLOBAL], sizeof(void *));
    instance->tables = take(&next, counts[WASM_KIND_TABLE], sizeof(void *));
    instance->functions = take(&next, counts[WASM_KIND_FUNCTION], sizeof(void *));
    instance->memories = take(&next, counts[WASM_KIND_MEMORY] + 1, sizeof(void *));
    instance->tags = take(&next, counts[WASM_KIND_TAG], sizeof(void *));
    TAKE(instance->elements, module->element_count);
    TAKE(instance->dropped_data, module->data_count);
    uint32_t counters = module->file.size / 8 < MOST_COUNTERS ? module->file.size / 8 + 1024 : MOST_COUNTERS;
    instance->counters_end =
        (int32_t *)((uintptr_t)TAKE(instance->counters, counters) + counters * sizeof(uint32_t));
    return next;
}

static void make_tag(wasm_tag *tag, const wasm_heap_type *declared)
{
    tag->declared = declared;
    tag->type = (wasm_heap_type){
        {WASM_ABSTRACT(EXN), &tag->type}, HEAP_TAG,  declared->size, declared->field_count, declared->fields,
        .parent = WASM_ABSTRACT(EXN),     .depth = 1};
}

static void make_items(wasm_instance *instance, const own_items *own)
{
    const wasm_module *module = instance->module;
    for (uint32_t i = 0; i < module->counts[WASM_KIND_GLOBAL]; i++) {
        instance->globals[i] = &own->globals[i];
        own->globals[i] =
            (wasm_global){.type = module->globals[i].type, .is_mutable = module->globals[i].is_mutable};
    }
    for (uint32_t i = 0; i < module->counts[WASM_KIND_TABLE]; i++) {
        instance->tables[i] = &own->tables[i];
        own->tables[i].declared = module->tables[i];
    }
    for (uint32_t i = 0; i < module->counts[WASM_KIND_FUNCTION]; i++) {
        instance->functions[i] = &own->functions[i];
        own->functions[i] = (wasm_function){
            wasm_function_type(module, i), .key = instance->first_key + module->functions[i].type,
            .signature = wasm_function_signature(module, i), .instance = instance, .index = i};
    }
    instance->memory = instance->memories[0] = &instance->own_memory;
    for (uint32_t i = 1; i < module->counts[WASM_KIND_MEMORY]; i++)
        instance->memories[i] = &own->memories[i];
    for (uint32_t i = 0; i < module->counts[WASM_KIND_TAG]; i++) {
        instance->tags[i] = &own->tags[i];
        make_tag(&own->tags[i], module->tags[i]);
    }
}

static size_t mapping_size(const wasm_module *module)
{
    own_items own;
    uintptr_t next = 0;
    size_t size =
        -place_arrays(module, (uintptr_t)take(&next, 1, sizeof(wasm_instance)), &(wasm_instance){0}, &own);
    return WASM_PAGE_SIZE + ((size + WASM_PAGE_SIZE - 1) & -(size_t)WASM_PAGE_SIZE);
}

/* Lays an instance out, with every item its own for now. NULL if there is no memory. */
static wasm_instance *allocate_instance(wasm_store *store, const wasm_module *module,
                                        const wasm_memory *memory)
{
    own_items own;
    size_t size = mapping_size(module);
    char *mapping = memory->reserved
                        ? (char *)memory->base - size
                        : mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    if (mprotect(mapping, size, PROT_READ | PROT_WRITE)) {
        munmap(mapping, size);
        return NULL;
    }
    uintptr_t next = (uintptr_t)mapping + size;
    wasm_instance *instance = take(&next, 1, sizeof *instance);
    *instance = (wasm_instance){store,
                                module,
                                .first_key = store->key_count + 1,
                                .mapping = mapping,
                                .own_memory = *memory,
                                .constant = {.instance = instance},
                                .mapping_size = size,
                                .next = store->instances};
    place_arrays(module, next, instance, &own);
    make_items(instance, &own);
    store->key_count += module->types.count;
    pthread_mutex_lock(&store->interrupt_lock);
    store->instances = instance;
    if (store->is_interrupted)
        mprotect(mapping, WASM_PAGE_SIZE, PROT_NONE);
    pthread_mutex_unlock(&store->interrupt_lock);
    return instance;
}

static bool limits_match(wasm_limits wanted, wasm_limits given, uint64_t size)
{
    return wanted.address_type == given.address_type && size >= wanted.minimum &&
           (!wanted.has_maximum || (given.has_maximum && given.maximum <= wanted.maximum));
}

static bool types_match(const wasm_type *types, uint32_t count, const char *letters)
{
    if (!letters || count != strlen(letters))
        return !letters;
    for (uint32_t i = 0; i < count; i++)
        if (types[i] != (letters[i] == 'l' ? TYPE_I64 : TYPE_I32))
            return false;
    return true;
}

/* Puts the external in the import's place. False if its type is not the one wanted. */
static bool bind_import(wasm_instance *instance, const wasm_import *import, const wasm_external *external)
{
    const wasm_module *module = instance->module;
    uint32_t index = import->index;
    if (external->kind != import->kind)
        return false;
    if (external->host) {
        wasm_function *function = instance->functions[index];
        function->host = external->host;
        function->data = external->item;
        const wasm_signature *wanted = function->signature;
        return types_match(wanted->parameters, wanted->parameter_count, external->parameters) &&
               types_match(wanted->results, wanted->result_count, external->results);
    }
    if (import->kind == WASM_KIND_FUNCTION) {
        const wasm_function *function = instance->functions[index] = external->item;
        return wasm_is_heap_subtype(function->type, wasm_function_type(module, index));
    }
    if (import->kind == WASM_KIND_TABLE) {
        const wasm_table *table = instance->tables[index] = external->item;
        return table->declared.type == module->tables[index].type &&
               limits_match(module->tables[index].limits, table->declared.limits, table->size);
    }
    if (import->kind == WASM_KIND_MEMORY) {
        const wasm_memory *memory = instance->memories[index] = external->item;
        instance->memory = instance->memories[0];
        return limits_match(module->memories[index], memory->limits, memory->size / WASM_PAGE_SIZE);
    }
    if (import->kind == WASM_KIND_TAG) {
        instance->tags[index] = external->item;
        return instance->tags[index]->declared == module->tags[index];
    }
    const wasm_global *global = instance->globals[index] = external->item;
    const wasm_global_declaration *wanted = &module->globals[index];
    return global->is_mutable == wanted->is_mutable &&
           (wanted->is_mutable ? global->type == wanted->type : wasm_is_subtype(global->type, wanted->type));
}

static void trap_as_unknown(wasm_function *function, wasm_value *slots)
{
    const wasm_import *import = function->data;
    (void)slots;
    wasm_stop_because(function->instance->store, WASM_TRAP_UNKNOWN_IMPORT, "function %s.%s was called",
                      wasm_printable(import->module).text, wasm_printable(import->name).text);
}

bool wasm_resolve_to_trap(const wasm_import *import, wasm_external *external)
{
    *external = (wasm_external){WASM_KIND_FUNCTION, (void *)import, trap_as_unknown, NULL, NULL};
    return import->kind == WASM_KIND_FUNCTION;
}

static bool link_imports(wasm_instance *instance, wasm_resolver *resolve, void *context, wasm_error *error)
{
    const wasm_module *module = instance->module;
    for (uint32_t i = 0; i < module->import_count; i++) {
        const wasm_import *import = &module->imports[i];
        wasm_external external = {0};
        bool is_known = resolve(context, import, &external);
        if (is_known && bind_import(instance, import, &external))
            continue;
        snprintf(error->message, sizeof error->message, "%s: %s %s.%s",
                 is_known ? "incompatible import type" : "unknown import", wasm_kind_names[import->kind],
                 wasm_printable(import->module).text, wasm_printable(import->name).text);
        return false;
    }
    return true;
}

/* Evaluates the expression at `at`, and moves that past it. The interpreter takes all but the commonest. */
static wasm_value evaluate(wasm_instance *instance, wasm_constant *at, wasm_value_type type,
                           wasm_value *slots)
{
    const wasm_module *module = instance->module;
    wasm_reader reader = {*at + 1, module->file.bytes + module->file.size, NULL};
    int64_t number = **at == WASM_I32_CONST || **at == WASM_REF_FUNC ? wasm_read_signed(&reader, 64) : -1;
    if (number >= 0 && *reader.next == WASM_END) {
        *slots = **at == WASM_REF_FUNC ? (wasm_value){.reference = instance->functions[number]}
                                       : (wasm_value){.i64 = (uint64_t)number};
        *at = reader.next + 1;
        return *slots;
    }
    wasm_function *function = &instance->constant;
    wasm_code_free(&function->code);
    function->signature = wasm_signature_yielding(wasm_machine_type(type));
    if (!wasm_prepare_constant(module, at, wasm_machine_type(type), &function->code))
        wasm_stop(instance->store, WASM_TRAP_NO_MEMORY);
    wasm_check_stack(instance->store, slots, function->code.slot_count);
    wasm_resume(function, function->code.instructions, slots);
    return *slots;
}

static uint64_t evaluate_offset(wasm_instance *instance, wasm_constant at, wasm_limits limits,
                                wasm_value *slots)
{
    wasm_value offset = evaluate(instance, &at, limits.address_type, slots);
    return limits.address_type == TYPE_I64 ? offset.i64 : offset.i32;
}

static void evaluate_elements(wasm_instance *instance, uint32_t index, wasm_value *slots)
{
    const wasm_module *module = instance->module;
    const wasm_element_segment *segment = &module->elements[index];
    wasm_elements *elements = &instance->elements[index];
    wasm_reader reader = {segment->items, module->file.bytes + module->file.size, NULL};
    elements->items = malloc((segment->count + 1) * sizeof *elements->items);
    if (!elements->items)
        wasm_stop(instance->store, WASM_TRAP_NO_MEMORY);
    for (; elements->count < segment->count; elements->count++)
        elements->items[elements->count] =
            segment->has_expressions ? evaluate(instance, &reader.next, segment->type, slots).reference
                                     : instance->functions[wasm_read_u32(&reader)];
}

static void evaluate_definitions(wasm_instance *instance, wasm_value *slots)
{
    const wasm_module *module = instance->module;
    for (uint32_t i = module->imported[WASM_KIND_GLOBAL]; i < module->counts[WASM_KIND_GLOBAL]; i++)
        instance->globals[i]->value =
            evaluate(instance, &(wasm_constant){module->globals[i].value}, module->globals[i].type, slots);
    for (uint32_t i = module->imported[WASM_KIND_TABLE]; i < module->counts[WASM_KIND_TABLE]; i++) {
        wasm_table *table = instance->tables[i];
        wasm_constant at = table->declared.value;
        void *value = at ? evaluate(instance, &at, table->declared.type, slots).reference : NULL;
        for (uint32_t element = 0; value && element < table->size; element++)
            table->elements[element] = value;
    }
    for (uint32_t i = 0; i < module->element_count; i++)
        if (module->elements[i].mode != WASM_DECLARATIVE)
            evaluate_elements(instance, i, slots);
}

/* Segments mostly follow one another closely, from the first on. */
static void place_data(wasm_instance *instance, wasm_value *slots)
{
    const wasm_module *module = instance->module;
    uint64_t expected = 0;
    for (uint32_t i = 0; i < module->data_count; i++)
        expected += module->data[i].mode == WASM_ACTIVE ? module->data[i].contents.size : 0;
    for (uint32_t i = 0; i < module->data_count; i++) {
        const wasm_data_segment *segment = &module->data[i];
        if (segment->mode != WASM_ACTIVE)
            continue;
        uint64_t offset =
            evaluate_offset(instance, segment->offset, module->memories[segment->memory], slots);
        wasm_memory_expect_writes(instance->memories[segment->memory], offset, expected);
        expected = 0;
        wasm_copy_data(instance, i, segment->memory, offset, 0, segment->contents.size);
        instance->dropped_data[i] = true;
    }
}

static void start_instance(void *item, wasm_value *slots)
{
    wasm_instance *instance = item;
    const wasm_module *module = instance->module;
    evaluate_definitions(instance, slots);
    for (uint32_t i = 0; i < module->element_count; i++) {
        const wasm_element_segment *segment = &module->elements[i];
        if (segment->mode != WASM_ACTIVE)
            continue;
        uint64_t offset =
            evaluate_offset(instance, segment->offset, module->tables[segment->table].limits, slots);
        wasm_copy_elements(instance, i, segment->table, offset, 0, segment->count);
        wasm_drop_elements(instance, i);
    }
    place_data(instance, slots);
    if (module->has_start) {
        wasm_poll(instance->store);
        wasm_call(instance->functions[module->start], slots);
    }
}

static wasm_outcome refuse_for_memory(const wasm_store *store, wasm_error *error, const char *what)
{
    snprintf(error->message, sizeof error->message, "out of memory: cannot allocate the module's %s%s", what,
             store->limits.max_memory == UINT64_MAX ? "" : " within the memory limit");
    return WASM_REFUSED;
}

wasm_outcome wasm_instantiate(wasm_store *store, const wasm_module *module, wasm_resolver *resolve,
                              void *context, wasm_instance **instance, wasm_error *error)
{
    wasm_memory memory = {0};
    if (module->counts[WASM_KIND_MEMORY] && !module->imported[WASM_KIND_MEMORY] &&
        !wasm_memory_create(store, &memory, *module->memories, mapping_size(module)))
        return refuse_for_memory(store, error, "linear memory");
    *instance = allocate_instance(store, module, &memory);
    if (!*instance) {
        wasm_memory_destroy(&memory);
        return refuse_for_memory(store, error, "instance");
    }
    if (!link_imports(*instance, resolve, context, error))
        return WASM_REFUSED;
    for (uint32_t i = module->imported[WASM_KIND_MEMORY]; i < module->counts[WASM_KIND_MEMORY]; i++)
        if (i && !wasm_memory_create(store, (*instance)->memories[i], module->memories[i], 0))
            return refuse_for_memory(store, error, "linear memory");
    for (uint32_t i = module->imported[WASM_KIND_TABLE]; i < module->counts[WASM_KIND_TABLE]; i++)
        if (wasm_grow_table(store, (*instance)->tables[i], module->tables[i].limits.minimum, NULL) ==
            WASM_CANNOT_GROW)
            return refuse_for_memory(store, error,
                                     module->tables[i].limits.minimum > WASM_MAX_TABLE_SIZE
                                         ? "table of over 10,000,000 elements"
                                         : "tables");
    return wasm_run_protected(store, start_instance, *instance);
}

bool wasm_instance_export(wasm_instance *instance, wasm_bytes name, wasm_external *external)
{
    const wasm_export *export = wasm_module_export(instance->module, name);
    if (!export)
        return false;
    *external = (wasm_external){.kind = export->kind};
    switch (export->kind) {
    case WASM_KIND_FUNCTION: external->item = instance->functions[export->index]; break;
    case WASM_KIND_TABLE: external->item = instance->tables[export->index]; break;
    case WASM_KIND_MEMORY: external->item = instance->memories[export->index]; break;
    case WASM_KIND_TAG: external->item = instance->tags[export->index]; break;
    default: external->item = instance->globals[export->index];
    }
    return true;
}
