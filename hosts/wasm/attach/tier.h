/* The tiering policy, as the interpreter (wasm_tier) and the plugin (graft_host.build) call it. */
#ifndef WASM_ATTACH_TIER_H
#define WASM_ATTACH_TIER_H

#include "hosts/wasm/translate/site.h"

bool tier_run_call(wasm_tier *tier, wasm_function *function, wasm_value *slots);
wasm_instruction *tier_run_loop(wasm_tier *tier, wasm_function *function, wasm_instruction *loop,
                                wasm_value *slots);
graft_code *tier_build(void *user, void *site_user);

/* The site's code has come to an instruction that it left out. */
void tier_note_exit(adapter *a, site *s, uint32_t index);

/* Compiles a function now, however cold. */
bool tier_compile(adapter *a, wasm_function *function);

#endif
