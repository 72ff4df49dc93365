/* The entries through which the interpreter calls compiled code, and the stubs that take native calls to
 * whatever is not compiled. */
#include "hosts/wasm/runtime/linkage.h"

#include "hosts/wasm/runtime/helpers.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/trap.h"

static graft_address bounce_for(adapter *a, const wasm_function *function);

/* Whether the stub should leave by a tail call to the function, so that a chain of them takes no C stack even
 * where it passes through the interpreter. */
static bool can_bounce(const linkage *l, const wasm_function *function)
{
    return l->instance->module->uses_tail_calls && function->instance == l->instance && function->native &&
           function->native != l->instance->stubs[function->key - l->instance->first_key];
}

/* A stub's callee comes from a table unchecked, so that call_indirect needs no slow path of its own. Returns
 * NULL, or what the stub is to tail-call. */
static graft_address call_out(const linkage *l, wasm_function *callee, wasm_value *slots)
{
    wasm_store *store = l->instance->store;
    adapter *a = (adapter *)store->tier;
    NOTE_CALLER(store);
    if ((uintptr_t)callee & 2)
        callee = l->instance->functions[(uintptr_t)callee >> 2];
    if (callee->type != l->type && !wasm_is_heap_subtype(callee->type, l->type))
        wasm_stop(store, WASM_TRAP_SIGNATURE);
    if (!callee->native_key && callee->instance == l->instance)
        linkage_open(a, callee);
    for (; callee; callee = wasm_begin_call(callee, slots)) {
        /* Making the bounce may push the callee's code out of a full cache, but then its stub stands in. */
        graft_address bounce = can_bounce(l, callee) ? bounce_for(a, callee) : NULL;
        if (bounce) {
            a->tail_callee = callee;
            return bounce;
        }
    }
    if (store->exception)
        a->api->unwind_callers(a->engine, &a->run->innermost);
    return NULL;
}

static const graft_helper_row helper_call_out = {"call_out",      (graft_address)call_out, "p:ppp",
                                                 GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL,         GRAFT_INTERPRETS};

static graft_helper *declare_callee(adapter *a, graft_signature signature)
{
    return a->api->helper_new(a->engine, &(graft_helper_info){sizeof(graft_helper_info), 0, "function", NULL,
                                                              signature, GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL});
}

bool linkage_start(adapter *a)
{
    /* A loop's code takes the frame, and returns 0 or the index of the instruction to go on at, plus 1. */
    static const uint8_t types[] = {GRAFT_PTR, GRAFT_PTR, GRAFT_I32};
    static const wasm_signature no_parameters = {.result_count = 1};
    a->loops = (linkage){.signature = &no_parameters, .native = {GRAFT_NATIVE, 1, 2, 1, types, types + 2}};
    a->loops.callee = declare_callee(a, a->loops.native);
    return a->loops.callee;
}

static bool describe(linkage *l, const wasm_heap_type *type)
{
    const wasm_signature *signature = &type->signature;
    uint32_t count = signature->parameter_count + 2;
    uint8_t *types = malloc(count + signature->result_count);
    if (!types)
        return false;
    types[0] = types[count - 1] = GRAFT_PTR;
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        types[i + 1] = graft_type_of(signature->parameters[i]);
    for (uint32_t i = 0; i < signature->result_count; i++)
        types[count + i] = graft_type_of(signature->results[i]);
    l->type = type;
    l->signature = signature;
    l->native = (graft_signature){GRAFT_NATIVE, 1, count, signature->result_count, types, types + count};
    return true;
}

instance_state *linkage_state(wasm_instance *instance)
{
    const wasm_module *module = instance->module;
    if (instance->tier_data)
        return instance->tier_data;
    instance_state *state = calloc(1, sizeof *state + module->types.count * sizeof(linkage));
    for (uint32_t i = 0; state && module->uses_tail_calls && i < module->types.count; i++)
        if (module->types.items[i]->signature.parameter_count >= state->argument_room)
            state->argument_room = module->types.items[i]->signature.parameter_count + 1;
    return instance->tier_data = state;
}

linkage *linkage_for(adapter *a, wasm_instance *instance, uint32_t type)
{
    if (!linkage_state(instance))
        return NULL;
    linkage *l = &linkage_state(instance)->linkages[type];
    l->instance = instance;
    if (!l->callee && (l->type || describe(l, instance->module->types.items[type])))
        l->callee = declare_callee(a, l->native);
    return l->callee ? l : NULL;
}

linkage *linkage_of(adapter *a, const wasm_function *function)
{
    return linkage_for(a, function->instance, function->key - function->instance->first_key);
}

