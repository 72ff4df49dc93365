/* Transparent huge pages, for the interpreters' own memory. One mostly takes a fraction of the time that its
 * small pages would to fault in, and spares the TLB, but it is resident as a whole. This is no part of the
 * plugin, since the wasm interpreter runs without that. */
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

/* For every small page that the bytes touch, unless huge pages are slow to come by just now. */
void ask_for_huge_pages(void *bytes, size_t size);

/* A private mapping in which `offset` falls on a multiple of `alignment`, or MAP_FAILED. The three numbers
 * are multiples of the small page's size. */
char *map_aligned(size_t size, size_t offset, size_t alignment, int protection, int flags);

#endif
