/* Finds saturating arithmetic that was written as widen, add, clamp, narrow.
 * Compilers drop the clamps that cannot bite, so the match is by ranges: whatever stands between the exact
 * sum and the result must cut the sum's range just as saturation would. */
#include "core/lower/vector/shuffle.h"

enum { MAX_CLAMPS = 4 };
#define MOST_LIMIT ((int64_t)1 << 33) /* beyond any narrow type's range */

typedef struct range {
    int64_t low, high;
} range;

/* A sum or difference of two extended values, on its way to being narrowed. */
typedef struct wide_sum {
    ir_op op, extension;
    ir_ref narrow[2]; /* 0 where the operand is a constant */
    int64_t constants[2];
    range exact;
} wide_sum;

static bool is_signed_extension(ir_op op)
{
    return op == IR_SEXT || op == IR_SEXT_HIGH;
}

static range range_of(ir_type type, bool is_signed)
{
    return is_signed ? (range){ir_signed_min(type), ir_signed_max(type)}
                     : (range){0, (int64_t)ir_lane_mask(type)};
}

static int64_t clamped_to(range limits, int64_t value)
{
    return value < limits.low ? limits.low : value > limits.high ? limits.high : value;
}

static range cut(range values, range limits)
{
    return (range){clamped_to(limits, values.low), clamped_to(limits, values.high)};
}

static bool is_extension_from(const lowering *l, ir_instruction instruction, ir_type narrow, ir_type wide)
{
    return instruction.op >= IR_SEXT && instruction.op <= IR_ZEXT_HIGH && instruction.type == wide &&
           ir_type_of(l->function, instruction.a) == narrow;
}

static bool match_exact_sum(const lowering *l, ir_instruction sum, ir_type narrow, wide_sum *found)
{
    const ir_ref operands[2] = {sum.a, sum.b};
    *found = (wide_sum){.op = (ir_op)sum.op};
    for (unsigned i = 0; i < 2; i++) {
        ir_instruction source = vector_source(l->function, operands[i]);
        if (vector_uniform(l->function, operands[i], &found->constants[i]))
            continue;
        if (!is_extension_from(l, source, narrow, (ir_type)sum.type) ||
            (found->extension && found->extension != source.op))
            return false;
        found->extension = (ir_op)source.op;
        found->narrow[i] = source.a;
    }
    range whole = range_of(narrow, is_signed_extension(found->extension)), terms[2];
    /* Folders write a - c as a + -c, where an unsigned a cannot hold -c. */
    if (found->op == IR_ADD && whole.low == 0 && found->constants[1] < 0 &&
        found->constants[1] >= -whole.high) {
        found->op = IR_SUB;
        found->constants[1] = -found->constants[1];
    }
    for (unsigned i = 0; i < 2; i++) {
        if (found->constants[i] != clamped_to(whole, found->constants[i]))
            return false;
        terms[i] = found->narrow[i] ? whole : (range){found->constants[i], found->constants[i]};
    }
    found->exact = found->op == IR_ADD ? (range){terms[0].low + terms[1].low, terms[0].high + terms[1].high}
                                       : (range){terms[0].low - terms[1].high, terms[0].high - terms[1].low};
    return found->extension != IR_NOP;
}

/* The min or max of a value and a constant. */
typedef struct clamp {
    ir_op op;
    ir_ref value;
    int64_t limit;
} clamp;

/* x < c ? x : k is a min, and x < c ? k : x a max, if k is c or just below it. */
static bool match_selected_clamp(const lowering *l, ir_instruction select, ir_type wide, clamp *found)
{
    ir_instruction test = vector_source(l->function, select.a);
    int64_t bound;
    if (test.op < IR_SLT || test.op > IR_UGT || ir_type_of(l->function, test.a) != wide ||
        !vector_uniform(l->function, test.b, &bound) || bound < -MOST_LIMIT || bound > MOST_LIMIT)
        return false;
    ir_op order = (ir_op)(IR_SLT + (test.op - IR_SLT) % 4);
    bound += order == IR_SLE || order == IR_SGT;
    bool is_below_first = order == IR_SLT || order == IR_SLE;
    ir_ref below = is_below_first ? select.b : select.c, above = is_below_first ? select.c : select.b;
    bool is_min = vector_same(l->function, below, test.a);
    uint64_t limit;
    if (!vector_same(l->function, is_min ? below : above, test.a) ||
        !vector_is_splat(l->function, is_min ? above : below, wide, &limit))
        return false;
    *found = (clamp){(ir_op)((test.op >= IR_ULT ? IR_UMIN : IR_SMIN) + !is_min), test.a,
                     ir_sign_extend(wide, limit)};
    /* Stepping a bound that is at its type's limit would wrap. */
    bool is_inside = bound > (test.op >= IR_ULT ? 0 : ir_signed_min(wide)) && bound <= ir_signed_max(wide);
    return is_inside && (found->limit == bound || found->limit == bound - 1);
}

