/* Compiled calls push no interpreter frames. Code that gives up notes its frames and returns EXITED, on which
 * each native caller notes its own and does the same, so the interpreter gets them all at once. This is
 * written as an adapter would write it, against the ABI. */
#include "plugin/api/protocol.h"
#include "plugin/builder/builder.h"
#include "plugin/profile/profile.h"
#include "plugin/run/stacks.h"
#include "plugin/tiering/sites.h"

#include <stdlib.h>

static const graft_api *graft;
#include "graft_emit.h"

enum { RETURNED, EXITED };
enum { SLOTS, ROOM, CALLEE }; /* a region's parameters */
enum { MOST_FRAMES = 4096 };

typedef int32_t region_code(void *slots, uint32_t room, graft_function *callee);

static void note_frame(graft_function *function, void *slots, uint32_t pc)
{
    *--function_engine(function)->protocol->outermost = (graft_resumption){function->user, slots, pc};
}

static const graft_helper_row note_frame_row = {"note_frame", (graft_address)note_frame, "v:ppi", 0, 0, 0};
static const graft_helper_row region_row = {"region", NULL, "i:pip", GRAFT_ALIAS_ALL, GRAFT_ALIAS_ALL, 0};

/* An inlined frame's note is where its caller goes on. */
static int32_t on_exit_taken(graft_exit *exit)
{
    graft_engine *engine = function_engine(exit->frames->function);
    uint32_t pc = exit->frames[exit->frame_count - 1].pc;
    for (uint32_t depth = exit->frame_count; depth-- > 0; pc = (uint32_t)exit->frames[depth].note) {
        const graft_frame *frame = &exit->frames[depth];
        note_frame(frame->function,
                   (char *)exit->bases[0] + (size_t)frame->first_slot * engine->bytecode.slot_size, pc);
    }
    engine->protocol->outcome.record |= exit->record;
    return EXITED;
}

static graft_value slot_address(graft_builder *b, uint32_t slot)
{
    return op2k(b, GRAFT_ADD, graft->parameter(b, SLOTS), (int64_t)slot * b->engine->bytecode.slot_size);
}

static void hand_back(graft_builder *b, uint32_t pc)
{
    for (uint32_t depth = graft->depth(b) + 1; depth-- > 0;) {
        const graft_frame *frame = graft->frame(b, depth);
        GRAFT_CALL(b, &note_frame_row, pointer(b, frame->function), slot_address(b, frame->first_slot),
                   i32(b, pc));
        pc = (uint32_t)frame->note;
    }
    graft->ret(b, (graft_value[]){i32(b, EXITED)});
}

static void begin(void *user, graft_builder *b, const graft_frame *frame, void *site_user)
{
    (void)user, (void)frame, (void)site_user;
    graft->map_slots(b, 0, graft->parameter(b, SLOTS));
}

static void leave(void *user, graft_builder *b, const graft_frame *frame)
{
    (void)user;
    hand_back(b, frame->pc);
}

/* The innermost frame, or NULL after a mistake. */
static const graft_frame *running_frame(graft_builder *b)
{
    const graft_frame *frame = graft->frame(b, graft->depth(b));
    BUILDER_TRY(b, NULL);
    if (!b->engine->bytecode.uses_run)
        BUILDER_MISUSE(b, "invoke and return_from need `uses_run`");
    return frame;
}

static void call_natively(graft_builder *b, graft_value callee, uint32_t first_slot, uint32_t next_pc)
{
    graft_value room = op2k(b, GRAFT_SUB, graft->parameter(b, ROOM), graft->depth(b) + 1);
    graft_value window = pointer(b, &b->engine->stacks->window);
    graft_value used = op2(b, GRAFT_SUB, graft->stack_pointer(b),
                           GRAFT_LOAD(b, window, stack_window, limit, GRAFT_ALIAS_ASSUMPTIONS));
    expect(b, op2k(b, GRAFT_SGT, room, GRAFT_FRAMES), "the recursion is deep");
    expect(b, op2(b, GRAFT_ULE, used, GRAFT_LOAD(b, window, stack_window, span, GRAFT_ALIAS_ASSUMPTIONS)),
           "the recursion is deep");
    graft->unload_slots(b, 0, UINT32_MAX);
    graft_value code = GRAFT_LOAD(b, callee, graft_function, entry.code, GRAFT_ALIAS_ASSUMPTIONS);
    graft_value status = GRAFT_CALL_AT(b, &region_row, code, slot_address(b, first_slot), room, callee);
    graft->forget_slots(b, first_slot, UINT32_MAX);
    graft_path *returned = graft->split(b, status, GRAFT_UNLIKELY);
    hand_back(b, next_pc);
    graft->resume(b, returned);
    /* The callee may have broken an assumption, or collected an object. */
    graft->require(b, graft->still_valid(b), next_pc, GRAFT_EXPECTED, "an assumption was broken");
    graft->go(b, next_pc);
}

static void invoke(graft_builder *b, graft_function *callee, graft_value found, uint32_t first_slot,
                   uint32_t next_pc)
{
    if (!running_frame(b))
        return;
    if (callee && graft->may_inline(b, callee)) {
        graft->push_frame(b, callee, first_slot, next_pc);
        graft->go(b, 0);
        return;
    }
    if (callee)
        graft->function_assume(b, callee);
    call_natively(b, callee ? pointer(b, callee) : found, first_slot, next_pc);
}

