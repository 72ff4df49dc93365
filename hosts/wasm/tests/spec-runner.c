/* Carries out the commands that ci/wasm-spec makes of a .wast script: one a line, each answered by a line.
 *
 *   check FILE                  decodes and validates
 *   load FILE                   also instantiates; each load takes the next instance number, from 0
 *   register INSTANCE NAME      lets later modules import from it
 *   invoke INSTANCE NAME VALUE...
 *   get INSTANCE NAME
 *
 * A NAME is "x" and its bytes in hexadecimal, and a VALUE is written as a v128 is for --invoke. A reference
 * is "null", "host:NUMBER", or in an answer its kind. The answer is "ok VALUE...", "trap CAUSE", "invalid
 * CAUSE", "unlinkable CAUSE" or "missing". */
#include "hosts/wasm/api/file.h"
#include "hosts/wasm/attach/attach.h"
#include "hosts/wasm/command/values.h"
#include "hosts/wasm/vm/array.h"
#include "hosts/wasm/vm/instance.h"
#include "hosts/wasm/vm/trap.h"

typedef struct {
    wasm_file file;
    wasm_module *module;
    wasm_instance *instance;
} loaded;

typedef struct {
    wasm_bytes name;
    wasm_instance *instance;
} registration;

enum { HOST_OBJECTS = 1024 };

static wasm_store *store;
static WASM_ARRAY(loaded) modules;
static WASM_ARRAY(registration) registry;

static wasm_host_object *host_objects[HOST_OBJECTS];

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "spec-runner: %s\n", what);
        exit(2);
    }
}

static char *next_word(void)
{
    char *word = strtok(NULL, " \n");
    require(word, "a command is incomplete");
    return word;
}

/* Decodes in place. */
static wasm_bytes next_name(void)
{
    uint8_t *word = (uint8_t *)next_word();
    uint32_t size = (uint32_t)strlen((char *)word) / 2;
    for (uint32_t i = 0; i < size; i++)
        word[i] = (uint8_t)strtoul((char[]){(char)word[2 * i + 1], (char)word[2 * i + 2], 0}, NULL, 16);
    return (wasm_bytes){word, size};
}

static wasm_instance *next_instance(void)
{
    unsigned long number = strtoul(next_word(), NULL, 10);
    return number < modules.count ? modules.items[number].instance : NULL;
}

static bool resolve(void *context, const wasm_import *import, wasm_external *external)
{
    (void)context;
    for (uint32_t i = registry.count; i--;) {
        const registration *entry = &registry.items[i];
        if (entry->name.size == import->module.size &&
            !memcmp(entry->name.bytes, import->module.bytes, entry->name.size))
            return wasm_instance_export(entry->instance, import->name, external);
    }
    return false;
}

static void mark_host_objects(wasm_store *owner)
{
    for (size_t i = 0; i < HOST_OBJECTS; i++)
        wasm_mark(&owner->heap, host_objects[i]);
}

static void make_host_object(void *number, wasm_value *slots)
{
    (void)slots;
    host_objects[(size_t)number] = wasm_new_host_object(store, number, NULL);
}

static wasm_value next_value(void)
{
    const char *word = next_word();
    wasm_value value = {0};
    if (!strncmp(word, "host:", 5)) {
        size_t number = strtoul(word + 5, NULL, 0);
        require(number < HOST_OBJECTS, "a host reference is too large");
        if (!host_objects[number])
            wasm_run_protected(store, make_host_object, (void *)number);
        value.reference = host_objects[number];
    } else {
        require(!strcmp(word, "null") || value_parse(word, GRAFT_WASM_V128, (graft_wasm_bits *)&value),
                "a value is malformed");
    }
    return value;
}

static void print_reference(const wasm_object *object)
{
    static const char *const kinds[] = {
        [HEAP_FUNCTION] = "func", [HEAP_STRUCT] = "struct", [HEAP_ARRAY] = "array", [HEAP_TAG] = "exn"};
    if (!object || (uintptr_t)object & 1)
        fputs(object ? "i31" : "null", stdout);
    else if (object->type->form == HEAP_ABSTRACT)
        printf("host:%zu", (size_t)((const wasm_host_object *)object)->data);
    else
        fputs(kinds[object->type->form], stdout);
}

