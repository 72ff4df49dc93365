/* Makes guards fail although they hold, to test exits. Runs after the optimiser, so the code under test is
 * the code that users run. */
#include "core/builder/rewrite.h"
#include "core/opt/opt.h"

/* Takes a step from the countdown, and gives whether it has any left. */
static ir_ref count_down(ir_rewriter *rewriter, int64_t step)
{
    ir_builder *b = rewriter->builder;
    ir_ref address = ir_integer(b, rewriter->to->pointer_type, *(const int64_t *)rewriter->user);
    ir_ref left =
        ir_op2k(b, IR_SUB, ir_load(b, GRAFT_I32, address, 0, GRAFT_ALIAS_ALL, GRAFT_VOLATILE), step);
    ir_store(b, address, 0, left, GRAFT_ALIAS_ALL, GRAFT_VOLATILE);
    return ir_op2k(b, IR_NE, left, 0);
}

static void force(ir_rewriter *rewriter, const ir_instruction *instruction, int64_t step)
{
    if (ir_snapshot_of(instruction) && !(instruction->aux & GRAFT_FATAL))
        ir_guard(rewriter->builder, count_down(rewriter, step),
                 ir_mapped(rewriter, ir_snapshot_of(instruction)), IR_FORCED | GRAFT_EXPECTED);
}

static bool force_guard(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    force(rewriter, ir_at(rewriter->from, old), 1);
    *result = ir_copy(rewriter, old);
    return true;
}

/* The side exit does its work, and then finds the countdown at 0. */
static bool force_side_exit(ir_rewriter *rewriter, ir_block_id old)
{
    ir_builder *b = rewriter->builder;
    const ir_instruction *branch = ir_at(rewriter->from, ir_block_at(rewriter->from, old)->last);
    if (branch->aux != IR_ODDS_OF_GUARD)
        return false;
    ir_block_id sides[2];
    ir_ref holds = ir_op2k(b, IR_NE, ir_mapped(rewriter, branch->a), 0);
    ir_fork(b, ir_op2(b, IR_AND, holds, count_down(rewriter, 1)), GRAFT_LIKELY, &sides[0], &sides[1]);
    for (uint32_t i = 0; i < 2; i++) {
        ir_begin(b, sides[i]);
        ir_jump_to_old(rewriter, ir_successor(rewriter->from, old, i), NULL, 0);
    }
    return true;
}

static void mark_forced_exit(ir_rewriter *rewriter, ir_block_id old)
{
    force(rewriter, ir_at(rewriter->from, ir_block_at(rewriter->from, old)->last), 0);
}

ir_function *opt_force_exits(const ir_function *function, uint64_t countdown_address)
{
    return ir_rewrite(function, &(ir_pass){IR_BUILD_RAW, &countdown_address, force_guard,
                                           .before_end = mark_forced_exit, .visit_branch = force_side_exit});
}
