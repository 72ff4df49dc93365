/* Finds values that are never live at once: those that jumps connect become webs, and spilled ones share
 * slots. Both compare live ranges with a bitmap of positions. */
#include "core/regalloc/allocator.h"

/* A spilled value tries only so many slots before it takes a new one. */
enum { SLOT_TRIES = 24 };

enum bitmap_action { BITMAP_TEST, BITMAP_FLIP };

/* Tests whether any position of the value's is set, or flips them all. */
static bool visit_positions(const allocator *a, machine_value value, uint64_t *bitmap,
                            enum bitmap_action action)
{
    for (uint32_t i = a->values[value].first_range; i; i = a->ranges.items[i].next) {
        uint32_t from = a->ranges.items[i].from, last = a->ranges.items[i].to - 1;
        uint64_t mask = UINT64_MAX << from % 64;
        arena_spend(a->arena, 2 + (last - from) / 128);
        for (uint32_t word = from / 64; word <= last / 64; word++, mask = UINT64_MAX) {
            if (word == last / 64)
                mask &= UINT64_MAX >> (63 - last % 64);
            if (action == BITMAP_FLIP)
                bitmap[word] ^= mask;
            else if (bitmap[word] & mask)
                return true;
        }
    }
    return false;
}

static bool visit_members(const allocator *a, uint32_t members, uint64_t *bitmap, enum bitmap_action action)
{
    EACH_LINK(a, members, link)
    {
        if (visit_positions(a, a->links.items[link].item, bitmap, action))
            return true;
    }
    return false;
}

static uint64_t *new_bitmap(allocator *a)
{
    return ARENA_NEW(a->arena, uint64_t, a->function->instruction_count / 64 + 1);
}

/* For each value, a list of those that a jump connects it with: hot jumps first, and back edges before
 * others. */
static uint32_t *find_neighbours(allocator *a)
{
    const machine_function *function = a->function;
    uint32_t *neighbours = NULL;
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t i = function->block_count; i-- > 0;) {
            const machine_block *block = &function->blocks[function->order[i]];
            const machine_instruction *jump = &function->instructions[block->end - 1];
            if (jump->opcode != MACHINE_JUMP || !jump->operand_count)
                continue;
            const machine_block *next = &function->blocks[ir_at(function->ir, jump->origin)->b];
            if ((!block->is_cold && next->first <= block->first) != pass)
                continue;
            if (!neighbours)
                neighbours = ARENA_NEW(a->arena, uint32_t, function->values.count);
            for (uint32_t j = 0; j < jump->operand_count; j++) {
                machine_value argument = jump->operands[j].value, parameter = next->parameters[j].value;
                ir_type from = a->infos[argument].type, to = a->infos[parameter].type;
                if (!is_computed(a, argument) || next->parameters[j].is_last || argument == parameter ||
                    slot_size_of(from) != slot_size_of(to))
                    continue;
                neighbours[argument] = push_link(a, parameter, neighbours[argument]);
                neighbours[parameter] = push_link(a, argument, neighbours[parameter]);
            }
        }
    }
    return neighbours;
}

typedef struct weaver {
    allocator *a;
    uint32_t *neighbours;
    uint32_t *tried; /* by value: the latest web that considered it */
    machine_value *queue;
    uint64_t *bitmap;
} weaver;

/* Grows a web breadth first, taking each neighbour that overlaps no member. */
static void weave(weaver *w, machine_value seed)
{
    allocator *a = w->a;
    uint32_t id = a->webs.count, members = 0, tail = 0;
    w->queue[tail++] = seed;
    w->tried[seed] = id;
    for (uint32_t head = 0; head < tail; head++) {
        machine_value value = w->queue[head];
        if (head && visit_positions(a, value, w->bitmap, BITMAP_TEST))
            continue;
        visit_positions(a, value, w->bitmap, BITMAP_FLIP);
        a->values[value].web = id;
        members = push_link(a, value, members);
        EACH_LINK(a, w->neighbours[value], link)
        {
            machine_value other = a->links.items[link].item;
            if (!a->values[other].web && w->tried[other] != id) {
                w->tried[other] = id;
                w->queue[tail++] = other;
            }
        }
    }
    visit_members(a, members, w->bitmap, BITMAP_FLIP);
    ARENA_PUSH(a->arena, a->webs, (web){.members = members, .reg = NO_REGISTER});
}

void form_webs(allocator *a)
{
    const machine_function *function = a->function;
    ARENA_PUSH(a->arena, a->webs, (web){.reg = NO_REGISTER});
    push_link(a, 0, 0);
    weaver w = {.a = a, .neighbours = find_neighbours(a)};
    if (!w.neighbours)
        return;
    w.tried = ARENA_NEW(a->arena, uint32_t, function->values.count);
    w.queue = arena_allocate(a->arena, function->values.count * sizeof *w.queue);
    w.bitmap = new_bitmap(a);
    /* Loops' parameters choose first. */
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < function->block_count; i++) {
            const machine_block *block = &function->blocks[function->order[i]];
            if (!pass && !ir_block_at(function->ir, function->order[i])->is_cycle_target)
                continue;
            for (uint32_t j = 0; j < block->parameter_count; j++)
                if (!a->values[block->parameters[j].value].web && w.neighbours[block->parameters[j].value])
                    weave(&w, block->parameters[j].value);
        }
    }
}

typedef struct slot {
    uint64_t *bitmap;
    uint32_t number;
} slot;

/* The latest slots of one size. */
typedef struct slot_ring {
    slot slots[SLOT_TRIES];
    uint32_t count;
} slot_ring;

typedef ARENA_ARRAY(uint32_t) offset_list;

static uint32_t find_slot(allocator *a, slot_ring *ring, offset_list *offsets, uint32_t members,
                          uint32_t size)
{
    slot *found = ring->slots, *end = ring->slots + (ring->count < SLOT_TRIES ? ring->count : SLOT_TRIES);
    while (found < end && visit_members(a, members, found->bitmap, BITMAP_TEST))
        found++;
    if (found == end) {
        found = &ring->slots[ring->count++ % SLOT_TRIES];
        if (found->bitmap)
            memset(found->bitmap, 0, (a->function->instruction_count / 64 + 1) * sizeof(uint64_t));
        else
            found->bitmap = new_bitmap(a);
        found->number = offsets->count;
        uint32_t offset = (a->function->local_size + size - 1) & -size;
        ARENA_PUSH(a->arena, *offsets, offset);
        a->function->local_size = offset + size;
    }
    visit_members(a, members, found->bitmap, BITMAP_FLIP);
    return found->number;
}

void assign_slots(allocator *a)
{
    machine_function *function = a->function;
    slot_ring rings[3] = {0}; /* of 8, 16 and 32 bytes */
    offset_list offsets = {0};
    ARENA_PUSH(a->arena, offsets, 0);
    for (machine_value value = 1; value < function->values.count; value++) {
        if (!a->values[value].needs_slot)
            continue;
        web alone = {0}, *owner = a->values[value].web ? &a->webs.items[a->values[value].web] : &alone;
        if (!owner->slot) {
            uint32_t size = slot_size_of(a->infos[value].type);
            uint32_t members = owner->members ? owner->members : push_link(a, value, 0);
            owner->slot = find_slot(a, &rings[size / 16], &offsets, members, size);
        }
        function->values.items[value].home = owner->slot;
    }
    a->slot_count = offsets.count;
    a->slot_offsets = offsets.items;
}
