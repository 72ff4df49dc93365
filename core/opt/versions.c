/* Checks what it can about all the remaining trips of a loop, once, after the peeled iteration. If a check
 * fails, the next trip runs the peeled copy again. So exits stay exact, no code is added but the checks, and
 * a wrong guess needs no recompiling. There are two kinds:
 *
 * - A test of bounds or overflow that every trip makes of a value which moves in constant steps. It holds
 *   throughout if it does for the first and the last trip that the loop's own counter allows.
 * - A guard, or a branch that seldom goes one of its ways, on values that never change. The peeled iteration
 *   does not settle one that only some trips reach. Its loads are made early only through a GRAFT_VALID
 *   address. */
#include "core/opt/versions.h"
#include "core/builder/forwarding.h"

/* A stride times a number of trips stays below half the range of its type. */
enum { MAX_TRIPS = 1 << 30, MAX_NARROW_STRIDE = 2, MAX_STRIDE = 1 << 20 };
enum { MAX_CHECKS = 48, MAX_DEPTH = 8, BIASED = 850 };
#define RAREST_SHARE 0.01f /* of trips, for a block to count */
#define LEAST_SAVED 0.5f   /* tests a trip */

typedef enum role {
    VARYING,
    SETTLED,    /* the peeled iteration gives its value */
    SPECULATED, /* never changes, and can be computed, or tested, with the checks */
    STEPPING    /* changes by `stride` each trip */
} role;

typedef struct note {
    int32_t stride;
    uint8_t role, depth;
    bool is_extended;                 /* steps evenly only while a narrower value does not wrap */
    bool is_extrapolated, is_dropped; /* of a test: it is to be checked for all trips; it has been */
    ir_block_id loop;                 /* that the note is about */
    ir_ref early;                     /* its new value among the checks */
} note;

/* `left op right`, where only the left steps. */
typedef struct stepping_test {
    ir_ref left, right;
    ir_op op;
} stepping_test;

/* The loop goes on only while this test holds. */
typedef struct counter {
    stepping_test test;
    ir_block_id passed; /* the side of its branch that stays in the loop */
} counter;

struct version_plan {
    const ir_function *function;
    note *notes;       /* by instruction */
    counter *counters; /* by header; all 0 if the loop has none */
    bool *is_barred;   /* by block */
    ir_block_id header;
};

version_plan *versions_new(const ir_function *function)
{
    version_plan plan = {function, ARENA_NEW(function->arena, note, function->count),
                         ARENA_NEW(function->arena, counter, function->blocks.count),
                         ARENA_NEW(function->arena, bool, function->blocks.count), 0};
    return arena_copy(function->arena, &plan, sizeof plan);
}

static bool is_in_loop(const version_plan *plan, ir_ref value)
{
    return plan->notes[value].loop == plan->header;
}

static role role_of(const version_plan *plan, ir_ref value)
{
    return is_in_loop(plan, value) ? plan->notes[value].role : SETTLED;
}

static bool is_invariant(const version_plan *plan, ir_ref value)
{
    return role_of(plan, value) == SETTLED || role_of(plan, value) == SPECULATED;
}

static bool is_sum(unsigned op)
{
    return op == IR_ADD || op == IR_SUB || op == IR_ADD_CHECKED || op == IR_SUB_CHECKED;
}

static ir_op wrapping(unsigned op)
{
    return ir_ops[op].form == IR_FORM_CHECKED ? IR_ADD + (op - IR_ADD_CHECKED) : op;
}

static note stepping(ir_type type, int64_t stride, note from)
{
    int64_t most = type == GRAFT_I64 ? MAX_STRIDE : type == GRAFT_I32 ? MAX_NARROW_STRIDE : 0;
    bool fits = stride && stride >= -most && stride <= most && from.depth < MAX_DEPTH;
    return fits ? (note){(int32_t)stride, STEPPING, from.depth + 1, .is_extended = from.is_extended}
                : (note){0};
}

