/* graft-wasm: runs a WASI program, or one exported function of a module. */
#include "config.h"

#include "hosts/wasm/attach/attach.h"
#include "hosts/wasm/command/file.h"
#include "hosts/wasm/command/values.h"
#include "hosts/wasm/vm/trap.h"
#include "hosts/wasm/wasi/wasi.h"

#include <errno.h>
#include <getopt.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A trap ends the process with the status of abort(), which is what most traps were in the
 * program's source. */
enum { GO_ON = -1, STATUS_REFUSED = 1, STATUS_USAGE = 2, STATUS_TRAP = 134 };

enum { STACK_SIZE = 8 << 20 };

static const char help[] =
    "Usage: graft-wasm [OPTION]... MODULE.wasm [ARGUMENT]...\n"
    "Runs a WebAssembly 2.0 module with WASI preview 1.\n"
    "\n"
    "  --dir HOST[::GUEST]  let the module reach the folder HOST, under the name GUEST\n"
    "  --env NAME[=VALUE]   set a variable for the module; without a value, pass it on\n"
    "  --invoke NAME        call that export with the ARGUMENTs and print its results\n"
    "  --help               print this text\n"
    "  --version            print the version\n"
    "\n"
    "The exit status is the module's own; 134 after a trap; 1 if the module is refused;\n"
    "2 for a wrong command line. GRAFT=off interprets only. See also graft-wasm(1).\n";

typedef struct {
    char **folders, **environment; /* each ends with NULL */
    const char *invoke;
    char **arguments; /* the module's path first */
    wasm_file file;
    wasm_module *module;
    wasi_system *system;
    wasm_store *store;
    wasm_instance *instance;
    int status;
} command;

