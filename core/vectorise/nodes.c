/* The graph of scalar expressions, with the range of each. Selects that are minima or maxima become those, so
 * that clamps can be told, and reductions too. */
#include "core/vectorise/loop.h"

enum { MAX_NODES = 2048, TABLE_SIZE = 2 * MAX_NODES, MAX_MEMBERS = 8 };

void nodes_begin(vector_loop *l)
{
    l->node_table = ARENA_NEW(l->arena, node_id, TABLE_SIZE);
    ARENA_PUSH(l->arena, l->nodes, (node){0});
}

static uint32_t mix(uint32_t hash, uint64_t more)
{
    return (uint32_t)((hash + more + 1) * 0x9e3779b97f4a7c15u >> 32);
}

node_id node_leaf(vector_loop *l, node made)
{
    uint32_t hash =
        mix(mix(mix(mix(made.op << 8 | made.type, made.a), made.b), made.c), (uint64_t)made.value);
    node_id *entry = &l->node_table[hash % TABLE_SIZE];
    for (; *entry; entry = &l->node_table[++hash % TABLE_SIZE]) {
        const node *known = node_at(l, *entry);
        if (known->op == made.op && known->type == made.type && known->a == made.a && known->b == made.b &&
            known->c == made.c && known->value == made.value)
            return *entry;
    }
    l->is_refused |= l->nodes.count == MAX_NODES;
    if (l->is_refused)
        return 0;
    made.shape = made.shape ? made.shape : mix(made.op, made.a);
    ARENA_PUSH(l->arena, l->nodes, made);
    return *entry = l->nodes.count - 1;
}

node_id node_constant(vector_loop *l, ir_type type, int64_t bits)
{
    bits = ir_is_integer(type) ? ir_sign_extend(type, (uint64_t)bits) : bits;
    return node_leaf(l, (node){IR_CONST, type, .value = bits, .range = {bits, bits}});
}

static int64_t least(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static int64_t most(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

static ir_range product_range(ir_range x, ir_range y)
{
    int64_t corners[] = {x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high};
    return (ir_range){least(least(corners[0], corners[1]), least(corners[2], corners[3])),
                      most(most(corners[0], corners[1]), most(corners[2], corners[3]))};
}

/* As if nothing wrapped, from operands that fit in 32 bits. */
static ir_range exact_range(const node *made, const node *a, const node *b)
{
    ir_range x = a->range, y = b->range, unknown = {INT64_MIN, INT64_MAX};
    bool has_count =
        b->op == IR_CONST && b->value >= 0 && b->value < 32 && b->value < ir_lane_bits(made->type);
    switch (made->op) {
    case IR_ADD: return (ir_range){x.low + y.low, x.high + y.high};
    case IR_SUB: return (ir_range){x.low - y.high, x.high - y.low};
    case IR_MUL: return product_range(x, y);
    case IR_UMUL_HIGH: return x.low >= 0 ? (ir_range){0, x.high} : unknown;
    case IR_NEG: return (ir_range){-x.high, -x.low};
    case IR_NOT: return (ir_range){~x.high, ~x.low};
    case IR_ABS: return (ir_range){0, most(x.high, -x.low)};
    case IR_SMIN: return (ir_range){least(x.low, y.low), least(x.high, y.high)};
    case IR_SMAX: return (ir_range){most(x.low, y.low), most(x.high, y.high)};
    case IR_SHL:
        return has_count ? product_range(x, (ir_range){(int64_t)1 << b->value, (int64_t)1 << b->value})
                         : unknown;
    case IR_SAR: return has_count ? (ir_range){x.low >> b->value, x.high >> b->value} : unknown;
    case IR_SHR:
        return has_count ? (ir_range){0, (x.low >= 0 ? x.high
                                                     : (int64_t)(ir_lane_mask(made->type) >> 1 << 1 | 1)) >>
                                             b->value}
                         : unknown;
    case IR_SEXT:
    case IR_TRUNC: return x;
    case IR_ZEXT: return x.low >= 0 ? x : (ir_range){0, (int64_t)ir_lane_mask(a->type)};
    case IR_AND:
        if (x.low >= 0 || y.low >= 0)
            return (ir_range){0, least(x.low >= 0 ? x.high : INT64_MAX, y.low >= 0 ? y.high : INT64_MAX)};
        /* fall through */
    case IR_OR:
    case IR_XOR: {
        int64_t widest = most(most(x.high, ~x.low), most(y.high, ~y.low));
        int64_t ones = widest ? (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)widest)) : 0;
        return (ir_range){x.low >= 0 && y.low >= 0 ? 0 : ~ones, ones};
    }
    default: return unknown;
    }
}

