/* The registry of the host's functions. */
#include "plugin/pool/pool.h"
#include "plugin/profile/flow.h"
#include "plugin/profile/profile.h"

#include <stdio.h>
#include <stdlib.h>

/* An id with this bit is a pooled function's, and the rest is its offset in the pool. */
#define POOLED_ID ((uint64_t)1 << 31)

/* Returns a free index, which is never 0, or 0 when out of memory. */
static uint32_t take_entry(profiles *all)
{
    uint32_t index = all->first_free;
    if (index) {
        all->first_free = all->entries[index].next_free;
        return index;
    }
    if (all->count + 1 >= all->capacity) {
        function_entry *larger = realloc(all->entries, (all->capacity * 2 + 16) * sizeof *larger);
        if (!larger)
            return 0;
        all->entries = larger;
        all->capacity = all->capacity * 2 + 16;
    }
    all->entries[++all->count] = (function_entry){0};
    return all->count;
}

static graft_function *make_function(graft_engine *engine, const graft_function_info *given, bool is_pooled)
{
    graft_function_info info;
    if (!engine || !given)
        return NULL;
    copy_sized(&info, sizeof info, given);
    const char *source = info.source ? info.source : "?", *name = info.name ? info.name : "";
    size_t source_size = strlen(source) + 1, name_size = strlen(name) + 1;
    size_t size = sizeof(graft_function) + source_size + name_size;
    graft_function *function = is_pooled ? pool_allocate(engine->pool, size) : malloc(size);
    if (!function)
        return NULL;
    char *strings = (char *)(function + 1);
    *function = (graft_function){.own_engine = is_pooled && pool_is_shared(engine->pool) ? NULL : engine,
                                 .user = info.user,
                                 .source = make_printable(memcpy(strings, source, source_size)),
                                 .name = make_printable(memcpy(strings + source_size, name, name_size)),
                                 .length = info.length,
                                 .slot_count = info.slot_count,
                                 .is_pooled = is_pooled,
                                 .exists = {.what = "a function that was freed", .is_permanent = is_pooled}};
    list_init(&function->exists.dependents);
    return function;
}

graft_function *function_new(graft_engine *engine, const graft_function_info *given)
{
    graft_function *function = make_function(engine, given, false);
    uint32_t index = function ? take_entry(engine->profiles) : 0;
    if (!index) {
        free(function);
        return NULL;
    }
    function_entry *entry = &engine->profiles->entries[index];
    function->id = (uint64_t)entry->generation << 32 | index;
    return entry->function = function;
}

static graft_flow *pool_flow(pool *shared, const graft_flow *flow, uint32_t length)
{
    uint32_t sets = 1;
    for (uint32_t pc = 0; pc < length; pc++)
        sets = flow->set_of[pc] < sets ? sets : flow->set_of[pc] + 1;
    graft_flow copy = *flow;
    copy.kinds = pool_copy(shared, flow->kinds, length);
    copy.loop_ends = pool_copy(shared, flow->loop_ends, length * sizeof *flow->loop_ends);
    copy.depths = flow->depths ? pool_copy(shared, flow->depths, length * sizeof *flow->depths) : NULL;
    copy.set_of = pool_copy(shared, flow->set_of, length * sizeof *flow->set_of);
    copy.sets = pool_copy(shared, flow->sets, (size_t)sets * flow->words * sizeof *flow->sets);
    return shared->header->is_full ? NULL : pool_copy(shared, &copy, sizeof copy);
}

graft_flow *flow_move_to_pool(graft_engine *engine, graft_flow *flow, uint32_t length)
{
    graft_flow *moved = flow ? pool_flow(engine->pool, flow, length) : NULL;
    flow_free(flow);
    return moved;
}

graft_function *function_new_pooled(graft_engine *engine, const graft_function_info *given)
{
    graft_function *function = make_function(engine, given, true);
    if (!function)
        return NULL;
    function->id = POOLED_ID | (uint64_t)((char *)function - (char *)engine->pool->header);
    function->facts = (profile_fact *)engine->pool->header;
    if (engine->bytecode.describe)
        function->flow = flow_move_to_pool(engine, (graft_flow *)function_flow(function), function->length);
    return function->flow || !engine->bytecode.describe ? function : NULL;
}

void function_free(graft_function *function)
{
    profiles *all = function_engine(function)->profiles;
    uint32_t index = (uint32_t)function->id;
    all->entries[index] = (function_entry){NULL, all->entries[index].generation + 1, all->first_free};
    all->first_free = index;
    if (all->previous == function)
        all->previous = NULL;
    flow_free(function->flow);
    free(function->loops);
    free(function->places);
    free(function->facts);
    free(function);
}

uint64_t function_id(const graft_function *function)
{
    return function ? function->id : 0;
}

void *function_find(graft_engine *engine, uint64_t id)
{
    if (id & POOLED_ID)
        return pool_visited(engine)
                   ? ((graft_function *)((char *)engine->pool->header + (id ^ POOLED_ID)))->user
                   : NULL;
    uint32_t index = (uint32_t)id;
    const graft_function *function =
        index && index <= engine->profiles->count ? engine->profiles->entries[index].function : NULL;
    return function && function->id == id ? function->user : NULL;
}

const graft_flow *function_flow(graft_function *function)
{
    if (!function || function->flow)
        return function ? function->flow : NULL;
    graft_engine *engine = function_engine(function);
    const char *why_not;
    graft_flow_info info = {sizeof info,
                            engine->bytecode.is_stack_machine ? GRAFT_STACK_MACHINE : GRAFT_LIVE_EVERYWHERE,
                            function->length,
                            function->slot_count,
                            engine->bytecode.describe,
                            engine->host.user,
                            function->user};
    if ((function->flow = flow_new(&info, &why_not)))
        function->slot_count = function->flow->slot_count;
    else if (why_not == flow_out_of_memory)
        engine_note_error(engine, GRAFT_ERROR_MEMORY, why_not);
    else
        engine_note_mistake(engine, *function->name ? function->name : function->source, why_not);
    return function->flow;
}

uint32_t function_loop_end(const graft_function *function, uint32_t pc)
{
    const graft_engine *engine = function_engine(function);
    if (engine->bytecode.describe)
        return function->flow ? function->flow->loop_ends[pc] : 0;
    return engine->bytecode.loop_end(engine->host.user, function->user, pc);
}

bool function_is_merged(const graft_function *function, uint32_t pc)
{
    return function->flow && function->flow->kinds[pc] & GRAFT_PC_IS_MERGED;
}

const uint64_t *function_live(const graft_function *function, uint32_t pc)
{
    const graft_engine *engine = function_engine(function);
    const graft_flow *flow = function->flow;
    if (engine->bytecode.live)
        return engine->bytecode.live(engine->host.user, function->user, pc);
    return flow ? flow->sets + (size_t)flow->set_of[pc] * flow->words : NULL;
}

void function_name_place(const graft_function *function, uint32_t pc, char name[PLACE_NAME_SIZE])
{
    const graft_host *host = &function_engine(function)->host;
    size_t length = strlen(function->source), room = PLACE_NAME_SIZE / 2;
    const char *source = function->source + (length > room ? length - room : 0);
    while (length > room && (*source & 0xc0) == 0x80) /* the rest of a UTF-8 character that was cut */
        source++;
    if (host->line)
        snprintf(name, PLACE_NAME_SIZE, "%s:%u", source, host->line(host->user, function->user, pc));
    else
        snprintf(name, PLACE_NAME_SIZE, "%s:%.60s+%u", source, function->name, pc);
}
