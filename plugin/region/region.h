/* Regions: all that has been recorded from a site, compiled as one graph. */
#ifndef PLUGIN_REGION_REGION_H
#define PLUGIN_REGION_REGION_H

#include "plugin/run/region_table.h"

typedef struct region_request {
    const graft_site_info *site;
    bool is_baseline;
    bool takes_unseen;       /* compiles bytecodes that were never recorded, too */
    bool is_for_interpreter; /* and not for a native caller */
    /* Baseline code takes the bytecodes that it runs from the fuel. When that is below 0 it calls the helper,
     * i32 (graft_code *), and exits if that gives 0. */
    int32_t *fuel;
    const graft_helper_info *refuel;
    bool is_too_short; /* an answer: entering it from the interpreter would cost more than it saves */
    uint32_t bytecodes_per_entry; /* an answer, and an estimate */
} region_request;

/* Returns NULL with the engine's last_error set; or, when the region is too short for the interpreter that
 * asks, with none. */
graft_code *region_compile(region_request *request);
void region_export(graft_api *api);

#endif
