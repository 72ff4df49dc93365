/* The entries through which the interpreter calls compiled code, and the stubs that take native calls to
 * whatever is not compiled. */
#include "hosts/wasm/runtime/linkage.h"

#include "hosts/wasm/runtime/helpers.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/trap.h"

/* A stub's callee comes from a table unchecked, so that call_indirect needs no slow path of its own. */
static void call_out(const linkage *l, wasm_function *callee, wasm_value *slots)
{
    wasm_store *store = l->instance->store;
    NOTE_CALLER(l->instance);
    if (callee->signature != l->signature && !wasm_same_signature(callee->signature, l->signature))
        wasm_stop(store, WASM_TRAP_SIGNATURE);
    if (!callee->native_key && callee->signature == l->signature)
        linkage_open((adapter *)store->tier, callee);
    wasm_call(callee, slots);
}

static graft_helper *declare_callee(adapter *a, const linkage *l)
{
    return helpers_declare(
        a, (graft_helper_info){.size = sizeof(graft_helper_info), .name = "function", .signature = l->native},
        GRAFT_ALIAS_ALL);
}

bool linkage_start(adapter *a)
{
    /* A loop's code takes the frame, and returns 0 or the index of the instruction to go on at, plus 1. */
    static const uint8_t loop_parameters[] = {GRAFT_PTR, GRAFT_PTR}, loop_results[] = {GRAFT_I32};
    a->loops.native = (graft_signature){GRAFT_NATIVE, 1, 2, 1, loop_parameters, loop_results};
    a->loops.callee = declare_callee(a, &a->loops);
    a->call_out = helpers_declare(
        a, (graft_helper_info){C_FUNCTION(call_out, GRAFT_VOID, GRAFT_PTR, GRAFT_PTR, GRAFT_PTR)},
        GRAFT_ALIAS_ALL);
    return a->loops.callee && a->call_out;
}

static bool describe(linkage *l, const wasm_signature *signature)
{
    uint32_t parameters = signature->parameter_count + 2;
    uint8_t *types = malloc(parameters + signature->result_count);
    if (!types)
        return false;
    types[0] = types[parameters - 1] = GRAFT_PTR;
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        types[i + 1] = graft_type_of(signature->parameters[i]);
    for (uint32_t i = 0; i < signature->result_count; i++)
        types[parameters + i] = graft_type_of(signature->results[i]);
    l->signature = signature;
    l->native =
        (graft_signature){GRAFT_NATIVE, 1, parameters, signature->result_count, types, types + parameters};
    return true;
}

linkage *linkage_for(adapter *a, wasm_instance *instance, uint32_t signature)
{
    if (!instance->tier_data)
        instance->tier_data = calloc(instance->module->signature_count, sizeof(linkage));
    if (!instance->tier_data)
        return NULL;
    instance->native_limit = a->native_limit;
    linkage *l = (linkage *)instance->tier_data + signature;
    l->instance = instance;
    if (!l->callee && (l->signature || describe(l, &instance->module->signatures[signature])))
        l->callee = declare_callee(a, l);
    return l->callee ? l : NULL;
}

linkage *linkage_of(adapter *a, const wasm_function *function)
{
    return linkage_for(a, function->instance, function->key - function->instance->first_key);
}

static graft_address finish(const graft_api *api, graft_builder *b, const graft_value *results)
{
    api->ret(b, results);
    graft_code *code = api->compile(b, NULL);
    return code ? api->code_address(code) : NULL;
}

static void load_slots(const graft_api *api, graft_builder *b, graft_value slots, const uint8_t *types,
                       uint32_t count, graft_value *values)
{
    for (uint32_t i = 0; i < count; i++)
        values[i] = api->load(b, types[i], slots, (int32_t)(i * sizeof(wasm_value)), ALIAS_SLOTS, 0);
}

static void store_slots(const graft_api *api, graft_builder *b, graft_value slots, uint32_t count,
                        const graft_value *values)
{
    for (uint32_t i = 0; i < count; i++)
        api->store(b, slots, (int32_t)(i * sizeof(wasm_value)), values[i], ALIAS_SLOTS, 0);
}

static graft_address compile_entry(adapter *a, const linkage *l)
{
    static const uint8_t words[] = {GRAFT_PTR, GRAFT_PTR, GRAFT_PTR, GRAFT_PTR};
    const graft_api *api = a->api;
    graft_builder *b =
        api->builder_new(a->engine, "wasm entry", &(graft_signature){GRAFT_C, 0, 4, 0, words, NULL});
    if (!b)
        return NULL;
    graft_value arguments[WASM_MAX_ARITY + 2], results[WASM_MAX_ARITY], slots = api->parameter(b, 2);
    uint32_t count = l->native.parameter_count - 2;
    arguments[0] = api->parameter(b, 1);
    load_slots(api, b, slots, l->native.parameters + 1, count, arguments + 1);
    arguments[count + 1] = api->parameter(b, 3);
    api->call(b, l->callee, api->parameter(b, 0), arguments, results);
    store_slots(api, b, slots, l->native.result_count, results);
    return finish(api, b, NULL);
}

native_entry *linkage_entry(adapter *a, linkage *l)
{
    if (!l->entry)
        l->entry = compile_entry(a, l);
    return (native_entry *)l->entry;
}

static graft_address compile_stub(adapter *a, const linkage *l)
{
    const graft_api *api = a->api;
    graft_builder *b = api->builder_new(a->engine, "wasm stub", &l->native);
    if (!b)
        return NULL;
    graft_value values[WASM_MAX_ARITY];
    uint32_t count = l->signature->parameter_count;
    for (uint32_t i = 0; i < count; i++)
        values[i] = api->parameter(b, i + 1);
    graft_value frame = api->load(b, GRAFT_PTR, api->pointer(b, &a->store->frame), 0, ALIAS_SLOTS, 0);
    graft_value slots = api->load(b, GRAFT_PTR, frame, offsetof(wasm_frame, slots), ALIAS_SLOTS, 0);
    store_slots(api, b, slots, count, values);
    api->call(b, a->call_out, 0, (graft_value[]){api->pointer(b, l), api->parameter(b, count + 1), slots},
              NULL);
    load_slots(api, b, slots, l->native.results, l->native.result_count, values);
    return finish(api, b, values);
}

graft_address linkage_stub(adapter *a, linkage *l)
{
    if (!l->stub)
        l->stub = compile_stub(a, l);
    return l->stub;
}

bool linkage_open(adapter *a, wasm_function *function)
{
    if (!function->native) {
        linkage *l = linkage_of(a, function);
        function->native = l ? linkage_stub(a, l) : NULL;
        function->native_key = function->native ? function->key : 0;
    }
    return function->native;
}

void linkage_release(adapter *a)
{
    for (wasm_instance *instance = a->store->instances; instance; instance = instance->next) {
        linkage *linkages = instance->tier_data;
        for (uint32_t i = 0; linkages && i < instance->module->signature_count; i++)
            free((void *)linkages[i].native.parameters);
        free(linkages);
    }
}
