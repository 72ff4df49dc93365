/* Flow analysis of a host's bytecode: stack depths, loops and liveness. */
#ifndef PLUGIN_PROFILE_FLOW_H
#define PLUGIN_PROFILE_FLOW_H

#include "graft.h"

graft_flow *flow_new(const graft_flow_info *given, const char **why_not);
void flow_free(graft_flow *flow);
/* The reason that flow_new gives when the fault is not the host's. */
extern const char flow_out_of_memory[];

#endif
