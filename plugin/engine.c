/* Makes and frees engines, and checks what a host declares. */
#include "plugin/engine.h"
#include "core/ir/ir.h"
#include "plugin/builder.h"
#include "plugin/code.h"
#include "plugin/exits.h"
#include "plugin/settings.h"
#include "plugin/unwind_tables.h"

#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_STACK_BUDGET = 256 << 10, MAX_SIGNATURE_TYPES = 4096 };

void copy_sized(void *to, size_t size, const void *from)
{
    uint32_t given;
    memcpy(&given, from, sizeof given);
    memcpy(memset(to, 0, size), from, given < size ? given : size);
}

char *make_printable(char *name)
{
    for (char *next = name; *next; next++)
        if ((unsigned char)*next < ' ' || *next == 0x7f)
            *next = '?';
    return name;
}

static bool are_types(const uint8_t *types, uint32_t count, bool is_c)
{
    if (count > MAX_SIGNATURE_TYPES || (count && !types))
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (types[i] < GRAFT_I32 || types[i] > (is_c ? GRAFT_F64 : GRAFT_F64X2))
            return false;
    return true;
}

const char *signature_fault(const graft_signature *signature)
{
    if (!signature || signature->convention > GRAFT_NATIVE)
        return "a signature is missing or has an unknown convention";
    bool is_c = signature->convention == GRAFT_C;
    if (!are_types(signature->parameters, signature->parameter_count, is_c) ||
        !are_types(signature->results, signature->result_count, is_c) ||
        (is_c && signature->result_count > 1))
        return "a signature has types that its convention cannot pass";
    if (signature->pinned > (is_c ? 0 : 2) || signature->pinned > signature->parameter_count)
        return "a signature pins too many parameters";
    for (uint32_t i = 0; i < signature->pinned; i++)
        if (signature->parameters[i] != GRAFT_PTR)
            return "a signature pins a parameter that is no pointer";
    return NULL;
}

/* Points a signature at copies of its types in `space`, and returns what is left of that. */
static uint8_t *keep_types(graft_signature *signature, uint8_t *space)
{
    uint8_t *results = space + signature->parameter_count;
    if (signature->parameter_count)
        memcpy(space, signature->parameters, signature->parameter_count);
    if (signature->result_count)
        memcpy(results, signature->results, signature->result_count);
    signature->parameters = space;
    signature->results = results;
    return results + signature->result_count;
}

graft_helper *engine_add_helper(graft_engine *engine, const graft_helper_info *given)
{
    graft_helper_info info;
    if (!engine || !given)
        return NULL;
    copy_sized(&info, sizeof info, given);
    if (signature_fault(&info.signature))
        return NULL;
    const char *name = info.name ? info.name : "helper";
    size_t name_size = strlen(name) + 1;
    graft_helper *helper =
        malloc(sizeof *helper + info.signature.parameter_count + info.signature.result_count + name_size);
    if (!helper)
        return NULL;
    info.name = memcpy(keep_types(&info.signature, (uint8_t *)(helper + 1)), name, name_size);
    *helper = (graft_helper){info, engine, engine->helpers};
    return engine->helpers = helper;
}

static const char *bytecode_fault(const graft_bytecode *bytecode)
{
    if (!bytecode->begin || !bytecode->translate || !bytecode->loop_end)
        return "the bytecode description lacks begin, translate or loop_end";
    if (bytecode->tag_type < GRAFT_I8 || bytecode->tag_type > GRAFT_I32 || !bytecode->slot_size)
        return "the bytecode description has a bad slot layout";
    if (!bytecode->types || !bytecode->type_count || bytecode->type_count > 256 ||
        bytecode->types[GRAFT_ANY].mask || bytecode->types[GRAFT_ANY].payload_type != GRAFT_I64)
        return "the slot types must begin with one of mask 0 and an i64 payload";
    for (uint32_t i = 0; i < bytecode->type_count; i++)
        if (bytecode->types[i].payload_type > GRAFT_F64 || bytecode->types[i].payload_type == GRAFT_F32)
            return "a slot type's payload must be void, an integer or f64";
    return signature_fault(&bytecode->signature);
}

static const char *adopt_host(graft_engine *engine, const graft_host *host)
{
    copy_sized(&engine->host, sizeof engine->host, host);
    if (!engine->host.stack_budget)
        engine->host.stack_budget = DEFAULT_STACK_BUDGET;
    if (engine->host.unwinds_through && !unwind_tables_are_taken())
        return "errors are C++ exceptions, which cannot pass through compiled code here";
    /* A helper is a place to keep a name and a signature for as long as the engine. */
    graft_helper_info kept = {.size = sizeof kept, .name = engine->host.name ? engine->host.name : "host"};
    if (engine->host.bytecode) {
        copy_sized(&engine->bytecode, sizeof engine->bytecode, engine->host.bytecode);
        if (bytecode_fault(&engine->bytecode))
            return bytecode_fault(&engine->bytecode);
        kept.signature = engine->bytecode.signature;
    }
    const graft_helper *keeper = engine_add_helper(engine, &kept);
    if (!keeper)
        return "out of memory";
    engine->host.name = keeper->info.name;
    engine->bytecode.signature = keeper->info.signature;
    return exits_prepare(engine);
}

void engine_note_error(graft_engine *engine, graft_error error, const char *message)
{
    engine->last_error = error;
    snprintf(engine->last_message, sizeof engine->last_message, "%s", error ? message : "");
}

graft_engine *engine_new(const graft_host *host, const char **why_not)
{
    graft_engine *engine = host ? calloc(1, sizeof *engine) : NULL;
    const char *fault = host ? "out of memory" : "no host was described";
    if (engine) {
        engine->is_enabled = true;
        engine->memory.limit = settings.code_limit;
        list_init(&engine->retired);
        stacks_init(&engine->stacks);
        list_init(&engine->assumptions);
        statistics_attach(&engine->counters);
        fault = adopt_host(engine, host);
    }
    if (why_not)
        *why_not = fault;
    if (fault)
        engine_free(engine);
    else if (settings.report)
        sampler_start(engine, NULL);
    return fault ? NULL : engine;
}

void engine_free(graft_engine *engine)
{
    if (!engine)
        return;
    sampler_stop(engine);
    if (settings.report)
        timing_collect_all(engine);
    engine->deopt_hook.address = NULL;
    profiles_free(engine);
    while (!list_is_empty(&engine->assumptions))
        assumption_free(LIST_MEMBER(engine->assumptions.next, graft_assumption, link));
    code_free_all(engine);
    stacks_free(&engine->stacks);
    statistics_detach(&engine->counters);
    for (graft_helper *helper = engine->helpers, *next; helper; helper = next) {
        next = helper->next;
        free(helper);
    }
    builder_free_spare();
    free(engine);
}
