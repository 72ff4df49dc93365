/* Turns the ways in which a run can end into the API's traps, and back. */
#ifndef WASM_API_TRAPS_H
#define WASM_API_TRAPS_H

#include "hosts/wasm/api/references.h"

/* NULL for WASM_RETURNED, and never otherwise. A refusal takes the store's error. */
wasm_trap_t *api_trap_for(wasm_store_t *store, wasm_outcome outcome);
/* Ends the innermost invocation with a host function's trap, which it takes over. */
_Noreturn void api_raise(wasm_store_t *store, wasm_trap_t *trap);

#endif
