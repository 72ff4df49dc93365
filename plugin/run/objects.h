/* The objects of a host's collector that profiles and code refer to. */
#ifndef PLUGIN_RUN_OBJECTS_H
#define PLUGIN_RUN_OBJECTS_H

#include "graft.h"

/* Returns false when out of memory. */
bool objects_add(graft_code *code, void *object);
void objects_drop(graft_code *code);

void objects_visit(graft_engine *engine, void (*visit)(void *user, void *object), void *user);
void objects_forget(graft_engine *engine, bool (*is_gone)(void *user, void *object), void *user);

#endif