static ir_range range_of_node(const vector_loop *l, const node *made)
{
    const node *a = node_at(l, made->a), *b = node_at(l, made->b);
    ir_range whole = range_of_type(made->type);
    if (ir_is_comparison(made->op))
        return (ir_range){-1, 0};
    if (made->op == IR_POPCOUNT)
        return (ir_range){0, ir_lane_bits(made->type)};
    if (made->op == IR_SELECT)
        return range_union(b->range, node_at(l, made->c)->range);
    if (made->value || !ir_is_integer(made->type) || !ir_is_integer(a->type) ||
        !range_fits(a->range, GRAFT_I32, false) || !range_fits(b->range, GRAFT_I32, false))
        return whole;
    ir_range exact = exact_range(made, a, b);
    return exact.low <= exact.high && range_fits(exact, made->type, false) ? exact : whole;
}

static node_id add_node(vector_loop *l, node made)
{
    const node *a = node_at(l, made.a), *b = node_at(l, made.b), *c = node_at(l, made.c);
    made.carried = a->carried | b->carried | c->carried;
    made.shape = mix(mix(mix(made.op, a->shape), b->shape), c->shape);
    made.range = range_of_node(l, &made);
    return node_leaf(l, made);
}

/* Lanes are packed together only if their operands are in the same order. */
static bool goes_second(const node *one, const node *other)
{
    return one->op == IR_CONST || (other->op != IR_CONST && one->shape > other->shape);
}

static node_id with_constant(vector_loop *l, ir_op op, node_id a, int64_t b)
{
    ir_type type = node_at(l, a)->type;
    node_id constant = node_constant(l, ir_ops[op].form == IR_FORM_SHIFT ? GRAFT_I32 : type, b);
    return node_operation(l, op, ir_is_comparison(op) ? GRAFT_I64 : type, a, constant);
}

static node_id rotated(vector_loop *l, node_id a, int64_t left)
{
    ir_type type = node_at(l, a)->type;
    node_id raised = with_constant(l, IR_SHL, a, left & (ir_lane_bits(type) - 1));
    return node_operation(l, IR_OR, type, raised,
                          with_constant(l, IR_SHR, a, -left & (ir_lane_bits(type) - 1)));
}

node_id node_operation(vector_loop *l, ir_op op, ir_type type, node_id a, node_id b)
{
    const node *left = node_at(l, a), *right = node_at(l, b);
    if (l->is_refused)
        return 0;
    if ((op == IR_ROTL || op == IR_ROTR) && right->op == IR_CONST)
        return rotated(l, a, op == IR_ROTL ? right->value : -right->value);
    if (op == IR_FLOAT_TO_SINT)
        op = IR_FLOAT_TO_SINT_SAT;
    if ((op == IR_UMIN || op == IR_UMAX) && left->range.low >= 0 && right->range.low >= 0)
        op = op == IR_UMIN ? IR_SMIN : IR_SMAX;
    if (op == IR_SUB && left->carried)
        return node_operation(l, IR_ADD, type, a, node_operation(l, IR_NEG, type, b, 0));
    bool is_swapped = ir_has(op, IR_COMMUTES) && goes_second(left, right);
    return add_node(l, (node){op, type, .a = is_swapped ? b : a, .b = is_swapped ? a : b});
}

static ir_op extreme_of(ir_op comparison, bool takes_left)
{
    bool is_less =
        comparison == IR_SLT || comparison == IR_SLE || comparison == IR_ULT || comparison == IR_ULE;
    if (comparison >= IR_ULT)
        return is_less == takes_left ? IR_UMIN : IR_UMAX;
    return is_less == takes_left ? IR_SMIN : IR_SMAX;
}

/* What is added to `start` to give `sum`, or 0. */
static node_id addend_of(const vector_loop *l, node_id sum, node_id start)
{
    const node *made = node_at(l, sum);
    return made->op != IR_ADD || !node_at(l, start)->carried ? 0
           : made->a == start                                ? made->b
           : made->b == start                                ? made->a
                                                             : 0;
}

/* If `seen` is a view of `whole` in which `other` fits, that view; else 0. */
static int64_t view_of(const vector_loop *l, node_id seen, node_id whole, node_id other)
{
    const node *made = node_at(l, seen), *inner = node_at(l, made->a), *mask = node_at(l, made->b);
    ir_range range = node_at(l, other)->range;
    for (ir_type lane = GRAFT_I8; lane < made->type && lane < GRAFT_I32 && node_at(l, whole)->carried;
         lane++) {
        bool is_cut = inner->op == IR_TRUNC && inner->type == lane && inner->a == whole;
        bool is_masked = made->op == IR_AND && made->a == whole && mask->op == IR_CONST &&
                         mask->value == (int64_t)ir_lane_mask(lane);
        if ((is_masked || (is_cut && made->op == IR_ZEXT)) && range_fits(range, lane, true))
            return ir_lane_bits(lane);
        if (is_cut && made->op == IR_SEXT && range_fits(range, lane, false))
            return -(int64_t)ir_lane_bits(lane);
    }
    return 0;
}

