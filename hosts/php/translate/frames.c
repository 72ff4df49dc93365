/* The frames of a region. Its own is complete, but for `opline` and cached slots. An inlined frame is a run
 * of slots in the scratch area, and gets a header only while something could look at it. */
#include "hosts/php/translate/frames.h"

#include "hosts/php/runtime/pool.h"
#include "hosts/php/translate/assumptions.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/ownership.h"

#define FIELD(name) offsetof(zend_execute_data, name)

void move_to(translation *t, const graft_frame *frame)
{
    t->unit = frame->user;
    t->pc = frame->pc;
    t->opline = &t->unit->opcodes[frame->pc];
    t->depth = graft->depth(t->builder);
    t->first_slot = frame->first_slot;
}

static const graft_frame *frame_at(translation *t, uint32_t depth)
{
    return graft->frame(t->builder, depth);
}

static uint32_t pc_at(translation *t, uint32_t depth)
{
    return depth == t->depth ? t->pc : frame_at(t, depth)->pc;
}

static const unit *unit_at(translation *t, uint32_t depth)
{
    return frame_at(t, depth)->user;
}

static uint32_t scratch_at(translation *t, uint32_t depth)
{
    return frame_at(t, depth)->first_slot + unit_slot_count(unit_at(t, depth));
}

uint32_t context_of_call(translation *t, const call_shape *shape)
{
    return scratch_at(t, t->depth) + shape->offset;
}

uint32_t context_of_frame(translation *t, uint32_t depth)
{
    return frame_at(t, depth)->first_slot - ARGUMENTS_OFFSET;
}

graft_value frame_address(translation *t, uint32_t depth)
{
    return depth ? slot_address(t, context_of_frame(t, depth) + CONTEXT_SLOTS) : t->root_frame;
}

graft_value function_in(translation *t, uint32_t context)
{
    value function = read_slot(t, context + CONTEXT_FUNCTION);
    graft_value is_closure = has_type(t, function.tag, TYPE_OBJECT);
    return op2(t, GRAFT_ADD, pointer_of(t, function),
               pick(t, is_closure, word(t, sizeof(zend_object)), word(t, 0)));
}

graft_value call_on_vm_stack(translation *t)
{
    return load(t, GRAFT_PTR, t->root_frame, FIELD(call), FRAMES);
}

graft_value current_function(translation *t)
{
    return t->depth ? function_in(t, context_of_frame(t, t->depth))
                    : load_fixed(t, GRAFT_PTR, t->root_frame, FIELD(func));
}

static graft_value object_or_scope(translation *t)
{
    return t->depth ? pointer_of(t, read_slot(t, context_of_frame(t, t->depth) + CONTEXT_THIS))
                    : load_fixed(t, GRAFT_PTR, t->root_frame, FIELD(This.value));
}

/* A closure or a script may or may not have an object, and that may be of any class. */
bool is_method(translation *t)
{
    return !t->unit->is_closure && t->unit->scope && t->unit->body.function_name;
}

graft_value has_this(translation *t)
{
    if (is_method(t))
        return i32(t, !(t->unit->body.fn_flags & ZEND_ACC_STATIC));
    return has_bits(t,
                    t->depth ? read_slot(t, context_of_frame(t, t->depth) + CONTEXT_FLAGS).payload
                             : load(t, GRAFT_I32, t->root_frame, FIELD(This.u1.type_info), FRAMES),
                    IS_OBJECT);
}

void require_this(translation *t)
{
    require(t, has_this(t), "there is no $this");
}

value this_object(translation *t)
{
    value object = counted(t, TYPE_OBJECT, object_or_scope(t), LENT);
    if (is_method(t) && (t->unit->scope->ce_flags & ZEND_ACC_FINAL))
        object.exact_class = t->unit->scope;
    return object;
}

