/* Conditions, and their users: branches, exits, booleans and selects. */
#include "targets/arm/select.h"

/* From IR_EQ on. An unordered float comparison sets C and V. */
static const uint8_t conditions[] = {ARM_EQ, ARM_NE, ARM_LT, ARM_GE, ARM_LE, ARM_GT, ARM_LO, ARM_HS,
                                     ARM_LS, ARM_HI, ARM_EQ, ARM_NE, ARM_MI, ARM_PL, ARM_LS, ARM_HI,
                                     ARM_GT, ARM_LE, ARM_GE, ARM_LT, ARM_NE, ARM_EQ, ARM_VC, ARM_VS};

unsigned arm_condition_of(ir_op comparison)
{
    return conditions[comparison - IR_EQ];
}

static unsigned test_floats(selector *s, const select_condition *condition)
{
    if (ir_is_constant(s->ir, condition->b) && ir_constant_value(s->ir, condition->b) == 0)
        SELECT(s, ARM_FCMP_ZERO, condition->type, use(condition->a));
    else
        SELECT(s, ARM_FCMP, condition->type, use(condition->a), use(condition->b));
    select_emit(s, ARM_FLAGS_FROM_FLOAT, GRAFT_VOID, NULL, 0);
    /* No condition means "less or greater", so unordered is made to look equal: cmpvs r0, r0. */
    if (condition->op == IR_FLG || condition->op == IR_FNLG)
        select_emit(s, ARM_CMP, GRAFT_I32, NULL, 0)->bits = arm_if(ARM_VS);
    return arm_condition_of(condition->op);
}

static bool fits_comparison(int64_t value)
{
    arm_opcode opcode = ARM_CMP;
    return arm_immediate_for(&opcode, (uint32_t)value);
}

static void compare_commuting(selector *s, arm_opcode opcode, ir_ref a, ir_ref b)
{
    bool swaps = !arm_is_foldable(s, b) && arm_is_foldable(s, a);
    arm_data(s, opcode, 0, 0, swaps ? b : a, arm_operand_of(s, swaps ? a : b));
}

/* Equality with 0, or with a negation, needs no instruction for the operand. */
static bool test_equality(selector *s, ir_ref a, ir_ref b)
{
    const ir_instruction *source;
    if (!b && (source = select_match(s, a, IR_AND)))
        compare_commuting(s, ARM_TST, source->a, source->b);
    else if (!b && (source = select_match(s, a, IR_OR)))
        arm_data(s, ARM_ORR, ARM_SETS_FLAGS, 0, source->a, arm_operand_of(s, source->b));
    else if (b && (source = select_match(s, b, IR_NEG)))
        compare_commuting(s, ARM_CMN, a, source->a);
    else if (b && (source = select_match(s, a, IR_NEG)))
        compare_commuting(s, ARM_CMN, b, source->a);
    else
        return false;
    return true;
}

static unsigned test_integers(selector *s, const select_condition *condition)
{
    ir_op op = condition->op;
    ir_ref a = condition->a, b = condition->b;
    int64_t constant = 0;
    bool is_constant = !b || select_is_integer(s, b, &constant);
    if ((op == IR_EQ || op == IR_NE) && test_equality(s, a, is_constant && !constant ? 0 : b))
        return arm_condition_of(op);
    if (is_constant) {
        ir_op nudged_op = op;
        int64_t nudged = constant;
        if (!fits_comparison(constant) && select_nudge_comparison(&nudged_op, GRAFT_I32, &nudged) &&
            fits_comparison(nudged)) {
            op = nudged_op;
            constant = nudged;
        }
        arm_data(s, ARM_CMP, 0, 0, a, arm_constant((uint32_t)constant));
        return arm_condition_of(op);
    }
    compare_commuting(s, ARM_CMP, a, b);
    return arm_condition_of(!arm_is_foldable(s, b) && arm_is_foldable(s, a) ? ir_swapped(op) : op);
}

static unsigned test_any_bit(selector *s, ir_ref vector)
{
    machine_value folded = select_temporary(s, GRAFT_F64), low = arm_temporary(s), high = arm_temporary(s);
    SELECT(s, ARM_VORR_D, GRAFT_F64, def(folded), use(vector), use(vector))->mode = arm_parts(0, 0, 1);
    SELECT(s, ARM_WORDS_FROM_D, GRAFT_F64, def(low), def(high), use(folded));
    arm_data(s, ARM_ORR, ARM_SETS_FLAGS, 0, low, (arm_operand){.value = high});
    return ARM_NE;
}

