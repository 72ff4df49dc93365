/* Decodes the operands of table accesses, arithmetic, comparisons and calls. */
#include "hosts/lua/vm/operands.h"

static operand constant_operand(const vm_proto *proto, int index)
{
    return (operand){.place = IS_CONSTANT, .constant = proto->constants[index]};
}

static operand integer_operand(int integer)
{
    return (operand){.place = IS_CONSTANT, .constant = {.as.integer = integer, .tag = TAG_INTEGER}};
}

static operand last_operand(const vm_proto *proto, vm_instruction instruction)
{
    int index = field_c(instruction);
    return field_k(instruction) ? constant_operand(proto, index) : register_operand(index);
}

table_access decode_access(const vm_proto *proto, vm_instruction instruction)
{
    vm_opcode opcode = opcode_of(instruction);
    table_access access = {.is_store = is_table_store(opcode)};
    int key = access.is_store ? field_b(instruction) : field_c(instruction);
    access.object = register_operand(access.is_store ? field_a(instruction) : field_b(instruction));
    if (access.is_store) {
        access.value = last_operand(proto, instruction);
        opcode -= OP_SETTABUP - OP_GETTABUP;
    }
    switch (opcode) {
    case OP_GETTABUP: access.object.place = IN_UPVALUE; /* fall through */
    case OP_GETFIELD: access.key = constant_operand(proto, key); break;
    case OP_GETTABLE: access.key = register_operand(key); break;
    case OP_GETI: access.key = integer_operand(key); break;
    default: access.key = last_operand(proto, instruction); break;
    }
    return access;
}

/* The MMBIN after a binary operation has the operands as the source had them: `x - 1` is `x + -1`
 * before it. */
arithmetic decode_arithmetic(const vm_proto *proto, int pc)
{
    vm_opcode opcode = opcode_of(proto->code[pc]);
    if (!is_binary_arithmetic(opcode)) {
        operand only = register_operand(field_b(proto->code[pc]));
        return (arithmetic){only, only, opcode == OP_UNM ? LUA_OPUNM : LUA_OPBNOT};
    }
    vm_instruction fallback = proto->code[pc + 1];
    operand first = register_operand(field_a(fallback));
    operand second = opcode_of(fallback) == OP_MMBIN    ? register_operand(field_b(fallback))
                     : opcode_of(fallback) == OP_MMBINI ? integer_operand(field_signed_b(fallback))
                                                        : constant_operand(proto, field_b(fallback));
    int operation = field_c(fallback) - EVENT_ADD;
    bool is_flipped = field_k(fallback) && opcode_of(fallback) != OP_MMBIN;
    return is_flipped ? (arithmetic){second, first, operation} : (arithmetic){first, second, operation};
}

comparison decode_comparison(const vm_proto *proto, vm_instruction instruction)
{
    vm_opcode opcode = opcode_of(instruction);
    operand first = register_operand(field_a(instruction));
    if (opcode <= OP_LE)
        return (comparison){first, register_operand(field_b(instruction)), LUA_OPEQ + (int)(opcode - OP_EQ)};
    if (opcode == OP_EQK)
        return (comparison){first, constant_operand(proto, field_b(instruction)), LUA_OPEQ};
    operand number = integer_operand(field_signed_b(instruction));
    if (field_c(instruction))
        number.constant = (vm_value){.as.number = field_signed_b(instruction), .tag = TAG_FLOAT};
    if (opcode <= OP_LEI)
        return (comparison){first, number, LUA_OPEQ + (int)(opcode - OP_EQI)};
    return (comparison){number, first, opcode == OP_GTI ? LUA_OPLT : LUA_OPLE};
}

call_shape decode_call(const vm_proto *proto, int pc)
{
    vm_instruction instruction = proto->code[pc];
    int a = field_a(instruction);
    vm_opcode opcode = opcode_of(instruction);
    switch (opcode) {
    case OP_CALL: return (call_shape){a, field_c(instruction) - 1, pc + 1, false};
    case OP_TAILCALL: return (call_shape){a, LUA_MULTRET, pc + 1, false};
    case OP_TFORPREP: pc = jump_target(instruction, pc); /* fall through */
    case OP_TFORCALL: return (call_shape){a + 4, field_c(proto->code[pc]), pc + 1, false};
    case OP_CONCAT: return (call_shape){a + field_b(instruction), 1, pc + 1, true};
    default:
        return (call_shape){proto->register_count, !is_table_store(opcode),
                            pc + 1 + is_binary_arithmetic(opcode), true};
    }
}

const vm_value *operand_value(const operand *source, const vm_value *called)
{
    switch (source->place) {
    case IN_REGISTER: return called + 1 + source->index;
    case IN_UPVALUE: return called->as.closure->upvalues[source->index]->cell;
    default: return &source->constant;
    }
}