/* 0 outside a class. */
graft_value called_scope(translation *t)
{
    if (!t->unit->scope || !t->unit->body.function_name)
        return 0;
    if (is_method(t) && (t->unit->scope->ce_flags & ZEND_ACC_FINAL))
        return pointer(t, t->unit->scope);
    if (is_method(t))
        return is_false(t, has_this(t)) ? object_or_scope(t) : class_of(t, this_object(t));
    value object = this_object(t);
    graft_variable scope = variable_of(t, object.payload);
    graft_block after = when(t, has_this(t), GRAFT_EVEN);
    set(t, scope, load(t, GRAFT_PTR, object.payload, offsetof(zend_object, ce), GLOBALS));
    end_when(t, after);
    return get(t, scope);
}

static graft_value load_mapped(translation *t, graft_value offset)
{
    return load(t, GRAFT_PTR,
                op2(t, GRAFT_ADD, load(t, GRAFT_PTR, vm_global(t, &CG(map_ptr_base)), 0, GLOBALS), offset), 0,
                GLOBALS);
}

graft_value follow_map_pointer(translation *t, graft_value map_pointer)
{
    graft_variable target = variable_of(t, map_pointer);
    graft_block after = when(t, has_bits(t, map_pointer, 1), GRAFT_EVEN);
    set(t, target, load_mapped(t, map_pointer));
    end_when(t, after);
    return get(t, target);
}

/* Only stock handlers and the interpreter use it. A shared function gets it anew in each request, so that
 * is left to whoever hands the frame to those. */
static graft_value runtime_cache(translation *t, graft_value function, const zend_function *known)
{
    if (!known)
        return load_fixed(t, GRAFT_PTR, function, offsetof(zend_op_array, ZEND_MAP_PTR(run_time_cache)));
    zend_op_array *body = (zend_op_array *)&known->op_array;
    if (t->root->is_persistent || (pool && ZEND_MAP_PTR_IS_OFFSET(body->run_time_cache)))
        return word(t, 0);
    zend_init_func_run_time_cache(body);
    return pointer(t, RUN_TIME_CACHE(body));
}

graft_value flags_of_call(translation *t, uint32_t context)
{
    graft_value flags = read_slot(t, context + CONTEXT_FLAGS).payload;
    bool is_lent = graft->slot_mark(t->builder, context + CONTEXT_THIS) != OWNED ||
                   graft->slot_mark(t->builder, context + CONTEXT_FUNCTION) != OWNED;
    return is_lent ? op2k(t, GRAFT_AND, flags, ~OWNERSHIP_FLAGS) : flags;
}

static graft_value write_call(translation *t, uint32_t context, const call_shape *shape, graft_value function,
                              graft_value previous)
{
    graft_value frame = slot_address(t, context + CONTEXT_SLOTS);
    store(t, frame, FIELD(func), function, FRAMES);
    store(t, frame, FIELD(This.value), pointer_of(t, read_slot(t, context + CONTEXT_THIS)), FRAMES);
    store(t, frame, FIELD(This.u1.type_info), convert(t, GRAFT_TRUNC, GRAFT_I32, flags_of_call(t, context)),
          FRAMES);
    store(t, frame, FIELD(This.u2.num_args), i32(t, shape->argument_count), FRAMES);
    store(t, frame, FIELD(prev_execute_data), previous, FRAMES);
    return frame;
}

static const call_shape *call_at(translation *t, uint32_t depth)
{
    return unit_at(t, depth)->shape.call_at[pc_at(t, depth)];
}

/* `depth` is the caller's. */
void write_header(translation *t, uint32_t context, uint32_t depth, const zend_function *known,
                  bool with_cache)
{
    graft_value function = known ? pointer(t, known) : function_in(t, context);
    graft_value frame = write_call(t, context, call_at(t, depth), function, frame_address(t, depth));
    store(t, frame, FIELD(call), word(t, 0), FRAMES);
    if (with_cache)
        store(t, frame, FIELD(run_time_cache), runtime_cache(t, function, known), FRAMES);
}

void store_opline(translation *t, uint32_t depth)
{
    store(t, frame_address(t, depth), FIELD(opline), pointer(t, &unit_at(t, depth)->opcodes[pc_at(t, depth)]),
          FRAMES);
}

void store_in_frame(translation *t, graft_value destination, value stored)
{
    if (stored.payload)
        store(t, destination, 0, stored.payload, FRAMES);
    store(t, destination, offsetof(zval, u1.type_info), stored.tag, FRAMES);
}

