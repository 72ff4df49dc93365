/* The frames of a region. Its own is real, but for `opline` and cached slots. An inlined frame is a run of
 * slots in the scratch area, and gets a header only while something could look at it. */
#include "hosts/php/attach/dispatch.h"
#include "hosts/php/attach/resume.h"
#include "hosts/php/translate/assumptions.h"
#include "hosts/php/translate/translate.h"

#define FIELD(name) offsetof(zend_execute_data, name)

static const graft_frame *frame_at(uint32_t depth)
{
    return graft->frame(here.builder, depth);
}

static uint32_t pc_at(uint32_t depth)
{
    return depth == here.depth ? here.pc : frame_at(depth)->pc;
}

static const unit *unit_at(uint32_t depth)
{
    return frame_at(depth)->user;
}

static uint32_t scratch_at(uint32_t depth)
{
    return frame_at(depth)->first_slot + unit_slot_count(unit_at(depth));
}

uint32_t context_of_call(const call_shape *shape)
{
    return scratch_at(here.depth) + shape->offset;
}

uint32_t context_of_frame(uint32_t depth)
{
    return frame_at(depth)->first_slot - ARGUMENTS_OFFSET;
}

graft_value frame_address(uint32_t depth)
{
    return depth ? slot_address(context_of_frame(depth) + CONTEXT_SLOTS) : here.root_frame;
}

graft_value function_in(uint32_t context)
{
    value function = read_slot(context + CONTEXT_FUNCTION);
    graft_value is_closure = has_type(function.tag, TYPE_OBJECT);
    return op2(GRAFT_ADD, pointer_of(function), pick(is_closure, word(sizeof(zend_object)), word(0)));
}

graft_value current_function(void)
{
    return here.depth ? function_in(context_of_frame(here.depth))
                      : load_fixed(GRAFT_PTR, here.root_frame, FIELD(func));
}

static graft_value object_or_scope(void)
{
    return here.depth ? pointer_of(read_slot(context_of_frame(here.depth) + CONTEXT_THIS))
                      : load_fixed(GRAFT_PTR, here.root_frame, FIELD(This.value));
}

/* A closure or a script may or may not have an object, and that may be of any class. */
bool is_method(void)
{
    return !here.unit->is_closure && here.unit->scope && here.unit->body.function_name;
}

static graft_value has_this(void)
{
    if (is_method())
        return i32(!(here.unit->body.fn_flags & ZEND_ACC_STATIC));
    return has_bits(here.depth ? read_slot(context_of_frame(here.depth) + CONTEXT_FLAGS).payload
                               : load(GRAFT_I32, here.root_frame, FIELD(This.u1.type_info), FRAMES),
                    IS_OBJECT);
}

void require_this(void)
{
    require(has_this(), "there is no $this");
}

value this_object(void)
{
    value object = counted(TYPE_OBJECT, object_or_scope(), LENT);
    if (is_method() && (here.unit->scope->ce_flags & ZEND_ACC_FINAL))
        object.exact_class = here.unit->scope;
    return object;
}

/* 0 outside a class. */
graft_value called_scope(void)
{
    if (!here.unit->scope || !here.unit->body.function_name)
        return 0;
    if (is_method() && (here.unit->scope->ce_flags & ZEND_ACC_FINAL))
        return pointer(here.unit->scope);
    if (is_method())
        return is_false(has_this()) ? object_or_scope() : class_of(this_object());
    value object = this_object();
    graft_variable scope = variable_of(object.payload);
    graft_block after = when(has_this(), GRAFT_EVEN);
    set(scope, load(GRAFT_PTR, object.payload, offsetof(zend_object, ce), GLOBALS));
    end_when(after);
    return get(scope);
}

static graft_value load_mapped(graft_value offset)
{
    return load(GRAFT_PTR, op2(GRAFT_ADD, load(GRAFT_PTR, pointer(&CG(map_ptr_base)), 0, GLOBALS), offset), 0,
                GLOBALS);
}

graft_value follow_map_pointer(graft_value map_pointer)
{
    graft_variable target = variable_of(map_pointer);
    graft_block after = when(has_bits(map_pointer, 1), GRAFT_EVEN);
    set(target, load_mapped(map_pointer));
    end_when(after);
    return get(target);
}

