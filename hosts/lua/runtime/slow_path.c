/* Instructions that call metamethods, run through Lua's API on the real frame. A metamethod that yields
 * leaves its result where the interpreter, finishing the instruction, looks for it. Operands that would raise
 * an error are declined, because only the interpreter names the variable at fault. */
#include "hosts/lua/runtime/slow_path.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/closing.h"
#include "hosts/lua/runtime/closure.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/table.h"
#include <stdlib.h>

enum { SLOTS_NEEDED = 10 };

static vm_value *register_at(const lua_State *L, int index)
{
    return frame_base(L->call) + index;
}

static void push(lua_State *L, const vm_value *value)
{
    copy_value(L->top++, value);
}

static void push_operand(lua_State *L, const operand *source)
{
    push(L, operand_value(source, L->call));
}

static const vm_value *handler_of(const lua_State *L, const vm_value *value, vm_event event)
{
    return find_handler(L->global, metatable_of(L->global, value), event);
}

static int32_t pop_result(lua_State *L, const instruction *step)
{
    copy_value(register_at(L, step->a), --L->top);
    return 0;
}

/* Whether it is a C function whose call needs no hook, no more stack and no check of the depth. */
static bool is_plain_c_call(lua_State *L, const vm_value *handler, int count)
{
    return is_c_function_value(handler) && !L->hook_mask &&
           L->stack_end - L->top > 1 + count + LUA_MINSTACK && c_depth(L) < NATIVE_C_DEPTH_LIMIT;
}

/* Calls the metamethod with `first` and the values from `others` to the top, unless it needs an interpreter.
 */
static inline bool call_handler(lua_State *L, const vm_value *handler, const vm_value *first,
                                const vm_value *others, int wanted)
{
    vm_value *called = L->top;
    int count = 1 + (int)(called - others);
    bool is_c = is_plain_c_call(L, handler, count);
    copy_value(called, handler);
    if (!is_c && !can_call_directly(adapter_of(L), L, called, count))
        return false;
    L->top++;
    push(L, first);
    push_values(L, others, count - 1);
    if (!is_c) {
        call_yieldably(adapter_of(L), L, called, wanted);
        return true;
    }
    ptrdiff_t place = called - L->stack;
    add_c_calls(L, 1);
    call_c_function(L, L->call, called, count, wanted);
    add_c_calls(L, -1);
    L->top = L->stack + place + wanted;
    return true;
}

/* For the operands from `object` to the top, and that object's handler if it has one: follows the chain, and
 * calls the function that it may end in. */
static bool call_access_handler(lua_State *L, const vm_value *object, const vm_value *handler, bool is_store)
{
    const vm_value *key = object + 1;
    for (int left = CHAIN_LIMIT; handler && left > 0; left--) {
        if (object->tag == TAG_TABLE && table_has(object->as.table, key))
            break;
        if (handler->tag != TAG_TABLE)
            return call_handler(L, handler, object, key, !is_store);
        object = handler;
        handler = handler_of(L, object, is_store ? EVENT_NEWINDEX : EVENT_INDEX);
    }
    return false;
}

static int32_t run_access(lua_State *L, const instruction *access)
{
    bool is_store = access->opcode == OP_SET;
    const vm_value *object = operand_value(&access->object, L->call);
    const vm_value *handler = handler_of(L, object, is_store ? EVENT_NEWINDEX : EVENT_INDEX);
    if (object->tag != TAG_TABLE && !handler)
        return DECLINED;
    push(L, object);
    push_operand(L, &access->key);
    if (is_store) {
        push_operand(L, &access->value);
        if (!call_access_handler(L, L->top - 3, handler, true))
            lua_settable(L, -3);
        return 0;
    }
    if (access->opcode == OP_GET_METHOD)
        copy_value(register_at(L, access->a + 1), L->top - 2);
    if (!call_access_handler(L, L->top - 2, handler, false))
        lua_gettable(L, -2);
    return pop_result(L, access);
}

/* Lua 5.3 takes a numeral for its number; later versions leave that to the strings' metamethods. */
static bool suits(lua_State *L, int index, int operation)
{
    int is_whole;
    if (LUA_VERSION_NUM > 503 && !is_number(L->top + index))
        return false;
    if ((operation < LUA_OPBAND || operation > LUA_OPSHR) && operation != LUA_OPBNOT)
        return lua_isnumber(L, index);
    lua_tointegerx(L, index, &is_whole);
    return is_whole;
}