/* The constant that every back edge adds to a header's parameter, or 0. */
static int64_t step_of(const ir_function *function, ir_ref parameter)
{
    ir_block_id header = ir_at(function, parameter)->a;
    ir_list from = ir_block_at(function, header)->predecessors;
    int64_t step = 0;
    arena_spend(function->arena, ir_list_count(function, from));
    for (uint32_t i = 0; i < ir_list_count(function, from); i++) {
        ir_block_id latch = ir_list_items(function, from)[i];
        if (!ir_in_loop(function, latch, header))
            continue;
        ir_list given = ir_at(function, ir_block_at(function, latch)->last)->a;
        const ir_instruction *next =
            ir_at(function, ir_list_items(function, given)[ir_at(function, parameter)->b]);
        if (!is_sum(next->op) || next->a != parameter || !ir_is_constant(function, next->b))
            return 0;
        uint64_t size = (uint64_t)ir_constant_value(function, next->b);
        int64_t own = (int64_t)(wrapping(next->op) == IR_ADD ? size : -size);
        if (!own || (step && step != own))
            return 0;
        step = own;
    }
    return step;
}

static note follow_stride(const version_plan *plan, const ir_instruction *made)
{
    bool is_left = role_of(plan, made->a) == STEPPING;
    ir_ref moving = is_left ? made->a : made->b, other = is_left ? made->b : made->a;
    note from = plan->notes[moving];
    int64_t factor = 0;
    if (role_of(plan, moving) != STEPPING || role_of(plan, other) != SETTLED)
        return (note){0};
    if (is_sum(made->op)) {
        factor = is_left || wrapping(made->op) == IR_ADD ? 1 : -1;
    } else if (made->op == IR_ZEXT || made->op == IR_SEXT) {
        factor = 1;
        from.is_extended = true;
    } else if (is_left && ir_is_constant(plan->function, other)) {
        int64_t constant = ir_constant_value(plan->function, other);
        factor = wrapping(made->op) == IR_MUL && constant == (int16_t)constant ? constant
                 : made->op == IR_SHL && constant >= 0 && constant < 16        ? (int64_t)1 << constant
                                                                               : 0;
    }
    return stepping(made->type, from.stride * factor, from);
}

/* Its `left` is 0 if the condition is no such comparison. */
static stepping_test stepping_test_of(const version_plan *plan, ir_ref condition, bool outcome)
{
    const ir_instruction *made = ir_at(plan->function, condition);
    if (made->op < IR_EQ || made->op > IR_UGT)
        return (stepping_test){0};
    ir_op op = outcome ? made->op : ir_negated(made->op);
    stepping_test test = role_of(plan, made->a) == STEPPING
                             ? (stepping_test){made->a, made->b, op}
                             : (stepping_test){made->b, made->a, ir_swapped(op)};
    return role_of(plan, test.left) == STEPPING && role_of(plan, test.right) == SETTLED ? test
                                                                                        : (stepping_test){0};
}

static bool is_less(ir_op op)
{
    return op == IR_SLT || op == IR_SLE || op == IR_ULT || op == IR_ULE;
}

static bool is_signed(ir_op op)
{
    return op >= IR_SLT && op <= IR_SGT;
}

/* Whether the test must fail when its left, which moves by one, reaches or passes its right. */
static bool counts(const version_plan *plan, stepping_test test)
{
    note left = plan->notes[test.left];
    return test.left && !left.is_extended && (left.stride == 1 || left.stride == -1) && test.op != IR_EQ &&
           (test.op == IR_NE || is_less(test.op) == (left.stride > 0));
}

/* A guard does not count: a loop whose end was never recorded may have none in reach. */
static void find_counter(version_plan *plan, const ir_instruction *branch)
{
    bool stays = ir_in_loop(plan->function, branch->b, plan->header);
    stepping_test test = stepping_test_of(plan, branch->a, stays);
    bool is_short =
        branch->aux <= GRAFT_LIKELY && (stays ? branch->aux : GRAFT_LIKELY - branch->aux) < BIASED;
    if (stays != ir_in_loop(plan->function, branch->c, plan->header) && counts(plan, test) && !is_short &&
        !plan->counters[plan->header].passed)
        plan->counters[plan->header] = (counter){test, stays ? branch->b : branch->c};
}

