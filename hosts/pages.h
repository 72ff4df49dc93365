/* Transparent huge pages, for the interpreters' own memory. One takes a fraction of the time that its small
 * pages would to fault in, and spares the TLB, but it is resident as a whole. This is no part of the plugin,
 * since the wasm interpreter runs without that. */
#ifndef HOSTS_PAGES_H
#define HOSTS_PAGES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)

static inline size_t small_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The advice covers every small page that the bytes touch. */
static inline void ask_for_huge_pages(void *bytes, size_t size)
{
    size_t before = (uintptr_t)bytes % small_page_size();
    madvise((char *)bytes - before, before + size, MADV_HUGEPAGE);
}

/* A private mapping in which `offset` falls on a multiple of `alignment`, or MAP_FAILED. The three numbers
 * are multiples of the small page's size. */
static inline char *map_aligned(size_t size, size_t offset, size_t alignment, int protection, int flags)
{
    size_t slack = alignment - small_page_size();
    if (size > SIZE_MAX - slack)
        return MAP_FAILED;
    char *mapped = mmap(NULL, size + slack, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (mapped == MAP_FAILED)
        return MAP_FAILED;
    size_t before = -((uintptr_t)mapped + offset) % alignment;
    if (before)
        munmap(mapped, before);
    if (before < slack)
        munmap(mapped + before + size, slack - before);
    return mapped + before;
}

#endif
