/* The ABI's functions for regions: checks, then the walker. */
#include "plugin/base/engine.h"
#include "plugin/region/region.h"
#include "plugin/region/walker.h"

/* Sizes of callees in recorded bytecodes, and of the region in translated ones. */
enum {
    TINY_CALLEE = 14,
    SMALL_CALLEE = 45,
    LARGEST_CALLEE = 120,
    LARGEST_RECURSIVE_CALLEE = 30,
    INLINING_BUDGET = 900,
    INLINING_INSTRUCTIONS = 4500,
    MAX_INLINED_DEPTH = 7,
    MOST_REENTRIES = 2
};
#define SELDOM 0.03f

static walker *walker_of(graft_builder *builder)
{
    if (!builder->walker)
        BUILDER_MISUSE(builder, "a function for regions was called outside one");
    return builder->walker;
}

static walker *on_path(graft_builder *builder)
{
    if (!walker_of(builder)->path || !ir_current_block(builder->ir))
        BUILDER_MISUSE(builder, "no path is open at pc %u", builder->walker->bytecode_pc);
    return builder->walker;
}

static uint32_t checked_type(walker *w, uint32_t type)
{
    if (type >= w->bytecode->type_count)
        BUILDER_MISUSE(w->builder, "%u is no slot type", type);
    return type;
}

static uint32_t checked_pc(graft_builder *builder, uint32_t pc)
{
    const walker *w = on_path(builder);
    if (pc >= walker_context(w, w->path)->function->length)
        BUILDER_MISUSE(builder, "pc %u is outside its function", pc);
    return pc;
}

static bool is_baseline(graft_builder *builder)
{
    return builder && builder->code->is_baseline;
}

static void map_slots(graft_builder *builder, uint32_t first, graft_value base)
{
    BUILDER_TRY(builder, );
    graft_path *path = on_path(builder)->path;
    uint32_t word = 0;
    while (word < GRAFT_AREAS && path->keys[word] && path->keys[word] <= first)
        word++;
    if (word == GRAFT_AREAS || first >= MAX_SLOTS ||
        (path->keys[word] != first + 1 && path->keys[GRAFT_AREAS - 1]))
        BUILDER_MISUSE(builder, "more than %d areas, or one beyond slot %d", GRAFT_AREAS, MAX_SLOTS);
    for (uint32_t i = GRAFT_AREAS - 1; path->keys[word] != first + 1 && i > word; i--) {
        path->keys[i] = path->keys[i - 1];
        path->values[i] = path->values[i - 1];
    }
    path->keys[word] = first + 1;
    path->values[word] = builder_typed_value(builder, base, GRAFT_PTR, "an area's base");
}

static uint32_t get_type(graft_builder *builder, uint32_t slot)
{
    BUILDER_TRY(builder, GRAFT_ANY);
    return slot_peek(on_path(builder)->path, slot).type;
}

static uint32_t get_mark(graft_builder *builder, uint32_t slot)
{
    BUILDER_TRY(builder, 0);
    return slot_peek(on_path(builder)->path, slot).mark;
}

static graft_value get_payload(graft_builder *builder, uint32_t slot)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder, slot_payload(on_path(builder), slot));
}

static graft_value get_tag(graft_builder *builder, uint32_t slot)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder, slot_tag(on_path(builder), slot));
}

static void get_slot(graft_builder *builder, uint32_t slot, graft_slot *value)
{
    if (value)
        *value = (graft_slot){0};
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    if (!value)
        BUILDER_MISUSE(builder, "there is nowhere to put a slot's value");
    *value = (graft_slot){slot_at(w, slot)->type, slot_at(w, slot)->mark,
                          builder_handle(builder, slot_payload(w, slot)),
                          builder_handle(builder, slot_tag(w, slot))};
}

static void set_slot(graft_builder *builder, uint32_t slot, const graft_slot *value)
{
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    if (!value || value->marked > UINT8_MAX)
        BUILDER_MISUSE(builder, "a slot's value is missing, or its mark is above 255");
    slot_state state = {.type = (uint8_t)checked_type(w, value->type), .mark = (uint8_t)value->marked};
    if (w->bytecode->types[state.type].payload_type)
        state.payload = builder_typed_value(
            builder, value->payload, w->bytecode->types[state.type].payload_type, "the slot's payload");
    if (!slot_has_constant_tag(w, state.type))
        state.tag = builder_typed_value(builder, value->tag, GRAFT_I32, "a tag");
    slot_set(w, slot, state);
}

