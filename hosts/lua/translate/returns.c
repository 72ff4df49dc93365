/* Lists of values: open lists, varargs, and results on their way from a callee to its caller. */
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/counting.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/loops.h"
#include "hosts/lua/translate/region.h"
#include "hosts/lua/translate/values.h"

graft_value count_of(const translator *t, value_list values)
{
    return values.count == COUNT_UNKNOWN ? values.counted : i32(t, values.count);
}

static void open_list(const translator *t, value_list values)
{
    int end = values.first + values.count;
    uint32_t key = values.count == COUNT_UNKNOWN ? LIST_IN_MEMORY : (uint32_t)end + LIST_KNOWN;
    graft->set_register(t->builder, REGISTER_LIST, key,
                        op2k(t, GRAFT_ADD, count_of(t, values), values.first));
    if (values.count == COUNT_UNKNOWN)
        return;
    /* The plugin keeps no slots beyond the frame's registers. */
    uint32_t beyond = slot_of(t, t->proto->register_count);
    graft->forget_slots(t->builder, (uint32_t)end, UINT32_MAX);
    graft->write_slots(t->builder, beyond, UINT32_MAX);
    graft->forget_slots(t->builder, beyond, UINT32_MAX);
}

void drop_list(const translator *t)
{
    graft->set_register(t->builder, REGISTER_LIST, 0, 0);
}

value_list take_list(const translator *t, int first, int count)
{
    value_list values = {t->first_slot + first, count, 0};
    if (!takes_open_list(&t->instruction))
        return values;
    uint32_t key;
    graft_fact lengths[GRAFT_FACTS];
    graft_value end = graft->get_register(t->builder, REGISTER_LIST, &key);
    if (key != LIST_IN_MEMORY) {
        values.count = (int)(key - LIST_KNOWN) - values.first;
    } else if (t->failures == 0 && read_facts(t, CHANNEL_LIST_LENGTH, lengths) == 1 &&
               lengths->value <= PROFILED_OPERANDS) {
        values.count = decode(t->proto, t->pc - 1).a - first + (int)lengths->value;
        require(t, op2k(t, GRAFT_EQ, end, values.first + values.count),
                "a list has another number of values");
    } else {
        values.count = COUNT_UNKNOWN;
    }
    if (values.count == COUNT_UNKNOWN || values.count > KNOWN_COUNT_LIMIT) {
        graft->write_slots(t->builder, (uint32_t)values.first, UINT32_MAX);
        values = (value_list){values.first, COUNT_UNKNOWN, op2k(t, GRAFT_SUB, end, values.first)};
    }
    return values;
}

/* An inlined function that ends in a call of a C function needs only what its own caller wants. */
int wanted_results(const translator *t)
{
    if (t->instruction.opcode != OP_TAIL_CALL || t->depth == 0)
        return own_call(t).wanted;
    translator caller = calling_frame(t);
    int wanted = own_call(&caller).wanted;
    return wanted == 0 || wanted == 1 ? wanted : LUA_MULTRET;
}

value_list move_list(const translator *t, value_list values, int slot)
{
    graft_slot moved[KNOWN_COUNT_LIMIT];
    for (int index = 0; index < values.count; index++)
        moved[index] = peek_register(t, values.first - t->first_slot + index);
    if (values.count == COUNT_UNKNOWN)
        CALL(t, move_values, slot_address(t, slot), slot_address(t, values.first), values.counted, i32(t, 0));
    graft->forget_slots(t->builder, (uint32_t)slot, UINT32_MAX);
    for (int index = 0; index < values.count; index++)
        write_slot(t, slot + index, moved[index]);
    values.first = slot;
    return values;
}

void move_list_to_memory(const translator *t, value_list values, graft_value to)
{
    graft_slot moved[KNOWN_COUNT_LIMIT];
    for (int index = 0; index < values.count; index++)
        moved[index] = read_register(t, values.first - t->first_slot + index);
    if (values.count == COUNT_UNKNOWN)
        CALL(t, move_values, to, slot_address(t, values.first), values.counted, i32(t, 0));
    for (int index = 0; index < values.count; index++)
        store_value(t, whole(op2k(t, GRAFT_ADD, to, index * (int64_t)sizeof(vm_value))), ALIAS_SLOTS,
                    moved[index]);
}

