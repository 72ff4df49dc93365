#include "hosts/wasm/translate/site.h"

#include "hosts/wasm/translate/profile.h"
#include "hosts/wasm/vm/interpret.h"

bool site_prepare(wasm_function *function)
{
    function_state *state = function->data;
    if (!wasm_function_prepare(function))
        return false;
    if (state && state->profile) {
        profile_add(&function->code, state->profile);
        state->profile = NULL;
    }
    return true;
}

function_state *site_new_state(wasm_function *function, uint32_t length, uint32_t loop_count)
{
    function_state *state = calloc(1, sizeof *state + (loop_count + 1) * sizeof(site));
    if (state) {
        state->length = length;
        state->loop_count = loop_count;
    }
    return function->data = state;
}

site *site_of(wasm_function *function, wasm_instruction *loop)
{
    if (!function->data && !site_new_state(function, function->code.count, function->code.loop_count))
        return NULL;
    site *s = &((function_state *)function->data)->sites[loop ? loop->c + 1 : 0];
    s->function = function;
    s->loop = loop;
    return s;
}

const graft_flow *site_flow(const graft_api *api, wasm_function *function)
{
    function_state *state = site_of(function, NULL) ? function->data : NULL;
    /* Liveness serves exits, the entries of loops and the collector. */
    if (state && !state->flow)
        state->flow = flow_analyse(api, &function->code,
                                   function->code.loop_count || function->code.has_reference_locals ||
                                       function->code.count >= PARTIAL_FUNCTION);
    return state ? state->flow : NULL;
}

uint32_t site_add_frame(site *s, wasm_function *function, uint32_t call_position)
{
    if (!WASM_RESERVE(s->frames, 1) || s->position_count >= INT32_MAX)
        return 0;
    s->frames.items[s->frames.count++] = (inlined_frame){function, s->position_count + 1, call_position};
    uint32_t length = ((const function_state *)function->data)->length;
    s->position_count += length;
    return s->position_count + 1 - length;
}

code_name site_name(const site *s)
{
    code_name name;
    stpcpy(stpcpy(name.text, "wasm:"), wasm_function_name(s->function).text);
    return name;
}

void site_allow_rebuilding(const adapter *a, site *s)
{
    if (!s->is_current)
        s->is_current = a->api->assumption_new(a->engine, "that the code it left out is cold");
}

void site_drop_analyses(const graft_api *api, function_state *state)
{
    api->flow_free(state->flow);
    state->flow = NULL;
}

void site_release_all(const graft_api *api, wasm_function *function)
{
    function_state *state = function->data;
    if (!state)
        return;
    for (uint32_t i = 0; i <= state->loop_count; i++) {
        free(state->sites[i].frames.items);
        free(state->sites[i].exits.items);
    }
    site_drop_analyses(api, state);
    free(state);
}
