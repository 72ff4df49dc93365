/* Small blocks by size class. Most of an allocating program's time outside the collector is malloc and free;
 * here each is a few instructions. A page holds one class, and changes class once it is empty. */
#ifndef GRAFT_LUA_POOL_H
#define GRAFT_LUA_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    POOL_GRAIN = 8,
    POOL_BLOCK_LIMIT = 768,
    POOL_CLASSES = POOL_BLOCK_LIMIT / POOL_GRAIN + 1,
    POOL_PAGE_BYTES = 16384,
    POOL_CHUNK_SHIFT = 20,
    POOL_CHUNK_SLOTS = 4096,
};

typedef struct pool_block {
    struct pool_block *next;
} pool_block;

typedef struct pool_page {
    pool_block *free;
    struct pool_page *next, **link; /* Among its class's pages that have free blocks, or the empty pages. */
    uint32_t used;                  /* Blocks not on `free`. */
    uint32_t capacity, block_bytes;
} pool_page;

typedef struct block_pool {
    pool_block *ready[POOL_CLASSES];
    pool_page *partial[POOL_CLASSES];
    pool_page *empty, *returned; /* The system has had the memory of the latter back. */
    size_t empty_count;
    char *fresh, *fresh_end;
    bool cannot_grow;
    uintptr_t chunks[POOL_CHUNK_SLOTS]; /* Chunk numbers, each at its own remainder. */
} block_pool;

block_pool *pool_new(void);
void pool_destroy(block_pool *pool);
/* Gives up to `bytes` of a large surplus of empty pages back to the system. */
void pool_trim(block_pool *pool, size_t bytes);
pool_block *pool_refill(block_pool *pool, size_t size_class);
void pool_relist(block_pool *pool, pool_page *page);

static inline bool pool_owns(const block_pool *pool, const void *block)
{
    uintptr_t chunk = (uintptr_t)block >> POOL_CHUNK_SHIFT;
    return pool->chunks[chunk % POOL_CHUNK_SLOTS] == chunk;
}

static inline pool_page *page_of(const void *block)
{
    return (pool_page *)((uintptr_t)block & ~(uintptr_t)(POOL_PAGE_BYTES - 1));
}

/* Takes 1 to POOL_BLOCK_LIMIT bytes. Returns NULL when the pool cannot grow. */
static inline void *pool_take(block_pool *pool, size_t bytes)
{
    size_t size_class = (bytes + POOL_GRAIN - 1) / POOL_GRAIN;
    pool_block *block = pool->ready[size_class];
    if (__builtin_expect(!block, 0) && !(block = pool_refill(pool, size_class)))
        return NULL;
    __builtin_prefetch(pool->ready[size_class] = block->next, 1);
    return block;
}

static inline void pool_give(block_pool *pool, void *memory)
{
    pool_block *block = memory;
    pool_page *page = page_of(block);
    block->next = page->free;
    page->free = block;
    if (__builtin_expect(--page->used == 0 || !block->next, 0))
        pool_relist(pool, page);
}

#endif
