/* Traps: leaving the running code, and saying where it was. */
#ifndef WASM_VM_TRAP_H
#define WASM_VM_TRAP_H

#include "hosts/wasm/vm/store.h"

#include <stdio.h>

/* Ends the running wasm_invoke or wasm_instantiate, with a backtrace if the outcome is a trap. */
_Noreturn void wasm_stop(wasm_store *store, wasm_outcome outcome) __attribute__((cold));
_Noreturn void wasm_stop_because(wasm_store *store, wasm_outcome trap, const char *format, ...)
    __attribute__((cold, format(printf, 3, 4)));

static inline void wasm_poll(wasm_store *store)
{
    if (atomic_load_explicit(&store->is_interrupted, memory_order_relaxed))
        wasm_stop(store, WASM_TRAP_INTERRUPT);
}

void wasm_backtrace_add(wasm_backtrace *backtrace, const wasm_function *function, const wasm_instruction *at);
const char *wasm_trap_text(wasm_outcome trap);
void wasm_print_backtrace(FILE *stream, const wasm_backtrace *backtrace);

#endif
