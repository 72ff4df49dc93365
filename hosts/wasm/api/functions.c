/* Calls from the embedder into a store, and from there to the embedder's functions. */
#include "hosts/wasm/api/modules.h"
#include "hosts/wasm/api/traps.h"
#include "hosts/wasm/api/types.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/trap.h"

typedef struct {
    wasm_func_callback_t plain;
    wasm_func_callback_with_env_t with_environment;
    void *environment;
    void (*finalizer)(void *);
} host_function;

/* Those already in the slots are roots while the later ones are made. */
static bool import_values(wasm_store_t *store, const wasm_value_type *types, const wasm_val_t *values,
                          uint32_t count, wasm_value *slots)
{
    bool fit = true;
    store->inner->first_imported = slots;
    for (uint32_t i = 0; fit && i < count; i++) {
        store->inner->first_free = slots + i;
        fit = api_import_value(store, types[i], &values[i], &slots[i]);
    }
    store->inner->first_imported = NULL;
    return fit;
}

static void call_host(wasm_function *function, wasm_value *slots)
{
    const host_function *host = function->data;
    const wasm_signature *signature = function->signature;
    wasm_store_t *store = function->instance->store->embedder;
    uint32_t count = signature->parameter_count, total = count + signature->result_count;
    wasm_value *first_free = store->inner->first_free;
    wasm_val_t values[total + 1];
    for (uint32_t i = 0; i < total; i++) {
        if (signature->types[i] == TYPE_V128)
            wasm_stop_because(store->inner, WASM_TRAP_HOST, "a wasm_val_t cannot hold a v128");
    }
    for (uint32_t i = 0; i < total; i++)
        api_export_value(store, signature->types[i], i < count ? &slots[i] : &(wasm_value){0}, &values[i]);
    wasm_val_vec_t arguments = {count, values}, results = {signature->result_count, values + count};
    store->inner->first_free = slots;
    wasm_trap_t *trap = host->plain ? host->plain(&arguments, &results)
                                    : host->with_environment(host->environment, &arguments, &results);
    bool fit = trap || import_values(store, signature->types + count, values + count, total - count, slots);
    for (uint32_t i = 0; i < (trap ? count : total); i++)
        wasm_val_delete(&values[i]);
    store->inner->first_free = first_free;
    if (trap)
        api_raise(store, trap);
    if (!fit)
        wasm_stop_because(store->inner, WASM_TRAP_HOST, "among its results, %s", store->error.message);
}

static void free_host(void *item)
{
    host_function *host = item;
    if (host->finalizer)
        host->finalizer(host->environment);
    free(host);
}

static wasm_func_t *new_function(wasm_store_t *store, const wasm_functype_t *type, host_function host)
{
    host_function *kept = malloc(sizeof *kept);
    if (!kept || !api_keep(store, free_host, memcpy(kept, &host, sizeof host)))
        return NULL;
    wasm_external external = {WASM_KIND_FUNCTION, kept, call_host, NULL, NULL};
    return api_handle(store, WASM_EXTERN_FUNC,
                      api_define(store, wasm_functype_as_externtype_const(type), &external));
}

wasm_func_t *wasm_func_new(wasm_store_t *store, const wasm_functype_t *type, wasm_func_callback_t callback)
{
    return new_function(store, type, (host_function){.plain = callback});
}

wasm_func_t *wasm_func_new_with_env(wasm_store_t *store, const wasm_functype_t *type,
                                    wasm_func_callback_with_env_t callback, void *environment,
                                    void (*finalizer)(void *))
{
    return new_function(store, type, (host_function){NULL, callback, environment, finalizer});
}

wasm_functype_t *wasm_func_type(const wasm_func_t *function)
{
    return wasm_externtype_as_functype(wasm_extern_type(wasm_func_as_extern_const(function)));
}

size_t wasm_func_param_arity(const wasm_func_t *function)
{
    return ITEM(wasm_function, function)->signature->parameter_count;
}

size_t wasm_func_result_arity(const wasm_func_t *function)
{
    return ITEM(wasm_function, function)->signature->result_count;
}

typedef struct {
    const wasm_func_t *function;
    const wasm_val_vec_t *arguments;
} call;

static void run_call(void *item, wasm_value *slots)
{
    const call *c = item;
    wasm_store_t *store = HANDLE(c->function)->store;
    wasm_function *function = ITEM(wasm_function, c->function);
    uint32_t count = function->signature->parameter_count;
    wasm_poll(store->inner);
    if (count && !import_values(store, function->signature->types, c->arguments->data, count, slots))
        wasm_stop(store->inner, WASM_REFUSED);
    store->inner->first_free = slots;
    wasm_call(function, slots);
}

static bool check_counts(wasm_store_t *store, const wasm_signature *signature, size_t arguments, size_t room)
{
    if (signature->result_count && memchr(signature->results, TYPE_V128, signature->result_count))
        return api_refuse(store, "a wasm_val_t cannot hold a v128");
    return (arguments == signature->parameter_count && room >= signature->result_count) ||
           api_refuse(store, "the function has %u parameters and %u results, not %zu and %zu",
                      signature->parameter_count, signature->result_count, arguments, room);
}

wasm_trap_t *wasm_func_call(const wasm_func_t *function, const wasm_val_vec_t *arguments,
                            wasm_val_vec_t *results)
{
    wasm_store_t *store = HANDLE(function)->store;
    const wasm_signature *signature = ITEM(wasm_function, function)->signature;
    size_t room = results ? results->size : 0;
    wasm_outcome outcome = check_counts(store, signature, arguments ? arguments->size : 0, room)
                               ? wasm_run_protected(store->inner, run_call, &(call){function, arguments})
                               : WASM_REFUSED;
    for (uint32_t i = 0; outcome == WASM_RETURNED && i < signature->result_count && i < room; i++)
        api_export_value(store, signature->types[signature->parameter_count + i],
                         &store->inner->first_free[i], &results->data[i]);
    return api_trap_for(store, outcome);
}

wasm_trap_t *graft_wasm_func_call_bits(const wasm_func_t *function, graft_wasm_bits *values)
{
    static const graft_wasm_bits null;
    wasm_store_t *store = HANDLE(function)->store;
    const wasm_signature *signature = ITEM(wasm_function, function)->signature;
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        if (signature->parameters[i] == TYPE_REF &&
            (!wasm_has_default(signature->types[i]) || memcmp(&values[i], &null, sizeof(void *)) != 0)) {
            api_refuse(store,
                       "argument %u is a reference, and only null can be passed as bits where it is allowed",
                       i + 1);
            return api_trap_for(store, WASM_REFUSED);
        }
    }
    return api_trap_for(store, wasm_invoke(ITEM(wasm_function, function), values));
}