/* C compilers keep a narrow minimum or maximum in a wide variable, whose high bits they leave as they come.
 */
static node_id narrow_extreme(vector_loop *l, node test, node_id if_true, node_id if_false)
{
    if (test.op < IR_SLT || test.op > IR_UGT)
        return 0;
    if (test.a != if_true && test.a != if_false)
        test = (node){ir_swapped(test.op), .a = test.b, .b = test.a};
    node_id term = test.a, kept = term == if_true ? if_false : if_true;
    ir_op takes = term == if_true ? test.op : ir_negated(test.op);
    bool is_strict = takes == IR_SLT || takes == IR_SGT || takes == IR_ULT || takes == IR_UGT;
    int64_t view = is_strict && (term == if_true || term == if_false) ? view_of(l, test.b, kept, term) : 0;
    return view ? add_node(l, (node){extreme_of(takes, true), node_at(l, term)->type, .a = kept, .b = term,
                                     .value = view})
                : 0;
}

node_id node_select(vector_loop *l, node_id mask, node_id if_true, node_id if_false)
{
    node test = *node_at(l, mask);
    ir_type type = node_at(l, if_true)->type;
    if (if_true == if_false)
        return if_true;
    if (test.op == IR_NOT)
        return node_select(l, test.a, if_false, if_true);
    if (test.op >= IR_SLT && test.op <= IR_UGT &&
        ((test.a == if_true && test.b == if_false) || (test.b == if_true && test.a == if_false)))
        return node_operation(l, extreme_of(test.op, test.a == if_true), type, test.a, test.b);
    node_id extreme = narrow_extreme(l, test, if_true, if_false);
    if (extreme)
        return extreme;
    /* c ? r + x : r is r + (c ? x : 0), which is a reduction. */
    node_id when_true = addend_of(l, if_true, if_false), when_false = addend_of(l, if_false, if_true);
    if (!when_true && !when_false)
        return add_node(l, (node){IR_SELECT, type, .a = mask, .b = if_true, .c = if_false});
    node_id zero = node_constant(l, type, 0);
    node_id addend =
        when_true ? node_select(l, mask, when_true, zero) : node_select(l, mask, zero, when_false);
    return node_operation(l, IR_ADD, type, when_true ? if_false : if_true, addend);
}

static bool is_truth(const node *tested)
{
    return tested->range.low >= 0 && tested->range.high <= 1;
}

/* (1 << x) & bits is how C compilers test for a few values at once. Returns 0 for anything else. */
static node_id membership_mask(vector_loop *l, node test)
{
    node shift = *node_at(l, test.a), bits = *node_at(l, test.b),
         one = *node_at(l, shift.op == IR_SHL ? shift.a : 0);
    if (test.op != IR_AND || bits.op != IR_CONST || one.op != IR_CONST || one.value != 1 ||
        __builtin_popcount((uint32_t)bits.value) > MAX_MEMBERS)
        return 0;
    node_id mask = 0, index = with_constant(l, IR_AND, shift.b, 31);
    for (uint32_t left = (uint32_t)bits.value; left; left &= left - 1) {
        node_id is_member = with_constant(l, IR_EQ, index, __builtin_ctz(left));
        mask = mask ? node_operation(l, IR_OR, GRAFT_I64, mask, is_member) : is_member;
    }
    return mask;
}

node_id node_mask(vector_loop *l, node_id condition)
{
    node made = *node_at(l, condition), inner = *node_at(l, made.op == IR_NEG ? made.a : 0);
    if (inner.op == IR_TRUNC && ir_is_comparison(node_at(l, inner.a)->op))
        return inner.a;
    if ((made.op == IR_AND || made.op == IR_OR || made.op == IR_XOR) && is_truth(node_at(l, made.a)) &&
        is_truth(node_at(l, made.b))) {
        arena_spend(l->arena, 64);
        node_id left = node_mask(l, made.a);
        return node_operation(l, made.op, GRAFT_I64, left, node_mask(l, made.b));
    }
    node_id members = made.op == IR_AND ? membership_mask(l, made) : 0;
    return members ? members : with_constant(l, IR_NE, condition, 0);
}
