/* Penalties that outlast a function, for the one that is loaded in its place. */
#ifndef PLUGIN_TIERING_RELOADS_H
#define PLUGIN_TIERING_RELOADS_H

#include "plugin/base/engine.h"
#include "plugin/tiering/tunables.h"

typedef struct reload {
    uint16_t origin; /* a digest */
    uint8_t penalties;
} reload;

typedef struct reloads {
    reload recent[REMEMBERED_RELOADS];
} reloads;

/* For a function that is being released. */
void reloads_note_release(const graft_function *function);
/* Those that a new function's sites start with. */
unsigned reloads_penalties(const graft_function *function);

#endif
