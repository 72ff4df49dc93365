/* Each instruction becomes a step. A value that the next instruction reads is passed to it in the
 * accumulator, and a temporary is then never stored. Until the end, jumps name labels: an instruction's
 * index, or a number beyond those. */
#include "hosts/wasm/translate/stitch.h"

#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/stencils.h"
#include "hosts/wasm/vm/linear_memory.h"

enum { SMALLEST_FRAME_LOG2 = 8, LARGEST_FRAME_LOG2 = 17, NO_SLOT = -1 };

typedef WASM_ARRAY(graft_step) step_list;

typedef struct {
    adapter *a;
    wasm_function *function;
    step_list hot, cold;
    WASM_ARRAY(uint32_t) labels; /* the index of a hot step, or the complement of a cold one's */
    uint32_t *loops;             /* the label of each */
    uint32_t position, first_position, counter_count;
    uint32_t ending;     /* the label of returning the results in the first slots */
    wasm_type held_type; /* of the value in the accumulator */
    unsigned readers;    /* of that, by the next instruction */
    graft_step spare;
    uint8_t frame_log2;
    bool has_failed;
} stitcher;

static int32_t in_frame(uint32_t slot)
{
    return (int32_t)(GRAFT_STENCIL_SCRATCH + slot);
}

static int32_t from_anchor(const stitcher *s, const void *place)
{
    return (int32_t)((const char *)place - (const char *)anchor_of(s->function->instance));
}

static int32_t counter_at(const stitcher *s, uint32_t index)
{
    return from_anchor(s, s->function->instance->counters) + (int32_t)(index * sizeof(uint32_t));
}

static int32_t new_label(stitcher *s, uint32_t step)
{
    s->has_failed |= !WASM_RESERVE(s->labels, 1);
    if (s->has_failed)
        return 0;
    s->labels.items[s->labels.count] = step;
    return (int32_t)s->labels.count++;
}

/* The step is filled in where it lies, since copying it would stall behind the stores that made it. After a
 * failure it is a spare one. */
static inline graft_step *next_step(stitcher *s, step_list *steps)
{
    s->has_failed |= !WASM_RESERVE(*steps, 1);
    return s->has_failed ? &s->spare : &steps->items[steps->count];
}

/* Ends the next step. Returns whether it can trap. */
__attribute__((always_inline)) static inline bool add(stitcher *s, step_list *steps, stencil_key key,
                                                      const wasm_instruction *example)
{
    const known_stencil *known = s->has_failed ? NULL : stencil_for(s->a, s->function, key, example);
    s->has_failed = !known || !known->stencil;
    if (s->has_failed)
        return false;
    steps->items[steps->count].stencil = known->stencil;
    steps->items[steps->count++].position = s->position;
    return known->can_trap;
}

static void add_plain(stitcher *s, step_list *steps, stencil_key key, graft_step step)
{
    *next_step(s, steps) = step;
    add(s, steps, key, NULL);
}
#define ADD(s, steps, key, ...) add_plain(s, &(s)->steps, key, (graft_step){.holes = {__VA_ARGS__}})
#define KEY(...) ((stencil_key){.opcode = __VA_ARGS__})

static void add_tick(stitcher *s, uint16_t opcode, uint32_t counter, int32_t index)
{
    int32_t look = new_label(s, ~s->cold.count);
    ADD(s, hot, KEY(opcode), [HOLE_JUMP] = look, [HOLE_TO] = counter_at(s, counter));
    ADD(s, cold,
        KEY(STENCIL_LOOK), [HOLE_JUMP] = (int32_t)s->ending, [HOLE_TRAP] = new_label(s, s->hot.count),
        [HOLE_A] = in_frame(0), [HOLE_B] = (int32_t)s->function->index, [HOLE_C] = index);
}

/* A binary search for the index in the accumulator, among runs of entries that have one target each. A run
 * counts as its first entry. */
static void add_cases(stitcher *s, const wasm_instruction *table, const uint32_t *runs, uint32_t count)
{
    if (count == 1) {
        const wasm_instruction *entry = table + 1 + *runs;
        ADD(s, hot, KEY(STENCIL_CASE),
            [HOLE_JUMP] = (int32_t)(entry + (int32_t)entry->c - s->function->code.instructions),
            [HOLE_TO] = counter_at(s, s->counter_count + *runs));
        return;
    }
    uint32_t half = *runs ? count / 2 : 1; /* Go's functions nearly always begin at their first case. */
    int32_t upper = new_label(s, 0);
    ADD(s, hot,
        KEY(STENCIL_AT_LEAST, .accumulator = TYPE_I32), [HOLE_JUMP] = upper, [HOLE_B] = (int32_t)runs[half]);
    add_cases(s, table, runs, half);
    s->labels.items[upper] = s->hot.count;
    add_cases(s, table, runs + half, count - half);
}

