/* Modules and instances. */
#ifndef WASM_API_MODULES_H
#define WASM_API_MODULES_H

#include "hosts/wasm/api/references.h"
#include "hosts/wasm/vm/instance.h"

/* Makes an item for the embedder as the only one of a small module, so that it is like any other in the
 * store. A function's is an import, which `host` resolves. Returns the item, or NULL with the store's error.
 */
void *api_define(wasm_store_t *store, const wasm_externtype_t *type, const wasm_external *host);

#endif