__attribute__((format(printf, 2, 3))) static int fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("graft-wasm: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

/* Finds the entry of a list of NAME=VALUE strings that sets the first `length` characters of `name`, or the
 * list's end. */
static char **find_variable(char **list, const char *name, size_t length)
{
    while (*list && (strncmp(*list, name, length) != 0 || (*list)[length] != '='))
        list++;
    return list;
}

static int add_variable(command *c, char *setting)
{
    size_t length = strcspn(setting, "=");
    if (!length)
        return fail(STATUS_USAGE, "--env needs NAME=VALUE, not '%s'", setting);
    char *entry = setting[length] ? setting : *find_variable(environ, setting, length);
    if (entry)
        *find_variable(c->environment, setting, length) = entry;
    return GO_ON;
}

static int parse_options(command *c, int count, char **words)
{
    static const struct option options[] = {
        {"dir", required_argument, NULL, 'd'},    {"env", required_argument, NULL, 'e'},
        {"invoke", required_argument, NULL, 'i'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},      {0},
    };
    char **folder = c->folders;
    for (int option, word = optind; (option = getopt_long(count, words, "+:hV", options, NULL)) != -1;
         word = optind) {
        switch (option) {
        case 'd': *folder++ = optarg; break;
        case 'e':
            if (add_variable(c, optarg) != GO_ON)
                return STATUS_USAGE;
            break;
        case 'i': c->invoke = optarg; break;
        case 'h': fputs(help, stdout); return 0;
        case 'V': puts("graft-wasm " PACKAGE_VERSION); return 0;
        case ':': return fail(STATUS_USAGE, "%s needs a value; try --help", words[word]);
        default: return fail(STATUS_USAGE, "unknown option '%s'; try --help", words[word]);
        }
    }
    c->arguments = words + optind;
    return optind < count ? GO_ON : fail(STATUS_USAGE, "no module was given; try --help");
}

static int grant_folders(command *c)
{
    for (char **folder = c->folders; *folder; folder++) {
        char *separator = strstr(*folder, "::");
        if (separator && !separator[2])
            return fail(STATUS_USAGE, "--dir %s lacks a name after '::'", *folder);
        if (separator)
            *separator = '\0';
        if (!wasi_grant_folder(c->system, *folder, separator ? separator + 2 : *folder))
            return fail(STATUS_REFUSED, "cannot open the folder '%s': %s", *folder, strerror(errno));
    }
    return GO_ON;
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
    fputs("graft-wasm: ", stderr);
    wasm_print_trap(stderr, c->store, outcome);
    return STATUS_TRAP;
}

static int load(command *c)
{
    const char *path = *c->arguments;
    wasm_error error;
    if (!wasm_file_open(&c->file, path))
        return fail(STATUS_REFUSED, "cannot read %s: %s", path, strerror(errno));
    c->module = wasm_module_load(c->file.bytes, c->file.size, &error);
    if (!c->module)
        return fail(STATUS_REFUSED, "%s: %s", path, error.message);
    c->store = wasm_store_create();
    if (!c->store)
        return fail(STATUS_REFUSED, "out of memory");
    wasm_adapter_attach(c->store, path);
    wasm_outcome outcome =
        wasm_instantiate(c->store, c->module, wasi_resolve, c->system, &c->instance, &error);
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
        return fail(STATUS_REFUSED, "%s exports no function named '%s'%s", *c->arguments, name,
                    c->invoke ? "" : "; name another with --invoke");
    const wasm_signature *signature = function->signature;
    uint32_t count = 0;
    while (words && words[count])
        count++;
    if (count != signature->parameter_count)
        return fail(STATUS_USAGE, "'%s' takes %u argument%s, not %u", name, signature->parameter_count,
                    signature->parameter_count == 1 ? "" : "s", count);
    for (uint32_t i = 0; i < count; i++)
        if (!wasm_parse_value(words[i], signature->parameters[i], &values[i]))
            return fail(STATUS_USAGE, "argument %u of '%s' must be of type %s, not '%s'", i + 1, name,
                        wasm_type_name(signature->parameters[i]), words[i]);
    int status = conclude(c, wasm_invoke(function, values));
    for (uint32_t i = 0; i < signature->result_count && status == GO_ON; i++) {
        wasm_print_value(stdout, signature->results[i], &values[i]);
        putchar('\n');
    }
    return status;
}

static int run(command *c)
{
    c->system = wasi_new(c->arguments, c->environment);
    int status = c->system ? grant_folders(c) : fail(STATUS_REFUSED, "out of memory");
    if (status == GO_ON)
        status = load(c);
    if (status != GO_ON)
        return status;
    if (!c->invoke || !strcmp(c->invoke, "_start"))
        return !c->invoke && c->module->has_start && !find_function(c, "_start") ? 0
                                                                                 : call(c, "_start", NULL);
    if (strcmp(c->invoke, "_initialize") != 0 && find_function(c, "_initialize"))
        status = call(c, "_initialize", NULL);
    return status == GO_ON ? call(c, c->invoke, c->arguments + 1) : status;
}

static void *run_and_detach(void *item)
{
    command *c = item;
    c->status = run(c);
    wasm_adapter_detach(c->store);
    return NULL;
}

/* The module gets a thread, and so the same stack whatever `ulimit -s` says. */
static int run_on_thread(command *c)
{
    pthread_attr_t attributes;
    pthread_t thread;
    mallopt(M_ARENA_MAX, 1); /* A second arena would take 64 MB of address space. */
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&thread, &attributes, run_and_detach, c);
    pthread_attr_destroy(&attributes);
    if (error)
        return fail(STATUS_REFUSED, "cannot start a thread: %s", strerror(error));
    pthread_join(thread, NULL);
    return c->status;
}

int main(int count, char **words)
{
    command c = {.folders = calloc((size_t)count + 1, sizeof(char *)),
                 .environment = calloc((size_t)count + 1, sizeof(char *))};
    /* WASI has no signals: a write that raises one natively fails with EPIPE or EFBIG. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int status =
        c.folders && c.environment ? parse_options(&c, count, words) : fail(STATUS_REFUSED, "out of memory");
    if (status == GO_ON)
        status = run_on_thread(&c);
    if (fflush(stdout) || ferror(stdout))
        status = fail(STATUS_REFUSED, "cannot write the output: %s", strerror(errno));
    wasm_store_destroy(c.store);
    wasi_free(c.system);
    wasm_module_free(c.module);
    wasm_file_close(&c.file);
    free(c.folders);
    free(c.environment);
    return status == GO_ON ? 0 : status;
}