static void add_table(stitcher *s, const wasm_instruction *table)
{
    wasm_instruction fetch = {WASM_COPY_32, TYPE_I32, .a = table->a};
    if (!s->readers) {
        *next_step(s, &s->hot) = (graft_step){.holes = {[HOLE_A] = in_frame(table->a)}};
        add(s, &s->hot, KEY(WASM_COPY_32, WRITES | PASSES_RESULT, TYPE_I32), &fetch);
    }
    s->readers = 0;
    uint32_t *runs = malloc((table->b + 1) * sizeof *runs), count = 0;
    for (uint32_t i = 0; runs && i <= table->b; i++)
        if (!i || table[i + 1].c + 1 != table[i].c)
            runs[count++] = i;
    s->has_failed |= !runs;
    if (runs)
        add_cases(s, table, runs, count);
    s->counter_count += table->b + 1;
    free(runs);
}

/* Where a callee's code or a global's value lies, if many such can share a stencil. */
static const void *shared_place(stitcher *s, const wasm_instruction *at)
{
    const wasm_instance *instance = s->function->instance;
    if (at->opcode != WASM_CALL)
        return at->c >= instance->module->imported[WASM_KIND_GLOBAL] && instance->globals[at->c]->is_mutable
                   ? &instance->globals[at->c]->value
                   : NULL;
    wasm_function *callee = instance->functions[at->c];
    if (callee->instance != instance)
        return NULL;
    s->has_failed |= !linkage_open(s->a, callee);
    return &callee->native;
}

static inline void describe_other(stitcher *s, const wasm_instruction *at, unsigned fields, stencil_key *key)
{
    if (at->opcode >= WASM_WIDE) {
        const wasm_access *access = &s->function->code.accesses[at->c];
        s->has_failed |= access->offset > UINT32_MAX;
        key->details[0] = access->memory;
        key->details[1] = (uint32_t)access->offset;
        return;
    }
    bool has_immediate = at->opcode >= WASM_IMMEDIATE;
    bool has_offset = wasm_opcodes[at->opcode - has_immediate * WASM_IMMEDIATE].access_size &&
                      at->c <= WASM_GUARD_SIZE - sizeof(wasm_value);
    key->traits = has_immediate * HAS_IMMEDIATE | has_offset * HAS_OFFSET;
    key->details[0] = fields & READS_B || has_immediate ? 0 : at->b;
    key->details[1] = fields & READS_C || has_offset ? 0 : at->c;
}

/* Fills in what the key and the holes take from the fields that are no slots. */
static inline void describe(stitcher *s, const wasm_instruction *at, unsigned fields, stencil_key *key,
                            int32_t *holes)
{
    const wasm_function *function = s->function;
    const void *place;
    switch (at->opcode) {
    case WASM_COPY_32 ... WASM_COPY_128: break;
    case WASM_BR:
    case WASM_BR_IF:
    case WASM_BR_UNLESS:
        holes[HOLE_JUMP] = (int32_t)(at + (int32_t)at->c - function->code.instructions);
        break;
    case WASM_CONSTANT:
        if (wasm_size_of(at->type) == 4 || (int64_t)wasm_wide_bits(at) == (int32_t)at->b)
            key->traits = HAS_IMMEDIATE;
        break;
    case WASM_RETURN:
        key->frame_log2 = s->frame_log2;
        key->details[0] = at->b;
        key->details[1] = at->b > 1 ? function->key : at->b ? *function->signature->results : 0;
        break;
    case WASM_CALL:
    case WASM_GLOBAL_GET:
    case WASM_GLOBAL_SET:
        place = shared_place(s, at);
        key->traits = place ? HAS_PLACE | HAS_IMMEDIATE : 0;
        key->details[0] = !place                    ? at->c
                          : at->opcode == WASM_CALL ? function->instance->functions[at->c]->key
                                                    : 0;
        holes[HOLE_B] = (int32_t)CALLEE_BY_INDEX(at->c);
        holes[HOLE_C] = place ? from_anchor(s, place) : 0;
        break;
    case WASM_CALL_INDIRECT:
        key->details[0] = at->c;
        key->details[1] = at->to;
        break;
    case WASM_CATCH ... WASM_THROW_REF:
    case WASM_BR_THROWN ... WASM_HAS_TAG: s->has_failed = true; break;
    default: describe_other(s, at, fields, key);
    }
}

static bool is_conditional(const wasm_instruction *at)
{
    return at->opcode == WASM_BR_IF || at->opcode == WASM_BR_UNLESS;
}

