/* Runs the allocator's stages, then writes out the moves in their final order. */
#include "core/regalloc/allocator.h"

#define MAX_FREQUENCY 1e9f
#define MIN_FREQUENCY 1e-6f

static void prepare(allocator *a)
{
    const machine_function *function = a->function;
    const ir_function *ir = function->ir;
    register_set lost = function->permanent | (function->has_vectors ? a->target->lost_to_vectors : 0);
    for (unsigned type = 0; type < MACHINE_TYPE_COUNT; type++)
        a->allowed[type] = a->target->registers[type] & ~lost;
    for (machine_value value = 0; value < function->values.count; value++) {
        bool is_permanent = a->infos[value].kind == VALUE_PERMANENT;
        a->values[value] = (value_state){.reg = is_permanent ? (uint8_t)a->infos[value].home : NO_REGISTER,
                                         .hint = NO_REGISTER};
    }
    for (uint32_t i = function->block_count; i-- > 0;) {
        ir_block_id id = function->order[i];
        const ir_block *block = ir_block_at(ir, id);
        block_state *state = &a->blocks[id];
        state->next = i + 1 < function->block_count ? function->order[i + 1] : 0;
        state->frequency =
            block->frequency < MAX_FREQUENCY ? block->frequency + MIN_FREQUENCY : MAX_FREQUENCY;
        for (ir_block_id header = block->loop; header && !a->blocks[header].loop_end;
             header = ir_block_at(ir, header)->outer_loop) {
            arena_spend(a->arena, 2);
            if (function->blocks[header].is_cold == function->blocks[id].is_cold)
                a->blocks[header].loop_end = function->blocks[id].end;
        }
    }
}

static void scan(allocator *a)
{
    const machine_function *function = a->function;
    for (uint32_t i = 0; i < function->block_count; i++) {
        enter_block(a, function->order[i]);
        for (; a->position < a->block_end; a->position++)
            scan_instruction(a, &function->instructions[a->position]);
        leave_block(a, function->order[i]);
    }
    function->instructions[function->instruction_count].first_move = a->moves.count;
}

static bool is_stored_at_definition(const allocator *a, machine_value value)
{
    const value_state *state = &a->values[value];
    return state->needs_slot && (state->is_in_slot || state->frequency <= state->store_weight * 1.01f);
}

static void store_definition(allocator *a, const machine_operand *operand, move_list *out)
{
    if (operand->reg != NO_REGISTER && is_stored_at_definition(a, operand->value)) {
        machine_location slot = stack_location(a->infos[operand->value].home);
        ARENA_PUSH(a->arena, *out, move_of(a, operand->value, slot, register_location(operand->reg)));
    }
}

/* Appends the moves that are needed, with slot numbers in place of values. */
static void name_slots(allocator *a, uint32_t first, uint32_t end, move_list *out)
{
    for (uint32_t i = first; i < end; i++) {
        pending_move pending = a->moves.items[i];
        if (pending.is_spill && is_stored_at_definition(a, pending.move.to.index))
            continue;
        if (pending.move.to.kind == LOCATION_STACK)
            pending.move.to.index = a->infos[pending.move.to.index].home;
        if (pending.move.from.kind == LOCATION_STACK)
            pending.move.from.index = a->infos[pending.move.from.index].home;
        ARENA_PUSH(a->arena, *out, pending);
    }
}

static void place_slot(allocator *a, machine_location *location)
{
    if (location->kind != LOCATION_STACK)
        return;
    if (!location->index && a->slot_offsets[0] == NEVER) {
        a->slot_offsets[0] = (a->function->local_size + 15) & ~15u;
        a->function->local_size = a->slot_offsets[0] + (a->function->has_doubles ? 32 : 16);
    }
    location->index = a->slot_offsets[location->index];
}

/* `jump_moves` gives, by place in the order, where each block's jump has its moves. */
static void write_moves(allocator *a, const uint32_t *jump_moves)
{
    machine_function *function = a->function;
    move_sorter *sorter = move_sorter_new(a, a->slot_count);
    move_list out = {0}, parallel = {0};
    bool has_slots = a->slot_count > 1;
    ARENA_RESERVE(a->arena, out, a->moves.count + 8);
    for (machine_value value = 1; has_slots && value < function->values.count; value++)
        if (is_stored_at_definition(a, value))
            a->traits[a->values[value].defined_at] |= FOLLOWS_STORED_DEF;
    for (uint32_t i = 0; i < function->block_count; i++) {
        const machine_block *block = &function->blocks[function->order[i]];
        machine_instruction *instruction = NULL;
        for (uint32_t position = block->first; position < block->end; position++) {
            const machine_operand *defs = instruction ? instruction->operands : block->parameters;
            uint32_t def_count = instruction ? instruction->operand_count : block->parameter_count;
            instruction = &function->instructions[position];
            uint32_t first = instruction->first_move;
            instruction->first_move = out.count;
            for (uint32_t j = 0; a->traits[position] & FOLLOWS_STORED_DEF && j < def_count; j++)
                if (machine_is_def(&defs[j]))
                    store_definition(a, &defs[j], &out);
            name_slots(a, first, instruction[1].first_move, &out);
        }
        if (jump_moves[i] == jump_moves[i + 1])
            continue;
        parallel.count = 0;
        name_slots(a, jump_moves[i], jump_moves[i + 1], &parallel);
        register_set busy = a->blocks[ir_successor(function->ir, function->order[i], 0)].entry.occupied;
        sort_moves(sorter, parallel.items, parallel.count, ~busy & (~a->target->preserved | a->written),
                   &out);
    }
    function->instructions[function->instruction_count].first_move = out.count;

    a->slot_offsets[0] = NEVER;
    function->moves = arena_allocate(function->arena, out.count * sizeof(machine_move));
    for (uint32_t i = 0; i < out.count; i++) {
        function->moves[i] = out.items[i].move;
        place_slot(a, &function->moves[i].to);
        place_slot(a, &function->moves[i].from);
    }
    for (machine_value value = 1; has_slots && value < function->values.count; value++)
        if (a->values[value].needs_slot)
            function->values.items[value].home = a->slot_offsets[a->infos[value].home];
}

void regalloc_run(machine_function *function)
{
    arena *arena = arena_borrow(function->arena);
    allocator a = {
        .function = function,
        .arena = arena,
        .target = function->target,
        .infos = function->values.items,
        .values = arena_allocate(arena, function->values.count * sizeof(value_state)),
        .blocks = ARENA_NEW(arena, block_state, function->ir->blocks.count),
    };
    a.sorter = move_sorter_new(&a, 0);
    ARENA_RESERVE(arena, a.moves, function->instruction_count / 2 + 16);
    prepare(&a);
    find_liveness(&a);
    form_webs(&a);
    scan(&a);

    uint32_t *jump_moves = ARENA_NEW(arena, uint32_t, function->block_count + 1);
    jump_moves[0] = a.moves.count;
    for (uint32_t i = 0; i < function->block_count; i++) {
        if (function->instructions[function->blocks[function->order[i]].end - 1].opcode == MACHINE_JUMP)
            connect_jump(&a, function->order[i]);
        jump_moves[i + 1] = a.moves.count;
    }
    assign_slots(&a);
    write_moves(&a, jump_moves);
    function->saved = a.written & a.target->preserved;
    function->local_size = (function->local_size + 7) & ~7u;
    function->needs_frame |= function->local_size != 0;
    arena_give_back(arena);
}
