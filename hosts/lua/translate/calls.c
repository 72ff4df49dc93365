/* Calls: choosing among the callees that were seen, and inlining Lua functions. A guard resumes at the
 * calling instruction, so all of a call's guards come before it changes any slot. */
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/builtins.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/counting.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/metamethods.h"
#include "hosts/lua/translate/native_calls.h"
#include "hosts/lua/translate/region.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/sinking.h"
#include "hosts/lua/translate/values.h"

enum { INLINED_ARGUMENT_LIMIT = 32, INLINED_DEPTH_LIMIT = 16, DIRECT_CALLEE_LIMIT = 5 };

static const char other_callee[] = "another function is called";

/* As a bound on one difference, a check makes all smaller ones needless. */
void require_room(const translator *t, int slot, graft_value more)
{
    graft_value stack_end =
        GRAFT_LOAD(t, region_register(t, REGISTER_THREAD), lua_State, stack_end, ALIAS_STACK_END);
    graft_value needed =
        element_address(t, graft->integer(t->builder, GRAFT_PTR, slot * (int64_t)sizeof(vm_value)), more,
                        sizeof(vm_value), false);
    expect(t, op2(t, GRAFT_SGT, op2(t, GRAFT_SUB, stack_end, slot_address(t, 0)), needed),
           "the stack has to grow");
}

graft_value is_c_function(const translator *t, graft_slot value, library_function which)
{
    graft_value wanted = pointer(t, (void *)(uintptr_t)stock.functions[which]);
    if (!(library_entries[which].traits & IS_CLOSURE))
        return op2(t, GRAFT_AND, is_of_type(t, value, TYPE_C_FUNCTION),
                   op2(t, GRAFT_EQ, assume_type(t, value, TYPE_C_FUNCTION).payload, wanted));
    static const vm_c_closure other = {0};
    graft_value closure = pick(t, is_of_type(t, value, TYPE_C_CLOSURE),
                               assume_type(t, value, TYPE_C_CLOSURE).payload, pointer(t, &other));
    return op2(t, GRAFT_EQ, GRAFT_LOAD(t, closure, vm_c_closure, function, ALIAS_UPVALUES), wanted);
}

graft_value is_any_c_function(const translator *t, graft_slot value)
{
    return op2(t, GRAFT_OR, is_of_type(t, value, TYPE_C_FUNCTION), is_of_type(t, value, TYPE_C_CLOSURE));
}

bool is_tail_call(const translator *t)
{
    return t->instruction.opcode == OP_TAIL_CALL;
}

int inlined_metamethods(const translator *t)
{
    int count = 0;
    for (uint32_t depth = 0; depth < t->depth; depth++) {
        const graft_frame *caller = graft->frame(t->builder, depth);
        count += decode_call(&((const function *)caller->user)->original, (int)caller->pc).is_metamethod;
    }
    return count;
}

static graft_value load_c_calls(const translator *t)
{
    return GRAFT_LOAD(t, region_register(t, REGISTER_THREAD), lua_State, c_calls, ALIAS_FRAMES);
}

graft_value may_yield(const translator *t)
{
    return negation(t, has_bits(t, load_c_calls(t), (int32_t)YIELD_BAR_BITS));
}

void count_metamethods(const translator *t, int change)
{
    if (change != 0)
        GRAFT_STORE(t, region_register(t, REGISTER_THREAD), lua_State, c_calls,
                    op2k(t, GRAFT_ADD, load_c_calls(t), change * (int64_t)ONE_C_CALL), ALIAS_FRAMES);
}

int nested_metamethods(const translator *t)
{
    return inlined_metamethods(t) + own_call(t).is_metamethod;
}

void require_c_depth(const translator *t)
{
    int nested = nested_metamethods(t);
    if (nested > 0) {
        graft_value depth =
            op2k(t, GRAFT_AND, op2k(t, GRAFT_SHR, load_c_calls(t), C_DEPTH_SHIFT), UINT16_MAX);
        expect(t, op2k(t, GRAFT_ULT, depth, NATIVE_C_DEPTH_LIMIT - nested), "metamethods are nested deeply");
    }
}

int called_slot(const translator *t, value_list values)
{
    if (!is_tail_call(t) || t->depth == 0)
        return values.first;
    translator caller = calling_frame(t);
    return caller.first_slot + own_call(&caller).called;
}

value_list move_to_call(const translator *t, value_list values)
{
    int called = t->first_slot + own_call(t).called;
    return values.first == called ? values : move_list(t, values, called);
}

translator leave_for_tail_call(const translator *t, value_list *values)
{
    *values = move_to_call(t, *values);
    if (!is_tail_call(t))
        return *t;
    if (t->instruction.closes)
        close_frame_variables(t, 0);
    if (t->depth == 0)
        return *t;
    translator caller = calling_frame(t);
    *values = move_list(t, *values, called_slot(t, *values));
    graft->pop_frame(t->builder);
    return caller;
}

