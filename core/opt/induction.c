/* A counter that only rises, and cannot wrap, never lies below its first value; likewise one that only falls.
 * One that is tested against a limit before each trip has room for another step. The builder's ranges then
 * remove checks of sign and of overflow, and divide it as an unsigned number. */
#include "core/opt/induction.h"

enum { MAX_SEARCHED = 400 };

/* Whether the outcome of a test shows that a value is not the last of its type in that direction. */
static bool leaves_room(const ir_function *function, ir_ref condition, bool outcome, ir_ref value, bool rises)
{
    const ir_instruction *test = ir_at(function, condition);
    if (test->op < IR_SLT || test->op > IR_SGT || (test->a != value && test->b != value))
        return false;
    ir_op op = outcome ? test->op : ir_negated(test->op);
    return (test->a == value ? op : ir_swapped(op)) == (rises ? IR_SLT : IR_SGT);
}

/* Whether every path from the header to the latch's end passes such a test. */
static bool is_tested(const ir_function *function, ir_block_id header, ir_block_id latch, ir_ref value,
                      bool rises)
{
    uint32_t searched = 0;
    for (ir_block_id id = latch; searched < MAX_SEARCHED; id = ir_block_at(function, id)->dominator) {
        const ir_block *block = ir_block_at(function, id);
        for (ir_ref ref = block->first; ref <= block->last && searched++ < MAX_SEARCHED; ref++)
            if (ir_at(function, ref)->op == IR_GUARD &&
                leaves_room(function, ir_at(function, ref)->a, true, value, rises))
                return true;
        if (id == header)
            break;
        const ir_instruction *end = ir_at(function, ir_block_at(function, block->dominator)->last);
        if (end->op == IR_BRANCH && ir_list_count(function, block->predecessors) == 1 &&
            leaves_room(function, end->a, end->b == id, value, rises))
            return true;
    }
    arena_spend(function->arena, searched);
    return false;
}

ir_range induction_range(const ir_function *function, ir_ref parameter, ir_range entering)
{
    ir_block_id header = ir_at(function, parameter)->a, latch = 0;
    ir_list predecessors = ir_block_at(function, header)->predecessors;
    ir_range any = range_of_type(ir_type_of(function, parameter));
    if (entering.low == any.low && entering.high == any.high)
        return any;
    for (uint32_t i = 0; i < ir_list_count(function, predecessors); i++) {
        if (!ir_in_loop(function, ir_list_items(function, predecessors)[i], header))
            continue;
        if (latch)
            return any;
        latch = ir_list_items(function, predecessors)[i];
    }
    ir_list values = ir_at(function, ir_block_at(function, latch)->last)->a;
    ir_ref next = ir_list_items(function, values)[ir_at(function, parameter)->b];
    const ir_instruction *step = ir_at(function, next);
    if ((step->op != IR_ADD && step->op != IR_ADD_CHECKED) || step->a != parameter ||
        !ir_is_constant(function, step->b))
        return any;
    int64_t size = ir_constant_value(function, step->b);
    bool rises = size > 0, starts_with_room = rises ? entering.high < any.high : entering.low > any.low;
    bool is_unit = size == 1 || size == -1;
    bool keeps_room = starts_with_room && is_tested(function, header, latch, next, rises);
    bool cannot_wrap = step->op == IR_ADD_CHECKED ||
                       (is_unit && (keeps_room || is_tested(function, header, latch, parameter, rises)));
    if (rises)
        return (ir_range){cannot_wrap ? entering.low : any.low, any.high - keeps_room};
    return (ir_range){any.low + keeps_room, cannot_wrap ? entering.high : any.high};
}
