/* The command line. */
#ifndef WASM_COMMAND_OPTIONS_H
#define WASM_COMMAND_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* A trap ends the process with the status of abort(), which is what most traps were in the program's source.
 */
enum { GO_ON = -1, STATUS_REFUSED = 1, STATUS_USAGE = 2, STATUS_TRAP = 134 };

typedef struct {
    const char *host_path, *guest_name;
    bool is_read_only;
} granted_folder;

typedef struct {
    granted_folder *folders; /* the last has no path */
    char **environment;      /* ends with NULL */
    char **arguments;        /* argv[0] first; ends with NULL */
    const char *module, *invoke;
    double timeout; /* in seconds; 0 for none */
    uint64_t max_memory;
    bool traps_unknown_imports;
} options;

/* Returns GO_ON, or the status to exit with. The options must be freed either way; they point into `words`.
 */
int options_parse(options *parsed, int count, char **words);
void options_free(options *parsed);

/* Prints a line on standard error, and returns `status`. */
int fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
