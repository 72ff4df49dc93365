/* Merges traces into one profile per function.
 * Keeping facts by function, not by the chain of calls that led there, lets a function that was recorded once
 * be inlined anywhere; the types known at each call still prune what does not apply there. */
#include "plugin/profile/profile.h"
#include "plugin/base/settings.h"
#include "plugin/pool/pool.h"
#include "plugin/profile/slot_types.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_NEW_FUNCTIONS = 48 }; /* in one trace */
enum { OPERANDS_OBSERVED = 3 };

const profile_place *profile_at(const graft_function *function, uint32_t pc)
{
    static const profile_place unseen;
    return function && function->places && pc < function->length ? &function->places[pc] : &unseen;
}

profile_place *profile_edit(graft_function *function, uint32_t pc)
{
    if (!function || pc >= function->length)
        return NULL;
    if (!function->places)
        function->places = function->is_pooled ? pool_allocate(function_engine(function)->pool,
                                                               function->length * sizeof *function->places)
                                               : calloc(function->length, sizeof *function->places);
    return function->places ? &function->places[pc] : NULL;
}

void profile_begin_trace(graft_engine *engine, uint32_t cutoff, uint32_t most_steps)
{
    profiles *all = engine->profiles;
    all->previous = NULL;
    all->steps_to_cutoff = all->cutoff = cutoff;
    all->steps_left = most_steps;
    all->new_functions = 0;
}

bool profile_is_tracing(const graft_engine *engine)
{
    return engine->profiles->steps_to_cutoff && engine->profiles->steps_left;
}

void profile_end_trace(graft_engine *engine)
{
    profile_begin_trace(engine, 0, 0);
}

static void note_news(const graft_function *function, profile_place *place)
{
    profiles *all = function_engine(function)->profiles;
    place->revision++;
    all->steps_to_cutoff = all->cutoff;
}

static void note_edge(profile_place *from, uint32_t to)
{
    if (!from->successor_count)
        from->successor = to;
    from->successor_count += from->successor == to;
}

bool profile_record(graft_function *function, uint32_t pc)
{
    profile_place *place = profile_edit(function, pc);
    if (!place)
        return false;
    profiles *all = function_engine(function)->profiles;
    if (!profile_is_tracing(function_engine(function))) {
        all->previous = NULL;
        return false;
    }
    all->steps_to_cutoff--;
    all->steps_left--;
    if (all->previous == function)
        note_edge(&function->places[all->previous_pc], pc);
    else if (all->previous && function->recorded_length && pc > function->entry_pc)
        function->makes_calls = true;
    /* A dispatcher can lead a trace through thousands of functions, and each costs its host to keep. */
    if (!function->recorded_length && ++all->new_functions == MOST_NEW_FUNCTIONS)
        all->steps_left = 0;
    if (!function->recorded_length || pc < function->entry_pc)
        function->entry_pc = pc;
    all->previous = function;
    all->previous_pc = pc;
    if (!place->count++) {
        function->recorded_length++;
        note_news(function, place);
    }
    statistics_add(&function_engine(function)->counters, COUNT_RECORDED, 1);
    if (settings.dump & DUMP_TRACE) {
        char name[PLACE_NAME_SIZE];
        function_name_place(function, pc, name);
        fprintf(stderr, "; trace %s pc %u\n", name, pc);
    }
    return true;
}

/* Returns its index, or 0 when out of memory. */
static uint32_t new_fact(graft_function *function)
{
    if (function->is_pooled) {
        profile_fact *fact =
            pool_allocate_aligned(function_engine(function)->pool, sizeof *fact, sizeof *fact);
        return fact ? (uint32_t)(fact - function->facts) : 0;
    }
    if (function->fact_count + 1 >= function->fact_capacity) {
        profile_fact *larger = realloc(function->facts, (function->fact_capacity * 2 + 16) * sizeof *larger);
        if (!larger)
            return 0;
        function->facts = larger;
        function->fact_capacity = function->fact_capacity * 2 + 16;
    }
    return ++function->fact_count;
}

/* One fact more than hosts see is kept, to stand for all the rest. */
profile_fact *profile_observe(graft_function *function, uint32_t pc, uint32_t channel, uint64_t value)
{
    profile_place *place = profile_edit(function, pc);
    profile_fact *spare = NULL;
    uint32_t known = 0;
    if (!place)
        return NULL;
    for (uint32_t i = place->facts; i; i = function->facts[i].next) {
        profile_fact *fact = &function->facts[i];
        if (fact->channel == channel && fact->value == value) {
            fact->count++;
            return fact;
        }
        known += fact->channel == channel;
        spare = fact->channel == CHANNEL_FORGOTTEN ? fact : spare;
    }
    uint32_t added = known > GRAFT_FACTS || spare ? 0 : new_fact(function);
    if (known > GRAFT_FACTS || (!spare && !added))
        return NULL;
    uint32_t next = spare ? spare->next : place->facts;
    spare = spare ? spare : &function->facts[added];
    *spare = (profile_fact){value, 1, next, channel, false};
    if (added) /* last, in case the process dies and a pool lives on */
        __atomic_store_n(&place->facts, added, __ATOMIC_RELEASE);
    note_news(function, place);
    return spare;
}

void profile_observe_operands(graft_function *function, uint32_t pc, const void *slots)
{
    const graft_bytecode *bytecode = &function_engine(function)->bytecode;
    const uint32_t *depths = function->flow->depths;
    graft_effect effect = {0};
    bytecode->describe(function_engine(function)->host.user, function->user, pc, &effect);
    for (uint32_t i = 0; i < OPERANDS_OBSERVED; i++) {
        uint32_t slot = depths ? depths[pc] - 1 - i : effect.reads[i].first;
        if ((depths ? i < effect.pops : effect.reads[i].count) && slot < function->slot_count)
            profile_observe(
                function, pc, i,
                slot_type_in_memory(bytecode, (const char *)slots + (size_t)slot * bytecode->slot_size));
    }
}

uint32_t profile_facts(const graft_function *function, uint32_t pc, uint32_t channel,
                       graft_fact facts[GRAFT_FACTS])
{
    graft_fact sorted[GRAFT_FACTS + 1];
    uint32_t count = 0;
    for (uint32_t i = profile_at(function, pc)->facts; i; i = function->facts[i].next) {
        const profile_fact *fact = &function->facts[i];
        if (fact->channel != channel)
            continue;
        uint32_t at = count++;
        for (; at && sorted[at - 1].count <= fact->count; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = (graft_fact){fact->value, fact->count};
    }
    memcpy(facts, sorted, (count < GRAFT_FACTS ? count : GRAFT_FACTS) * sizeof *facts);
    return count;
}
