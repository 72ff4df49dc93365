/* Finds where each value is live. Each value is followed up from its uses to its definition, which suits
 * irreducible graphs too and takes time in proportion to the answer. One backward pass then does the rest. */
#include "core/regalloc/allocator.h"

/* A use that takes a slot as well as a register, or that only passes a value on, matters less. */
#define ANY_WEIGHT 0.6f
#define JUMP_WEIGHT 0.3f

typedef struct liveness_entry {
    ir_block_id defined_in;
    uint32_t used_in;       /* a list of the other blocks that use it */
    ir_block_id live_in;    /* the current block, while it is live there */
    ir_block_id counted_in; /* likewise, while it wants a register */
} liveness_entry;

typedef struct liveness {
    allocator *a;
    liveness_entry *entries;
    ARENA_ARRAY(machine_value) globals;
    ir_block_id block;
    uint32_t first;
    uint32_t pressure[CLASS_COUNT];
} liveness;

static void note_blocks_of_uses(liveness *l, ir_block_id id)
{
    allocator *a = l->a;
    const machine_block *block = &a->function->blocks[id];
    for (uint32_t i = 0; i < block->parameter_count; i++)
        l->entries[block->parameters[i].value].defined_in = id;
    for (uint32_t i = block->first; i < block->end; i++) {
        const machine_instruction *instruction = &a->function->instructions[i];
        if (a->call_weights)
            a->call_weights[i + 1] =
                a->call_weights[i] + (instruction->flags & MACHINE_CALLS ? a->blocks[id].frequency : 0);
        for (uint32_t j = 0; j < instruction->operand_count; j++) {
            const machine_operand *operand = &instruction->operands[j];
            liveness_entry *entry = &l->entries[operand->value];
            if (machine_is_def(operand)) {
                entry->defined_in = id;
            } else if (entry->defined_in != id && operand->value && is_computed(a, operand->value) &&
                       a->links.items[entry->used_in].item != id) {
                if (!entry->defined_in)
                    arena_fail(a->arena, GRAFT_ERROR_INTERNAL, "selection left value %u undefined",
                               operand->value);
                if (!entry->used_in)
                    ARENA_PUSH(a->arena, l->globals, operand->value);
                entry->used_in = push_link(a, id, entry->used_in);
            }
        }
    }
}

static void find_live_ins(liveness *l)
{
    allocator *a = l->a;
    const ir_function *ir = a->function->ir;
    ir_block_id *stack = ARENA_NEW(a->arena, ir_block_id, ir->blocks.count);
    machine_value *visited = ARENA_NEW(a->arena, machine_value, ir->blocks.count);
    for (uint32_t i = 0; i < l->globals.count; i++) {
        machine_value value = l->globals.items[i];
        uint32_t depth = 0;
        visited[l->entries[value].defined_in] = value;
        EACH_LINK(a, l->entries[value].used_in, link)
        {
            stack[depth++] = a->links.items[link].item;
            visited[a->links.items[link].item] = value;
        }
        while (depth) {
            ir_block_id id = stack[--depth];
            a->blocks[id].live_in = push_link(a, value, a->blocks[id].live_in);
            ir_list predecessors = ir_block_at(ir, id)->predecessors;
            for (uint32_t j = ir_list_count(ir, predecessors); j-- > 0;) {
                ir_block_id from = ir_list_items(ir, predecessors)[j];
                if (visited[from] != value) {
                    visited[from] = value;
                    stack[depth++] = from;
                }
            }
        }
    }
}

/* Makes a value live from the block's start up to `to`. Returns whether it was dead from there on. */
static inline bool make_live(liveness *l, machine_value value, uint32_t to)
{
    if (l->entries[value].live_in == l->block)
        return false;
    allocator *a = l->a;
    value_state *state = &a->values[value];
    l->entries[value].live_in = l->block;
    if (a->ranges.items[state->first_range].from == to) {
        a->ranges.items[state->first_range].from = l->first;
    } else {
        ARENA_PUSH(a->arena, a->ranges, (live_range){l->first, to, state->first_range});
        state->range = state->first_range = a->ranges.count - 1;
    }
    return true;
}

static inline void count_pressure(liveness *l, machine_value value)
{
    if (l->entries[value].counted_in != l->block)
        l->pressure[class_of_type(l->a->infos[value].type)]++;
    l->entries[value].counted_in = l->block;
}

static inline void define(liveness *l, machine_operand *operand, uint32_t position)
{
    allocator *a = l->a;
    liveness_entry *entry = &l->entries[operand->value];
    value_state *state = &a->values[operand->value];
    state->defined_at = position;
    state->frequency = a->blocks[l->block].frequency;
    operand->is_last = entry->live_in != l->block;
    if (!operand->is_last)
        a->ranges.items[state->first_range].from = position;
    if (entry->counted_in == l->block)
        l->pressure[class_of_type(a->infos[operand->value].type)]--;
}

