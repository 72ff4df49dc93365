/* Decides when a function or a loop is compiled, and runs the code.
 *
 * The interpreter counts calls and iterations anyway, so there is no sampling. The plugin hears of a site
 * only once it is hot; under GRAFT_HOT it does the counting itself. */
#include "hosts/wasm/adapter/adapter.h"

#include "graft_loader.h"
#include "hosts/wasm/adapter/state.h"
#include "hosts/wasm/runtime/names.h"

#include <pthread.h>

enum {
    BREAK_EVEN = 300, /* compiling an instruction costs about what interpreting it this many times does */
    UNMARKED_CALLS = 1000, /* the same for a whole function, of which most calls run only a part */
    FIXED_COST = 20,       /* of any compilation, in instructions */
    BATCH = 30,            /* calls or iterations between two looks at a site */
    MARKED_SIZE = 1000,    /* bytes of body from which a function is compiled only as far as it was reached */
    LARGE_FUNCTION = 150,  /* instructions, from which one with no busy loop is compiled thriftily */
    PARTIAL_BUILDS = 8,    /* after which the whole function is compiled */
    LARGEST_LOOP_REGION = 3000, /* in instructions */
    STRESSED_LOOP_REGION = 150, /* so that small tests leave regions too */
    ENTRY_COST = 8,             /* of entering a loop's code, in marks run */
    MARKS_IN_HUGE_BUILD = 700,
    MAX_NATIVE_STACK = 64 << 20,
    NATIVE_HEADROOM = 256 << 10, /* for the frame that finds the limit passed, the interpreter and WASI */
};

/* How much of this thread's stack compiled code may take from here. */
static uintptr_t native_budget(void)
{
    pthread_attr_t attributes;
    void *floor;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return 0;
    pthread_attr_getstack(&attributes, &floor, &size);
    pthread_attr_destroy(&attributes);
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)floor;
    return left < NATIVE_HEADROOM ? 0 : left < MAX_NATIVE_STACK ? left - NATIVE_HEADROOM : MAX_NATIVE_STACK;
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

