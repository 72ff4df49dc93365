/* Widen, add, clamp, narrow: the spellings that are saturation, and near misses that must not be taken for
 * it. */
#include "core/lower/vector/shuffle.h"
#include "tests/vector/harness.h"

typedef struct idiom {
    ir_type narrow;
    ir_op extensions[2], sum, clamps[2], narrowing; /* a clamp may be IR_NOP */
    int64_t limits[2], constant;
    bool has_constant, is_masked;
    /* If not 0, clamps are selects: which of the four comparisons, and how far its bound is from
     * the limit. */
    unsigned comparison;
    int bound_offset;
} idiom;

static ir_ref build_clamp(ir_builder *b, const idiom *s, ir_op op, ir_ref value, int64_t limit)
{
    if (!s->comparison)
        return ir_op2k(b, op, value, limit);
    ir_op comparison = (ir_op)((op >= IR_UMIN ? IR_ULT : IR_SLT) + s->comparison - 1);
    bool keeps_if_true = (op == IR_SMIN || op == IR_UMIN) == (s->comparison % 2 == 1);
    ir_ref test = ir_op2k(b, comparison, value, limit + s->bound_offset);
    ir_ref constant = ir_integer(b, vector_wider(s->narrow), limit);
    return ir_op3(b, ir_is_vector(s->narrow) ? IR_BIT_SELECT : IR_SELECT, test,
                  keeps_if_true ? value : constant, keeps_if_true ? constant : value);
}

/* For vectors, `half` is 0 for the low lanes and 1 for the high. */
static ir_ref build_wide(ir_builder *b, const ir_ref operands[3], const idiom *s, unsigned half)
{
    ir_type wide = vector_wider(s->narrow);
    ir_ref terms[2];
    for (unsigned i = 0; i < 2; i++)
        terms[i] = ir_convert(b, (ir_op)(s->extensions[i] + 2 * half), wide, operands[i]);
    ir_ref value = ir_op2(b, s->sum, terms[0], s->has_constant ? ir_integer(b, wide, s->constant) : terms[1]);
    for (unsigned i = 0; i < 2; i++)
        if (s->clamps[i])
            value = build_clamp(b, s, s->clamps[i], value, s->limits[i]);
    return s->is_masked ? ir_op2k(b, IR_AND, value, (int64_t)ir_lane_mask(s->narrow)) : value;
}

static ir_ref build_idiom(ir_builder *b, const ir_ref operands[3], const void *user)
{
    const idiom *s = user;
    ir_ref low = build_wide(b, operands, s, 0);
    if (!ir_is_vector(s->narrow))
        return ir_convert(b, s->narrowing, s->narrow, low);
    ir_ref high = build_wide(b, operands, s, 1);
    if (s->narrowing != IR_TRUNC)
        return ir_op2(b, (ir_op)(s->narrowing - IR_STRUNC_SAT + IR_SNARROW_SAT), low, high);
    shuffle_mask even =
        shuffle_pattern(&(shuffle_step){.kind = SHUFFLE_UNZIP, .lane_bytes = vector_lane_bytes(s->narrow)});
    graft_bits mask;
    memcpy(mask.bytes, even.bytes, sizeof mask);
    return ir_op3(b, IR_SHUFFLE, low, high, ir_constant(b, GRAFT_I8X16, &mask));
}

static bool rarely(void)
{
    return harness_below(8) == 0;
}

static idiom random_idiom(void)
{
    idiom s = {.narrow = (ir_type)((harness_below(2) ? GRAFT_I8 : GRAFT_I8X16) + harness_below(3))};
    bool is_signed = harness_below(2);
    s.sum = harness_below(5) == 0 ? IR_MUL : harness_below(2) ? IR_ADD : IR_SUB;
    s.narrowing = harness_below(2) ? IR_TRUNC : (ir_op)(IR_STRUNC_SAT + harness_below(3));
    s.is_masked = harness_below(4) == 0;
    s.comparison = harness_below(2) * (1 + harness_below(4));
    s.bound_offset = harness_below(2) ? 0 : (int)harness_below(5) - 2;
    s.has_constant = harness_below(3) == 0;
    s.constant = (int64_t)(harness_random() & ir_lane_mask(s.narrow));
    if (harness_below(2))
        s.constant = -s.constant;
    const int64_t limits[2] = {is_signed ? ir_signed_min(s.narrow) : 0,
                               is_signed ? ir_signed_max(s.narrow) : (int64_t)ir_lane_mask(s.narrow)};
    unsigned order = harness_below(2);
    for (unsigned i = 0; i < 2; i++) {
        bool is_upper = i != order;
        s.extensions[i] = is_signed != rarely() ? IR_SEXT : IR_ZEXT;
        s.clamps[i] = harness_below(4) == 0
                          ? IR_NOP
                          : (ir_op)((is_upper ? IR_SMIN : IR_SMAX) + 2 * (harness_below(4) == 0));
        s.limits[i] = limits[is_upper] + (rarely() ? (int64_t)harness_below(3) - 1 : 0);
    }
    return s;
}

void test_idioms(unsigned effort)
{
    for (unsigned i = 0; i < 50 + 650 * effort; i++) {
        idiom s = random_idiom();
        harness_test(&(subject){{s.narrow, s.narrow}, build_idiom, .user = &s},
                     ir_is_vector(s.narrow) ? 20 : 100);
    }
}
