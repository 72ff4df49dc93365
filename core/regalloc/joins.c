/* Carries the registers from block to block. A block starts as its most frequent predecessor ends; a jump
 * from any other moves values to match. */
#include "core/regalloc/allocator.h"

static register_state save_registers(allocator *a)
{
    register_state state = {a->occupied, a->clean, NULL};
    machine_value *next = state.values =
        arena_allocate(a->arena, (size_t)__builtin_popcountll(a->occupied) * sizeof *next);
    EACH_REGISTER(a->occupied, reg)
    {
        *next++ = a->holds[reg];
    }
    return state;
}

static void restore_registers(allocator *a, const register_state *state)
{
    EACH_REGISTER(a->occupied, reg)
    {
        a->values[a->holds[reg]].reg = NO_REGISTER;
    }
    const machine_value *next = state->values;
    EACH_REGISTER(state->occupied, reg)
    {
        a->holds[reg] = *next;
        a->values[*next++].reg = (uint8_t)reg;
    }
    a->occupied = state->occupied;
    a->clean = state->clean;
}

static bool is_live(allocator *a, machine_value value)
{
    value_state *state = &a->values[value];
    if (!is_computed(a, value))
        return state->defined_at > a->position;
    while (a->ranges.items[state->range].to <= a->position)
        state->range = a->ranges.items[state->range].next;
    return a->ranges.items[state->range].from <= a->position;
}

static void drop_dead_values(allocator *a, bool is_cold)
{
    EACH_REGISTER(a->occupied, reg)
    {
        /* A cold block keeps a loop's constants, as it may lead back into the loop. */
        if (!is_live(a, a->holds[reg]) && !(is_cold && !is_computed(a, a->holds[reg])))
            vacate(a, (unsigned)reg);
    }
}

/* A value counts as stored only if no path that has been scanned would have to store it. */
static void merge_clean(allocator *a, const register_state *other)
{
    const machine_value *next = other->values;
    EACH_REGISTER(other->occupied, reg)
    {
        unsigned here = a->values[*next++].reg;
        if (here != NO_REGISTER && !(other->clean & register_bit(reg)))
            a->clean &= ~register_bit(here);
    }
}

static bool share_a_web(const allocator *a, const machine_operand *parameter, const machine_operand *argument)
{
    return a->values[parameter->value].web &&
           a->values[parameter->value].web == a->values[argument->value].web;
}

static void place_parameter(allocator *a, machine_operand *parameter, unsigned reg)
{
    parameter->reg = (uint8_t)reg;
    a->written |= register_bit(reg);
    occupy(a, reg, parameter->value, false);
    lead_web(a, parameter->value, reg);
}

static void place_parameters(allocator *a, const machine_block *block, const machine_instruction *jump)
{
    for (unsigned pass = 0; pass < 3; pass++) {
        for (uint32_t i = 0; i < block->parameter_count; i++) {
            machine_operand *parameter = &block->parameters[i];
            if (parameter->is_last || parameter->reg != NO_REGISTER)
                continue;
            const machine_operand *argument = &jump->operands[i];
            const value_state *state = &a->values[parameter->value];
            const web *web = &a->webs.items[state->web];
            register_set free = a->allowed[a->infos[parameter->value].type] & ~a->occupied;
            bool is_stored = argument->reg == NO_REGISTER && share_a_web(a, parameter, argument);
            unsigned wanted = pass ? argument->reg : web->fixed_until > a->position ? web->reg : NO_REGISTER;
            if (is_stored)
                continue;
            if (pass < 2 && wanted != NO_REGISTER && free & register_bit(wanted))
                place_parameter(a, parameter, wanted);
            else if (pass == 2 && free)
                place_parameter(a, parameter, choose_register(a, parameter->value, ~free, 0));
        }
    }
}

static void enter_loop_context(allocator *a, ir_block_id id)
{
    ir_block_id header = ir_block_at(a->function->ir, id)->loop;
    a->loop_start = header ? a->function->blocks[header].first : 0;
    a->loop_end = header ? a->blocks[header].loop_end : NEVER;
    a->reserved = header ? a->blocks[header].reserved : 0;
}

