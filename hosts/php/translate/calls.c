/* Makes a call, in the best way that its callee allows: as a built-in, inlined, region to region, or through
 * call_built(). The callee's frame is where the arguments already are, in the scratch area. */
#include "hosts/php/translate/calls.h"

#include "hosts/php/translate/builtins.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/vm/layouts.h"
#include "hosts/php/vm/names.h"

/* The scratch area stays below a page, so that a native frame cannot step over a guard page. */
#define MAX_SCRATCH_SLOTS 200
#define MAX_INLINED_OPLINES 120
#define MAX_INLINING_DEPTH 4
#define MAX_CALLEES 4
/* A callee gets code of its own if it has one in this many of the recorded calls. */
#define RAREST_CALLEE 12

typedef struct callee {
    const zend_function *function; /* NULL for a closure */
    unit *unit;                    /* NULL for an internal function */
} callee;

static callee callee_from(translation *t, uint64_t fact)
{
    const zend_function *function = fact & 1 ? NULL : (const zend_function *)(uintptr_t)fact;
    unit *target = fact & 1 ? graft->function_find(engine, fact / 2) : NULL;
    if (function && function->type == ZEND_USER_FUNCTION)
        target = unit_of(function);
    return (callee){function, target && (target->is_persistent || !t->root->is_persistent) ? target : NULL};
}

static bool has_simple_entry(const unit *target)
{
    return target && target->entry.pc != NO_ENTRY && !(target->body.fn_flags & WARNS_WHEN_CALLED);
}

/* Those beyond the parameters, which a frame keeps after its other slots. */
static uint32_t extra_arguments(const unit *target, const call_shape *shape)
{
    return shape->argument_count - MIN(shape->argument_count, target->body.num_args);
}

/* A return that calls destructors needs a frame of its own. */
static bool is_inlinable(const unit *target, uint32_t depth)
{
    const zend_op_array *body = &target->body;
    if (depth >= MAX_INLINING_DEPTH || body->last > MAX_INLINED_OPLINES || target->shape.is_exposed ||
        target->shape.has_materialised_calls ||
        (body->fn_flags & (ZEND_ACC_VARIADIC | ZEND_ACC_RETURN_REFERENCE)))
        return false;
    for (uint32_t pc = 0; pc < body->last; pc++)
        if (body->opcodes[pc].opcode == ZEND_RETURN &&
            (graft->failures(target->function, pc) || (target->events[pc] & SAW_UNUSUAL)))
            return false;
    return true;
}

uint32_t scratch_needed(translation *t, const unit *caller, uint32_t depth)
{
    uint32_t needed = caller->shape.scratch_slots;
    for (const call_shape *shape = caller->shape.calls;
         shape < caller->shape.calls + caller->shape.call_count; shape++) {
        graft_fact facts[GRAFT_FACTS];
        uint32_t count =
            shape->is_materialised ? 0 : graft->facts(caller->function, shape->end, CALLEES, facts);
        for (uint32_t i = 0; i < MIN(count, MAX_CALLEES); i++) {
            const unit *target = callee_from(t, facts[i].value).unit;
            if (!has_simple_entry(target))
                continue;
            uint32_t slots =
                shape->offset + ARGUMENTS_OFFSET + unit_slot_count(target) + extra_arguments(target, shape);
            /* Baseline code inlines only leaves, and recursion is unrolled once. */
            bool is_leaf = t->is_baseline, is_unrolled = target == caller && depth > 0;
            if (slots <= MAX_SCRATCH_SLOTS && !is_unrolled && is_inlinable(target, depth) &&
                t->scratch_visits++ < 200)
                slots = MIN(
                    slots + (is_leaf ? target->shape.scratch_slots : scratch_needed(t, target, depth + 1)),
                    MAX_SCRATCH_SLOTS);
            if (slots <= MAX_SCRATCH_SLOTS)
                needed = MAX(needed, slots);
        }
    }
    return needed;
}

static const call_shape *own_call(translation *t)
{
    return t->unit->shape.call_at[t->pc];
}

static void forget_call(translation *t, uint32_t context)
{
    graft->forget_slots(t->builder, context, UINT32_MAX);
}

static graft_value result_address(translation *t)
{
    if (t->opline->result_type == IS_UNUSED)
        return word(t, 0);
    forget_slot(t, slot_of(t, t->opline->result));
    return slot_address(t, slot_of(t, t->opline->result));
}

