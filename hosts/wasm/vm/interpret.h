/* The interpreter, for code that runs under wasm_invoke. */
#ifndef WASM_VM_INTERPRET_H
#define WASM_VM_INTERPRET_H

#include "hosts/wasm/vm/store.h"

/* These two stop at a tail call: they return its callee, with its arguments in `slots`, and otherwise NULL.
 * An exception may be pending afterwards. */
wasm_function *wasm_begin_call(wasm_function *function, wasm_value *slots);
/* Interprets the rest of an activation whose frame is `slots`. */
wasm_function *wasm_resume(wasm_function *function, wasm_instruction *at, wasm_value *slots);

/* Runs a call to its end. NULL is no call. */
static inline void wasm_call(wasm_function *function, wasm_value *slots)
{
    while (function)
        function = wasm_begin_call(function, slots);
}

/* Prepares the function's code if that is still to do. False if there is no memory. */
bool wasm_function_prepare(wasm_function *function);
/* Traps unless there is room for one more frame, and for `count` slots at `slots`. The arguments of any call
 * then fit beyond them. */
void wasm_check_stack(wasm_store *store, const wasm_value *slots, uint32_t count);

#endif
