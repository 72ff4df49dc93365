/* GRAFT_PERF: tells perf the names of compiled code. */
#ifndef PLUGIN_DIAGNOSTICS_PERF_H
#define PLUGIN_DIAGNOSTICS_PERF_H

#include "graft.h"

void perf_announce(const graft_code *code);

#endif
