/* Runs the core's pipeline, and keeps the code cache. */
#include "plugin/code.h"
#include "core/compile.h"
#include "core/opt/opt.h"
#include "plugin/engine.h"
#include "plugin/exits.h"
#include "plugin/observe/dump.h"
#include "plugin/observe/gdb.h"
#include "plugin/observe/perf.h"
#include "plugin/settings.h"
#include "plugin/sites.h"
#include "plugin/stack_scan.h"
#include "plugin/unwind_tables.h"

#include <stdlib.h>

/* Stacks are scanned once there is a newly retired piece of code for this much of the last scan. */
enum { SCANNED_PER_RETIRED = 32 << 10 };

graft_code *code_new(graft_engine *engine, const char *name)
{
    size_t size = strlen(name) + 1;
    graft_code *code = malloc(sizeof *code + size);
    if (!code)
        return NULL;
    *code =
        (graft_code){.is_valid = 1, .engine = engine, .name = make_printable(memcpy(code + 1, name, size))};
    list_init(&code->link);
    return code;
}

/* How many pieces of code begin above an address. */
static uint32_t rank_of(const graft_engine *engine, uintptr_t address)
{
    uint32_t low = 0, high = engine->code_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)engine->codes[middle]->address > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

graft_code *code_containing(const graft_engine *engine, uintptr_t address)
{
    uint32_t rank = rank_of(engine, address);
    graft_code *code = rank < engine->code_count ? engine->codes[rank] : NULL;
    return code && address - (uintptr_t)code->address < code->info->size ? code : NULL;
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
    graft_engine *engine = code->engine;
    if (code->address) {
        gdb_withdraw(code);
        unwind_tables_withdraw(code);
        timing_collect(code);
        uint32_t rank = rank_of(engine, (uintptr_t)code->address);
        engine->code_count--;
        memmove(&engine->codes[rank], &engine->codes[rank + 1],
                (engine->code_count - rank) * sizeof *engine->codes);
        code_release(&engine->memory, code->address, code->info->size);
    }
    list_remove(&code->link);
    assumptions_forget(code);
    free(code->timed_lines);
    free(code->region);
    free(code->info);
    free(code);
}

void code_free_all(graft_engine *engine)
{
    while (engine->code_count)
        code_free(engine->codes[engine->code_count - 1]);
    free(engine->codes);
    code_memory_free(&engine->memory);
}

void code_retire(graft_code *code)
{
    if (!code || code->is_retired)
        return;
    code->is_retired = true;
    code->retired_at = ++code->engine->clock;
    code->engine->scan_debt -= SCANNED_PER_RETIRED;
    list_append(&code->engine->retired, &code->link);
}

void code_invalidate(graft_code *code, const char *what)
{
    if (!code->is_valid)
        return;
    code->is_valid = 0;
    if (!code->address || code->is_retired)
        return;
    if (code->site)
        site_lose_code(code->site, what);
    exits_call_deopt_hook(code);
}

static void free_retired(graft_engine *engine)
{
    list_link *retired = &engine->retired;
    if (list_is_empty(retired))
        return;
    for (list_link *link = retired->next; link != retired; link = link->next)
        LIST_MEMBER(link, graft_code, link)->is_running = false;
    stack_scan scan = stack_scan_mark_running(engine);
    engine->scan_debt = (int64_t)scan.bytes;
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
        for (uint32_t i = 0; i < engine->code_count; i++)
            if (engine->codes[i]->site && engine->codes[i]->last_entered < oldest)
                oldest = engine->codes[i]->last_entered;
        uint64_t until = oldest + (engine->clock - oldest) * eighth / 8;
        for (uint32_t i = 0; i < engine->code_count && wanted; i++) {
            graft_code *code = engine->codes[i];
            if (!code->site || code->last_entered > until)
                continue;
            wanted -= wanted < code->info->size ? wanted : code->info->size;
            site_lose_code(code->site, "room in the code cache");
            exits_call_deopt_hook(code);
        }
    }
}

static graft_error publish(graft_code *code, const uint8_t *bytes)
{
    graft_engine *engine = code->engine;
    size_t size = code->info->size;
    if (engine->code_count == engine->code_capacity) {
        graft_code **larger = realloc(engine->codes, (engine->code_capacity * 2 + 16) * sizeof *larger);
        if (!larger)
            return GRAFT_ERROR_MEMORY;
        engine->codes = larger;
        engine->code_capacity = engine->code_capacity * 2 + 16;
    }
    if (engine->scan_debt <= 0 || engine->memory.used + size + CODE_ALIGNMENT > engine->memory.limit)
        free_retired(engine);
    void *address;
    graft_error error = code_publish(&engine->memory, bytes, size, &address);
    if (error == GRAFT_ERROR_LIMIT && size <= engine->memory.limit / 2) {
        evict(engine, size + engine->memory.limit / 8);
        free_retired(engine);
        error = code_publish(&engine->memory, bytes, size, &address);
    }
    if (error)
        return error;
    uint32_t rank = rank_of(engine, (uintptr_t)address);
    memmove(&engine->codes[rank + 1], &engine->codes[rank],
            (engine->code_count - rank) * sizeof *engine->codes);
    engine->codes[rank] = code;
    engine->code_count++;
    code->address = address;
    code->last_entered = ++engine->clock;
    uint32_t frame_size = code->info->frame.size + code->info->exit_state_size;
    if (frame_size > engine->largest_frame)
        engine->largest_frame = frame_size;
    return !engine->host.unwinds_through || unwind_tables_register(code) ? GRAFT_OK : GRAFT_ERROR_MEMORY;
}

void code_compile(graft_code *code, ir_function *function)
{
    graft_engine *engine = code->engine;
    compile_options options = {
        .target = &settings.target,
        .disabled_passes = settings.disabled_passes | (code->is_thrifty ? OPT_PEEL | OPT_HOIST : 0) |
                           (code->is_one_pass ? OPT_REPLAY : 0),
        .countdown = settings.public.stress ? (uintptr_t)&engine->stress_countdown : 0,
        .verify = settings.verify,
        .listing = settings.report || (settings.dump & DUMP_ASM),
        .exit_handler = exits_handle,
        .exit_user = code,
    };
    arena *arena = function->arena;
    function->is_disposable = true;
    code->ir_size = function->count;
    dump_before_compiling(function, &options);
    compiled_code compiled = compile(function, &options);
    code->info = code_info_copy(compiled.info);
    graft_error error = code->info ? publish(code, compiled.bytes) : GRAFT_ERROR_MEMORY;
    if (error)
        arena_fail(arena, error, "%s",
                   error == GRAFT_ERROR_LIMIT    ? "the code cache is full"
                   : error == GRAFT_ERROR_SYSTEM ? "the system refuses executable memory"
                                                 : "out of memory");
    statistics_add(&engine->counters, COUNT_REGIONS, 1);
    statistics_add(&engine->counters, COUNT_CODE_BYTES, code->info->size);
    statistics_add(&engine->counters, COUNT_IR_INSTRUCTIONS, code->ir_size);
    dump_published(code, &compiled);
    timing_add_code(code, &compiled);
    perf_announce(code);
    gdb_announce(code);
}