static void answer(wasm_outcome outcome, const wasm_value *values, const wasm_type *types, uint32_t count)
{
    if (outcome != WASM_RETURNED) {
        printf("trap %s\n", wasm_trap_text(outcome));
        return;
    }
    fputs("ok", stdout);
    for (uint32_t i = 0; i < count; i++) {
        putchar(' ');
        if (types[i] == TYPE_REF)
            print_reference(values[i].reference);
        else
            value_print(stdout, GRAFT_WASM_V128, (const graft_wasm_bits *)&values[i]);
    }
    putchar('\n');
}

static void load(bool instantiate)
{
    require(WASM_RESERVE(modules, 1), "out of memory");
    loaded *entry = &modules.items[modules.count];
    modules.count += instantiate;
    wasm_error error;
    require(wasm_file_read(&entry->file, next_word()), "cannot read a module");
    entry->module = wasm_adapter_load_module(entry->file.bytes, entry->file.size, &error);
    entry->instance = NULL;
    wasm_outcome outcome = WASM_RETURNED;
    if (entry->module && instantiate)
        outcome = wasm_instantiate(store, entry->module, resolve, NULL, &entry->instance, &error);
    if (outcome != WASM_RETURNED)
        entry->instance = NULL;
    if (!entry->module || outcome == WASM_REFUSED)
        printf("%s %s\n", entry->module ? "unlinkable" : "invalid", error.message);
    else
        answer(outcome, NULL, NULL, 0);
    if (!instantiate) {
        wasm_module_free(entry->module);
        free(entry->file.bytes);
    }
}

static void register_instance(void)
{
    wasm_instance *instance = next_instance();
    wasm_bytes name = next_name();
    uint8_t *copy = malloc(name.size + 1);
    require(copy && WASM_RESERVE(registry, 1), "out of memory");
    if (instance)
        registry.items[registry.count++] =
            (registration){{memcpy(copy, name.bytes, name.size), name.size}, instance};
    else
        free(copy);
    puts(instance ? "ok" : "missing");
}

static void use_export(wasm_kind kind)
{
    wasm_instance *instance = next_instance();
    wasm_external external;
    if (!instance || !wasm_instance_export(instance, next_name(), &external) || external.kind != kind) {
        puts("missing");
    } else if (kind == WASM_KIND_GLOBAL) {
        const wasm_global *global = external.item;
        answer(WASM_RETURNED, &global->value, &(wasm_type){wasm_machine_type(global->type)}, 1);
    } else {
        wasm_function *function = external.item;
        wasm_value values[WASM_MAX_ARITY];
        for (uint32_t i = 0; i < function->signature->parameter_count; i++)
            values[i] = next_value();
        answer(wasm_invoke(function, values), values, function->signature->results,
               function->signature->result_count);
    }
}

int main(void)
{
    setenv("GRAFT_CACHE", "off", 0);
    store = wasm_store_create(WASM_NO_LIMITS);
    require(store, "out of memory");
    store->heap.mark_embedder_roots = mark_host_objects;
    store->heap.is_stressed = getenv("GRAFT_STRESS");
    wasm_adapter_attach(store, "spec");
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 1; fflush(stdout)) {
        const char *verb = strtok(line, " ");
        if (!strcmp(verb, "load") || !strcmp(verb, "check"))
            load(*verb == 'l');
        else if (!strcmp(verb, "register"))
            register_instance();
        else
            use_export(strcmp(verb, "get") ? WASM_KIND_FUNCTION : WASM_KIND_GLOBAL);
    }
    free(line);
    wasm_adapter_detach(store);
    wasm_store_destroy(store);
    for (uint32_t i = 0; i < modules.count; i++) {
        wasm_module_free(modules.items[i].module);
        free(modules.items[i].file.bytes);
    }
    return 0;
}
