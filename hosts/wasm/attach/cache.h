/* Keeps what was validated and compiled for later runs, in the plugin's cache. */
#ifndef WASM_ATTACH_CACHE_H
#define WASM_ATTACH_CACHE_H

#include "hosts/wasm/translate/site.h"

wasm_module *cache_load_module(const graft_api *api, const uint8_t *bytes, size_t size, wasm_error *error);

/* These set site.is_cached: at a function's first call, and when the interpreter first comes to a loop. The
 * first says whether there is stitched code to take. */
bool cache_recall(adapter *a, wasm_function *function);
void cache_recall_loop(const adapter *a, site *s);
/* For a site that is_cached. NULL on failure. */
graft_code *cache_take(const adapter *a, site *s);
/* Likewise. `ticks` receives each site's baseline_ticks at the end of the earlier run. */
graft_code *cache_take_stitched(const adapter *a, wasm_function *function, const uint32_t **ticks);

/* While the engine is still there. */
void cache_save(adapter *a, wasm_instance *instance);

#endif
