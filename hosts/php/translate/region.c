/* The adapter's face to the plugin: describes slots, and begins and leaves regions. */
#include "hosts/php/translate/region.h"

#include "hosts/php/runtime/deep_stack.h"
#include "hosts/php/runtime/pool.h"
#include "hosts/php/runtime/resume.h"
#include "hosts/php/translate/assumptions.h"
#include "hosts/php/translate/calls.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/values.h"
#include "hosts/php/vm/environment.h"

/* Entering a region from the interpreter and leaving it takes about as long as this many oplines. */
#define ENTRY_COST 8
/* In a server, whose requests run most code too seldom to keep it in the caches. */
#define COLD_ENTRY_COST 20

static PER_THREAD translation *state;

static void take_up(translation *t, graft_builder *builder, const graft_frame *frame)
{
    t->builder = builder;
    move_to(t, frame);
}

static void poll_interrupt(translation *t)
{
    expect(t, op2k(t, GRAFT_EQ, pending_interrupt(t), 0), "an interrupt is pending");
}

static void translate(void *user, graft_builder *builder, const graft_frame *frame)
{
    translation *t = user;
    take_up(t, builder, frame);
    if (t->unit->shape.flow->loop_ends[t->pc])
        poll_interrupt(t);
    translate_each_way(t);
}

static void begin(void *user, graft_builder *builder, const graft_frame *frame, void *site_user)
{
    translation *t = user;
    *t = (translation){.root = frame->user, .root_frame = graft->parameter(builder, 0)};
    take_up(t, builder, frame);
    bool is_for_all_threads = IS_THREAD_SAFE && t->root->is_persistent;
    t->thread = is_for_all_threads ? graft->parameter(builder, 1) : pointer(t, THREAD_ANCHOR);
    if (is_for_all_threads)
        graft->pool->set_local_area(builder, own_pointer(t, &local_area));
    t->keeps_dead_variables = !assume(t, NO_DEFAULT_AUTOLOADER);
    t->is_baseline = graft->is_thrifty(builder);
    uint32_t own_slots = unit_slot_count(t->root), scratch_slots = scratch_needed(t, t->root, 0);
    t->slot_limit = own_slots + scratch_slots;

    t->scratch = graft->stack_slot(builder, MAX(scratch_slots, 1) * sizeof(zval));
#ifdef ZEND_JMP_FRAMELESS
    t->frameless_context = graft->stack_slot(builder, (ARGUMENTS_OFFSET + DATA + 1) * sizeof(zval));
#endif
    graft->set_register(builder, FRAME_REGISTER, 0, t->root_frame);
    graft->map_slots(builder, 0, op2k(t, GRAFT_ADD, t->root_frame, ZEND_CALL_FRAME_SLOT * sizeof(zval)));
    graft->map_slots(builder, own_slots, t->scratch);
    if (site_user != &t->root->entry)
        return;

    for (uint32_t slot = t->root->body.num_args; slot < (uint32_t)t->root->body.last_var; slot++)
        graft->refine_slot(builder, slot, TYPE_UNDEFINED);
    if (t->root->shape.call_count) {
        graft_value limit = load(t, GRAFT_PTR, own_pointer(t, &stack_limit), 0, GLOBALS);
        expect(t, op2(t, GRAFT_UGT, graft->stack_pointer(builder), limit), "the recursion is deep");
        poll_interrupt(t);
    }
}

static void leave(void *user, graft_builder *builder, const graft_frame *frame)
{
    translation *t = user;
    take_up(t, builder, frame);
    emit_resumption(t);
}

static void settle(void *user, graft_builder *builder, uint32_t slot)
{
    translation *t = user;
    (void)builder;
    add_reference(t, read_slot(t, slot));
}

/* Temporaries are forgotten as they are used up, so this matters only where the plugin guesses at types. */
static const uint64_t *live(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    unit *owner = function_user;
    site *loop = owner->shape.flow->loop_ends[pc] ? unit_site(owner, pc) : NULL;
    uint64_t *found =
        loop && !loop->live_slots
            ? allocate_zeros(owner->is_persistent, unit_slot_count(owner) / 64 + 1, sizeof *found)
            : NULL;
    if (found) {
        find_live_slots(&owner->body, pc, found);
        __atomic_store_n(&loop->live_slots, found, __ATOMIC_RELEASE);
    }
    return loop ? loop->live_slots : NULL;
}

static void name_slot(void *user, void *function_user, uint32_t pc, uint32_t slot, char *name, size_t size)
{
    (void)user, (void)pc;
    const zend_op_array *body = &((const unit *)function_user)->body;
    if (slot < (uint32_t)body->last_var)
        snprintf(name, size, "$%s", ZSTR_VAL(body->vars[slot]));
}

static uint32_t loop_end(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    return ((const unit *)function_user)->shape.flow->loop_ends[pc];
}

static uint32_t line(void *user, void *function_user, uint32_t pc)
{
    (void)user;
    return ((const unit *)function_user)->opcodes[pc].lineno;
}

bool translate_open_engine(const char **why_not)
{
    state = calloc(1, sizeof *state);
    *why_not = "out of memory";
    if (!state)
        return false;
    static const uint8_t status[] = {GRAFT_I32}, pointers[] = {GRAFT_PTR, GRAFT_PTR};
    graft_bytecode bytecode = {.size = sizeof bytecode,
                               .slot_size = sizeof(zval),
                               .payload_offset = offsetof(zval, value),
                               .tag_offset = offsetof(zval, u1.type_info),
                               .tag_type = GRAFT_I32,
                               .type_count = TYPE_COUNT,
                               .types = value_types,
                               .slot_aliases = FRAMES,
                               .signature = {.convention = GRAFT_C,
                                             .parameter_count = 1 + IS_THREAD_SAFE,
                                             .result_count = 1,
                                             .parameters = pointers,
                                             .results = status},
                               .entry_cost = environment_is_server() ? COLD_ENTRY_COST : ENTRY_COST,

                               .begin = begin,
                               .translate = translate,
                               .leave = leave,
                               .live = live,
                               .loop_end = loop_end,
                               .settle = settle,
                               .name_slot = name_slot};
    graft_helper_info exit_hook = {.size = sizeof exit_hook,
                                   .name = "resume_after_exit",
                                   .address = (graft_address)resume_after_exit,
                                   .signature = {.convention = GRAFT_C,
                                                 .parameter_count = 2,
                                                 .result_count = 1,
                                                 .parameters = pointers,
                                                 .results = status}};
    engine = graft->engine_new(&(graft_host){.size = sizeof(graft_host),
                                             .stack_budget = DEEP_STACK_WINDOW,
                                             .name = "php",
                                             .user = state,
                                             .exit_hook = &exit_hook,
                                             .bytecode = &bytecode,
                                             .line = line},
                               why_not);
    if (engine)
        assumptions_make();
    return engine;
}

void translate_close_engine(void)
{
    graft->engine_free(engine);
    engine = NULL;
    free(state);
    state = NULL;
}
