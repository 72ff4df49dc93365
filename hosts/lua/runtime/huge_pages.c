/* Advice to the kernel on memory that stays malloc's. */
#include "hosts/lua/runtime/huge_pages.h"
#include "hosts/lua/vm/build.h"
#include "hosts/pages.h"
#include <malloc.h>
#include <stdlib.h>

/* The advice covers all of the block, since realloc cannot move a mapping that it has split. */
void make_block_huge(void *block)
{
    ask_for_huge_pages(block, malloc_usable_size(block));
}

/* glibc grows its heap in steps that are too short for a huge page. It maps so large a block apart until it
 * has seen one freed. From then on the heap grows by the block, and keeps it for the small ones to come. That
 * holds for the whole process, so a program that embeds Lua is left alone. */
void make_huge_room(void)
{
    for (int turn = 0; turn < 2 && this_build.is_interpreter; turn++) {
        void *volatile room = malloc(HUGE_ROOM);
        if (room && turn > 0)
            make_block_huge(room);
        free(room);
    }
}
