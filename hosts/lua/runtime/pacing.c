/* Finalizers and weak tables wait for the collector, which runs as the program allocates. So a table brings
 * the next step nearer whether it is made or not. A small heap would then be collected every few dozen
 * tables, with nothing to free, at ten times the cost of a loop that makes none. So there the payments come
 * in batches, which grow for as long as no object gets or loses a finalizer. */
#include "hosts/lua/runtime/pacing.h"
#include "hosts/lua/runtime/heap.h"

/* A larger heap's steps are far apart anyway, and a large batch would make one long. */
enum { SMALL_HEAP = 1 << 20, LEAST_BATCH = 2 << 10, LARGEST_BATCH = 128 << 10 };

void pay_collector(vm_global *global)
{
    pacing *self = &adapter_in(global)->pacing;
    postpone_collector(global, self->left - self->batch);
    const vm_object *newest = global->finalizable;
    if (newest && newest == self->marker)
        newest = newest->next;
    if (!self->batch || newest != self->newest || heap_bytes(global) > SMALL_HEAP)
        self->batch = LEAST_BATCH;
    else if (self->batch < LARGEST_BATCH)
        self->batch *= 2;
    self->newest = newest;
    self->left = self->batch;
}
