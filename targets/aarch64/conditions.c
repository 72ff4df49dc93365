/* Selects what sets or reads the flags: comparisons, branches and conditional selects. */
#include "targets/aarch64/aarch64.h"

enum { COMPARE = A64_SUBTRACT | A64_SET_FLAGS, LONGEST_CHAIN = 4 };

/* After FCMP, unordered sets C and V. FLG takes a second instruction, which makes unordered look equal. */
static enum a64_condition condition_of(ir_op comparison)
{
    static const uint8_t even[] = {A64_EQ, A64_LT, A64_LE, A64_LO, A64_LS, A64_EQ,
                                   A64_MI, A64_LS, A64_GT, A64_GE, A64_NE, A64_VC};
    return (enum a64_condition)(even[(comparison - IR_EQ) / 2] ^ (comparison & 1));
}

/* A value of NZCV that meets the condition. */
static uint32_t flags_for(unsigned condition)
{
    enum { N = 8, Z = 4, C = 2, V = 1 };
    static const uint8_t flags[] = {
        [A64_EQ] = Z, [A64_HS] = C, [A64_MI] = N, [A64_VS] = V, [A64_HI] = C, [A64_LT] = N, [A64_LE] = Z};
    return flags[condition];
}

static bool is_equality(ir_op op)
{
    return op == IR_EQ || op == IR_NE;
}

static bool is_two_orderings(ir_op op)
{
    return op == IR_FLG || op == IR_FNLG;
}

static enum a64_condition compare_floats(selector *s, ir_op op, ir_type type, ir_ref a, ir_ref b)
{
    bool is_zero =
        ir_is_constant(s->ir, b) && !((uint64_t)ir_constant_value(s->ir, b) & ir_lane_mask(type) >> 1);
    if (is_zero)
        A64_SELECT(s, A64_COMPARE, A64_FCMP_ZERO | a64_precision(type), use(a));
    else
        A64_SELECT(s, A64_COMPARE, A64_FCMP | a64_precision(type), use(a), use(b));
    if (is_two_orderings(op))
        A64_SELECT(s, A64_FLAGS, A64_FCCMP | a64_precision(type) | A64_VC << 12 | flags_for(A64_EQ), use(a),
                   use(b));
    return condition_of(op);
}

static bool compare_with_constant(selector *s, ir_op *op, ir_type type, ir_ref a, int64_t constant)
{
    a64_operand immediate;
    ir_op nudged = *op;
    if (!a64_constant_addend(COMPARE, constant, &immediate) &&
        !(select_nudge_comparison(&nudged, type, &constant) &&
          a64_constant_addend(COMPARE, constant, &immediate)))
        return false;
    *op = nudged;
    a64_apply(s, type, 0, a, immediate);
    return true;
}

/* Only the extended form can name the stack pointer. */
static void compare_stack_pointer(selector *s, ir_ref limit)
{
    uint32_t bits = A64_ADD_EXTENDED | A64_64_BITS | COMPARE | a64_extended(GRAFT_I64, false, 0) | A64_ZERO;
    A64_SELECT(s, A64_COMPARE, bits, use(s->stack_pointer), use(limit));
}

static enum a64_condition compare_integers(selector *s, ir_op op, ir_type type, ir_ref a, ir_ref b)
{
    int64_t constant = 0;
    const ir_instruction *inner;
    if (!b && is_equality(op) && (inner = select_match(s, a, IR_AND))) {
        a64_logic(s, A64_ANDS, type, 0, inner->a, inner->b);
    } else if ((!b || select_is_integer(s, b, &constant)) &&
               compare_with_constant(s, &op, type, a, constant)) {
        return condition_of(op);
    } else if (is_equality(op) && (inner = select_match(s, b, IR_NEG))) {
        a64_add(s, A64_SET_FLAGS, type, 0, a, inner->a);
    } else if (is_equality(op) && (inner = select_match(s, a, IR_NEG))) {
        a64_add(s, A64_SET_FLAGS, type, 0, b, inner->a);
    } else if (select_at(s, a)->op == IR_STACK_POINTER) {
        compare_stack_pointer(s, b);
    } else if (select_at(s, b)->op == IR_STACK_POINTER) {
        compare_stack_pointer(s, a);
        op = ir_swapped(op);
    } else {
        a64_operand right = a64_addend(s, COMPARE, b), left = a64_addend(s, COMPARE, a);
        bool swaps = left.is_folded && !right.is_folded;
        a64_apply(s, type, 0, swaps ? b : a, swaps ? left : right);
        op = swaps ? ir_swapped(op) : op;
    }
    return condition_of(op);
}

/* Chains: ands and ors of comparisons, as a comparison and then conditional ones. */

