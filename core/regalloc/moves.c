/* Orders moves that are to happen at once: a location is written when nothing more is to be read from it, and
 * a cycle is opened by setting one value aside. */
#include "core/regalloc/allocator.h"

typedef struct location_state {
    uint32_t readers;
    uint32_t writer; /* the index of its move plus 1, until that is done */
} location_state;

struct move_sorter {
    allocator *a;
    uint32_t slot_count;
    location_state *locations; /* registers, slots, then one for all others. All zero between uses */
    const pending_move *moves;
    move_list *sorted;
};

move_sorter *move_sorter_new(allocator *a, uint32_t slot_count)
{
    move_sorter *sorter = ARENA_NEW(a->arena, move_sorter, 1);
    *sorter = (move_sorter){.a = a, .slot_count = slot_count};
    sorter->locations = ARENA_NEW(a->arena, location_state, REGISTER_COUNT + slot_count + 1);
    return sorter;
}

static location_state *state_of(const move_sorter *sorter, machine_location location)
{
    if (location.kind == LOCATION_REGISTER)
        return &sorter->locations[location.index];
    bool is_slot = location.kind == LOCATION_STACK && location.index < sorter->slot_count;
    return &sorter->locations[REGISTER_COUNT + (is_slot ? location.index : sorter->slot_count)];
}

static bool same_location(machine_location x, machine_location y)
{
    return x.kind == y.kind && x.index == y.index;
}

/* Does the move into a location that is free, then those that this frees. */
static void drain(move_sorter *sorter, location_state *state)
{
    while (state->writer && !state->readers) {
        pending_move move = sorter->moves[state->writer - 1];
        state->writer = 0;
        ARENA_PUSH(sorter->a->arena, *sorter->sorted, move);
        state = state_of(sorter, move.move.from);
        state->readers--;
    }
}

static void open_cycle(move_sorter *sorter, machine_move move, register_set spare)
{
    allocator *a = sorter->a;
    spare &= a->allowed[move.type];
    machine_location aside = spare ? register_location(first_register(spare)) : stack_location(0);
    ARENA_PUSH(a->arena, *sorter->sorted, (pending_move){{aside, move.from, move.type}, false});
    state_of(sorter, move.to)->writer = 0;
    state_of(sorter, move.from)->readers--;
    drain(sorter, state_of(sorter, move.from));
    move.from = aside;
    ARENA_PUSH(a->arena, *sorter->sorted, (pending_move){move, false});
}

void sort_moves(move_sorter *sorter, const pending_move *moves, uint32_t count, register_set spare,
                move_list *sorted)
{
    sorter->moves = moves;
    sorter->sorted = sorted;
    for (uint32_t i = 0; i < count; i++) {
        const machine_move *move = &moves[i].move;
        if (move->to.kind == LOCATION_REGISTER)
            spare &= ~register_bit(move->to.index);
        if (move->from.kind == LOCATION_REGISTER)
            spare &= ~register_bit(move->from.index);
        if (same_location(move->to, move->from))
            continue;
        state_of(sorter, move->to)->writer = i + 1;
        state_of(sorter, move->from)->readers++;
    }
    for (uint32_t i = 0; i < count; i++)
        drain(sorter, state_of(sorter, moves[i].move.to));
    for (uint32_t i = 0; i < count; i++)
        if (state_of(sorter, moves[i].move.to)->writer == i + 1)
            open_cycle(sorter, moves[i].move, spare);
}
