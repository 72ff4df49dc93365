/* Any bytes as a recording and as an adapter that translates it. Each bytecode reads its own stretch of the
 * input, so it is translated alike every time. Misuse must give an error with a message, never a crash or an
 * internal error. The code is never run. */
#include "graft.h"
#include "tests/fuzz/choices.h"
#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>

enum { FUNCTIONS = 2, LENGTH = 12, SLOTS = 6, STRETCH = 13, CHANNELS = 2 };

graft_negotiate_function graft_negotiate;
unsigned long fuzz_inputs_compiled;

static const graft_api *api;

static const graft_slot_type types[] = {
    {"anything", GRAFT_I64, 0, 0},    {"nil", GRAFT_VOID, 0, 255},    {"an integer", GRAFT_I64, 1, 255},
    {"a float", GRAFT_F64, 2, 255},   {"a truth", GRAFT_I32, 3, 255}, {"an object", GRAFT_PTR, 16, 16},
    {"a string", GRAFT_PTR, 17, 255},
};
enum { TYPES = sizeof types / sizeof *types };
static const graft_boxing boxings[TYPES] = {
    {0},
    {UINT64_MAX, 7, .offset = 7},
    {7, 1, 1, .shift = 3, .is_signed = true},
    {7, 2, .offset = 2},
    {7, 3, 3, .shift = 32},
    {7, 4, .offset = 4},
    {7, 5, .offset = 5},
};

typedef struct program {
    const uint8_t *bytes;
    size_t size;
    graft_function *functions[FUNCTIONS];
    uint32_t loop_ends[LENGTH];
    uint64_t live[LENGTH];
} program;

static choices stretch_of(const program *p, uint32_t index)
{
    return (choices){p->bytes + (size_t)index * STRETCH % p->size, p->bytes + p->size};
}

static graft_value any_condition(graft_builder *b, choices *c)
{
    graft_value tag = api->slot_tag(b, below(c, SLOTS));
    return api->has_type(b, tag, below(c, TYPES));
}

static void copy_slot(graft_builder *b, choices *c)
{
    graft_slot value;
    api->get_slot(b, below(c, SLOTS), &value);
    value.marked = byte(c) < 64;
    api->set_slot(b, below(c, SLOTS), &value);
}

static void fill_slot(graft_builder *b, choices *c)
{
    graft_slot value = {.type = below(c, TYPES), .tag = api->integer(b, GRAFT_I32, 17)};
    graft_type payload = types[value.type % TYPES].payload_type;
    if (payload)
        value.payload = api->load(b, payload, api->parameter(b, 0), -8, 2, GRAFT_VOLATILE);
    api->set_slot(b, below(c, SLOTS), &value);
}

static void move_slots(graft_builder *b, choices *c)
{
    void (*const moves[])(graft_builder *, uint32_t, uint32_t) = {api->write_slots, api->forget_slots,
                                                                  api->unload_slots};
    uint32_t way = byte(c) % 3, first = below(c, SLOTS);
    moves[way](b, first, below(c, SLOTS));
}

static void change_register(graft_builder *b, choices *c)
{
    uint32_t index = below(c, 3), key = byte(c) < 32;
    graft_value value = byte(c) < 200 ? api->slot_tag(b, below(c, SLOTS)) : api->get_register(b, 0, NULL);
    api->set_register(b, index, key, value);
}

static void act(graft_builder *b, choices *c, uint32_t pc);

/* Two or three paths that each do something, and meet again. */
static void part_and_meet(graft_builder *b, choices *c, uint32_t pc)
{
    graft_path *paths[2] = {NULL, NULL};
    graft_value condition = any_condition(b, c);
    if (byte(c) % 2) {
        graft_path *other = api->split(b, condition, below(c, GRAFT_LIKELY));
        act(b, c, pc);
        paths[0] = api->suspend(b);
        api->resume(b, other);
    } else {
        api->split_table(b, condition, (const uint32_t[]){below(c, 2), 0}, 2, 1, paths, 2);
        api->resume(b, paths[1]);
    }
    act(b, c, pc);
    api->meet(b, paths, byte(c) == WILD ? 2 : 1);
}

