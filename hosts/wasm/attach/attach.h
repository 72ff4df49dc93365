/* Gives a store a tier that compiles through the Graft plugin. */
#ifndef WASM_ATTACH_ATTACH_H
#define WASM_ATTACH_ATTACH_H

#include "hosts/wasm/vm/store.h"

/* As wasm_module_load, for a module whose compiled code may be kept between runs. */
wasm_module *wasm_adapter_load_module(const uint8_t *bytes, size_t size, wasm_error *error);

/* Call before anything runs. If there is no plugin to be had, the store goes on interpreting.
 * `source` names the program in reports, and must last until the adapter is detached. */
void wasm_adapter_attach(wasm_store *store, const char *source);

/* Compiles a function that has a body now, without running it. False if that cannot be done. */
bool wasm_adapter_compile(wasm_function *function);

/* Call before the store is freed. The store may be NULL, or have no adapter. */
void wasm_adapter_detach(wasm_store *store);

#endif
