/* Calls from region to region. A real call first makes Lua's stack and CallInfos what they would be in the
 * interpreter. In a closed region nothing looks at those before an exit, so its calls of itself are lazy:
 * they leave that work until an exit makes them return. */
#include "hosts/lua/translate/native_calls.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/counting.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/region.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/values.h"

bool has_plain_frame(const function *callee, value_list values)
{
    return callee && !is_vararg(&callee->original) && values.count != COUNT_UNKNOWN;
}

/* A C function may have moved to another stack and back, so both ends count. A frame that was once inside
 * the window may make all its calls, so the window need not be read again. */
static void require_c_stack(const translator *t, bool is_closed)
{
    if (is_tail_call(t) && t->depth == 0)
        return;
    const uintptr_t *wide = t->owner->closed_window;
    graft_value bounds[2], window = pointer(t, t->owner->stack_window);
    for (size_t index = 0; index < 2; index++)
        bounds[index] = is_closed && wide[1] ? pointer(t, (void *)wide[index])
                                             : load_integer(t, window, index * sizeof(uintptr_t),
                                                            sizeof(uintptr_t), IMMUTABLE);
    expect(t, op2(t, GRAFT_ULE, op2(t, GRAFT_SUB, graft->stack_pointer(t->builder), bounds[0]), bounds[1]),
           "the recursion is deep");
}

/* A tail call goes deeper only by what its open list has grown. */
static void require_shallow_stack(const translator *t, value_list values)
{
    if (is_tail_call(t) && t->depth == 0 && values.count != COUNT_UNKNOWN)
        return;
    graft_value stack = GRAFT_LOAD(t, region_register(t, REGISTER_THREAD), lua_State, stack, ALIAS_STACK_END);
    graft_value depth = op2(t, GRAFT_SUB, slot_address(t, 0), stack);
    if (values.count == COUNT_UNKNOWN)
        depth = element_address(t, depth, values.counted, sizeof(vm_value), false);
    expect(t, op2k(t, GRAFT_SLT, depth, DEEPEST_SLOT * (int64_t)sizeof(vm_value)),
           "the stack is almost full");
}

void require_native_call(const translator *t, const function *callee, graft_value closure, value_list values)
{
    if (has_plain_frame(callee, values)) {
        require_frame_room(t, callee, values);
    } else {
        graft_value proto = GRAFT_LOAD(t, closure, vm_closure, proto, IMMUTABLE);
        graft_value copied =
            op2k(t, GRAFT_ADD, GRAFT_LOAD(t, proto, vm_proto, parameter_count, IMMUTABLE), 1);
        graft_value slots = op2(t, GRAFT_ADD, GRAFT_LOAD(t, proto, vm_proto, register_count, ALIAS_FRAMES),
                                count_of(t, values));
        slots = op2(t, GRAFT_ADD, slots,
                    op2(t, GRAFT_MUL, copied, GRAFT_LOAD(t, proto, vm_proto, flags, ALIAS_FRAMES)));
        require_room(t, called_slot(t, values), slots);
    }
    poll_hook_before_call(t);
    require_c_depth(t);
    require_c_stack(t, false);
    require_shallow_stack(t, values);
}

static graft_value base_above(const translator *t, graft_value called)
{
    return op2k(t, GRAFT_ADD, called, sizeof(vm_value));
}

static void clear_missing_arguments(const translator *t, const function *callee, graft_value base,
                                    value_list values)
{
    for (int index = values.count; index <= callee->original.parameter_count; index++)
        store_value(t, whole(op2k(t, GRAFT_ADD, base, (index - 1) * (int64_t)sizeof(vm_value))), ALIAS_SLOTS,
                    typed(TYPE_NIL, 0));
}

static void place_plain_frame(const translator *t, const function *callee, graft_value call,
                              graft_value called)
{
    graft_value top =
        op2k(t, GRAFT_ADD, called, (1 + callee->armed.register_count) * (int64_t)sizeof(vm_value));
    GRAFT_STORE(t, call, vm_call, function, called, ALIAS_FRAMES);
    GRAFT_STORE(t, call, vm_call, top, top, ALIAS_FRAMES);
    store_base(t, call, base_above(t, called));
}