static bool is_link(const selector *s, ir_ref ref)
{
    ir_op op = (ir_op)select_at(s, ref)->op;
    if (!ir_is_comparison(op) || !select_match(s, ref, op))
        return false;
    op = select_condition_of(s, ref, false).op;
    return ir_is_comparison(op) && !is_two_orderings(op);
}

static bool is_chain(const selector *s, ir_ref ref, unsigned length)
{
    const ir_instruction *join = select_at(s, ref);
    if (!length || (!select_match(s, ref, IR_AND) && !select_match(s, ref, IR_OR)))
        return false;
    if (is_link(s, join->b))
        return is_link(s, join->a) || is_chain(s, join->a, length - 1);
    return is_link(s, join->a) && is_chain(s, join->b, length - 1);
}

static bool tests_chain(const selector *s, const select_condition *condition)
{
    return is_equality(condition->op) && !condition->b && is_chain(s, condition->a, LONGEST_CHAIN);
}

static enum a64_condition test_chain(selector *s, ir_ref ref)
{
    const ir_instruction *join = select_at(s, ref);
    ir_ref last = is_link(s, join->b) ? join->b : join->a, rest = last == join->b ? join->a : join->b;
    select_condition before = select_condition_of(s, rest, false), link = select_condition_of(s, last, false);
    unsigned is_or = join->op == IR_OR, earlier = a64_test(s, &before);
    enum a64_condition result = condition_of(link.op);
    uint32_t fields = (earlier ^ is_or) << 12 | flags_for(result ^ !is_or);
    int64_t constant = 0;
    if (ir_is_float(link.type)) {
        A64_SELECT(s, A64_FLAGS, A64_FCCMP | a64_precision(link.type) | fields, use(link.a), use(link.b));
    } else if ((!link.b || select_is_integer(s, link.b, &constant)) && constant > -32 && constant < 32) {
        fields |= constant < 0 ? (A64_CCMP_IMMEDIATE ^ A64_SUBTRACT) | (uint32_t)-constant << A64_RM
                               : A64_CCMP_IMMEDIATE | (uint32_t)constant << A64_RM;
        A64_SELECT(s, A64_FLAGS, a64_width(link.type) | fields, use(a64_low_bits(s, link.a)));
    } else {
        A64_SELECT(s, A64_FLAGS, A64_CCMP | a64_width(link.type) | fields, use(a64_low_bits(s, link.a)),
                   use(a64_low_bits(s, link.b)));
    }
    return result;
}

static enum a64_condition test_plainly(selector *s, const select_condition *c)
{
    switch (c->op) {
    case IR_SADD_OVERFLOWS: a64_add(s, A64_SET_FLAGS, c->type, 0, c->a, c->b); return A64_VS;
    case IR_SSUB_OVERFLOWS: a64_add(s, COMPARE, c->type, 0, c->a, c->b); return A64_VS;
    case IR_SMUL_OVERFLOWS: a64_test_product(s, c->type, 0, c->a, c->b); return A64_NE;
    case IR_ANY_TRUE:
    case IR_ALL_TRUE: {
        machine_value reduced;
        enum a64_condition result = a64_reduce(s, c->op, c->a, &reduced);
        A64_SELECT(s, A64_COMPARE, A64_ADD_IMMEDIATE | A64_64_BITS | COMPARE | A64_ZERO, use(reduced));
        return result;
    }
    default:
        if (tests_chain(s, c))
            return test_chain(s, c->a) ^ (c->op == IR_EQ);
        return (ir_is_float(c->type) ? compare_floats : compare_integers)(s, c->op, c->type, c->a, c->b);
    }
}

enum a64_condition a64_test(selector *s, const select_condition *condition)
{
    return test_plainly(s, condition) ^ condition->is_negated;
}

/* Branches. */

machine_instruction *a64_branch_if(selector *s, enum a64_condition condition)
{
    machine_instruction *branch = a64_with_bits(select_emit(s, A64_BRANCH, GRAFT_VOID, NULL, 0), A64_B_COND);
    branch->condition = (uint8_t)condition;
    return branch;
}

static machine_instruction *branch_on_register(selector *s, uint32_t bits, machine_value value,
                                               unsigned condition)
{
    machine_instruction *branch = A64_SELECT(s, A64_BRANCH, bits, use(value));
    branch->condition = (uint8_t)condition;
    return branch;
}

static machine_instruction *branch_on_bit(selector *s, ir_ref value, unsigned bit, bool if_set)
{
    uint32_t bits = A64_TBZ | (bit & 31) << 19 | (bit & 32 ? A64_64_BITS : 0);
    return branch_on_register(s, bits, a64_low_bits(s, value), if_set ? A64_NE : A64_EQ);
}