graft_value restore_called_address(const translator *t)
{
    if (!has_varargs(t->proto))
        return slot_address(t, -1);
    graft_value call = region_register(t, REGISTER_CALL);
#if FRAMES_HAVE_BASE
    return GRAFT_LOAD(t, call, vm_call, function, ALIAS_FRAMES);
#else
    graft_value extra = op1(t, GRAFT_NEG, GRAFT_LOAD(t, call, vm_call, vararg_count, ALIAS_FRAMES));
    graft_value called =
        element_address(t, slot_address(t, -2 - t->proto->parameter_count), extra, sizeof(vm_value), true);
    GRAFT_STORE(t, call, vm_call, function, called, ALIAS_FRAMES);
    return called;
#endif
}

void close_frame_variables(const translator *t, int first)
{
    graft_value thread = region_register(t, REGISTER_THREAD);
    graft_value level = slot_address(t, t->first_slot + first);
#if CLOSES_VARIABLES
    if (t->instruction.opcode != OP_TAIL_CALL) { /* Lua makes no tail call with a variable to close. */
        if (recorded_routes(t) & ROUTE_HANDLER && !takes_open_list(&t->instruction)) {
            emit_slowly(t);
            check_after_real_call(t, t->pc, 0, true); /* Closing again does nothing. */
            return;
        }
        require(t, op2(t, GRAFT_ULT, GRAFT_LOAD(t, thread, lua_State, last_to_close, ALIAS_FRAMES), level),
                "a variable has to be closed");
    }
#endif
    if (register_bound(captured_at(t->function, t->pc)) > first)
        CALL(t, close_upvalues, thread, level);
}

static void move_results_to_memory(const translator *t, value_list values, graft_value to)
{
    if (values.count == COUNT_UNKNOWN)
        CALL(t, move_values, to, slot_address(t, values.first), values.counted, i32(t, 1));
    else if (values.count == 0)
        store_value(t, whole(to), ALIAS_SLOTS, typed(TYPE_NIL, 0));
    else
        move_list_to_memory(t, values, to);
}

/* The frame's variables are closed. */
static void return_values(const translator *t, value_list values)
{
    int steps =
        1 + (LUA_VERSION_NUM == 503 && t->instruction.opcode == OP_TAIL_CALL); /* Then OP_RETURN follows. */
    drop_list(t);
    if (t->depth == 0) {
        pay_steps(t, steps);
        move_results_to_memory(t, values, restore_called_address(t));
        graft->ret(t->builder, (graft_value[]){count_of(t, values)});
        return;
    }
    translator caller = calling_frame(t);
    call_shape shape = own_call(&caller);
    if (shape.wanted != LUA_MULTRET && values.count > shape.wanted)
        values.count = shape.wanted;
    values = move_list(t, values, caller.first_slot + shape.called);
    graft->pop_frame(t->builder);
    count_steps(t, steps - steps_of(&caller));
    finish_call(&caller, values, NOTHING_RAN);
}

void translate_return(const translator *t)
{
    value_list values = take_list(t, t->instruction.a, t->instruction.count);
    if (t->instruction.closes)
        close_frame_variables(t, 0);
    return_values(t, values);
}

static value_list adjust(const translator *t, value_list results, int wanted)
{
    if (wanted == LUA_MULTRET)
        return results;
    if (results.count == COUNT_UNKNOWN && wanted > 0) {
        graft_value first = slot_address(t, results.first);
        graft_block done = when(t, op2k(t, GRAFT_SLT, results.counted, wanted), GRAFT_UNLIKELY);
        CALL(t, move_values, first, first, results.counted, i32(t, wanted));
        end_when(t, done);
    }
    for (int index = results.count; index != COUNT_UNKNOWN && index < wanted; index++)
        write_slot(t, results.first + index, typed(TYPE_NIL, 0));
    return (value_list){results.first, wanted, 0};
}