static graft_value has_type(graft_builder *builder, graft_value tag, uint32_t type)
{
    BUILDER_TRY(builder, 0);
    walker *w = walker_of(builder);
    ir_type wanted = w->bytecode->boxings ? w->bytecode->types[GRAFT_ANY].payload_type : GRAFT_I32;
    return builder_handle(
        builder, slot_test(w, builder_typed_value(builder, tag, wanted, "a tag"), checked_type(w, type)));
}

static void refine_slot(graft_builder *builder, uint32_t slot, uint32_t type)
{
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    slot_refine(w, slot, checked_type(w, type));
}

static uint32_t specialise(graft_builder *builder, uint32_t slot, uint32_t channel)
{
    BUILDER_TRY(builder, GRAFT_ANY);
    walker *w = on_path(builder);
    if (w->path->context != w->bytecode_context || w->is_leaving || w->is_settling)
        BUILDER_MISUSE(builder, "specialise must come before the bytecode has any effect");
    return slot_specialise(w, slot, channel);
}

static uint32_t end_of_range(const walker *w, uint32_t first, uint32_t count)
{
    return (uint64_t)first + count < w->path->slots.count ? first + count : w->path->slots.count;
}

static void write_slots(graft_builder *builder, uint32_t first, uint32_t count)
{
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    slots_write(w, first, end_of_range(w, first, count));
}

static void forget_slots(graft_builder *builder, uint32_t first, uint32_t count)
{
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    for (uint32_t slot = first; slot < end_of_range(w, first, count); slot++)
        *slot_at(w, slot) = (slot_state){.identity = ++w->identities};
}

static void unload_slots(graft_builder *builder, uint32_t first, uint32_t count)
{
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    EACH_HELD_SLOT (w, slot, first, end_of_range(w, first, count)) {
        slot_write(w, slot);
        slot_state *state = slot_at(w, slot);
        if (!ir_is_constant(builder->function, state->payload))
            state->payload = 0;
        state->tag = 0;
    }
}

static graft_path *path_with_register(graft_builder *builder, uint32_t index)
{
    if (index >= GRAFT_REGISTERS)
        BUILDER_MISUSE(builder, "there is no register %u", index);
    return on_path(builder)->path;
}

static void set_register(graft_builder *builder, uint32_t index, uint32_t key, graft_value value)
{
    BUILDER_TRY(builder, );
    graft_path *path = path_with_register(builder, index);
    if (index >= builder->walker->register_count && (key || value))
        builder->walker->register_count = index + 1;
    path->keys[FIRST_REGISTER + index] = key;
    path->values[FIRST_REGISTER + index] = value ? builder_value(builder, value) : 0;
}

static graft_value get_register(graft_builder *builder, uint32_t index, uint32_t *key)
{
    if (key)
        *key = 0;
    BUILDER_TRY(builder, 0);
    const graft_path *path = path_with_register(builder, index);
    if (key)
        *key = path->keys[FIRST_REGISTER + index];
    return builder_handle(builder, path->values[FIRST_REGISTER + index]);
}

/* Whether the callee was inlined at the call that made the innermost frame. */
static bool is_sibling(const walker *w, const graft_function *callee)
{
    const region_context *own = walker_context(w, w->path);
    for (const region_context *other = w->contexts.items + 1; other < w->contexts.items + w->contexts.count;
         other++)
        if (other->function == callee && other->caller == own->caller && other->call_pc == own->call_pc)
            return true;
    return false;
}

static bool may_inline(graft_builder *builder, graft_function *callee)
{
    BUILDER_TRY(builder, false);
    const walker *w = on_path(builder);
    const region_context *context = walker_context(w, w->path);
    if (!callee || !callee->recorded_length || context->depth >= MAX_INLINED_DEPTH ||
        w->contexts.count >= MAX_CONTEXTS / 2)
        return false;
    if (w->reentries >= MOST_REENTRIES && context->depth && is_sibling(w, callee))
        return false;
    uint32_t size = callee->recorded_length, copies = context->function == callee;
    while (context->depth) {
        context = &w->contexts.items[context->caller];
        copies += context->function == callee;
    }
    if (copies > recursion_most_copies(w, callee) || (copies && size > LARGEST_RECURSIVE_CALLEE))
        return false;
    /* Each real call inside an inlined frame must make that frame real, so only leaves are always
     * worth it. */
    if (size <= TINY_CALLEE && !callee->makes_calls && !copies)
        return w->translated < 2 * INLINING_BUDGET;
    if (builder->code->is_baseline || builder->function->count > INLINING_INSTRUCTIONS)
        return false;
    float frequency = walker_frequency(w);
    return frequency > SELDOM && w->translated + size < INLINING_BUDGET &&
           size <= (frequency > 2 ? LARGEST_CALLEE : SMALL_CALLEE);
}