void enter_block(allocator *a, ir_block_id id)
{
    const machine_function *function = a->function;
    const ir_block *source = ir_block_at(function->ir, id);
    const machine_block *block = &function->blocks[id];
    a->position = block->first;
    a->block_end = block->end;
    a->frequency = a->blocks[id].frequency;
    enter_loop_context(a, id);
    if (id == IR_ENTRY)
        return;

    const ir_block_id *predecessors = ir_list_items(function->ir, source->predecessors);
    uint32_t count = ir_list_count(function->ir, source->predecessors);
    ir_block_id main = 0;
    for (uint32_t i = 0; i < count; i++)
        if (a->blocks[predecessors[i]].exit.values &&
            (!main || a->blocks[predecessors[i]].frequency > a->blocks[main].frequency))
            main = predecessors[i];
    if (function->blocks[main].end != block->first)
        restore_registers(a, &a->blocks[main].exit);
    drop_dead_values(a, block->is_cold);
    const machine_instruction *jump = &function->instructions[function->blocks[main].end - 1];
    if (jump->opcode != MACHINE_JUMP)
        return;

    for (uint32_t i = 0; a->occupied & a->clean && i < count; i++)
        if (predecessors[i] != main && a->blocks[predecessors[i]].exit.values)
            merge_clean(a, &a->blocks[predecessors[i]].exit);
    if (source->loop == id)
        plan_loop(a, id, jump);
    else
        place_parameters(a, block, jump);
    for (uint32_t i = 0; i < block->parameter_count; i++) {
        value_state *state = &a->values[block->parameters[i].value];
        if (block->parameters[i].reg == NO_REGISTER && !block->parameters[i].is_last)
            state->needs_slot = state->is_in_slot = true;
    }
    a->blocks[id].entry = save_registers(a);
}

void leave_block(allocator *a, ir_block_id id)
{
    a->blocks[id].exit = save_registers(a);
}

void connect_jump(allocator *a, ir_block_id id)
{
    const machine_function *function = a->function;
    const machine_instruction *jump = &function->instructions[function->blocks[id].end - 1];
    ir_block_id to = ir_at(function->ir, jump->origin)->b;
    const machine_block *next = &function->blocks[to];
    const register_state *entry = &a->blocks[to].entry;
    a->frequency = a->blocks[id].frequency;
    restore_registers(a, &a->blocks[id].exit);

    register_set parameters = 0, unstored = a->occupied & ~a->clean;
    for (uint32_t i = 0; i < next->parameter_count; i++) {
        const machine_operand *parameter = &next->parameters[i], *argument = &jump->operands[i];
        if (parameter->is_last)
            continue;
        machine_location from =
            argument->reg != NO_REGISTER ? register_location(argument->reg) : home_of(a, argument->value);
        machine_location place = stack_location(parameter->value);
        if (parameter->reg != NO_REGISTER) {
            place = register_location(parameter->reg);
            parameters |= register_bit(parameter->reg);
        } else if (share_a_web(a, parameter, argument)) {
            if (argument->reg != NO_REGISTER && !argument->is_stored)
                push_spill(a, argument->value, argument->reg);
            continue;
        }
        if (place.kind != from.kind || place.index != from.index)
            ARENA_PUSH(a->arena, a->moves, move_of(a, parameter->value, place, from));
    }
    const machine_value *values = entry->values;
    EACH_REGISTER(entry->occupied, reg)
    {
        machine_value value = *values++;
        unsigned here = a->values[value].reg;
        if (parameters & register_bit(reg))
            continue;
        if (here != NO_REGISTER && !(entry->clean & register_bit(reg)))
            unstored &= ~register_bit(here);
        if (here != reg)
            ARENA_PUSH(a->arena, a->moves, move_of(a, value, register_location(reg), location_of(a, value)));
    }
    EACH_REGISTER(unstored, reg)
    {
        push_spill(a, a->holds[reg], (unsigned)reg);
    }
}
