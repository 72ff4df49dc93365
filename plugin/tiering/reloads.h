/* Penalties that outlast a function, for the one that is loaded in its place. */
#ifndef PLUGIN_TIERING_RELOADS_H
#define PLUGIN_TIERING_RELOADS_H

#include "plugin/base/engine.h"

/* For a function that is about to lose its sites. */
void reloads_note_release(const graft_function *function);
/* Those that a new function's sites start with. */
unsigned reloads_penalties(const graft_function *function);

#endif