/* Completes the callee's CallInfo, gives the arguments of its region and returns the region's address. */
static graft_value open_callee(const translator *t, const function *callee, graft_value call,
                               graft_value called, value_list values, graft_value arguments[3])
{
    arguments[REGISTER_THREAD] = region_register(t, REGISTER_THREAD);
    arguments[REGISTER_CALL] = call;
    if (has_plain_frame(callee, values)) {
        arguments[REGISTER_BASE] = base_above(t, called);
        clear_missing_arguments(t, callee, arguments[REGISTER_BASE], values);
        place_plain_frame(t, callee, call, called);
        return GRAFT_LOAD(t, pointer(t, callee->sites), site, code, ALIAS_FRAMES);
    }
    GRAFT_STORE(t, call, vm_call, function, called, ALIAS_FRAMES);
    graft_value code = CALL(t, open_frame, region_register(t, REGISTER_THREAD), call,
                            op2k(t, GRAFT_SUB, count_of(t, values), 1));
    arguments[REGISTER_BASE] = load_base(t, call);
    return code;
}

/* Moves the values to where the region's own function was called, and returns that address. */
static graft_value take_over_frame(const translator *t, value_list values)
{
    graft_value call = region_register(t, REGISTER_CALL);
    graft_value called = restore_called_address(t);
    move_list_to_memory(t, values, called);
    GRAFT_STORE(t, call, vm_call, kind,
                op2k(t, GRAFT_OR, GRAFT_LOAD(t, call, vm_call, kind, ALIAS_FRAMES),
                     call_kind(0, CALL_IS_TAIL) ^ call_kind(0, 0)),
                ALIAS_FRAMES);
    return called;
}

static void replace_own_frame(const translator *t, const function *callee, value_list values)
{
    graft_value arguments[3], called = take_over_frame(t, values);
    graft_value code = open_callee(t, callee, region_register(t, REGISTER_CALL), called, values, arguments);
    graft->set_open(t->builder);
    graft->tail_call(t->builder, GRAFT_EMIT(t, helper_of, HELPER(region)), code, arguments);
}

/* The CallInfo of the innermost frame, once materialised. Finding it again is cheaper than keeping it. */
static graft_value own_call_info(const translator *t)
{
    graft_value call = region_register(t, REGISTER_CALL);
    for (uint32_t depth = 0; depth < t->depth; depth++)
        call = existing_call_after(t, call);
    return call;
}

/* Gives the callee's count of results, and returns any other outcome to the region's own caller. */
static graft_value require_return(const translator *t, graft_value outcome, int nested)
{
    junction arms = {0};
    join_if(t, &arms, op2k(t, GRAFT_SGE, outcome, 0), outcome, GRAFT_LIKELY);
    if (t->instruction.opcode == OP_CALL && !t->owner->counts_steps) {
        outcome = CALL(t, finish_callee, region_register(t, REGISTER_THREAD), own_call_info(t),
                       i32(t, t->instruction.a), outcome);
        join_if(t, &arms, op2k(t, GRAFT_SGE, outcome, 0), outcome, GRAFT_EVEN);
    }
    count_metamethods(t, -nested);
    graft->ret(t->builder, &outcome);
    graft->begin(t->builder, arms.block);
    count_metamethods(t, -nested);
    return graft->get(t->builder, arms.variable);
}

/* A region leaves a first result, if only nil. */
static void take_results(const translator *t, int first, graft_value count, enum aftermath ran)
{
    int wanted = wanted_results(t);
    finish_call(t, (value_list){first, wanted == 0 || wanted == 1 ? wanted : COUNT_UNKNOWN, count}, ran);
}