static bool may_inline(const translator *t, function *callee, value_list values)
{
    return callee && !has_vararg_table(&callee->original) && values.count != COUNT_UNKNOWN &&
           values.count <= INLINED_ARGUMENT_LIMIT && t->depth < INLINED_DEPTH_LIMIT &&
           !(is_tail_call(t) && t->depth == 0) && analyse_function(callee) &&
           graft->may_inline(t->builder, callee->handle);
}

void require_frame_room(const translator *t, const function *callee, value_list values)
{
    int first = called_slot(t, values) + base_above_called(&callee->original, values.count - 1);
    require_room(t, first + callee->armed.register_count, i32(t, 0));
}

/* As open_frame does. */
static void place_arguments(const translator *t, const vm_proto *proto, value_list values, int first)
{
    int count = values.count - 1, copy = first - base_above_function(proto, count);
    if (copy != values.first)
        write_slot(t, copy, read_slot(t, values.first));
    for (int index = 0; index < entry_registers(proto); index++) {
        bool is_given = index < count && index < proto->parameter_count;
        if (!is_given || has_varargs(proto))
            write_slot(t, first + index,
                       is_given ? read_slot(t, values.first + 1 + index) : typed(TYPE_NIL, 0));
    }
    for (int index = 0;
         index < proto->parameter_count && values.first + 1 + index < first - !FRAMES_HAVE_BASE; index++)
        write_slot(t, values.first + 1 + index, typed(TYPE_NIL, 0));
    graft->forget_slots(t->builder, (uint32_t)(first + entry_registers(proto)), UINT32_MAX);
}

/* How the callee is called, by the NOTE_ bits. A tail call leaves the count of __call metamethods as it is.
 */
static unsigned manner_of_call(const translator *t, bool is_call_handler)
{
    if (is_tail_call(t))
        return NOTE_IS_TAIL_CALL | (unsigned)(t->note & NOTE_IS_CALL_HANDLER);
    return is_call_handler && CALL_THROUGH_HANDLER != 0 ? NOTE_IS_CALL_HANDLER : 0;
}

static void inline_call(const translator *t, function *callee, value_list values, unsigned manner)
{
    const vm_proto *proto = &callee->original;
    count_steps(t, steps_to_call(t));
    leave_for_tail_call(t, &values);
    drop_list(t);
    int first = values.first + base_above_called(proto, values.count - 1);
    place_arguments(t, proto, values, first);
    uint64_t noted = has_varargs(proto) ? (uint64_t)values.count - 1 : 0;
    graft->push_frame(t->builder, callee->handle, (uint32_t)first, noted << NOTE_COUNT_SHIFT | manner);
    translator inner = {.owner = t->owner, .builder = t->builder, .function = callee, .first_slot = first};
    surrender_captured(&inner, &(register_set){{0}}, callee->sites[0].pc);
    review_virtual_tables(&inner, callee->sites[0].pc, callee->sites[0].pc);
    graft->go(t->builder, (uint32_t)callee->sites[0].pc);
}

lua_callee prepare_lua_call(const translator *t, function *known, graft_value closure, value_list values)
{
    lua_callee callee = {known, closure, may_inline(t, known, values)};
    if (callee.is_inlined)
        require_frame_room(t, known, values);
    else
        require_native_call(t, known, closure, values);
    return callee;
}

void make_lua_call(const translator *t, lua_callee callee, value_list values, bool is_call_handler)
{
    (callee.is_inlined ? inline_call : call_natively)(t, callee.known, values,
                                                      manner_of_call(t, is_call_handler));
}

static void call_lua_function(const translator *t, function *known, graft_value closure, value_list values)
{
    if (may_inline(t, known, values) || !call_own_region(t, known, values, manner_of_call(t, false)))
        make_lua_call(t, prepare_lua_call(t, known, closure, values), values, false);
}

function *function_in(const translator *t, uint64_t fact)
{
    uint64_t id = fact >> CALLEE_KIND_BITS;
    return id ? graft->function_find(t->owner->engine, id) : NULL;
}

graft_value has_proto(const translator *t, graft_value closure, const function *callee)
{
    graft->function_assume(t->builder, callee->handle);
    return op2(t, GRAFT_EQ, GRAFT_LOAD(t, closure, vm_closure, proto, IMMUTABLE), pointer(t, callee->proto));
}

typedef struct callee_profile {
    struct {
        function *lua;
        library_function library;
        uint32_t count;
    } known[GRAFT_FACTS];
    int known_count, lua_count;
    uint64_t lua_calls; /* Of the known Lua functions. */
    bool saw_other_lua, saw_other_c, saw_c_handler, saw_table;
} callee_profile;