static bool may_extrapolate(const version_plan *plan, ir_ref ref)
{
    const ir_instruction *check = ir_at(plan->function, ref);
    if (check->op == IR_GUARD)
        return stepping_test_of(plan, check->a, true).op > IR_NE && !(check->aux & GRAFT_PLANTED);
    /* The ranges of induction variables remove most checks of adding a constant. */
    return ir_ops[check->op].form == IR_FORM_CHECKED && role_of(plan, ref) == STEPPING &&
           (check->op == IR_MUL_CHECKED || !ir_is_constant(plan->function, check->b));
}

static bool is_true_side_likely(const ir_instruction *test)
{
    return test->op == IR_GUARD || test->aux > GRAFT_EVEN;
}

static bool is_biased(const version_plan *plan, const ir_instruction *branch)
{
    return branch->aux <= GRAFT_LIKELY && (branch->aux >= BIASED || branch->aux <= GRAFT_LIKELY - BIASED) &&
           ir_in_loop(plan->function, is_true_side_likely(branch) ? branch->b : branch->c, plan->header);
}

static bool may_speculate(const version_plan *plan, const ir_instruction *made, graft_aliases written)
{
    const ir_function *function = plan->function;
    if (made->op == IR_GUARD || made->op == IR_BRANCH)
        return is_invariant(plan, made->a) &&
               (made->op == IR_GUARD ? !(made->aux & GRAFT_PLANTED) : is_biased(plan, made));
    if (made->op == IR_LOAD) {
        const ir_instruction *address = ir_at(function, made->a);
        return is_invariant(plan, made->a) && address->op == IR_LOAD &&
               ir_access_flags(address) & GRAFT_VALID &&
               !(ir_access_flags(made) & (GRAFT_VOLATILE | GRAFT_MAY_TRAP)) &&
               !(ir_access_aliases(function, made) & written);
    }
    return ir_has(made->op, IR_PURE) && !ir_has(made->op, IR_PARTIAL) && is_invariant(plan, made->a) &&
           is_invariant(plan, made->b) && is_invariant(plan, made->c);
}

/* A guard that a rare path or an unchecked flag protects may well not hold. */
static bool is_barred(const version_plan *plan, ir_block_id id)
{
    const ir_function *function = plan->function;
    const ir_block *block = ir_block_at(function, id), *above = ir_block_at(function, block->dominator);
    const ir_instruction *end = ir_at(function, above->last);
    if (id == plan->header)
        return false;
    if (plan->is_barred[block->dominator] ||
        block->frequency < ir_block_at(function, plan->header)->frequency * RAREST_SHARE)
        return true;
    if (end->op == IR_JUMP || !is_invariant(plan, end->a))
        return false;
    if (plan->notes[above->last].role == SPECULATED)
        return id == (is_true_side_likely(end) ? end->c : end->b);
    return ir_list_count(function, block->predecessors) == 1;
}

static void survey_block(version_plan *plan, ir_block_id id, const bool *varies, graft_aliases written)
{
    const ir_function *function = plan->function;
    ir_list parameters = ir_block_at(function, id)->parameters;
    bool always_runs = ir_runs_every_trip(function, id, plan->header);
    for (uint32_t i = 0; i < ir_list_count(function, parameters); i++) {
        ir_ref parameter = ir_list_items(function, parameters)[i];
        plan->notes[parameter] = stepping(ir_type_of(function, parameter),
                                          id == plan->header ? step_of(function, parameter) : 0, (note){0});
        plan->notes[parameter].loop = plan->header;
    }
    plan->is_barred[id] = !always_runs && is_barred(plan, id);
    IR_EACH (function, id, ref) {
        const ir_instruction *made = ir_at(function, ref);
        unsigned form = ir_ops[made->op].form;
        note *own = &plan->notes[ref];
        *own = (note){.role = varies[ref] ? VARYING : SETTLED, .loop = plan->header};
        if (!varies[ref])
            continue;
        if (!plan->is_barred[id] && may_speculate(plan, made, written))
            own->role = SPECULATED;
        else if (form >= IR_FORM_UNARY && form <= IR_FORM_CHECKED)
            *own = follow_stride(plan, made);
        else if (always_runs && made->op == IR_BRANCH)
            find_counter(plan, made);
        own->loop = plan->header;
        own->is_extrapolated = always_runs && may_extrapolate(plan, ref);
    }
}