void set_current_frame(translation *t, graft_value frame)
{
    store(t, vm_global(t, &EG(current_execute_data)), 0, frame, FRAMES);
}

/* The innermost call in the scratch area that a frame has begun and is not making yet, or NULL. */
static const call_shape *pending_call(translation *t, uint32_t depth)
{
    const call_shape *shape = call_at(t, depth);
    if (shape && shape->end == pc_at(t, depth))
        shape = shape->outer;
    return shape && !shape->is_materialised ? shape : NULL;
}

static graft_value link_pending_calls(translation *t, uint32_t depth, const call_shape *shape)
{
    if (!shape || shape->is_materialised)
        return load(t, GRAFT_PTR, frame_address(t, depth), FIELD(call), FRAMES);
    uint32_t context = scratch_at(t, depth) + shape->offset;
    graft_value outer = link_pending_calls(t, depth, shape->outer);
    settle_slot(t, context + CONTEXT_FUNCTION);
    graft->write_slots(t->builder, context + ARGUMENTS_OFFSET, shape->argument_count);
    return write_call(t, context, shape, function_in(t, context), outer);
}

/* The cycle collector looks into a suspended fiber's pending calls. A process with no fibers is spared that.
 */
static void show_pending_calls(translation *t, uint32_t depth)
{
    if (pending_call(t, depth) && !assume(t, NO_FIBERS))
        store(t, frame_address(t, depth), FIELD(call), link_pending_calls(t, depth, pending_call(t, depth)),
              FRAMES);
}

/* An inlined frame's header is written anew each time. */
void hide_pending_calls(translation *t)
{
    const call_shape *outermost = pending_call(t, 0);
    if (!outermost || assume(t, NO_FIBERS))
        return;
    while (outermost->outer && !outermost->outer->is_materialised)
        outermost = outermost->outer;
    graft_value header = slot_address(t, scratch_at(t, 0) + outermost->offset + CONTEXT_SLOTS);
    store(t, t->root_frame, FIELD(call), load(t, GRAFT_PTR, header, FIELD(prev_execute_data), FRAMES),
          FRAMES);
}

void show_frames(translation *t, bool runs_opline)
{
    t->has_allocated = false;
    settle_borrowed(t);
    for (uint32_t depth = 0; depth <= t->depth; depth++) {
        graft->unload_slots(t->builder, frame_at(t, depth)->first_slot, unit_slot_count(unit_at(t, depth)));
        store_opline(t, depth);
        if (depth > 0)
            write_header(t, context_of_frame(t, depth), depth - 1,
                         (const zend_function *)(uintptr_t)frame_at(t, depth)->note,
                         runs_opline && depth == t->depth);
        show_pending_calls(t, depth);
    }
    if (t->root->shape.is_exposed)
        graft->forget_slots(t->builder, 0, t->root->body.last_var);
}

void enter_innermost_frame(translation *t)
{
    if (t->depth)
        set_current_frame(t, frame_address(t, t->depth));
}

void leave_innermost_frame(translation *t)
{
    if (t->depth)
        set_current_frame(t, t->root_frame);
}

void emit_resumption(translation *t)
{
    const call_shape *pending = t->unit->shape.call_at[t->pc];
    graft_value frame = t->root_frame;
    if (t->depth == 0 && (!pending || pending->is_materialised)) {
        store_opline(t, 0);
    } else {
        for (uint32_t depth = 0; depth < t->depth; depth++)
            frame = CALL(t, RESUME_CALLER, frame, pointer(t, unit_at(t, depth)), i32(t, pc_at(t, depth)),
                         slot_address(t, scratch_at(t, depth)));
        CALL(t, RESUME_INNERMOST, frame, pointer(t, t->unit), i32(t, t->pc),
             slot_address(t, scratch_at(t, t->depth)));
    }
    graft->ret(t->builder, (graft_value[]){i32(t, REGION_EXITED)});
}

void leave_to_interpreter(translation *t)
{
    graft->write_slots(t->builder, 0, UINT32_MAX);
    emit_resumption(t);
}
