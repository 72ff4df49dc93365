/* How an activation of compiled code goes on in the interpreter. */
#ifndef WASM_RUNTIME_HANDOVER_H
#define WASM_RUNTIME_HANDOVER_H

#include "hosts/wasm/runtime/state.h"

/* Begins handing over the innermost activation. Returns the interpreter's frame for it, for the caller to
 * fill. */
wasm_value *handover_begin(adapter *a, const wasm_function *function);
/* `compiled` is that activation's native frame. Its code must then return what lies in the first slots. */
void handover_finish(adapter *a, wasm_function *function, wasm_instruction *at, graft_native_frame compiled);

#endif
