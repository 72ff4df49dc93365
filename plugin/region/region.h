/* Regions: all that has been recorded from a site, compiled as one graph. */
#ifndef PLUGIN_REGION_REGION_H
#define PLUGIN_REGION_REGION_H

#include "plugin/region/table.h"

/* Returns NULL with the engine's last_error set; or, when the region is too short for the interpreter that
 * asks, with none. Sets the site's is_too_short. */
graft_code *region_compile(graft_site *site, bool is_for_interpreter);
void region_export(graft_api *api);

#endif
