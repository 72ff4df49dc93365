#include "hosts/wasm/command/heap.h"

#include "hosts/pages.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGE_MODULE = 4 << 20, ROOM_PER_BYTE = 3, MOST_ROOM = 128 << 20 };
/* As glibc has them once large blocks have been freed. Any setting ends that adjustment. */
enum { LEAST_MAPPED = sizeof(long) << 22, MOST_MAPPINGS = 65536 };

/* A second arena would take 64 MB of address space. */
void heap_share_between_threads(void)
{
    mallopt(M_ARENA_MAX, 1);
}

/* Preparing and compiling a large module fills some times its size, and in small pages the faults take a
 * tenth of a first run. So the heap grows by that much at once, in huge pages, and keeps it. What stays
 * untouched costs nothing. */
void heap_expect_module(const char *path)
{
    struct stat status;
    if (stat(path, &status) || status.st_size < LARGE_MODULE)
        return;
    int room = status.st_size < MOST_ROOM / ROOM_PER_BYTE ? (int)status.st_size * ROOM_PER_BYTE : MOST_ROOM;
    mallopt(M_TRIM_THRESHOLD, 2 * MOST_ROOM);
    mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED);
    mallopt(M_MMAP_MAX, 0);
    char *block = malloc((size_t)room);
    mallopt(M_MMAP_MAX, MOST_MAPPINGS);
    if (block)
        ask_for_huge_pages(block, (size_t)room);
    free(block);
}
