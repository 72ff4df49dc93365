/* An instruction's stencil comes from the same translation as optimised code does. Only slots, constants and
 * traps are made differently (see stencil_state), and control flow here. */
#include "hosts/wasm/translate/stencils.h"

#include "hosts/wasm/runtime/helpers.h"
#include "hosts/wasm/runtime/linkage.h"
#include "hosts/wasm/translate/slots.h"
#include "hosts/wasm/translate/translate.h"

/* Real programs need a few hundred. */
enum { MOST_STENCILS = 2048 };

static void go_on(translator *t, uint32_t hole, graft_value passed)
{
    GRAFT_EMIT(t, continue_at, hole, &passed, passed != 0);
}

static graft_value count(translator *t, uint32_t hole, int step)
{
    graft_value counter = plus_hole(t, t->anchor, hole);
    graft_value sum = op2k(t, GRAFT_ADD, load(t, GRAFT_I32, counter, 0, ALIAS_STORE), step);
    store(t, counter, 0, sum, ALIAS_STORE);
    return sum;
}

static void jump_unless(translator *t, graft_value condition, graft_value passed)
{
    graft_block jumps = when(t, condition, GRAFT_LIKELY), stays = GRAFT_EMIT(t, block, false);
    GRAFT_EMIT(t, jump, stays);
    GRAFT_EMIT(t, begin, jumps);
    go_on(t, HOLE_JUMP, passed);
    GRAFT_EMIT(t, begin, stays);
}

static void translate_branch(translator *t, graft_value condition, bool jumps_if_true)
{
    jump_unless(t, jumps_if_true ? negation(t, condition) : condition, 0);
    count(t, HOLE_TO, 1);
    go_on(t, GRAFT_NEXT_STEP, 0);
}

static void translate_tick(translator *t, bool is_call)
{
    poll_for_interrupt(t);
    if (is_call) {
        graft_value limit = load_data(t, GRAFT_PTR, &t->instance->native_limit, ALIAS_CODE, 0);
        jump_unless(t, op2(t, GRAFT_UGT, t->api->stack_pointer(t->b), limit), 0);
    }
    jump_unless(t, op2k(t, GRAFT_SGE, count(t, HOLE_TO, -1), 0), 0);
    go_on(t, GRAFT_NEXT_STEP, 0);
}

static void translate_look(translator *t)
{
    graft_value has_ended =
        GRAFT_CALL(t, t->adapter->look, pointer(t, t->instance), GRAFT_EMIT(t, hole, HOLE_B),
                   GRAFT_EMIT(t, hole, HOLE_C), plus_hole(t, t->api->stack_pointer(t->b), HOLE_A));
    jump_unless(t, negation(t, has_ended), 0);
    go_on(t, HOLE_TRAP, 0);
}

static void fill_slots(translator *t, const wasm_signature *parameters_of)
{
    for (uint32_t i = 0; i < (parameters_of ? parameters_of->parameter_count : CLEARED_SLOTS); i++) {
        graft_type type = graft_type_of(parameters_of ? parameters_of->parameters[i] : TYPE_V128);
        write_slot(t, SLOT_IN(HOLE_A) + i * sizeof(wasm_value), type,
                   parameters_of ? GRAFT_EMIT(t, parameter, i + 1)
                                 : GRAFT_EMIT(t, constant, type, &(graft_bits){0}));
    }
    go_on(t, GRAFT_NEXT_STEP,
          parameters_of ? convert(t, GRAFT_TRUNC, GRAFT_I32,
                                  GRAFT_EMIT(t, parameter, parameters_of->parameter_count + 1))
                        : 0);
}

/* The example, with its slots replaced. */
static wasm_instruction model_of(stencil_key key, const wasm_instruction *example)
{
    wasm_instruction model = *example;
    uint32_t *fields[] = {&model.a, &model.b, &model.c, &model.to};
    static const uint8_t holes[] = {HOLE_A, HOLE_B, HOLE_C, HOLE_TO};
    unsigned slots = flow_slot_fields(example) | READS_A;
    for (unsigned i = 0; i < 4; i++)
        if (slots >> i & 1)
            *fields[i] = SLOT_IN(key.traits >> i & 1 ? ACCUMULATOR : holes[i]);
    if (key.traits & HAS_OFFSET)
        model.c = 0;
    return model;
}

static void translate_model(translator *t, known_stencil *known, const wasm_instruction *example)
{
    unsigned traits = known->key.traits;
    wasm_instruction model[2] = {model_of(known->key, example)}; /* A call looks for a BR_THROWN. */
    t->stencil->example = example;
    t->stencil->has_immediate = traits & HAS_IMMEDIATE;
    t->stencil->has_offset = traits & HAS_OFFSET;
    if (traits & HAS_PLACE)
        t->stencil->place = example->opcode == WASM_CALL ? (void *)&t->instance->functions[example->c]->native
                                                         : &t->instance->globals[example->c]->value;
    if (traits & TAKES_LAST_ARGUMENT)
        t->stencil->passed_slot =
            SLOT_IN(HOLE_A) +
            (t->instance->functions[example->c]->signature->parameter_count - 1) * sizeof(wasm_value);
    translate_instruction(t, model, 0);
    if (traits & (THEN_BR_IF | THEN_BR_UNLESS))
        translate_branch(t, t->stencil->accumulator, traits & THEN_BR_IF);
    else if (t->is_open)
        go_on(t, GRAFT_NEXT_STEP, traits & PASSES_RESULT ? t->stencil->accumulator : 0);
}

