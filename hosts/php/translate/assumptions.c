/* The plugin's handles of the assumptions that still hold. */
#include "hosts/php/translate/assumptions.h"

static graft_assumption *holding[ASSUMPTION_COUNT];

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
}

bool assume(graft_builder *builder, assumption which)
{
    if (holding[which])
        graft->assume(builder, holding[which]);
    return holding[which];
}
