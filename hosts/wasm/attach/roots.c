/* Optimised code has the plugin's maps. A frame of stitched code is laid out as the interpreter's, and has
 * its. */
#include "hosts/wasm/attach/roots.h"

#include "hosts/wasm/translate/site.h"

static void mark(void *heap, void *reference)
{
    wasm_mark_if_object(heap, reference);
}

static size_t mark_if_stitched(const adapter *a, graft_native_frame frame)
{
    wasm_value *slots = (wasm_value *)((const char *)frame.sp + GRAFT_STENCIL_SCRATCH);
    void *user = NULL;
    uint32_t position;
    a->api->unwind(a->engine, &frame, &user, &position);
    const site *s = user;
    const function_state *state = s && !s->loop ? s->function->data : NULL;
    /* One from the cache is left unprepared only if it has no references. */
    if (!state || !state->counters || !s->function->code.instructions ||
        position - state->stitched_position >= state->length)
        return 0;
    return wasm_mark_frame(
        &a->store->heap,
        &(wasm_frame){s->function, s->function->code.instructions + (position - state->stitched_position),
                      slots});
}

size_t roots_mark(wasm_tier *tier)
{
    const adapter *a = (adapter *)tier;
    size_t count = 0;
    for (const native_run *run = a->run; run; run = run->outer) {
        graft_native_frame frame = run->innermost;
        do
            count += 2 + mark_if_stitched(a, frame);
        while (a->api->visit_references(a->engine, &frame, mark, &a->store->heap));
        count += run->looping ? wasm_mark_locals(&a->store->heap, run->looping, run->slots) : 0;
    }
    return count;
}
