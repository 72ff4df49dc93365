/* Any bytes as a sequence of calls to a builder. Most choices are sensible, so that sequences get far, and
 * the rest are wild. Misuse must give a sticky error with a message, never a crash or an internal error.
 * The code is never run, since its addresses and loops are arbitrary. */
#include "graft.h"
#include "tests/fuzz/choices.h"
#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>

enum { KEPT = 32, MOST_TYPES = 6, HELPERS = 3 };

graft_negotiate_function graft_negotiate;
unsigned long fuzz_inputs_compiled;

static const graft_api *api;

typedef struct handles {
    uint32_t items[KEPT], count;
} handles;

typedef struct signature {
    graft_signature declared;
    uint8_t parameters[MOST_TYPES], results[MOST_TYPES];
} signature;

typedef struct session {
    choices input;
    graft_builder *b;
    handles values, variables, snapshots, waiting_blocks, loop_headers;
    signature own, callees[HELPERS];
    graft_helper *helpers[HELPERS];
    graft_assumption *assumption;
} session;

static uint32_t keep(handles *kept, uint32_t handle)
{
    return kept->items[kept->count++ % KEPT] = handle;
}

/* A wild handle is near a real one, so it often belongs to this builder, but is of another kind. */
static uint32_t pick(session *s, const handles *kept)
{
    uint32_t choice = byte(&s->input), count = kept->count < KEPT ? kept->count : KEPT;
    return choice == WILD ? kept->items[0] + byte(&s->input) - 8
           : count        ? kept->items[(kept->count - 1 - choice % count) % KEPT]
                          : 0;
}

static graft_type any_type(session *s)
{
    return (graft_type)(GRAFT_I8 + below(&s->input, GRAFT_F64X2));
}

static graft_value value_of(session *s, graft_type type)
{
    for (int attempt = 0; attempt < 3; attempt++) {
        graft_value value = pick(s, &s->values);
        if (api->type_of(s->b, value) == type)
            return value;
    }
    graft_bits bits = {.i64 = (int8_t)byte(&s->input)};
    return byte(&s->input) == WILD ? pick(s, &s->values) : api->constant(s->b, type, &bits);
}

static void values_of(session *s, const uint8_t *types, uint32_t count, graft_value *values)
{
    for (uint32_t i = 0; i < count; i++)
        values[i] = value_of(s, types[i]);
}

static void make_signature(session *s, signature *made)
{
    uint32_t convention = below(&s->input, 2), pinned = convention ? below(&s->input, 3) : 0;
    uint32_t parameters = byte(&s->input) % 4 + pinned % 3,
             results = byte(&s->input) % (convention ? MOST_TYPES : 2);
    for (uint32_t i = 0; i < MOST_TYPES; i++) {
        made->parameters[i] = i < pinned ? GRAFT_PTR : GRAFT_I32 + below(&s->input, convention ? 10 : 4);
        made->results[i] = GRAFT_I32 + below(&s->input, convention ? 10 : 4);
    }
    made->declared =
        (graft_signature){convention, pinned, parameters, results, made->parameters, made->results};
}

static graft_value any_snapshot(session *s)
{
    graft_value held[4];
    uint32_t count = byte(&s->input) % 6;
    if (count > 4)
        return s->snapshots.count ? pick(s, &s->snapshots) : api->snapshot(s->b, 0, NULL, 0);
    for (uint32_t i = 0; i < count; i++)
        held[i] = pick(s, &s->values);
    return keep(&s->snapshots, api->snapshot(s->b, byte(&s->input), held, count));
}

