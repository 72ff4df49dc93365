/* Chooses registers, and values to evict. */
#include "core/regalloc/allocator.h"

/* Saving a preserved register costs as much as spilling around one call, per entry to the function. */
#define SAVING_COST 1.0f
/* A value wants a preserved register if its calls run at least this often for each time that it is made. */
#define CALL_SHARE 0.2f
/* How much further off a use seems when it is outside the loop, or when there is none. */
#define OUTSIDE_LOOP 1000.0f
#define UNUSED 1e6f

static bool outlives_calls(const allocator *a, machine_value value)
{
    const value_state *state = &a->values[value];
    return state->call_weight > state->frequency * CALL_SHARE && !ir_is_vector(a->infos[value].type);
}

register_set suitable_registers(const allocator *a, machine_value value, register_set candidates)
{
    register_set preserved = a->target->preserved;
    if (outlives_calls(a, value)) {
        register_set saved = candidates & preserved & a->written;
        if (saved)
            return saved;
        if (candidates & preserved && a->values[value].call_weight > SAVING_COST)
            return candidates & preserved;
    }
    register_set cheap = candidates & (~preserved | a->written);
    return cheap ? cheap : candidates;
}

unsigned hinted_register(const allocator *a, machine_value value)
{
    for (unsigned depth = 0; value && depth < 4; depth++) {
        const value_state *state = &a->values[value];
        unsigned reg = a->webs.items[state->web].reg;
        if (reg == NO_REGISTER)
            reg = state->hint;
        if (reg != NO_REGISTER)
            return reg;
        value = state->heir;
    }
    return NO_REGISTER;
}

void lead_web(allocator *a, machine_value value, unsigned reg)
{
    web *web = &a->webs.items[a->values[value].web];
    if (a->values[value].web && web->fixed_until <= a->position)
        web->reg = (uint8_t)reg;
}

void evict(allocator *a, unsigned reg)
{
    if (!(a->clean & register_bit(reg)))
        push_spill(a, a->holds[reg], reg);
    vacate(a, reg);
}

/* What evicting a value costs, for each instruction that its register is then free. */
static float eviction_cost(allocator *a, unsigned reg)
{
    machine_value value = a->holds[reg];
    const live_use *use = next_use(a, value);
    const value_state *state = &a->values[value];
    float cost = use->weight < a->frequency ? use->weight : a->frequency;
    float distance = use->position == NEVER ? UNUSED : (float)(use->position - a->position);
    if (use->position >= a->loop_end) {
        bool is_invariant = state->defined_at < a->loop_start || !is_computed(a, value);
        if (is_invariant && state->last_use >= a->loop_start && a->position < a->loop_end) {
            distance = (float)(a->loop_end - a->position + state->last_use - a->loop_start);
            cost = a->frequency;
        } else {
            distance += OUTSIDE_LOOP;
        }
    }
    if (!is_computed(a, value))
        cost /= 2;
    else if (!(a->clean & register_bit(reg)))
        cost += state->frequency < a->frequency ? state->frequency : a->frequency;
    return (cost + a->frequency / 4) / (distance + 2);
}

static unsigned evict_cheapest(allocator *a, register_set candidates)
{
    if (!candidates)
        arena_fail(a->arena, GRAFT_ERROR_INTERNAL, "an instruction needs more registers than %s has",
                   a->target->name);
    unsigned best = first_register(candidates);
    float least = __builtin_inff();
    EACH_REGISTER(candidates, reg)
    {
        float cost = eviction_cost(a, (unsigned)reg);
        if (cost < least) {
            least = cost;
            best = (unsigned)reg;
        }
    }
    evict(a, best);
    return best;
}

static unsigned choose_among(const allocator *a, machine_value value, register_set free, register_set liked)
{
    register_set suitable = suitable_registers(a, value, free);
    unsigned hint = hinted_register(a, value);
    if (hint != NO_REGISTER) {
        /* A register that a loop's header chose is wanted there again, whatever it costs here. */
        register_set fitting = a->reserved & register_bit(hint) ? free : suitable;
        if (fitting & register_bit(hint))
            return hint;
    }
    if (suitable & ~a->reserved)
        suitable &= ~a->reserved;
    if (suitable & liked)
        suitable &= liked;
    else if (suitable & ~a->target->preserved && !outlives_calls(a, value))
        suitable &= ~a->target->preserved;
    return first_register(suitable);
}

unsigned choose_register(allocator *a, machine_value value, register_set blocked, register_set liked)
{
    register_set candidates = a->allowed[a->infos[value].type] & ~blocked;
    register_set free = candidates & ~a->occupied;
    /* Rare code does not make the prologue save another register. */
    if (a->frequency < SAVING_COST / 8 && candidates & a->occupied)
        free &= ~a->target->preserved | a->written;
    unsigned reg = free ? choose_among(a, value, free, liked) : evict_cheapest(a, candidates & a->occupied);
    a->written |= register_bit(reg);
    return reg;
}
