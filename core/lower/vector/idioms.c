/* Finds saturating arithmetic that was written as widen, add, clamp, narrow.
 * Compilers drop the clamps that cannot bite, so the match is by ranges: whatever stands between the exact
 * sum and the result must cut the sum's range just as saturation would. */
#include "core/lower/vector/shuffle.h"

enum { MAX_CLAMPS = 4 };

typedef struct range {
    int64_t low, high;
} range;

/* A sum or difference of two extended values, on its way to being narrowed. */
typedef struct wide_sum {
    ir_op op, extension;
    ir_ref narrow[2]; /* 0 where the operand is a constant */
    int64_t constants[2];
    range exact, clamped;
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
    found->clamped = found->exact;
    return found->extension != IR_NOP;
}

static bool match_clamped_sum(const lowering *l, ir_ref value, ir_type narrow, ir_type wide, unsigned depth,
                              wide_sum *found)
{
    ir_instruction source = vector_source(l->function, value);
    if (source.type != wide)
        return false;
    if (source.op == IR_ADD || source.op == IR_SUB)
        return match_exact_sum(l, source, narrow, found);
    int64_t limit;
    if (source.op < IR_SMIN || source.op > IR_UMAX || depth == MAX_CLAMPS ||
        !vector_uniform(l->function, source.b, &limit) ||
        !match_clamped_sum(l, source.a, narrow, wide, depth + 1, found))
        return false;
    if (source.op >= IR_UMIN && (limit < 0 || found->clamped.low < 0))
        return false;
    bool is_min = source.op == IR_SMIN || source.op == IR_UMIN;
    found->clamped = cut(found->clamped, is_min ? (range){INT64_MIN, limit} : (range){limit, INT64_MAX});
    return true;
}

/* Whether narrowing `value` by `narrowing`, which is TRUNC or a saturating form of it, saturates a sum. */
static bool match_saturation(const lowering *l, ir_op narrowing, ir_ref value, ir_type narrow, ir_type wide,
                             wide_sum *found)
{
    ir_instruction source = vector_source(l->function, value);
    int64_t kept;
    /* Without a truncating narrowing, hosts mask and then narrow with saturation. */
    if (narrowing != IR_STRUNC_SAT && source.op == IR_AND && source.type == wide &&
        vector_uniform(l->function, source.b, &kept) && kept == (int64_t)ir_lane_mask(narrow)) {
        narrowing = IR_TRUNC;
        value = source.a;
    }
    if (!match_clamped_sum(l, value, narrow, wide, 0, found) ||
        (narrowing == IR_UTRUNC_SAT && found->clamped.low < 0))
        return false;
    if (narrowing != IR_TRUNC)
        found->clamped = cut(found->clamped, range_of(narrow, narrowing == IR_STRUNC_SAT));
    range saturated = cut(found->exact, range_of(narrow, is_signed_extension(found->extension)));
    return found->clamped.low == saturated.low && found->clamped.high == saturated.high;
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

static ir_ref scalar_idiom(lowering *l, const operation *o)
{
    wide_sum sum;
    return match_saturation(l, o->op, o->x, o->result, o->type, &sum) ? emit_saturating(l, o->result, &sum)
                                                                      : 0;
}

/* The two operands must be the low and the high half of the same sum. */
static ir_ref idiom_in_halves(lowering *l, ir_op narrowing, ir_type wide, ir_ref low_half, ir_ref high_half)
{
    ir_type narrow = vector_narrower(wide);
    wide_sum low, high;
    if (!match_saturation(l, narrowing, low_half, narrow, wide, &low) ||
        !match_saturation(l, narrowing, high_half, narrow, wide, &high) || low.op != high.op ||
        high.extension - low.extension != IR_SEXT_HIGH - IR_SEXT)
        return 0;
    for (unsigned i = 0; i < 2; i++)
        if (low.narrow[i] != high.narrow[i] || low.constants[i] != high.constants[i])
            return 0;
    return emit_saturating(l, narrow, &low);
}

static ir_ref narrowing_idiom(lowering *l, const operation *o)
{
    return idiom_in_halves(l, (ir_op)(o->op - IR_SNARROW_SAT + IR_STRUNC_SAT), o->type, o->x, o->y);
}

/* Taking the even lanes truncates. */
static ir_ref unzip_idiom(lowering *l, const operation *o)
{
    ir_type wide = (ir_type)vector_source(l->function, o->x).type;
    if (wide < GRAFT_I16X8 || wide > GRAFT_I64X2)
        return 0;
    shuffle_mask mask = shuffle_mask_of(l->function, o->z);
    shuffle_mask even =
        shuffle_pattern(&(shuffle_step){.kind = SHUFFLE_UNZIP, .lane_bytes = vector_lane_bytes(wide) / 2});
    return memcmp(mask.bytes, even.bytes, SHUFFLE_BYTES) == 0 ? idiom_in_halves(l, IR_TRUNC, wide, o->x, o->y)
                                                              : 0;
}

const vector_rule vector_idiom_rules[] = {
    {IR_TRUNC, IR_SUTRUNC_SAT, "widen, add, clamp, narrow", scalar_idiom},
    {IR_SNARROW_SAT, IR_SUNARROW_SAT, "widen, add, clamp, narrow", narrowing_idiom},
    {IR_SHUFFLE, IR_SHUFFLE, "widen, add, clamp, narrow", unzip_idiom},
    {0},
};
