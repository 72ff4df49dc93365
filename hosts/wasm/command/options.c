#include "config.h"

#include "hosts/wasm/command/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char help[] =
    "Usage: graft-wasm [run] [OPTION]... MODULE.wasm [ARGUMENT]...\n"
    "Runs a WebAssembly 3.0 module with WASI preview 1.\n"
    "\n"
    "  --dir HOST[::GUEST][:ro]  let the module reach the folder HOST, under the name GUEST;\n"
    "                            with :ro, only to read\n"
    "  --env NAME[=VALUE]        set a variable for the module; without a value, pass it on\n"
    "  --invoke NAME             call that export with the ARGUMENTs and print its results\n"
    "  --argv0 NAME              the program's name, in place of MODULE.wasm\n"
    "  --timeout SECONDS         trap after that long; ms, s, m or h may follow the number\n"
    "  --max-memory BYTES        let memory grow no further; K, M or G may follow the number\n"
    "  --trap-unknown-imports    link unknown functions, and trap if one is called\n"
    "  -W KEY[=VALUE],...        as in wasmtime: timeout, max-memory-size, unknown-imports-trap\n"
    "  -S KEY[=VALUE],...        as in wasmtime: inherit-env\n"
    "  --help                    print this text\n"
    "  --version                 print the version\n"
    "\n"
    "The exit status is the module's own; 134 after a trap; 1 if the module is refused;\n"
    "2 for a wrong command line. GRAFT=off interprets only. See also graft-wasm(1).\n";

int fail(int status, const char *format, ...)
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

static int add_variable(options *o, char *setting)
{
    size_t length = strcspn(setting, "=");
    if (!length)
        return fail(STATUS_USAGE, "--env needs NAME=VALUE, not '%s'", setting);
    char *entry = setting[length] ? setting : *find_variable(environ, setting, length);
    if (entry)
        *find_variable(o->environment, setting, length) = entry;
    return GO_ON;
}

/* What --env has set stays. */
static void inherit_variables(options *o)
{
    for (char **entry = environ; *entry; entry++) {
        char **place = find_variable(o->environment, *entry, strcspn(*entry, "="));
        *place = *place ? *place : *entry;
    }
}

static int add_folder(options *o, char *text)
{
    granted_folder *folder = o->folders;
    while (folder->host_path)
        folder++;
    char *separator = strstr(text, "::"), *mode = strrchr(separator ? separator + 2 : text, ':');
    if (mode && (!strcmp(mode, ":ro") || !strcmp(mode, ":rw"))) {
        folder->is_read_only = mode[2] == 'o';
        *mode = '\0';
    } else if (mode && separator && !strchr(mode, '/') && tolower((unsigned char)mode[1]) == 'r') {
        /* A mistyped mode must not leave the folder writable. */
        return fail(STATUS_USAGE, "--dir %s: the mode must be :ro or :rw", text);
    }
    if (separator && !separator[2])
        return fail(STATUS_USAGE, "--dir %s lacks a name after '::'", text);
    if (separator)
        *separator = '\0';
    folder->host_path = text;
    folder->guest_name = separator ? separator + 2 : text;
    return GO_ON;
}

typedef struct {
    const char *suffix;
    double factor;
} unit;

/* A decimal number and one of the units, which end with NULL. Negative if the text is no such thing. */
static double parse_quantity(const char *text, const unit *units)
{
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return -1;
    while (units->suffix && strcasecmp(end, units->suffix) != 0)
        units++;
    return units->suffix ? number * units->factor : -1;
}