static callee_profile recorded_callees(const translator *t)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = read_facts(t, CHANNEL_CALLEE, facts);
    bool is_open = count == 0 || count > DIRECT_CALLEE_LIMIT || t->failures > 0;
    callee_profile seen = {
        .saw_other_lua = is_open, .saw_other_c = is_open, .saw_table = count > GRAFT_FACTS};
    for (const graft_fact *fact = facts; fact < facts + count && fact < facts + GRAFT_FACTS; fact++) {
        unsigned kind = fact->value % (1 << CALLEE_KIND_BITS);
        function *lua =
            kind == CALLEE_LUA && count <= DIRECT_CALLEE_LIMIT ? function_in(t, fact->value) : NULL;
        if (lua || kind == CALLEE_LIBRARY) {
            seen.known[seen.known_count].lua = lua;
            seen.known[seen.known_count].library = (library_function)(fact->value >> CALLEE_KIND_BITS);
            seen.known[seen.known_count++].count = fact->count;
            seen.lua_count += lua != NULL;
            seen.lua_calls += lua ? fact->count : 0;
        } else {
            *(kind == CALLEE_LUA                ? &seen.saw_other_lua
              : fact->value == CALLEE_C_HANDLER ? &seen.saw_c_handler
              : kind == CALLEE_C                ? &seen.saw_other_c
                                                : &seen.saw_table) = true;
        }
    }
    return seen;
}

/* Unless a callee is inlined, knowing it saves only a call of open_frame, which the baseline tier values less
 * than a second copy of the call. */
static bool deserves_arm(const translator *t, const callee_profile *seen, function *callee, value_list values)
{
    bool is_alone = seen->lua_count == 1 && !seen->saw_other_lua;
    return (has_plain_frame(callee, values) && (is_alone || !graft->is_thrifty(t->builder))) ||
           may_inline(t, callee, values);
}

static void dispatch_lua(const translator *t, const callee_profile *seen, value_list values)
{
    if (graft->slot_type(t->builder, (uint32_t)values.first) == TYPE_ANY)
        graft->refine_slot(t->builder, (uint32_t)values.first, TYPE_CLOSURE);
    graft_value closure = assume_type(t, read_slot(t, values.first), TYPE_CLOSURE).payload;
    inline_cache cache = {.left = seen->lua_calls, .is_open = seen->saw_other_lua};
    bool has_arm[GRAFT_FACTS];
    for (int index = 0; index < seen->known_count; index++) {
        function *callee = seen->known[index].lua;
        has_arm[index] = callee && deserves_arm(t, seen, callee, values);
        cache.is_open |= callee && !has_arm[index];
    }
    for (int index = 0; index < seen->known_count; index++) {
        function *callee = seen->known[index].lua;
        if (!has_arm[index])
            continue;
        bool recurs = callee == t->function && !(recorded_routes(t) & ROUTE_CALLS_COPY);
        graft_value called = recurs ? running_closure(t) : closure;
        begin_arm(t, &cache, recurs ? op2(t, GRAFT_EQ, closure, called) : has_proto(t, closure, callee),
                  seen->known[index].count, other_callee);
        if (recurs) /* Its upvalues are those that have been looked at already. */
            write_slot(t, values.first, typed(TYPE_CLOSURE, called));
        call_lua_function(t, callee, called, values);
        if (!end_arm(t, &cache))
            return;
    }
    call_lua_function(t, NULL, closure, values);
}

void translate_call(const translator *from, value_list values)
{
    callee_profile seen = recorded_callees(from);
    translator forked = *from, *t = &forked;
    bool saw_lua = seen.lua_count > 0 || seen.saw_other_lua;
    int arms =
        saw_lua + seen.known_count - seen.lua_count + seen.saw_other_c + seen.saw_c_handler + seen.saw_table;
    forked.has_forked |= arms > 1;
    graft_slot callee = read_slot(t, values.first);
    if (saw_lua) {
        graft_path *others =
            take_arm(t, is_of_type(t, callee, TYPE_CLOSURE), --arms > 0, USUAL_ODDS, other_callee);
        dispatch_lua(t, &seen, values);
        resume_others(t, others);
    }
    for (int index = 0; index < seen.known_count; index++) {
        if (seen.known[index].lua)
            continue;
        graft_path *others = take_arm(t, is_c_function(t, callee, seen.known[index].library), --arms > 0,
                                      USUAL_ODDS, other_callee);
        if (!translate_library_call(t, seen.known[index].library, values))
            translate_c_call(t, values, true);
        resume_others(t, others);
    }
    if (seen.saw_other_c) {
        graft_path *others = take_arm(t, is_any_c_function(t, callee), --arms > 0, USUAL_ODDS, other_callee);
        translate_c_call(t, values, false);
        resume_others(t, others);
    }
    if (seen.saw_c_handler) {
        graft_value has_one =
            CALL(t, has_c_call_handler, global_state(t), tag_of(t, callee), bits_of(t, callee));
        graft_path *others = take_arm(t, has_one, --arms > 0, USUAL_ODDS, other_callee);
        translate_c_handler_call(t, values);
        resume_others(t, others);
    }
    if (seen.saw_table)
        translate_table_call(t, require_type(t, callee, TYPE_TABLE), values);
}
