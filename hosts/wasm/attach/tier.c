/* Decides when a function or a loop is compiled, and runs the code.
 *
 * The interpreter counts calls and iterations anyway, so there is no sampling. The plugin hears of a site
 * only once it is hot; under GRAFT_HOT it does the counting itself. */
#include "hosts/wasm/attach/tier.h"

#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/translate.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/names.h"

#include <time.h>

enum {
    BREAK_EVEN = 300, /* compiling an instruction costs about what interpreting it this many times does */
    UNMARKED_CALLS = 1000, /* the same for a whole function, of which most calls run only a part */
    FIXED_COST = 20,       /* of any compilation, in instructions */
    BATCH = 30,            /* calls or iterations between two looks at a site */
    LARGE_FUNCTION =
        150,            /* instructions, from which one with no busy loop is compiled by the baseline tier */
    PARTIAL_BUILDS = 8, /* after which the whole function is compiled */
    LARGEST_LOOP_REGION = 3000,     /* in instructions */
    STRESSED_LOOP_REGION = 150,     /* so that small tests leave regions too */
    ENTRY_COST = 8,                 /* of entering a loop's code, in marks run */
    BUILDING_ALLOWANCE = 200000000, /* nanoseconds, for each function */
    MARKS_IN_HUGE_BUILD = 700,
};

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
    *countdown = action == GRAFT_DISARM            ? WASM_LONGEST_COUNTDOWN
                 : action == GRAFT_ENTER || a->hot ? 0
                                                   : BATCH;
    return action == GRAFT_ENTER;
}

/* Past the limit everything is interpreted, which takes no C stack, so both tiers reach the same depths. */
static bool has_native_stack(const adapter *a)
{
    return (uintptr_t)__builtin_frame_address(0) > a->native_limit + 4096;
}

/* For code that does not look for exceptions, in a store where they may come to it from another instance. */
static void enter_escapably(native_run *run, native_entry *entry, graft_address code, void *anchor,
                            wasm_value *values, void *last_argument)
{
    jmp_buf escape;
    run->escape = &escape;
    if (!setjmp(escape))
        entry(code, anchor, values, last_argument);
    run->escape = NULL;
}

static void run_native(adapter *a, native_entry *entry, graft_address code, wasm_function *function,
                       wasm_value *slots, wasm_value *values, void *last_argument)
{
    native_run run = {.outer = a->run, .slots = slots};
    /* A loop's code leaves the locals that it does not use in the frame. */
    wasm_value *free_slots = values == slots ? slots : slots + function->code.slot_count;
    wasm_check_stack(a->store, free_slots, 0);
    *++a->store->frame = (wasm_frame){.slots = free_slots};
    a->run = &run;
    a->api->enter(a->engine, __builtin_frame_address(0));
    function->instance->native_limit = a->native_limit;
    if (a->store->has_exceptions && !function->instance->module->uses_exceptions)
        enter_escapably(&run, entry, code, anchor_of(function->instance), values, last_argument);
    else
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
    const uint32_t *loop_ends = can_leave_anywhere ? site_loop_ends(s->function) : NULL;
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

bool tier_run_call(wasm_tier *tier, wasm_function *function, wasm_value *slots)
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

wasm_instruction *tier_run_loop(wasm_tier *tier, wasm_function *function, wasm_instruction *loop,
                                wasm_value *slots)
{
    adapter *a = (adapter *)tier;
    site *s = site_of(function, loop);
    int32_t *countdown = (int32_t *)&loop->to;
    if (!s || loop_stays_cold(a, s, countdown))
        return loop + 1;
    native_entry *entry = linkage_entry(a, &a->loops);
    if (!entry)
        return loop + 1;
    *countdown = BATCH;
    if (is_over_budget(s) || !has_native_stack(a) || !has_code(a, s, countdown))
        return loop + 1;
    /* The collector would keep all that a dead operand leads to, for as long as the loop runs. */
    uint32_t height = function->code.local_count + loop->b;
    if (a->store->heap.used)
        memset(slots + height, 0, (function->code.slot_count - height) * sizeof *slots);
    wasm_value resume = {0};
    function->code.marks_run += ENTRY_COST; /* so that the loop around short ones gets hot */
    run_native(a, entry, s->loop_code, function, slots, &resume, slots);
    return resume.i32 ? function->code.instructions + resume.i32 - 1 : NULL;
}

/* The module's own compiler has optimised it, so Graft's second pass gains little outside loops. */
static bool deserves_optimising(const site *s)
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

graft_code *tier_build(void *user, void *site_user)
{
    adapter *a = user;
    site *s = site_user;
    wasm_code *code = &s->function->code;
    if (a->last_built && a->last_built != s->function->data)
        site_drop_analyses(a->last_built);
    a->last_built = s->function->data;
    uint64_t start = now();
    code->marks_run = 0;
    if (s->loop && !s->end)
        choose_region(s);
    /* Under stress every other build is the baseline tier's, so that both kinds are tested. */
    bool is_baseline = a->is_stressed ? a->builds++ % 2 : !deserves_optimising(s);
    /* The plugin asks again once the exits of the last build have cost as much as a new one. An exit returns
     * to the compiled frame, so it would turn a tail call into one that takes stack. */
    graft_code *built = translate_site(
        a, s, code->marks_reached && !code->has_tail_calls && s->builds++ < PARTIAL_BUILDS, is_baseline);
    a->last_built->first_build = a->last_built->first_build ? a->last_built->first_build : start;
    a->last_built->building_time += now() - start;
    return built;
}

bool tier_compile(adapter *a, wasm_function *function)
{
    site *s = wasm_function_prepare(function) ? site_of(function, NULL) : NULL;
    return s && has_code(a, s, &function->countdown);
}
