/* Some programs leave much of what they allocate untouched, which huge pages would make resident. So now and
 * then a chunk keeps small pages as a probe, and the next few get huge ones only if it has been filled.
 *
 * These are plain mappings like PHP's own, so either side can free or resize the other's. */
#include "hosts/php/vm/chunks.h"

#include "hosts/pages.h"
#include "hosts/php/vm/environment.h"
#include "hosts/php/vm/heap.h"

#define SMALLEST_PAGE 4096
#define FILLED_PERCENT 75
#define LONGEST_RUN 8

static struct {
    void *probe;
    uint32_t run, left; /* of chunks in huge pages since then */
} growth;

static bool is_filled(void *chunk)
{
    unsigned char pages[ZEND_MM_CHUNK_SIZE / SMALLEST_PAGE];
    size_t count = ZEND_MM_CHUNK_SIZE / small_page_size(), resident = 0;
    if (mincore(chunk, ZEND_MM_CHUNK_SIZE, pages) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        resident += pages[i] & 1;
    return resident * 100 >= count * FILLED_PERCENT;
}

static bool deserves_huge_page(void *chunk)
{
    if (growth.probe) {
        growth.run = is_filled(growth.probe) ? MIN(2 * growth.run + 2, LONGEST_RUN) : 0;
        growth.left = growth.run;
    }
    growth.probe = growth.left ? NULL : chunk;
    growth.left -= !growth.probe;
    return !growth.probe;
}

/* What is larger than a chunk is one string or array. That is filled from its start, but perhaps not far. */
static void *allocate(zend_mm_storage *storage, size_t size, size_t alignment)
{
    (void)storage;
    char *block = map_aligned(size, 0, alignment, PROT_READ | PROT_WRITE, 0);
    if (block == MAP_FAILED)
        return NULL;
    if (size > ZEND_MM_CHUNK_SIZE)
        ask_for_huge_pages(block + ZEND_MM_CHUNK_SIZE, size - ZEND_MM_CHUNK_SIZE);
    else if (deserves_huge_page(block))
        ask_for_huge_pages(block, size);
    return block;
}

static void release(zend_mm_storage *storage, void *block, size_t size)
{
    (void)storage;
    munmap(block, size);
}

static bool shorten(zend_mm_storage *storage, void *block, size_t size, size_t smaller)
{
    release(storage, (char *)block + smaller, size - smaller);
    return true;
}

/* The advice may have made two mappings of the block, and mremap() takes only one. */
static bool lengthen(zend_mm_storage *storage, void *block, size_t size, size_t larger)
{
    (void)storage;
    size_t page = small_page_size();
    return mremap((char *)block + size - page, page, page + larger - size, 0) != MAP_FAILED;
}

static zend_mm_storage own_storage = {.handlers = {allocate, release, shorten, lengthen}};

/* A server's workers keep their chunks between requests, and would only grow. The heap lies in its first
 * chunk. */
void chunks_begin_request(void)
{
    if (heap->is_custom || heap->storage || environment_is_server())
        return;
    heap->storage = &own_storage;
    growth.probe = (char *)heap - (uintptr_t)heap % ZEND_MM_CHUNK_SIZE;
}

void chunks_end_request(void)
{
    if (heap && heap->storage == &own_storage)
        heap->storage = NULL;
}
