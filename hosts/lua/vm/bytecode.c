/* Control flow and source lines of bytecode. */
#include "hosts/lua/vm/bytecode.h"

int successors(const vm_instruction *code, int pc, int next[2])
{
    vm_instruction instruction = code[pc];
    vm_opcode opcode = opcode_of(instruction);
    next[0] = pc + 1;
    if (is_binary_arithmetic(opcode) || is_test(opcode)) {
        next[1] = pc + 2;
        return 2;
    }
    switch (opcode) {
    case OP_LOADKX:
    case OP_LFALSESKIP:
    case OP_NEWTABLE: next[0] = pc + 2; return 1;
    case OP_SETLIST: next[0] += field_k(instruction); return 1;
    case OP_JMP:
    case OP_TFORPREP: next[0] = jump_target(instruction, pc); return 1;
    case OP_FORPREP:
    case OP_FORLOOP:
    case OP_TFORLOOP: next[1] = jump_target(instruction, pc); return 2;
    case OP_TAILCALL:
    case OP_RETURN:
    case OP_RETURN0:
    case OP_RETURN1: return 0;
    default: return 1;
    }
}

int line_at(const vm_proto *proto, int pc)
{
    if (!proto->line_deltas)
        return -1;
    int low = 0;
    for (int high = proto->anchor_count; low < high;) {
        int middle = (low + high) / 2;
        if (proto->anchors[middle].pc <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    vm_line_anchor start = low ? proto->anchors[low - 1] : (vm_line_anchor){-1, proto->first_line};
    while (start.pc < pc)
        start.line += proto->line_deltas[++start.pc];
    return start.line;
}

const char *opcode_name(vm_opcode opcode)
{
#define VM_OPCODE_NAME(name) #name,
    static const char *const names[] = {VM_OPCODES(VM_OPCODE_NAME)};
    return names[opcode];
}