static void translate_stencil(translator *t, known_stencil *known, const wasm_instruction *example)
{
    stencil_key key = known->key;
    graft_value given = key.accumulator ? GRAFT_EMIT(t, parameter, 1) : 0;
    switch (key.opcode) {
    case STENCIL_ENTRY: fill_slots(t, t->frame->function->signature); break;
    case STENCIL_IS_RESUMED:
        jump_unless(t, negation(t, op2k(t, GRAFT_AND, given, 1)), given);
        go_on(t, GRAFT_NEXT_STEP, 0);
        break;
    case STENCIL_RESUME:
        GRAFT_CALL(t, &helper_resume, pointer(t, t->adapter->store),
                   plus_hole(t, t->api->stack_pointer(t->b), HOLE_A), GRAFT_EMIT(t, hole, HOLE_B));
        go_on(t, GRAFT_NEXT_STEP, op2k(t, GRAFT_SHR, given, 1));
        break;
    case STENCIL_CLEAR: fill_slots(t, NULL); break;
    case STENCIL_TICK:
    case STENCIL_CALLED: translate_tick(t, key.opcode == STENCIL_CALLED); break;
    case STENCIL_LOOK: translate_look(t); break;
    case STENCIL_TRAP:
        GRAFT_CALL(t, &helper_trap, pointer(t, t->adapter->store), given);
        t->api->unreachable(t->b);
        break;
    case STENCIL_AT_LEAST:
        jump_unless(t, op2(t, GRAFT_ULT, given, GRAFT_EMIT(t, hole, HOLE_B)), given);
        go_on(t, GRAFT_NEXT_STEP, given);
        break;
    case STENCIL_CASE: count(t, HOLE_TO, 1); /* fall through */
    case WASM_BR: go_on(t, HOLE_JUMP, 0); break;
    case STENCIL_EPILOGUE: GRAFT_EMIT(t, ret, NULL); break;
    case WASM_BR_IF:
    case WASM_BR_UNLESS:
        translate_branch(t, read_slot(t, model_of(key, example).a, GRAFT_I32), key.opcode == WASM_BR_IF);
        break;
    default: translate_model(t, known, example);
    }
}

/* Each value may need the scratch space twice: spilled, and as an argument. */
static bool fits_scratch(const wasm_signature *signature)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < signature->parameter_count + signature->result_count; i++) {
        wasm_type type = i < signature->parameter_count ? signature->parameters[i]
                                                        : signature->results[i - signature->parameter_count];
        bytes += type == TYPE_V128 ? 16 : 8;
    }
    return 2 * (bytes + 16) <= GRAFT_STENCIL_SCRATCH;
}

static bool calls_within_scratch(adapter *a, wasm_instance *instance, const wasm_instruction *at)
{
    if (!at || at->opcode < WASM_CALL || at->opcode > WASM_RETURN_CALL_REF)
        return true;
    const linkage *l =
        linkage_for(a, instance, at->opcode == WASM_CALL ? instance->module->functions[at->c].type : at->c);
    return l && fits_scratch(l->signature);
}

static graft_stencil *compile(adapter *a, wasm_function *function, known_stencil *known,
                              const wasm_instruction *example)
{
    stencil_key key = known->key;
    const linkage *l = linkage_of(a, function);
    if (!l || (key.opcode == STENCIL_ENTRY && !fits_scratch(l->signature)) ||
        !calls_within_scratch(a, function->instance, example))
        return NULL;
    const uint8_t passed[] = {GRAFT_PTR, graft_type_of(key.accumulator)};
    graft_signature signature = l->native;
    if (key.opcode != STENCIL_ENTRY) {
        signature.parameters = passed;
        signature.parameter_count = key.accumulator ? 2 : 1;
    }
    if (key.opcode != WASM_RETURN)
        signature.result_count = 0;
    graft_builder *b = linkage_builder(a, function->instance, "wasm stencil", &signature);
    if (!b)
        return NULL;
    a->api->set_thrifty(b);
    stencil_state state = {.passed_slot = SLOT_IN(ACCUMULATOR)};
    translator t = {a->api,
                    b,
                    a,
                    site_of(function, NULL),
                    function->instance,
                    a->api->parameter(b, 0),
                    &(activation){.function = function},
                    &state,
                    .is_open = true};
    translate_stencil(&t, known, example);
    free(t.values.items);
    known->can_trap = state.can_trap;
    return a->api->compile_stencil(b, key.frame_log2 ? 1u << key.frame_log2 : 0, key.opcode == STENCIL_ENTRY);
}

static bool grow_table(instance_state *state)
{
    known_stencil **old = state->stencils;
    uint32_t size = old ? state->stencil_mask + 1 : 0, larger = old ? 4 * size : 256;
    if (!(state->stencils = calloc(larger, sizeof(void *)))) {
        state->stencils = old;
        return false;
    }
    state->stencil_mask = larger - 1;
    for (uint32_t i = 0; i < size; i++)
        if (old[i])
            *stencil_place(state, old[i]->key) = old[i];
    free(old);
    return true;
}

const known_stencil *stencil_make(adapter *a, wasm_function *function, stencil_key key,
                                  const wasm_instruction *example)
{
    instance_state *state = function->instance->tier_data;
    if (state->stencil_count * 4 >= state->stencil_mask && !grow_table(state))
        return NULL;
    known_stencil **place = stencil_place(state, key);
    if (!*place && state->stencil_count < MOST_STENCILS && (*place = calloc(1, sizeof **place))) {
        state->stencil_count++;
        (*place)->head = stencil_key_head(key);
        (*place)->key = key;
        (*place)->stencil = compile(a, function, *place, example);
    }
    return *place;
}

void stencils_release(const adapter *a, instance_state *state)
{
    for (uint32_t i = 0; state && state->stencils && i <= state->stencil_mask; i++) {
        if (state->stencils[i])
            a->api->stencil_free(state->stencils[i]->stencil);
        free(state->stencils[i]);
    }
    if (state)
        free(state->stencils);
}
