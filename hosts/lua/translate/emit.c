/* Small idioms of IR construction, and reading the profile. */
#include "hosts/lua/translate/translate.h"

static graft_type integer_of_size(size_t size)
{
    return size == 1 ? GRAFT_I8 : size == 2 ? GRAFT_I16 : size == 4 ? GRAFT_I32 : GRAFT_I64;
}

graft_value load_member(const translator *t, graft_value object, size_t offset, size_t size,
                        graft_aliases aliases)
{
    graft_value member = graft->load(t->builder, integer_of_size(size), object, (int32_t)offset, aliases,
                                     aliases == IMMUTABLE ? GRAFT_IMMUTABLE : 0);
    return size < sizeof(int32_t) ? convert(t, GRAFT_ZEXT, GRAFT_I32, member) : member;
}

void store_member(const translator *t, graft_value object, size_t offset, size_t size, graft_value value,
                  graft_aliases aliases)
{
    graft->store(t->builder, object, (int32_t)offset, convert(t, GRAFT_TRUNC, integer_of_size(size), value),
                 aliases, 0);
}

graft_value call_helper(const translator *t, helper_id which, graft_value callee,
                        const graft_value *arguments)
{
    const graft_helper *helper = find_helper(t->owner, which);
    if (!helper)
        graft->give_up(t->builder, "out of memory");
    return graft->call(t->builder, helper, callee, arguments, NULL);
}

graft_value element_address(const translator *t, graft_value base, graft_value index, size_t size,
                            bool is_signed)
{
    graft_op resize = graft->type_of(t->builder, index) > GRAFT_PTR ? GRAFT_TRUNC
                      : is_signed                                   ? GRAFT_SEXT
                                                                    : GRAFT_ZEXT;
    return op2(t, GRAFT_ADD, base, op2k(t, GRAFT_MUL, convert(t, resize, GRAFT_PTR, index), (int64_t)size));
}

graft_value slot_address(const translator *t, int slot)
{
    return op2k(t, GRAFT_ADD, region_register(t, REGISTER_BASE), slot * (int64_t)sizeof(vm_value));
}

graft_value global_state(const translator *t)
{
    return address(t, t->owner->global);
}

graft_block begin_if(const translator *t, graft_value condition, uint32_t odds)
{
    graft_block then = graft->block(t->builder, false);
    graft_block after = graft->block(t->builder, false);
    graft->branch(t->builder, condition, then, after, odds);
    graft->begin(t->builder, then);
    return after;
}

void end_if(const translator *t, graft_block after)
{
    graft->jump(t->builder, after);
    graft->begin(t->builder, after);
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
    end_if(t, arms->block);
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
