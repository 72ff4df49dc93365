/* What tables that are never made owe the collector. */
#ifndef GRAFT_LUA_RUNTIME_PACING_H
#define GRAFT_LUA_RUNTIME_PACING_H

#include "hosts/lua/vm/layout.h"

typedef struct pacing {
    ptrdiff_t batch; /* In bytes. */
    ptrdiff_t
        left; /* Of the batch. Compiled code counts it down, and up for a table that it makes after all. */
    const void *marker; /* Graft's own object whose finalizer ends a cycle. */
    const void *newest; /* Of the other objects that have a finalizer, when the batch began. */
} pacing;

/* Once nothing is left of a batch: brings the collector's next step nearer by it, and begins another. */
void pay_collector(vm_global *global);

#endif
