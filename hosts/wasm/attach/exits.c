#include "hosts/wasm/attach/exits.h"

#include "hosts/wasm/attach/tier.h"
#include "hosts/wasm/runtime/handover.h"
#include "hosts/wasm/translate/site.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/trap.h"

static const inlined_frame *frame_at(const site *s, uint32_t position)
{
    uint32_t low = 0, high = s->frames.count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(s->frames.items[middle].first_position <= position ? &low : &high) = middle;
    }
    return &s->frames.items[low];
}

static void trace_position(const site *s, uint32_t position, wasm_backtrace *backtrace)
{
    while (position) {
        const inlined_frame *frame = frame_at(s, position);
        if (wasm_function_prepare(frame->function))
            wasm_backtrace_add(backtrace, frame->function,
                               frame->function->code.instructions + (position - frame->first_position));
        position = frame->call_position;
    }
}

void exits_trace(wasm_tier *tier, const wasm_frame *frame, wasm_backtrace *backtrace)
{
    (void)frame;
    adapter *a = (adapter *)tier;
    native_run *run = a->run;
    void *s;
    uint32_t position;
    while (a->api->unwind(a->engine, &run->innermost, &s, &position)) {
        if (s)
            trace_position(s, run->trap_position ? run->trap_position : position, backtrace);
        run->trap_position = 0;
    }
    a->run = run->outer;
}

static void restore_slots(const graft_exit *exit, const uint32_t *slots, wasm_value *frame)
{
    for (uint32_t i = 0; i < exit->value_count; i++)
        memcpy(wasm_slot(frame, slots[i]), &exit->values[i], sizeof(wasm_value));
}

/* The interpreter runs the rest of this one activation, and compiled code returns its results. */
static void finish_activation(adapter *a, graft_exit *exit, site *s, const uint32_t *record)
{
    wasm_function *function = s->function;
    wasm_value *slots = handover_begin(a, function);
    wasm_instruction *resume = function->code.instructions + (*record == START_OF_FUNCTION ? 0 : *record);
    /* The collector would take whatever lies in a dead local for a root. */
    if (*record == START_OF_FUNCTION || function->code.has_reference_locals)
        memset(slots, 0, function->code.local_count * sizeof *slots);
    restore_slots(exit, record + 1, slots);
    handover_finish(a, function, resume, exit->native);
    for (uint32_t i = 0; i < function->signature->result_count; i++)
        memcpy(&exit->results[i], &slots[i], sizeof *slots);
}

void exits_handle(graft_exit *exit)
{
    adapter *a = exit->user;
    site *s = exit->code_user;
    uint32_t detail = (uint32_t)((exit->resume & ~RESUME_IS_TRAP) >> 32);
    a->run->innermost = exit->native;
    if (exit->resume & RESUME_IS_TRAP) {
        a->run->trap_position = (uint32_t)exit->resume;
        wasm_stop(a->store, (wasm_outcome)detail);
    }
    const uint32_t *record = &s->exits.items[detail];
    if (!site_prepare(s->function))
        wasm_stop(a->store, WASM_TRAP_NO_MEMORY);
    if (!(exit->flags & GRAFT_EXPECTED))
        tier_note_exit(a, s, *record);
    if (s->loop) {
        /* The frame is the interpreter's own, so it can go on by itself, and exits do not nest. */
        restore_slots(exit, record + 1, a->run->slots);
        exit->results->i32 = (int32_t)*record + 1;
    } else {
        finish_activation(a, exit, s, record);
    }
}
