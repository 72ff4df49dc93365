/* Calls that cross between C and compiled code. These functions return NULL or false if the plugin cannot
 * make what is asked for. */
#ifndef WASM_RUNTIME_LINKAGE_H
#define WASM_RUNTIME_LINKAGE_H

#include "hosts/wasm/runtime/state.h"

instance_state *linkage_state(wasm_instance *instance);
linkage *linkage_for(adapter *a, wasm_instance *instance, uint32_t type);
linkage *linkage_of(adapter *a, const wasm_function *function);
/* Declares the signature of loops. */
bool linkage_start(adapter *a);
native_entry *linkage_entry(adapter *a, linkage *l);
/* Where the address of its stub is, which is NULL until linkage_stub has made that. */
graft_address *linkage_stub_slot(const linkage *l);
graft_address linkage_stub(adapter *a, linkage *l);
/* Lets compiled code call the function through its `native` slot. */
bool linkage_open(adapter *a, wasm_function *function);
/* Begins any of an instance's code. `instance` may be NULL. */
graft_builder *linkage_builder(const adapter *a, const wasm_instance *instance, const char *name,
                               const graft_signature *signature);
void linkage_release(adapter *a);

#endif
