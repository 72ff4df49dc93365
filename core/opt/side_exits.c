/* The blocks are filled last, when all the branches to them are known. */
#include "core/opt/side_exits.h"

static bool exit_alike(const ir_function *function, ir_ref one, ir_ref other)
{
    return ir_snapshot_of(ir_at(function, one)) == ir_snapshot_of(ir_at(function, other)) &&
           ir_at(function, one)->aux == ir_at(function, other)->aux &&
           function->positions[one] == function->positions[other];
}

static ir_block_id block_for(ir_rewriter *rewriter, side_exits *exits, ir_ref old, uint64_t owed)
{
    const side_exit *last = exits->all.count > exits->sealed ? &exits->all.items[exits->all.count - 1] : NULL;
    if (!last || last->owed != owed || !exit_alike(rewriter->from, last->guard, old))
        ARENA_PUSH(rewriter->builder->scratch, exits->all,
                   ((side_exit){old, owed, ir_new_block(rewriter->builder, false)}));
    return exits->all.items[exits->all.count - 1].block;
}

ir_ref side_exit_divert(ir_rewriter *rewriter, side_exits *exits, ir_ref old, uint64_t owed)
{
    ir_builder *b = rewriter->builder;
    const ir_instruction *guard = ir_at(rewriter->from, old);
    ir_ref x = ir_mapped(rewriter, guard->a), y = 0, condition = x;
    if (guard->op != IR_GUARD) {
        y = ir_mapped(rewriter, guard->b);
        condition = ir_op2k(b, IR_EQ, ir_op2(b, IR_SADD_OVERFLOWS + (guard->op - IR_ADD_CHECKED), x, y), 0);
    }
    if (ir_known_truth(b, condition) != 1) {
        ir_block_id holds, fails;
        ir_fork(b, condition, guard->aux & GRAFT_FATAL ? GRAFT_LIKELY : IR_ODDS_OF_GUARD, &holds, &fails);
        ir_begin(b, fails);
        ir_jump(b, block_for(rewriter, exits, old, owed), NULL, 0);
        ir_begin(b, holds);
    }
    return y ? ir_op2(b, IR_ADD + (guard->op - IR_ADD_CHECKED), x, y) : 0;
}

void side_exits_fill(ir_rewriter *rewriter, const side_exits *exits,
                     void (*pay)(ir_rewriter *rewriter, const side_exit *exit))
{
    for (uint32_t i = 0; i < exits->all.count; i++) {
        const side_exit *exit = &exits->all.items[i];
        const ir_instruction *guard = ir_at(rewriter->from, exit->guard);
        ir_begin(rewriter->builder, exit->block);
        ir_set_position(rewriter->builder, rewriter->from->positions[exit->guard]);
        pay(rewriter, exit);
        ir_exit(rewriter->builder, ir_mapped(rewriter, ir_snapshot_of(guard)), guard->aux);
    }
}
