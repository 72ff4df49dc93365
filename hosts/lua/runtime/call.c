/* The parts of a call whose counts are known only when it runs. */
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/closing.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/frames.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/table.h"

void move_values(vm_value *to, const vm_value *from, int32_t count, int32_t wanted)
{
    for (int32_t index = 0; index < count; index++)
        copy_value(&to[index], &from[index]);
    for (; count < wanted; count++)
        to[count].tag = TAG_NIL;
}

void move_values_up(vm_value *first, int32_t count)
{
    while (count-- > 0)
        copy_value(&first[count + 1], &first[count]);
}

int32_t copy_varargs(lua_State *L, const vm_call *call, vm_value *to, int32_t wanted)
{
    int32_t count = vararg_count(call);
    if (wanted == LUA_MULTRET && L->stack_end - to <= count)
        return DECLINED;
    move_values(to, varargs_end(call) - count, wanted != LUA_MULTRET && wanted < count ? wanted : count,
                wanted);
    return count;
}

int32_t unpack_varargs(lua_State *L, vm_table *table, vm_value *to, int32_t wanted)
{
    const vm_value *count = table_get_short(table, adapter_of(L)->names[NAME_N]);
    if (count->tag != TAG_INTEGER || (uint64_t)count->as.integer > STACK_SLOT_LIMIT ||
        (wanted == LUA_MULTRET && L->stack_end - to <= count->as.integer))
        return DECLINED;
    int32_t total = (int32_t)count->as.integer,
            taken = wanted != LUA_MULTRET && wanted < total ? wanted : total;
    unpack_elements(table, 1, taken, to);
    move_values(to + taken, to, 0, wanted - taken);
    return total;
}

void pick_vararg(vm_value *key, const vm_value *end, int32_t count)
{
    int64_t index = key->tag == TAG_INTEGER ? key->as.integer : 0;
    if (key->tag == TAG_FLOAT && !float_to_integer(key->as.number, &index))
        index = 0;
    if (index >= 1 && index <= count)
        copy_value(key, end - count + index - 1);
    else if (is_string(key) && string_length(key->as.string) == 1 && *string_bytes(key->as.string) == 'n')
        set_integer(key, count);
    else
        key->tag = TAG_NIL;
}

/* The code of a function whose arguments the interpreter is to put in place. */
static int32_t interpret_from_start(lua_State *L, vm_call *call, vm_value *base)
{
    (void)base;
    L->call = call;
    call->saved_pc = called_proto(call)->code;
    return RESUME_INTERPRETER;
}

static inline graft_address code_of(const vm_proto *proto)
{
    const function *callee = function_of(proto);
    return callee ? callee->sites[0].code : upcalls.idle_code;
}

static __attribute__((noinline)) graft_address open_any_frame(lua_State *L, vm_call *call,
                                                              int32_t argument_count)
{
    const vm_proto *proto = called_proto(call);
    vm_value *called = call->function, *base = called + base_above_called(proto, argument_count);
    int fixed = proto->parameter_count, extra = extra_arguments(proto, argument_count);
    move_values(base, called + 1, has_varargs(proto) ? argument_count - extra : 0, 0);
    for (int index = argument_count; index < fixed; index++)
        base[index].tag = TAG_NIL;
    set_frame(call, base - base_above_function(proto, argument_count), base, extra);
    call->top = base + proto->register_count;
    if (has_varargs(proto)) {
        copy_value(call->function, called);
        move_values(called + 1, called, 0, FRAMES_HAVE_BASE ? argument_count - extra : fixed);
        move_values(base + fixed, base, 0, entry_registers(proto) - fixed);
    } else if (has_vararg_table(proto)) {
        adapter *self = adapter_of(L);
        vm_table *table = collection_is_due(L->global) ? NULL : pack_values(self, base + fixed, extra);
        if (!table) {
            L->top = base + fixed + extra;
            return (graft_address)interpret_from_start;
        }
        set_object(base + fixed, table);
    }
    return code_of(proto);
}

graft_address open_frame(lua_State *L, vm_call *call, int32_t argument_count)
{
    const vm_proto *proto = called_proto(call);
    if (is_vararg(proto) || argument_count < proto->parameter_count)
        return open_any_frame(L, call, argument_count);
    vm_value *base = call->function + 1;
    set_frame(call, call->function, base, 0);
    call->top = base + proto->register_count;
    return code_of(proto);
}

/* A hook that the C function has set is owed its return. */
static void report_return(lua_State *L, vm_call *call, int count)
{
    ptrdiff_t top = L->top - L->stack;
    if (!lua_checkstack(L, LUA_MINSTACK))
        return;
    lua_Debug event = {.event = LUA_HOOKRET, .currentline = -1, .i_ci = (void *)call};
#if LUA_VERSION_NUM > 503
    set_transferred(L, (int)(L->top - count - call->function), count);
#else
    (void)count;
#endif
    call->status |= CALL_IN_HOOK;
    L->hooks_allowed = false;
    L->hook(L, &event);
    L->hooks_allowed = true;
    L->top = L->stack + top;
}

static inline vm_call *push_c_frame(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                                    int32_t wanted)
{
    vm_call *call = caller->next ? caller->next : next_call(L, caller);
    call->function = called;
    call->top = called + 1 + argument_count + LUA_MINSTACK;
    call->kind = call_kind(wanted, CALL_IS_C);
    L->top = called + 1 + argument_count;
    return L->call = call;
}

void suspend_thread(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count, int32_t wanted)
{
    vm_call *call = push_c_frame(L, caller, called, argument_count, wanted);
    call->continuation = NULL;
    note_yield(L);
}

static inline int32_t run_c_frame(lua_State *L, vm_call *caller, vm_call *call, int32_t wanted)
{
    const vm_value *called = call->function;
    int count = (called->tag == TAG_C_FUNCTION ? called->as.function : called->as.c_closure->function)(L);
    close_after_return(L, wanted, count);
    if (L->hook_mask & LUA_MASKRET && L->hooks_allowed)
        report_return(L, call, count);
#if LUA_VERSION_NUM == 503 /* A line hook compares with this pc. */
    L->last_traced_pc = caller->saved_pc;
#endif
    move_values(call->function, L->top - count, wanted != LUA_MULTRET && wanted < count ? wanted : count,
                wanted);
    L->call = caller;
    return count;
}

int32_t call_c_function(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                        int32_t wanted)
{
    return run_c_frame(L, caller, push_c_frame(L, caller, called, argument_count, wanted), wanted);
}

int32_t has_c_call_handler(vm_global *global, int32_t tag, int64_t payload)
{
    vm_value value = make_value(tag, payload);
    const vm_value *handler = find_handler(global, metatable_of(global, &value), EVENT_CALL);
    return (tag & TAG_TYPE_BITS) != LUA_TFUNCTION && handler && is_c_function_value(handler);
}

int32_t call_c_handler(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                       int32_t wanted)
{
    move_values_up(called, 1 + argument_count);
    copy_value(called, find_handler(L->global, metatable_of(L->global, called), EVENT_CALL));
    vm_call *call = push_c_frame(L, caller, called, argument_count + 1, wanted);
    call->kind = call_kind(wanted, CALL_IS_C | CALL_THROUGH_HANDLER);
    return run_c_frame(L, caller, call, wanted);
}
