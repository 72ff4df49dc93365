/* Small idioms of IR construction, and reading the profile. */
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/profile.h"

graft_value element_address(const translator *t, graft_value base, graft_value index, size_t size,
                            bool is_signed)
{
    graft_op resize = graft->type_of(t->builder, index) > GRAFT_PTR ? GRAFT_TRUNC
                      : is_signed                                   ? GRAFT_SEXT
                                                                    : GRAFT_ZEXT;
    return element_at(t, base, convert(t, resize, GRAFT_PTR, index), size);
}

graft_value slot_address(const translator *t, int slot)
{
    return op2k(t, GRAFT_ADD, region_register(t, REGISTER_BASE), slot * (int64_t)sizeof(vm_value));
}

graft_value global_state(const translator *t)
{
    return pointer(t, t->owner->global);
}

void join_if(const translator *t, junction *arms, graft_value condition, graft_value value, uint32_t odds)
{
    if (!arms->block)
        *arms = (junction){graft->variable(t->builder, graft->type_of(t->builder, value)),
                           graft->block(t->builder, false)};
    graft_block otherwise = graft->block(t->builder, false);
    graft->set(t->builder, arms->variable, value);
    graft->branch(t->builder, condition, arms->block, otherwise, odds);
    graft->begin(t->builder, otherwise);
}

graft_value join_last(const translator *t, junction *arms, graft_value value)
{
    if (!arms->block)
        return value;
    graft->set(t->builder, arms->variable, value);
    end_when(t, arms->block);
    return graft->get(t->builder, arms->variable);
}

graft_path *take_arm(const translator *t, graft_value condition, bool saw_others, uint32_t odds,
                     const char *why)
{
    if (saw_others)
        return graft->split(t->builder, condition, odds);
    require(t, condition, why);
    return NULL;
}

bool resume_others(const translator *t, graft_path *others)
{
    if (others)
        graft->resume(t->builder, others);
    return others != NULL;
}

uint32_t read_facts(const translator *t, int on, graft_fact facts[GRAFT_FACTS])
{
    return graft->facts(t->function->handle, (uint32_t)t->pc, (uint32_t)on, facts);
}

unsigned recorded_routes(const translator *t)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = read_facts(t, CHANNEL_ROUTE, facts);
    if (count > GRAFT_FACTS || t->failures > 0)
        return ~0u;
    unsigned routes = 0;
    while (count > 0)
        routes |= (unsigned)facts[--count].value;
    return routes;
}
