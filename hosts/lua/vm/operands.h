/* Lua has many encodings of each table access, sum and comparison. These give each family one form. */
#ifndef GRAFT_LUA_OPERANDS_H
#define GRAFT_LUA_OPERANDS_H

#include "hosts/lua/vm/bytecode.h"

typedef struct operand {
    enum { IN_REGISTER, IN_UPVALUE, IS_CONSTANT } place;
    int index;
    vm_value constant;
} operand;

typedef struct table_access {
    operand object, key, value;
    bool is_store;
} table_access;

typedef struct arithmetic {
    operand left, right; /* As a metamethod gets them; the same one twice for a unary operation. */
    int operation;       /* LUA_OPADD and its like. */
} arithmetic;

typedef struct comparison {
    operand left, right;
    int operation; /* LUA_OPEQ, LUA_OPLT or LUA_OPLE. */
} comparison;

/* Where an instruction that calls keeps the function, how many results it wants and where they are taken up.
 * A metamethod goes where Lua puts it, so that Lua can complete the instruction after a yield. */
typedef struct call_shape {
    int called, wanted, next_pc;
    bool is_metamethod;
} call_shape;

static inline bool is_table_access(vm_opcode opcode)
{
    return (opcode >= OP_GETTABUP && opcode <= OP_SETFIELD) || opcode == OP_SELF;
}

static inline bool is_table_store(vm_opcode opcode)
{
    return opcode >= OP_SETTABUP && opcode <= OP_SETFIELD;
}

static inline operand register_operand(int index)
{
    return (operand){.place = IN_REGISTER, .index = index};
}

table_access decode_access(const vm_proto *proto, vm_instruction instruction);
arithmetic decode_arithmetic(const vm_proto *proto, int pc);
comparison decode_comparison(const vm_proto *proto, vm_instruction instruction);

call_shape decode_call(const vm_proto *proto, int pc);

/* The operand's value in the frame of the closure at `called`. */
const vm_value *operand_value(const operand *source, const vm_value *called);

#endif
