/* Decides when a function or a loop is compiled, and runs the code.
 *
 * The interpreter counts calls and iterations anyway, so there is no sampling. The plugin hears of a site
 * only once it is hot; under GRAFT_HOT it does the counting itself. */
#include "hosts/wasm/adapter/adapter.h"

#include "graft_loader.h"
#include "hosts/wasm/adapter/state.h"
#include "hosts/wasm/runtime/names.h"

#include <sys/resource.h>

enum {
    /* Compiling an instruction costs about what interpreting it this many times does. */
    HOT_CALLS = 400,
    LOOP_BATCH = 100,   /* iterations between two looks at a loop */
    MARKED_SIZE = 1000, /* bytes of body from which a function is compiled only as far as it was reached */
    PARTIAL_BUILDS = 8, /* after which the whole function is compiled */
    MAX_NATIVE_STACK = 64 << 20,
    NATIVE_HEADROOM =
        512 << 10, /* for the frame that finds the limit passed, the interpreter, WASI and the compiler */
};

/* Arguments and the environment may fill a quarter of the stack's limit. */
static uintptr_t native_budget(void)
{
    struct rlimit limit;
    bool is_limited = !getrlimit(RLIMIT_STACK, &limit) && limit.rlim_cur < MAX_NATIVE_STACK;
    uintptr_t size = is_limited ? (uintptr_t)limit.rlim_cur / 4 * 3 : MAX_NATIVE_STACK;
    return size > 2 * NATIVE_HEADROOM ? size - NATIVE_HEADROOM : size / 2;
}

static site *site_of(wasm_function *function, wasm_instruction *loop)
{
    if (!function->data)
        function->data = calloc(1, sizeof(function_state) + (function->code.loop_count + 1) * sizeof(site));
    if (!function->data)
        return NULL;
    site *s = &((function_state *)function->data)->sites[loop ? loop->c + 1 : 0];
    s->function = function;
    s->loop = loop;
    return s;
}

static bool announce(adapter *a, site *s)
{
    wasm_function *function = s->function;
    function_state *state = function->data;
    if (!state->function) {
        wasm_label name = wasm_function_name(function);
        state->function = a->api->function_new(
            a->engine, &(graft_function_info){sizeof(graft_function_info), function->code.count,
                                              function->code.slot_count, a->source, name.text, function});
    }
    if (!state->function || (!s->loop && !linkage_open(a, function)))
        return false;
    graft_site_info info = {.size = sizeof info, .hits = 1, .function = state->function, .user = s};
    info.is_loop = s->loop != NULL;
    info.pc = s->loop ? (uint32_t)(s->loop - function->code.instructions) : 0;
    info.slot = s->loop ? &s->loop_code : &function->native;
    info.idle = *info.slot;
    s->site = a->api->site_new(&info);
    return s->site;
}

/* Whether the site has code now. Otherwise `countdown` says when to ask again. */
static bool has_code(adapter *a, site *s, int32_t *countdown)
{
    graft_action action = s->site || announce(a, s) ? a->api->site_hit(s->site) : GRAFT_DISARM;
    *countdown = action == GRAFT_DISARM ? INT32_MAX : action == GRAFT_ENTER || a->hot ? 0 : LOOP_BATCH;
    return action == GRAFT_ENTER;
}

/* Past the limit everything is interpreted, which takes no C stack, so both tiers reach the same depths. */
static bool has_native_stack(const adapter *a)
{
    return (uintptr_t)__builtin_frame_address(0) > a->native_limit + 4096;
}

static void run_native(adapter *a, native_entry *entry, graft_address code, wasm_function *function,
                       wasm_value *slots, wasm_value *values, void *last_argument)
{
    native_run run = {.outer = a->run, .slots = slots};
    wasm_check_stack(a->store, slots, 0);
    *++a->store->frame = (wasm_frame){.slots = slots};
    a->run = &run;
    a->api->enter(a->engine, __builtin_frame_address(0));
    entry(code, anchor_of(function->instance), values, last_argument);
    a->api->leave(a->engine, __builtin_frame_address(0));
    a->run = run.outer;
    a->store->frame--;
}

static bool run_call(wasm_tier *tier, wasm_function *function, wasm_value *slots)
{
    adapter *a = (adapter *)tier;
    site *s = site_of(function, NULL);
    if (!s)
        return false;
    if (!a->hot && !s->heat) {
        s->heat = 1;
        function->countdown = HOT_CALLS;
        return false;
    }
    function->countdown = 0;
    if (!has_native_stack(a))
        return false;
    /* The entry comes first, because compiling it may push other code out of a full cache. */
    linkage *l = linkage_of(a, function);
    native_entry *entry = l ? linkage_entry(a, l) : NULL;
    function->countdown = INT32_MAX;
    if (!entry || !has_code(a, s, &function->countdown))
        return false;
    run_native(a, entry, function->native, function, slots, slots, function);
    return true;
}

