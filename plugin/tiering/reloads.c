/* A program may load the same text again and again, with eval or as a template, and use each copy just long
 * enough to have it compiled. Each copy that has not repaid that doubles the next one's first cooldown.
 * Copies are known by their source, name and length; taking one function for another only delays its
 * compiling. */
#include "plugin/tiering/reloads.h"
#include "plugin/profile/profile.h"
#include "plugin/tiering/tiering.h"

static uint32_t add_text(uint32_t digest, const char *text)
{
    for (; *text; text++)
        digest = (digest ^ (uint8_t)*text) * 0x01000193u;
    return digest;
}

/* The entry may be another origin's. */
static reload *entry_for(const graft_function *function, uint16_t *origin)
{
    uint32_t digest = add_text(add_text(function->length, function->source), function->name) * 0x9e3779b1u;
    *origin = (uint16_t)(digest >> 16);
    return &function_engine(function)->tiering->reloads.recent[*origin % REMEMBERED_RELOADS];
}

void reloads_note_release(const graft_function *function)
{
    if (!function->compile_us)
        return;
    uint16_t origin;
    reload *entry = entry_for(function, &origin);
    unsigned penalties = entry->origin == origin ? entry->penalties : 0;
    if (function->was_optimised || function->baseline_us >= function->compile_us)
        penalties = 0;
    else if (penalties < TRANSITIONS_PENALTY)
        penalties++;
    *entry = (reload){origin, (uint8_t)penalties};
}

unsigned reloads_penalties(const graft_function *function)
{
    uint16_t origin;
    const reload *entry = entry_for(function, &origin);
    return entry->origin == origin ? entry->penalties : 0;
}
