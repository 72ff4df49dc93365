/* Makes stores, and instances within them; and calls into them from outside. */
#include "hosts/wasm/vm/store.h"

#include "hosts/wasm/vm/bulk.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/linear_memory.h"
#include "hosts/wasm/vm/names.h"
#include "hosts/wasm/vm/trap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FRAME_COUNT = 250000,
    SLOT_COUNT = 2 << 20,
};

static const size_t stack_bytes = SLOT_COUNT * sizeof(wasm_value) + FRAME_COUNT * sizeof(wasm_frame);

static void *map(void *hint, size_t size)
{
    void *start =
        mmap(hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

wasm_store *wasm_store_create(wasm_store_limits limits)
{
    wasm_store *store = calloc(1, sizeof *store);
    if (!store || !(store->slots = map(NULL, stack_bytes))) {
        free(store);
        return NULL;
    }
    store->limits = limits;
    pthread_mutex_init(&store->interrupt_lock, NULL);
    store->slots_end = store->slots + SLOT_COUNT - WASM_MAX_ARITY;
    store->frame = store->frames = (wasm_frame *)(store->slots + SLOT_COUNT);
    store->last_frame = store->frames + FRAME_COUNT - 1;
    return store;
}

static void free_instance(wasm_instance *instance)
{
    const wasm_module *module = instance->module;
    for (uint32_t i = module->imported[WASM_KIND_FUNCTION]; i < module->counts[WASM_KIND_FUNCTION]; i++)
        wasm_code_free(&instance->functions[i]->code);
    for (uint32_t i = module->imported[WASM_KIND_TABLE]; i < module->counts[WASM_KIND_TABLE]; i++)
        free(instance->tables[i]->elements);
    wasm_memory_destroy(&instance->own_memory);
    free(instance->names);
    munmap(instance->mapping, instance->mapping_size);
}

void wasm_store_destroy(wasm_store *store)
{
    if (!store)
        return;
    for (wasm_instance *instance = store->instances, *next; instance; instance = next) {
        next = instance->next;
        free_instance(instance);
    }
    munmap(store->slots, stack_bytes);
    free(store);
}

static void set_interrupted(wasm_store *store, bool is_interrupted)
{
    pthread_mutex_lock(&store->interrupt_lock);
    store->is_interrupted = is_interrupted;
    for (wasm_instance *instance = store->instances; instance; instance = instance->next)
        mprotect(instance->mapping, WASM_PAGE_SIZE, is_interrupted ? PROT_NONE : PROT_READ);
    pthread_mutex_unlock(&store->interrupt_lock);
}

void wasm_store_interrupt(wasm_store *store)
{
    set_interrupted(store, true);
}

/* Hands out an instance's mapping from the top down, so that what is used most lies nearest to the memory. */
static void *take(char **next, size_t size)
{
    return *next -= size;
}

/* Lays an instance out, with every item its own for now. NULL if there is no memory. */
static wasm_instance *allocate_instance(wasm_store *store, const wasm_module *module,
                                        const wasm_memory *memory)
{
    size_t functions = module->counts[WASM_KIND_FUNCTION], tables = module->counts[WASM_KIND_TABLE];
    size_t globals = module->counts[WASM_KIND_GLOBAL];
    size_t size = sizeof(wasm_instance) + globals * sizeof(wasm_global) + functions * sizeof(wasm_function) +
                  tables * sizeof(wasm_table) + (globals + functions + tables) * sizeof(void *) +
                  module->element_count + module->data_count;
    size = WASM_PAGE_SIZE + ((size + WASM_PAGE_SIZE - 1) & -(size_t)WASM_PAGE_SIZE);
    char *mapping = map(memory->reserved ? (void *)((uintptr_t)memory->base - size) : NULL, size);
    if (!mapping)
        return NULL;
    char *next = mapping + size;
    wasm_instance *instance = take(&next, sizeof *instance);
    *instance = (wasm_instance){store,
                                module,
                                &instance->own_memory,
                                .first_key = store->key_count + 1,
                                .mapping = mapping,
                                .own_memory = *memory,
                                .mapping_size = size,
                                .next = store->instances};
    store->key_count += module->signature_count;
    pthread_mutex_lock(&store->interrupt_lock);
    store->instances = instance;
    pthread_mutex_unlock(&store->interrupt_lock);
    wasm_global *global = take(&next, globals * sizeof *global);
    wasm_table *table = take(&next, tables * sizeof *table);
    wasm_function *function = take(&next, functions * sizeof *function);
    instance->globals = take(&next, globals * sizeof(void *));
    instance->tables = take(&next, tables * sizeof(void *));
    instance->functions = take(&next, functions * sizeof(void *));
    instance->dropped_elements = take(&next, module->element_count);
    instance->dropped_data = take(&next, module->data_count);
    for (uint32_t i = 0; i < globals; i++) {
        global[i] =
            (wasm_global){.type = module->globals[i].type, .is_mutable = module->globals[i].is_mutable};
        instance->globals[i] = &global[i];
    }
    for (uint32_t i = 0; i < tables; i++) {
        table[i].declared = module->tables[i];
        instance->tables[i] = &table[i];
    }
    for (uint32_t i = 0; i < functions; i++) {
        function[i] = (wasm_function){.key = instance->first_key + module->functions[i].signature,
                                      .signature = wasm_function_signature(module, i),
                                      .instance = instance,
                                      .index = i};
        instance->functions[i] = &function[i];
    }
    return instance;
}

static bool limits_match(wasm_limits wanted, wasm_limits given, uint64_t size)
{
    return size >= wanted.minimum &&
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
        return wasm_same_signature(function->signature, wasm_function_signature(module, index));
    }
    if (import->kind == WASM_KIND_TABLE) {
        const wasm_table *table = instance->tables[index] = external->item;
        return table->declared.type == module->tables[index].type &&
               limits_match(module->tables[index].limits, table->declared.limits, table->size);
    }
    if (import->kind == WASM_KIND_MEMORY) {
        const wasm_memory *memory = instance->memory = external->item;
        return limits_match(module->memory, memory->limits, memory->size / WASM_PAGE_SIZE);
    }
    const wasm_global *global = instance->globals[index] = external->item;
    return global->type == module->globals[index].type &&
           global->is_mutable == module->globals[index].is_mutable;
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

static bool fill_definitions(wasm_instance *instance)
{
    const wasm_module *module = instance->module;
    for (uint32_t i = module->imported[WASM_KIND_GLOBAL]; i < module->counts[WASM_KIND_GLOBAL]; i++)
        instance->globals[i]->value = wasm_evaluate_constant(instance, &module->globals[i].value);
    for (uint32_t i = module->imported[WASM_KIND_TABLE]; i < module->counts[WASM_KIND_TABLE]; i++)
        if (wasm_grow_table(instance->store, instance->tables[i], module->tables[i].limits.minimum, NULL) ==
            UINT32_MAX)
            return false;
    return true;
}

static void apply_segment(wasm_instance *instance, wasm_instruction initialise, const wasm_constant *offset,
                          uint32_t size)
{
    wasm_value operands[] = {wasm_evaluate_constant(instance, offset), {.i32 = 0}, {.i32 = size}};
    wasm_run_bulk(instance, &initialise, operands);
}

static void start_instance(void *item, wasm_value *slots)
{
    wasm_instance *instance = item;
    const wasm_module *module = instance->module;
    for (uint32_t i = 0; i < module->element_count; i++) {
        const wasm_element_segment *segment = &module->elements[i];
        if (segment->mode == WASM_ACTIVE)
            apply_segment(instance, (wasm_instruction){WASM_TABLE_INIT, .b = i, .c = segment->table},
                          &segment->offset, segment->count);
        instance->dropped_elements[i] = segment->mode != WASM_PASSIVE;
    }
    for (uint32_t i = 0; i < module->data_count; i++) {
        const wasm_data_segment *segment = &module->data[i];
        if (segment->mode == WASM_ACTIVE)
            apply_segment(instance, (wasm_instruction){WASM_MEMORY_INIT, .b = i}, &segment->offset,
                          segment->contents.size);
        instance->dropped_data[i] = segment->mode != WASM_PASSIVE;
    }
    if (module->has_start)
        wasm_call(instance->functions[module->start], slots);
}

static wasm_outcome run_protected(wasm_store *store, void (*run)(void *item, wasm_value *slots), void *item)
{
    if (setjmp(store->escape)) {
        if (store->outcome == WASM_TRAP_INTERRUPT)
            set_interrupted(store, false);
        return store->outcome;
    }
    *store->trap_detail.message = '\0';
    wasm_poll(store);
    run(item, store->slots);
    return WASM_RETURNED;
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
    if (module->counts[WASM_KIND_MEMORY] > module->imported[WASM_KIND_MEMORY] &&
        !wasm_memory_create(store, &memory, module->memory))
        return refuse_for_memory(store, error, "linear memory");
    *instance = allocate_instance(store, module, &memory);
    if (!*instance) {
        wasm_memory_destroy(&memory);
        return refuse_for_memory(store, error, "instance");
    }
    if (!link_imports(*instance, resolve, context, error))
        return WASM_REFUSED;
    if (!fill_definitions(*instance))
        return refuse_for_memory(store, error, "tables");
    return run_protected(store, start_instance, *instance);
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
    case WASM_KIND_MEMORY: external->item = instance->memory; break;
    default: external->item = instance->globals[export->index];
    }
    return true;
}

static void call_function(void *item, wasm_value *slots)
{
    wasm_call(item, slots);
}

wasm_outcome wasm_invoke(wasm_function *function, wasm_value *values)
{
    wasm_store *store = function->instance->store;
    memcpy(store->slots, values, function->signature->parameter_count * sizeof *values);
    wasm_outcome outcome = run_protected(store, call_function, function);
    if (outcome == WASM_RETURNED)
        memcpy(values, store->slots, function->signature->result_count * sizeof *values);
    return outcome;
}