static void require_silent_call(translation *t, graft_value function)
{
    expect(
        t,
        negation(t, has_bits(t, load_fixed(t, GRAFT_I32, function, offsetof(zend_function, common.fn_flags)),
                             WARNS_WHEN_CALLED)),
        "a deprecated function is called");
}

/* See has_extras_of_both_kinds(). */
static graft_value has_both_extras(translation *t, graft_value call, graft_value callee)
{
    graft_value flags = load(t, GRAFT_I32, call, offsetof(zend_execute_data, This.u1.type_info), FRAMES);
    graft_value passed = load(t, GRAFT_I32, call, offsetof(zend_execute_data, This.u2.num_args), FRAMES);
    graft_value declared = load(t, GRAFT_I32, callee, offsetof(zend_function, common.num_args), GLOBALS);
    return op2(t, GRAFT_AND, has_bits(t, flags, ZEND_CALL_HAS_EXTRA_NAMED_PARAMS),
               op2(t, GRAFT_UGT, passed, declared));
}

static void call_on_stack(translation *t)
{
    graft_value call = call_on_vm_stack(t),
                callee = load(t, GRAFT_PTR, call, offsetof(zend_execute_data, func), FRAMES);
    graft_value flags = load(t, GRAFT_I32, callee, offsetof(zend_function, common.fn_flags), GLOBALS);
    expect(t, negation(t, has_bits(t, flags, WARNS_WHEN_CALLED)), "a deprecated function is called");
    expect(t, negation(t, has_both_extras(t, call, callee)), "a call has extra arguments of both kinds");
    show_frames(t, false);
    require_no_news(t, CALL(t, CALL_MATERIALISED, t->root_frame, result_address(t)), t->pc + 1);
    go_on(t);
}

static void finish_call(translation *t, graft_value news)
{
    leave_innermost_frame(t);
    hide_pending_calls(t);
    require_no_news(t, news, t->pc + 1);
    go_on(t);
}

/* An internal function may autoload a file that runs in its caller's scope and frees what was lent. */
static void call_through_helper(translation *t, uint32_t context)
{
    uint32_t count = own_call(t)->argument_count;
    require_silent_call(t, function_in(t, context));
    settle_lent(t);
    show_frames(t, false);
    graft->write_slots(t->builder, context, ARGUMENTS_OFFSET + count);
    forget_call(t, context);
    enter_innermost_frame(t);
    finish_call(t, CALL(t, CALL, frame_address(t, t->depth), slot_address(t, context), i32(t, count),
                        result_address(t)));
}

/* PHP finds a compiled pattern by the hash of its text, which is long and often put together for each call.
 */
static void hash_pattern(translation *t, uint32_t context, const zend_function *function)
{
    const zend_string *name = function->common.function_name;
    if (function->common.scope || !own_call(t)->argument_count || strncmp(ZSTR_VAL(name), "preg_", 5) != 0 ||
        zend_string_equals_literal(name, "preg_quote"))
        return;
    value pattern = read_slot(t, context + ARGUMENTS_OFFSET);
    if (pattern.type == TYPE_STRING && !constant_pointer(t, pattern.payload))
        CALL(t, HASH_PATTERN, pattern.payload);
}

static void call_internal(translation *t, uint32_t context, const zend_function *function)
{
    graft_value frame = slot_address(t, context + CONTEXT_SLOTS);
    bool is_used = t->opline->result_type != IS_UNUSED;
    settle_lent(t);
    hash_pattern(t, context, function);
    show_frames(t, false);
    graft->write_slots(t->builder, context + ARGUMENTS_OFFSET, own_call(t)->argument_count);
    write_header(t, context, t->depth, function, false);
    forget_call(t, context);
    graft_value result = is_used ? result_address(t) : slot_address(t, context);
    store_in_frame(t, result, scalar(t, TYPE_NULL, 0));
    set_current_frame(t, frame);
    CALL_AT(t, INTERNAL_FUNCTION, pointer(t, (void *)function->internal_function.handler), frame, result);
    finish_call(t, CALL(t, END_INTERNAL_CALL, frame, is_used ? word(t, 0) : result));
}

/* Without types to check, a function is entered after its parameters, so the caller supplies the defaults. */
static bool can_supply_defaults(translation *t, const unit *target)
{
    for (uint32_t i = own_call(t)->argument_count; i < target->entry.pc; i++)
        if (!fixed_default(&target->opcodes[i], target->scope))
            return false;
    return true;
}

static void clear_locals(translation *t, const unit *target, uint32_t first_slot, uint32_t from)
{
    for (uint32_t i = from; i < (uint32_t)target->body.last_var; i++)
        write_slot(t, first_slot + i, scalar(t, TYPE_UNDEFINED, 0));
}

