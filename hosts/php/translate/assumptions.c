/* The plugin's handles of the assumptions that still hold. */
#include "hosts/php/translate/assumptions.h"
#include "hosts/php/runtime/pool.h"

static PER_THREAD graft_assumption *holding[ASSUMPTION_COUNT];

void assumptions_make(void)
{
    holding[NO_FIBERS] = graft->assumption_new(engine, "there are no fibers");
    holding[NO_DEFAULT_AUTOLOADER] = graft->assumption_new(engine, "spl_autoload() is not used");
}

void assumption_end(assumption which)
{
    if (holding[which])
        graft->assumption_free(holding[which]);
    holding[which] = NULL;
    if (host_is_active)
        units_begin_visit();
    if (pool)
        graft->pool->refute(engine, which);
}

bool assume(const translation *t, assumption which)
{
    if (t->root->is_persistent)
        return holding[which] && graft->pool->assume(t->builder, which);
    if (holding[which])
        graft->assume(t->builder, holding[which]);
    return holding[which];
}