static inline void note_use(liveness *l, const machine_instruction *instruction, machine_operand *operand,
                            uint32_t position)
{
    allocator *a = l->a;
    machine_value value = operand->value;
    value_state *state = &a->values[value];
    bool computed = is_computed(a, value);
    if (computed)
        operand->is_last = make_live(l, value, position + 1);
    float weight = a->blocks[l->block].frequency;
    if (operand->role == ROLE_KEEP) {
        if (instruction->opcode != MACHINE_JUMP || !computed)
            return;
        weight *= JUMP_WEIGHT;
    } else if (operand->reg != NO_REGISTER) {
        if (!computed)
            return;
        if (!a->function->blocks[l->block].is_cold && operand->is_last)
            state->hint = operand->reg;
    } else if (operand->role == ROLE_USE_ANY && computed) {
        weight *= ANY_WEIGHT;
    }
    if (computed)
        count_pressure(l, value);
    ARENA_PUSH(a->arena, a->uses, (live_use){position, state->use, weight});
    state->use = a->uses.count - 1;
}

static void scan_backwards(liveness *l, machine_instruction *instruction, uint32_t position)
{
    allocator *a = l->a;
    block_state *block = &a->blocks[l->block];
    machine_operand *operands = instruction->operands;
    uint32_t early[CLASS_COUNT] = {0};
    register_set fixed = 0;
    for (uint32_t i = instruction->operand_count; i-- > 0;) {
        machine_operand *operand = &operands[i];
        if (!operand->value)
            continue;
        if (operand->reg != NO_REGISTER)
            fixed |= register_bit(operand->reg);
        if (machine_is_def(operand)) {
            define(l, operand, position + 1);
            early[class_of_type(a->infos[operand->value].type)] += operand->role == ROLE_DEF_EARLY;
        } else {
            note_use(l, instruction, operand, position);
        }
    }
    if (instruction->operand_count > 1 && machine_is_def(&operands[0]) && operands[1].is_last &&
        !machine_is_def(&operands[1]))
        a->values[operands[1].value].heir = operands[0].value;
    if (instruction->opcode >= MACHINE_FIRST_TARGET_OPCODE && !(instruction->flags & MACHINE_CALLS))
        block->fixed |= fixed;
    for (unsigned class = 0; class < CLASS_COUNT; class ++)
        if (l->pressure[class] + early[class] > block->pressure[class])
            block->pressure[class] = l->pressure[class] + early[class];
}

static void scan_block(liveness *l, ir_block_id id, ir_block_id *seen_from)
{
    allocator *a = l->a;
    const ir_function *ir = a->function->ir;
    const machine_block *block = &a->function->blocks[id];
    l->block = id;
    l->first = block->first;
    memset(l->pressure, 0, sizeof l->pressure);
    for (uint32_t i = ir_successor_count(ir, id); i-- > 0;) {
        ir_block_id next = ir_successor(ir, id, i);
        if (seen_from[next] == id)
            continue;
        seen_from[next] = id;
        EACH_LINK(a, a->blocks[next].live_in, link)
        {
            if (make_live(l, a->links.items[link].item, block->end))
                count_pressure(l, a->links.items[link].item);
        }
    }
    for (uint32_t i = block->end; i-- > block->first;)
        scan_backwards(l, &a->function->instructions[i], i);
    for (uint32_t i = 0; i < block->parameter_count; i++)
        define(l, &block->parameters[i], block->first);
}

static void weigh_calls(allocator *a)
{
    for (machine_value value = 1; value < a->function->values.count; value++) {
        value_state *state = &a->values[value];
        for (uint32_t i = state->first_range; i; i = a->ranges.items[i].next) {
            const live_range *range = &a->ranges.items[i];
            state->call_weight += (float)(a->call_weights[range->to - 1] - a->call_weights[range->from]);
        }
    }
}

void find_liveness(allocator *a)
{
    const machine_function *function = a->function;
    liveness l = {.a = a, .entries = ARENA_NEW(a->arena, liveness_entry, function->values.count)};
    ARENA_RESERVE(a->arena, a->ranges, function->instruction_count + 16);
    ARENA_RESERVE(a->arena, a->uses, function->instruction_count * 3 / 2 + 16);
    ARENA_RESERVE(a->arena, a->links, function->block_count * 12 + 16);
    ARENA_PUSH(a->arena, a->ranges, (live_range){NEVER, NEVER, 0});
    ARENA_PUSH(a->arena, a->uses, (live_use){NEVER, 0, 0});
    push_link(a, 0, 0);
    if (function->ir->helpers.count)
        a->call_weights = ARENA_NEW(a->arena, double, function->instruction_count + 1);

    for (uint32_t i = 0; i < function->block_count; i++)
        note_blocks_of_uses(&l, function->order[i]);
    find_live_ins(&l);
    ir_block_id *seen_from = ARENA_NEW(a->arena, ir_block_id, function->ir->blocks.count);
    for (uint32_t i = function->block_count; i-- > 0;)
        scan_block(&l, function->order[i], seen_from);
    if (a->call_weights)
        weigh_calls(a);
}