graft_builder *linkage_builder(const adapter *a, const wasm_instance *instance, const char *name,
                               const graft_signature *signature)
{
    graft_builder *b = a->api->builder_new(a->engine, name, signature);
    a->api->set_relocatable(b);
    if (instance)
        a->api->reserve_arguments(b, ((const instance_state *)instance->tier_data)->argument_room);
    return b;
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

static graft_code *compile_entry(adapter *a, const linkage *l)
{
    static const uint8_t words[] = {GRAFT_PTR, GRAFT_PTR, GRAFT_PTR, GRAFT_PTR};
    const graft_api *api = a->api;
    graft_builder *b =
        linkage_builder(a, l->instance, "wasm entry", &(graft_signature){GRAFT_C, 0, 4, 0, words, NULL});
    if (!b)
        return NULL;
    graft_value arguments[WASM_MAX_ARITY + 2], results[WASM_MAX_ARITY], slots = api->parameter(b, 2);
    uint32_t count = l->signature->parameter_count;
    arguments[0] = api->parameter(b, 1);
    load_slots(api, b, slots, l->native.parameters + 1, count, arguments + 1);
    arguments[count + 1] = api->parameter(b, 3);
    api->call(b, l->callee, api->parameter(b, 0), arguments, results);
    store_slots(api, b, slots, l->native.result_count, results);
    api->ret(b, NULL);
    return api->compile(b, NULL);
}

native_entry *linkage_entry(adapter *a, linkage *l)
{
    if (!l->entry) {
        l->entry_code = l->entry_code ? l->entry_code : compile_entry(a, l);
        l->entry = a->api->code_address(l->entry_code);
    }
    return (native_entry *)l->entry;
}

static graft_value free_slots(const adapter *a, graft_builder *b)
{
    graft_value frame = a->api->load(b, GRAFT_PTR, a->api->pointer(b, &a->store->frame), 0, ALIAS_SLOTS, 0);
    return a->api->load(b, GRAFT_PTR, frame, offsetof(wasm_frame, slots), ALIAS_SLOTS, 0);
}

/* A bounce takes the anchor alone. */
static graft_signature bounce_signature(const linkage *l)
{
    graft_signature signature = l->native;
    signature.parameter_count = 1;
    return signature;
}

static graft_code *compile_bounce(adapter *a, const linkage *l)
{
    const graft_api *api = a->api;
    graft_signature signature = bounce_signature(l);
    graft_builder *b = linkage_builder(a, l->instance, "wasm bounce", &signature);
    if (!b)
        return NULL;
    graft_value arguments[WASM_MAX_ARITY + 2] = {api->parameter(b, 0)};
    graft_value callee = api->load(b, GRAFT_PTR, api->pointer(b, &a->tail_callee), 0, ALIAS_CODE, 0);
    load_slots(api, b, free_slots(a, b), l->native.parameters + 1, l->signature->parameter_count,
               arguments + 1);
    arguments[l->signature->parameter_count + 1] = callee;
    api->tail_call(b, l->callee,
                   api->load(b, GRAFT_PTR, callee, offsetof(wasm_function, native), ALIAS_CODE, 0),
                   arguments);
    return api->compile(b, NULL);
}

static graft_address bounce_for(adapter *a, const wasm_function *function)
{
    linkage *l = linkage_of(a, function);
    if (l && !l->bounce)
        l->bounce = a->api->code_address(compile_bounce(a, l));
    return l ? l->bounce : NULL;
}

static graft_code *compile_stub(adapter *a, const linkage *l)
{
    const graft_api *api = a->api;
    graft_builder *b = linkage_builder(a, l->instance, "wasm stub", &l->native);
    if (!b)
        return NULL;
    graft_value values[WASM_MAX_ARITY + 1];
    uint32_t count = l->signature->parameter_count;
    for (uint32_t i = 0; i <= count; i++)
        values[i] = api->parameter(b, i + 1);
    graft_value slots = free_slots(a, b);
    store_slots(api, b, slots, count, values);
    graft_value bounce = api->call(b, api->helper_of(b, &helper_call_out), 0,
                                   (graft_value[]){api->pointer(b, l), values[count], slots}, NULL);
    if (l->instance->module->uses_tail_calls) {
        graft_block bounces = api->block(b, false), returns = api->block(b, false);
        api->branch(b, bounce, bounces, returns, GRAFT_ODDS_UNKNOWN);
        api->begin(b, bounces);
        api->tail_call(b, declare_callee(a, bounce_signature(l)), bounce,
                       (graft_value[]){api->parameter(b, 0)});
        api->begin(b, returns);
    }
    load_slots(api, b, slots, l->native.results, l->native.result_count, values);
    api->ret(b, values);
    return api->compile(b, NULL);
}

graft_address *linkage_stub_slot(const linkage *l)
{
    return &l->instance->stubs[l - ((const instance_state *)l->instance->tier_data)->linkages];
}

graft_address linkage_stub(adapter *a, linkage *l)
{
    if (!l->stub_code)
        l->stub_code = compile_stub(a, l);
    return *linkage_stub_slot(l) = a->api->code_address(l->stub_code);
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
        instance_state *state = instance->tier_data;
        for (uint32_t i = 0; state && i < instance->module->types.count; i++)
            free((void *)state->linkages[i].native.parameters);
        free(state);
    }
}
