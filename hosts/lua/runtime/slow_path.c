/* Instructions that call metamethods, run through Lua's API on the real frame. A metamethod that yields
 * leaves its result where the interpreter, finishing the instruction, looks for it. Operands that would raise
 * an error are declined, because only the interpreter names the variable at fault. */
#include "hosts/lua/runtime/slow_path.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/call.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/closure.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/number.h"
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/vm/operands.h"

enum { SLOTS_NEEDED = 10 };

static vm_value *register_at(const lua_State *L, int index)
{
    return L->call->function + 1 + index;
}

static void push(lua_State *L, const vm_value *value)
{
    copy_value(L->top++, value);
}

static void push_operand(lua_State *L, const operand *source)
{
    push(L, operand_value(source, L->call->function));
}

static bool handles(const lua_State *L, const vm_value *value, vm_event event)
{
    return find_handler(L->global, metatable_of(L->global, value), event) != NULL;
}

static int32_t pop_result(lua_State *L, vm_instruction instruction)
{
    copy_value(register_at(L, field_a(instruction)), --L->top);
    return 0;
}

/* For the operands from `object` to the top: if the chain ends in a function that has code, calls that. */
static bool call_access_handler(lua_State *L, const vm_value *object, bool is_store)
{
    const vm_value *key = object + 1, *handler = NULL;
    for (int left = CHAIN_LIMIT; left > 0 && (!handler || handler->tag == TAG_TABLE); left--) {
        object = handler ? handler : object;
        if ((object->tag == TAG_TABLE && !is_nil(table_get(object->as.table, key))) ||
            !(handler = find_handler(L->global, metatable_of(L->global, object),
                                     is_store ? EVENT_NEWINDEX : EVENT_INDEX)))
            return false;
    }
    vm_value *called = L->top;
    copy_value(called, handler);
    if (!can_call_directly(adapter_of(L), L, called, 2 + is_store))
        return false;
    L->top++;
    push(L, object);
    push_values(L, key, 1 + is_store);
    call_yieldably(adapter_of(L), L, called, !is_store);
    return true;
}

static int32_t run_access(lua_State *L, const vm_proto *proto, vm_instruction instruction)
{
    table_access access = decode_access(proto, instruction);
    push_operand(L, &access.object);
    if (L->top[-1].tag != TAG_TABLE &&
        !handles(L, L->top - 1, access.is_store ? EVENT_NEWINDEX : EVENT_INDEX))
        return DECLINED;
    push_operand(L, &access.key);
    if (access.is_store) {
        push_operand(L, &access.value);
        if (!call_access_handler(L, L->top - 3, true))
            lua_settable(L, -3);
        return 0;
    }
    if (opcode_of(instruction) == OP_SELF)
        copy_value(register_at(L, field_a(instruction) + 1), L->top - 2);
    if (!call_access_handler(L, L->top - 2, false))
        lua_gettable(L, -2);
    return pop_result(L, instruction);
}

static bool suits(const vm_value *value, int operation)
{
    int64_t integer;
    bool is_bitwise = (operation >= LUA_OPBAND && operation <= LUA_OPSHR) || operation == LUA_OPBNOT;
    return value->tag == TAG_INTEGER ||
           (value->tag == TAG_FLOAT && (!is_bitwise || float_to_integer(value->as.number, &integer)));
}

static int32_t run_arithmetic(lua_State *L, const vm_proto *proto, int pc)
{
    arithmetic sum = decode_arithmetic(proto, pc);
    push_operand(L, &sum.left);
    if (sum.operation < LUA_OPUNM)
        push_operand(L, &sum.right);
    const vm_value *right = L->top - 1, *left = right - (sum.operation < LUA_OPUNM);
    vm_event event = EVENT_ADD + sum.operation;
    if (suits(left, sum.operation) && suits(right, sum.operation)) {
        bool divides = sum.operation == LUA_OPMOD || sum.operation == LUA_OPIDIV;
        if (divides && right->tag == TAG_INTEGER && right->as.integer == 0 && left->tag == TAG_INTEGER)
            return DECLINED;
    } else if (!handles(L, left, event) && !handles(L, right, event)) {
        return DECLINED;
    }
    if (opcode_of(proto->code[pc]) == OP_ADDI && is_number(left) && is_number(right) &&
        sum.operation == LUA_OPSUB) {
        sum.operation = LUA_OPADD; /* They differ for -0.0 - 0. */
        L->top[-1].as.integer = field_signed_c(proto->code[pc]);
    }
    L->call->saved_pc += sum.operation < LUA_OPUNM; /* The metamethod is the next instruction's doing. */
    lua_arith(L, sum.operation);
    return pop_result(L, proto->code[pc]);
}

static int32_t run_comparison(lua_State *L, const vm_proto *proto, vm_instruction instruction)
{
    comparison test = decode_comparison(proto, instruction);
    push_operand(L, &test.left);
    push_operand(L, &test.right);
    return lua_compare(L, -2, -1, test.operation);
}

/* close_in_frame lets no metamethod yield. */
static int32_t close_variables(lua_State *L, int first)
{
    if (L->last_to_close >= register_at(L, first) && lua_isyieldable(L))
        return DECLINED;
    close_upvalues(L, register_at(L, first));
    close_in_frame(L, first);
    return 0;
}

int32_t run_slowly(lua_State *L, int32_t pc)
{
    vm_call *call = L->call;
    const vm_proto *proto = &function_of(called_proto(call))->original;
    vm_instruction instruction = proto->code[pc];
    vm_opcode opcode = opcode_of(instruction);
    ptrdiff_t frame_size = call->top - call->function;
    L->top = call->top;
    int room = opcode == OP_CONCAT ? CONCAT_ROOM : SLOTS_NEEDED;
    if (L->stack_end - L->top <= room && !lua_checkstack(L, room))
        return DECLINED;
    call->top = call->function + frame_size;

    if (opcode == OP_CLOSE || opcode == OP_RETURN)
        return close_variables(L, opcode == OP_CLOSE ? field_a(instruction) : 0);
    if (is_binary_arithmetic(opcode) || opcode == OP_UNM || opcode == OP_BNOT)
        return run_arithmetic(L, proto, pc);
    if (is_test(opcode))
        return run_comparison(L, proto, instruction);
    switch (opcode) {
    case OP_LEN: lua_len(L, field_b(instruction) + 1); return pop_result(L, instruction);
    case OP_CONCAT:
        L->top = register_at(L, field_a(instruction) + field_b(instruction));
        lua_concat(L, field_b(instruction));
        return 0;
    case OP_TFORPREP: return mark_to_close(L, register_at(L, field_a(instruction) + 3));
    default: return run_access(L, proto, instruction);
    }
}

void finish_metamethod(lua_State *L)
{
    vm_call *call = L->call;
    vm_instruction instruction = call->saved_pc[-1];
    vm_opcode opcode = opcode_of(instruction);
    if (is_test(opcode))
        call->saved_pc += is_false(L->top - 1) == field_k(instruction);
    else if (!is_table_store(opcode))
        pop_result(L, opcode >= OP_MMBIN && opcode <= OP_MMBINK ? call->saved_pc[-2] : instruction);
    L->top = call->top;
}
