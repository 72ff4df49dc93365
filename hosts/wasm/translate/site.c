#include "hosts/wasm/translate/site.h"

site *site_of(wasm_function *function, wasm_instruction *loop)
{
    if (!function->data)
        function->data = calloc(1, sizeof(function_state) + (function->code.loop_count + 1) * sizeof(site));
    if (!function->data)
        return NULL;
    site *s = &((function_state *)function->data)->sites[loop ? loop->c + 1 : 0];
    s->function = function;
    s->loop = loop;
    return s;
}

const graft_flow *site_flow(const graft_api *api, wasm_function *function)
{
    function_state *state = site_of(function, NULL) ? function->data : NULL;
    /* Liveness serves exits and the entries of loops, and a small function without loops has neither. */
    if (state && !state->flow)
        state->flow = flow_analyse(api, &function->code,
                                   function->code.loop_count || function->code.count >= PARTIAL_FUNCTION);
    return state ? state->flow : NULL;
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
    for (uint32_t i = 0; i <= function->code.loop_count; i++) {
        free(state->sites[i].frames.items);
        free(state->sites[i].exits.items);
    }
    site_drop_analyses(api, state);
    free(state);
}
