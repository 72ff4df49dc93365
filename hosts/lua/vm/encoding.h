/* The few instructions that Graft writes itself, and the lines that go with moved code. */
#ifndef GRAFT_LUA_VM_ENCODING_H
#define GRAFT_LUA_VM_ENCODING_H

#include "hosts/lua/vm/layout.h"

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

#endif