/* Which of an instruction's fields can take a slot's value from the accumulator. */
static unsigned readers_of(const stitcher *s, const wasm_instruction *at, int64_t slot)
{
    if (at->checkpoint || (at->opcode == WASM_RETURN && at->b != 1))
        return 0;
    if (at->opcode == WASM_CALL) {
        uint32_t count = s->function->instance->functions[at->c]->signature->parameter_count;
        return count && slot == at->a + (count - 1) * (int64_t)sizeof(wasm_value) ? TAKES_LAST_ARGUMENT : 0;
    }
    return flow_slot_fields(at) &
           ((at->a == slot) * READS_A | (at->b == slot) * READS_B | (at->c == slot) * READS_C);
}

/* Returns the slot of its one result, or NO_SLOT. */
static inline int64_t hold_result(stitcher *s, const wasm_instruction *at, unsigned fields)
{
    const wasm_signature *callee =
        at->opcode == WASM_CALL ? s->function->instance->functions[at->c]->signature : NULL;
    bool returns_one = callee && callee->result_count == 1;
    s->held_type = returns_one ? *callee->results : at->type;
    return fields & WRITES ? (int64_t)at->to : returns_one ? (int64_t)at->a : NO_SLOT;
}

/* Returns how many instructions it took. */
static uint32_t add_instruction(stitcher *s, const wasm_instruction *at)
{
    unsigned fields = flow_slot_fields(at);
    stencil_key key = {at->opcode, 0, at->type, at->lane, s->readers ? s->held_type : TYPE_NONE, 0, {0}};
    int32_t *holes = next_step(s, &s->hot)->holes;
    holes[HOLE_JUMP] = holes[HOLE_TRAP] = 0;
    holes[HOLE_TO] = in_frame(at->to);
    holes[HOLE_A] = in_frame(at->a);
    holes[HOLE_B] = fields & READS_B ? in_frame(at->b) : (int32_t)at->b;
    holes[HOLE_C] = fields & READS_C ? in_frame(at->c) : (int32_t)at->c;
    describe(s, at, fields, &key, holes);
    unsigned traits = key.traits | s->readers;
    int64_t held = hold_result(s, at, fields);
    s->readers = held != NO_SLOT ? readers_of(s, at + 1, held) : 0;
    /* Tests and casts leave a reference on the stack. */
    bool is_used_up = s->readers && at->type != TYPE_REF && fields & WRITES &&
                      held >= s->function->code.local_count * (int64_t)sizeof(wasm_value);
    bool is_fused = is_used_up && is_conditional(at + 1);
    traits |= (s->readers ? PASSES_RESULT : 0) | (is_used_up ? WRITES : 0);
    if (is_fused) {
        traits |= at[1].opcode == WASM_BR_IF ? THEN_BR_IF : THEN_BR_UNLESS;
        holes[HOLE_JUMP] = (int32_t)(at + 1 + (int32_t)at[1].c - s->function->code.instructions);
        s->readers = 0;
    }
    if (is_fused || is_conditional(at))
        holes[HOLE_TO] = counter_at(s, s->counter_count++);
    key.traits = traits;
    if (add(s, &s->hot, key, at)) {
        holes[HOLE_TRAP] = new_label(s, ~s->cold.count);
        ADD(s, cold, KEY(STENCIL_TRAP, .accumulator = TYPE_I32), 0);
    }
    return 1 + is_fused;
}

static void add_body(stitcher *s)
{
    const wasm_code *code = &s->function->code;
    for (uint32_t index = 0; index < code->count && !s->has_failed;) {
        const wasm_instruction *at = &code->instructions[index];
        s->labels.items[index] = s->hot.count;
        s->position = s->first_position + index;
        if (at->opcode == WASM_LOOP) {
            add_tick(s, STENCIL_TICK, at->c + 1, (int32_t)index);
            s->loops[at->c] = index++;
        } else if (at->opcode == WASM_BR_TABLE) {
            add_table(s, at);
            index += at->b + 2;
        } else {
            index += add_instruction(s, at);
        }
    }
}

/* A binary search for the number of a loop in the accumulator. */
static void add_loop_entries(stitcher *s, uint32_t first, uint32_t count)
{
    if (count == 1) {
        ADD(s, hot, KEY(WASM_BR), [HOLE_JUMP] = (int32_t)s->loops[first]);
        return;
    }
    int32_t upper = new_label(s, 0);
    ADD(s, hot, KEY(STENCIL_AT_LEAST, .accumulator = TYPE_I32), [HOLE_JUMP] = upper,
        [HOLE_B] = (int32_t)(first + count / 2));
    add_loop_entries(s, first, count / 2);
    s->labels.items[upper] = s->hot.count;
    add_loop_entries(s, first + count / 2, count - count / 2);
}