static unsigned test_plainly(selector *s, const select_condition *condition)
{
    if (condition->op == IR_ANY_TRUE)
        return test_any_bit(s, condition->a);
    if (condition->type == GRAFT_I64)
        return arm_test_pair(s, condition);
    if (!ir_is_comparison(condition->op))
        return arm_overflowing(s, condition->op, 0, condition->a, condition->b);
    return ir_is_float(condition->type) ? test_floats(s, condition) : test_integers(s, condition);
}

unsigned arm_test(selector *s, const select_condition *condition)
{
    return test_plainly(s, condition) ^ condition->is_negated;
}

static machine_instruction *branch_if(selector *s, unsigned condition)
{
    machine_instruction *branch = select_emit(s, ARM_B, GRAFT_VOID, NULL, 0);
    branch->condition = (uint8_t)condition;
    return branch;
}

machine_instruction *arm_select_branch(selector *s, const select_condition *condition)
{
    return branch_if(s, arm_test(s, condition));
}

void arm_exit_if(selector *s, unsigned condition)
{
    branch_if(s, condition);
    select_exit(s);
}

void arm_select_boolean(selector *s, ir_ref ref)
{
    select_condition condition = select_condition_of(s, ref, false);
    unsigned holds = arm_test(s, &condition);
    machine_value zero = arm_temporary(s);
    arm_data(s, ARM_MOV, 0, zero, 0, arm_constant(0));
    arm_data_if(s, holds, ARM_MOV, ref, 0, arm_constant(1), zero);
}

/* The data-processing opcode for `value` if it is `base` combined with something, and not
 * needed elsewhere. */
static arm_opcode update_of(const selector *s, ir_ref value, ir_ref base)
{
    const ir_instruction *update = select_at(s, value);
    if (update->a != base || update->type != GRAFT_I32 || !select_match(s, value, (ir_op)update->op))
        return ARM_NOTHING;
    return arm_data_opcode(update->op);
}

static void choose(selector *s, ir_ref ref, unsigned holds)
{
    const ir_instruction *choice = select_at(s, ref);
    ir_ref chosen = choice->b, otherwise = choice->c;
    /* `otherwise` is overwritten, so it should be a value that ends here. */
    bool swaps = update_of(s, otherwise, chosen) != ARM_NOTHING;
    if (!swaps && update_of(s, chosen, otherwise) == ARM_NOTHING && !ir_is_constant(s->ir, chosen))
        swaps = ir_is_constant(s->ir, otherwise) || s->uses[chosen] < s->uses[otherwise];
    if (swaps) {
        chosen = choice->c;
        otherwise = choice->b;
        holds ^= 1;
    }
    arm_opcode update = update_of(s, chosen, otherwise);
    if (ir_is_float((ir_type)choice->type))
        SELECT(s, ARM_FMOV, (ir_type)choice->type, def_tied(ref), use(otherwise), use(chosen))->bits =
            arm_if(holds);
    else if (update != ARM_NOTHING)
        arm_data_if(s, holds, update, ref, otherwise, arm_operand_of(s, select_at(s, chosen)->b), otherwise);
    else
        arm_data_if(s, holds, ARM_MOV, ref, 0, arm_operand_of(s, chosen), otherwise);
}

static bool is_choice_by(const selector *s, ir_ref ref, ir_ref condition)
{
    return ref && select_at(s, ref)->op == IR_SELECT && select_at(s, ref)->a == condition;
}

/* A run of selects by one condition, as for the words of an i64, shares one test: the first selects
 * them all. */
void arm_select_choice(selector *s, ir_ref ref)
{
    ir_ref by = select_at(s, ref)->a, previous = arm_neighbour(s, ref, -1);
    if (is_choice_by(s, previous, by)) {
        arm_keep(s, previous);
        return;
    }
    select_condition condition = select_condition_of(s, by, false);
    unsigned holds = arm_test(s, &condition);
    for (; is_choice_by(s, ref, by); ref = arm_neighbour(s, ref, 1))
        choose(s, ref, holds);
}