/* Goes to `slowly` unless all there is to do is to count. */
static void release_if_owned(translation *t, graft_value is_owned, graft_value object, graft_block slowly)
{
    if (is_false(t, is_owned))
        return;
    graft_block after = when(t, is_owned, GRAFT_EVEN);
    graft_value count = count_of(t, object);
    unless_jump(t, op2k(t, GRAFT_NE, count, 1), slowly, 900);
    unless_jump(t, negation(t, may_leak(t, object)), slowly, 900);
    store(t, object, offsetof(zend_refcounted_h, refcount), op2k(t, GRAFT_SUB, count, 1), COUNTS);
    end_when(t, after);
}

/* The last goes first, since the two runs may overlap. */
static void move_extra_arguments(translation *t, const unit *target, uint32_t first_slot, uint32_t count)
{
    uint32_t from = first_slot + target->body.num_args, to = first_slot + unit_slot_count(target);
    for (uint32_t i = count; i-- > 0;) {
        value moved = read_slot(t, from + i);
        forget_slot(t, from + i);
        write_slot(t, to + i, moved);
    }
    graft->write_slots(t->builder, to, count);
}

static void call_region(translation *t, uint32_t context, callee target)
{
    uint32_t first_slot = context + ARGUMENTS_OFFSET, passed = own_call(t)->argument_count;
    show_frames(t, false);
    settle_slot(t, context + CONTEXT_FUNCTION);
    settle_slot(t, context + CONTEXT_THIS);
    uint32_t extra = extra_arguments(target.unit, own_call(t));
    move_extra_arguments(t, target.unit, first_slot, extra);
    passed -= extra;
    bool has_defaults = can_supply_defaults(t, target.unit);
    for (; has_defaults && passed < target.unit->entry.pc; passed++) {
        const zval *fallback = fixed_default(&target.unit->opcodes[passed], target.unit->scope);
        write_slot(t, first_slot + passed, constant_value(t, fallback));
    }
    clear_locals(t, target.unit, first_slot, passed);
    graft->write_slots(t->builder, first_slot, target.unit->body.last_var);

    graft_value frame = slot_address(t, context + CONTEXT_SLOTS), flags = flags_of_call(t, context);
    graft_value object = pointer_of(t, read_slot(t, context + CONTEXT_THIS));
    graft_value closure = op2k(t, GRAFT_SUB, function_in(t, context), sizeof(zend_object));
    write_header(t, context, t->depth, target.function, true);
    if (extra)
        store(t, frame, offsetof(zend_execute_data, This.u1.type_info),
              convert(t, GRAFT_TRUNC, GRAFT_I32, op2k(t, GRAFT_OR, flags, ZEND_CALL_FREE_EXTRA_ARGS)),
              FRAMES);
    forget_call(t, context);
    store(t, frame, offsetof(zend_execute_data, return_value), result_address(t), FRAMES);
    set_current_frame(t, frame);
    graft_value status =
        has_defaults
            ? CALL_AT(t, REGION, load(t, GRAFT_PTR, pointer(t, &target.unit->entry.code), 0, GLOBALS), frame,
                      t->thread)
            : CALL(t, ENTER_WITH_DEFAULTS, frame, pointer(t, target.unit));

    graft_block after = 0;
    if (!extra) {
        graft_block slowly = when(t, op2k(t, GRAFT_EQ, status, REGION_RETURNED), GRAFT_LIKELY);
        release_if_owned(t, has_bits(t, flags, target.function ? ZEND_CALL_RELEASE_THIS : ZEND_CALL_CLOSURE),
                         target.function ? object : closure, slowly);
        after = otherwise(t, slowly);
    }
    require_no_news(t, CALL(t, FINISH_CALL, frame, status), t->pc + 1);
    if (after)
        end_when(t, after);
    set_current_frame(t, t->root_frame);
    hide_pending_calls(t);
    go_on(t);
}

static void inline_call(translation *t, uint32_t context, callee target)
{
    uint32_t first_slot = context + ARGUMENTS_OFFSET, passed = own_call(t)->argument_count;
    clear_locals(t, target.unit, first_slot, passed);
    graft->push_frame(t->builder, target.unit->function, first_slot, (uintptr_t)target.function);
    graft->go(t->builder, target.unit->body.fn_flags & ZEND_ACC_HAS_TYPE_HINTS ? 0 : passed);
}