static bool match_clamp(const lowering *l, ir_instruction source, ir_type wide, clamp *found)
{
    if (source.op == (ir_is_vector(wide) ? IR_BIT_SELECT : IR_SELECT))
        return match_selected_clamp(l, source, wide, found);
    *found = (clamp){(ir_op)source.op, source.a, 0};
    return source.op >= IR_SMIN && source.op <= IR_UMAX && source.type == wide &&
           vector_uniform(l->function, source.b, &found->limit);
}

/* What stands between a wide value and its narrow form. */
typedef struct narrowing {
    ir_op op; /* TRUNC, or a saturating form of it */
    ir_type narrow;
    ir_ref value;
    unsigned clamp_count;
    clamp clamps[MAX_CLAMPS]; /* outermost first */
} narrowing;

static narrowing take_apart(const lowering *l, ir_op op, ir_ref value, ir_type narrow, ir_type wide)
{
    narrowing found = {op, narrow, .value = value};
    ir_instruction source = vector_source(l->function, value);
    uint64_t kept;
    /* Without a truncating narrowing, hosts mask and then narrow with saturation. */
    if (source.op == IR_AND && op != IR_STRUNC_SAT && vector_is_splat(l->function, source.b, wide, &kept) &&
        kept == ir_lane_mask(narrow)) {
        found.op = IR_TRUNC;
        found.value = source.a;
    }
    while (found.clamp_count < MAX_CLAMPS &&
           match_clamp(l, vector_source(l->function, found.value), wide, &found.clamps[found.clamp_count]))
        found.value = found.clamps[found.clamp_count++].value;
    return found;
}

/* Whether a narrowing treats these values just as clamping them to its signed or unsigned range would. */
static bool saturates(const narrowing *n, range values, bool is_signed)
{
    range wanted = cut(values, range_of(n->narrow, is_signed));
    for (unsigned i = n->clamp_count; i-- > 0;) {
        ir_op op = n->clamps[i].op;
        int64_t limit = n->clamps[i].limit;
        if (op >= IR_UMIN && (limit < 0 || values.low < 0))
            return false;
        values = cut(values,
                     op == IR_SMIN || op == IR_UMIN ? (range){INT64_MIN, limit} : (range){limit, INT64_MAX});
    }
    if (n->op == IR_UTRUNC_SAT && values.low < 0)
        return false;
    if (n->op != IR_TRUNC)
        values = cut(values, range_of(n->narrow, n->op == IR_STRUNC_SAT));
    return values.low == wanted.low && values.high == wanted.high;
}

static bool match_saturating_sum(const lowering *l, const narrowing *n, ir_type wide, wide_sum *found)
{
    ir_instruction sum = vector_source(l->function, n->value);
    return (sum.op == IR_ADD || sum.op == IR_SUB) && sum.type == wide &&
           match_exact_sum(l, sum, n->narrow, found) &&
           saturates(n, found->exact, is_signed_extension(found->extension));
}

static ir_ref emit_saturating(lowering *l, ir_type type, const wide_sum *sum)
{
    ir_ref operands[2];
    for (unsigned i = 0; i < 2; i++)
        operands[i] = sum->narrow[i] ? sum->narrow[i] : integer(l, type, sum->constants[i]);
    ir_op signed_op = sum->op == IR_ADD ? IR_SADD_SAT : IR_SSUB_SAT;
    return emit2(l, (ir_op)(signed_op + !is_signed_extension(sum->extension)), type, operands[0],
                 operands[1]);
}