static graft_value operate(session *s)
{
    graft_builder *b = s->b;
    graft_value x = pick(s, &s->values);
    graft_type type = api->type_of(b, x);
    bool is_float = type == GRAFT_F32 || type == GRAFT_F64 || type >= GRAFT_F32X4;
    graft_value y = value_of(s, type);
    uint32_t way = byte(&s->input) % 32;
    graft_op any = (graft_op)below(&s->input, GRAFT_UNREACHABLE);
    if (way == 0)
        return api->op1(b, any, x);
    if (way == 1)
        return api->op2(b, any, x, y);
    if (way == 2)
        return api->convert(b, (graft_op)(GRAFT_SEXT + any % 28), any_type(s), x);
    if (way == 3)
        return api->op3(b, (graft_op)(GRAFT_SELECT + any % 24), x, y, pick(s, &s->values));
    if (way < 8)
        return api->op3(b, GRAFT_SELECT, value_of(s, GRAFT_I32), x, y);
    if (way < 12 && type <= GRAFT_I64)
        return api->op3(b, (graft_op)(GRAFT_ADD_CHECKED + any % 3), x, y, any_snapshot(s));
    if (way < 18)
        return api->op2(b, (graft_op)((is_float ? GRAFT_FEQ : GRAFT_EQ) + any % 10), x, y);
    if (way < 24 && type <= GRAFT_I64)
        return api->op2k(b, (graft_op)(GRAFT_ADD + any % 11), x, (int8_t)byte(&s->input));
    return api->op2(b, (graft_op)((is_float ? GRAFT_FADD : GRAFT_AND) + any % 3), x, y);
}

static void access_memory(session *s)
{
    graft_value address = value_of(s, GRAFT_PTR);
    int32_t offset = (int32_t)below(&s->input, 32);
    graft_aliases aliases = 1 + below(&s->input, 7);
    uint32_t flags = below(&s->input, 16);
    if (byte(&s->input) % 2)
        keep(&s->values, api->load(s->b, any_type(s), address, offset, aliases, flags));
    else
        api->store(s->b, address, offset, pick(s, &s->values), aliases, flags);
}

static void call(session *s, bool is_tail)
{
    graft_value arguments[MOST_TYPES], results[MOST_TYPES];
    uint32_t index = byte(&s->input) % HELPERS;
    const graft_signature *declared = &s->callees[index].declared;
    values_of(s, declared->parameters, declared->parameter_count, arguments);
    graft_value callee = byte(&s->input) % 4 ? 0 : value_of(s, GRAFT_PTR);
    if (is_tail)
        api->tail_call(s->b, s->helpers[index], callee, arguments);
    else if (api->call(s->b, s->helpers[index], callee, arguments, results))
        keep(&s->values, results[declared->result_count - 1]);
}

static graft_block any_target(session *s)
{
    uint32_t way = byte(&s->input) % 4;
    if (way == 0 && s->loop_headers.count)
        return pick(s, &s->loop_headers);
    if ((way == 1 && s->waiting_blocks.count) || s->waiting_blocks.count == KEPT)
        return pick(s, &s->waiting_blocks);
    graft_block made = keep(&s->waiting_blocks, api->block(s->b, way == 2));
    return way == 2 ? keep(&s->loop_headers, made) : made;
}

static void give_results(session *s)
{
    graft_value results[MOST_TYPES];
    values_of(s, s->own.results, s->own.declared.result_count, results);
    api->ret(s->b, results);
}

/* Values are mostly forgotten at a block's end, since few would dominate the next. */
static void begin_waiting_block(session *s)
{
    api->begin(s->b, s->waiting_blocks.items[--s->waiting_blocks.count]);
    if (byte(&s->input) < 240)
        s->values.count = s->snapshots.count = 0;
    keep(&s->values, api->get(s->b, pick(s, &s->variables)));
}

static void end_block(session *s)
{
    graft_block targets[4];
    uint32_t way = s->waiting_blocks.count ? byte(&s->input) % 16 : byte(&s->input) % 11;
    uint32_t count = way < 3 ? 1 : way < 9 ? 2 : way < 11 ? 4 : 0;
    for (uint32_t i = 0; i < count; i++)
        targets[i] = any_target(s);
    graft_value condition = value_of(s, GRAFT_I32);
    if (count == 1)
        api->jump(s->b, targets[0]);
    else if (count == 2)
        api->branch(s->b, condition, targets[0], targets[1], below(&s->input, 3) * GRAFT_EVEN);
    else if (count == 4)
        api->weighted_jump_table(s->b, condition, targets, byte(&s->input) % 4, targets[3],
                                 condition & 1 ? NULL : (const uint32_t[]){0, UINT32_MAX, 7, UINT32_MAX});
    else if (way == 11)
        api->exit(s->b, any_snapshot(s), 0);
    else if (way == 12)
        api->unreachable(s->b);
    else if (way == 13 && byte(&s->input) < 64)
        call(s, true);
    else
        give_results(s);
    if (s->waiting_blocks.count && byte(&s->input) != WILD)
        begin_waiting_block(s);
}

