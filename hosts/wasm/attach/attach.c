/* Loads the plugin, and makes and frees a store's engine. */
#include "hosts/wasm/attach/attach.h"

#include "graft_loader.h"
#include "hosts/wasm/attach/build.h"
#include "hosts/wasm/attach/cache.h"
#include "hosts/wasm/attach/exits.h"
#include "hosts/wasm/attach/faults.h"
#include "hosts/wasm/attach/roots.h"
#include "hosts/wasm/attach/tier.h"
#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/stencils.h"

static const graft_api *loaded;

static void load_once(void)
{
    loaded = graft_load();
}

static const graft_api *plugin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    return loaded;
}

wasm_module *wasm_adapter_load_module(const uint8_t *bytes, size_t size, wasm_error *error)
{
    return plugin() ? cache_load_module(plugin(), bytes, size, error) : wasm_module_load(bytes, size, error);
}

void wasm_adapter_attach(wasm_store *store, const char *source)
{
    const graft_api *api = plugin();
    adapter *a = api ? malloc(sizeof *a) : NULL;
    if (!a)
        return;
    const graft_settings *settings = api->settings();
    *a = (adapter){.tier = {tier_run_call, tier_run_loop, exits_trace, roots_mark},
                   .api = api,
                   .store = store,
                   .source = source,
                   .hot = settings->hot,
                   .tiers = settings->tiers,
                   .look = &tier_look,
                   .is_stressed = settings->stress};
    const graft_helper_info exit_hook = {.size = sizeof exit_hook,
                                         .address = (graft_address)exits_handle,
                                         .signature = {GRAFT_C, 0, 1, 0, (uint8_t[]){GRAFT_PTR}, NULL}};
    const graft_host host = {.size = sizeof host,
                             .stack_budget = UINT32_MAX,
                             .name = "wasm",
                             .user = a,
                             .exit_hook = &exit_hook,
                             .build = build_site,
                             .owns_stack = 1,
                             .owns_process = store->limits.owns_process};
    const char *why_not = "out of memory";
    a->engine = api->engine_new(&host, &why_not);
    if (a->engine && linkage_start(a) && faults_catch()) {
        store->tier = &a->tier;
        return;
    }
    graft_say_why_interpreted(why_not);
    if (a->engine)
        api->engine_free(a->engine);
    free(a);
}

void wasm_adapter_detach(wasm_store *store)
{
    adapter *a = store ? (adapter *)store->tier : NULL;
    if (!a)
        return;
    for (wasm_instance *instance = store->instances; instance; instance = instance->next) {
        cache_save(a, instance);
        stencils_release(a, instance->tier_data);
    }
    a->api->engine_free(a->engine);
    for (wasm_instance *instance = store->instances; instance; instance = instance->next)
        for (uint32_t i = instance->module->imported[WASM_KIND_FUNCTION];
             i < instance->module->counts[WASM_KIND_FUNCTION]; i++)
            site_release_all(a->api, instance->functions[i]);
    linkage_release(a);
    free(a);
    store->tier = NULL;
}

bool wasm_adapter_compile(wasm_function *function)
{
    adapter *a = (adapter *)function->instance->store->tier;
    return a && tier_compile(a, function);
}
