/* A region's way in and its ways out: the plugin's callbacks, and the CallInfos of inlined frames, which the
 * exit hook makes in C and materialise_frames in IR. */
#include "hosts/lua/translate/region.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/steps.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/counting.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/sinking.h"
#include "hosts/lua/translate/values.h"
#include <stdio.h>
#include <string.h>

enum { ENTRY_COST = 10 };

static translator frame_translator(graft_builder *builder, const graft_frame *frame, uint32_t depth)
{
    function *running = frame->user;
    return (translator){
        .owner = running->adapter,
        .builder = builder,
        .function = running,
        .proto = &running->original,
        .depth = depth,
        .first_slot = (int)frame->first_slot,
        .note = frame->note,
        .pc = (int)frame->pc,
        .resume_pc = (int)frame->pc,
        .instruction = decode(&running->original, (int)frame->pc),
        .failures = graft->failures(running->handle, frame->pc),
    };
}

translator innermost_frame(const translator *t)
{
    uint32_t depth = graft->depth(t->builder);
    return frame_translator(t->builder, graft->frame(t->builder, depth), depth);
}

translator calling_frame(const translator *t)
{
    return frame_translator(t->builder, graft->frame(t->builder, t->depth - 1), t->depth - 1);
}

static call_shape call_made_by(const graft_frame *frame)
{
    const function *running = frame->user;
    return decode_call(&running->original, (int)frame->pc);
}

/* An iterator's frame is fresh in Lua too, but that matters only to the count of steps. */
static int32_t kind_for_shape(const function *caller, call_shape shape, uint64_t manner)
{
    bool is_fresh = shape.is_metamethod || (caller->adapter->counts_steps &&
                                            opcode_of(caller->original.code[shape.next_pc]) == OP_ITERATED);
    return call_kind(shape.wanted, CALL_IS_LUA | (manner & NOTE_IS_TAIL_CALL ? CALL_IS_TAIL : 0) |
                                       (manner & NOTE_IS_CALL_HANDLER ? CALL_THROUGH_HANDLER : 0) |
                                       (is_fresh ? CALL_IS_FRESH : 0));
}

int32_t kind_of_call(const function *caller, int pc, uint64_t manner)
{
    return kind_for_shape(caller, decode_call(&caller->original, pc), manner);
}

#if FRAMES_HAVE_BASE
graft_value load_base(const translator *t, graft_value call)
{
    return GRAFT_LOAD(t, call, vm_call, base, ALIAS_FRAMES);
}

void store_base(const translator *t, graft_value call, graft_value base)
{
    GRAFT_STORE(t, call, vm_call, base, base, ALIAS_FRAMES);
}

static void store_extra_count(const translator *t, graft_value call, int count)
{
    (void)t, (void)call, (void)count;
}
#else
graft_value load_base(const translator *t, graft_value call)
{
    return op2k(t, GRAFT_ADD, GRAFT_LOAD(t, call, vm_call, function, ALIAS_FRAMES), sizeof(vm_value));
}

void store_base(const translator *t, graft_value call, graft_value base)
{
    (void)t, (void)call, (void)base;
}

static void store_extra_count(const translator *t, graft_value call, int count)
{
    GRAFT_STORE(t, call, vm_call, vararg_count, i32(t, count), ALIAS_FRAMES);
}
#endif

graft_value existing_call_after(const translator *t, graft_value call)
{
    return GRAFT_LOAD(t, call, vm_call, next, ALIAS_FRAMES);
}

graft_value call_after(const translator *t, graft_value call)
{
    junction arms = {0};
    graft_value next = existing_call_after(t, call);
    join_if(t, &arms, op2k(t, GRAFT_NE, next, 0), next, GRAFT_LIKELY);
    return join_last(t, &arms, CALL(t, next_call, region_register(t, REGISTER_THREAD), call));
}

