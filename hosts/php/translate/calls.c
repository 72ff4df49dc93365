/* Makes a call, in the best way that its callee allows: as a built-in, inlined, region to region, or through
 * dispatch_call(). The callee's frame is where the arguments already are, in the scratch area. */
#include "hosts/php/translate/translate.h"

/* The scratch area stays below a page, so that a native frame cannot step over a guard page. */
#define MAX_SCRATCH_SLOTS 200
#define MAX_INLINED_OPLINES 120
#define MAX_INLINING_DEPTH 4
#define MAX_CALLEES 4
/* A callee gets code of its own if it has one in this many of the recorded calls. */
#define RAREST_CALLEE 12

#ifdef ZEND_ACC_NODISCARD
#define WARNS_WHEN_CALLED (ZEND_ACC_DEPRECATED | ZEND_ACC_NODISCARD)
#else
#define WARNS_WHEN_CALLED ZEND_ACC_DEPRECATED
#endif

typedef struct callee {
    const zend_function *function; /* NULL for a closure */
    unit *unit;                    /* NULL for an internal function */
} callee;

static callee callee_from(uint64_t fact)
{
    const zend_function *function = fact & 1 ? NULL : (const zend_function *)(uintptr_t)fact;
    unit *target = fact & 1 ? graft->function_find(engine, fact / 2) : NULL;
    if (function && function->type == ZEND_USER_FUNCTION)
        target = unit_of(function);
    return (callee){function, target && (target->is_lasting || !here.root->is_lasting) ? target : NULL};
}

static bool has_simple_entry(const unit *target, const call_shape *shape)
{
    return target && target->entry.pc != NO_ENTRY && shape->argument_count <= target->body.num_args &&
           !(target->body.fn_flags & WARNS_WHEN_CALLED);
}

/* A return that has had to call destructors goes through the interpreter, and so gains nothing. */
static bool is_inlinable(const unit *target, uint32_t depth)
{
    const zend_op_array *body = &target->body;
    if (depth >= MAX_INLINING_DEPTH || body->last > MAX_INLINED_OPLINES || target->shape.is_exposed ||
        target->shape.has_real_calls || (body->fn_flags & (ZEND_ACC_VARIADIC | ZEND_ACC_RETURN_REFERENCE)))
        return false;
    for (uint32_t pc = 0; pc < body->last; pc++)
        if (body->opcodes[pc].opcode == ZEND_RETURN && graft->failures(target->function, pc))
            return false;
    return true;
}

uint32_t scratch_needed(const unit *caller, uint32_t depth)
{
    uint32_t needed = caller->shape.scratch_slots;
    for (const call_shape *shape = caller->shape.calls;
         shape < caller->shape.calls + caller->shape.call_count; shape++) {
        graft_fact facts[GRAFT_FACTS];
        uint32_t count = shape->is_real ? 0 : graft->facts(caller->function, shape->end, CALLEES, facts);
        for (uint32_t i = 0; i < MIN(count, MAX_CALLEES); i++) {
            const unit *target = callee_from(facts[i].value).unit;
            if (!has_simple_entry(target, shape))
                continue;
            uint32_t slots = shape->offset + ARGUMENTS_OFFSET + unit_slot_count(target);
            /* Thrifty code inlines only leaves, and recursion is unrolled once. */
            bool is_leaf = here.is_thrifty, is_unrolled = target == caller && depth > 0;
            if (slots <= MAX_SCRATCH_SLOTS && !is_unrolled && is_inlinable(target, depth) &&
                here.scratch_visits++ < 200)
                slots =
                    MIN(slots + (is_leaf ? target->shape.scratch_slots : scratch_needed(target, depth + 1)),
                        MAX_SCRATCH_SLOTS);
            if (slots <= MAX_SCRATCH_SLOTS)
                needed = MAX(needed, slots);
        }
    }
    return needed;
}

static const call_shape *own_call(void)
{
    return here.unit->shape.oplines[here.pc].call;
}

static void forget_call(uint32_t context)
{
    graft->forget_slots(here.builder, context, UINT32_MAX);
}

static graft_value result_address(void)
{
    if (here.opline->result_type == IS_UNUSED)
        return word(0);
    forget_slot(slot_of(here.opline->result));
    return slot_address(slot_of(here.opline->result));
}

/* A constructor that is really called owns its object, so that the collector hears of any cycle it makes. */
static void own_constructed_object(uint32_t context)
{
    if (own_call()->is_constructor)
        settle_slot(context + CONTEXT_THIS);
}

static void require_silent_call(graft_value function)
{
    expect(negation(has_bits(load_fixed(GRAFT_I32, function, offsetof(zend_function, common.fn_flags)),
                             WARNS_WHEN_CALLED)),
           "a deprecated function is called");
}