static void push_frame(graft_builder *builder, graft_function *callee, uint32_t first_slot, uint64_t note)
{
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    graft_path *path = w->path;
    if (!callee || function_engine(callee) != builder->engine || path->pc == UINT32_MAX ||
        first_slot >= MAX_SLOTS)
        BUILDER_MISUSE(builder, "a frame of a function that is not this engine's, or outside a bytecode");
    region_context pushed = {
        callee, callee->user, note, first_slot, walker_context(w, path)->depth + 1, path->context, path->pc};
    uint32_t index = w->contexts.count;
    for (const region_context *known; --index;) {
        known = &w->contexts.items[index];
        if (known->function == callee && known->caller == pushed.caller && known->call_pc == pushed.call_pc &&
            known->first_slot == first_slot && known->note == note)
            break;
    }
    if (!index) {
        if (pushed.depth >= GRAFT_FRAMES || w->contexts.count == MAX_CONTEXTS)
            arena_fail(&builder->arena, GRAFT_ERROR_UNSUPPORTED, "too many inlined frames");
        walker_prepare(w, callee);
        index = w->contexts.count;
        ARENA_PUSH(&builder->arena, w->contexts, pushed);
    }
    w->reentries += index <= w->bytecode_context && pushed.caller != w->bytecode_context;
    path->context = index;
    path->pc = UINT32_MAX;
}

static void pop_frame(graft_builder *builder)
{
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    const region_context *context = walker_context(w, w->path);
    if (!context->depth)
        BUILDER_MISUSE(builder, "there is no inlined frame to pop");
    w->path->context = context->caller;
    w->path->pc = context->call_pc;
}

static uint32_t depth(graft_builder *builder)
{
    BUILDER_TRY(builder, 0);
    walker *w = on_path(builder);
    return walker_context(w, w->path)->depth;
}

/* A host learns of an error only at the end, and meanwhile reads the frames that it knows to be there. */
static const graft_frame *frame_after_error(const graft_builder *builder, uint32_t at_depth)
{
    return builder && builder->walker && at_depth <= MAX_INLINED_DEPTH ? builder->walker->shown : NULL;
}

static const graft_frame *frame(graft_builder *builder, uint32_t at_depth)
{
    BUILDER_TRY(builder, frame_after_error(builder, at_depth));
    return walker_frame(on_path(builder), at_depth);
}

static const graft_helper *own_helper(graft_builder *builder, uint32_t pc, graft_value *address)
{
    BUILDER_TRY(builder, NULL);
    walker *w = on_path(builder);
    if (!address)
        BUILDER_MISUSE(builder, "there is nowhere to put the region's address");
    ir_ref own = 0;
    const graft_helper *helper = recursion_helper(w, pc, &own);
    *address = builder_handle(builder, own);
    return helper;
}

static void set_open(graft_builder *builder)
{
    BUILDER_TRY(builder, );
    recursion_open(walker_of(builder));
}

static void require(graft_builder *builder, graft_value condition, uint32_t pc, uint32_t flags,
                    const char *why)
{
    BUILDER_TRY(builder, );
    guard_require(on_path(builder), builder_condition(builder, condition), checked_pc(builder, pc),
                  builder_guard_flags(builder, flags), why);
}

static graft_value resume_point(graft_builder *builder, uint32_t pc, const char *why)
{
    BUILDER_TRY(builder, 0);
    return builder_handle(builder, guard_snapshot(on_path(builder), pc, why));
}

static void deoptimise(graft_builder *builder, uint32_t pc, uint32_t flags, const char *why)
{
    BUILDER_TRY(builder, );
    guard_deoptimise(on_path(builder), checked_pc(builder, pc), builder_guard_flags(builder, flags), why);
}

static walker *in_translation(graft_builder *builder)
{
    walker *w = on_path(builder);
    if (w->is_leaving || w->is_settling)
        BUILDER_MISUSE(builder, "only translate may go to a bytecode");
    return w;
}

static void go(graft_builder *builder, uint32_t pc)
{
    BUILDER_TRY(builder, );
    path_go(in_translation(builder), checked_pc(builder, pc));
}

