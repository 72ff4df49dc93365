/* A huge page takes a fraction of the time that its small pages would to fault in, and spares the TLB. But it
 * is resident as a whole, and some programs leave much of what they allocate untouched. So now and then a
 * chunk keeps small pages as a probe, and the next few get huge ones only if it has been filled.
 *
 * These are plain mappings like PHP's own, so either side can free or resize the other's. */
#include "hosts/php/vm/chunks.h"

#include "hosts/php/vm/environment.h"
#include "hosts/php/vm/heap.h"

#include <sys/mman.h>
#include <unistd.h>

#define SMALLEST_PAGE 4096
#define FILLED_PERCENT 75
#define LONGEST_RUN 8

static struct {
    void *probe;
    uint32_t run, left; /* of chunks in huge pages since then */
} growth;

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool is_filled(void *chunk)
{
    unsigned char pages[ZEND_MM_CHUNK_SIZE / SMALLEST_PAGE];
    size_t count = ZEND_MM_CHUNK_SIZE / page_size(), resident = 0;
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

static char *map_aligned(size_t size, size_t alignment)
{
    size_t slack = alignment - page_size();
    char *mapped = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t before = -(uintptr_t)mapped % alignment;
    if (before)
        munmap(mapped, before);
    if (before < slack)
        munmap(mapped + before + size, slack - before);
    return mapped + before;
}

/* What is larger than a chunk is one string or array. That is filled from its start, but perhaps not far. */
static void *allocate(zend_mm_storage *storage, size_t size, size_t alignment)
{
    (void)storage;
    char *block = size < SIZE_MAX - alignment ? map_aligned(size, alignment) : NULL;
    if (block && size > ZEND_MM_CHUNK_SIZE)
        madvise(block + ZEND_MM_CHUNK_SIZE, size - ZEND_MM_CHUNK_SIZE, MADV_HUGEPAGE);
    else if (block && deserves_huge_page(block))
        madvise(block, size, MADV_HUGEPAGE);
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
    size_t page = page_size();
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