machine_instruction *a64_select_branch(selector *s, const select_condition *c)
{
    int64_t constant = 0;
    if (c->op == IR_ANY_TRUE || c->op == IR_ALL_TRUE) {
        machine_value reduced;
        unsigned condition = a64_reduce(s, c->op, c->a, &reduced) ^ c->is_negated;
        return branch_on_register(s, A64_CBZ | A64_64_BITS, reduced, condition);
    }
    if (c->op < IR_EQ || c->op > IR_SGT || (c->b && !select_is_integer(s, c->b, &constant)) ||
        tests_chain(s, c))
        return a64_branch_if(s, a64_test(s, c));
    if (!is_equality(c->op) && constant == (c->op >= IR_SLE ? -1 : 0))
        return branch_on_bit(s, c->a, ir_lane_bits(c->type) - 1, c->op == IR_SLT || c->op == IR_SLE);
    if (!is_equality(c->op) || constant)
        return a64_branch_if(s, a64_test(s, c));

    const ir_instruction *and = select_match(s, c->a, IR_AND);
    if (!and)
        return branch_on_register(s, A64_CBZ | a64_width(c->type), a64_low_bits(s, c->a),
                                  condition_of(c->op));
    uint64_t mask = select_is_integer(s, and->b, &constant) ? (uint64_t)constant & ir_lane_mask(c->type) : 0;
    if (__builtin_popcountll(mask) == 1)
        return branch_on_bit(s, and->a, (unsigned)__builtin_ctzll(mask), c->op == IR_NE);
    return a64_branch_if(s, a64_test(s, c));
}

/* Selects. */

/* The instruction that can make `ref` as its second choice, from `source`. */
static uint32_t second_choice(const selector *s, ir_ref ref, machine_value *source)
{
    const ir_instruction *choice = select_at(s, ref);
    int64_t constant;
    *source = 0;
    if (select_is_integer(s, ref, &constant) && (constant == 1 || constant == -1))
        return constant == 1 ? A64_CSINC : A64_CSINV;
    bool is_increment =
        select_match(s, ref, IR_ADD) && select_is_integer(s, choice->b, &constant) && constant == 1;
    if (is_increment || select_match(s, ref, IR_NOT) || select_match(s, ref, IR_NEG)) {
        *source = a64_or_zero(s, choice->a);
        return is_increment ? A64_CSINC : choice->op == IR_NOT ? A64_CSINV : A64_CSNEG;
    }
    *source = a64_or_zero(s, ref);
    return A64_CSEL;
}

static void choose(selector *s, ir_ref to, unsigned condition, ir_ref if_true, ir_ref if_false)
{
    ir_type type = ir_type_of(s->ir, to);
    if (ir_is_float(type)) {
        a64_binary(s, A64_FCSEL | a64_precision(type) | condition << 12, to, if_true, if_false);
        return;
    }
    machine_value second;
    uint32_t bits = second_choice(s, if_false, &second);
    if (bits == A64_CSEL) {
        bits = second_choice(s, if_true, &second);
        if_true = if_false;
        condition ^= 1;
    }
    a64_binary(s, bits | a64_width(type) | condition << 12, to, a64_or_zero(s, if_true), second);
}

void a64_select_conditional(selector *s, ir_ref ref)
{
    static const uint8_t keeps_first[] = {IR_SLT, IR_SGT, IR_ULT, IR_UGT};
    const ir_instruction *i = select_at(s, ref);
    ir_type type = (ir_type)i->type;
    select_condition condition;
    switch (i->op) {
    case IR_SELECT:
        condition = select_condition_of(s, i->a, false);
        choose(s, ref, a64_test(s, &condition), i->b, i->c);
        break;
    case IR_ABS: {
        uint32_t bits = A64_CSNEG | a64_width(type) | compare_integers(s, IR_SGE, type, i->a, 0) << 12;
        a64_binary(s, bits, ref, a64_low_bits(s, i->a), a64_low_bits(s, i->a));
        break;
    }
    case IR_SMIN:
    case IR_SMAX:
    case IR_UMIN:
    case IR_UMAX:
        choose(s, ref, compare_integers(s, keeps_first[i->op - IR_SMIN], type, i->a, i->b), i->a, i->b);
        break;
    case IR_FLESSER:
    case IR_FGREATER:
        choose(s, ref, compare_floats(s, i->op == IR_FLESSER ? IR_FGT : IR_FLT, type, i->a, i->b), i->b,
               i->a);
        break;
    default:
        condition = select_condition_of(s, ref, true);
        a64_binary(s, A64_CSINC | a64_test(s, &condition) << 12, ref, 0, 0);
        break;
    }
}
