/* Calls that cross between C and compiled code. These functions return NULL or false if the plugin cannot
 * make what is asked for. */
#ifndef WASM_RUNTIME_LINKAGE_H
#define WASM_RUNTIME_LINKAGE_H

#include "hosts/wasm/runtime/state.h"

linkage *linkage_for(adapter *a, wasm_instance *instance, uint32_t type);
linkage *linkage_of(adapter *a, const wasm_function *function);
/* Declares the signature of loops. */
bool linkage_start(adapter *a);
native_entry *linkage_entry(adapter *a, linkage *l);
graft_address linkage_stub(adapter *a, linkage *l);
/* Lets compiled code call the function through its `native` slot. */
bool linkage_open(adapter *a, wasm_function *function);
/* Turns the anchor, the arguments and the callee into the native arguments, in place. */
void linkage_pass(const graft_api *api, graft_builder *b, const linkage *l, graft_value *values);
/* A parameter, or after the last the callee. Call it before the function makes any call. */
graft_value linkage_receive(const graft_api *api, graft_builder *b, const linkage *l, uint32_t index);
void linkage_release(adapter *a);

#endif
