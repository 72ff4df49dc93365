/* Finds the values that are live into each block, by passing sets backwards until none grows, which suits
 * irreducible graphs too. Only values that leave their block are numbered, in the order of their definitions,
 * and a set keeps only its words that are not 0: so the work follows the answer, not the size of the
 * function. */
#include "core/regalloc/allocator.h"

typedef struct flow_block {
    uint32_t first_use, end_use;               /* in flow.uses */
    uint32_t first_definition, end_definition; /* in flow.definitions; then, as numbers of shared values */
    bool is_settled;
} flow_block;

typedef struct flow_value {
    ir_block_id defined_in, used_in; /* the latest other block */
    uint32_t number;
} flow_value;

typedef struct flow {
    allocator *a;
    flow_block *blocks;
    flow_value *values;
    ARENA_ARRAY(machine_value) uses; /* of values from other blocks */
    machine_value *definitions;
    uint32_t definition_count;
} flow;

static inline void note_definition(flow *f, machine_value value, ir_block_id id)
{
    if (f->values[value].defined_in)
        arena_fail(f->a->arena, GRAFT_ERROR_INTERNAL, "selection defined value %u twice", value);
    f->values[value].defined_in = id;
    f->definitions[f->definition_count++] = value;
}

static void survey_block(flow *f, ir_block_id id)
{
    allocator *a = f->a;
    const machine_block *block = &a->function->blocks[id];
    f->blocks[id].first_use = f->uses.count;
    f->blocks[id].first_definition = f->definition_count;
    for (uint32_t i = 0; i < block->parameter_count; i++)
        note_definition(f, block->parameters[i].value, id);
    for (uint32_t i = block->first; i < block->end; i++) {
        const machine_instruction *instruction = &a->function->instructions[i];
        if (a->call_weights)
            a->call_weights[i + 1] =
                a->call_weights[i] + (instruction->flags & MACHINE_CALLS ? a->blocks[id].frequency : 0);
        EACH_OPERAND(instruction, operand)
        {
            flow_value *value = &f->values[operand->value];
            if (machine_is_def(operand)) {
                note_definition(f, operand->value, id);
            } else if (value->defined_in != id && value->used_in != id && is_computed(a, operand->value)) {
                if (!value->defined_in)
                    arena_fail(a->arena, GRAFT_ERROR_INTERNAL, "selection left value %u undefined",
                               operand->value);
                value->used_in = id;
                ARENA_PUSH(a->arena, f->uses, operand->value);
            }
        }
    }
    f->blocks[id].end_use = f->uses.count;
    f->blocks[id].end_definition = f->definition_count;
}

static uint32_t number_shared_values(flow *f)
{
    const machine_function *function = f->a->function;
    uint32_t count = 0;
    for (uint32_t i = 0; i < function->block_count; i++) {
        flow_block *block = &f->blocks[function->order[i]];
        uint32_t next = block->first_definition;
        for (block->first_definition = count; next < block->end_definition; next++) {
            machine_value value = f->definitions[next];
            if (f->values[value].used_in) {
                f->values[value].number = count;
                f->definitions[count++] = value;
            }
        }
        block->end_definition = count;
    }
    f->a->shared = f->definitions;
    return count;
}

static inline void add_bits(allocator *a, uint32_t index, uint64_t bits)
{
    if (!a->gathered[index])
        a->touched[a->touched_count++] = index;
    a->gathered[index] |= bits;
}

void gather_live_out(allocator *a, ir_block_id id)
{
    const ir_function *ir = a->function->ir;
    a->touched_count = 0;
    for (uint32_t i = ir_successor_count(ir, id); i-- > 0;) {
        const value_set *live = &a->blocks[ir_successor(ir, id, i)].live_in;
        arena_spend(a->arena, 4 * (uint64_t)live->count);
        for (uint32_t j = 0; j < live->count; j++)
            add_bits(a, live->words[j].index, live->words[j].bits);
    }
}

/* Returns whether the block's set has grown. */
static bool update_block(flow *f, ir_block_id id)
{
    allocator *a = f->a;
    flow_block *block = &f->blocks[id];
    gather_live_out(a, id);
    for (uint32_t i = block->first_use; i < block->end_use; i++) {
        uint32_t number = f->values[f->uses.items[i]].number;
        add_bits(a, number / 64, (uint64_t)1 << number % 64);
    }
    for (uint32_t number = block->first_definition; number < block->end_definition; number++)
        a->gathered[number / 64] &= ~((uint64_t)1 << number % 64);

    value_set *live = &a->blocks[id].live_in;
    uint32_t count = 0, unchanged = 0;
    for (uint32_t i = 0; i < a->touched_count; i++)
        count += a->gathered[a->touched[i]] != 0;
    for (uint32_t i = 0; i < live->count; i++)
        unchanged += a->gathered[live->words[i].index] == live->words[i].bits;
    if (count > live->count)
        live->words = arena_allocate(a->arena, count * sizeof(set_word));
    live->count = 0;
    for (uint32_t i = 0; i < a->touched_count; i++) {
        uint32_t index = a->touched[i];
        if (a->gathered[index])
            live->words[live->count++] = (set_word){a->gathered[index], index};
        a->gathered[index] = 0;
    }
    return unchanged != count;
}

void find_live_ins(allocator *a)
{
    const machine_function *function = a->function;
    const ir_function *ir = function->ir;
    flow f = {
        .a = a,
        .blocks = ARENA_NEW(a->arena, flow_block, ir->blocks.count),
        .values = ARENA_NEW(a->arena, flow_value, function->values.count),
        .definitions = arena_allocate(a->arena, function->values.count * sizeof(machine_value)),
    };
    ARENA_RESERVE(a->arena, f.uses, function->instruction_count);
    for (uint32_t i = 0; i < function->block_count; i++)
        survey_block(&f, function->order[i]);
    uint32_t words = number_shared_values(&f) / 64 + 1;
    a->gathered = ARENA_NEW(a->arena, uint64_t, words);
    a->touched = arena_allocate(a->arena, words * sizeof *a->touched);

    for (bool is_settled = false; !is_settled;) {
        is_settled = true;
        arena_spend(a->arena, ir->order.count);
        for (uint32_t i = ir->order.count; i-- > 0;) {
            ir_block_id id = ir->order.items[i];
            if (f.blocks[id].is_settled)
                continue;
            f.blocks[id].is_settled = true;
            if (!update_block(&f, id))
                continue;
            const ir_block *block = ir_block_at(ir, id);
            for (uint32_t j = 0; j < ir_list_count(ir, block->predecessors); j++)
                f.blocks[ir_list_items(ir, block->predecessors)[j]].is_settled = false;
            is_settled &= !block->is_cycle_target;
        }
    }
}
