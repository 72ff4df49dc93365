/* Decides when a function's body or one of its loops is compiled, and runs the code.
 *
 * There is one rule, in the unit of wasm_code.heat: build, or build again, when interpreting has cost as much
 * as that will. What it will cost follows from the instructions reached so far. The plugin hears of a site
 * only once it is hot; under GRAFT_HOT it does the counting itself. */
#include "hosts/wasm/attach/tier.h"

#include "hosts/wasm/attach/cache.h"
#include "hosts/wasm/attach/faults.h"
#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/translate.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/names.h"

#include <time.h>

/* Sizes and costs are in instructions. */
enum {
    BREAK_EVEN = 200,   /* compiling an instruction costs about what interpreting it this many times does */
    FIXED_COST = 60,    /* of any build */
    HUGE_BUILD = 20000, /* counts double */
    LOOP_WAIT = 2,      /* times its cost */
    LOOK_COST = 4,      /* for each instruction of a loop's region */
    FIRST_GAP = 20,     /* see longest_gap */
    HUGE_GAP_STEPS = 4,
    LARGE_FUNCTION = 150,     /* from which one with no busy loop gets the baseline tier */
    LARGEST_OPTIMISED = 1500, /* reached; a larger body needs a loop that has code of its own */
    BUSY_BATCHES = 10,
    LARGEST_LOOP_REGION = 3000,
    BATCH = 30, /* calls or iterations between two looks at a site */
    CALL_COST = 8,
    ENTRY_COST = 20, /* of entering a loop's code */
    EXIT_COST = 60,
    PARTIAL_BUILDS = 8,          /* after which the whole function is compiled */
    STRESSED_LOOP_REGION = 150,  /* so that small tests leave regions too */
    KEPT_ANALYSES = 2000,        /* the size from which a function keeps them */
    NATIVE_HEADROOM = 256 << 10, /* bytes, for the frame that finds the limit passed and for what it calls */
    BUILDING_ALLOWANCE = 200000000, /* nanoseconds, for each function */
};

