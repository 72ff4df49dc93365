#include "hosts/wasm/runtime/handover.h"

#include "hosts/wasm/vm/interpret.h"

wasm_value *handover_begin(adapter *a, const wasm_function *function)
{
    a->api->unwind(a->engine, &a->run->innermost, NULL, NULL);
    wasm_check_stack(a->store, a->store->frame->slots, function->code.slot_count);
    return a->store->frame->slots;
}

/* Whether it is the activation that the interpreter handed over at a loop. */
static bool is_resumed_activation(adapter *a, const wasm_function *function)
{
    graft_native_frame caller = a->run->innermost;
    void *calling_site = NULL;
    return a->run->resumed == function && a->api->unwind(a->engine, &caller, &calling_site, NULL) &&
           !calling_site;
}

void handover_finish(adapter *a, wasm_function *function, wasm_instruction *at, graft_native_frame compiled)
{
    wasm_value *slots = a->store->frame->slots;
    if (is_resumed_activation(a, function)) {
        /* It goes back instead, so that exits and entries do not nest. The results leave the frame as it is.
         */
        a->run->resume = at;
        return;
    }
    wasm_call(wasm_resume(function, at, slots), slots);
    if (a->store->exception)
        a->api->unwind_callers(a->engine, &compiled);
}
