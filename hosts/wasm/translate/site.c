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

const uint32_t *site_loop_ends(wasm_function *function)
{
    if (!site_of(function, NULL))
        return NULL;
    function_state *state = function->data;
    if (!state->loop_ends)
        state->loop_ends = flow_find_loops(&function->code);
    return state->loop_ends;
}

void site_drop_analyses(function_state *state)
{
    free(state->loop_ends);
    flow_free_liveness(&state->liveness);
    state->loop_ends = NULL;
    state->liveness = (flow_liveness){0};
}

void site_release_all(wasm_function *function)
{
    function_state *state = function->data;
    if (!state)
        return;
    for (uint32_t i = 0; i <= function->code.loop_count; i++) {
        free(state->sites[i].frames.items);
        free(state->sites[i].exits.items);
    }
    site_drop_analyses(state);
    free(state);
}
