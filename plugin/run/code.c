/* The code cache. */
#include "plugin/run/code.h"
#include "plugin/base/engine.h"
#include "plugin/pool/pool.h"
#include "plugin/run/exits.h"
#include "plugin/run/objects.h"
#include "plugin/run/shared_code.h"
#include "plugin/run/stack_scan.h"
#include "plugin/run/unwind_tables.h"

#include <stdlib.h>

/* Stacks are scanned once there is a newly retired piece of code for this much of the last scan. */
enum { SCANNED_PER_RETIRED = 32 << 10 };

graft_code *code_new(graft_engine *engine, const char *name)
{
    size_t size = strlen(name) + 1;
    bool is_pooled = engine->pool && engine->pool->is_building,
         is_shared = is_pooled && pool_is_shared(engine->pool);
    graft_code *code =
        is_shared ? pool_allocate(engine->pool, sizeof *code + size) : malloc(sizeof *code + size);
    if (!code)
        return NULL;
    *code = (graft_code){.is_valid = 1,
                         .is_pooled = is_pooled,
                         .is_shared = is_shared,
                         .own_engine = is_shared ? NULL : engine,
                         .name = make_printable(memcpy(code + 1, name, size))};
    list_init(&code->link);
    return code;
}

void *code_allocate_table(graft_code *code, size_t size)
{
    return code->is_shared ? pool_allocate(code_engine(code)->pool, size) : malloc(size);
}

/* How many pieces of code begin above an address. */
static uint32_t rank_of(const graft_engine *engine, uintptr_t address)
{
    uint32_t low = 0, high = engine->cache->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)engine->cache->codes[middle]->address > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Few of the words on a stack are anywhere near code. */
static bool may_be_in_cache(const code_cache *cache, uintptr_t address)
{
    if (!cache->count)
        return false;
    uintptr_t lowest = (uintptr_t)cache->codes[cache->count - 1]->address;
    return address - lowest < (uintptr_t)cache->codes[0]->address + cache->codes[0]->info->size - lowest;
}

graft_code *code_containing(const graft_engine *engine, uintptr_t address)
{
    uint32_t rank = may_be_in_cache(engine->cache, address) ? rank_of(engine, address) : UINT32_MAX;
    graft_code *code = rank < engine->cache->count ? engine->cache->codes[rank] : NULL;
    return code && address - (uintptr_t)code->address < code->info->size
               ? code
               : shared_code_containing(engine, address);
}

bool code_unwind_frame(graft_engine *engine, graft_native_frame *frame, void **code_user, uint32_t *position)
{
    uintptr_t inside = (uintptr_t)frame->pc - 1;
    const graft_code *code = code_containing(engine, inside);
    if (!code)
        return false;
    if (code_user)
        *code_user = code->user;
    if (position)
        *position = code_position_at(code->info, (uint32_t)(inside - (uintptr_t)code->address));
    code_unwind(code->info, &frame->pc, &frame->sp);
    return true;
}

void code_free(graft_code *code)
{
    graft_engine *engine = code_engine(code);
    if (code->is_shared)
        return;
    if (code->address) {
        engine->events.code_withdrawn(code);
        unwind_tables_withdraw(code);
        uint32_t rank = rank_of(engine, (uintptr_t)code->address);
        engine->cache->count--;
        memmove(&engine->cache->codes[rank], &engine->cache->codes[rank + 1],
                (engine->cache->count - rank) * sizeof *engine->cache->codes);
        if (engine->cache->memory.used)
            code_release(&engine->cache->memory, code->address, code->info->size);
    }
    list_remove(&code->link);
    assumptions_forget(code);
    objects_drop(code);
    free(code->region);
    free(code->info);
    free(code);
}

void code_free_all(graft_engine *engine)
{
    code_memory_free(&engine->cache->memory); /* in one step, not piece by piece */
    while (engine->cache->count)
        code_free(engine->cache->codes[engine->cache->count - 1]);
    free(engine->cache->codes);
}

void code_retire(graft_code *code)
{
    if (!code || code->is_retired)
        return;
    code->is_retired = true;
    if (code->is_shared)
        return;
    code->retired_at = ++code_engine(code)->clock;
    code_engine(code)->cache->unpaid_scan -= SCANNED_PER_RETIRED;
    list_append(&code_engine(code)->cache->retired, &code->link);
}

void code_retire_pooled(graft_engine *engine)
{
    for (uint32_t i = 0; i < engine->cache->count; i++) {
        graft_code *code = engine->cache->codes[i];
        if (code->is_pooled && code->site)
            engine->events.site_lost_code(code->site, "a pool that was emptied");
    }
}

