/* A program may load the same text again and again, with eval, as a template or into a new engine for each
 * request, and use each copy just long enough to have it recorded or compiled. Each copy that has not repaid
 * that doubles the next one's first cooldown. Copies are known by their source, name and length; taking one
 * function for another only delays its compiling. */
#include "plugin/tiering/reloads.h"
#include "plugin/profile/profile.h"
#include "plugin/tiering/sites.h"
#include "plugin/tiering/tiering.h"

typedef struct reload {
    uint16_t origin; /* a digest */
    uint16_t penalties;
} reload;

static _Atomic(reload) recent[REMEMBERED_RELOADS];

static uint32_t add_text(uint32_t digest, const char *text)
{
    for (; *text; text++)
        digest = (digest ^ (uint8_t)*text) * 0x01000193u;
    return digest;
}

/* The entry may be another origin's. */
static _Atomic(reload) *entry_for(const graft_function *function, uint16_t *origin)
{
    uint32_t digest = add_text(add_text(function->length, function->source), function->name) * 0x9e3779b1u;
    *origin = (uint16_t)(digest >> 16);
    return &recent[*origin % REMEMBERED_RELOADS];
}

/* Optimised code counts nothing, so all the time since is taken for its own. */
static bool has_repaid(const graft_function *function)
{
    if (function->optimised_at)
        return budget_running_time(function_engine(function)) >=
               function->optimised_at + function->compile_us;
    return function->compile_us && function->baseline_us >= function->compile_us;
}

static bool has_cost_anything(const graft_function *function)
{
    for (const graft_site *site = function->sites; site; site = site->next)
        if (site->traces || function->compile_us)
            return true;
    return false;
}

void reloads_note_release(const graft_function *function)
{
    if (!has_cost_anything(function))
        return;
    unsigned penalties = has_repaid(function) ? 0 : reloads_penalties(function) + 1;
    uint16_t origin;
    _Atomic(reload) *entry = entry_for(function, &origin);
    reload noted = {origin, penalties < TRANSITIONS_PENALTY ? (uint16_t)penalties : TRANSITIONS_PENALTY};
    atomic_store_explicit(entry, noted, memory_order_relaxed);
}

unsigned reloads_penalties(const graft_function *function)
{
    uint16_t origin;
    reload known = atomic_load_explicit(entry_for(function, &origin), memory_order_relaxed);
    return known.origin == origin ? known.penalties : 0;
}