const uint32_t *tier_loop_ends(wasm_function *function)
{
    if (!site_of(function, NULL))
        return NULL;
    function_state *state = function->data;
    if (!state->loop_ends)
        state->loop_ends = flow_find_loops(&function->code);
    return state->loop_ends;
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
    *countdown = action == GRAFT_DISARM ? INT32_MAX : action == GRAFT_ENTER || a->hot ? 0 : BATCH;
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

/* In a huge function or a deep nest, a loop's code covers only the loops around it that are of moderate size.
 */
static void choose_region(site *s)
{
    const wasm_code *code = &s->function->code;
    bool can_leave_anywhere = code->instructions->opcode == WASM_MARK &&
                              code->slot_count - code->local_count <= WASM_MAX_CHECKPOINT_HEIGHT;
    uint32_t limit = ((adapter *)s->function->instance->store->tier)->is_stressed ? STRESSED_LOOP_REGION
                                                                                  : LARGEST_LOOP_REGION;
    s->end = code->count;
    const uint32_t *loop_ends = can_leave_anywhere ? tier_loop_ends(s->function) : NULL;
    uint32_t first, end;
    if (!loop_ends)
        return;
    bool is_outermost = flow_find_region(loop_ends, (uint32_t)(s->loop - code->instructions), limit,
                                         4 * code->count, &first, &end);
    if (!is_outermost || code->count > limit) {
        s->first = first;
        s->end = end;
    }
}

/* In marks run. Huge builds count for more than their time, since they set the process's peak of memory. */
static uint64_t cost_of_building(uint32_t marks)
{
    return (uint64_t)BREAK_EVEN * (marks ? marks : 1) * (1 + marks / MARKS_IN_HUGE_BUILD);
}

/* Whether interpreting the function has cost what compiling it would, since any of it was last compiled.
 * Marks measure both sides; without them, calls and iterations are counted. */
static bool is_function_hot(const wasm_code *code)
{
    if (!code->marks_reached)
        return code->marks_run >= UNMARKED_CALLS + UNMARKED_CALLS * FIXED_COST / code->count;
    return code->marks_run >= cost_of_building(code->marks_reached);
}

/* Code for a loop may serve one activation only, and so has to wait twice as long. */
static bool is_loop_hot(site *s)
{
    const wasm_code *code = &s->function->code;
    if (!code->marks_reached)
        return code->marks_run >= 2 * (BREAK_EVEN + 2 * code->count);
    if (code->marks_run < 2 * cost_of_building(s->marks_reached))
        return false;
    if (!s->end)
        choose_region(s);
    bool is_whole = s->end - s->first == code->count;
    s->marks_reached = is_whole ? code->marks_reached : 0;
    for (uint32_t i = s->first; i < s->end && !is_whole; i++)
        s->marks_reached += code->instructions[i].opcode == WASM_MARK && code->instructions[i].was_reached;
    return code->marks_run >= 2 * cost_of_building(s->marks_reached);
}

/* Once a build has proved too large, a loop must be under half its size to be tried. Each loop of a deep nest
 * would otherwise pay for the same failure. */
static bool is_hopeless(site *s)
{
    uint32_t failed_extent = ((const function_state *)s->function->data)->failed_extent;
    if (s->site || !failed_extent)
        return false;
    if (!s->end)
        choose_region(s);
    return s->end - s->first > failed_extent / 2;
}

static bool loop_stays_cold(const adapter *a, site *s, int32_t *countdown)
{
    wasm_function *function = s->function;
    if (s->site || a->hot || is_loop_hot(s))
        return false;
    function->code.marks_run += BATCH; /* The body of a tight loop holds no mark. */
    *countdown = BATCH;
    s->batches++;
    if (is_function_hot(&function->code) && function->countdown <= BATCH)
        function->countdown = 0;
    return true;
}

/* Most functions never get further, and so need no state. */
static bool entry_stays_cold(const adapter *a, wasm_function *function)
{
    const function_state *state = function->data;
    if ((state && state->sites->site) || a->hot || is_function_hot(&function->code))
        return false;
    if (!function->code.marks_reached)
        function->code.marks_run += BATCH;
    function->countdown = BATCH;
    return true;
}

static bool run_call(wasm_tier *tier, wasm_function *function, wasm_value *slots)
{
    adapter *a = (adapter *)tier;
    site *s = entry_stays_cold(a, function) ? NULL : site_of(function, NULL);
    if (!s)
        return false;
    /* The entry comes first, because compiling it may push other code out of a full cache. */
    if (!s->linkage && (!(s->linkage = linkage_of(a, function)) || !linkage_entry(a, s->linkage))) {
        s->linkage = NULL;
        return false;
    }
    function->countdown = 0;
    bool is_compiled = s->site && function->native != s->linkage->stub;
    if (!has_native_stack(a) || (!is_compiled && !has_code(a, s, &function->countdown)))
        return false;
    run_native(a, (native_entry *)s->linkage->entry, function->native, function, slots, slots, function);
    return true;
}

static wasm_instruction *run_loop(wasm_tier *tier, wasm_function *function, wasm_instruction *loop,
                                  wasm_value *slots)
{
    adapter *a = (adapter *)tier;
    site *s = site_of(function, loop);
    int32_t *countdown = (int32_t *)&loop->to;
    if (!s || is_hopeless(s) || loop_stays_cold(a, s, countdown))
        return loop + 1;
    native_entry *entry = linkage_entry(a, &a->loops);
    if (!entry)
        return loop + 1;
    *countdown = BATCH;
    if (!has_native_stack(a) || !has_code(a, s, countdown))
        return loop + 1;
    wasm_value resume;
    function->code.marks_run += ENTRY_COST; /* so that the loop around short ones gets hot */
    run_native(a, entry, s->loop_code, function, slots, &resume, slots);
    return resume.i32 ? function->code.instructions + resume.i32 - 1 : NULL;
}

static void drop_analyses(function_state *state)
{
    free(state->loop_ends);
    flow_free_liveness(&state->liveness);
    state->loop_ends = NULL;
    state->liveness = (flow_liveness){0};
}

/* The module's own compiler has optimised it, so Graft's second pass gains little outside loops. */
static bool deserves_effort(const site *s)
{
    const wasm_code *code = &s->function->code;
    const function_state *state = s->function->data;
    if (s->loop || code->count < LARGE_FUNCTION)
        return true;
    for (uint32_t i = 1; i <= code->loop_count; i++)
        if (state->sites[i].site || state->sites[i].batches >= BREAK_EVEN / BATCH)
            return true;
    return false;
}

static graft_code *build(void *user, void *site_user)
{
    adapter *a = user;
    site *s = site_user;
    wasm_code *code = &s->function->code;
    if (a->last_built && a->last_built != s->function->data)
        drop_analyses(a->last_built);
    a->last_built = s->function->data;
    code->marks_run = 0;
    if (s->loop && !s->end)
        choose_region(s);
    /* Under stress every other build is thrifty, so that both kinds are tested. */
    bool is_thrifty = a->is_stressed ? a->builds++ % 2 : !deserves_effort(s);
    /* The plugin asks again once the exits of the last build have cost as much as a new one. */
    graft_code *built = translate_site(a, s, code->marks_reached && s->builds++ < PARTIAL_BUILDS, is_thrifty);
    if (!built && a->api->last_error(a->engine, &(const char *){NULL}) == GRAFT_ERROR_LIMIT)
        a->last_built->failed_extent = s->loop ? s->end - s->first : code->count;
    return built;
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
                             .build = build,
                             .owns_stack = 1};
    const char *why_not = "out of memory";
    a->engine = api->engine_new(&host, &why_not);
    if (a->engine && linkage_declare_helpers(a) && exits_catch_faults(a)) {
        store->tier = &a->tier;
        return;
    }
    graft_say_why_interpreted(why_not);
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
    if (!state)
        return;
    for (uint32_t i = 0; i <= function->code.loop_count; i++) {
        free(state->sites[i].frames.items);
        free(state->sites[i].exits.items);
    }
    drop_analyses(state);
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
