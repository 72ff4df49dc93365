/* Which tier a site is compiled for. */
#ifndef PLUGIN_TIERING_PROMOTION_H
#define PLUGIN_TIERING_PROMOTION_H

#include "graft.h"

/* Times a site's warm-up: its hits have just grown from `before`. */
void promotion_note_hits(graft_site *site, uint32_t before);
bool promotion_is_baseline(const graft_site *site);
/* What baseline code counts its work in. */
int32_t *promotion_fuel(graft_engine *engine, bool is_pooled);

/* For region_request. */
extern const graft_helper_info promotion_refuel_helper;

#endif