graft_value materialise_frames(const translator *t, int next_pc,
                               graft_value (*after)(const translator *, graft_value))
{
    graft_value call = region_register(t, REGISTER_CALL);
    for (uint32_t depth = 1; depth <= t->depth; depth++) {
        const graft_frame *caller = graft->frame(t->builder, depth - 1),
                          *frame = graft->frame(t->builder, depth);
        const function *calling = caller->user, *running = frame->user;
        call_shape shape = call_made_by(caller);
        int first = (int)frame->first_slot, count = noted_arguments(frame->note);
        GRAFT_STORE(t, call, vm_call, saved_pc, pointer(t, calling->body + shape.next_pc), ALIAS_FRAMES);
        call = after(t, call);
        GRAFT_STORE(t, call, vm_call, function,
                    slot_address(t, first - base_above_function(&running->original, count)), ALIAS_FRAMES);
        store_base(t, call, slot_address(t, first));
        GRAFT_STORE(t, call, vm_call, top, slot_address(t, first + running->armed.register_count),
                    ALIAS_FRAMES);
        GRAFT_STORE(t, call, vm_call, kind, i32(t, kind_for_shape(calling, shape, frame->note)),
                    ALIAS_FRAMES);
        if (has_varargs(&running->original))
            store_extra_count(t, call, extra_arguments(&running->original, count));
    }
    GRAFT_STORE(t, call, vm_call, saved_pc, pointer(t, t->function->body + next_pc), ALIAS_FRAMES);
    return call;
}

/* After a yield it may be the interpreter that goes on with a constructor, and nothing tells us. */
graft_value frames_for_call(const translator *t, int next_pc)
{
    graft->set_open(t->builder);
    graft_value call = materialise_frames(t, next_pc, call_after);
    bool has_constructor = is_constructing(t->function, next_pc);
    for (uint32_t depth = 0; depth < t->depth; depth++) {
        const graft_frame *frame = graft->frame(t->builder, depth);
        has_constructor |= is_constructing(frame->user, call_made_by(frame).next_pc);
    }
    if (has_constructor) {
        graft_block done = when(t, may_yield(t), GRAFT_UNLIKELY);
        CALL(t, settle_frames, call, i32(t, t->depth));
        end_when(t, done);
    }
    return call;
}

static int32_t rebuild_frames(graft_exit *exit, lua_State *L, vm_call *call)
{
    vm_value *base = exit->bases[0];
    const graft_frame *frame = exit->frames;
    for (; frame < exit->frames + exit->frame_count - 1; frame++) {
        const function *calling = frame->user, *running = frame[1].user;
        call_shape shape = call_made_by(frame);
        call->saved_pc = calling->body + shape.next_pc;
        call = next_call(L, call);
        vm_value *first = base + frame[1].first_slot;
        int count = noted_arguments(frame[1].note);
        set_frame(call, first - base_above_function(&running->original, count), first,
                  extra_arguments(&running->original, count));
        call->top = first + running->armed.register_count;
        call->kind = kind_for_shape(calling, shape, frame[1].note);
    }
    function *running = frame->user;
    call->saved_pc = running->body + frame->pc;
    L->call = call;
    instruction next = decode(&running->original, (int)frame->pc);
    L->top = takes_open_list(&next) ? base + exit->values[REGISTER_LIST].i32
                                    : base + frame->first_slot + running->armed.register_count;
    if (running->adapter->counts_steps && exit->value_count > REGISTER_STEPS)
        charge_steps(L, exit->values[REGISTER_STEPS].i32 -
                            shares_step_with_test(&running->original, (int)frame->pc));
    build_virtual_tables(exit, L);
    if (exit->record)
        upcalls.start_recording(L);
    return RESUME_INTERPRETER;
}

