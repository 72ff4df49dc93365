#include "hosts/wasm/attach/baseline.h"

enum { MOST_FUEL = 1 << 20 };

static void add_to(uint32_t *count, uint64_t more)
{
    *count = *count + more < UINT32_MAX ? (uint32_t)(*count + more) : UINT32_MAX;
}

static uint64_t take(int32_t **counter)
{
    uint64_t count = (uint32_t) * *counter;
    *(*counter)++ = 0;
    return count;
}

static int32_t *fuel_of(const site *s)
{
    const function_state *state = s->function->data;
    return &state->counters[s - state->sites];
}

static uint64_t take_ticks(site *s)
{
    uint32_t ticks = (uint32_t)s->fuel - (uint32_t)*fuel_of(s);
    s->fuel = *fuel_of(s);
    add_to(&s->iterations, ticks);
    return ticks;
}

uint32_t baseline_ticks(const site *s)
{
    uint32_t ticks = s->iterations;
    add_to(&ticks, (uint32_t)s->fuel - (uint32_t)*fuel_of(s));
    return ticks;
}

void baseline_refuel(site *s, int64_t fuel)
{
    if (!((function_state *)s->function->data)->counters)
        return;
    uint32_t uncounted = (uint32_t)s->fuel - (uint32_t)*fuel_of(s);
    *fuel_of(s) = fuel < MOST_FUEL ? (int32_t)fuel : MOST_FUEL;
    s->fuel = (int32_t)((uint32_t)*fuel_of(s) + uncounted);
}

typedef struct {
    wasm_function *function;
    uint64_t *counts; /* by instruction: the jumps to it; once a LOOP is passed, the work that it was charged
                         up to */
    int64_t heat_each;
    baseline_work work;
} collector;

static void note_jumps(collector *c, wasm_instruction *branch, uint64_t count)
{
    const wasm_instruction *target = branch + (int32_t)branch->c;
    uint64_t *place = &c->counts[target - c->function->code.instructions];
    add_to(&branch->to, count);
    if (target > branch) {
        *place += count;
        return;
    }
    ((function_state *)c->function->data)->sites[target->c + 1].heat +=
        (int64_t)(c->work.instructions - *place) * c->heat_each;
    *place = c->work.instructions;
}

/* Only the branches that fall through are counted, and the rest follows from how often each place was
 * reached. An activation that is still running makes that off by one. */
baseline_work baseline_collect(wasm_function *function, int64_t heat_each)
{
    function_state *state = function->data;
    wasm_code *code = &function->code;
    int32_t *counter = state->counters + code->loop_count + 1;
    uint64_t runs = take_ticks(state->sites), fell;
    collector c = {function, calloc(code->count, sizeof *c.counts), heat_each, {0, runs}};
    for (uint32_t i = 0; c.counts && i < code->count; i++) {
        wasm_instruction *at = &code->instructions[i];
        runs += c.counts[i];
        c.work.instructions += runs;
        switch (at->opcode) {
        case WASM_LOOP:
            runs = take_ticks(site_of(function, at));
            at->was_reached |= runs != 0;
            c.counts[i] = c.work.instructions;
            break;
        case WASM_BR_IF:
        case WASM_BR_UNLESS:
            add_to(&at->b, fell = take(&counter));
            note_jumps(&c, at, runs > fell ? runs - fell : 0);
            runs = fell;
            break;
        case WASM_BR_TABLE:
            for (uint32_t entry = 1; entry <= at->b + 1; entry++)
                note_jumps(&c, at + entry, take(&counter));
            i += at->b + 1;
            runs = 0;
            break;
        case WASM_BR: note_jumps(&c, at, runs); /* fall through */
        case WASM_RETURN:
        case WASM_UNREACHABLE: runs = 0; break;
        case WASM_CALL: add_to(&at->b, runs); break;
        default: break;
        }
    }
    free(c.counts);
    return c.work;
}
