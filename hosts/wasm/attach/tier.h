/* Changes of tier, as the interpreter (wasm_tier) and compiled code ask for them. */
#ifndef WASM_ATTACH_TIER_H
#define WASM_ATTACH_TIER_H

#include "hosts/wasm/translate/site.h"

bool tier_run_call(wasm_tier *tier, wasm_function *function, wasm_value *slots);
wasm_instruction *tier_run_loop(wasm_tier *tier, wasm_function *function, wasm_instruction *loop,
                                wasm_value *slots);

/* For stitched code whose fuel has run out, or that finds the C stack low: (instance, function, the index of
 * the loop or -1, frame). Gives 1 if the activation has been run to its end. */
extern const graft_helper_row tier_look;

/* The site's code has come to an instruction that it left out. */
void tier_note_exit(adapter *a, site *s, uint32_t index);

/* Compiles a function now, however cold, for the highest tier allowed. The baseline tier may leave it out. */
bool tier_compile(adapter *a, wasm_function *function);

#endif
