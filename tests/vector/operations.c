/* Every vector and saturating operation at every type, alone: on variables, with a constant on either side,
 * and with one operand twice. Saturation is exhaustive at 8 bits, and takes every pair of edges at the other
 * widths. */
#include "core/eval/lanes.h"
#include "tests/vector/harness.h"

typedef struct single {
    ir_op op;
    ir_type result, operands[3];
    int constant_operand; /* or -1 */
    graft_bits constant;
    bool repeats_operand;
} single;

static ir_ref build_single(ir_builder *b, const ir_ref operands[3], const void *user)
{
    const single *s = user;
    ir_ref values[3] = {operands[0], operands[s->repeats_operand ? 0 : 1], operands[2]};
    if (s->constant_operand >= 0)
        values[s->constant_operand] = ir_constant(b, s->operands[s->constant_operand], &s->constant);
    return ir_emit(b, (ir_instruction){s->op, s->result, 0, values[0], values[1], values[2]});
}

static subject subject_of(const single *s)
{
    bool is_arithmetic = (s->op >= IR_FADD && s->op <= IR_FDIV) || (s->op >= IR_FSQRT && s->op <= IR_FMAX) ||
                         (s->op >= IR_FFLOOR && s->op <= IR_FNEAREST) || s->op == IR_FCONVERT;
    return (subject){
        {s->operands[0], s->operands[1], s->operands[2]}, build_single, s, .any_nan_agrees = is_arithmetic};
}

/* Fills in the operand types that the opcode's form gives to `type`. False if it does not take that type. */
static bool describe(single *s, ir_op op, ir_type type, ir_type named)
{
    unsigned form = ir_ops[op].form;
    *s = (single){op, GRAFT_VOID, {type, type, GRAFT_VOID}, .constant_operand = -1};
    if (!ir_ops[op].name || form < IR_FORM_UNARY || form >= IR_FORM_SHUFFLE ||
        (form == IR_FORM_CONVERT) != (named != GRAFT_VOID))
        return false;
    if (form <= IR_FORM_REDUCE)
        s->operands[1] = GRAFT_VOID;
    if (form == IR_FORM_SHIFT || form == IR_FORM_EXTRACT)
        s->operands[1] = GRAFT_I32;
    if (form == IR_FORM_TERNARY || form == IR_FORM_SELECT)
        s->operands[2] = type;
    if (form == IR_FORM_SELECT)
        s->operands[0] = GRAFT_I32;
    if (form == IR_FORM_INSERT) {
        s->operands[1] = ir_lane_type(type);
        s->operands[2] = GRAFT_I32;
    }
    s->result = ir_result_type(op, named, s->operands[0], s->operands[1], s->operands[2]);
    return s->result != GRAFT_VOID;
}

static bool saturates(ir_op op)
{
    return strstr(ir_ops[op].name, "_sat") || op == IR_UAVERAGE;
}

static void each_operation(void (*test)(single *s, unsigned effort), unsigned effort)
{
    for (unsigned op = IR_ADD; op <= IR_BITMASK; op++)
        for (unsigned type = GRAFT_I8; type < IR_TYPE_COUNT; type++)
            for (unsigned named = GRAFT_VOID; named < IR_TYPE_COUNT; named++) {
                single s;
                if (describe(&s, (ir_op)op, (ir_type)type, (ir_type)named) &&
                    (ir_is_vector((ir_type)type) || ir_is_vector(s.result) || saturates(s.op)))
                    test(&s, effort);
            }
}

static void test_with_constant(single s, int operand, graft_bits constant)
{
    s.constant_operand = operand;
    s.constant = constant;
    subject with_constant = subject_of(&s);
    harness_test(&with_constant, 12);
}

static graft_bits uniform(ir_type type, int64_t lane)
{
    graft_bits bits = {0};
    for (unsigned i = 0; i < vector_lane_count(type); i++)
        vector_set_lane(&bits, type, i, (uint64_t)lane);
    return bits;
}