static void call_on_stack(void)
{
    graft_value pending = load(GRAFT_PTR, here.root_frame, offsetof(zend_execute_data, call), FRAMES);
    expect(
        negation(has_bits(load(GRAFT_I32, load(GRAFT_PTR, pending, offsetof(zend_execute_data, func), FRAMES),
                               offsetof(zend_function, common.fn_flags), GLOBALS),
                          WARNS_WHEN_CALLED)),
        "a deprecated function is called");
    show_frames(false);
    require_no_news(CALL(REAL_CALL, here.root_frame, result_address()), here.pc + 1);
    go_on();
}

static void finish_call(graft_value news)
{
    leave_innermost_frame();
    hide_pending_calls();
    require_no_news(news, here.pc + 1);
    go_on();
}

/* An internal function may autoload a file that runs in its caller's scope and frees what was lent. */
static void call_through_helper(uint32_t context)
{
    uint32_t count = own_call()->argument_count;
    require_silent_call(function_in(context));
    settle_lent();
    show_frames(false);
    graft->write_slots(here.builder, context, ARGUMENTS_OFFSET + count);
    forget_call(context);
    enter_innermost_frame();
    finish_call(CALL(CALL, frame_address(here.depth), slot_address(context), i32(count), result_address()));
}

static void call_internal(uint32_t context, const zend_function *function)
{
    graft_value frame = slot_address(context + CONTEXT_SLOTS);
    bool is_used = here.opline->result_type != IS_UNUSED;
    settle_lent();
    show_frames(false);
    graft->write_slots(here.builder, context + ARGUMENTS_OFFSET, own_call()->argument_count);
    write_header(context, here.depth, function, false);
    forget_call(context);
    graft_value result = is_used ? result_address() : slot_address(context);
    store_in_frame(result, scalar(TYPE_NULL, 0));
    set_current_frame(frame);
    CALL_AT(INTERNAL_FUNCTION, pointer((void *)function->internal_function.handler), frame, result);
    finish_call(CALL(END_INTERNAL_CALL, frame, is_used ? word(0) : result));
}

/* Without types to check, a function is entered after its parameters, so the caller supplies the defaults. */
static bool can_supply_defaults(const unit *target)
{
    for (uint32_t i = own_call()->argument_count; i < target->entry.pc; i++) {
        const zend_op *parameter = &target->opcodes[i];
        if (parameter->opcode != ZEND_RECV_INIT ||
            Z_TYPE_P(RT_CONSTANT(parameter, parameter->op2)) == IS_CONSTANT_AST)
            return false;
    }
    return true;
}

static void clear_locals(const unit *target, uint32_t first_slot, uint32_t from)
{
    for (uint32_t i = from; i < (uint32_t)target->body.last_var; i++)
        write_slot(first_slot + i, scalar(TYPE_UNDEFINED, 0));
}

static void release_if_owned(graft_value is_owned, graft_value object)
{
    if (is_false(is_owned))
        return;
    graft_block after = when(is_owned, GRAFT_EVEN);
    graft_value count = count_of(object);
    graft_block slowly = when(op2k(GRAFT_NE, count, 1), 900);
    unless_jump(negation(may_leak(object)), slowly, 900);
    store(object, offsetof(zend_refcounted_h, refcount), op2k(GRAFT_SUB, count, 1), COUNTS);
    graft_block done = otherwise(slowly);
    require_no_news(CALL(RELEASE_CONTEXT, frame_address(here.depth), object), here.pc + 1);
    end_when(done);
    end_when(after);
}

static void call_region(uint32_t context, callee target)
{
    uint32_t first_slot = context + ARGUMENTS_OFFSET, passed = own_call()->argument_count;
    show_frames(false);
    own_constructed_object(context);
    for (; passed < target.unit->entry.pc; passed++) {
        const zend_op *parameter = &target.unit->opcodes[passed];
        write_slot(first_slot + passed, constant_value(RT_CONSTANT(parameter, parameter->op2)));
    }
    clear_locals(target.unit, first_slot, passed);
    graft->write_slots(here.builder, first_slot, target.unit->body.last_var);

    graft_value frame = slot_address(context + CONTEXT_SLOTS), flags = flags_of_call(context);
    graft_value object = pointer_of(read_slot(context + CONTEXT_THIS));
    graft_value closure = op2k(GRAFT_SUB, function_in(context), sizeof(zend_object));
    write_header(context, here.depth, target.function, true);
    forget_call(context);
    store(frame, offsetof(zend_execute_data, return_value), result_address(), FRAMES);
    set_current_frame(frame);
    graft_value status =
        CALL_AT(REGION, load(GRAFT_PTR, pointer(&target.unit->entry.code), 0, GLOBALS), frame);

    graft_block returned = when(op2k(GRAFT_NE, status, REGION_RETURNED), GRAFT_UNLIKELY);
    require_no_news(CALL(FINISH_CALL, frame), here.pc + 1);
    graft_block after = otherwise(returned);
    if (target.function)
        release_if_owned(has_bits(flags, ZEND_CALL_RELEASE_THIS), object);
    else
        release_if_owned(has_bits(flags, ZEND_CALL_CLOSURE), closure);
    end_when(after);
    set_current_frame(here.root_frame);
    hide_pending_calls();
    go_on();
}

