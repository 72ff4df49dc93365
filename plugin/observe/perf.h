/* GRAFT_PERF: tells perf the names of compiled code. */
#ifndef PLUGIN_OBSERVE_PERF_H
#define PLUGIN_OBSERVE_PERF_H

#include "graft.h"

void perf_announce(const graft_code *code);

#endif
