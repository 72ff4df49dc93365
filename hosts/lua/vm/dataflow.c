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

static void apply_captures(const vm_proto *proto, const instruction *step, register_set *captured)
{
    if (step->opcode == OP_CLOSE) {
        remove_from(captured, step->a);
    } else if (step->opcode == OP_CLOSURE) {
        const vm_proto *child = proto->children[step->index];
        for (int index = 0; index < child->capture_count; index++)
            if (child->captures[index].in_stack)
                add(captured, child->captures[index].index);
    }
}

static void find_captured(const vm_proto *proto, register_set *captured)
{
    for (bool again = true; again;) {
        again = false;
        for (int pc = 0; pc < proto->code_count;) {
            instruction step = decode(proto, pc);
            register_set after = captured[pc];
            apply_captures(proto, &step, &after);
            if (step.next != NOWHERE)
                again |= merge(&captured[step.next], &after) && step.next <= pc;
            if (step.target != NOWHERE)
                again |= merge(&captured[step.target], &after) && step.target <= pc;
            pc += step.length;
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

static void describe_jumps(const instruction *step, int pc, graft_effect *effect)
{
    effect->length = (uint32_t)step->length;
    if (step->target != NOWHERE)
        effect->target[effect->target_count++] = (uint32_t)step->target;
    if (step->next == pc + step->length && step->opcode != OP_JUMP && step->opcode != OP_FOR_IN)
        return;
    effect->flags |= GRAFT_NO_NEXT;
    if (step->next != NOWHERE)
        effect->target[effect->target_count++] = (uint32_t)step->next;
}

static graft_slot_range registers(int first, int count)
{
    return (graft_slot_range){(uint32_t)first, (uint32_t)(count < 0 ? REGISTER_LIMIT : count)};
}

static graft_slot_range written_by(const instruction *step)
{
    switch (step->opcode) {
    case OP_MOVE:
    case OP_GET:
    case OP_NEW_TABLE:
    case OP_ARITHMETIC:
    case OP_NOT:
    case OP_LENGTH:
    case OP_CONCAT:
    case OP_CLOSURE:
    case OP_GET_VARARG: return registers(step->a, 1);
    case OP_NIL: return registers(step->a, step->count);
    case OP_GET_METHOD: return registers(step->a, 2);
    case OP_CALL: return registers(step->a, REGISTER_LIMIT);
    case OP_VARARG: return registers(step->a, step->wanted);
    case OP_ITERATE: return registers(step->a + ITERATION_VARIABLES, REGISTER_LIMIT);
    case OP_FOR_PREPARE:
    case OP_FOR_LOOP: return registers(step->a + FOR_VARIABLE, 1);
    default: return registers(0, 0);
    }
}

/* Apart from its operands. */
static graft_slot_range read_by(const vm_proto *proto, const instruction *step)
{
    switch (step->opcode) {
    case OP_CONCAT: return registers(step->index, step->count);
    case OP_CALL:
    case OP_TAIL_CALL:
    case OP_RETURN: return registers(step->a, step->count);
    case OP_SET_LIST: return registers(step->a, takes_open_list(step) ? OPEN_LIST : step->count + 1);
    case OP_TO_CLOSE: return registers(step->a, 1);
    case OP_FOR_PREPARE:
    case OP_FOR_LOOP: return registers(step->a, GIVEN_STEP + 1);
    case OP_FOR_IN:
    case OP_ITERATE: return registers(step->a, GIVEN_CLOSING + CLOSES_VARIABLES);
    case OP_ITERATED: return registers(step->a, ITERATION_VARIABLES + step->wanted);
    case OP_PLACE_VARARGS: return registers(0, proto->parameter_count);
    default: return registers(0, 0);
    }
}

static graft_slot_range register_of(const operand *source)
{
    return registers(source->index, source->place == IN_REGISTER);
}

void describe_instruction(const vm_proto *proto, scopes *known, int pc, graft_effect *effect)
{
    instruction step = decode(proto, pc);
    describe_jumps(&step, pc, effect);
    effect->flags |= GRAFT_WANTS_LIVE;
    effect->writes[0] = written_by(&step);
    effect->writes[1] = registers(step.index, step.opcode == OP_CONCAT ? REGISTER_LIMIT : 0);
    effect->reads[0] = known ? read_by(proto, &step) : registers(0, REGISTER_LIMIT);
    effect->reads[1] = register_of(&step.left);
    effect->reads[2] = register_of(&step.right);
    effect->reads[3] = register_of(&step.value);
    if (!known)
        return;
    register_set *live = &known->always_live;
    *live = (register_set){{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};
    remove_from(live, known->named[pc]);
    if (known->captured)
        merge(live, &known->captured[pc]);
    if (step.opcode == OP_CLOSURE)
        apply_captures(proto, &step, live);
    effect->also_live = live->words;
}
