/* Decides what the registers hold at a loop's header, so that loads and stores happen before the loop and not
 * in it: the values that the loop uses most, as many as leave room for its temporaries, and in preserved
 * registers if they outlive its calls. */
#include "core/regalloc/allocator.h"

#include <stdlib.h>

/* Shares of the header's frequency: rarer blocks do not count towards the pressure, and rarer calls do not
 * count at all. */
#define PRESSURE_SHARE 0.3f
#define CALL_SHARE 0.2f
#define LATER_SHARE 0.01f
enum { USES_WEIGHED = 512, MAX_CONSTANTS = 24, FREE_FOR_TEMPORARIES = 1 };
/* Pressure is an estimate, and an idle value that is evicted within the loop is reloaded on every turn. */
enum { IDLE_MARGIN = 2 };

typedef struct candidate {
    machine_value value;
    machine_operand *parameter; /* or NULL */
    float weight, call_weight;
    uint8_t reg; /* where it is on entry */
    bool is_clean, is_settled;
} candidate;

typedef struct loop_plan {
    allocator *a;
    ir_block_id header;
    candidate *candidates;
    uint32_t count;
    int excess[CLASS_COUNT]; /* how many more registers it would like than there are */
    register_set fixed;
    float call_weight;
} loop_plan;

static float weigh_uses(allocator *a, machine_value value)
{
    float weight = 0;
    const live_use *use = next_use(a, value);
    unsigned count = 0;
    for (; count < USES_WEIGHED && use->position < a->loop_end; count++, use = &a->uses.items[use->next])
        weight += use->weight;
    arena_spend(a->arena, count);
    /* Among values that the loop does not use, those that are wanted most after it stay. */
    return weight + (use->weight < a->frequency ? use->weight : a->frequency) * LATER_SHARE;
}

static void add_invariant(loop_plan *plan, machine_value value, float scale)
{
    allocator *a = plan->a;
    unsigned reg = a->values[value].reg;
    plan->candidates[plan->count++] = (candidate){
        .value = value,
        .weight = weigh_uses(a, value) * scale,
        .call_weight = plan->call_weight,
        .reg = (uint8_t)reg,
        .is_clean = reg == NO_REGISTER || a->clean & register_bit(reg),
    };
}

/* Measures the loop's blocks. Returns whether it has no inner loop. */
static bool survey(loop_plan *plan)
{
    allocator *a = plan->a;
    const machine_function *function = a->function;
    bool is_innermost = true;
    uint32_t pressure[CLASS_COUNT] = {0};
    for (ir_block_id id = plan->header; id && function->blocks[id].first < a->loop_end;
         id = a->blocks[id].next) {
        const block_state *block = &a->blocks[id];
        arena_spend(a->arena, 2);
        is_innermost &= ir_block_at(function->ir, id)->loop == plan->header;
        if (block->frequency < a->frequency * PRESSURE_SHARE)
            continue;
        plan->fixed |= block->fixed;
        for (unsigned class = 0; class < CLASS_COUNT; class ++)
            if (block->pressure[class] > pressure[class])
                pressure[class] = block->pressure[class];
    }
    plan->excess[CLASS_GENERAL] = (int)pressure[CLASS_GENERAL] - __builtin_popcountll(a->allowed[GRAFT_I32]);
    plan->excess[CLASS_FLOAT] = (int)pressure[CLASS_FLOAT] - __builtin_popcountll(a->allowed[GRAFT_F64]);
    if (a->call_weights)
        plan->call_weight = (float)(a->call_weights[a->loop_end] - a->call_weights[a->loop_start]);
    return is_innermost;
}

static void add_constants(loop_plan *plan)
{
    allocator *a = plan->a;
    uint32_t first = plan->count;
    for (uint32_t i = a->loop_start; i < a->loop_end; i++) {
        const machine_instruction *instruction = &a->function->instructions[i];
        for (uint32_t j = 0; j < instruction->operand_count && instruction->operands[j].role != ROLE_KEEP;
             j++) {
            const machine_operand *operand = &instruction->operands[j];
            /* One that is tied or fixed would be copied, which is no cheaper than making it. */
            if (a->infos[operand->value].kind < VALUE_CONSTANT || operand->reg != NO_REGISTER ||
                (j && operand[-1].role == ROLE_DEF_TIED))
                continue;
            uint32_t known = first;
            while (known < plan->count && plan->candidates[known].value != operand->value)
                known++;
            if (known == plan->count && known - first < MAX_CONSTANTS) {
                add_invariant(plan, operand->value, 0.5f);
                plan->excess[class_of_type(a->infos[operand->value].type)]++;
            }
        }
    }
}

