/* graft-wasm: runs a WASI program, or one exported function of a module. */
#include "hosts/wasm/command/heap.h"
#include "hosts/wasm/command/options.h"
#include "hosts/wasm/command/values.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STACK_SIZE = 8 << 20, NANOSECONDS = 1000000000 };

typedef struct {
    options options;
    wasm_store_t *store;
    bool has_start;
    wasm_instance_t *instance;
    int status;
} command;

/* Takes over the trap, if there is one. */
static int conclude(const command *c, wasm_trap_t *trap)
{
    if (!trap)
        return GO_ON;
    wasm_message_t message;
    wasm_trap_message(trap, &message);
    uint32_t code = graft_wasm_trap_exit_code(trap);
    int status;
    switch (graft_wasm_trap_kind_of(trap)) {
    case GRAFT_WASM_EXITED:
        /* The system keeps eight bits, and a failure must not turn into success. */
        status = code && !(code & 0xff) ? STATUS_REFUSED : (int)(code & 0xff);
        break;
    case GRAFT_WASM_REFUSED: status = fail(STATUS_REFUSED, "%s: %s", c->options.module, message.data); break;
    default:
        status =
            graft_wasm_trap_kind_of(trap) == GRAFT_WASM_TRAPPED
                ? fail(STATUS_TRAP, "trap: %s", message.data)
                : fail(STATUS_TRAP, "trap: interrupt: the timeout of %g s has passed", c->options.timeout);
        graft_wasm_trap_print_trace(trap, stderr);
    }
    wasm_name_delete(&message);
    wasm_trap_delete(trap);
    return status;
}

static int load(command *c)
{
    const options *o = &c->options;
    graft_wasi *wasi =
        graft_wasi_new(c->store, (const char *const *)o->arguments, (const char *const *)o->environment);
    if (!wasi)
        return fail(STATUS_REFUSED, "out of memory");
    for (const granted_folder *folder = o->folders; folder->host_path; folder++)
        if (!graft_wasi_grant_folder(wasi, folder->host_path, folder->guest_name, folder->is_read_only))
            return fail(STATUS_REFUSED, "cannot open the folder '%s': %s", folder->host_path,
                        strerror(errno));
    wasm_module_t *module = graft_wasm_module_open(c->store, o->module);
    if (!module)
        return fail(STATUS_REFUSED, "%s: %s", o->module, graft_wasm_store_error(c->store));
    heap_expect_module(o->module);
    wasm_trap_t *trap;
    c->instance = graft_wasm_instantiate(c->store, module, NULL, wasi, o->traps_unknown_imports, &trap);
    c->has_start = graft_wasm_module_has_start(module);
    wasm_module_delete(module); /* which frees the data that the memory now has */
    return conclude(c, trap);
}

/* The caller deletes it. */
static wasm_func_t *find_function(const command *c, const char *name)
{
    wasm_extern_t *item = graft_wasm_instance_export(c->instance, name);
    wasm_func_t *function = wasm_extern_as_func(item);
    if (!function)
        wasm_extern_delete(item);
    return function;
}

static bool exports_function(const command *c, const char *name)
{
    wasm_func_t *function = find_function(c, name);
    bool is_there = function;
    wasm_func_delete(function);
    return is_there;
}

static int call_typed(const command *c, const char *name, const wasm_func_t *function,
                      const wasm_functype_t *type, char *const *words)
{
    const wasm_valtype_vec_t *parameters = wasm_functype_params(type), *results = wasm_functype_results(type);
    graft_wasm_bits values[parameters->size + results->size + 1];
    size_t count = 0;
    while (words && words[count])
        count++;
    if (count != parameters->size)
        return fail(STATUS_USAGE, "'%s' takes %zu argument%s, not %zu", name, parameters->size,
                    parameters->size == 1 ? "" : "s", count);
    for (size_t i = 0; i < count; i++) {
        wasm_valkind_t kind = wasm_valtype_kind(parameters->data[i]);
        if (!value_parse(words[i], kind, &values[i]))
            return fail(STATUS_USAGE, "argument %zu of '%s' must be of type %s, not '%s'", i + 1, name,
                        value_kind_name(kind), words[i]);
    }
    int status = conclude(c, graft_wasm_func_call_bits(function, values));
    for (size_t i = 0; i < results->size && status == GO_ON; i++) {
        value_print(stdout, wasm_valtype_kind(results->data[i]), &values[i]);
        putchar('\n');
    }
    return status;
}

/* Calls an export with `words` as its arguments, and prints its results. */
static int call(const command *c, const char *name, char *const *words)
{
    wasm_func_t *function = find_function(c, name);
    if (!function)
        return fail(STATUS_REFUSED, "%s exports no function named '%s'%s", c->options.module, name,
                    c->options.invoke ? "" : "; name another with --invoke");
    wasm_functype_t *type = wasm_func_type(function);
    int status = type ? call_typed(c, name, function, type, words) : fail(STATUS_REFUSED, "out of memory");
    wasm_functype_delete(type);
    wasm_func_delete(function);
    return status;
}

static int run(command *c)
{
    const char *invoke = c->options.invoke;
    int status = load(c);
    if (status != GO_ON)
        return status;
    if (!invoke || !strcmp(invoke, "_start"))
        return !invoke && c->has_start && !exports_function(c, "_start") ? 0 : call(c, "_start", NULL);
    if (strcmp(invoke, "_initialize") != 0 && exports_function(c, "_initialize"))
        status = call(c, "_initialize", NULL);
    return status == GO_ON ? call(c, invoke, c->options.arguments + 1) : status;
}

static void *run_command(void *item)
{
    command *c = item;
    c->status = run(c);
    return NULL;
}

static wasm_store_t *new_store(const options *o)
{
    wasm_config_t *config = wasm_config_new();
    if (!config)
        return NULL;
    graft_wasm_config_set_max_memory(config, o->max_memory);
    graft_wasm_config_set_interruptible(config, o->timeout > 0);
    graft_wasm_config_set_owns_process(config, true);
    wasm_engine_t *engine = wasm_engine_new_with_config(config);
    wasm_store_t *store = wasm_store_new(engine);
    wasm_engine_delete(engine);
    return store;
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
        graft_wasm_store_interrupt(c->store);
        sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing}, NULL);
        pthread_kill(thread, SIGURG);
    }
}

/* The module gets a thread, and so the same stack whatever `ulimit -s` says. */
static int run_on_thread(command *c)
{
    pthread_attr_t attributes;
    pthread_t thread;
    c->store = new_store(&c->options);
    if (!c->store)
        return fail(STATUS_REFUSED, "out of memory");
    heap_share_between_threads();
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&thread, &attributes, run_command, c);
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
    wasm_instance_delete(c.instance);
    wasm_store_delete(c.store);
    options_free(&c.options);
    return status == GO_ON ? 0 : status;
}