static ir_block_id block_of_loop(const version_plan *plan, uint32_t index)
{
    return plan->function->order.items[ir_block_at(plan->function, plan->header)->order - 1 + index];
}

float versions_plan_loop(version_plan *plan, ir_block_id header, const bool *varies)
{
    const ir_function *function = plan->function;
    const ir_block *loop = ir_block_at(function, header);
    graft_aliases written = forwarding_written_in_loop(function, header);
    plan->header = header;
    for (uint32_t i = 0; i < loop->loop_size; i++)
        survey_block(plan, block_of_loop(plan, i), varies, written);
    float tests_saved = 0, saved = 0;
    uint32_t checks = 0;
    for (uint32_t i = 0; i < loop->loop_size; i++) {
        float share = ir_block_at(function, block_of_loop(plan, i))->frequency / loop->frequency;
        IR_EACH (function, block_of_loop(plan, i), ref) {
            note *own = &plan->notes[ref];
            own->is_extrapolated &= plan->counters[header].passed != 0;
            if (!own->is_extrapolated && own->role != SPECULATED)
                continue;
            bool is_test = ir_has(ir_at(function, ref)->op, IR_EFFECT);
            checks += is_test;
            tests_saved += is_test ? share : 0;
            saved += share;
        }
    }
    return tests_saved >= LEAST_SAVED && checks <= MAX_CHECKS ? saved : 0;
}

typedef struct checker {
    ir_rewriter *rewriter;
    ir_builder *b;
    version_plan *plan;
    ir_block_id otherwise;
} checker;

/* An old value in the first of the remaining trips. A pure one is made again, since the peeled copy may have
 * it only in a rare block. */
static ir_ref first_value(const checker *c, ir_ref old)
{
    ir_instruction made = *ir_at(c->plan->function, old);
    note *own = &c->plan->notes[old];
    if (!is_in_loop(c->plan, old) || made.op == IR_PARAM ||
        (own->role == SETTLED && !ir_has(made.op, IR_PURE)))
        return ir_mapped(c->rewriter, old);
    if (own->early)
        return own->early;
    if (wrapping(made.op) != made.op)
        made = (ir_instruction){wrapping(made.op), made.type, 0, made.a, made.b, 0};
    for (uint32_t i = 0; i < ir_operand_count(c->plan->function, &made); i++)
        *ir_operand(c->plan->function, &made, i) = first_value(c, *ir_operand(c->plan->function, &made, i));
    return own->early = made.op == IR_LOAD ? forwarding_load(c->b, made) : ir_emit(c->b, made);
}

static void require(const checker *c, ir_ref condition, bool outcome)
{
    ir_block_id sides[2];
    if (ir_known_truth(c->b, condition) == outcome)
        return;
    ir_fork(c->b, condition, outcome ? GRAFT_LIKELY : GRAFT_UNLIKELY, &sides[true], &sides[false]);
    ir_begin(c->b, sides[!outcome]);
    ir_jump(c->b, c->otherwise, NULL, 0);
    ir_begin(c->b, sides[outcome]);
}

/* At most how many more times a block that every trip reaches will run, after its next. */
static ir_ref count_steps(const checker *c, ir_block_id block)
{
    const counter *known = &c->plan->counters[c->plan->header];
    ir_op op = known->test.op;
    int32_t stride = c->plan->notes[known->test.left].stride;
    ir_ref first = first_value(c, known->test.left), limit = first_value(c, known->test.right), end = limit;
    bool is_inclusive = op == IR_SLE || op == IR_SGE || op == IR_ULE || op == IR_UGE;
    if (is_inclusive) {
        end = ir_op2k(c->b, IR_ADD, limit, stride);
        require(c, ir_op2(c->b, op, end, limit), false);
    }
    bool is_after = ir_dominates(c->plan->function, known->passed, block);
    ir_ref steps = ir_op2k(
        c->b, IR_SUB, ir_op2(c->b, IR_SUB, stride > 0 ? end : first, stride > 0 ? first : end), is_after);
    require(c, ir_op2k(c->b, IR_ULT, steps, MAX_TRIPS), true);
    return steps;
}

