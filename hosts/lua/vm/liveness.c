/* Two dataflow analyses over a function's bytecode: captured registers forwards, live ones backwards. */
#include "hosts/lua/vm/liveness.h"
#include <stdlib.h>

static void add_range(register_set *set, int first, int count)
{
    for (int index = first; index < first + count && index <= REGISTER_LIMIT; index++)
        set->words[index / 64] |= (uint64_t)1 << index % 64;
}

static void add(register_set *set, int index)
{
    add_range(set, index, 1);
}

static void remove_range(register_set *set, int first, int count)
{
    for (int index = first; index < first + count && index <= REGISTER_LIMIT; index++)
        set->words[index / 64] &= ~((uint64_t)1 << index % 64);
}

static void remove_from(register_set *set, int first)
{
    set->words[first / 64] &= ((uint64_t)1 << first % 64) - 1;
    for (int word = first / 64 + 1; word < REGISTER_WORDS; word++)
        set->words[word] = 0;
}

static bool merge(register_set *into, const register_set *from)
{
    uint64_t gained = 0;
    for (int word = 0; word < REGISTER_WORDS; word++) {
        gained |= from->words[word] & ~into->words[word];
        into->words[word] |= from->words[word];
    }
    return gained != 0;
}

static void apply_captures(const vm_proto *proto, vm_instruction instruction, register_set *captured)
{
    if (opcode_of(instruction) == OP_CLOSE) {
        remove_from(captured, field_a(instruction));
    } else if (opcode_of(instruction) == OP_CLOSURE) {
        const vm_proto *child = proto->children[field_bx(instruction)];
        for (int index = 0; index < child->capture_count; index++)
            if (child->captures[index].in_stack)
                add(captured, child->captures[index].index);
    }
}

static void find_captured(const vm_proto *proto, pc_facts *facts)
{
    for (bool again = proto->child_count > 0; again;) {
        again = false;
        for (int pc = 0; pc < proto->code_count; pc++) {
            register_set after = facts[pc].captured;
            apply_captures(proto, proto->code[pc], &after);
            int next[2];
            for (int left = successors(proto->code, pc, next); left-- > 0;)
                again |= merge(&facts[next[left]].captured, &after) && next[left] <= pc;
        }
    }
}

static void remove_written(vm_instruction instruction, register_set *live)
{
    int a = field_a(instruction);
    vm_opcode opcode = opcode_of(instruction);
    if (opcode == OP_LOADNIL)
        remove_range(live, a, field_b(instruction) + 1);
    else if (opcode == OP_SELF)
        remove_range(live, a, 2);
    else if (opcode == OP_CALL || opcode == OP_CONCAT || (opcode == OP_VARARG && field_c(instruction) == 0))
        remove_from(live, a);
    else if (opcode == OP_VARARG)
        remove_range(live, a, field_c(instruction) - 1);
    else if (opcode == OP_TFORCALL)
        remove_from(live, a + 4);
    else if (opcode == OP_FORPREP || opcode == OP_FORLOOP)
        remove_range(live, a + 3, 1);
    else if (opcode <= OP_GETUPVAL || (opcode >= OP_GETTABUP && opcode <= OP_GETFIELD) ||
             opcode == OP_NEWTABLE || opcode == OP_CLOSURE || is_binary_arithmetic(opcode) ||
             (opcode >= OP_UNM && opcode <= OP_LEN))
        remove_range(live, a, 1);
}

static void add_list(const vm_proto *proto, int pc, int first, int count, register_set *live)
{
    add_range(live, first, takes_open_list(proto->code[pc]) ? proto->register_count - first : count);
}

