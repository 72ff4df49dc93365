/* Counts of what was compiled and run, and the file that GRAFT_STATS names. */
#ifndef PLUGIN_BASE_STATISTICS_H
#define PLUGIN_BASE_STATISTICS_H

#include "graft.h"
#include "plugin/base/list.h"

#include <stdatomic.h>

enum counter {
    COUNT_REGIONS,
    COUNT_ENTRIES,
    COUNT_EXITS,
    COUNT_CODE_BYTES,
    COUNT_IR_INSTRUCTIONS,
    COUNT_COMPILE_US,
    COUNT_RECORDED,
    COUNT_FAILED,
    COUNT_LEAVES,
    COUNT_VECTORISED,
    COUNT_CACHED,
    COUNT_STITCHED,
    COUNT_REVECTORISED,
    COUNT_BACKGROUND,
    COUNTERS
};

/* One engine's share. Only its own thread writes it, but any may read. */
typedef struct counters {
    atomic_uintptr_t values[COUNTERS];
    list_link link;
} counters;

static inline void statistics_add(counters *counts, enum counter which, uintptr_t amount)
{
    uintptr_t before = atomic_load_explicit(&counts->values[which], memory_order_relaxed);
    atomic_store_explicit(&counts->values[which], before + amount, memory_order_relaxed);
}

/* Arranges for the file to be written at exit. */
void statistics_start(void);
void statistics_attach(counters *counts);
void statistics_detach(counters *counts);
void statistics_read(graft_statistics *statistics);

#endif