/* Gives a stepping value after that many steps, and checks that it does not wrap on the way. */
static ir_ref last_value(const checker *c, ir_ref old, ir_ref steps, bool has_sign)
{
    const ir_function *function = c->plan->function;
    ir_type type = ir_type_of(function, old);
    int32_t stride = c->plan->notes[old].stride;
    for (ir_ref inner = old; c->plan->notes[inner].is_extended;) {
        const ir_instruction *made = ir_at(function, inner);
        if (made->op == IR_ZEXT || made->op == IR_SEXT)
            last_value(c, made->a, steps, made->op == IR_SEXT);
        inner = role_of(c->plan, made->a) == STEPPING ? made->a : made->b;
    }
    ir_ref first = first_value(c, old),
           distance = ir_convert(c->b, type == GRAFT_I32 ? IR_TRUNC : IR_ZEXT, type, steps);
    ir_ref last = ir_op2(c->b, IR_ADD, first, ir_op2k(c->b, IR_MUL, distance, stride));
    require(c, ir_op2(c->b, has_sign ? IR_SLE : IR_ULE, stride > 0 ? first : last, stride > 0 ? last : first),
            true);
    return last;
}

static void extrapolate(const checker *c, const ir_instruction *check, ir_ref steps)
{
    if (check->op == IR_GUARD) {
        stepping_test test = stepping_test_of(c->plan, check->a, true);
        ir_ref last = last_value(c, test.left, steps, is_signed(test.op));
        bool nears_limit = is_less(test.op) == (c->plan->notes[test.left].stride > 0);
        ir_ref worst = nears_limit ? last : first_value(c, test.left);
        require(c, ir_op2(c->b, test.op, worst, first_value(c, test.right)), true);
        return;
    }
    ir_op overflows = IR_SADD_OVERFLOWS + (check->op - IR_ADD_CHECKED);
    ir_ref x = first_value(c, check->a), y = first_value(c, check->b);
    require(c, ir_op2(c->b, overflows, x, y), false);
    if (role_of(c->plan, check->a) == STEPPING)
        x = last_value(c, check->a, steps, true);
    else
        y = last_value(c, check->b, steps, true);
    require(c, ir_op2(c->b, overflows, x, y), false);
}

void versions_check(ir_rewriter *rewriter, version_plan *plan, ir_block_id header, ir_block_id otherwise)
{
    const checker c = {rewriter, rewriter->builder, plan, otherwise};
    plan->header = header;
    for (uint32_t i = 0; i < ir_block_at(plan->function, header)->loop_size; i++) {
        IR_EACH (plan->function, block_of_loop(plan, i), ref) {
            const ir_instruction *made = ir_at(plan->function, ref);
            note *own = &plan->notes[ref];
            if (own->is_extrapolated)
                extrapolate(&c, made, count_steps(&c, block_of_loop(plan, i)));
            else if (own->role == SPECULATED && made->op == IR_LOAD)
                first_value(&c, ref);
            else if (own->role == SPECULATED && ir_has(made->op, IR_EFFECT))
                require(&c, first_value(&c, made->a), is_true_side_likely(made));
            own->is_dropped = own->is_extrapolated;
        }
    }
}

/* What was speculated needs no dropping: value numbering finds it. */
bool versions_drop_check(ir_rewriter *rewriter, const version_plan *plan, ir_ref old, ir_ref *result)
{
    const ir_instruction *check = ir_at(plan->function, old);
    if (!plan->notes[old].is_dropped)
        return false;
    ir_ref x = ir_mapped(rewriter, check->a);
    if (check->op == IR_GUARD)
        range_learn(rewriter->builder, x, true);
    else
        *result = ir_op2(rewriter->builder, wrapping(check->op), x, ir_mapped(rewriter, check->b));
    return true;
}
