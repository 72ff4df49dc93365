/* Chains blocks greedily along their most frequent edges, keeping each loop together and the cold blocks
 * last. A loop is then turned so that it ends in a test, which saves its back edge a jump. */
#include "core/encode/layout.h"

/* A join follows a predecessor at once, ahead of its other ones, if it is entered from there this often. */
#define DOMINANT_SHARE 0.66f

typedef struct block_entry {
    uint32_t waiting;  /* forward edges from blocks that are not placed */
    uint32_t unplaced; /* for a header: the blocks of its loop that are not */
    uint32_t place;    /* 1 + its index in the layout */
    bool has_inner_loop;
} block_entry;

typedef struct planner {
    const machine_function *function;
    const ir_function *ir;
    block_entry *entries;
    layout out;
} planner;

static bool only_jumps(const machine_function *function, ir_block_id id)
{
    const machine_instruction *first = &function->instructions[function->blocks[id].first];
    return first->opcode == MACHINE_JUMP && first->first_move == first[1].first_move;
}

static void forward_empty_blocks(planner *p)
{
    ir_block_id *forwards = p->out.forwards;
    for (uint32_t i = p->ir->order.count; i-- > 0;) {
        ir_block_id id = p->ir->order.items[i];
        bool is_skipped = only_jumps(p->function, id) && !ir_block_at(p->ir, id)->is_cycle_target;
        ir_block_id next = is_skipped ? ir_successor(p->ir, id, 0) : id;
        forwards[id] = forwards[next] ? forwards[next] : next;
    }
}

static float frequency_of(const planner *p, ir_block_id id)
{
    return ir_block_at(p->ir, id)->frequency;
}

static ir_block_id successor(const planner *p, ir_block_id id, uint32_t index)
{
    return p->out.forwards[ir_successor(p->ir, id, index)];
}

/* A branch's successors have no other predecessor, so their frequencies are those of its edges. */
static float edge_frequency(const planner *p, ir_block_id id, uint32_t index)
{
    return frequency_of(p, ir_successor_count(p->ir, id) == 1 ? id : ir_successor(p->ir, id, index));
}

static bool is_forward(const planner *p, ir_block_id from, ir_block_id to)
{
    return p->function->blocks[from].first < p->function->blocks[to].first;
}

/* Counts a block in (1) or out (-1) of what its successors and its loop wait for. */
static void count_block(planner *p, ir_block_id id, int step)
{
    for (uint32_t i = ir_successor_count(p->ir, id); i-- > 0;)
        if (is_forward(p, id, successor(p, id, i)))
            p->entries[successor(p, id, i)].waiting += (uint32_t)step;
    if (p->function->blocks[id].is_cold)
        return;
    for (ir_block_id header = ir_block_at(p->ir, id)->loop; header;
         header = ir_block_at(p->ir, header)->outer_loop) {
        uint32_t before = p->entries[header].unplaced;
        p->entries[header].unplaced += (uint32_t)step;
        /* An inner loop counts as one block of the loop around it. */
        if (before && p->entries[header].unplaced)
            break;
    }
}

static bool leaves_unfinished_loop(const planner *p, ir_block_id from, ir_block_id to)
{
    for (ir_block_id header = ir_block_at(p->ir, from)->loop; header && !ir_in_loop(p->ir, to, header);
         header = ir_block_at(p->ir, header)->outer_loop) {
        arena_spend(p->ir->arena, 2);
        if (p->entries[header].unplaced)
            return true;
    }
    return false;
}

static ir_block_id best_successor(const planner *p, ir_block_id id)
{
    const machine_block *blocks = p->function->blocks;
    uint32_t count = ir_successor_count(p->ir, id);
    ir_block_id best = 0;
    float most = -1;
    for (uint32_t i = 0; count <= 2 && i < count; i++) {
        ir_block_id next = successor(p, id, i);
        float frequency = edge_frequency(p, id, i);
        bool is_ready = !p->entries[next].waiting || frequency > frequency_of(p, next) * DOMINANT_SHARE;
        if (p->entries[next].place || blocks[next].is_cold != blocks[id].is_cold || !is_ready ||
            leaves_unfinished_loop(p, id, next))
            continue;
        if (frequency > most || (frequency == most && is_forward(p, next, best))) {
            most = frequency;
            best = next;
        }
    }
    return best;
}

