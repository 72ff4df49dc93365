/* The pool's pages and the chunks that they are cut from. */
#include "hosts/lua/attach/pool.h"
#include <stdlib.h>
#include <sys/mman.h>

enum {
    CHUNK_BYTES = 1 << POOL_CHUNK_SHIFT,
    FIRST_BLOCK = 64,
    SYSTEM_PAGE_BYTES = 4096,
    KEPT_EMPTY_PAGES = 256
};

/* No chunk has this number, and slot 0 must not claim the null pointer. */
static const uintptr_t no_chunk = 1;

block_pool *pool_new(void)
{
    block_pool *pool = calloc(1, sizeof *pool);
    if (pool)
        pool->chunks[0] = no_chunk;
    return pool;
}

static bool slot_is_taken(const block_pool *pool, size_t slot)
{
    return pool->chunks[slot] != (slot ? 0 : no_chunk);
}

void pool_destroy(block_pool *pool)
{
    for (size_t slot = 0; pool && slot < POOL_CHUNK_SLOTS; slot++)
        if (slot_is_taken(pool, slot))
            munmap((void *)(pool->chunks[slot] << POOL_CHUNK_SHIFT), CHUNK_BYTES);
    free(pool);
}

static bool add_chunk(block_pool *pool)
{
    if (pool->cannot_grow)
        return false;
    char *span = mmap(NULL, 2 * CHUNK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pool->cannot_grow = span == MAP_FAILED;
    if (pool->cannot_grow)
        return false;
    /* The upper of the two candidates, so that chunks mapped downwards lie side by side. */
    size_t before = CHUNK_BYTES - (uintptr_t)span % CHUNK_BYTES;
    char *chunk = span + before;
    munmap(span, before);
    if (before < CHUNK_BYTES)
        munmap(chunk + CHUNK_BYTES, CHUNK_BYTES - before);

    uintptr_t number = (uintptr_t)chunk >> POOL_CHUNK_SHIFT;
    pool->cannot_grow = slot_is_taken(pool, number % POOL_CHUNK_SLOTS);
    if (pool->cannot_grow) {
        munmap(chunk, CHUNK_BYTES);
        return false;
    }
    pool->chunks[number % POOL_CHUNK_SLOTS] = number;
    pool->fresh = chunk;
    pool->fresh_end = chunk + CHUNK_BYTES;
    return true;
}

static void push_page(pool_page **list, pool_page *page)
{
    page->next = *list;
    page->link = list;
    if (*list)
        (*list)->link = &page->next;
    *list = page;
}

static pool_page *unlink_page(pool_page *page)
{
    *page->link = page->next;
    if (page->next)
        page->next->link = page->link;
    return page;
}

static pool_page *unused_page(block_pool *pool)
{
    if (pool->empty) {
        pool->empty_count--;
        return unlink_page(pool->empty);
    }
    if (pool->returned)
        return unlink_page(pool->returned);
    if (pool->fresh == pool->fresh_end && !add_chunk(pool))
        return NULL;
    pool->fresh += POOL_PAGE_BYTES;
    return (pool_page *)(pool->fresh - POOL_PAGE_BYTES);
}

static void carve(pool_page *page, uint32_t block_bytes)
{
    char *block = (char *)page + FIRST_BLOCK;
    const char *last = (char *)page + POOL_PAGE_BYTES - 2 * (size_t)block_bytes;
    page->block_bytes = block_bytes;
    page->capacity = 1;
    page->free = (pool_block *)block;
    for (; block <= last; block += block_bytes, page->capacity++)
        ((pool_block *)block)->next = (pool_block *)(block + block_bytes);
    ((pool_block *)block)->next = NULL;
}

pool_block *pool_refill(block_pool *pool, size_t size_class)
{
    pool_page *page = pool->partial[size_class];
    if (page)
        unlink_page(page);
    else if ((page = unused_page(pool)))
        carve(page, (uint32_t)size_class * POOL_GRAIN);
    else
        return NULL;
    pool_block *blocks = page->free;
    page->free = NULL;
    page->used = page->capacity;
    return blocks;
}

void pool_relist(block_pool *pool, pool_page *page)
{
    if (page->used > 0) {
        push_page(&pool->partial[page->block_bytes / POOL_GRAIN], page);
    } else {
        push_page(&pool->empty, unlink_page(page));
        pool->empty_count++;
    }
}

void pool_trim(block_pool *pool, size_t bytes)
{
    for (; bytes >= POOL_PAGE_BYTES && pool->empty_count > KEPT_EMPTY_PAGES; bytes -= POOL_PAGE_BYTES) {
        pool_page *page = unlink_page(pool->empty);
        pool->empty_count--;
        madvise((char *)page + SYSTEM_PAGE_BYTES, POOL_PAGE_BYTES - SYSTEM_PAGE_BYTES, MADV_DONTNEED);
        push_page(&pool->returned, page);
    }
}
