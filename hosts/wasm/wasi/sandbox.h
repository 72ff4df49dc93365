/* Finds the place that a module's path names, without leaving the folder that it starts from. */
#ifndef WASM_WASI_SANDBOX_H
#define WASM_WASI_SANDBOX_H

#include "hosts/wasm/vm/module.h"

#include <limits.h>

/* How the last name of a path is taken. */
typedef enum {
    WASI_ENTRY,  /* as an entry to make, remove or rename: never followed, and a final slash stays in the name
                  */
    WASI_FILE,   /* as a file; a link is followed only if a slash follows it */
    WASI_TARGET, /* as a file; a link is followed */
} wasi_lookup;

/* A name within a folder. A call that follows no link stays inside, given that an entry's name goes only to
 * calls that make, remove or rename it: those refuse "..", and follow no link for a final slash. */
typedef struct {
    int folder;
    bool owns_folder;
    bool is_read_only; /* for the caller to set */
    bool wants_folder; /* the path ended with a slash */
    char name[NAME_MAX + 2];
} wasi_place;

/* Returns 0, an errno value or WASI_NOT_CAPABLE. After 0 the caller leaves the place. */
int wasi_find_place(int root, wasm_bytes path, wasi_lookup lookup, wasi_place *place);
void wasi_leave_place(const wasi_place *place);

#endif