static void act(graft_builder *b, choices *c, uint32_t pc)
{
    uint32_t way = byte(c), slot = below(c, SLOTS);
    switch (way == WILD ? WILD : way % 12) {
    case 0:
    case 1:
    case 2: fill_slot(b, c); break;
    case 3:
    case 4: copy_slot(b, c); break;
    case 5: move_slots(b, c); break;
    case 6: change_register(b, c); break;
    case 7: api->refine_slot(b, slot, below(c, TYPES)); break;
    case 8: api->require(b, api->slot_tag(b, slot), pc, below(c, 4), "it was chosen"); break;
    case 9: api->map_slots(b, slot / 4 * 4, api->parameter(b, 0)); break;
    case 10: part_and_meet(b, c, pc); break;
    case WILD: api->go(b, slot); break;
    default: api->slot_payload(b, slot);
    }
}

static void begin(void *user, graft_builder *b, const graft_frame *frame, void *site_user)
{
    (void)site_user;
    choices c = stretch_of(user, FUNCTIONS * LENGTH);
    api->map_slots(b, byte(&c) == WILD, api->parameter(b, 0));
    if (byte(&c) < 64)
        act(b, &c, frame->pc);
}

static void leave(void *user, graft_builder *b, const graft_frame *frame)
{
    choices c = stretch_of(user, frame->pc + 1);
    if (byte(&c) < 16)
        act(b, &c, frame->pc);
    api->ret(b, NULL);
}

static void settle(void *user, graft_builder *b, uint32_t slot)
{
    choices c = stretch_of(user, slot + 2);
    if (byte(&c) < 16)
        act(b, &c, 0);
    api->store(b, api->parameter(b, 0), -8, api->slot_tag(b, slot), 2, 0);
}

static uint32_t any_target(const program *p, choices *c, uint32_t pc)
{
    uint32_t target = below(c, LENGTH);
    return target > pc || p->loop_ends[target] > pc ? target : pc + 1;
}

static void finish_call(graft_builder *b, const graft_frame *frame)
{
    if (!api->depth(b)) {
        api->write_slots(b, 0, UINT32_MAX);
        api->ret(b, NULL);
        return;
    }
    api->forget_slots(b, frame->first_slot, UINT32_MAX);
    api->pop_frame(b);
    api->go(b, (uint32_t)frame->note);
}

/* The call is never made, since nothing would end the recursion. */
static void recur(graft_builder *b, choices *c)
{
    static const int32_t never = 0;
    graft_value address, slots = api->parameter(b, 0);
    const graft_helper *itself = api->own_helper(b, 0, byte(c) == WILD ? NULL : &address);
    if (itself) {
        graft_block call = api->block(b, false), done = api->block(b, false);
        api->branch(b, api->load(b, GRAFT_I32, api->pointer(b, &never), 0, 0, 0), call, done, GRAFT_EVEN);
        api->begin(b, call);
        api->call(b, itself, address, &slots, NULL);
        api->jump(b, done);
        api->begin(b, done);
    }
    if (byte(c) % 4 == 0)
        api->set_open(b);
}

static void translate(void *user, graft_builder *b, const graft_frame *frame)
{
    const program *p = user;
    uint32_t pc = frame->pc;
    choices c = stretch_of(p, (frame->function == p->functions[1]) * LENGTH + pc);
    uint32_t way = pc + 1 == LENGTH ? 0 : byte(&c) % 32;
    if (byte(&c) % 2)
        api->specialise(b, frame->first_slot + byte(&c) % SLOTS, way % CHANNELS);
    for (uint32_t count = byte(&c) % 3; count; count--)
        act(b, &c, pc);
    graft_function *callee = p->functions[way % FUNCTIONS];
    if (way == 0) {
        finish_call(b, frame);
    } else if (way == 1) {
        api->deoptimise(b, pc, below(&c, 4), NULL);
    } else if (way < 6 && (api->may_inline(b, callee) || byte(&c) == WILD)) {
        api->push_frame(b, callee, frame->first_slot + below(&c, SLOTS), pc + 1);
        api->go(b, 0);
    } else if (way == 6) {
        recur(b, &c);
        api->go(b, pc + 1);
    } else if (way < 18) {
        graft_value condition = any_condition(b, &c);
        api->choose(b, condition, any_target(p, &c, pc), pc + 1);
    } else {
        api->go(b, way < 21 ? any_target(p, &c, pc) : pc + 1);
    }
}

