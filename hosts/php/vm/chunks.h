/* The memory that PHP's allocator takes from the system. */
#ifndef GRAFT_PHP_VM_CHUNKS_H
#define GRAFT_PHP_VM_CHUNKS_H

/* Between these two, which follow heap_find(), a command's growing heap gets transparent huge pages. */
void chunks_begin_request(void);
void chunks_end_request(void);

#endif
