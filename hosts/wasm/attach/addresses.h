/* Names for the addresses in an instance's code, which mean the same for any instance of its module. */
#ifndef WASM_ATTACH_ADDRESSES_H
#define WASM_ATTACH_ADDRESSES_H

#include "hosts/wasm/runtime/state.h"

/* The two callbacks of graft_cache_info, whose user is the instance. Naming needs addresses_list first. */
bool addresses_name(void *user, const void *address, uint64_t *name);
const void *addresses_find(void *user, uint64_t name);

/* False if there is no memory. The list is instance_state.extents, for the caller to free. */
bool addresses_list(wasm_instance *instance);

#endif
