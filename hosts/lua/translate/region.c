/* A region's way in and its ways out: the plugin's callbacks, and the CallInfos of inlined frames, which the
 * exit hook makes in C and materialise_frames in IR. */
#include "hosts/lua/translate/region.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/control.h"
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
        .instruction = running->original.code[frame->pc],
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

int32_t kind_of_call(call_shape shape, bool is_tail_call)
{
    return call_kind(shape.wanted,
                     (is_tail_call ? CALL_IS_TAIL : 0) | (shape.is_metamethod ? CALL_IS_FRESH : 0));
}

graft_value call_after(const translator *t, graft_value call)
{
    junction arms = {0};
    graft_value next = GRAFT_LOAD(t, call, vm_call, next, ALIAS_FRAMES);
    join_if(t, &arms, op2k(t, GRAFT_NE, next, 0), next, GRAFT_LIKELY);
    return join_last(t, &arms, CALL(t, next_call, region_register(t, REGISTER_THREAD), call));
}

graft_value materialise_frames(const translator *t, int next_pc)
{
    graft_value call = region_register(t, REGISTER_CALL);
    for (uint32_t depth = 1; depth <= t->depth; depth++) {
        const graft_frame *caller = graft->frame(t->builder, depth - 1),
                          *frame = graft->frame(t->builder, depth);
        const function *calling = caller->user, *running = frame->user;
        call_shape shape = call_made_by(caller);
        int first = (int)frame->first_slot;
        GRAFT_STORE(t, call, vm_call, saved_pc, pointer(t, calling->body + shape.next_pc), ALIAS_FRAMES);
        call = call_after(t, call);
        GRAFT_STORE(t, call, vm_call, function, slot_address(t, first - 1), ALIAS_FRAMES);
        GRAFT_STORE(t, call, vm_call, top, slot_address(t, first + running->armed.register_count),
                    ALIAS_FRAMES);
        GRAFT_STORE(t, call, vm_call, kind, i32(t, kind_of_call(shape, frame->note & NOTE_IS_TAIL_CALL)),
                    ALIAS_FRAMES);
        if (running->original.is_vararg)
            GRAFT_STORE(t, call, vm_call, vararg_count, i32(t, (int64_t)(frame->note >> 1)), ALIAS_FRAMES);
    }
    GRAFT_STORE(t, call, vm_call, saved_pc, pointer(t, t->function->body + next_pc), ALIAS_FRAMES);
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
        call->function = base + frame[1].first_slot - 1;
        call->top = call->function + 1 + running->armed.register_count;
        call->kind = kind_of_call(shape, frame[1].note & NOTE_IS_TAIL_CALL);
        call->vararg_count = (int)(frame[1].note >> 1);
    }
    function *running = frame->user;
    call->saved_pc = running->body + frame->pc;
    L->call = call;
    L->top = takes_open_list(running->original.code[frame->pc]) ? base + exit->values[REGISTER_LIST].i32
                                                                : call->top;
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
    graft_value top = takes_open_list(t->instruction)
                          ? element_address(t, slot_address(t, 0), region_register(t, REGISTER_LIST),
                                            sizeof(vm_value), false)
                          : slot_address(t, t->first_slot + t->function->armed.register_count);
    GRAFT_STORE(t, thread, lua_State, call, materialise_frames(t, t->pc), ALIAS_FRAMES);
    GRAFT_STORE(t, thread, lua_State, top, top, ALIAS_FRAMES);
    graft->ret(builder, (graft_value[]){i32(t, RESUME_INTERPRETER)});
}

static void begin_region(void *user, graft_builder *builder, const graft_frame *frame, void *site_user)
{
    (void)site_user;
    adapter *self = user;
    self->has_sunk = false;
    memset(self->virtual_versions, 0, sizeof self->virtual_versions);
    for (uint32_t index = REGISTER_THREAD; index <= REGISTER_BASE; index++)
        graft->set_register(builder, index, 0, graft->parameter(builder, index));
    graft->map_slots(builder, 0, graft->parameter(builder, REGISTER_BASE));
    graft->assume(builder, self->locals_untouched);
    if (!analyse_function(frame->user) || !prepare_names(self))
        graft->give_up(builder, "out of memory");
    translator here = frame_translator(builder, frame, 0), *t = &here;
    if (takes_open_list(t->instruction)) {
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
            snprintf(name, size, "%s", local->name->bytes);
}

static const uint8_t three_pointers[] = {GRAFT_PTR, GRAFT_PTR, GRAFT_PTR};
static const uint8_t outcome[] = {GRAFT_I32};

const graft_bytecode bytecode_callbacks = {
    .size = sizeof(graft_bytecode),
    .slot_size = sizeof(vm_value),
    .payload_offset = offsetof(vm_value, as),
    .tag_offset = offsetof(vm_value, tag),
    .tag_type = GRAFT_I8,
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