static void test_constants(const single *s, int operand, unsigned effort)
{
    ir_type type = s->operands[operand];
    unsigned form = ir_ops[s->op].form;
    bool is_index = (form == IR_FORM_EXTRACT && operand == 1) || (form == IR_FORM_INSERT && operand == 2);
    for (unsigned lane = 0; is_index && lane <= vector_lane_count(s->operands[0]); lane++)
        test_with_constant(*s, operand, uniform(type, lane));
    bool is_count = form == IR_FORM_SHIFT && operand == 1;
    const int64_t special[] = {0, -1, 1, is_count ? ir_lane_bits(s->result) - 1 : ir_signed_max(type),
                               is_count ? 3 : ir_signed_min(type)};
    for (size_t i = 0; i < sizeof special / sizeof *special && !is_index; i++)
        if (is_count || (effort && (operand > 0 || i == 0)))
            test_with_constant(*s, operand, uniform(type, special[i]));
    for (unsigned i = 0; i < effort; i++)
        test_with_constant(*s, operand, harness_value(type));
}

static void test_without_nan(const single *s)
{
    subject promising = subject_of(s);
    promising.promises_no_nan = true;
    harness_prepare(&promising);
    for (unsigned round = 0; round < 40; round++) {
        graft_bits operands[3] = {0};
        for (unsigned n = 0; n < 2; n++) {
            operands[n] = harness_value(s->operands[n]);
            for (unsigned i = 0; i < vector_lane_count(s->operands[n]); i++)
                if (eval_is_nan(s->operands[n], vector_lane(&operands[n], s->operands[n], i)))
                    vector_set_lane(&operands[n], s->operands[n], i, 0);
        }
        harness_compare(operands, false);
    }
}

static void test_operation(single *s, unsigned effort)
{
    subject plain = subject_of(s);
    harness_test(&plain, 40 + 60 * effort);
    if (s->op >= IR_FEQ && s->op <= IR_FUNORDERED)
        test_without_nan(s);
    for (int operand = 0; operand < 3 && s->operands[1]; operand++)
        if (s->operands[operand])
            test_constants(s, operand, effort);
    s->repeats_operand = true;
    if (s->operands[0] == s->operands[1] && effort)
        harness_test(&plain, 12);
}

void test_operations(unsigned effort)
{
    each_operation(test_operation, effort);
}

/* Stores all of a type's lane values if there are few enough, else its edges. Returns how many. */
static unsigned lane_values(ir_type type, uint64_t values[256])
{
    if (ir_lane_bits(type) > 8)
        return harness_edges(type, values);
    for (unsigned i = 0; i < 256; i++)
        values[i] = i;
    return 256;
}

static void test_every_pair(single *s, unsigned effort)
{
    (void)effort;
    ir_type type = s->operands[0];
    if (!saturates(s->op) || ir_is_float(ir_lane_type(type)))
        return;
    subject plain = subject_of(s);
    harness_prepare(&plain);
    uint64_t values[256];
    unsigned count = lane_values(type, values), lanes = vector_lane_count(type);
    bool shifts = ir_ops[s->op].form == IR_FORM_SHIFT;
    unsigned second_count = shifts ? ir_lane_bits(type) + 1 : s->operands[1] ? count : 1;
    for (unsigned second = 0; second < second_count; second++)
        for (unsigned first = 0; first < count; first += lanes) {
            graft_bits operands[3] = {
                {{0}}, shifts ? uniform(GRAFT_I32, second) : uniform(type, (int64_t)values[second])};
            for (unsigned i = 0; i < lanes; i++)
                vector_set_lane(&operands[0], type, i, values[(first + i) % count]);
            harness_compare(operands, count == 256 && !shifts && second % 32 != 0);
        }
}

void test_saturation(void)
{
    each_operation(test_every_pair, 0);
}