static graft_value runtime_cache(graft_value function, const zend_function *known)
{
    if (!known)
        return load_fixed(GRAFT_PTR, function, offsetof(zend_op_array, ZEND_MAP_PTR(run_time_cache)));
    zend_op_array *body = (zend_op_array *)&known->op_array;
    if (!here.root->is_lasting) {
        zend_init_func_run_time_cache(body);
        return pointer(RUN_TIME_CACHE(body));
    }
    graft_value offset = pointer(ZEND_MAP_PTR(body->run_time_cache));
    graft_variable cache = variable_of(load_mapped(offset));
    graft_block after = when(op2k(GRAFT_EQ, get(cache), 0), GRAFT_UNLIKELY);
    CALL(MAKE_CACHE, pointer(known));
    set(cache, load_mapped(offset));
    end_when(after);
    return get(cache);
}

graft_value flags_of_call(uint32_t context)
{
    graft_value flags = read_slot(context + CONTEXT_FLAGS).payload;
    bool is_lent = graft->slot_mark(here.builder, context + CONTEXT_THIS) != OWNED ||
                   graft->slot_mark(here.builder, context + CONTEXT_FUNCTION) != OWNED;
    return is_lent ? op2k(GRAFT_AND, flags, ~OWNERSHIP_FLAGS) : flags;
}

static graft_value write_call(uint32_t context, const call_shape *shape, graft_value function,
                              graft_value previous)
{
    graft_value frame = slot_address(context + CONTEXT_SLOTS);
    store(frame, FIELD(func), function, FRAMES);
    store(frame, FIELD(This.value), pointer_of(read_slot(context + CONTEXT_THIS)), FRAMES);
    store(frame, FIELD(This.u1.type_info), convert(GRAFT_TRUNC, GRAFT_I32, flags_of_call(context)), FRAMES);
    store(frame, FIELD(This.u2.num_args), i32(shape->argument_count), FRAMES);
    store(frame, FIELD(prev_execute_data), previous, FRAMES);
    return frame;
}

static const call_shape *call_at(uint32_t depth)
{
    return unit_at(depth)->shape.oplines[pc_at(depth)].call;
}

/* `depth` is the caller's. */
void write_header(uint32_t context, uint32_t depth, const zend_function *known, bool with_cache)
{
    graft_value function = known ? pointer(known) : function_in(context);
    graft_value frame = write_call(context, call_at(depth), function, frame_address(depth));
    store(frame, FIELD(call), word(0), FRAMES);
    if (with_cache)
        store(frame, FIELD(run_time_cache), runtime_cache(function, known), FRAMES);
}

static void store_opline(uint32_t depth)
{
    store(frame_address(depth), FIELD(opline), pointer(&unit_at(depth)->opcodes[pc_at(depth)]), FRAMES);
}

void store_in_frame(graft_value destination, value stored)
{
    if (stored.payload)
        store(destination, 0, stored.payload, FRAMES);
    store(destination, offsetof(zval, u1.type_info), stored.tag, FRAMES);
}

void set_current_frame(graft_value frame)
{
    store(pointer(&EG(current_execute_data)), 0, frame, FRAMES);
}

/* The innermost call in the scratch area that a frame has begun and is not making yet, or NULL. */
static const call_shape *pending_call(uint32_t depth)
{
    const call_shape *shape = call_at(depth);
    if (shape && shape->end == pc_at(depth))
        shape = shape->outer;
    return shape && !shape->is_real ? shape : NULL;
}

static graft_value link_pending_calls(uint32_t depth, const call_shape *shape)
{
    if (!shape || shape->is_real)
        return load(GRAFT_PTR, frame_address(depth), FIELD(call), FRAMES);
    uint32_t context = scratch_at(depth) + shape->offset;
    graft_value outer = link_pending_calls(depth, shape->outer);
    settle_slot(context + CONTEXT_FUNCTION);
    graft->write_slots(here.builder, context + ARGUMENTS_OFFSET, shape->argument_count);
    return write_call(context, shape, function_in(context), outer);
}

/* The cycle collector looks into a suspended fiber's pending calls. A process with no fibers is spared that.
 */
static void show_pending_calls(uint32_t depth)
{
    if (pending_call(depth) && !assume(here.builder, NO_FIBERS))
        store(frame_address(depth), FIELD(call), link_pending_calls(depth, pending_call(depth)), FRAMES);
}

/* An inlined frame's header is written anew each time. */
void hide_pending_calls(void)
{
    const call_shape *outermost = pending_call(0);
    if (!outermost || assume(here.builder, NO_FIBERS))
        return;
    while (outermost->outer && !outermost->outer->is_real)
        outermost = outermost->outer;
    graft_value header = slot_address(scratch_at(0) + outermost->offset + CONTEXT_SLOTS);
    store(here.root_frame, FIELD(call), load(GRAFT_PTR, header, FIELD(prev_execute_data), FRAMES), FRAMES);
}