void code_invalidate(graft_code *code, const char *what)
{
    if (!code->is_valid)
        return;
    code->is_valid = 0;
    if (!code->address || code->is_retired)
        return;
    if (code->site)
        code_engine(code)->events.site_lost_code(code->site, what);
    exits_call_deopt_hook(code);
}

static void free_retired(graft_engine *engine)
{
    list_link *retired = &engine->cache->retired;
    if (list_is_empty(retired))
        return;
    for (list_link *link = retired->next; link != retired; link = link->next)
        LIST_MEMBER(link, graft_code, link)->is_running = false;
    stack_scan scan = stack_scan_mark_running(engine);
    engine->cache->unpaid_scan = (int64_t)scan.bytes;
    for (list_link *link = retired->next, *next; link != retired; link = next) {
        graft_code *code = LIST_MEMBER(link, graft_code, link);
        next = link->next;
        if (!code->is_running && code->retired_at <= scan.unknown_after)
            code_free(code);
    }
}

/* Takes the code from the sites entered longest ago, until `wanted` bytes are retired or none is left. */
static void evict(graft_engine *engine, size_t wanted)
{
    for (int eighth = 1; eighth <= 8 && wanted; eighth++) {
        uint64_t oldest = engine->clock;
        for (uint32_t i = 0; i < engine->cache->count; i++)
            if (engine->cache->codes[i]->site && engine->cache->codes[i]->last_entered < oldest)
                oldest = engine->cache->codes[i]->last_entered;
        uint64_t until = oldest + (engine->clock - oldest) * eighth / 8;
        for (uint32_t i = 0; i < engine->cache->count && wanted; i++) {
            graft_code *code = engine->cache->codes[i];
            if (!code->site || code->last_entered > until)
                continue;
            wanted -= wanted < code->info->size ? wanted : code->info->size;
            engine->events.site_lost_code(code->site, "room in the code cache");
            exits_call_deopt_hook(code);
        }
    }
}

/* Unless this sets code->address, the caller still owns that memory. */
static graft_error place(graft_code *code, void *address)
{
    graft_engine *engine = code_engine(code);
    if (engine->cache->count == engine->cache->capacity) {
        graft_code **larger =
            realloc(engine->cache->codes, (engine->cache->capacity * 2 + 16) * sizeof *larger);
        if (!larger)
            return GRAFT_ERROR_MEMORY;
        engine->cache->codes = larger;
        engine->cache->capacity = engine->cache->capacity * 2 + 16;
    }
    uint32_t rank = rank_of(engine, (uintptr_t)address);
    memmove(&engine->cache->codes[rank + 1], &engine->cache->codes[rank],
            (engine->cache->count - rank) * sizeof *engine->cache->codes);
    engine->cache->codes[rank] = code;
    engine->cache->count++;
    code->address = address;
    code->last_entered = ++engine->clock;
    uint32_t frame_size = code->info->frame.size + code->info->exit_state_size;
    if (frame_size > engine->cache->largest_frame)
        engine->cache->largest_frame = frame_size;
    return !engine->host.unwinds_through || unwind_tables_register(code) ? GRAFT_OK : GRAFT_ERROR_MEMORY;
}

static graft_error publish(graft_code *code, const compiled_code *compiled)
{
    graft_engine *engine = code_engine(code);
    size_t size = code->info->size;
    if (engine->cache->unpaid_scan <= 0 ||
        engine->cache->memory.used + size + CODE_ALIGNMENT > engine->cache->memory.limit)
        free_retired(engine);
    void *address;
    graft_error error = code_publish_compiled(&engine->cache->memory, compiled, &address);
    if (error == GRAFT_ERROR_LIMIT && size <= engine->cache->memory.limit / 2) {
        evict(engine, size + engine->cache->memory.limit / 8);
        free_retired(engine);
        error = code_publish_compiled(&engine->cache->memory, compiled, &address);
    }
    if (error)
        return error;
    error = place(code, address);
    if (!code->address)
        code_release(&engine->cache->memory, address, size);
    return error;
}

graft_error code_publish_bytes(graft_code *code, const uint8_t *bytes)
{
    return publish(code, &(compiled_code){.bytes = bytes, .info = code->info});
}

graft_error code_install(graft_code *code, const compiled_code *compiled)
{
    if (code->is_shared)
        return shared_code_install(code, compiled);
    code->info = code_info_copy(compiled->info);
    return code->info ? publish(code, compiled) : GRAFT_ERROR_MEMORY;
}
