/* Needs: allocated registers, so that a copy is the same instructions and needs no new joins.
 *
 * An interpreter's handlers each get their own dispatch, which saves them a jump, and whose target the
 * processor predicts better. Copies of short latches make loops no faster. */
#include "core/encode/tails.h"

#include "core/target/target.h"

/* In instructions and moves. */
enum { LONGEST_DISPATCH = 40, LEAST_BUDGET = 1024 };

tail_chooser tails_start(const machine_function *function, const layout *layout)
{
    return (tail_chooser){function, layout, LEAST_BUDGET + function->instruction_count / 2};
}

/* More than any tail may have, if it is long or calls. */
static uint32_t size_of(const machine_function *function, ir_block_id id)
{
    const machine_instruction *first = &function->instructions[function->blocks[id].first],
                              *end = &function->instructions[function->blocks[id].end];
    uint32_t size = (uint32_t)(end - first) + end->first_move - first->first_move;
    for (const machine_instruction *at = first; at < end && size <= LONGEST_DISPATCH; at++)
        size += at->flags & MACHINE_CALLS ? LONGEST_DISPATCH : 0;
    return size + (function->target->has_inline_tables ? ir_successor_count(function->ir, id) : 0);
}

static float frequency_of(const ir_function *ir, ir_block_id id)
{
    return ir_block_at(ir, id)->frequency;
}

/* 0 unless the block ends in a jump or a branch. */
static ir_block_id likelier_successor(const tail_chooser *self, ir_block_id id)
{
    const ir_function *ir = self->function->ir;
    const ir_instruction *end = ir_at(ir, ir_block_at(ir, id)->last);
    if (end->op != IR_JUMP && end->op != IR_BRANCH)
        return 0;
    bool goes_to_c = end->op == IR_BRANCH && frequency_of(ir, end->c) > frequency_of(ir, end->b);
    return self->layout->forwards[goes_to_c ? end->c : end->b];
}

static tail find_dispatch(const tail_chooser *self, ir_block_id from, ir_block_id to, uint32_t *size)
{
    const ir_function *ir = self->function->ir;
    tail found = {0};
    *size = 0;
    for (; to && to != from && found.count < LONGEST_TAIL; to = likelier_successor(self, to)) {
        if ((*size += size_of(self->function, to)) > LONGEST_DISPATCH)
            break;
        found.blocks[found.count++] = to;
        if (ir_at(ir, ir_block_at(ir, to)->last)->op == IR_SWITCH)
            return ir_block_at(ir, to)->loop ? found : (tail){0};
    }
    return (tail){0};
}

tail tails_choose(tail_chooser *chooser, ir_block_id from, ir_block_id to)
{
    if (!chooser->budget || chooser->function->blocks[from].is_cold)
        return (tail){0};
    uint32_t size;
    tail found = find_dispatch(chooser, from, to, &size);
    if (found.count)
        chooser->budget -= size < chooser->budget ? size : chooser->budget;
    return found;
}