static int32_t run_arithmetic(lua_State *L, const instruction *sum)
{
    int operation = sum->operation;
    const vm_value *handler = NULL;
    vm_value *left = L->top, *right = left + 1;
    push_operand(L, &sum->left);
    push_operand(L, &sum->right);
    if (suits(L, -2, operation) && suits(L, -1, operation)) {
        bool divides = operation == LUA_OPMOD || operation == LUA_OPIDIV;
        if (divides && right->tag == TAG_INTEGER && right->as.integer == 0 && left->tag == TAG_INTEGER)
            return DECLINED;
        if (sum->adds_negation) {
            operation = LUA_OPADD;
            right->as.integer = -right->as.integer;
        }
    } else if ((handler = handler_of(L, left, EVENT_ADD + operation)) ||
               (handler = handler_of(L, right, EVENT_ADD + operation))) {
        charge_steps(L, sum->length - 1);
    } else {
        return DECLINED;
    }
    L->call->saved_pc += sum->length - 1; /* The metamethod is the second word's doing. */
    if (!handler || !call_handler(L, handler, left, right, 1))
        lua_arith(L, operation);
    return pop_result(L, sum);
}

static int32_t run_length(lua_State *L, const instruction *step)
{
    push_operand(L, &step->source);
    const vm_value *measured = L->top - 1;
    const vm_value *handler = is_string(measured) ? NULL : handler_of(L, measured, EVENT_LEN);
    if (!handler || !call_handler(L, handler, measured, measured, 1))
        lua_len(L, (int)(register_at(L, step->source.index) - L->call->function));
    return pop_result(L, step);
}

/* close_in_frame lets no metamethod yield. */
static int32_t close_variables(lua_State *L, int first)
{
    if (has_variables_to_close(L, register_at(L, first)) && is_yieldable(L))
        return DECLINED;
    close_upvalues(L, register_at(L, first));
    close_in_frame(L, first);
    return 0;
}

const instruction *keep_slow_step(function *owner, int pc)
{
    if (!owner->slow_steps)
        owner->slow_steps = calloc((size_t)owner->original.code_count, sizeof(instruction *));
    if (owner->slow_steps && !owner->slow_steps[pc] && (owner->slow_steps[pc] = malloc(sizeof(instruction))))
        decode_into(owner->slow_steps[pc], &owner->original, pc);
    return owner->slow_steps ? owner->slow_steps[pc] : NULL;
}

void free_slow_steps(function *owner)
{
    for (int pc = 0; owner->slow_steps && pc < owner->original.code_count; pc++)
        free(owner->slow_steps[pc]);
    free((void *)owner->slow_steps);
}

int32_t run_slowly(lua_State *L, const instruction *step)
{
    vm_call *call = L->call;
    ptrdiff_t frame_size = call->top - call->function;
    L->top = call->top;
    int room = step->opcode == OP_CONCAT ? CONCAT_ROOM : SLOTS_NEEDED;
    if (L->stack_end - L->top <= room && !lua_checkstack(L, room))
        return DECLINED;
    call->top = call->function + frame_size;

    switch (step->opcode) {
    case OP_CLOSE: return close_variables(L, step->a);
    case OP_RETURN: return close_variables(L, 0);
    case OP_ARITHMETIC: return run_arithmetic(L, step);
    case OP_COMPARE:
        push_operand(L, &step->left);
        push_operand(L, &step->right);
        return lua_compare(L, -2, -1, step->operation);
    case OP_LENGTH: return run_length(L, step);
    case OP_CONCAT:
        L->top = register_at(L, step->index + step->count);
        lua_concat(L, step->count);
        return pop_result(L, step);
    default: return run_access(L, step);
    }
}

void finish_metamethod(lua_State *L)
{
    vm_call *call = L->call;
    const function *running = function_of(called_proto(call));
    int pc = (int)(call->saved_pc - running->body) - 1;
    instruction step = decode(&running->original, pc - (opcode_of(call->saved_pc[-1]) == OP_SECOND_WORD));
    bool skips_jump = is_test(step.opcode) && is_false(L->top - 1) == step.sense;
    call->saved_pc += skips_jump;
    if (step.opcode == OP_ITERATE ||
        is_test(step.opcode)) /* Lua would take the next word in the same step. */
        charge_steps(L, -!skips_jump);
    else if (step.opcode != OP_SET)
        pop_result(L, &step);
    L->top = call->top;
}
