/* guard(p & q) becomes two guards, and guard(p | q) a guard on q that p skips. Guards almost never fail, so
 * the jumps cost less than making both truth values would. */
#include "core/opt/conditions.h"
#include "core/builder/range.h"

enum { MAX_DEPTH = 3, FIRST_SUFFICES = 800 };

static bool is_truth_value(const ir_function *function, ir_ref value, int depth)
{
    const ir_instruction *made = ir_at(function, value);
    if (made->op == IR_AND || made->op == IR_OR)
        return depth < MAX_DEPTH && is_truth_value(function, made->a, depth + 1) &&
               is_truth_value(function, made->b, depth + 1);
    return ir_is_comparison(made->op);
}

/* A comparison made again where it is used can be fused there. */
static ir_ref again(ir_builder *b, ir_ref condition)
{
    ir_instruction made = *ir_at(ir_building(b), condition);
    if (!ir_is_comparison(made.op) || ir_known_truth(b, condition) >= 0)
        return condition;
    unsigned flags = ir_set_build_flags(b, IR_BUILD_RAW);
    ir_ref copy = ir_emit(b, made);
    ir_set_build_flags(b, flags);
    return copy;
}

static void guard_parts(ir_builder *b, ir_ref condition, ir_ref snapshot, unsigned flags)
{
    ir_instruction made = *ir_at(ir_building(b), condition);
    if (made.op == IR_AND) {
        guard_parts(b, made.a, snapshot, flags);
        guard_parts(b, made.b, snapshot, flags);
    } else if (made.op == IR_OR) {
        ir_block_id holds, fails, done = ir_new_block(b, false);
        ir_fork(b, again(b, made.a), FIRST_SUFFICES, &holds, &fails);
        ir_begin(b, fails);
        guard_parts(b, made.b, snapshot, flags);
        ir_jump(b, done, NULL, 0);
        ir_begin(b, holds);
        ir_jump(b, done, NULL, 0);
        ir_begin(b, done);
    } else {
        ir_guard(b, again(b, condition), snapshot, flags);
    }
}

bool conditions_split_guard(ir_rewriter *rewriter, ir_ref old, ir_ref *result)
{
    const ir_instruction *guard = ir_at(rewriter->from, old);
    if (guard->op != IR_GUARD || ir_is_comparison(ir_at(rewriter->from, guard->a)->op) ||
        (guard->aux & GRAFT_PLANTED))
        return false;
    ir_ref condition = ir_mapped(rewriter, guard->a);
    if (ir_is_comparison(ir_at(rewriter->to, condition)->op) || !is_truth_value(rewriter->to, condition, 0) ||
        ir_known_truth(rewriter->builder, condition) >= 0)
        return false;
    guard_parts(rewriter->builder, condition, ir_mapped(rewriter, guard->b), guard->aux);
    range_learn(rewriter->builder, condition, true);
    *result = 0;
    return true;
}