bool vector_ends_scalar_idiom(const ir_function *function, const operation *o)
{
    if (o->op < IR_TRUNC || o->op > IR_SUTRUNC_SAT)
        return false;
    const lowering l = {.function = function};
    narrowing n = take_apart(&l, o->op, o->x, o->result, o->type);
    wide_sum sum;
    return match_saturating_sum(&l, &n, o->type, &sum);
}

static ir_ref scalar_sum(lowering *l, const operation *o)
{
    narrowing n = take_apart(l, o->op, o->x, o->result, o->type);
    wide_sum sum;
    return match_saturating_sum(l, &n, o->type, &sum) ? emit_saturating(l, o->result, &sum) : 0;
}

/* A shuffle of the even lanes truncates. Returns the lanes that it narrows from, or GRAFT_VOID. */
static ir_type truncated_type(const lowering *l, const operation *o)
{
    shuffle_mask mask = shuffle_mask_of(l->function, o->z);
    for (unsigned size = 1; size < 8; size *= 2) {
        shuffle_mask even = shuffle_pattern(&(shuffle_step){.kind = SHUFFLE_UNZIP, .lane_bytes = size});
        if (memcmp(mask.bytes, even.bytes, SHUFFLE_BYTES) == 0)
            return vector_with_lane_bytes(2 * size);
    }
    return GRAFT_VOID;
}

/* Takes apart both operands of a narrowing or a shuffle. Returns their type, or GRAFT_VOID. */
static ir_type take_halves_apart(const lowering *l, const operation *o, narrowing halves[2])
{
    ir_type wide = o->op == IR_SHUFFLE ? truncated_type(l, o) : o->type;
    ir_op op = o->op == IR_SHUFFLE ? IR_TRUNC : (ir_op)(o->op - IR_SNARROW_SAT + IR_STRUNC_SAT);
    for (unsigned i = 0; i < 2 && wide; i++)
        halves[i] = take_apart(l, op, i ? o->y : o->x, vector_narrower(wide), wide);
    return wide;
}

/* The two operands must be the low and the high half of the same sum. */
static ir_ref sum_in_halves(lowering *l, const operation *o)
{
    narrowing halves[2];
    wide_sum low, high;
    ir_type wide = take_halves_apart(l, o, halves);
    if (!wide || !match_saturating_sum(l, &halves[0], wide, &low) ||
        !match_saturating_sum(l, &halves[1], wide, &high) || low.op != high.op ||
        high.extension - low.extension != IR_SEXT_HIGH - IR_SEXT)
        return 0;
    for (unsigned i = 0; i < 2; i++)
        if (low.narrow[i] != high.narrow[i] || low.constants[i] != high.constants[i])
            return 0;
    return emit_saturating(l, vector_narrower(wide), &low);
}

static ir_ref clamps_in_halves(lowering *l, const operation *o)
{
    narrowing halves[2];
    ir_type wide = take_halves_apart(l, o, halves);
    if (!wide || !halves[0].clamp_count)
        return 0;
    range any = range_of(wide, true);
    for (unsigned is_signed = 0; is_signed < 2; is_signed++)
        if (saturates(&halves[0], any, is_signed) && saturates(&halves[1], any, is_signed))
            return emit2(l, is_signed ? IR_SNARROW_SAT : IR_SUNARROW_SAT, wide, halves[0].value,
                         halves[1].value);
    return 0;
}

const vector_rule vector_idiom_rules[] = {
    {IR_TRUNC, IR_SUTRUNC_SAT, "widen, add, clamp, narrow", scalar_sum},
    {IR_SNARROW_SAT, IR_SUNARROW_SAT, "widen, add, clamp, narrow", sum_in_halves},
    {IR_SHUFFLE, IR_SHUFFLE, "widen, add, clamp, narrow", sum_in_halves},
    {IR_SNARROW_SAT, IR_SUNARROW_SAT, "clamp, narrow", clamps_in_halves},
    {IR_SHUFFLE, IR_SHUFFLE, "clamp, narrow", clamps_in_halves},
    {0},
};