static void add_read(const vm_proto *proto, int pc, register_set *live)
{
    vm_instruction instruction = proto->code[pc];
    vm_opcode opcode = opcode_of(instruction);
    int a = field_a(instruction);
    int b = field_b(instruction);
    if (is_binary_arithmetic(opcode)) {
        add(live, b);
        if (opcode >= OP_ADD)
            add(live, field_c(instruction));
        return;
    }
    if (opcode >= OP_SETTABUP && opcode <= OP_SELF && opcode != OP_NEWTABLE && !field_k(instruction))
        add(live, field_c(instruction));
    switch (opcode) {
    case OP_GETTABLE: add(live, field_c(instruction)); /* fall through */
    case OP_MOVE:
    case OP_GETI:
    case OP_GETFIELD:
    case OP_SELF:
    case OP_UNM:
    case OP_BNOT:
    case OP_NOT:
    case OP_LEN:
    case OP_TESTSET: add(live, b); break;
    case OP_SETTABLE:
    case OP_MMBIN:
    case OP_EQ:
    case OP_LT:
    case OP_LE: add(live, b); /* fall through */
    case OP_SETUPVAL:
    case OP_SETI:
    case OP_SETFIELD:
    case OP_MMBINI:
    case OP_MMBINK:
    case OP_TBC:
    case OP_EQK:
    case OP_EQI:
    case OP_LTI:
    case OP_LEI:
    case OP_GTI:
    case OP_GEI:
    case OP_TEST:
    case OP_RETURN1: add(live, a); break;
    case OP_CONCAT: add_range(live, a, b); break;
    case OP_CALL:
    case OP_TAILCALL: add_list(proto, pc, a, b, live); break;
    case OP_RETURN: add_list(proto, pc, a, b - 1, live); break;
    case OP_SETLIST: add_list(proto, pc, a, b + 1, live); break;
    case OP_FORPREP:
    case OP_FORLOOP: add_range(live, a, 3); break;
    case OP_TFORPREP:
    case OP_TFORCALL: add_range(live, a, 4); break;
    case OP_TFORLOOP: add_range(live, a, 4 + field_c(proto->code[pc - 1])); break;
    case OP_CLOSURE: apply_captures(proto, instruction, live); break;
    case OP_VARARGPREP: add_range(live, 0, a); break;
    default: break;
    }
}

/* Locals take the lowest registers, in order. A stripped function names none; its to-be-closed variables
 * need no place here, because they are constant and in memory from the moment they are marked. */
static void seed_live(const vm_proto *proto, pc_facts *facts)
{
    for (int index = 0; index < proto->local_count; index++) {
        const vm_local *local = &proto->locals[index];
        for (int pc = local->start_pc; pc < local->end_pc && pc < proto->code_count; pc++)
            add(&facts[pc].live, register_bound(&facts[pc].live));
    }
    for (int pc = 0; pc < proto->code_count; pc++) {
        facts[pc].named = (uint8_t)register_bound(&facts[pc].live);
        merge(&facts[pc].live, &facts[pc].captured);
    }
}

static void find_live(const vm_proto *proto, pc_facts *facts)
{
    for (bool again = true; again;) {
        again = false;
        for (int pc = proto->code_count - 1; pc >= 0; pc--) {
            register_set live = {{0}};
            int next[2];
            for (int left = successors(proto->code, pc, next); left-- > 0;)
                merge(&live, &facts[next[left]].live);
            remove_written(proto->code[pc], &live);
            add_read(proto, pc, &live);
            again |= merge(&facts[pc].live, &live);
        }
    }
}

static void find_targets(const vm_proto *proto, pc_facts *facts)
{
    for (int pc = 0; pc < proto->code_count; pc++) {
        int target = opcode_of(proto->code[pc]) == OP_LFALSESKIP ? pc + 2 : jump_target(proto->code[pc], pc);
        if (target >= 0)
            facts[target].is_target = true;
        if (target >= 0 && target <= pc)
            facts[target].loop_end = pc + 1;
    }
}

pc_facts *analyse_bytecode(const vm_proto *proto)
{
    pc_facts *facts = calloc((size_t)proto->code_count, sizeof *facts);
    if (!facts)
        return NULL;
    find_targets(proto, facts);
    find_captured(proto, facts);
    seed_live(proto, facts);
    find_live(proto, facts);
    return facts;
}