static void return_from(graft_builder *b, uint32_t kept)
{
    const graft_frame *frame = running_frame(b);
    if (!frame)
        return;
    graft->forget_slots(b, frame->first_slot + kept, UINT32_MAX);
    if (graft->depth(b)) {
        graft->pop_frame(b);
        graft->go(b, (uint32_t)frame->note);
    } else {
        graft->write_slots(b, 0, kept);
        graft->ret(b, (graft_value[]){i32(b, RETURNED)});
    }
}

static int32_t call_idle(void *slots, uint32_t room, graft_function *callee);

static graft_site *site_in(run_site *place, graft_function *function, uint32_t pc)
{
    graft_site_info info = {sizeof info, pc,           place != &function->entry, 0, function,
                            NULL,        &place->code, (graft_address)call_idle};
    return place->site ? place->site : (place->site = site_new(&info));
}

static int32_t call_idle(void *slots, uint32_t room, graft_function *callee)
{
    graft_site *site = site_in(&callee->entry, callee, 0);
    graft_action action = site ? site_called(site, __builtin_return_address(0)) : GRAFT_INTERPRET;
    if (action == GRAFT_ENTER)
        return ((region_code *)callee->entry.code)(slots, room, callee);
    function_engine(callee)->protocol->outcome.record |= action == GRAFT_RECORD;
    note_frame(callee, slots, 0);
    return EXITED;
}

static const graft_outcome *enter(const run_site *place, graft_function *function, void *slots, uint32_t room)
{
    graft_engine *engine = function_engine(function);
    protocol *state = engine->protocol;
    state->outermost = state->frames + MOST_FRAMES + 1;
    stacks_enter(engine, __builtin_frame_address(0));
    int32_t status = ((region_code *)place->code)(slots, room < MOST_FRAMES ? room : MOST_FRAMES, function);
    stacks_leave(engine, __builtin_frame_address(0));
    uint32_t count = status == EXITED ? (uint32_t)(state->frames + MOST_FRAMES + 1 - state->outermost) : 0;
    state->outcome = (graft_outcome){state->outcome.record, count, state->outermost};
    /* A helper may have come here through the interpreter, and its compiled callers have yet to note
     * anything. */
    state->outermost = state->frames + MOST_FRAMES + 1;
    return &state->outcome;
}

/* `place` is NULL if there is nothing to count. A trace goes on through sites, rather than enter them. */
static const graft_outcome *run(run_site *place, graft_function *function, uint32_t pc, void *slots,
                                uint32_t room)
{
    protocol *state = function_engine(function)->protocol;
    bool is_recording = profile_is_tracing(function_engine(function));
    graft_site *site = place && !is_recording && room > GRAFT_FRAMES ? site_in(place, function, pc) : NULL;
    graft_action action = site ? site_hit(site) : GRAFT_INTERPRET;
    state->unmoved = (graft_resumption){function->user, slots, pc};
    state->outcome = (graft_outcome){is_recording || action == GRAFT_RECORD, 1, &state->unmoved};
    if (action == GRAFT_ENTER && !state->frames)
        state->frames = malloc((MOST_FRAMES + 1) * sizeof *state->frames);
    return action == GRAFT_ENTER && state->frames ? enter(place, function, slots, room) : &state->outcome;
}

static bool may_run(graft_function *function, const char *name)
{
    if (!function_engine(function)->bytecode.uses_run)
        engine_note_mistake(function_engine(function), name, "this needs `uses_run`");
    return function_engine(function)->bytecode.uses_run;
}

static const graft_outcome *run_call(graft_function *function, void *slots, uint32_t room)
{
    return run(may_run(function, "run_call") ? &function->entry : NULL, function, 0, slots, room);
}

static const graft_outcome *run_loop(graft_function *function, uint32_t pc, void *slots, uint32_t room)
{
    if (!function->loops && may_run(function, "run_loop") && function_flow(function))
        function->loops = calloc(function->length, sizeof *function->loops);
    bool is_target = function->loops && pc < function->length && function_loop_end(function, pc);
    if (function->loops && !is_target)
        engine_note_mistake(function_engine(function), "run_loop", "no backward jump goes to that pc");
    return run(is_target && !function_is_merged(function, pc) ? &function->loops[pc] : NULL, function, pc,
               slots, room);
}

void protocol_adopt(graft_engine *engine)
{
    static const uint8_t parameters[] = {GRAFT_PTR, GRAFT_I32, GRAFT_PTR}, status[] = {GRAFT_I32};
    static const graft_helper_info hook = {sizeof hook, .address = (graft_address)on_exit_taken,
                                           .signature = {GRAFT_C, 0, 1, 1, parameters, status}};
    engine->host.exit_hook = &hook;
    engine->bytecode.signature = (graft_signature){GRAFT_C, 0, sizeof parameters, 1, parameters, status};
    engine->bytecode.begin = begin;
    engine->bytecode.leave = leave;
}

void protocol_add_function(graft_function *function)
{
    function->entry.code = (graft_address)call_idle;
}

void protocol_export(graft_api *table)
{
    graft = table;
    table->run_call = run_call;
    table->run_loop = run_loop;
    table->invoke = invoke;
    table->return_from = return_from;
}
