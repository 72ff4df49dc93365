/* A bump allocator over a list of chunks that double in size. */
#include "core/ir/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CHUNK = 64 << 10, LARGEST_CHUNK = 8 << 20, KEPT_CHUNK = 1 << 20 };

struct arena_chunk {
    arena_chunk *older;
    size_t size;
    _Alignas(8) char bytes[];
};

void arena_fail(arena *arena, graft_error error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(arena->message, sizeof arena->message, format, arguments);
    va_end(arguments);
    arena->error = error;
    _longjmp(*arena->escape, 1);
}

void *arena_allocate_slowly(arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        arena_fail(arena, GRAFT_ERROR_MEMORY, "out of memory");
    size = (size + 7) & ~(size_t)7;
    size_t usual = arena->chunks ? arena->chunks->size * 2 : FIRST_CHUNK;
    if (usual > LARGEST_CHUNK)
        usual = LARGEST_CHUNK;
    size_t chunk_size = size > usual ? size : usual;
    arena_chunk *chunk = malloc(sizeof *chunk + chunk_size);
    if (!chunk)
        arena_fail(arena, GRAFT_ERROR_MEMORY, "out of memory");
    chunk->older = arena->chunks;
    chunk->size = chunk_size;
    arena->chunks = chunk;
    if (!arena->next || chunk_size - size > (size_t)(arena->end - arena->next)) {
        arena->next = chunk->bytes + size;
        arena->end = chunk->bytes + chunk_size;
    }
    return chunk->bytes;
}

char *arena_string(arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

void *arena_grow(arena *arena, const void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    uint64_t larger = *capacity ? (uint64_t)*capacity * 2 : 8;
    if (larger < needed)
        larger = needed;
    if (larger > UINT32_MAX || larger * item_size > SIZE_MAX / 2)
        arena_fail(arena, GRAFT_ERROR_MEMORY, "out of memory");
    void *copy = arena_allocate(arena, (size_t)larger * item_size);
    if (*capacity)
        memcpy(copy, items, *capacity * item_size);
    *capacity = (uint32_t)larger;
    return copy;
}

/* Frees every chunk but the newest one of at most `largest_kept` bytes. */
static void release(arena *arena, size_t largest_kept)
{
    arena_chunk *kept = NULL;
    for (arena_chunk *chunk = arena->chunks, *older; chunk; chunk = older) {
        older = chunk->older;
        if (!kept && chunk->size <= largest_kept)
            kept = chunk;
        else
            free(chunk);
    }
    arena->chunks = kept;
    arena->next = arena->end = NULL;
    arena->error = GRAFT_OK;
    if (kept) {
        kept->older = NULL;
        arena->next = kept->bytes;
        arena->end = kept->bytes + kept->size;
    }
}

void arena_free(arena *arena)
{
    release(arena, 0);
}

void arena_reset(arena *arena)
{
    release(arena, KEPT_CHUNK);
}
