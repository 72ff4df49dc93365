/* The memory that code runs from. Pages are never writable and executable at once, and no failure
 * takes away code that is already published. Each code_memory belongs to one thread at a time and shares
 * nothing with any other. */
#ifndef CORE_PUBLISH_PUBLISH_H
#define CORE_PUBLISH_PUBLISH_H

#include "core/code/code.h"
#include "core/code/compiled.h"

typedef struct code_chunk code_chunk;

/* Zero-initialise one and set its limit. */
typedef struct code_memory {
    size_t limit, used; /* bytes of live code, each piece rounded up to CODE_ALIGNMENT */
    code_chunk *chunks;
    bool has_file;
    int file;
    uint64_t file_end;
} code_memory;

/* Makes publishing several times as fast, for a process that never forks and leaves descriptors alone. Comes
 * before the first piece. Without it, pages are private. */
void code_memory_use_file(code_memory *memory);
/* Copies code to where it can run. Fails with GRAFT_ERROR_LIMIT, _MEMORY or _SYSTEM. */
graft_error code_publish(code_memory *memory, const uint8_t *bytes, size_t size, void **address);
/* The same, but binds its calls to that place. */
graft_error code_publish_compiled(code_memory *memory, const compiled_code *compiled, void **address);
/* Takes what code_publish gave and was given. Cannot fail. */
void code_release(code_memory *memory, void *address, size_t size);
/* Releases all. */
void code_memory_free(code_memory *memory);

#endif
