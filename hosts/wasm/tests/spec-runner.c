/* Carries out the commands that ci/wasm-spec makes of a .wast script: one a line, each answered by a line.
 *
 *   check FILE                  decodes and validates
 *   load FILE                   also instantiates; each load takes the next instance number, from 0
 *   register INSTANCE NAME      lets later modules import from it
 *   invoke INSTANCE NAME VALUE...
 *   get INSTANCE NAME
 *
 * A NAME is "x" and its bytes in hexadecimal, and a VALUE is written as a v128 is for --invoke.
 * The answer is "ok VALUE...", "trap CAUSE", "invalid CAUSE", "unlinkable CAUSE" or "missing". */
#include "hosts/wasm/attach/attach.h"
#include "hosts/wasm/command/file.h"
#include "hosts/wasm/command/values.h"
#include "hosts/wasm/vm/array.h"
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

static wasm_store *store;
static WASM_ARRAY(loaded) modules;
static WASM_ARRAY(registration) registry;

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

static void answer(wasm_outcome outcome, const wasm_value *values, uint32_t count)
{
    if (outcome != WASM_RETURNED) {
        printf("trap %s\n", wasm_trap_text(outcome));
        return;
    }
    fputs("ok", stdout);
    for (uint32_t i = 0; i < count; i++) {
        putchar(' ');
        wasm_print_value(stdout, TYPE_V128, &values[i]);
    }
    putchar('\n');
}

static void load(bool instantiate)
{
    require(WASM_RESERVE(modules, 1), "out of memory");
    loaded *entry = &modules.items[modules.count];
    modules.count += instantiate;
    wasm_error error;
    require(wasm_file_open(&entry->file, next_word()), "cannot read a module");
    entry->module = wasm_module_load(entry->file.bytes, entry->file.size, &error);
    entry->instance = NULL;
    wasm_outcome outcome = WASM_RETURNED;
    if (entry->module && instantiate)
        outcome = wasm_instantiate(store, entry->module, resolve, NULL, &entry->instance, &error);
    if (outcome != WASM_RETURNED)
        entry->instance = NULL;
    if (!entry->module || outcome == WASM_REFUSED)
        printf("%s %s\n", entry->module ? "unlinkable" : "invalid", error.message);
    else
        answer(outcome, NULL, 0);
    if (!instantiate) {
        wasm_module_free(entry->module);
        wasm_file_close(&entry->file);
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
        answer(WASM_RETURNED, &((wasm_global *)external.item)->value, 1);
    } else {
        wasm_function *function = external.item;
        wasm_value values[WASM_MAX_ARITY];
        for (uint32_t i = 0; i < function->signature->parameter_count; i++)
            require(wasm_parse_value(next_word(), TYPE_V128, &values[i]), "a value is malformed");
        answer(wasm_invoke(function, values), values, function->signature->result_count);
    }
}

int main(void)
{
    store = wasm_store_create(WASM_NO_LIMITS);
    require(store, "out of memory");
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
        wasm_file_close(&modules.items[i].file);
    }
    return 0;
}
