#include "hosts/wasm/attach/policy.h"

#include "hosts/wasm/attach/baseline.h"

/* In a huge function or a deep nest, a loop's code covers only the loops around it that are of moderate size.
 */
void policy_choose_region(const adapter *a, site *s)
{
    if (s->end)
        return;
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
static int64_t cost_of_building(const wasm_code *code, uint32_t reached)
{
    return WASM_HEAT(BREAK_EVEN) * (FIXED_COST + reached + (int64_t)reached * reached / HUGE_BUILD +
                                    (int64_t)reached * code->local_count / MANY_LOCALS);
}

bool policy_may_be_hot(const wasm_code *code)
{
    return code->heat >= cost_of_building(code, code->count / 64);
}

/* Whether a loop's region is left again too soon to pay for entering its code. */
static bool is_left_soon(const site *s)
{
    const wasm_instruction *first = s->function->code.instructions + s->first,
                           *end = s->function->code.instructions + s->end;
    uint64_t repeated = 0, left = 0;
    for (const wasm_instruction *at = first; at < end; at++) {
        int32_t distance = (int32_t)at->c;
        if (at->opcode == WASM_BR && distance <= 0)
            return false; /* The interpreter does not count these. */
        if (at->opcode != WASM_BR_IF && at->opcode != WASM_BR_UNLESS)
            continue;
        if (at + distance < first || at + distance >= end)
            left += at->to;
        else if (distance <= 0)
            repeated += (uint64_t)at->to * (uint32_t)(1 - distance);
        left += at + 1 == end ? at->b : 0;
    }
    return repeated + left * (s->end - s->first) < left * EXIT_COST;
}

/* Looking costs a pass over the code, so the heat has to grow by some part between two looks. */
static bool is_hot(const adapter *a, site *s, int64_t heat)
{
    if (s->is_compiling || heat < s->next_look)
        return s->is_compiling;
    policy_choose_region(a, s);
    if (s->loop && s->end - s->first < s->function->code.count && is_left_soon(s)) {
        s->next_look = 4 * heat;
        return false;
    }
    int64_t cost =
        cost_of_building(&s->function->code, flow_find_reached(&s->function->code, s->first, s->end));
    s->next_look = heat >= cost || cost > heat + heat / 8 ? cost : heat + heat / 8;
    return heat >= cost;
}

bool policy_is_body_hot(const adapter *a, wasm_function *function)
{
    const wasm_code *code = &function->code;
    /* Most functions never get past this, and so need no state. */
    site *s = policy_may_be_hot(code) ? site_of(function, NULL) : NULL;
    return s && is_hot(a, s, code->heat);
}

/* A loop is charged what the function's heat has grown by, up to what a batch of its iterations can have
 * cost. Its code may serve one activation only, and so has to wait longer. */
bool policy_is_loop_hot(const adapter *a, site *s)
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

bool policy_is_worth_stitching(const adapter *a, const wasm_function *function)
{
    const function_state *state = function->data;
    if (!(a->tiers & GRAFT_BASELINE) || (state && (state->was_stitched || state->sites->is_cached)))
        return false;
    if (a->hot)
        return a->hot > 1 || !(a->tiers & GRAFT_OPTIMISING);
    return function->code.heat >=
           WASM_HEAT(FIXED_STITCHING_COST + STITCHING_COST * (int64_t)function->code.count);
}

uint64_t policy_collect_heat(site *s)
{
    baseline_work work = baseline_collect(s->function, WASM_HEAT(1) / BASELINE_GAIN);
    s->function->code.heat += WASM_HEAT(work.instructions + CALL_COST * work.calls) / BASELINE_GAIN;
    ((function_state *)s->function->data)->was_called = work.calls;
    return work.instructions;
}

void policy_forget_heat(site *body)
{
    if (((function_state *)body->function->data)->counters)
        policy_collect_heat(body);
    body->function->code.heat = 0;
}

verdict policy_weigh(const adapter *a, site *s)
{
    wasm_function *function = s->function;
    function_state *state = function->data;
    site *body = state->sites;
    uint32_t ticks = (uint32_t)s->fuel + 1;
    int64_t work = (int64_t)policy_collect_heat(s), per_tick = work / (ticks + !ticks) + 1;
    verdict found = STILL_WARM;
    if (state->was_called && (body->site || policy_is_body_hot(a, function)))
        found = HOT_BODY;
    else if (!state->was_called && s->loop && s->heat >= LOOP_WAIT * cost_of_building(&function->code, 0) &&
             is_hot(a, s, s->heat / LOOP_WAIT))
        found = HOT_LOOP;
    /* Enough to pay for the next look, and to earn the heat that is missing. */
    int64_t missing =
        state->was_called ? body->next_look - function->code.heat : LOOP_WAIT * s->next_look - s->heat;
    int64_t wanted = missing / WASM_HEAT(1) * BASELINE_GAIN,
            least = LOOK_COST * BASELINE_GAIN * (int64_t)function->code.count;
    int64_t fuel = BATCH + (wanted > least ? wanted : least) / per_tick;
    baseline_refuel(s, fuel);
    /* Loops that keep step run out together, and one look serves them all. */
    for (site *peer = body + 1; s->loop && work < least && peer <= body + state->loop_count; peer++)
        if (!peer->site && peer->iterations >= s->iterations / 2 &&
            peer->fuel < (int64_t)function->code.count)
            baseline_refuel(peer, fuel > function->code.count ? fuel : function->code.count);
    return found;
}

/* The module's own compiler has optimised it, so Graft's second pass gains little outside small busy loops.
 * It is affordable as long as little has been compiled. */
bool policy_deserves_optimising(const adapter *a, const site *s, uint32_t reached)
{
    const wasm_code *code = &s->function->code;
    bool is_lavish = a->instructions_built < SMALL_PROGRAM;
    if (s->loop || (is_lavish && code->count < LARGE_FUNCTION))
        return true;
    for (const site *loop = s + 1; loop <= s + code->loop_count; loop++)
        if (loop->site ||
            (is_lavish ? loop->iterations >= BUSY_ITERATIONS / 10 && reached < 5 * LARGEST_OPTIMISED
                       : loop->iterations >= BUSY_ITERATIONS && reached < LARGEST_OPTIMISED))
            return true;
    return false;
}

/* Each build takes in longer runs of code that was never reached. An exit returns to the compiled frame, so
 * it would turn a tail call into one that takes stack. */
uint32_t policy_longest_gap(const adapter *a, const site *s)
{
    const wasm_code *code = &s->function->code;
    /* A huge function may be too much for the compiler whole, and would then lose its code for good. */
    bool is_huge = code->count > HUGE_BUILD;
    uint32_t step = is_huge && s->builds > HUGE_GAP_STEPS ? HUGE_GAP_STEPS : s->builds;
    bool has_paid_for_all = !is_huge && !a->is_stressed && s->instructions_built >= code->count / WHOLE_SHARE;
    if (code->has_tail_calls || step >= PARTIAL_BUILDS || has_paid_for_all ||
        (!a->is_stressed && code->count < PARTIAL_FUNCTION))
        return UINT32_MAX;
    return a->is_stressed ? step : (uint32_t)FIRST_GAP << step;
}
