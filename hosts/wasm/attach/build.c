#include "hosts/wasm/attach/build.h"

#include "hosts/wasm/attach/baseline.h"
#include "hosts/wasm/attach/cache.h"
#include "hosts/wasm/attach/policy.h"
#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/translate.h"

#include <time.h>

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* A function may have thousands of loops, each costly to compile or to fail on. So beyond an allowance, a
 * further one waits while the function's builds have taken a third of the time since the first. */
bool build_is_over_budget(const site *s)
{
    const function_state *state = s->function->data;
    return !s->site && state->building_time > BUILDING_ALLOWANCE &&
           3 * (state->building_time - BUILDING_ALLOWANCE) > now() - state->first_build;
}

static void note_built(site *s, graft_code *code, uint64_t nanoseconds)
{
    ((function_state *)s->function->data)->building_time += nanoseconds;
    linkage_state(s->function->instance)->has_new_code |= code != NULL;
    s->code = code;
}

graft_code *build_site(void *user, void *site_user)
{
    adapter *a = user;
    site *s = site_user;
    wasm_code *code = &s->function->code;
    function_state *state = s->function->data;
    graft_code *cached = s->is_cached ? cache_take(a, s) : NULL;
    if (cached || !site_prepare(s->function))
        return cached;
    uint64_t start = now();
    if (a->last_built && a->last_built != state && a->last_built->sites->function->code.count < KEPT_ANALYSES)
        site_drop_analyses(a->api, a->last_built);
    a->last_built = state;
    site_of(s->function, NULL);
    if (state->counters && a->hot)
        policy_collect_heat(s);
    policy_choose_region(a, s);
    bool has_run = code->instructions->was_reached;
    uint32_t reached = has_run ? flow_find_reached(code, s->first, s->end) : code->count;
    uint32_t gap = has_run ? policy_longest_gap(a, s) : UINT32_MAX;
    if (!s->loop) {
        code->heat = 0;
        if (gap != UINT32_MAX)
            site_allow_rebuilding(a, s);
    }
    s->builds++;
    s->instructions_built += reached;
    a->instructions_built += reached;
    /* Under stress every other build is thrifty, so that both kinds are tested. */
    graft_builder *builder = translate_site(
        a, s, reached, gap, a->is_stressed ? a->builds++ % 2 : !policy_deserves_optimising(a, s, reached));
    bool can_wait = state->stitched && (s->loop || s->idle == state->stitched);
    s->is_compiling = can_wait && a->api->compile_in_background(builder);
    a->sites_compiling += s->is_compiling;
    graft_code *built = builder && !s->is_compiling ? a->api->compile(builder, s) : NULL;
    state->first_build = state->first_build ? state->first_build : start;
    note_built(s, built, now() - start);
    return built;
}

void build_take_compiled(adapter *a)
{
    for (graft_compiled ready; a->sites_compiling && a->api->take_compiled(a->engine, &ready);) {
        site *s = ready.site_user;
        s->is_compiling = false;
        a->sites_compiling--;
        note_built(s, ready.code, ready.microseconds * 1000);
        if (!s->loop)
            policy_forget_heat(s);
        baseline_refuel(s, 0);
    }
}
