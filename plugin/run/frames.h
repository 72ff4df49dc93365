/* What collectors and exceptions do with the frames of compiled code. */
#ifndef PLUGIN_RUN_FRAMES_H
#define PLUGIN_RUN_FRAMES_H

#include "graft.h"

bool frames_visit_references(graft_engine *engine, graft_native_frame *frame,
                             void (*visit)(void *user, void *reference), void *user);
void frames_unwind_callers(graft_engine *engine, const graft_native_frame *frame);

#endif
