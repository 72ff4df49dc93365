/* Checks and keeps what a host declares. */
#include "plugin/base/engine.h"

#include <stdio.h>
#include <stdlib.h>

_Thread_local graft_engine *visiting_engine;

enum { MAX_SIGNATURE_TYPES = 4096 };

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

void engine_note_error(graft_engine *engine, graft_error error, const char *message)
{
    engine->last_error = error;
    snprintf(engine->last_message, sizeof engine->last_message, "%s", error ? message : "");
}
void engine_tell_mistake(graft_engine *engine, const char *place)
{
    if (!engine->has_told_mistake)
        fprintf(stderr, "graft: a mistake in the %s adapter, at %s: %s\n", engine->host.name, place,
                engine->last_message);
    engine->has_told_mistake = true;
}

void engine_note_mistake(graft_engine *engine, const char *place, const char *message)
{
    engine_note_error(engine, GRAFT_ERROR_MISUSE, message);
    engine_tell_mistake(engine, place);
}
