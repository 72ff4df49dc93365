/* A copy of a file's contents. A mapping would not do: whoever wrote to the file later, the module itself
 * included, would change code that has been validated. */
#ifndef WASM_FILE_H
#define WASM_FILE_H

#include "hosts/wasm/vm/module.h"

typedef struct {
    uint8_t *bytes; /* for free() */
    size_t size;
} wasm_file;

/* False, with errno, on failure. The bytes must be freed either way. */
bool wasm_file_read(wasm_file *file, const char *path);

/* Gives the system the pages of the file that only a further instantiation would read. */
void wasm_file_discard_active_data(const wasm_module *module);

#endif
