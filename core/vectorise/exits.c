/* Sorts the tests that can leave a loop. A bound is affine, and so is checked for all trips before the first.
 * A condition looks only at elements, and is checked in each trip, as is a test of the poll. */
#include "core/vectorise/loop.h"

/* A search that mostly ends within two trips would only pay for the checks. */
enum { MOST_ODDS_OF_LEAVING = 40 };

static unsigned sources_of(const vector_loop *l, ir_ref ref)
{
    return l->numbers[ref] ? loop_value_of(l, ref)->sources : 0;
}

static unsigned size_of(const vector_loop *l, ir_ref ref)
{
    return ref ? ir_types[ir_type_of(l->function, ref)].size : 0;
}

/* What the last iteration has left counts for nothing, as what is invariant does. */
void find_sources(vector_loop *l, loop_value *value)
{
    ir_instruction *instruction = ir_at(l->function, value->ref);
    if (instruction->op == IR_LOAD) {
        bool is_element = value->ref != l->poll && l->streams[value->stream].form.step;
        value->sources = is_element ? FROM_ELEMENTS : value->ref == l->poll ? FROM_POLL : FROM_OTHERS;
        value->widest_element = is_element ? value->ref : 0;
    } else if (value->class == VALUE_INDUCTION || instruction->op == IR_PARAM) {
        value->sources = value->class == VALUE_INDUCTION || instruction->a != l->header ? FROM_OTHERS : 0;
    } else if (value->class == VALUE_VARIES) {
        for (uint32_t i = 0; i < ir_operand_count(l->function, instruction); i++) {
            const loop_value *operand = loop_value_of(l, *ir_operand(l->function, instruction, i));
            value->sources |= operand ? operand->sources : 0;
            if (operand && size_of(l, operand->widest_element) > size_of(l, value->widest_element))
                value->widest_element = operand->widest_element;
        }
        bool is_test =
            ir_is_comparison(instruction->op) || instruction->op == IR_GUARD || instruction->op == IR_BRANCH;
        l->is_refused |= value->sources & FROM_POLL && !is_test;
    }
}

void add_inner_branch(vector_loop *l, ir_ref test)
{
    l->may_branch_on_index |= sources_of(l, test) != FROM_ELEMENTS;
    l->is_refused |= sources_of(l, test) & FROM_POLL;
}

static bound bound_of(const vector_loop *l, ir_ref tested, bool is_negated)
{
    const ir_instruction *test = ir_at(l->function, tested);
    if (loop_is_invariant(l, tested))
        return (bound){0, tested, 0, is_negated};
    if (test->op < IR_EQ || test->op > IR_UGT)
        return (bound){is_negated ? IR_EQ : IR_NE, tested, 0, false};
    ir_op op = is_negated ? ir_negated(test->op) : test->op;
    return loop_is_invariant(l, test->a) ? (bound){ir_swapped(op), test->b, test->a, false}
                                         : (bound){op, test->a, test->b, false};
}

static void add_bound(vector_loop *l, ir_ref tested, bool is_negated)
{
    bound own = bound_of(l, tested, is_negated);
    int64_t step = own.op ? affine_of(l, own.left).step : 0;
    bool rises = own.op == IR_SLT || own.op == IR_SLE || own.op == IR_ULT || own.op == IR_ULE;
    bool nears_limit = step && step >= -MAX_STEP && step <= MAX_STEP && own.op != IR_EQ &&
                       (own.op == IR_NE || rises == (step > 0));
    l->is_refused |= l->bound_count == MAX_BOUNDS ||
                     (own.op && (!loop_is_affine(l, own.left) || !loop_is_invariant(l, own.right) ||
                                 !nears_limit || ir_type_of(l->function, own.left) < GRAFT_I32));
    if (!l->is_refused)
        l->bounds[l->bound_count++] = own;
}

static void add_poll_test(vector_loop *l, ir_ref test, bool is_negated)
{
    l->is_refused |= l->poll_test.op != 0;
    l->poll_test = bound_of(l, test, is_negated);
    l->is_refused |= l->poll_test.left != l->poll || !loop_is_invariant(l, l->poll_test.right);
}

static bool is_seldom_taken(const ir_instruction *exit, bool is_negated)
{
    if (exit->op == IR_GUARD || exit->aux == IR_ODDS_OF_GUARD)
        return true;
    return exit->aux <= GRAFT_LIKELY &&
           (is_negated ? exit->aux : GRAFT_LIKELY - exit->aux) <= MOST_ODDS_OF_LEAVING;
}

void add_exit(vector_loop *l, ir_block_id block, const ir_instruction *exit, bool is_negated)
{
    ir_ref test = exit->a;
    if (sources_of(l, test) == FROM_POLL) {
        add_poll_test(l, test, is_negated);
    } else if (sources_of(l, test) == FROM_ELEMENTS) {
        l->is_refused |= l->condition_count == MAX_CONDITIONS || !is_seldom_taken(exit, is_negated);
        if (!l->is_refused)
            l->conditions[l->condition_count++] = (condition){test, block, is_negated, {0}};
    } else {
        add_bound(l, test, is_negated);
    }
}
