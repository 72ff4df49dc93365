/* Configurations, engines, stores, and the WASI systems that a store owns. */
#include "hosts/wasm/api/references.h"
#include "hosts/wasm/attach/attach.h"
#include "hosts/wasm/wasi/wasi.h"

#include <errno.h>

struct wasm_config_t {
    wasm_store_limits limits;
};

struct wasm_engine_t {
    wasm_config_t config;
};

wasm_config_t *wasm_config_new(void)
{
    wasm_config_t *config = malloc(sizeof *config);
    if (config)
        config->limits = WASM_NO_LIMITS;
    return config;
}

void wasm_config_delete(wasm_config_t *owned)
{
    free(owned);
}

void graft_wasm_config_set_max_memory(wasm_config_t *config, uint64_t bytes)
{
    config->limits.max_memory = bytes;
}

void graft_wasm_config_set_interruptible(wasm_config_t *config, bool is_interruptible)
{
    config->limits.is_interruptible = is_interruptible;
}

void graft_wasm_config_set_owns_process(wasm_config_t *config, bool owns_process)
{
    config->limits.owns_process = owns_process;
}

wasm_engine_t *wasm_engine_new_with_config(wasm_config_t *config)
{
    return (wasm_engine_t *)config;
}

wasm_engine_t *wasm_engine_new(void)
{
    return wasm_engine_new_with_config(wasm_config_new());
}

void wasm_engine_delete(wasm_engine_t *owned)
{
    free(owned);
}

wasm_store_t *wasm_store_new(wasm_engine_t *engine)
{
    wasm_store_t *store = engine ? calloc(1, sizeof *store) : NULL;
    if (!store || !(store->inner = wasm_store_create(engine->config.limits))) {
        free(store);
        return NULL;
    }
    store->inner->embedder = store;
    store->inner->heap.mark_embedder_roots = api_mark_handles;
    return store;
}

void wasm_store_delete(wasm_store_t *owned)
{
    if (!owned)
        return;
    api_release_handles(owned);
    wasm_adapter_detach(owned->inner);
    wasm_store_destroy(owned->inner);
    for (uint32_t i = owned->cleanups.count; i--;)
        owned->cleanups.items[i].run(owned->cleanups.items[i].item);
    free(owned->cleanups.items);
    free(owned->name);
    free(owned);
}

bool graft_wasm_store_interrupt(wasm_store_t *store)
{
    if (store->inner->limits.is_interruptible)
        wasm_store_interrupt(store->inner);
    return store->inner->limits.is_interruptible;
}

const char *graft_wasm_store_error(const wasm_store_t *store)
{
    return store->error.message;
}

/* The store frees the copy. NULL if there is no memory. */
static char **copy_strings(wasm_store_t *store, const char *const *strings)
{
    size_t count = 0, size = sizeof(char *);
    for (; strings && strings[count]; count++)
        size += sizeof(char *) + strlen(strings[count]) + 1;
    char **copy = calloc(1, size);
    if (!copy || !api_keep(store, free, copy))
        return NULL;
    char *next = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++)
        next = stpcpy(copy[i] = next, strings[i]) + 1;
    return copy;
}

static void free_system(void *system)
{
    wasi_free(system);
}

graft_wasi *graft_wasi_new(wasm_store_t *store, const char *const *arguments, const char *const *environment)
{
    char **own_arguments = copy_strings(store, arguments),
         **own_environment = copy_strings(store, environment);
    wasi_system *system = own_arguments && own_environment ? wasi_new(own_arguments, own_environment) : NULL;
    return system && api_keep(store, free_system, system) ? (graft_wasi *)system : NULL;
}

bool graft_wasi_grant_folder(graft_wasi *wasi, const char *host_path, const char *guest_name,
                             bool is_read_only)
{
    return wasi_grant_folder((wasi_system *)wasi, host_path, guest_name, is_read_only);
}
