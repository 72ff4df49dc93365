/* The graft command. It names the preload library in the environment and becomes the program, so the process
 * id, signals, streams and exit status are the program's own. */
#include "config.h"
#include "graft_loader.h"
#include "launcher/command/program.h"
#include "launcher/explain.h"
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>

#define PRELOAD_NAME "libgraft-preload.so"

/* As for env(1), so that they differ from most programs' own. */
enum { STATUS_OWN_FAULT = 125, STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

static const char usage[] =
    "usage: graft [OPTION]... PROGRAM [ARGUMENT]...\n"
    "Runs a program, and compiles the Lua, PHP or WebAssembly that gets hot in it.\n"
    "\n"
    "  --report    at exit, print what ran compiled, what did not, and why\n"
    "  --help      print this\n"
    "  --version   print the version\n"
    "\n"
    "  graft lua5.4 app.lua\n"
    "  graft haproxy -f my.cfg\n"
    "  graft php app.php\n"
    "  graft app.wasm\n"
    "\n"
    "Where Graft cannot attach, one line on stderr says why and the program runs interpreted.\n"
    "See graft(1), and graft(7) for the GRAFT_* variables.\n";

__attribute__((format(printf, 2, 3))) static _Noreturn void fail(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("graft: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(status);
}

static _Noreturn void answer(const char *text)
{
    if (fputs(text, stdout) == EOF || fflush(stdout) != 0)
        fail(STATUS_OWN_FAULT, "cannot write: %s", strerror(errno));
    exit(0);
}

static char *join(const char *first, const char *separator, const char *second)
{
    char *text;
    if (asprintf(&text, "%s%s%s", first, separator, second) < 0)
        fail(STATUS_OWN_FAULT, "out of memory");
    return text;
}

static void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true) != 0)
        fail(STATUS_OWN_FAULT, "out of memory");
}

static void append_to_variable(const char *name, const char *item)
{
    const char *list = getenv(name);
    set_variable(name, list && *list ? join(list, ":", item) : item);
}

/* An installation may be moved, so its parts are found from this program's own file. */
static char *beside_command(const char *name)
{
    char folder[PATH_MAX];
    if (!realpath("/proc/self/exe", folder))
        return join(BINDIR, "/", name);
    *strrchr(folder, '/') = '\0';
    return join(folder, "/", name);
}

static void request_preload(void)
{
    if (strstr(getenv("LD_PRELOAD") ?: "", PRELOAD_NAME))
        return;
    char path[PATH_MAX];
    const char *expected = beside_command(PRELOAD_FOLDER_FROM_BINDIR "/" PRELOAD_NAME);
    const char *auxiliary = beside_command(PRELOAD_FOLDER_FROM_BINDIR "/libgraft-interpose.so");
    if (!realpath(expected, path) || access(path, R_OK) != 0) {
        explain("cannot read %s: %s", expected, strerror(errno));
    } else if (access(auxiliary, R_OK) != 0) {
        explain("cannot read %s: %s", auxiliary, strerror(errno));
    } else if (!strpbrk(path, " :")) {
        append_to_variable("LD_PRELOAD", path);
    } else if (!strpbrk(path, ":;")) {
        /* Spaces separate the items of LD_PRELOAD, but not those of the search path. */
        *strrchr(path, '/') = '\0';
        append_to_variable("LD_LIBRARY_PATH", path);
        append_to_variable("LD_PRELOAD", PRELOAD_NAME);
    } else {
        explain("the loader cannot preload %s, for the colon or semicolon in its path", path);
    }
}

static _Noreturn void run_module(char **words, int count)
{
    char **command = calloc((size_t)count + 3, sizeof *command);
    if (!command)
        fail(STATUS_OWN_FAULT, "out of memory");
    command[0] = beside_command("graft-wasm");
    command[1] = "--";
    memcpy(command + 2, words, (size_t)count * sizeof *words);
    execv(command[0], command);
    fail(STATUS_CANNOT_RUN, "%s needs %s: %s", words[0], command[0], strerror(errno));
}

static _Noreturn void run_program(char **words, const char *path)
{
    if (path && !graft_is_switched_off() && inspect_program(path))
        request_preload();
    execvp(words[0], words);
    int error = errno;
    bool is_script = !path && access(words[0], F_OK) == 0 && access(words[0], X_OK) != 0;
    fail(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "cannot run %s: %s%s", words[0],
         strerror(error),
         is_script ? " (for a script, name its interpreter first, as in: graft lua5.4 app.lua)" : "");
}

int main(int count, char **words)
{
    static const struct option known[] = {
        {"help", no_argument, NULL, 'h'},
        {"report", no_argument, NULL, 'r'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    opterr = 0;
    for (int option, word = optind; (option = getopt_long(count, words, "+hV", known, NULL)) != -1;
         word = optind) {
        switch (option) {
        case 'h': answer(usage);
        case 'V': answer("graft " PACKAGE_VERSION "\n");
        case 'r': set_variable("GRAFT_REPORT", "1"); break;
        default: fail(STATUS_OWN_FAULT, "unknown option %s; see graft --help", words[word]);
        }
    }
    if (optind >= count)
        fail(STATUS_OWN_FAULT, "name a program to run; see graft --help");
    char *path = find_program(words[optind]);
    if (is_wasm_module(path ?: words[optind])) {
        words[optind] = path ?: words[optind];
        run_module(words + optind, count - optind);
    }
    run_program(words + optind, path);
}
