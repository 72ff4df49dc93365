/* Advice to the kernel on memory that stays malloc's. */
#include "hosts/lua/runtime/huge_pages.h"
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The advice covers whole pages, since realloc cannot move a mapping that it has split. */
void ask_for_huge_pages(void *block)
{
    size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}

/* glibc grows its heap in steps that are too short for a huge page. It maps so large a block apart until it
 * has seen one freed. From then on the heap grows by the block, and keeps it for the small ones to come. */
void make_huge_room(void)
{
    for (int turn = 0; turn < 2; turn++) {
        void *room = malloc(HUGE_ROOM);
        if (room)
            ask_for_huge_pages(room);
        free(room);
    }
}