/* A loop first warms its function, whose next call may then be compiled. Only one that keeps running, for
 * long enough to pay for the function's size, gets code of its own. */
static bool is_loop_hot(site *s)
{
    wasm_function *function = s->function;
    if (s->heat >= 4 * HOT_CALLS + 4 * function->code.count)
        return true;
    s->heat += LOOP_BATCH;
    s->loop->to = LOOP_BATCH;
    int32_t warmth = (int32_t)(LOOP_BATCH * 100 / (100 + function->code.count)) + 1;
    if (function->countdown <= HOT_CALLS)
        function->countdown = function->countdown > warmth ? function->countdown - warmth : 0;
    return false;
}

static wasm_instruction *run_loop(wasm_tier *tier, wasm_function *function, wasm_instruction *loop,
                                  wasm_value *slots)
{
    adapter *a = (adapter *)tier;
    site *s = site_of(function, loop);
    if (!s || (!a->hot && !is_loop_hot(s)))
        return loop + 1;
    loop->to = LOOP_BATCH;
    native_entry *entry = has_native_stack(a) ? linkage_entry(a, &a->loops) : NULL;
    if (!entry || !has_code(a, s, (int32_t *)&loop->to))
        return loop + 1;
    wasm_value resume;
    run_native(a, entry, s->loop_code, function, slots, &resume, slots);
    return resume.i32 ? function->code.instructions + resume.i32 - 1 : NULL;
}

static graft_code *build(void *user, void *site_user)
{
    adapter *a = user;
    site *s = site_user;
    const wasm_instruction *first = s->function->code.instructions;
    /* The plugin asks again once the exits of the last build have cost as much as a new one. */
    return translate_site(a, s,
                          first->opcode == WASM_MARK && first->was_reached && s->builds++ < PARTIAL_BUILDS);
}

void wasm_adapter_attach(wasm_store *store, const char *source)
{
    const graft_api *api = graft_load();
    adapter *a = api ? malloc(sizeof *a) : NULL;
    if (!a)
        return;
    const graft_settings *settings = api->settings();
    uintptr_t budget = native_budget();
    *a = (adapter){.tier = {run_call, run_loop, exits_trace, settings->stress ? 0 : MARKED_SIZE},
                   .api = api,
                   .store = store,
                   .source = source,
                   .hot = settings->hot,
                   .is_stressed = settings->stress,
                   .native_limit = (uintptr_t)__builtin_frame_address(0) - budget};
    const graft_helper_info exit_hook = {C_FUNCTION(exits_handle, GRAFT_VOID, GRAFT_PTR)};
    const graft_host host = {.size = sizeof host,
                             .stack_budget = (uint32_t)budget,
                             .name = "wasm",
                             .user = a,
                             .exit_hook = &exit_hook,
                             .build = build};
    const char *why_not = "out of memory";
    a->engine = api->engine_new(&host, &why_not);
    if (a->engine && linkage_declare_helpers(a) && exits_catch_faults(a)) {
        store->tier = &a->tier;
        return;
    }
    fprintf(stderr, "graft: cannot start: %s; running interpreted\n", why_not);
    if (a->engine)
        api->engine_free(a->engine);
    free(a);
}

bool wasm_adapter_compile(wasm_function *function)
{
    adapter *a = (adapter *)function->instance->store->tier;
    site *s = a && wasm_function_prepare(function) ? site_of(function, NULL) : NULL;
    return s && has_code(a, s, &function->countdown);
}

static void release_function(wasm_function *function)
{
    function_state *state = function->data;
    for (uint32_t i = 0; state && i <= function->code.loop_count; i++) {
        free(state->sites[i].frames.items);
        free(state->sites[i].exits.items);
    }
    free(state);
}

void wasm_adapter_detach(wasm_store *store)
{
    adapter *a = store ? (adapter *)store->tier : NULL;
    if (!a)
        return;
    exits_catch_faults(NULL);
    a->api->engine_free(a->engine);
    for (wasm_instance *instance = store->instances; instance; instance = instance->next)
        for (uint32_t i = instance->module->imported[WASM_KIND_FUNCTION];
             i < instance->module->counts[WASM_KIND_FUNCTION]; i++)
            release_function(instance->functions[i]);
    linkage_release(a);
    free(a);
    store->tier = NULL;
}
