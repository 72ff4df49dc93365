/* A thread that takes builders through the pipeline, in order, while the engine's own thread runs the
 * program. It touches nothing but those builders. All of these functions are for the engine's thread. */
#ifndef PLUGIN_BUILDER_BACKGROUND_H
#define PLUGIN_BUILDER_BACKGROUND_H

#include "plugin/base/engine.h"

/* As compile_in_background. */
bool background_start(graft_builder *builder);
/* Gives the job that has just been started, if there is one, its owner. With NULL its code is thrown away. */
bool background_claim(graft_engine *engine, void *owner);
void background_disown(graft_engine *engine, const void *owner);
/* Ends the oldest job if it is ready, and returns its owner; else NULL. Without code, last_error says why. */
void *background_take(graft_engine *engine, graft_code **code, uint64_t *microseconds);
/* Waits for the job that is under way, and drops them all. */
void background_free(graft_engine *engine);

#endif