void finish_call(const translator *t, value_list results, enum aftermath ran)
{
    vm_opcode opcode = t->instruction.opcode;
    call_shape shape = own_call(t);
    results = adjust(t, results, wanted_results(t));
    results = move_to_call(t, results);
    if (shape.is_metamethod) {
        graft_slot result = shape.wanted ? peek_slot(t, results.first) : typed(TYPE_NIL, 0);
        graft->forget_slots(t->builder, (uint32_t)results.first, UINT32_MAX);
        finish_with_handler(t, result, ran == NOTHING_RAN);
        return;
    }
    if (shape.wanted == LUA_MULTRET && (opcode != OP_TAIL_CALL || ran != NOTHING_RAN))
        open_list(t, results);
    else
        drop_list(t);
    bool iterates = opcode == OP_FOR_IN || opcode == OP_ITERATE;
    bool takes_next_word =
        iterates || (opcode == OP_TAIL_CALL && LUA_VERSION_NUM > 503); /* In the same step. */
    if (ran != NOTHING_RAN)
        check_after_real_call(t, shape.next_pc, steps_of(t) - takes_next_word, ran == C_RAN);
    if (opcode == OP_TAIL_CALL) {
        if (t->instruction.closes)
            close_frame_variables(t, 0);
        return_values(t, results);
    } else if (iterates) {
        finish_iteration(t, shape.next_pc);
    } else {
        proceed(t, shape.next_pc);
    }
}

void finish_call_with(const translator *t, const graft_slot *results, int count)
{
    int first = t->first_slot + own_call(t).called;
    for (int index = 0; index < count; index++)
        write_slot(t, first + index, results[index]);
    finish_call(t, (value_list){first, count, 0}, NOTHING_RAN);
}

void translate_vararg(const translator *t)
{
    int a = t->instruction.a, wanted = t->instruction.wanted;
    value_list values = {t->first_slot + a, wanted, 0};
    if (has_vararg_table(t->proto)) {
        graft_value table =
            require_type(t, read_register(t, t->instruction.source.index), TYPE_TABLE).payload;
        graft->forget_slots(t->builder, (uint32_t)values.first,
                            wanted == LUA_MULTRET ? UINT32_MAX : (uint32_t)wanted);
        values.counted = CALL(t, unpack_varargs, region_register(t, REGISTER_THREAD), table,
                              slot_address(t, values.first), i32(t, wanted));
        expect(t, op2k(t, GRAFT_NE, values.counted, DECLINED),
               "the stack has to grow, or a table has no proper n");
    } else if (t->depth == 0) {
        graft->forget_slots(t->builder, (uint32_t)values.first,
                            wanted == LUA_MULTRET ? UINT32_MAX : (uint32_t)wanted);
        values.counted =
            CALL(t, copy_varargs, region_register(t, REGISTER_THREAD), region_register(t, REGISTER_CALL),
                 slot_address(t, values.first), i32(t, wanted));
        if (wanted == LUA_MULTRET)
            expect(t, op2k(t, GRAFT_NE, values.counted, DECLINED), "the stack has to grow");
    } else {
        int extra = extra_arguments(t->proto, noted_arguments(t->note));
        values.count = wanted == LUA_MULTRET ? extra : wanted;
        if (a + values.count > t->proto->register_count)
            require_room(t, values.first + values.count, i32(t, 0));
        for (int index = 0; index < values.count; index++)
            write_register(t, a + index,
                           index < extra ? read_slot(t, t->first_slot - !FRAMES_HAVE_BASE - extra + index)
                                         : typed(TYPE_NIL, 0));
    }
    if (wanted == LUA_MULTRET)
        open_list(t, values);
    proceed(t, t->pc + 1);
}

void translate_get_vararg(const translator *t)
{
    int extra = extra_arguments(t->proto, noted_arguments(t->note)),
        spare = t->first_slot + t->proto->register_count;
    graft_value count = i32(t, extra);
#if !FRAMES_HAVE_BASE
    if (t->depth == 0)
        count = GRAFT_LOAD(t, region_register(t, REGISTER_CALL), vm_call, vararg_count, ALIAS_FRAMES);
#endif
    write_slot(t, spare, read_register(t, t->instruction.key.index));
    graft->write_slots(t->builder, (uint32_t)(t->depth ? t->first_slot - 1 - extra : 0), (uint32_t)extra);
    graft->write_slots(t->builder, (uint32_t)spare, 1);
    CALL(t, pick_vararg, slot_address(t, spare), slot_address(t, t->first_slot - 1), count);
    graft->forget_slots(t->builder, (uint32_t)spare, 1);
    finish_with(t, load_as(t, whole(slot_address(t, spare)), ALIAS_SLOTS, TYPE_ANY));
}
