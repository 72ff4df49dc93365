/* Moves functions and loops between the interpreter, stitched code and optimised code, as policy.h advises.
 */
#include "hosts/wasm/attach/tier.h"

#include "hosts/wasm/attach/baseline.h"
#include "hosts/wasm/attach/build.h"
#include "hosts/wasm/attach/cache.h"
#include "hosts/wasm/attach/faults.h"
#include "hosts/wasm/attach/policy.h"
#include "hosts/wasm/runtime/handover.h"
#include "hosts/wasm/runtime/helpers.h"
#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/stitch.h"
#include "hosts/wasm/translate/translate.h"
#include "hosts/wasm/vm/interpret.h"
#include "hosts/wasm/vm/names.h"
#include "hosts/wasm/vm/trap.h"

enum {
    NATIVE_HEADROOM = 256 << 10, /* bytes, for the frame that finds the limit passed and for what it calls */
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
    info.idle = s->idle = *info.slot;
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
         left && action == GRAFT_INTERPRET && !s->is_compiling; left--)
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

/* Drops the code of a site that is built again as soon as it is next wanted. */
static void rebuild(const adapter *a, site *s)
{
    if (s->is_current && s->builds <= PARTIAL_BUILDS)
        a->api->assumption_break(s->is_current);
    baseline_refuel(s, 0);
}

void tier_note_exit(adapter *a, site *s, uint32_t index)
{
    wasm_code *code = &s->function->code;
    code->instructions[index].was_reached = true;
    code->heat += WASM_HEAT(EXIT_COST);
    if (!s->loop && !a->hot && site_has_code(s) && policy_is_body_hot(a, s->function))
        rebuild(a, s);
}

/* The entry comes before the body, because compiling it may push other code out of a full cache. */
static bool has_entry(adapter *a, site *s)
{
    linkage *l = s->linkage ? s->linkage : linkage_of(a, s->function);
    s->linkage = l && linkage_entry(a, l) ? l : NULL;
    return s->linkage;
}

/* Whether a hot body has code now. */
static bool has_body(adapter *a, site *s, int32_t *countdown)
{
    if (!has_entry(a, s))
        return false;
    *countdown = 0;
    return has_native_stack(a) && (site_has_code(s) || has_code(a, s, countdown));
}

/* `ticks` has, for each site, how many an earlier run counted without finding it hot; or is NULL. */
static void use_stitched(adapter *a, wasm_function *function, const graft_code *code, const uint32_t *ticks)
{
    function_state *state = function->data;
    site *body = state->sites;
    state->stitched = a->api->code_address(code);
    if (!body->site)
        function->native = state->stitched;
    for (site *s = body; s <= body + state->loop_count; s++) {
        s->function = function;
        baseline_refuel(s, a->hot || s->site || s->is_cached
                               ? 0
                               : BATCH + state->length / 2 + (ticks ? 2 * (int64_t)ticks[s - body] : 0));
    }
}

static bool stitch(adapter *a, wasm_function *function)
{
    site *body = site_of(function, NULL);
    if (!body)
        return false;
    ((function_state *)function->data)->was_stitched = true;
    graft_code *code = has_entry(a, body) && linkage_open(a, function) ? stitch_function(a, function) : NULL;
    if (code)
        use_stitched(a, function, code, NULL);
    return code;
}

static void recall(adapter *a, wasm_function *function)
{
    const uint32_t *ticks;
    if (!cache_recall(a, function) || !has_entry(a, site_of(function, NULL)) || !linkage_open(a, function))
        return;
    const graft_code *code = cache_take_stitched(a, function, &ticks);
    if (code)
        use_stitched(a, function, code, ticks);
}

static bool is_stitched_body(const function_state *state)
{
    return state && state->stitched && (!state->sites->site || state->sites->idle == state->stitched);
}

/* Whether the function's slot has code, for which there is room on the C stack. */
static bool can_run_natively(adapter *a, wasm_function *function)
{
    function_state *state = function->data;
    if (!state || !(state->stitched || state->sites->site || state->sites->is_cached)) {
        if (!site_prepare(function))
            return false;
        function->code.instructions->was_reached = true;
        if (policy_is_worth_stitching(a, function))
            stitch(a, function);
        state = function->data;
        if (!is_stitched_body(state) &&
            !(a->tiers & GRAFT_OPTIMISING && (a->hot || policy_is_body_hot(a, function)))) {
            function->code.heat += WASM_HEAT(CALL_COST * BATCH);
            function->countdown = BATCH;
            return false;
        }
    }
    if (is_stitched_body(state)) {
        function->countdown = 0;
        return has_native_stack(a);
    }
    site *body = site_of(function, NULL);
    return body && has_body(a, body, &function->countdown);
}

bool tier_run_call(wasm_tier *tier, wasm_function *function, wasm_value *slots)
{
    adapter *a = (adapter *)tier;
    build_take_compiled(a);
    if (!function->was_offered)
        recall(a, function);
    function->was_offered = true;
    if (!can_run_natively(a, function)) {
        if (site_prepare(function))
            function->code.instructions->was_reached = true;
        return false;
    }
    const linkage *l = ((function_state *)function->data)->sites->linkage;
    run_native(a, &(native_run){.slots = slots}, (native_entry *)l->entry, function->native, function, slots,
               function);
    return true;
}