static bool call_as_builtin(translation *t, uint32_t context, const zend_function *function)
{
    value arguments[MAX_BUILTIN_ARGUMENTS];
    uint32_t count = own_call(t)->argument_count;
    if (t->has_failed || count > MAX_BUILTIN_ARGUMENTS || function->common.scope)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = read_slot(t, context + ARGUMENTS_OFFSET + i);
        arguments[i].temporary = context + ARGUMENTS_OFFSET + i + 1;
    }
    value result = call_builtin(t, function, arguments, count);
    if (result.type == TYPE_UNDEFINED)
        result = call_quietly(t, function, slot_address(t, context), arguments, count);
    if (result.type == TYPE_UNDEFINED)
        return false;
    forget_call(t, context);
    return produce(t, result);
}

static bool has_room_for(translation *t, uint32_t context, const unit *target, bool and_its_calls)
{
    uint32_t slots = unit_slot_count(target) +
                     (and_its_calls ? target->shape.scratch_slots : extra_arguments(target, own_call(t)));
    return context + ARGUMENTS_OFFSET + slots <= t->slot_limit;
}

static void call_known(translation *t, uint32_t context, callee target)
{
    if (target.function)
        write_slot(t, context + CONTEXT_FUNCTION, scalar(t, TYPE_POINTER, pointer(t, target.function)));
    if (target.function && target.function->type == ZEND_INTERNAL_FUNCTION) {
        if (!call_as_builtin(t, context, target.function))
            call_internal(t, context, target.function);
        return;
    }
    if (!has_simple_entry(target.unit) || !has_room_for(t, context, target.unit, false)) {
        call_through_helper(t, context);
        return;
    }
    graft->function_assume(t->builder, target.unit->function);
    if (!extra_arguments(target.unit, own_call(t)) && is_inlinable(target.unit, t->depth) &&
        has_room_for(t, context, target.unit, true) && graft->may_inline(t->builder, target.unit->function))
        inline_call(t, context, target);
    else
        call_region(t, context, target);
}

/* 0 if the callee cannot be this one. */
static graft_value is_callee(translation *t, uint32_t context, callee target)
{
    graft_value function = function_in(t, context);
    bool is_closure = slot_type(t, context + CONTEXT_FUNCTION) == TYPE_OBJECT;
    if (target.function)
        return is_closure ? 0 : op2(t, GRAFT_EQ, function, pointer(t, target.function));
    if (!is_closure || !target.unit)
        return 0;
    /* Once freed, the oplines' address may be another closure's. */
    graft->function_assume(t->builder, target.unit->function);
    if (target.unit->body.refcount)
        expect(t, graft->still_valid(t->builder), "a closure's code was freed");
    return op2(t, GRAFT_AND,
               op2(t, GRAFT_EQ, load_fixed(t, GRAFT_PTR, function, offsetof(zend_op_array, opcodes)),
                   pointer(t, target.unit->opcodes)),
               op2(t, GRAFT_EQ, load_fixed(t, GRAFT_PTR, function, offsetof(zend_op_array, scope)),
                   pointer(t, target.unit->scope)));
}

static void call_by_profile(translation *t, uint32_t context)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(t->unit->function, t->pc, CALLEES, facts);
    inline_cache cache = inline_cache_for(facts, count, t->has_failed || count > MAX_CALLEES);
    uint64_t total = cache.left;
    for (uint32_t i = 0; i < MIN(count, MAX_CALLEES) && (uint64_t)facts[i].count * RAREST_CALLEE >= total;
         i++) {
        callee target = callee_from(t, facts[i].value);
        graft_value matches = target.unit ? is_callee(t, context, target) : 0;
        if (!matches)
            continue;
        begin_arm(t, &cache, matches, facts[i].count, "another function is called now");
        call_known(t, context, target);
        if (!end_arm(t, &cache))
            return;
    }
    call_through_helper(t, context);
}

bool translate_call(translation *t)
{
    if (own_call(t)->is_materialised) {
        call_on_stack(t);
        return true;
    }
    uint32_t context = context_of_call(t, own_call(t));
    bool is_closure = slot_type(t, context + CONTEXT_FUNCTION) == TYPE_OBJECT;
    const zend_function *known = is_closure ? NULL : constant_pointer(t, function_in(t, context));
    if (known && (known->common.fn_flags & WARNS_WHEN_CALLED))
        return false;
    if (known)
        call_known(t, context, callee_from(t, (uintptr_t)known));
    else
        call_by_profile(t, context);
    return true;
}