static void add_function(stitcher *s)
{
    const wasm_function *function = s->function;
    const wasm_signature *signature = function->signature;
    s->position = s->first_position;
    s->ending = (uint32_t)new_label(s, 0);
    ADD(s, hot,
        KEY(STENCIL_ENTRY, .frame_log2 = s->frame_log2, .details = {function->key}), [HOLE_A] = in_frame(0));
    int32_t resuming = new_label(s, 0);
    if (function->code.loop_count)
        ADD(s, hot, KEY(STENCIL_IS_RESUMED, .accumulator = TYPE_I32), [HOLE_JUMP] = resuming);
    for (uint32_t local = signature->parameter_count; local < function->code.local_count;
         local += CLEARED_SLOTS)
        ADD(s, hot, KEY(STENCIL_CLEAR), [HOLE_A] = in_frame(local * sizeof(wasm_value)));
    add_tick(s, STENCIL_CALLED, 0, -1);
    add_body(s);
    s->labels.items[s->ending] = s->hot.count;
    add_instruction(s, &(wasm_instruction){WASM_RETURN, .b = signature->result_count, .checkpoint = 1});
    if (function->code.loop_count) {
        s->labels.items[resuming] = s->hot.count;
        ADD(s, hot, KEY(STENCIL_RESUME, .accumulator = TYPE_I32), [HOLE_A] = in_frame(0),
            [HOLE_B] = (int32_t)(function->code.slot_count * sizeof(wasm_value)));
        add_loop_entries(s, 0, function->code.loop_count);
    }
    ADD(s, cold, KEY(STENCIL_EPILOGUE, .frame_log2 = s->frame_log2), 0);
}

static graft_code *finish(stitcher *s, site *body)
{
    uint32_t first_cold = s->hot.count;
    if (s->has_failed || !WASM_RESERVE(s->hot, s->cold.count))
        return NULL;
    memcpy(s->hot.items + first_cold, s->cold.items, s->cold.count * sizeof(graft_step));
    s->hot.count += s->cold.count;
    for (graft_step *step = s->hot.items; step < s->hot.items + s->hot.count; step++) {
        for (int hole = HOLE_JUMP; hole <= HOLE_TRAP; hole++) {
            uint32_t target = s->labels.items[step->holes[hole]];
            step->holes[hole] = (int32_t)(target < first_cold ? target : first_cold + ~target);
        }
    }
    return s->a->api->stitch(s->a->engine, site_name(body).text, s->hot.items, s->hot.count, body);
}

static bool can_stitch(const wasm_function *function)
{
    const wasm_code *code = &function->code;
    wasm_instance *instance = function->instance;
    int32_t distance;
    return !code->has_tail_calls && code->slot_count - code->local_count <= WASM_MAX_CHECKPOINT_HEIGHT &&
           (code->slot_count + CLEARED_SLOTS) * sizeof(wasm_value) <= 1 << LARGEST_FRAME_LOG2 &&
           (instance->memory->reserved || !instance->memory->base) &&
           is_near_anchor(instance, instance->counters, &distance);
}

graft_code *stitch_function(adapter *a, wasm_function *function)
{
    const wasm_code *code = &function->code;
    wasm_instance *instance = function->instance;
    site *body = can_stitch(function) && linkage_state(instance) ? site_of(function, NULL) : NULL;
    if (!body)
        return NULL;
    stitcher s = {a,
                  function,
                  .first_position = site_add_frame(body, function, 0),
                  .counter_count = code->loop_count + 1,
                  .loops = calloc(code->loop_count + 1, sizeof *s.loops),
                  .frame_log2 = SMALLEST_FRAME_LOG2};
    while ((code->slot_count + CLEARED_SLOTS) * sizeof(wasm_value) > 1u << s.frame_log2)
        s.frame_log2 += s.frame_log2 < 12 ? 2 : 1;
    graft_code *made = NULL;
    if (s.first_position && s.loops && WASM_RESERVE(s.hot, code->count + 8) &&
        WASM_RESERVE(s.labels, code->count + 8)) {
        s.labels.count = code->count;
        add_function(&s);
        made = s.counter_count <= (size_t)(instance->counters_end - instance->counters) ? finish(&s, body)
                                                                                        : NULL;
    }
    if (made) {
        function_state *state = function->data;
        state->counters = instance->counters;
        state->counter_count = s.counter_count;
        state->stitched_position = s.first_position;
        state->new_stitched = made;
        linkage_state(instance)->has_new_code = true;
        instance->counters += s.counter_count;
    }
    free(s.loops);
    free(s.hot.items);
    free(s.cold.items);
    free(s.labels.items);
    return made;
}