static void inline_call(uint32_t context, callee target)
{
    uint32_t first_slot = context + ARGUMENTS_OFFSET, passed = own_call()->argument_count;
    clear_locals(target.unit, first_slot, passed);
    graft->push_frame(here.builder, target.unit->function, first_slot, (uintptr_t)target.function);
    graft->go(here.builder, target.unit->body.fn_flags & ZEND_ACC_HAS_TYPE_HINTS ? 0 : passed);
}

static bool call_as_builtin(uint32_t context, const zend_function *function)
{
    value arguments[MAX_BUILTIN_ARGUMENTS];
    uint32_t count = own_call()->argument_count;
    if (here.has_failed || count > MAX_BUILTIN_ARGUMENTS || function->common.scope)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = read_slot(context + ARGUMENTS_OFFSET + i);
        arguments[i].temporary = context + ARGUMENTS_OFFSET + i + 1;
    }
    value result = call_builtin(function, arguments, count);
    if (result.type == TYPE_UNDEFINED)
        result = call_quietly(function, context, arguments, count);
    if (result.type == TYPE_UNDEFINED)
        return false;
    forget_call(context);
    return produce(result);
}

static bool has_room_for(uint32_t context, const unit *target, bool and_its_calls)
{
    uint32_t slots = unit_slot_count(target) + (and_its_calls ? target->shape.scratch_slots : 0);
    return context + ARGUMENTS_OFFSET + slots <= here.slot_limit;
}

static void call_known(uint32_t context, callee target)
{
    if (target.function)
        write_slot(context + CONTEXT_FUNCTION, scalar(TYPE_POINTER, pointer(target.function)));
    if (target.function && target.function->type == ZEND_INTERNAL_FUNCTION) {
        if (!call_as_builtin(context, target.function))
            call_internal(context, target.function);
        return;
    }
    if (!has_simple_entry(target.unit, own_call()) || !has_room_for(context, target.unit, false)) {
        call_through_helper(context);
        return;
    }
    graft->function_assume(here.builder, target.unit->function);
    if (is_inlinable(target.unit, here.depth) && has_room_for(context, target.unit, true) &&
        graft->may_inline(here.builder, target.unit->function))
        inline_call(context, target);
    else if (can_supply_defaults(target.unit))
        call_region(context, target);
    else
        call_through_helper(context);
}

/* 0 if the callee cannot be this one. */
static graft_value is_callee(uint32_t context, callee target)
{
    graft_value function = function_in(context);
    bool is_closure = slot_type(context + CONTEXT_FUNCTION) == TYPE_OBJECT;
    if (target.function)
        return is_closure ? 0 : op2(GRAFT_EQ, function, pointer(target.function));
    if (!is_closure || !target.unit)
        return 0;
    /* Once freed, the oplines' address may be another closure's. */
    graft->function_assume(here.builder, target.unit->function);
    if (target.unit->body.refcount)
        expect(graft->still_valid(here.builder), "a closure's code was freed");
    return op2(GRAFT_AND,
               op2(GRAFT_EQ, load_fixed(GRAFT_PTR, function, offsetof(zend_op_array, opcodes)),
                   pointer(target.unit->opcodes)),
               op2(GRAFT_EQ, load_fixed(GRAFT_PTR, function, offsetof(zend_op_array, scope)),
                   pointer(target.unit->scope)));
}

static void call_by_profile(uint32_t context)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(here.unit->function, here.pc, CALLEES, facts);
    uint64_t total = 0;
    for (uint32_t i = 0; i < MIN(count, GRAFT_FACTS); i++)
        total += facts[i].count;
    uint64_t left = total;
    for (uint32_t i = 0; i < MIN(count, MAX_CALLEES) && (uint64_t)facts[i].count * RAREST_CALLEE >= total;
         i++) {
        callee target = callee_from(facts[i].value);
        graft_value matches = target.unit ? is_callee(context, target) : 0;
        if (!matches)
            continue;
        if (facts[i].count == left && count <= MAX_CALLEES && !here.has_failed) {
            require(matches, "another function is called now");
            call_known(context, target);
            return;
        }
        graft_path *others =
            graft->split(here.builder, matches, (uint32_t)MIN(facts[i].count * 1000 / left, 950));
        call_known(context, target);
        graft->resume(here.builder, others);
        left -= facts[i].count;
    }
    call_through_helper(context);
}

bool translate_call(void)
{
    if (own_call()->is_real) {
        call_on_stack();
        return true;
    }
    uint32_t context = context_of_call(own_call());
    bool is_closure = slot_type(context + CONTEXT_FUNCTION) == TYPE_OBJECT;
    const zend_function *known = is_closure ? NULL : constant_pointer(function_in(context));
    if (known && (known->common.fn_flags & WARNS_WHEN_CALLED))
        return false;
    if (known)
        call_known(context, callee_from((uintptr_t)known));
    else
        call_by_profile(context);
    return true;
}
