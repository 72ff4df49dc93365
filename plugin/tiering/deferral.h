/* A pool's queue of sites that are to be compiled between requests. */
#ifndef PLUGIN_TIERING_DEFERRAL_H
#define PLUGIN_TIERING_DEFERRAL_H

#include "plugin/base/engine.h"

/* Needs the pool's lock. Queues the site, or returns false if it is to be compiled at once. */
bool deferral_takes(graft_site *site);
bool deferral_is_waiting(graft_engine *engine);
/* Needs the lock. Takes the hottest site out of the queue, or returns NULL if there is none or no time for
 * it.
 */
graft_site *deferral_next(graft_engine *engine, bool is_idle);
void deferral_end_visit(graft_engine *engine);

#endif