/* Whether the activation is to go on in the interpreter, which enters a loop's optimised code. */
static bool leaves_stitched_code(adapter *a, site *s)
{
    if (!s->loop && (uintptr_t)a->run->innermost.sp <= s->function->instance->native_limit)
        return true;
    baseline_refuel(s, a->tiers & GRAFT_OPTIMISING ? 0 : INT32_MAX);
    if (!(a->tiers & GRAFT_OPTIMISING))
        return false;
    build_take_compiled(a);
    site *body = site_of(s->function, NULL);
    if (!site_has_code(s) && (s->is_compiling || body->is_compiling)) {
        baseline_refuel(s, WAITING_FUEL);
        return false;
    }
    if (s->loop) {
        cache_recall_loop(a, s);
        s->function->code.heat += WASM_HEAT(EXIT_COST);
        if (site_has_code(s) || s->is_cached || (s->entry && site_has_code(body)))
            return s->is_due = true;
    }
    verdict found = !a->hot                     ? policy_weigh(a, s)
                    : !s->loop                  ? HOT_BODY
                    : ++s->iterations >= a->hot ? HOT_LOOP
                                                : STILL_WARM;
    if (found == HOT_BODY)
        has_body(a, body, &(int32_t){0});
    return s->is_due = found == HOT_LOOP;
}

static uint32_t look(wasm_instance *instance, uint32_t index, int32_t loop, wasm_value *frame)
{
    adapter *a = (adapter *)instance->store->tier;
    wasm_function *function = instance->functions[index];
    graft_native_frame stitched = NOTE_CALLER(instance->store);
    if (!site_prepare(function))
        wasm_stop(instance->store, WASM_TRAP_NO_MEMORY);
    wasm_instruction *at = function->code.instructions + (loop < 0 ? 0 : loop);
    function->code.instructions->was_reached = true;
    if (!leaves_stitched_code(a, site_of(function, loop < 0 ? NULL : at)))
        return false;
    if (loop >= 0)
        at->to = 0;
    wasm_value *slots = memcpy(handover_begin(a, function), frame, function->code.slot_count * sizeof *frame);
    handover_finish(a, function, at, stitched);
    memcpy(frame, slots, function->signature->result_count * sizeof *frame);
    return true;
}

const graft_helper_row tier_look = {"look",          (graft_address)look, "i:piip",
                                    GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL,     GRAFT_INTERPRETS};

/* Returns where the interpreter goes on, or NULL at the end. */
static wasm_instruction *run_from_loop(adapter *a, wasm_function *function, graft_address code,
                                       uint32_t entry, wasm_value *slots)
{
    native_run run = {.slots = slots, .resumed = function};
    function->countdown = 0;
    run_native(a, &run, (native_entry *)site_of(function, NULL)->linkage->entry, code, function, slots,
               ENTRY_ARGUMENT(entry));
    return run.resume;
}

/* For a loop that is not to be optimised now. */
static wasm_instruction *stay_unoptimised(adapter *a, site *s, wasm_value *slots)
{
    const function_state *state = s->function->data;
    if (policy_is_worth_stitching(a, s->function))
        stitch(a, s->function);
    if (!state->stitched || !has_native_stack(a))
        return s->loop + 1;
    s->loop->to = 0;
    s->function->code.heat += WASM_HEAT(ENTRY_COST);
    return run_from_loop(a, s->function, state->stitched, s->loop->c, slots);
}

static wasm_instruction *enter_body(adapter *a, site *s, wasm_value *slots)
{
    wasm_function *function = s->function;
    site *body = site_of(function, NULL);
    if (!(site_has_code(body) && s->entry)) {
        if (!a->hot && !s->is_due && !policy_is_body_hot(a, function))
            return stay_unoptimised(a, s, slots);
        s->is_due = false;
        if (site_has_code(body))
            rebuild(a, body);
    }
    if (!has_body(a, body, (int32_t *)&s->loop->to) || !s->entry)
        return body->is_compiling ? stay_unoptimised(a, s, slots) : s->loop + 1;
    wasm_instruction *resume = run_from_loop(a, function, function->native, s->entry, slots);
    /* Going on after the LOOP, not at it, the interpreter makes progress before it enters again. */
    return resume && resume->opcode == WASM_LOOP ? resume + 1 : resume;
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
    if (!s)
        return loop + 1;
    if (!(a->tiers & GRAFT_OPTIMISING))
        return stay_unoptimised(a, s, slots);
    build_take_compiled(a);
    cache_recall_loop(a, s);
    s->iterations += s->iterations < BUSY_ITERATIONS ? (a->hot ? 1 : BATCH) : 0;
    bool is_wanted = a->hot || s->site || s->is_cached || s->is_due;
    if (!is_wanted && !policy_may_be_hot(code))
        return stay_unoptimised(a, s, slots);
    policy_choose_region(a, s);
    if (s->enters_body)
        return enter_body(a, s, slots);
    if (!a->hot && function->countdown > 0 && function->countdown <= BATCH && policy_is_body_hot(a, function))
        function->countdown = 0;
    if (!is_wanted && !policy_is_loop_hot(a, s))
        return stay_unoptimised(a, s, slots);
    native_entry *entry = linkage_entry(a, &a->loops);
    if (!entry || build_is_over_budget(s) || !has_native_stack(a) || !has_code(a, s, countdown))
        return s->is_compiling ? stay_unoptimised(a, s, slots) : loop + 1;
    baseline_refuel(s, 0);
    wasm_value resume = {0};
    code->heat += WASM_HEAT(ENTRY_COST);
    run_native(a, &(native_run){.slots = slots, .looping = code}, entry, s->loop_code, function, &resume,
               slots);
    if (a->store->exception || !resume.i32)
        return NULL;
    code->instructions[resume.i32 - 1].was_reached = true;
    return &code->instructions[resume.i32 - 1];
}

bool tier_compile(adapter *a, wasm_function *function)
{
    site *s = wasm_function_prepare(function) ? site_of(function, NULL) : NULL;
    return s && (a->tiers & GRAFT_OPTIMISING ? has_code(a, s, &function->countdown) : stitch(a, function));
}
