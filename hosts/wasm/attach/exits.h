/* The ways out of compiled code other than returning: deoptimising to the interpreter, and traps. */
#ifndef WASM_ATTACH_EXITS_H
#define WASM_ATTACH_EXITS_H

#include "hosts/wasm/runtime/state.h"

/* The exit hook. */
void exits_handle(graft_exit *exit);
/* The backtrace through compiled frames, as wasm_tier.trace. */
void exits_trace(wasm_tier *tier, const wasm_frame *frame, wasm_backtrace *backtrace);

#endif