static void choose(graft_builder *builder, graft_value condition, uint32_t if_true, uint32_t if_false)
{
    BUILDER_TRY(builder, );
    path_choose(in_translation(builder), builder_condition(builder, condition), checked_pc(builder, if_true),
                checked_pc(builder, if_false));
}

static graft_path *lend(walker *w, graft_path *path)
{
    w->unresumed++;
    path->is_lent = true;
    return path;
}

static graft_path *take_back(walker *w, graft_path *path)
{
    if (!path || !path->is_lent)
        BUILDER_MISUSE(w->builder, "a path that is not waiting to be resumed");
    w->unresumed--;
    path->is_lent = false;
    return path;
}

static graft_path *split(graft_builder *builder, graft_value condition, uint32_t odds)
{
    BUILDER_TRY(builder, NULL);
    walker *w = on_path(builder);
    return lend(w, path_split(w, builder_condition(builder, condition), builder_odds(builder, odds)));
}

static void split_table(graft_builder *builder, graft_value index, const uint32_t *targets, uint32_t length,
                        uint32_t otherwise, graft_path **paths, uint32_t count)
{
    BUILDER_TRY(builder, );
    walker *w = on_path(builder);
    if (!paths || (length && !targets) || length >= IR_MAX_INSTRUCTIONS)
        BUILDER_MISUSE(builder, "a table's arrays are missing or too long");
    ir_block_id *blocks = ARENA_NEW(&builder->arena, ir_block_id, length + 1);
    for (uint32_t i = 0; i < count; i++) {
        paths[i] = lend(w, path_copy(w, w->path));
        paths[i]->block = ir_new_block(builder->ir, false);
        paths[i]->weight /= (float)count;
    }
    for (uint32_t i = 0; i <= length; i++) {
        uint32_t target = i < length ? targets[i] : otherwise;
        if (target >= count)
            BUILDER_MISUSE(builder, "a table names path %u of %u", target, count);
        blocks[i] = paths[target]->block;
    }
    ir_switch(builder->ir, builder_typed_value(builder, index, GRAFT_I32, "a table's index"), blocks, length,
              blocks[length]);
    w->path = NULL;
}

static void resume(graft_builder *builder, graft_path *path)
{
    BUILDER_TRY(builder, );
    walker *w = walker_of(builder);
    path_resume(w, take_back(w, path));
}

static graft_path *suspend(graft_builder *builder)
{
    BUILDER_TRY(builder, NULL);
    walker *w = on_path(builder);
    return lend(w, path_suspend(w));
}

static void meet(graft_builder *builder, graft_path *const *given, uint32_t count)
{
    BUILDER_TRY(builder, );
    walker *w = walker_of(builder);
    if (count > w->unresumed || (count && !given))
        BUILDER_MISUSE(builder, "more paths are to meet than are waiting");
    graft_path **paths = ARENA_NEW(&builder->arena, graft_path *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        paths[i] = take_back(w, given[i]);
    if (w->path && ir_current_block(builder->ir))
        paths[count++] = path_suspend(w);
    for (uint32_t i = 0; i < count || !count; i++)
        if (!count || !join_keys_agree(paths[0], paths[i]))
            BUILDER_MISUSE(builder, "paths must be in one frame, with the same keys, to meet");
    path_park_next(w);
    path_resume(w, join_paths(w, paths, count));
}

void region_export(graft_api *api)
{
    api->is_thrifty = is_baseline;
    api->map_slots = map_slots;
    api->slot_type = get_type;
    api->slot_mark = get_mark;
    api->slot_payload = get_payload;
    api->slot_tag = get_tag;
    api->get_slot = get_slot;
    api->set_slot = set_slot;
    api->has_type = has_type;
    api->refine_slot = refine_slot;
    api->specialise = specialise;
    api->write_slots = write_slots;
    api->forget_slots = forget_slots;
    api->unload_slots = unload_slots;
    api->set_register = set_register;
    api->get_register = get_register;
    api->may_inline = may_inline;
    api->push_frame = push_frame;
    api->pop_frame = pop_frame;
    api->depth = depth;
    api->frame = frame;
    api->require = require;
    api->resume_point = resume_point;
    api->deoptimise = deoptimise;
    api->go = go;
    api->choose = choose;
    api->split = split;
    api->split_table = split_table;
    api->resume = resume;
    api->suspend = suspend;
    api->meet = meet;
    api->own_helper = own_helper;
    api->set_open = set_open;
}
