/* Assumptions, and the code that depends on them. */
#ifndef PLUGIN_RUN_ASSUMPTIONS_H
#define PLUGIN_RUN_ASSUMPTIONS_H

#include "graft.h"
#include "plugin/base/engine.h"

typedef struct dependency dependency;

graft_assumption *assumption_new(graft_engine *engine, const char *what);
void assumption_break(graft_assumption *assumption);
void assumption_free(graft_assumption *assumption);

/* Returns false when out of memory. */
bool assumption_add_dependent(graft_assumption *assumption, graft_code *code);
void assumptions_forget(graft_code *code);

#endif