static int set_timeout(options *o, const char *text)
{
    static const unit units[] = {{"", 1},   {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                                 {"m", 60}, {"min", 60},  {"h", 3600},  {NULL, 0}};
    o->timeout = parse_quantity(text, units);
    return o->timeout > 0 && o->timeout <= 1e8
               ? GO_ON
               : fail(STATUS_USAGE, "the timeout must be a time above 0, such as 2.5 or 300ms, not '%s'",
                      text);
}

static int set_max_memory(options *o, const char *text)
{
    static const unit units[] = {{"", 1},         {"B", 1},       {"K", 0x1p10},   {"KB", 0x1p10},
                                 {"KiB", 0x1p10}, {"M", 0x1p20},  {"MB", 0x1p20},  {"MiB", 0x1p20},
                                 {"G", 0x1p30},   {"GB", 0x1p30}, {"GiB", 0x1p30}, {NULL, 0}};
    double bytes = parse_quantity(text, units);
    if (bytes < 0)
        return fail(STATUS_USAGE, "the memory limit must be a size, such as 65536 or 64M, not '%s'", text);
    o->max_memory = bytes < 0x1p63 ? (uint64_t)bytes : UINT64_MAX;
    return GO_ON;
}

static bool is_among(const char *word, const char *const *words, size_t count)
{
    while (count && strcmp(word, words[count - 1]) != 0)
        count--;
    return count;
}

/* One KEY[=VALUE] of wasmtime's -W or -S. */
static int set_grouped(options *o, int group, char *setting, bool *inherits_variables)
{
    static const char *const yes[] = {"y", "yes", "true"}, *const no[] = {"n", "no", "false"};
    /* These ask for what is always there. */
    static const char *const features[] = {
        "bulk-memory",       "exceptions", "extended-const", "function-references", "gc",
        "legacy-exceptions", "memory64",   "multi-memory",   "multi-value",         "reference-types",
        "relaxed-simd",      "simd",       "tail-call"};
    const char *key = strsep(&setting, "=");
    if (group == 'W' && !strcmp(key, "timeout"))
        return set_timeout(o, setting ? setting : "");
    if (group == 'W' && !strcmp(key, "max-memory-size"))
        return set_max_memory(o, setting ? setting : "");
    bool is_on = !setting || is_among(setting, yes, COUNT(yes));
    bool is_switch = is_on || is_among(setting, no, COUNT(no));
    if (is_switch && group == 'W' && !strcmp(key, "unknown-imports-trap"))
        o->traps_unknown_imports = is_on;
    else if (is_switch && group == 'S' && !strcmp(key, "inherit-env"))
        *inherits_variables = is_on;
    else if (!is_on || !(group == 'W' ? is_among(key, features, COUNT(features)) : !strcmp(key, "cli")))
        return fail(STATUS_USAGE, "-%c %s%s%s is not supported; try --help", group, key, setting ? "=" : "",
                    setting ? setting : "");
    return GO_ON;
}

static int parse_words(options *o, int count, char **words)
{
    static const struct option known[] = {
        {"dir", required_argument, NULL, 'd'},
        {"env", required_argument, NULL, 'e'},
        {"invoke", required_argument, NULL, 'i'},
        {"argv0", required_argument, NULL, '0'},
        {"timeout", required_argument, NULL, 't'},
        {"max-memory", required_argument, NULL, 'm'},
        {"trap-unknown-imports", no_argument, NULL, 'u'},
        {"wasm", required_argument, NULL, 'W'},
        {"wasi", required_argument, NULL, 'S'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    char *name = NULL;
    bool inherits_variables = false;
    int status = GO_ON;
    for (int option, word = optind; (option = getopt_long(count, words, "+:hVW:S:", known, NULL)) != -1;
         word = optind) {
        switch (option) {
        case 'd': status = add_folder(o, optarg); break;
        case 'e': status = add_variable(o, optarg); break;
        case 'i': o->invoke = optarg; break;
        case '0': name = optarg; break;
        case 't': status = set_timeout(o, optarg); break;
        case 'm': status = set_max_memory(o, optarg); break;
        case 'u': o->traps_unknown_imports = true; break;
        case 'W':
        case 'S':
            for (char *rest = optarg; rest && status == GO_ON;)
                status = set_grouped(o, option, strsep(&rest, ","), &inherits_variables);
            break;
        case 'h': fputs(help, stdout); return 0;
        case 'V': puts("graft-wasm " PACKAGE_VERSION); return 0;
        case ':': return fail(STATUS_USAGE, "%s needs a value; try --help", words[word]);
        default: return fail(STATUS_USAGE, "unknown option '%s'; try --help", words[word]);
        }
        if (status != GO_ON)
            return status;
    }
    if (optind == count)
        return fail(STATUS_USAGE, "no module was given; try --help");
    if (inherits_variables)
        inherit_variables(o);
    o->arguments = words + optind;
    o->module = *o->arguments;
    *o->arguments = name ? name : *o->arguments;
    return GO_ON;
}

int options_parse(options *parsed, int count, char **words)
{
    size_t variables = (size_t)count + 1;
    for (char **entry = environ; *entry; entry++)
        variables++;
    *parsed = (options){.folders = calloc((size_t)count + 1, sizeof *parsed->folders),
                        .environment = calloc(variables, sizeof *parsed->environment),
                        .max_memory = UINT64_MAX};
    if (!parsed->folders || !parsed->environment)
        return fail(STATUS_REFUSED, "out of memory");
    int skipped = count > 1 && !strcmp(words[1], "run");
    return parse_words(parsed, count - skipped, words + skipped);
}

void options_free(options *parsed)
{
    free(parsed->folders);
    free(parsed->environment);
}
