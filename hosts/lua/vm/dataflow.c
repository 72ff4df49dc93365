/* Finds the registers that are named or captured, and describes each instruction's jumps, reads and writes.
 */
#include "hosts/lua/vm/dataflow.h"
#include <stdlib.h>

static void add(register_set *set, int index)
{
    set->words[index / 64] |= (uint64_t)1 << index % 64;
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

static void find_captured(const vm_proto *proto, register_set *captured)
{
    for (bool again = true; again;) {
        again = false;
        for (int pc = 0; pc < proto->code_count; pc++) {
            register_set after = captured[pc];
            apply_captures(proto, proto->code[pc], &after);
            int next[2];
            for (int left = successors(proto->code, pc, next); left-- > 0;)
                again |= merge(&captured[next[left]], &after) && next[left] <= pc;
        }
    }
}

/* A stripped function names no locals. Its to-be-closed variables need no place here, because they are
 * constant and in memory from the moment they are marked. */
scopes *find_scopes(const vm_proto *proto)
{
    size_t count = (size_t)proto->code_count;
    size_t named_bytes = (count + sizeof(register_set) - 1) / sizeof(register_set) * sizeof(register_set);
    scopes *found =
        calloc(1, sizeof *found + named_bytes + (proto->child_count ? count * sizeof(register_set) : 0));
    if (!found)
        return NULL;
    for (const vm_local *local = proto->locals; local < proto->locals + proto->local_count; local++)
        for (int pc = local->start_pc; pc < local->end_pc && pc < proto->code_count; pc++)
            found->named[pc]++;
    if (proto->child_count > 0) {
        found->captured = (register_set *)((char *)(found + 1) + named_bytes);
        find_captured(proto, found->captured);
    }
    return found;
}

static void describe_jumps(vm_instruction instruction, const vm_instruction *next, int pc,
                           graft_effect *effect)
{
    vm_opcode opcode = opcode_of(instruction);
    int target = is_test(opcode)           ? jump_target(*next, pc + 1)
                 : opcode == OP_LFALSESKIP ? pc + 2
                                           : jump_target(instruction, pc);
    bool has_second_word = is_binary_arithmetic(opcode) || is_test(opcode) || opcode == OP_LOADKX ||
                           opcode == OP_NEWTABLE || (opcode == OP_SETLIST && field_k(instruction));
    effect->length = 1 + has_second_word;
    effect->target_count = target >= 0;
    effect->target[0] = (uint32_t)target;
    if (opcode == OP_JMP || opcode == OP_TFORPREP || opcode == OP_LFALSESKIP ||
        (opcode >= OP_TAILCALL && opcode <= OP_RETURN1))
        effect->flags |= GRAFT_NO_NEXT;
}

static graft_slot_range registers(int first, int count)
{
    return (graft_slot_range){(uint32_t)first, (uint32_t)count};
}

static graft_slot_range written_by(vm_instruction instruction)
{
    int a = field_a(instruction);
    vm_opcode opcode = opcode_of(instruction);
    switch (opcode) {
    case OP_LOADNIL: return registers(a, field_b(instruction) + 1);
    case OP_SELF: return registers(a, 2);
    case OP_CALL:
    case OP_CONCAT: return registers(a, REGISTER_LIMIT);
    case OP_VARARG: return registers(a, field_c(instruction) ? field_c(instruction) - 1 : REGISTER_LIMIT);
    case OP_TFORCALL: return registers(a + 4, REGISTER_LIMIT);
    case OP_FORPREP:
    case OP_FORLOOP: return registers(a + 3, 1);
    default:
        return registers(a, opcode <= OP_GETUPVAL || (opcode >= OP_GETTABUP && opcode <= OP_GETFIELD) ||
                                opcode == OP_NEWTABLE || opcode == OP_CLOSURE ||
                                is_binary_arithmetic(opcode) || (opcode >= OP_UNM && opcode <= OP_LEN));
    }
}

/* How many registers it reads from A on. */
static int read_from_a(const vm_instruction *at)
{
    if (takes_open_list(*at))
        return REGISTER_LIMIT;
    vm_opcode opcode = opcode_of(*at);
    switch (opcode) {
    case OP_CONCAT:
    case OP_CALL:
    case OP_TAILCALL: return field_b(*at);
    case OP_RETURN: return field_b(*at) - 1;
    case OP_SETLIST: return field_b(*at) + 1;
    case OP_FORPREP:
    case OP_FORLOOP: return 3;
    case OP_TFORPREP:
    case OP_TFORCALL: return 4;
    case OP_TFORLOOP: return 4 + field_c(at[-1]);
    default:
        return (opcode >= OP_SETTABLE && opcode <= OP_SETFIELD) || (opcode >= OP_EQ && opcode <= OP_TEST) ||
               opcode == OP_SETUPVAL || opcode == OP_TBC || opcode == OP_RETURN1;
    }
}

static bool reads_b(vm_opcode opcode)
{
    return opcode == OP_MOVE || (opcode >= OP_GETTABLE && opcode <= OP_GETFIELD) || opcode == OP_SETTABLE ||
           opcode == OP_SELF || is_binary_arithmetic(opcode) || (opcode >= OP_UNM && opcode <= OP_LEN) ||
           (opcode >= OP_EQ && opcode <= OP_LE) || opcode == OP_TESTSET;
}

static bool reads_c(vm_instruction instruction)
{
    vm_opcode opcode = opcode_of(instruction);
    bool may_be_constant = (opcode >= OP_SETTABUP && opcode <= OP_SETFIELD) || opcode == OP_SELF;
    return may_be_constant ? !field_k(instruction)
                           : opcode == OP_GETTABLE || (opcode >= OP_ADD && opcode <= OP_SHR);
}

void describe_instruction(const vm_proto *proto, scopes *known, int pc, graft_effect *effect)
{
    const vm_instruction *at = &proto->code[pc];
    describe_jumps(*at, at + 1, pc, effect);
    effect->flags |= GRAFT_WANTS_LIVE;
    effect->writes[0] = written_by(*at);
    effect->reads[0] = registers(field_a(*at), read_from_a(at));
    effect->reads[1] = registers(field_b(*at), reads_b(opcode_of(*at)));
    effect->reads[2] = registers(field_c(*at), reads_c(*at));
    effect->reads[3] = registers(0, !known                            ? REGISTER_LIMIT
                                    : opcode_of(*at) == OP_VARARGPREP ? field_a(*at)
                                                                      : 0);
    if (!known)
        return;
    register_set *live = &known->always_live;
    *live = (register_set){{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};
    remove_from(live, known->named[pc]);
    if (known->captured)
        merge(live, &known->captured[pc]);
    if (opcode_of(*at) == OP_CLOSURE)
        apply_captures(proto, *at, live);
    effect->also_live = live->words;
}