static const uint64_t *live(void *user, void *function_user, uint32_t pc)
{
    (void)function_user;
    return &((const program *)user)->live[pc];
}

static uint32_t loop_end(void *user, void *function_user, uint32_t pc)
{
    (void)function_user;
    return ((const program *)user)->loop_ends[pc];
}

static void describe(program *p, graft_engine *engine, choices *c)
{
    for (uint32_t pc = 0; pc < LENGTH; pc++) {
        uint32_t shape = byte(c);
        p->loop_ends[pc] = shape < 48 ? pc + 1 + shape % (LENGTH - pc) : 0;
        p->live[pc] = shape | byte(c);
    }
    for (int i = 0; i < FUNCTIONS; i++)
        p->functions[i] = api->function_new(
            engine, &(graft_function_info){sizeof(graft_function_info), LENGTH, SLOTS, "fuzzed", NULL, NULL});
}

static void record(const program *p, choices *c)
{
    for (uint32_t i = 0; i < FUNCTIONS * LENGTH; i++) {
        if (byte(c) < 16)
            continue;
        api->record(p->functions[i / LENGTH], i % LENGTH);
        for (uint32_t count = byte(c) % 4; count; count--)
            api->observe(p->functions[i / LENGTH], i % LENGTH, count % CHANNELS, byte(c) % (TYPES + 1));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!api) {
        setenv("GRAFT_VERIFY", "on", 1);
        setenv("GRAFT_HOT", "1", 1);
        api = graft_negotiate(GRAFT_ABI_MAJOR, GRAFT_ABI_MINOR, NULL);
    }
    if (!size)
        return 0;
    program p = {.bytes = data, .size = size};
    choices c = {data, data + size};
    const graft_signature one_pointer = {GRAFT_C, 0, 1, 0, (const uint8_t[]){GRAFT_PTR}, NULL};
    graft_helper_info hook = {.size = sizeof hook, .address = abort, .signature = one_pointer};
    graft_bytecode bytecode = {.size = sizeof bytecode,
                               .slot_size = 16,
                               .tag_offset = 8,
                               .tag_type = GRAFT_I8,
                               .type_count = TYPES,
                               .types = types,
                               .slot_aliases = 1,
                               .signature = one_pointer,
                               .begin = begin,
                               .translate = translate,
                               .leave = byte(&c) % 2 ? leave : NULL,
                               .live = live,
                               .loop_end = loop_end,
                               .settle = settle,
                               .boxings = byte(&c) < 64 ? boxings : NULL};
    graft_engine *engine = api->engine_new(
        &(graft_host){.size = sizeof(graft_host), .user = &p, .exit_hook = &hook, .bytecode = &bytecode},
        NULL);
    describe(&p, engine, &c);
    graft_address code;
    graft_site_info info = {.size = sizeof info, .function = p.functions[0], .slot = &code};
    info.pc = byte(&c) % (LENGTH / 2);
    info.is_loop = p.loop_ends[info.pc] != 0;
    graft_site *site = api->site_new(&info);
    graft_action action = api->site_hit(site);
    record(&p, &c);
    if (action == GRAFT_RECORD)
        action = api->site_hit(site);
    const char *message;
    graft_error error = api->last_error(engine, &message);
    if ((action == GRAFT_ENTER) != (code != NULL) || (error != GRAFT_OK) != (*message != '\0') ||
        error == GRAFT_ERROR_INTERNAL) {
        (void)fprintf(stderr, "action %d, error %d: %s\n", action, error, message);
        abort();
    }
    fuzz_inputs_compiled += action == GRAFT_ENTER;
    api->engine_free(engine);
    return 0;
}
