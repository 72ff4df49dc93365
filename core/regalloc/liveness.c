/* Finds live ranges, uses and register pressure in one backward pass. Between two blocks it looks only at the
 * values that are live in one and not in the other. */
#include "core/regalloc/allocator.h"

/* A use that takes a slot as well as a register, or that only passes a value on, matters less. */
#define ANY_WEIGHT 0.6f
#define JUMP_WEIGHT 0.3f

typedef struct liveness {
    allocator *a;
    float frequency;
    bool is_cold;
    uint32_t pressure[CLASS_COUNT];
    ARENA_ARRAY(machine_value) kept; /* those that a snapshot of this block uses last */
} liveness;

/* Makes a value live up to `to`. Returns whether it was dead from there on. */
static inline bool open_range(allocator *a, value_state *state, uint32_t to)
{
    if (state->is_live)
        return false;
    state->is_live = true;
    ARENA_PUSH(a->arena, a->ranges, (live_range){0, to, state->first_range});
    state->range = state->first_range = a->ranges.count - 1;
    return true;
}

static inline void close_range(liveness *l, machine_value value, uint32_t from)
{
    allocator *a = l->a;
    value_state *state = &a->values[value];
    live_range *range = &a->ranges.items[state->first_range];
    range->from = from;
    if (a->call_weights)
        state->call_weight += (float)(a->call_weights[range->to - 1] - a->call_weights[from]);
    l->pressure[class_of_type(a->infos[value].type)] -= state->wants_register;
    state->is_live = state->wants_register = false;
}

static inline void count_pressure(liveness *l, machine_value value)
{
    value_state *state = &l->a->values[value];
    l->pressure[class_of_type(l->a->infos[value].type)] += !state->wants_register;
    state->wants_register = true;
}

static inline void define(liveness *l, machine_operand *operand, uint32_t position)
{
    value_state *state = &l->a->values[operand->value];
    state->defined_at = position;
    state->frequency = l->frequency;
    operand->is_last = !state->is_live;
    if (state->is_live)
        close_range(l, operand->value, position);
}

static inline void note_use(liveness *l, const machine_instruction *instruction, machine_operand *operand,
                            uint32_t position)
{
    allocator *a = l->a;
    machine_value value = operand->value;
    value_state *state = &a->values[value];
    bool computed = is_computed(a, value);
    if (computed)
        operand->is_last = open_range(a, state, position + 1);
    float weight = l->frequency;
    if (operand->role == ROLE_KEEP) {
        if (instruction->opcode != MACHINE_JUMP && operand->is_last)
            ARENA_PUSH(a->arena, l->kept, value);
        if (instruction->opcode != MACHINE_JUMP || !computed)
            return;
        weight *= JUMP_WEIGHT;
    } else if (operand->reg != NO_REGISTER) {
        if (!computed)
            return;
        if (!l->is_cold && operand->is_last)
            state->hint = operand->reg;
    } else if (operand->role == ROLE_USE_ANY && computed) {
        weight *= ANY_WEIGHT;
    }
    if (computed)
        count_pressure(l, value);
    ARENA_PUSH(a->arena, a->uses, (live_use){position, state->use, weight});
    state->use = a->uses.count - 1;
}

static void scan_backwards(liveness *l, block_state *block, machine_instruction *instruction,
                           uint32_t position)
{
    allocator *a = l->a;
    machine_operand *operands = instruction->operands;
    uint32_t early[CLASS_COUNT] = {0};
    register_set fixed = 0;
    unsigned traits = instruction->flags & MACHINE_CALLS ? HAS_FIXED : 0;
    for (uint32_t i = instruction->operand_count; i-- > 0;) {
        machine_operand *operand = &operands[i];
        if (!operand->value)
            continue;
        if (operand->reg != NO_REGISTER)
            fixed |= register_bit(operand->reg);
        if (machine_is_def(operand)) {
            define(l, operand, position + 1);
            early[class_of_type(a->infos[operand->value].type)] += operand->role == ROLE_DEF_EARLY;
            traits |= (operand->role > ROLE_DEF) * HAS_EARLY | operand->is_last * HAS_LATE;
        } else {
            note_use(l, instruction, operand, position);
            traits |= (operand->role == ROLE_KEEP) * HAS_LATE;
        }
    }
    a->traits[position] = (uint8_t)(traits | (fixed != 0) * HAS_FIXED);
    if (instruction->operand_count > 1 && machine_is_def(&operands[0]) && operands[1].is_last &&
        !machine_is_def(&operands[1]))
        a->values[operands[1].value].heir = operands[0].value;
    if (instruction->opcode >= MACHINE_FIRST_TARGET_OPCODE && !(instruction->flags & MACHINE_CALLS))
        block->fixed |= fixed;
    for (unsigned class = 0; class < CLASS_COUNT; class ++)
        if (l->pressure[class] + early[class] > block->pressure[class])
            block->pressure[class] = l->pressure[class] + early[class];
}

/* Steps from the start of the block after this one to this one's end. */
static void cross_boundary(liveness *l, ir_block_id id)
{
    allocator *a = l->a;
    const value_set *after = &a->blocks[a->blocks[id].next].live_in;
    uint32_t end = a->function->blocks[id].end;
    gather_live_out(a, id);
    for (uint32_t i = 0; i < after->count; i++) {
        const set_word *word = &after->words[i];
        for (uint64_t bits = word->bits & ~a->gathered[word->index]; bits; bits &= bits - 1)
            close_range(l, lowest_member(a, word->index, bits), end);
        a->gathered[word->index] &= ~word->bits;
    }
    for (uint32_t i = 0; i < a->touched_count; i++) {
        for (uint64_t *bits = &a->gathered[a->touched[i]]; *bits; *bits &= *bits - 1) {
            machine_value value = lowest_member(a, a->touched[i], *bits);
            open_range(a, &a->values[value], end);
            count_pressure(l, value);
        }
    }
}

static void scan_block(liveness *l, ir_block_id id)
{
    allocator *a = l->a;
    const machine_block *block = &a->function->blocks[id];
    l->frequency = a->blocks[id].frequency;
    l->is_cold = block->is_cold;
    cross_boundary(l, id);
    for (uint32_t i = block->end; i-- > block->first;)
        scan_backwards(l, &a->blocks[id], &a->function->instructions[i], i);
    for (uint32_t i = 0; i < block->parameter_count; i++)
        define(l, &block->parameters[i], block->first);
    /* A value from another block may hold its register through a whole loop. */
    for (; l->kept.count; l->kept.count--)
        if (a->values[l->kept.items[l->kept.count - 1]].is_live)
            count_pressure(l, l->kept.items[l->kept.count - 1]);
}

void find_liveness(allocator *a)
{
    const machine_function *function = a->function;
    ARENA_RESERVE(a->arena, a->ranges, function->instruction_count * 3 / 2 + 16);
    ARENA_RESERVE(a->arena, a->uses, function->instruction_count * 3 / 2 + 16);
    ARENA_PUSH(a->arena, a->ranges, (live_range){NEVER, NEVER, 0});
    ARENA_PUSH(a->arena, a->uses, (live_use){NEVER, 0, 0});
    a->traits = ARENA_NEW(a->arena, uint8_t, function->instruction_count + 1);
    if (function->has_calls)
        a->call_weights = ARENA_NEW(a->arena, double, function->instruction_count + 1);
    find_live_ins(a);
    liveness l = {.a = a};
    for (uint32_t i = function->block_count; i-- > 0;)
        scan_block(&l, function->order[i]);
}