static void emit_leave(void *user, graft_builder *builder, const graft_frame *frame)
{
    (void)user;
    translator here = frame_translator(builder, frame, graft->depth(builder)), *t = &here;
    graft_value thread = region_register(t, REGISTER_THREAD);
    graft_value top = takes_open_list(&t->instruction)
                          ? element_address(t, slot_address(t, 0), region_register(t, REGISTER_LIST),
                                            sizeof(vm_value), false)
                          : slot_address(t, t->first_slot + t->function->armed.register_count);
    pay_steps(t, -shares_step_with_test(t->proto, t->pc));
    GRAFT_STORE(t, thread, lua_State, call, materialise_frames(t, t->pc, call_after), ALIAS_FRAMES);
    GRAFT_STORE(t, thread, lua_State, top, top, ALIAS_FRAMES);
    graft->ret(builder, (graft_value[]){i32(t, RESUME_INTERPRETER)});
}

static void begin_region(void *user, graft_builder *builder, const graft_frame *frame, void *site_user)
{
    (void)site_user;
    adapter *self = user;
    memset(&self->sinking, 0, sizeof self->sinking);
    for (uint32_t index = REGISTER_THREAD; index <= REGISTER_BASE; index++)
        graft->set_register(builder, index, 0, graft->parameter(builder, index));
    graft->map_slots(builder, 0, graft->parameter(builder, REGISTER_BASE));
    graft->assume(builder, self->locals_untouched);
    if (!analyse_function(frame->user) || !prepare_names(self))
        graft->give_up(builder, "out of memory");
    translator here = frame_translator(builder, frame, 0), *t = &here;
    if (self->counts_steps)
        graft->set_register(builder, REGISTER_STEPS, 0, i32(t, 0));
    if (takes_open_list(&t->instruction)) {
        graft_value top = GRAFT_LOAD(t, region_register(t, REGISTER_THREAD), lua_State, top, ALIAS_FRAMES);
        graft_value bytes = convert(t, GRAFT_TRUNC, GRAFT_I32, op2(t, GRAFT_SUB, top, slot_address(t, 0)));
        graft->set_register(builder, REGISTER_LIST, LIST_IN_MEMORY,
                            op2k(t, GRAFT_UDIV, bytes, sizeof(vm_value)));
    }
}

static void translate(void *user, graft_builder *builder, const graft_frame *frame)
{
    (void)user;
    translator here = frame_translator(builder, frame, graft->depth(builder));
    if (here.function->flow && here.owner->characters)
        translate_instruction(&here);
}

static void settle(void *user, graft_builder *builder, uint32_t slot)
{
    (void)user;
    translator here = innermost_frame(&(translator){.builder = builder});
    read_slot(&here, (int)slot);
}

static void name_register(void *user, void *function_user, uint32_t pc, uint32_t slot, char *name,
                          size_t size)
{
    (void)user;
    const vm_proto *proto = &((const function *)function_user)->original;
    for (const vm_local *local = proto->locals; local < proto->locals + proto->local_count; local++)
        if (local->start_pc <= (int)pc && (int)pc < local->end_pc && slot-- == 0)
            snprintf(name, size, "%s", string_bytes(local->name));
}

static const uint8_t three_pointers[] = {GRAFT_PTR, GRAFT_PTR, GRAFT_PTR};
static const uint8_t outcome[] = {GRAFT_I32};

const graft_bytecode bytecode_callbacks = {
    .size = sizeof(graft_bytecode),
    .slot_size = sizeof(vm_value),
    .payload_offset = offsetof(vm_value, as),
    .tag_offset = offsetof(vm_value, tag),
    .tag_type = sizeof(vm_tag) == 1 ? GRAFT_I8 : GRAFT_I32,
    .type_count = TYPE_COUNT,
    .types = value_types,
    .slot_aliases = ALIAS_SLOTS,
    .signature = {GRAFT_C, 0, 3, 1, three_pointers, outcome},
    .entry_cost = ENTRY_COST,
    .begin = begin_region,
    .translate = translate,
    .leave = emit_leave,
    .settle = settle,
    .name_slot = name_register,
    .describe = describe_function,
};

const graft_helper_info exit_hook = {
    .size = sizeof(graft_helper_info),
    .name = "rebuild_frames",
    .address = (graft_address)rebuild_frames,
    .signature = {GRAFT_C, 0, 3, 1, three_pointers, outcome},
};