static void place_chain(planner *p, ir_block_id id)
{
    for (; id; id = best_successor(p, id)) {
        p->out.blocks[p->out.count++] = id;
        p->entries[id].place = p->out.count;
        count_block(p, id, -1);
    }
}

static bool leads_to(const planner *p, ir_block_id from, ir_block_id to)
{
    uint32_t count = ir_successor_count(p->ir, from);
    return count && count <= 2 && (successor(p, from, 0) == to || successor(p, from, count - 1) == to);
}

static void reverse(ir_block_id *first, ir_block_id *end)
{
    for (; end - first > 1; first++) {
        ir_block_id kept = *first;
        *first = *--end;
        *end = kept;
    }
}

/* How often a block branches out of a loop, if it may end that loop's run of blocks; else -1. */
static float exit_frequency(const planner *p, ir_block_id id, ir_block_id header)
{
    if (ir_block_at(p->ir, id)->loop != header || ir_at(p->ir, ir_block_at(p->ir, id)->last)->op != IR_BRANCH)
        return -1;
    for (uint32_t i = 0; i < 2; i++)
        if (!ir_in_loop(p->ir, successor(p, id, i), header))
            return edge_frequency(p, id, i);
    return -1;
}

/* Takes the run of blocks from the header at `first` to the first that jumps back to it. Returns
 * its length. */
static uint32_t rotate_loop(planner *p, ir_block_id *first)
{
    ir_block_id header = *first, *end = p->out.blocks + p->out.count, *last = first, *test = NULL;
    float most = -1;
    for (;; last++) {
        float frequency = exit_frequency(p, *last, header);
        if (frequency >= 0 && frequency >= most) {
            most = frequency;
            test = last;
        }
        if (last + 1 == end || !ir_in_loop(p->ir, last[1], header))
            break;
        if (leads_to(p, *last, header) && !leads_to(p, *last, last[1]))
            break;
    }
    if (test && ir_successor_count(p->ir, *last) == 1 && successor(p, *last, 0) == header) {
        reverse(first, test + 1);
        reverse(test + 1, last + 1);
        reverse(first, last + 1);
    }
    return (uint32_t)(last + 1 - first);
}

static void shape_loops(planner *p)
{
    for (uint32_t i = 0; i < p->function->block_count; i++) {
        const ir_block *block = ir_block_at(p->ir, p->function->order[i]);
        if (block->loop == p->function->order[i] && !p->function->blocks[block->loop].is_cold)
            p->entries[block->outer_loop].has_inner_loop = true;
    }
    /* From the end, so that turning a loop moves no header that is still to come. */
    for (uint32_t i = p->out.count; i-- > 0;) {
        ir_block_id id = p->out.blocks[i];
        if (ir_block_at(p->ir, id)->loop != id || p->function->blocks[id].is_cold)
            continue;
        uint32_t length = rotate_loop(p, &p->out.blocks[i]);
        if (!p->entries[id].has_inner_loop && frequency_of(p, id) > 1)
            p->out.loop_ends[p->out.blocks[i]] = p->out.blocks[i + length - 1];
    }
}

layout layout_blocks(const machine_function *function)
{
    uint32_t count = function->ir->blocks.count;
    planner p = {function, function->ir, ARENA_NEW(function->arena, block_entry, count), {0}};
    p.out.blocks = ARENA_NEW(function->arena, ir_block_id, function->block_count);
    p.out.forwards = ARENA_NEW(function->arena, ir_block_id, count);
    p.out.loop_ends = ARENA_NEW(function->arena, ir_block_id, count);
    forward_empty_blocks(&p);
    for (uint32_t i = 0; i < function->block_count; i++)
        if (p.out.forwards[function->order[i]] == function->order[i])
            count_block(&p, function->order[i], 1);
    for (uint32_t i = 0; i < function->block_count; i++)
        if (p.out.forwards[function->order[i]] == function->order[i] && !p.entries[function->order[i]].place)
            place_chain(&p, function->order[i]);
    shape_loops(&p);
    return p.out;
}
