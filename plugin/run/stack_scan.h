/* Finds the code that some C stack may still return to. */
#ifndef PLUGIN_RUN_STACK_SCAN_H
#define PLUGIN_RUN_STACK_SCAN_H

#include "graft.h"

typedef struct stack_scan {
    /* Code that was retired after this, by the engine's clock, may be running whatever its flag says. */
    uint64_t unknown_after;
    size_t bytes; /* that were read */
} stack_scan;

/* Sets is_running on all such code. */
stack_scan stack_scan_mark_running(graft_engine *engine);

#endif
