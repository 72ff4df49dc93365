/* No client waits for what a worker does while it is idle, and compiling many sites in a row finds the
 * compiler in the processor's caches. One store adds or removes a site. A
 * worker that dies next to that store leaves one site marked but not queued, which only a long visit
 * compiles. */
#include "plugin/tiering/deferral.h"
#include "plugin/pool/pool.h"
#include "plugin/profile/profile.h"
#include "plugin/tiering/sites.h"
#include "plugin/tiering/tiering.h"

bool deferral_takes(graft_site *site)
{
    graft_engine *engine = function_engine(site->info.function);
    if (!site->info.function->is_pooled || !engine->pool->defers)
        return false;
    pool_header *header = engine->pool->header;
    if (site->is_deferred && ++site->deferred_hits % HITS_PER_DEFERRAL_CHECK)
        return true;
    if (budget_running_time(engine) - engine->tiering->budget.running_before > LONGEST_DEFERRING_VISIT_US)
        return false;
    if (!site->is_deferred) {
        site->is_deferred = true;
        site->next_deferred = header->first_deferred;
        __atomic_store_n(&header->first_deferred, site, __ATOMIC_RELEASE);
    }
    return true;
}

bool deferral_is_waiting(graft_engine *engine)
{
    const pool *shared = pool_visited(engine);
    return shared && __atomic_load_n(&shared->header->first_deferred, __ATOMIC_RELAXED) &&
           !shared->header->is_full;
}

graft_site *deferral_next(graft_engine *engine, bool is_idle)
{
    pool_header *header = engine->pool->header;

    if (!deferral_is_waiting(engine) || (!is_idle && (header->busy_visits < MOST_BUSY_VISITS ||
                                                      !budget_has_time(engine, 0, COMPILING_SHARE))))
        return NULL;
    graft_site **hottest = &header->first_deferred;
    for (graft_site **link = hottest; *link; link = &(*link)->next_deferred)
        if ((*link)->hits > (*hottest)->hits)
            hottest = link;
    graft_site *taken = *hottest;
    *hottest = taken->next_deferred;
    taken->is_deferred = false;
    return taken;
}

void deferral_end_visit(graft_engine *engine)
{
    pool_header *header = engine->pool->header;
    header->busy_visits = deferral_is_waiting(engine) ? header->busy_visits + 1 : 0;
}