void show_frames(bool runs_opline)
{
    here.has_allocated = false;
    settle_borrowed();
    for (uint32_t depth = 0; depth <= here.depth; depth++) {
        graft->unload_slots(here.builder, frame_at(depth)->first_slot, unit_slot_count(unit_at(depth)));
        store_opline(depth);
        if (depth > 0)
            write_header(context_of_frame(depth), depth - 1,
                         (const zend_function *)(uintptr_t)frame_at(depth)->note,
                         runs_opline && depth == here.depth);
        show_pending_calls(depth);
    }
    if (here.root->shape.is_exposed)
        graft->forget_slots(here.builder, 0, here.root->body.last_var);
}

void enter_innermost_frame(void)
{
    if (here.depth)
        set_current_frame(frame_address(here.depth));
}

void leave_innermost_frame(void)
{
    if (here.depth)
        set_current_frame(here.root_frame);
}

graft_value allocating_frame(void)
{
    return here.depth ? pointer(&here.unit->allocating) : here.root_frame;
}

/* At the memory limit PHP names the file and line, then runs shutdown functions, which see globals and
 * generators. Newer versions print a backtrace too. */
void prepare_allocation(void)
{
    const zend_op_array *body = &here.root->body;
    bool outlives_error = here.root->shape.is_exposed || (body->fn_flags & ZEND_ACC_GENERATOR);
    here.has_allocated = true;
    store(allocating_frame(), FIELD(opline), pointer(here.opline), FRAMES);
    if (here.depth)
        set_current_frame(allocating_frame());
    if (here.depth && PHP_VERSION_ID >= 80500) {
        store_opline(0);
        store(allocating_frame(), FIELD(prev_execute_data), here.root_frame, FRAMES);
    }
    if (outlives_error || PHP_VERSION_ID >= 80500)
        graft->write_slots(here.builder, 0, outlives_error ? (uint32_t)body->last_var : body->num_args);
}

graft_value pending_interrupt(void)
{
    return graft->load(here.builder, GRAFT_I8, pointer(&EG(vm_interrupt)), 0, GLOBALS, GRAFT_VOLATILE);
}

/* Newer releases deliver the memory limit as an interrupt, at the next jump or call. The interpreter takes
 * over straight after the allocation, and so stops where it always would. */
void finish_allocation(uint32_t pc)
{
    graft_value pending = pending_interrupt();
    leave_innermost_frame();
    if (call_at(here.depth) && call_at(here.depth)->end == here.pc)
        store(pointer(&interrupt_is_due), 0, pending, GLOBALS);
    graft->require(here.builder, op2k(GRAFT_EQ, pending, 0), pc, GRAFT_EXPECTED | GRAFT_FATAL,
                   "an interrupt is pending");
}

void require_no_exception(graft_value holds, uint32_t pc)
{
    graft->set_register(here.builder, HEADERS_REGISTER, here.depth > 0, 0);
    graft->require(here.builder, holds, pc, GRAFT_EXPECTED | GRAFT_FATAL,
                   "an exception was thrown, or an interrupt is pending");
    graft->set_register(here.builder, HEADERS_REGISTER, 0, 0);
}

static graft_value has_news(graft_value news)
{
    return here.unit->shape.is_exposed ? op2k(GRAFT_AND, news, NEWS_OF_EXCEPTION_OR_INTERRUPT) : news;
}

void require_no_news(graft_value news, uint32_t pc)
{
    require_no_exception(negation(has_news(news)), pc);
}

void emit_resumption(void)
{
    const call_shape *pending = here.unit->shape.oplines[here.pc].call;
    graft_value frame = here.root_frame;
    if (here.depth == 0 && (!pending || pending->is_real)) {
        store_opline(0);
    } else {
        for (uint32_t depth = 0; depth < here.depth; depth++)
            frame = CALL(RESUME_CALLER, frame, pointer(unit_at(depth)), i32(pc_at(depth)),
                         slot_address(scratch_at(depth)));
        CALL(RESUME_INNERMOST, frame, pointer(here.unit), i32(here.pc), slot_address(scratch_at(here.depth)));
    }
    graft->ret(here.builder, (graft_value[]){i32(REGION_EXITED)});
}

void leave_to_interpreter(void)
{
    graft->write_slots(here.builder, 0, UINT32_MAX);
    emit_resumption();
}