static bool announce(adapter *a, site *s)
{
    wasm_function *function = s->function;
    function_state *state = function->data;
    if (!state->function) {
        wasm_label name = wasm_function_name(function);
        state->function = a->api->function_new(
            a->engine, &(graft_function_info){sizeof(graft_function_info), state->length,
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
    /* The plugin wants twice the hits each time that code is lost, but a rebuild has been paid for. */
    for (uint32_t left =
             s->is_current && !a->hot ? 1u << (s->builds < PARTIAL_BUILDS ? s->builds : PARTIAL_BUILDS) : 0;
         left && action == GRAFT_INTERPRET; left--)
        action = a->api->site_hit(s->site);
    *countdown = action == GRAFT_DISARM            ? WASM_LONGEST_COUNTDOWN
                 : action == GRAFT_ENTER || a->hot ? 0
                                                   : BATCH;
    return action == GRAFT_ENTER;
}

/* Past the limit everything is interpreted, which takes no C stack, so both tiers reach the same depths. */
static bool has_native_stack(const adapter *a)
{
    return (uintptr_t)__builtin_frame_address(0) > a->store->stack_floor + NATIVE_HEADROOM + 4096;
}

static void run_native(adapter *a, native_run *run, native_entry *entry, graft_address code,
                       wasm_function *function, wasm_value *values, void *last_argument)
{
    /* A loop's code leaves the locals that it does not use in the frame. */
    wasm_value *free_slots = values == run->slots ? values : run->slots + function->code.slot_count;
    run->outer = a->run;
    if (!run->outer)
        faults_unblock();
    wasm_check_stack(a->store, free_slots, 0);
    *++a->store->frame = (wasm_frame){.slots = free_slots};
    a->run = run;
    a->api->enter(a->engine, __builtin_frame_address(0));
    function->instance->native_limit = a->store->stack_floor + NATIVE_HEADROOM;
    entry(code, anchor_of(function->instance), values, last_argument);
    a->api->leave(a->engine, __builtin_frame_address(0));
    a->run = run->outer;
    a->store->frame--;
}

/* In a huge function or a deep nest, a loop's code covers only the loops around it that are of moderate size.
 */
static void choose_region(const adapter *a, site *s)
{
    const wasm_code *code = &s->function->code;
    bool can_leave_anywhere = code->slot_count - code->local_count <= WASM_MAX_CHECKPOINT_HEIGHT;
    uint32_t limit = a->is_stressed ? STRESSED_LOOP_REGION : LARGEST_LOOP_REGION, first, end;
    const graft_flow *flow = s->loop && can_leave_anywhere ? site_flow(a->api, s->function) : NULL;
    s->end = code->count;
    if (!flow)
        return;
    bool is_outermost = flow_find_region(flow->loop_ends, (uint32_t)(s->loop - code->instructions), limit,
                                         4 * code->count, &first, &end);
    if (!is_outermost || code->count > limit) {
        s->first = first;
        s->end = end;
    }
    s->enters_body = end - first > limit;
}

/* Huge builds count for more than their time, since they set the process's peak of memory. */
static int64_t cost_of_building(uint32_t reached)
{
    return WASM_HEAT(BREAK_EVEN) * (FIXED_COST + reached + (int64_t)reached * reached / HUGE_BUILD);
}

/* Looking costs a pass over the code, so the heat has to grow by some part between two looks. */
static bool is_hot(const adapter *a, site *s, int64_t heat)
{
    if (heat < s->next_look)
        return false;
    if (!s->end)
        choose_region(a, s);
    int64_t cost = cost_of_building(flow_find_reached(&s->function->code, s->first, s->end));
    s->next_look = heat >= cost || cost > heat + heat / 8 ? cost : heat + heat / 8;
    return heat >= cost;
}

static bool is_body_hot(const adapter *a, wasm_function *function)
{
    const wasm_code *code = &function->code;
    /* Most functions never get past this, and so need no state. */
    site *s = code->heat >= cost_of_building(code->count / 64) ? site_of(function, NULL) : NULL;
    return s && is_hot(a, s, code->heat);
}

static bool is_compiled(const site *body)
{
    return body->site && body->linkage && body->function->native != *linkage_stub_slot(body->linkage);
}

/* Drops the code of a site that is built again as soon as it is next wanted. */
static void rebuild(const adapter *a, site *s)
{
    if (s->is_current && s->builds <= PARTIAL_BUILDS)
        a->api->assumption_break(s->is_current);
}

void tier_note_exit(adapter *a, site *s, uint32_t index)
{
    wasm_code *code = &s->function->code;
    code->instructions[index].was_reached = true;
    code->heat += WASM_HEAT(EXIT_COST);
    if (!s->loop && !a->hot && is_compiled(s) && is_body_hot(a, s->function))
        rebuild(a, s);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* A function may have thousands of loops, each costly to compile or to fail on. So beyond an allowance, a
 * further one waits while the function's builds have taken a third of the time since the first. */
static bool is_over_budget(const site *s)
{
    const function_state *state = s->function->data;
    return !s->site && state->building_time > BUILDING_ALLOWANCE &&
           3 * (state->building_time - BUILDING_ALLOWANCE) > now() - state->first_build;
}

/* Whether a hot body has code now. */
static bool has_body(adapter *a, site *s, int32_t *countdown)
{
    /* The entry comes first, because compiling it may push other code out of a full cache. */
    if (!s->linkage && (!(s->linkage = linkage_of(a, s->function)) || !linkage_entry(a, s->linkage))) {
        s->linkage = NULL;
        return false;
    }
    *countdown = 0;
    return has_native_stack(a) && (is_compiled(s) || has_code(a, s, countdown));
}

bool tier_run_call(wasm_tier *tier, wasm_function *function, wasm_value *slots)
{
    adapter *a = (adapter *)tier;
    if (!function->was_offered)
        cache_recall(a, function);
    function->was_offered = true;
    function_state *state = function->data;
    site *s = state && (state->sites->site || state->sites->is_cached) ? state->sites : NULL;
    if (!s && site_prepare(function) && (a->hot || is_body_hot(a, function)))
        s = site_of(function, NULL);
    if (s && has_body(a, s, &function->countdown)) {
        run_native(a, &(native_run){.slots = slots}, (native_entry *)s->linkage->entry, function->native,
                   function, slots, function);
        return true;
    }
    if (!site_prepare(function))
        return false;
    if (!s) {
        function->code.heat += WASM_HEAT(CALL_COST * BATCH);
        function->countdown = BATCH;
    }
    function->code.instructions->was_reached = true;
    return false;
}

static wasm_instruction *enter_body(adapter *a, site *s, wasm_value *slots)
{
    wasm_function *function = s->function;
    site *body = site_of(function, NULL);
    if (!(is_compiled(body) && s->entry)) {
        if (!a->hot && !is_body_hot(a, function))
            return s->loop + 1;
        if (is_compiled(body))
            rebuild(a, body);
    }
    if (!has_body(a, body, (int32_t *)&s->loop->to) || !s->entry)
        return s->loop + 1;
    native_run run = {.slots = slots, .resumed = function};
    function->countdown = 0;
    run_native(a, &run, (native_entry *)body->linkage->entry, function->native, function, slots,
               ENTRY_ARGUMENT(s->entry));
    /* Going on after the LOOP, not at it, the interpreter makes progress before it enters again. */
    return run.resume && run.resume->opcode == WASM_LOOP ? run.resume + 1 : run.resume;
}

/* A loop is charged what the function's heat has grown by, up to what a batch of its iterations can have
 * cost. Its code may serve one activation only, and so has to wait longer. */
static bool is_loop_hot(const adapter *a, site *s)
{
    const wasm_code *code = &s->function->code;
    int64_t grown = code->heat - s->last_heat, most = WASM_HEAT(BATCH) * (s->end - s->first);
    s->last_heat = code->heat;
    s->heat += grown < 0 ? 0 : grown < most ? grown : most;
    /* All the loops of a nest are charged the same heat, which must pay for their looks only once. */
    function_state *state = s->function->data;
    int64_t since_look = code->heat - state->heat_at_look;
    if (s->heat / LOOP_WAIT < s->next_look ||
        (since_look >= 0 && since_look < WASM_HEAT(LOOK_COST) * (s->end - s->first)))
        return false;
    state->heat_at_look = code->heat;
    return is_hot(a, s, s->heat / LOOP_WAIT);
}

wasm_instruction *tier_run_loop(wasm_tier *tier, wasm_function *function, wasm_instruction *loop,
                                wasm_value *slots)
{
    adapter *a = (adapter *)tier;
    wasm_code *code = &function->code;
    int32_t *countdown = (int32_t *)&loop->to;
    site *s = site_of(function, loop);
    loop->was_reached = true;
    *countdown = a->hot ? 0 : BATCH;
    if (s && !s->batches++)
        cache_recall_loop(a, s);
    bool is_wanted = s && (a->hot || s->site || s->is_cached);
    if (!s || (!is_wanted && code->heat < cost_of_building(code->count / 64)))
        return loop + 1;
    if (!s->end)
        choose_region(a, s);
    if (s->enters_body)
        return enter_body(a, s, slots);
    if (!a->hot && function->countdown > 0 && function->countdown <= BATCH && is_body_hot(a, function))
        function->countdown = 0;
    if (!is_wanted && !is_loop_hot(a, s))
        return loop + 1;
    native_entry *entry = linkage_entry(a, &a->loops);
    if (!entry || is_over_budget(s) || !has_native_stack(a) || !has_code(a, s, countdown))
        return loop + 1;
    wasm_value resume = {0};
    code->heat += WASM_HEAT(ENTRY_COST);
    run_native(a, &(native_run){.slots = slots, .looping = code}, entry, s->loop_code, function, &resume,
               slots);
    if (a->store->exception || !resume.i32)
        return NULL;
    code->instructions[resume.i32 - 1].was_reached = true;
    return &code->instructions[resume.i32 - 1];
}

/* The module's own compiler has optimised it, so Graft's second pass gains little outside loops. */
static bool deserves_optimising(const site *s, uint32_t reached)
{
    const wasm_code *code = &s->function->code;
    if (s->loop || code->count < LARGE_FUNCTION)
        return true;
    for (const site *loop = s + 1; loop <= s + code->loop_count; loop++)
        if (loop->site || (loop->batches >= BUSY_BATCHES && reached < LARGEST_OPTIMISED))
            return true;
    return false;
}

/* Each build takes in longer runs of code that was never reached. An exit returns to the compiled frame, so
 * it would turn a tail call into one that takes stack. */
static uint32_t longest_gap(const adapter *a, const site *s)
{
    const wasm_code *code = &s->function->code;
    /* A huge function may be too much for the compiler whole, and would then lose its code for good. */
    bool is_huge = code->count > HUGE_BUILD;
    uint32_t step = is_huge && s->builds > HUGE_GAP_STEPS ? HUGE_GAP_STEPS : s->builds;
    if (code->has_tail_calls || step >= PARTIAL_BUILDS || (!a->is_stressed && code->count < PARTIAL_FUNCTION))
        return UINT32_MAX;
    return a->is_stressed ? step : (uint32_t)FIRST_GAP << step;
}

graft_code *tier_build(void *user, void *site_user)
{
    adapter *a = user;
    site *s = site_user;
    wasm_code *code = &s->function->code;
    function_state *state = s->function->data;
    graft_code *cached = s->is_cached ? cache_take(a, s) : NULL;
    if (cached || !site_prepare(s->function))
        return cached;
    uint64_t start = now();
    if (a->last_built && a->last_built != state && a->last_built->sites->function->code.count < KEPT_ANALYSES)
        site_drop_analyses(a->api, a->last_built);
    a->last_built = state;
    site_of(s->function, NULL);
    if (!s->end)
        choose_region(a, s);
    bool has_run = code->instructions->was_reached;
    uint32_t reached = has_run ? flow_find_reached(code, s->first, s->end) : code->count;
    uint32_t gap = has_run ? longest_gap(a, s) : UINT32_MAX;
    if (!s->loop) {
        code->heat = 0;
        if (gap != UINT32_MAX)
            site_allow_rebuilding(a, s);
    }
    s->builds++;
    /* Under stress every other build is the baseline tier's, so that both kinds are tested. */
    graft_code *built = translate_site(a, s, reached, gap,
                                       a->is_stressed ? a->builds++ % 2 : !deserves_optimising(s, reached));
    state->first_build = state->first_build ? state->first_build : start;
    state->building_time += now() - start;
    if (built)
        linkage_state(s->function->instance)->has_new_code = true;
    return s->code = built;
}

bool tier_compile(adapter *a, wasm_function *function)
{
    site *s = wasm_function_prepare(function) ? site_of(function, NULL) : NULL;
    return s && has_code(a, s, &function->countdown);
}
