/* Lua 5.4's instructions: their numbers, fields and successors. */
#ifndef GRAFT_LUA_BYTECODE_H
#define GRAFT_LUA_BYTECODE_H

#include "hosts/lua/vm/layout.h"

/* clang-format off */
#define VM_OPCODES(X)                                                                                   \
    X(MOVE) X(LOADI) X(LOADF) X(LOADK) X(LOADKX) X(LOADFALSE) X(LFALSESKIP) X(LOADTRUE) X(LOADNIL)      \
    X(GETUPVAL) X(SETUPVAL) X(GETTABUP) X(GETTABLE) X(GETI) X(GETFIELD)                                 \
    X(SETTABUP) X(SETTABLE) X(SETI) X(SETFIELD) X(NEWTABLE) X(SELF)                                     \
    X(ADDI) X(ADDK) X(SUBK) X(MULK) X(MODK) X(POWK) X(DIVK) X(IDIVK) X(BANDK) X(BORK) X(BXORK)          \
    X(SHRI) X(SHLI) X(ADD) X(SUB) X(MUL) X(MOD) X(POW) X(DIV) X(IDIV) X(BAND) X(BOR) X(BXOR)            \
    X(SHL) X(SHR) X(MMBIN) X(MMBINI) X(MMBINK) X(UNM) X(BNOT) X(NOT) X(LEN) X(CONCAT) X(CLOSE) X(TBC)   \
    X(JMP) X(EQ) X(LT) X(LE) X(EQK) X(EQI) X(LTI) X(LEI) X(GTI) X(GEI) X(TEST) X(TESTSET)               \
    X(CALL) X(TAILCALL) X(RETURN) X(RETURN0) X(RETURN1) X(FORLOOP) X(FORPREP)                           \
    X(TFORPREP) X(TFORCALL) X(TFORLOOP) X(SETLIST) X(CLOSURE) X(VARARG) X(VARARGPREP) X(EXTRAARG)
/* clang-format on */

#define VM_OPCODE_NUMBER(name) OP_##name,
typedef enum vm_opcode { VM_OPCODES(VM_OPCODE_NUMBER) OPCODE_COUNT } vm_opcode;

enum { FIELD_BX_LIMIT = (1 << 17) - 1, JUMP_BIAS = (1 << 24) - 1, REGISTER_LIMIT = 255 };

static inline vm_opcode opcode_of(vm_instruction instruction)
{
    return (vm_opcode)(instruction & 0x7f);
}

static inline int field_a(vm_instruction instruction)
{
    return (int)(instruction >> 7 & 0xff);
}

static inline bool field_k(vm_instruction instruction)
{
    return instruction >> 15 & 1;
}

static inline int field_b(vm_instruction instruction)
{
    return (int)(instruction >> 16 & 0xff);
}

static inline int field_c(vm_instruction instruction)
{
    return (int)(instruction >> 24);
}

static inline int field_signed_b(vm_instruction instruction)
{
    return field_b(instruction) - 127;
}

static inline int field_signed_c(vm_instruction instruction)
{
    return field_c(instruction) - 127;
}

static inline int field_bx(vm_instruction instruction)
{
    return (int)(instruction >> 15);
}

static inline int field_signed_bx(vm_instruction instruction)
{
    return field_bx(instruction) - FIELD_BX_LIMIT / 2;
}

static inline int field_ax(vm_instruction instruction)
{
    return (int)(instruction >> 7);
}

static inline vm_instruction encode_ab(vm_opcode opcode, int a, int b)
{
    return opcode | (uint32_t)a << 7 | (uint32_t)b << 16;
}

static inline vm_instruction encode_abx(vm_opcode opcode, int a, int bx)
{
    return opcode | (uint32_t)a << 7 | (uint32_t)bx << 15;
}

static inline vm_instruction encode_jump(int from, int to)
{
    return OP_JMP | (uint32_t)(to - from - 1 + JUMP_BIAS) << 7;
}

/* Where a JMP or one of the loop instructions at `pc` may go other than onwards, or -1. */
static inline int jump_target(vm_instruction instruction, int pc)
{
    switch (opcode_of(instruction)) {
    case OP_JMP: return pc + 1 + field_ax(instruction) - JUMP_BIAS;
    case OP_FORLOOP:
    case OP_TFORLOOP: return pc + 1 - field_bx(instruction);
    case OP_FORPREP: return pc + 2 + field_bx(instruction);
    case OP_TFORPREP: return pc + 1 + field_bx(instruction);
    default: return -1;
    }
}

static inline bool jumps_back(vm_instruction instruction, int pc)
{
    int target = jump_target(instruction, pc);
    return target >= 0 && target <= pc;
}

/* Always followed by an MMBIN of some kind, which it skips when its operands are numbers. */
static inline bool is_binary_arithmetic(vm_opcode opcode)
{
    return opcode >= OP_ADDI && opcode <= OP_SHR;
}

/* Always followed by a JMP, which it takes or skips. */
static inline bool is_test(vm_opcode opcode)
{
    return opcode >= OP_EQ && opcode <= OP_TESTSET;
}

/* Whether it takes the open list of values that the instruction before it left, ending at L->top. */
static inline bool takes_open_list(vm_instruction instruction)
{
    vm_opcode opcode = opcode_of(instruction);
    return (opcode == OP_CALL || opcode == OP_TAILCALL || opcode == OP_RETURN || opcode == OP_SETLIST) &&
           field_b(instruction) == 0;
}

/* Fills in the pcs that the interpreter may fetch after `pc` and returns their number. */
int successors(const vm_instruction *code, int pc, int next[2]);

/* The source line of `pc` by these tables, or -1 if the function was stripped. */
int line_at(const vm_proto *proto, int pc);

const char *opcode_name(vm_opcode opcode);

#endif
