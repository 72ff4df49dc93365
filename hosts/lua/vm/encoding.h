/* The few instructions that Graft writes itself, and the lines that go with moved code. */
#ifndef GRAFT_LUA_VM_ENCODING_H
#define GRAFT_LUA_VM_ENCODING_H

#include "hosts/lua/vm/bytecode.h"

/* What a jump can span, and an instruction can name of a function's constants or children. */
enum { WIDE_FIELD_LIMIT = (1 << 17) - 1 };

vm_instruction encode_jump(int pc, int target);
vm_instruction encode_constant(int to, int index);
vm_instruction encode_closure(int to, int index);
/* Skips the jump after it if the register is true. */
vm_instruction encode_test(int tested);
/* Both pass no arguments, and the first wants no results. */
vm_instruction encode_call(int called);
vm_instruction encode_tail_call(int called);

/* Gives each instruction of `moved` the line that `original` has at its source, in blocks of malloc's. The
 * sources run in order but for `breaks` places. False when memory is short. */
bool copy_lines(vm_proto *moved, const vm_proto *original, int breaks, int (*source)(void *data, int pc),
                void *data);
void free_lines(vm_proto *moved);
void share_lines(vm_proto *to, const vm_proto *from);

/* Decoding writes each field where it belongs. A struct that is cleared as a whole, or built apart and then
 * copied, costs more than all the rest. */
static inline void begin_instruction(instruction *made, vm_opcode opcode, int a, int pc)
{
    made->opcode = opcode;
    made->a = a;
    made->count = made->index = made->wanted = made->operation = 0;
    made->length = 1;
    made->next = pc + 1;
    made->target = NOWHERE;
    made->sense = made->closes = made->adds_negation = false;
    made->left = (operand){0};
    made->right = (operand){0};
    made->value = (operand){0};
}

static inline void name_register(operand *to, int index)
{
    to->place = IN_REGISTER;
    to->index = index;
}

static inline void name_upvalue(operand *to, int index)
{
    to->place = IN_UPVALUE;
    to->index = index;
}

/* Returns where the value goes. */
static inline vm_value *name_constant(operand *to)
{
    to->place = IS_CONSTANT;
    return &to->constant;
}

#endif