static void gather(loop_plan *plan, const machine_instruction *jump)
{
    allocator *a = plan->a;
    const machine_block *block = &a->function->blocks[plan->header];
    uint32_t room = block->parameter_count + MAX_CONSTANTS;
    const value_set *live = &a->blocks[plan->header].live_in;
    for (uint32_t i = 0; i < live->count; i++)
        room += (uint32_t)__builtin_popcountll(live->words[i].bits);
    plan->candidates = arena_allocate(a->arena, room * sizeof(candidate));
    if (survey(plan))
        add_constants(plan);
    for (uint32_t i = 0; i < live->count; i++)
        for (uint64_t bits = live->words[i].bits; bits; bits &= bits - 1)
            add_invariant(plan, lowest_member(a, live->words[i].index, bits), 1);
    for (uint32_t i = 0; i < block->parameter_count; i++) {
        machine_operand *parameter = &block->parameters[i];
        if (parameter->is_last)
            continue;
        float call_weight = a->values[parameter->value].call_weight;
        /* A parameter in its slot costs a store as well as a load. */
        plan->candidates[plan->count++] = (candidate){
            .value = parameter->value,
            .parameter = parameter,
            .weight = weigh_uses(a, parameter->value) * 2,
            .call_weight = call_weight < plan->call_weight ? call_weight : plan->call_weight,
            .reg = jump->operands[i].reg,
        };
    }
}

static int by_falling_weight(const void *x, const void *y)
{
    const candidate *first = x, *second = y;
    if (first->weight != second->weight)
        return first->weight < second->weight ? 1 : -1;
    return first->value < second->value ? -1 : 1;
}

static bool outlives_calls(const loop_plan *plan, const candidate *entry)
{
    return entry->call_weight > plan->a->frequency * CALL_SHARE;
}

/* Leaves values in their slots: first those that a register would do no good, then the least used until the
 * rest fit. */
static void shed(loop_plan *plan)
{
    allocator *a = plan->a;
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t i = plan->count; i-- > 0;) {
            candidate *entry = &plan->candidates[i];
            int *excess = &plan->excess[class_of_type(a->infos[entry->value].type)];
            bool is_idle = entry->weight < a->frequency / 16,
                 is_stored = entry->reg == NO_REGISTER && !entry->parameter;
            bool goes = pass ? *excess > (is_idle ? -IDLE_MARGIN : 0) &&
                                   (!entry->parameter || entry->weight < a->frequency * 2)
                             : is_idle && (is_stored || outlives_calls(plan, entry));
            if (goes && !entry->is_settled) {
                entry->is_settled = true;
                --*excess;
            }
        }
    }
}

static void settle(loop_plan *plan, candidate *entry, unsigned reg)
{
    allocator *a = plan->a;
    value_state *state = &a->values[entry->value];
    entry->is_settled = true;
    if (reg != entry->reg || entry->parameter)
        a->written |= register_bit(reg);
    occupy(a, reg, entry->value, entry->is_clean);
    a->blocks[plan->header].reserved |= register_bit(reg);
    if (!is_computed(a, entry->value))
        state->defined_at = a->loop_end;
    if (!entry->parameter)
        return;
    entry->parameter->reg = (uint8_t)reg;
    web *web = &a->webs.items[state->web];
    if (state->web) {
        web->reg = (uint8_t)reg;
        web->fixed_until = web->fixed_until > a->loop_end ? web->fixed_until : a->loop_end;
    }
}

/* Settles a group of candidates, the most used first, among some registers: in place where they can stay. */
static void settle_among(loop_plan *plan, bool wants_preserved)
{
    allocator *a = plan->a;
    register_set preserved = a->target->preserved, pool = wants_preserved ? preserved : UINT64_MAX;
    int room[CLASS_COUNT];
    for (unsigned class = 0; class < CLASS_COUNT; class ++)
        room[class] = __builtin_popcountll(pool & a->allowed[class ? GRAFT_F64 : GRAFT_I32] & ~a->occupied) -
                      (wants_preserved ? 0 : FREE_FOR_TEMPORARIES);
    candidate *chosen[REGISTER_COUNT];
    uint32_t count = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        candidate *entry = &plan->candidates[i];
        ir_type type = a->infos[entry->value].type;
        bool fits = wants_preserved ? outlives_calls(plan, entry) && !ir_is_vector(type)
                                    : !outlives_calls(plan, entry) || entry->weight > entry->call_weight;
        if (!entry->is_settled && fits && room[class_of_type(type)]-- > 0)
            chosen[count++] = entry;
    }

    for (unsigned pass = 0; pass < 3; pass++) {
        for (uint32_t i = 0; i < count; i++) {
            candidate *entry = chosen[i];
            register_set free = pool & a->allowed[a->infos[entry->value].type] & ~a->occupied;
            if (entry->is_settled || !free || (pass == 0 && entry->parameter))
                continue;
            if (free & ~plan->fixed)
                free &= ~plan->fixed;
            unsigned hint = pass < 2 ? entry->reg : hinted_register(a, entry->value);
            if (hint != NO_REGISTER && free & register_bit(hint)) {
                settle(plan, entry, hint);
            } else if (pass == 2) {
                register_set cheap = free & ~preserved ? free & ~preserved : free & a->written;
                settle(plan, entry, first_register(cheap ? cheap : free));
            }
        }
    }
}

void plan_loop(allocator *a, ir_block_id header, const machine_instruction *jump)
{
    loop_plan plan = {.a = a, .header = header};
    gather(&plan, jump);
    EACH_REGISTER(a->occupied, reg)
    {
        vacate(a, (unsigned)reg);
    }
    arena_spend(a->arena, 64 * (uint64_t)plan.count);
    qsort(plan.candidates, plan.count, sizeof(candidate), by_falling_weight);
    shed(&plan);
    if (plan.call_weight > a->frequency * CALL_SHARE)
        settle_among(&plan, true);
    settle_among(&plan, false);
    a->reserved = a->blocks[header].reserved;
}
