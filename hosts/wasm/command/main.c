/* graft-wasm: runs a WASI program, or one exported function of a module. */
#include "hosts/wasm/attach/attach.h"
#include "hosts/wasm/command/file.h"
#include "hosts/wasm/command/options.h"
#include "hosts/wasm/command/values.h"
#include "hosts/wasm/vm/instance.h"
#include "hosts/wasm/vm/trap.h"
#include "hosts/wasm/wasi/wasi.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STACK_SIZE = 8 << 20, NANOSECONDS = 1000000000 };

typedef struct {
    options options;
    wasm_file file;
    wasm_module *module;
    wasi_system *system;
    wasm_store *store;
    wasm_instance *instance;
    int status;
} command;

static int grant_folders(command *c)
{
    for (const granted_folder *folder = c->options.folders; folder->host_path; folder++)
        if (!wasi_grant_folder(c->system, folder->host_path, folder->guest_name, folder->is_read_only))
            return fail(STATUS_REFUSED, "cannot open the folder '%s': %s", folder->host_path,
                        strerror(errno));
    return GO_ON;
}

static bool resolve(void *context, const wasm_import *import, wasm_external *external)
{
    const command *c = context;
    return wasi_resolve(c->system, import, external) ||
           (c->options.traps_unknown_imports && wasm_resolve_to_trap(import, external));
}

static int conclude(const command *c, wasm_outcome outcome)
{
    if (outcome == WASM_RETURNED)
        return GO_ON;
    if (outcome == WASM_EXITED) {
        /* The system keeps eight bits, and a failure must not turn into success. */
        uint32_t code = c->store->exit_code;
        return code && !(code & 0xff) ? STATUS_REFUSED : (int)(code & 0xff);
    }
    if (outcome == WASM_TRAP_INTERRUPT)
        snprintf(c->store->trap_detail.message, sizeof c->store->trap_detail.message,
                 "the timeout of %g s has passed", c->options.timeout);
    fputs("graft-wasm: ", stderr);
    wasm_print_trap(stderr, c->store, outcome);
    return STATUS_TRAP;
}

static int load(command *c)
{
    const char *path = c->options.module;
    wasm_error error;
    if (!wasm_file_open(&c->file, path))
        return fail(STATUS_REFUSED, "cannot read %s: %s", path, strerror(errno));
    c->module = wasm_module_load(c->file.bytes, c->file.size, &error);
    if (!c->module)
        return fail(STATUS_REFUSED, "%s: %s", path, error.message);
    wasm_adapter_attach(c->store, path);
    wasm_outcome outcome = wasm_instantiate(c->store, c->module, resolve, c, &c->instance, &error);
    return outcome == WASM_REFUSED ? fail(STATUS_REFUSED, "%s: %s", path, error.message)
                                   : conclude(c, outcome);
}

static wasm_function *find_function(const command *c, const char *name)
{
    wasm_external external;
    bool is_exported = wasm_instance_export(
        c->instance, (wasm_bytes){(const uint8_t *)name, (uint32_t)strlen(name)}, &external);
    return is_exported && external.kind == WASM_KIND_FUNCTION ? external.item : NULL;
}

/* Calls an export with `words` as its arguments, and prints its results. */
static int call(const command *c, const char *name, char *const *words)
{
    wasm_value values[WASM_MAX_ARITY];
    wasm_function *function = find_function(c, name);
    if (!function)
        return fail(STATUS_REFUSED, "%s exports no function named '%s'%s", c->options.module, name,
                    c->options.invoke ? "" : "; name another with --invoke");
    const wasm_signature *signature = function->signature;
    uint32_t count = 0;
    while (words && words[count])
        count++;
    if (count != signature->parameter_count)
        return fail(STATUS_USAGE, "'%s' takes %u argument%s, not %u", name, signature->parameter_count,
                    signature->parameter_count == 1 ? "" : "s", count);
    for (uint32_t i = 0; i < count; i++)
        if (!wasm_has_default(signature->types[i]) ||
            !wasm_parse_value(words[i], signature->parameters[i], &values[i]))
            return fail(STATUS_USAGE, "argument %u of '%s' must be of type %s, not '%s'", i + 1, name,
                        wasm_type_name(signature->types[i]).text, words[i]);
    int status = conclude(c, wasm_invoke(function, values));
    for (uint32_t i = 0; i < signature->result_count && status == GO_ON; i++) {
        wasm_print_value(stdout, signature->results[i], &values[i]);
        putchar('\n');
    }
    return status;
}

static int run(command *c)
{
    c->system = wasi_new(c->options.arguments, c->options.environment);
    int status = c->system ? grant_folders(c) : fail(STATUS_REFUSED, "out of memory");
    if (status == GO_ON)
        status = load(c);
    if (status != GO_ON)
        return status;
    if (!c->options.invoke || !strcmp(c->options.invoke, "_start"))
        return !c->options.invoke && c->module->has_start && !find_function(c, "_start")
                   ? 0
                   : call(c, "_start", NULL);
    if (strcmp(c->options.invoke, "_initialize") != 0 && find_function(c, "_initialize"))
        status = call(c, "_initialize", NULL);
    return status == GO_ON ? call(c, c->options.invoke, c->options.arguments + 1) : status;
}

static void *run_and_detach(void *item)
{
    command *c = item;
    c->status = run(c);
    wasm_adapter_detach(c->store);
    return NULL;
}

static void do_nothing(int signal_number)
{
    (void)signal_number;
}

static int join_within(pthread_t thread, double seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    uint64_t nanoseconds = (uint64_t)(seconds * NANOSECONDS) + (uint64_t)deadline.tv_nsec;
    deadline.tv_sec += (time_t)(nanoseconds / NANOSECONDS);
    deadline.tv_nsec = (long)(nanoseconds % NANOSECONDS);
    return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline);
}

/* The signal only ends a system call that blocks, and is repeated in case it came just before one. */
static void enforce_timeout(command *c, pthread_t thread)
{
    double wait = c->options.timeout;
    while (join_within(thread, wait)) {
        wait = 0.01;
        wasm_store_interrupt(c->store);
        sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing}, NULL);
        pthread_kill(thread, SIGURG);
    }
}

/* The module gets a thread, and so the same stack whatever `ulimit -s` says. */
static int run_on_thread(command *c)
{
    pthread_attr_t attributes;
    pthread_t thread;
    c->store = wasm_store_create((wasm_store_limits){c->options.max_memory, c->options.timeout > 0});
    if (!c->store)
        return fail(STATUS_REFUSED, "out of memory");
    mallopt(M_ARENA_MAX, 1); /* A second arena would take 64 MB of address space. */
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&thread, &attributes, run_and_detach, c);
    pthread_attr_destroy(&attributes);
    if (error)
        return fail(STATUS_REFUSED, "cannot start a thread: %s", strerror(error));
    if (c->options.timeout > 0)
        enforce_timeout(c, thread);
    else
        pthread_join(thread, NULL);
    return c->status;
}

int main(int count, char **words)
{
    command c = {0};
    /* WASI has no signals: a write that raises one natively fails with EPIPE or EFBIG. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int status = options_parse(&c.options, count, words);
    if (status == GO_ON)
        status = run_on_thread(&c);
    if (fflush(stdout) || ferror(stdout))
        status = fail(STATUS_REFUSED, "cannot write the output: %s", strerror(errno));
    wasm_store_destroy(c.store);
    wasi_free(c.system);
    wasm_module_free(c.module);
    wasm_file_close(&c.file);
    options_free(&c.options);
    return status == GO_ON ? 0 : status;
}
