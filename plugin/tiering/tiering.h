/* The state of an engine's tiering policy. docs/architecture.md has its rules. */
#ifndef PLUGIN_TIERING_TIERING_H
#define PLUGIN_TIERING_TIERING_H

#include "plugin/base/engine.h"
#include "plugin/tiering/budget.h"
#include "plugin/tiering/ticks.h"

struct tiering {
    budget budget;
    ticks ticks;
    int32_t fuel; /* see region_request */
    uint32_t refills, transition_calls;
};

#endif
