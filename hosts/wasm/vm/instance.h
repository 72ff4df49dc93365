/* Makes instances of modules within a store. */
#ifndef WASM_VM_INSTANCE_H
#define WASM_VM_INSTANCE_H

#include "hosts/wasm/vm/store.h"

/* What an import is given: a host function, or an item of another instance. */
typedef struct {
    wasm_kind kind;
    void *item; /* a wasm_function, wasm_table, wasm_memory, wasm_global or wasm_tag; for a host function, its
                   data */
    wasm_host_call *host;
    const char *parameters, *results; /* of a host function: i for i32, l for i64; NULL for any */
} wasm_external;

/* False if there is no such item. */
typedef bool wasm_resolver(void *context, const wasm_import *import, wasm_external *external);

/* Resolves a function, and nothing else, to one that traps. */
bool wasm_resolve_to_trap(const wasm_import *import, wasm_external *external);

/* Links a module, fills its tables and memory, and runs its start function. The module must outlive the
 * store, whatever the outcome. */
wasm_outcome wasm_instantiate(wasm_store *store, const wasm_module *module, wasm_resolver *resolve,
                              void *context, wasm_instance **instance, wasm_error *error);
bool wasm_instance_export(wasm_instance *instance, wasm_bytes name, wasm_external *external);

void wasm_instance_free(wasm_instance *instance);

#endif
