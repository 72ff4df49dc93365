/* Puts the allocator's free lists in the order of their addresses. */
#ifndef GRAFT_PHP_VM_FREE_LISTS_H
#define GRAFT_PHP_VM_FREE_LISTS_H

#include <stddef.h>

/* For when so many bytes have just been freed. The work is in proportion to them, however long the lists are.
 */
void free_lists_sort(size_t freed);

#endif
