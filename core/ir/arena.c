/* A bump allocator over a list of chunks that double in size. */
#include "core/ir/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Fresh pages cost more than most passes do, so a reset keeps up to MOST_KEPT bytes of chunks as spares. */
enum { FIRST_CHUNK = 64 << 10, LARGEST_CHUNK = 256 << 10, MOST_KEPT = 1 << 20 };
enum { LARGE_COMPILATION = 6 << 20 };
enum { STEPS_PER_JOB = 24 << 20, STEPS_PER_INSTRUCTION = 2048 };
/* An array's old copies stay behind, but pages that it has yet to fill cost nothing. So a large one grows in
 * longer steps. */
enum { LARGE_ARRAY = 32 << 10, HUGE_ARRAY = 8 << 20 };

struct arena_chunk {
    arena_chunk *older;
    size_t size;
    _Alignas(8) char bytes[];
};

static arena *root_of(arena *arena)
{
    return arena->owner ? arena->owner : arena;
}

void arena_fail(arena *arena, graft_error error, const char *format, ...)
{
    va_list arguments;
    arena = root_of(arena);
    va_start(arguments, format);
    vsnprintf(arena->message, sizeof arena->message, format, arguments);
    va_end(arguments);
    arena->error = error;
    _longjmp(*arena->escape, 1);
}

void arena_bound(arena *arena, const uint32_t *job_size, uint32_t largest_size)
{
    arena->largest_size = largest_size;
    arena->job_size = job_size;
    arena->steps_left = STEPS_PER_JOB;
    arena->size_granted = 0;
}

void arena_overspend(arena *root)
{
    if (!root->job_size) {
        root->steps_left = INT64_MAX;
        return;
    }
    uint32_t size = *root->job_size < root->largest_size ? *root->job_size : root->largest_size;
    root->steps_left += (int64_t)(size - root->size_granted) * STEPS_PER_INSTRUCTION;
    root->size_granted = size;
    if (root->steps_left < 0)
        arena_fail(root, GRAFT_ERROR_UNSUPPORTED, "it would take too much time or memory to compile");
}

static arena_chunk *unlink_chunk(arena_chunk **link)
{
    arena_chunk *chunk = *link;
    *link = chunk->older;
    return chunk;
}

static size_t next_chunk_size(const arena *arena)
{
    size_t size = arena->chunks ? arena->chunks->size * 2 : FIRST_CHUNK;
    return size < LARGEST_CHUNK ? size : LARGEST_CHUNK;
}

static arena_chunk *take_chunk(arena *arena, size_t needed)
{
    arena_chunk **best = NULL;
    for (arena_chunk **link = &arena->spares; *link; link = &(*link)->older)
        if ((*link)->size >= needed && (!best || (*link)->size < (*best)->size))
            best = link;
    if (best)
        return unlink_chunk(best);
    /* The new chunk takes the place of spares that are too small, or a run would pile them up. */
    for (size_t freed = 0; root_of(arena)->follows_large && arena->spares && freed < needed;) {
        freed += arena->spares->size;
        free(unlink_chunk(&arena->spares));
    }
    size_t size = next_chunk_size(arena);
    if (size < needed)
        size = needed;
    arena_chunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        arena_fail(arena, GRAFT_ERROR_MEMORY, "out of memory");
    chunk->size = size;
    return chunk;
}

void *arena_allocate_slowly(arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        arena_fail(arena, GRAFT_ERROR_MEMORY, "out of memory");
    size = (size + 7) & ~(size_t)7;
    arena_spend(arena, size < FIRST_CHUNK ? next_chunk_size(arena) : size);
    arena_chunk *chunk = take_chunk(arena, size);
    root_of(arena)->taken += chunk->size;
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    if (!arena->next || chunk->size - size > (size_t)(arena->end - arena->next)) {
        arena->next = chunk->bytes + size;
        arena->end = chunk->bytes + chunk->size;
    }
    return chunk->bytes;
}

char *arena_string(arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

void *arena_grow(arena *arena, const void *items, uint32_t *capacity, size_t needed, size_t item_size)
{
    uint64_t size = (uint64_t)*capacity * item_size;
    uint64_t larger =
        *capacity ? (uint64_t)*capacity * (size >= LARGE_ARRAY && size < HUGE_ARRAY ? 4 : 2) : 8;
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

static void free_chunks(arena_chunk *chunk)
{
    for (arena_chunk *older; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
}

arena *arena_borrow(arena *owner)
{
    if (!owner->scratch && !(owner->scratch = calloc(1, sizeof *owner)))
        arena_fail(owner, GRAFT_ERROR_MEMORY, "out of memory");
    owner->scratch->owner = owner;
    owner->scratch->borrowers++;
    return owner->scratch;
}

void arena_give_back(arena *scratch)
{
    CORE_ASSERT(scratch->owner && scratch->borrowers);
    if (!--scratch->borrowers)
        arena_reset(scratch);
}

void arena_seal(arena *arena)
{
    arena->sealed = arena->chunks;
    arena->chunks = NULL;
    arena->next = arena->end = NULL;
}

void arena_drop_sealed(arena *arena)
{
    for (arena_chunk *chunk; (chunk = arena->sealed); arena->spares = chunk) {
        arena->sealed = chunk->older;
        chunk->older = arena->spares;
    }
    if (root_of(arena)->follows_large)
        return;
    arena_chunk **link = &arena->spares;
    for (size_t kept = 0; *link && (kept += (*link)->size) <= MOST_KEPT;)
        link = &(*link)->older;
    free_chunks(*link);
    *link = NULL;
}

void arena_reset(arena *arena)
{
    if (arena->scratch) {
        arena->scratch->owner = arena; /* which may have moved */
        arena_reset(arena->scratch);
    }
    arena->borrowers = 0;
    arena_drop_sealed(arena);
    arena_seal(arena);
    arena_drop_sealed(arena);
    arena->error = GRAFT_OK;
}

void arena_recycle(arena *arena)
{
    bool is_large = arena->taken >= LARGE_COMPILATION;
    arena->follows_large &= is_large;
    arena_reset(arena);
    arena->follows_large = is_large;
    arena->taken = 0;
    arena->job_size = NULL;
}

void arena_free(arena *arena)
{
    if (arena->scratch) {
        arena->scratch->owner = NULL;
        arena_free(arena->scratch);
    }
    free(arena->scratch);
    arena->scratch = NULL;
    arena_reset(arena);
    free_chunks(arena->spares);
    arena->spares = NULL;
}