void call_natively(const translator *from, function *callee, value_list values, unsigned manner)
{
    pay_steps(from, steps_to_call(from));
    translator caller = leave_for_tail_call(from, &values), *t = &caller;
    if (is_tail_call(from) && from->depth == 0) {
        replace_own_frame(t, callee, values);
        return;
    }
    graft_value arguments[3];
    call_shape shape = own_call(t);
    drop_list(t);
    graft->write_slots(t->builder, (uint32_t)values.first,
                       values.count == COUNT_UNKNOWN ? 0 : (uint32_t)values.count);
    before_real_call(t, values.first);
    graft_value call = call_after(t, frames_for_call(t, shape.next_pc));
    GRAFT_STORE(t, call, vm_call, kind, i32(t, kind_of_call(t->function, t->pc, manner)), ALIAS_FRAMES);
    graft_value code = open_callee(t, callee, call, slot_address(t, values.first), values, arguments);
    int nested = nested_metamethods(t);
    count_metamethods(t, nested);
    graft_value count = GRAFT_EMIT(t, call, GRAFT_EMIT(t, helper_of, HELPER(region)), code, arguments, NULL);
    count = require_return(t, count, nested);
    after_real_call(t);
    count_steps(t, -steps_of(t));
    take_results(t, values.first, count, LUA_RAN);
}

/* The CallInfo that follows the region's own by `count`. */
static graft_value require_call_infos(const translator *t, uint32_t count)
{
    graft_value call = region_register(t, REGISTER_CALL);
    while (count-- > 0) {
        junction arms = {0};
        graft_value next = existing_call_after(t, call);
        join_if(t, &arms, op2k(t, GRAFT_NE, next, 0), next, GRAFT_LIKELY);
        next = CALL(t, add_call_after, region_register(t, REGISTER_THREAD), call);
        expect(t, next, "memory is short");
        call = join_last(t, &arms, next);
    }
    return call;
}

static void unwind_lazy_call(const translator *t, const function *callee, int called, graft_value outcome)
{
    graft->write_slots(t->builder, 0, (uint32_t)called);
    graft_value call = materialise_frames(t, own_call(t).next_pc, existing_call_after);
    place_plain_frame(t, callee, existing_call_after(t, call), slot_address(t, called));
    graft->ret(t->builder, &outcome);
}

/* Metamethods have to be counted, and so do steps under a hook. */
static bool may_be_lazy(const translator *t, const function *callee, value_list values)
{
    return callee == graft->frame(t->builder, 0)->user && has_plain_frame(callee, values) &&
           !t->owner->counts_steps && inlined_metamethods(t) == 0 &&
           (!is_tail_call(t) || t->depth == 0 || calling_frame(t).instruction.opcode == OP_CALL) &&
           reserve_calls(t->owner);
}

bool call_own_region(const translator *from, const function *callee, value_list values, unsigned manner)
{
    graft_value code;
    const graft_helper *helper = may_be_lazy(from, callee, values)
                                     ? graft->own_helper(from->builder, (uint32_t)callee->sites[0].pc, &code)
                                     : NULL;
    if (!helper)
        return false;
    graft->assume(from->builder, from->owner->reserve_untouched);
    require_frame_room(from, callee, values);
    poll_hook_before_call(from);
    require_c_stack(from, true);
    require_shallow_stack(from, values);
    graft_value call = require_call_infos(from, from->depth + !is_tail_call(from));
    translator caller = leave_for_tail_call(from, &values), *t = &caller;
    bool replaces_frame = is_tail_call(t);
    graft_value base =
        replaces_frame ? base_above(t, take_over_frame(t, values)) : slot_address(t, values.first + 1);
    graft_value arguments[] = {region_register(t, REGISTER_THREAD), call, base};
    clear_missing_arguments(t, callee, base, values);
    if (replaces_frame) {
        graft->tail_call(t->builder, helper, code, arguments);
        return true;
    }
    drop_list(t);
    graft->write_slots(t->builder, (uint32_t)values.first, (uint32_t)values.count);
    graft->forget_slots(t->builder, (uint32_t)values.first, UINT32_MAX);
    GRAFT_STORE(t, call, vm_call, kind, i32(t, kind_of_call(t->function, t->pc, manner)), ALIAS_FRAMES);
    graft_value outcome = GRAFT_EMIT(t, call, helper, code, arguments, NULL);
    graft_path *returned = graft->split(t->builder, op2k(t, GRAFT_SLT, outcome, 0), GRAFT_UNLIKELY);
    unwind_lazy_call(t, callee, values.first, outcome);
    graft->resume(t->builder, returned);
    take_results(t, values.first, outcome, NOTHING_RAN);
    return true;
}