static void use_variable(session *s)
{
    graft_variable variable = pick(s, &s->variables);
    graft_value old = keep(&s->values, api->get(s->b, variable));
    if (byte(&s->input) % 2)
        api->set(s->b, variable, value_of(s, api->type_of(s->b, old)));
}

static void guard(session *s)
{
    graft_value condition = byte(&s->input) % 4 ? value_of(s, GRAFT_I32) : api->still_valid(s->b);
    graft_value snapshot = any_snapshot(s);
    api->guard(s->b, condition, snapshot, below(&s->input, 8));
}

static void step(session *s)
{
    graft_builder *b = s->b;
    switch (byte(&s->input) % 24) {
    case 0:
    case 1:
    case 2: end_block(s); break;
    case 3:
    case 4:
    case 5: use_variable(s); break;
    case 6:
    case 7: access_memory(s); break;
    case 8: call(s, false); break;
    case 9: guard(s); break;
    case 10: keep(&s->variables, api->variable(b, any_type(s))); break;
    case 11:
        keep(&s->values,
             byte(&s->input) % 4 ? api->stack_slot(b, below(&s->input, 64)) : api->stack_pointer(b));
        break;
    case 12: byte(&s->input) % 3 ? api->set_folding(b, byte(&s->input) % 4) : api->set_thrifty(b); break;
    case 13:
        byte(&s->input) % 2 ? api->set_cse_limit(b, below(&s->input, 8))
                            : api->set_position(b, word(&s->input));
        break;
    case 14:
        byte(&s->input) % 16 ? api->assume(b, s->assumption) : api->assumption_break(s->assumption);
        break;
    default: keep(&s->values, operate(s));
    }
}

static void build(session *s, graft_engine *engine)
{
    make_signature(s, &s->own);
    for (int i = 0; i < HELPERS; i++) {
        make_signature(s, &s->callees[i]);
        graft_helper_info info = {
            sizeof info, byte(&s->input) % 16, "helper", abort, s->callees[i].declared, 0, 0};
        info.reads = byte(&s->input) % 8;
        info.writes = byte(&s->input) % 8;
        s->helpers[i] = api->helper_new(engine, &info);
    }
    s->assumption = api->assumption_new(engine, NULL);
    s->b = api->builder_new(engine, "fuzzed", &s->own.declared);
    keep(&s->variables, api->variable(s->b, GRAFT_I32));
    keep(&s->values, api->integer(s->b, GRAFT_I32, 1));
    for (uint32_t i = 0; i < s->own.declared.parameter_count; i++)
        keep(&s->values, api->parameter(s->b, i));
    while (s->input.next < s->input.end)
        step(s);
    for (give_results(s); s->waiting_blocks.count; give_results(s))
        begin_waiting_block(s);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!api) {
        setenv("GRAFT_VERIFY", "on", 1);
        api = graft_negotiate(GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, NULL);
    }
    graft_helper_info hook = {.size = sizeof hook,
                              .address = abort,
                              .signature = {GRAFT_C, 0, 1, 0, (const uint8_t[]){GRAFT_PTR}, NULL}};
    graft_engine *engine =
        api->engine_new(&(graft_host){.size = sizeof(graft_host), .exit_hook = &hook}, NULL);
    session s = {.input = {data, data + size}};
    build(&s, engine);
    const char *message;
    graft_error while_building = api->error(s.b, NULL);
    bool is_compiled = api->compile(s.b, NULL);
    graft_error error = api->last_error(engine, &message);
    if (is_compiled != (error == GRAFT_OK) || is_compiled == (*message != '\0') ||
        error == GRAFT_ERROR_INTERNAL || (while_building && error != while_building)) {
        (void)fprintf(stderr, "error %d after %d: %s\n", error, while_building, message);
        abort();
    }
    fuzz_inputs_compiled += is_compiled;
    api->engine_free(engine);
    return 0;
}
