/* Counting stubs for the hybrid VM on x86-64 that lie near it, and so reach its handlers by direct jumps.
 * Where indirect jumps are not predicted, as in many virtual machines, one more would cost a short loop a
 * quarter of its speed. */
#ifndef GRAFT_PHP_VM_NEAR_STUBS_H
#define GRAFT_PHP_VM_NEAR_STUBS_H

#include "hosts/php/vm/host.h"

#define NEAR_STUB_SIZE 24

typedef struct near_stubs {
    const char *first;  /* by serial number */
    uint32_t count;     /* 0 if there are none */
    int32_t *countdown; /* NULL if they use each thread's own, or if there are none */
    char *memory;
} near_stubs;

/* `vm_start` is the lowest address of the file that holds the VM. A stub whose countdown has run out goes on
 * at `when_due`. A thread-safe PHP uses `threads_countdown`, which is thread-local. Changes nothing on
 * failure. */
void near_stubs_make(near_stubs *made, uintptr_t vm_start, const int32_t *threads_countdown,
                     const void *when_due);
void near_stubs_free(near_stubs *old);

#endif
