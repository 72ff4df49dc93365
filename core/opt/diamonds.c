/* A diamond is a branch whose two arms meet again at once. When the recorded odds are near even and both arms
 * are a few cheap operations, running both and selecting costs less than the mispredictions would. A checked
 * operation may run on the wrong side too: its right operand is then replaced by one that cannot fail. */
#include "core/opt/diamonds.h"

enum { MIN_ODDS = 150, MAX_ARM = 5, MAX_SELECTS = 3 };

typedef struct arm {
    ir_ref instructions[MAX_ARM];
    uint32_t count;
    const ir_instruction *jump; /* to the join */
} arm;

static bool is_cheap(const ir_instruction *instruction)
{
    if (!ir_is_integer(instruction->type))
        return false;
    return ir_ops[instruction->op].form == IR_FORM_CHECKED ||
           (ir_has(instruction->op, IR_PURE) && !ir_has(instruction->op, IR_PARTIAL));
}

static bool follow_arm(const ir_function *function, ir_block_id block, arm *arm)
{
    for (;;) {
        ir_ref last = ir_block_at(function, block)->last;
        IR_EACH (function, block, ref) {
            if (ref == last)
                break;
            if (arm->count == MAX_ARM || !is_cheap(ir_at(function, ref)))
                return false;
            arm->instructions[arm->count++] = ref;
        }
        arm->jump = ir_at(function, last);
        if (arm->jump->op != IR_JUMP)
            return false;
        block = arm->jump->b;
        if (ir_list_count(function, ir_block_at(function, block)->predecessors) > 1)
            return true;
    }
}

static bool needs_few_selects(const ir_function *function, const arm arms[2])
{
    uint32_t selects = 0;
    for (uint32_t i = 0; i < ir_list_count(function, arms[0].jump->a); i++) {
        ir_ref value = ir_list_items(function, arms[0].jump->a)[i];
        if (value != ir_list_items(function, arms[1].jump->a)[i] &&
            (!ir_is_integer(ir_type_of(function, value)) || ++selects > MAX_SELECTS))
            return false;
    }
    return true;
}

static void run_arm(ir_rewriter *rewriter, const arm *arm, ir_ref condition, bool is_true_arm)
{
    ir_builder *b = rewriter->builder;
    for (uint32_t i = 0; i < arm->count; i++) {
        ir_ref old = arm->instructions[i];
        if (ir_ops[ir_at(rewriter->from, old)->op].form != IR_FORM_CHECKED) {
            ir_copy(rewriter, old);
            continue;
        }
        ir_instruction checked = ir_mapped_instruction(rewriter, old);
        ir_ref harmless = ir_integer(b, checked.type, 0);
        checked.b = ir_op3(b, IR_SELECT, condition, is_true_arm ? checked.b : harmless,
                           is_true_arm ? harmless : checked.b);
        checked.aux |=
            GRAFT_FATAL; /* its snapshot is wrong for the other arm, so no exit may be forced here */
        ir_set_position(b, rewriter->from->positions[old]);
        ir_map(rewriter, old, ir_emit(b, checked));
    }
}

bool diamonds_flatten(ir_rewriter *rewriter, ir_block_id old)
{
    const ir_function *function = rewriter->from;
    const ir_instruction *branch = ir_at(function, ir_block_at(function, old)->last);
    ir_block_id loop = ir_block_at(function, old)->loop;
    arm arms[2] = {0};
    if (branch->aux < MIN_ODDS || branch->aux > GRAFT_LIKELY - MIN_ODDS ||
        ir_block_at(function, branch->b)->loop != loop || ir_block_at(function, branch->c)->loop != loop ||
        !follow_arm(function, branch->b, &arms[0]) || !follow_arm(function, branch->c, &arms[1]) ||
        arms[0].jump->b != arms[1].jump->b || !needs_few_selects(function, arms))
        return false;
    ir_ref condition = ir_mapped(rewriter, branch->a);
    run_arm(rewriter, &arms[0], condition, true);
    run_arm(rewriter, &arms[1], condition, false);
    uint32_t count = ir_list_count(function, arms[0].jump->a);
    ir_ref *values = ARENA_NEW(function->arena, ir_ref, count);
    for (uint32_t i = 0; i < count; i++) {
        ir_ref if_true = ir_mapped(rewriter, ir_list_items(function, arms[0].jump->a)[i]);
        ir_ref if_false = ir_mapped(rewriter, ir_list_items(function, arms[1].jump->a)[i]);
        values[i] = if_true == if_false ? if_true
                                        : ir_op3(rewriter->builder, IR_SELECT, condition, if_true, if_false);
    }
    ir_jump_to_old(rewriter, arms[0].jump->b, values, count);
    return true;
}
