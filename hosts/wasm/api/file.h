/* A file's contents in memory: mapped if it is a regular file, so that only the pages in use are read. */
#ifndef WASM_FILE_H
#define WASM_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t *bytes;
    size_t size;
    bool is_mapped;
} wasm_file;

/* False, with errno, on failure. The file must be closed either way. */
bool wasm_file_open(wasm_file *file, const char *path);
void wasm_file_close(wasm_file *file);

#endif
