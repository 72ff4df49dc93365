/* Entering, calling and leaving, ready-made for a bytecode with `uses_run`. */
#ifndef PLUGIN_API_PROTOCOL_H
#define PLUGIN_API_PROTOCOL_H

#include "plugin/base/engine.h"

/* Frames are noted innermost first, so they fill the array from its end. */
struct protocol {
    graft_outcome outcome;
    graft_resumption unmoved;
    graft_resumption *frames, *outermost; /* NULL until code first runs */
};

/* Fills in what the host leaves to the plugin. */
void protocol_adopt(graft_engine *engine);
void protocol_add_function(graft_function *function);
/* Fills in its part of the table, and keeps that to build with. */
void protocol_export(graft_api *table);

#endif
