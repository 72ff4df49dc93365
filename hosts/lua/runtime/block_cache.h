/* Freed blocks, kept by size for the OS thread's next requests. The collector frees thousands at a time,
 * which overflows malloc's own caches. Every block is one of malloc's, so whoever holds it may pass it to
 * realloc or free, on any thread, whatever the state's allocator has become. */
#ifndef GRAFT_LUA_BLOCK_CACHE_H
#define GRAFT_LUA_BLOCK_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

enum { CACHED_BLOCK_LIMIT = 1024 };

typedef struct cached_block {
    struct cached_block *next;
} cached_block;

typedef struct block_cache {
    size_t size, least_size, room; /* In bytes. */
    size_t
        missed; /* Bytes taken from malloc since the cache was last emptied, less large blocks given back. */
    size_t before_runs; /* Bytes of small blocks that are still to be taken one at a time. */
    /* Bytes of small blocks that have yet to come from malloc before its heap gets room in huge pages. */
    ptrdiff_t before_room;
    cached_block *lists[CACHED_BLOCK_LIMIT + 1];
} block_cache;

/* Reached without a call, from the few hundred bytes that the loader sets aside for modules. */
#define FAST_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Until the thread's first miss, one that all share, which is empty and has no room. */
extern FAST_THREAD_LOCAL block_cache *thread_cache;

/* Like realloc, for a size that is not 0, but makes way if the cache holds memory that nobody asks for. */
void *reallocate_past_cache(void *block, size_t old_bytes, size_t bytes);
/* Returns NULL, as an allocator does. */
void *free_past_cache(void *block, size_t bytes);
/* Like realloc, for a block that is not NULL and a size that is not 0. */
void *resize_cached(void *block, size_t old_bytes, size_t new_bytes);
/* For the end of a collection: the next may free more than is left now, and the program ask for it
 * again. */
void fit_block_cache(size_t heap_bytes);
/* For the end of a state. */
void restart_block_cache(void);

static inline void *take_cached(block_cache *cache, size_t bytes)
{
    cached_block *block = bytes <= CACHED_BLOCK_LIMIT ? cache->lists[bytes] : NULL;
    if (__builtin_expect(!block, 0))
        return reallocate_past_cache(NULL, 0, bytes);
    cache->room += bytes;
    __builtin_prefetch(cache->lists[bytes] = block->next, 1);
    return block;
}

/* Returns false if the cache has no place for it. */
static inline bool keep_cached(block_cache *cache, void *memory, size_t bytes)
{
    cached_block *block = memory;
    if (bytes < sizeof *block || bytes > CACHED_BLOCK_LIMIT || bytes > cache->room)
        return false;
    cache->room -= bytes;
    block->next = cache->lists[bytes];
    cache->lists[bytes] = block;
    return true;
}

static inline void give_cached(block_cache *cache, void *block, size_t bytes)
{
    if (!keep_cached(cache, block, bytes))
        free_past_cache(block, bytes);
}

#endif
