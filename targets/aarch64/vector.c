/* Selects NEON arithmetic, comparisons and conversions, and says which of them there are. */
#include "targets/aarch64/aarch64.h"

#include "core/lower/vector/values.h"

/* Sets of operand types. */
enum {
    BYTES = 1 << GRAFT_I8X16,
    HALVES = 1 << GRAFT_I16X8,
    WORDS = 1 << GRAFT_I32X4,
    LONGS = 1 << GRAFT_I64X2,
    NARROW = BYTES | HALVES | WORDS,
    WIDE = HALVES | WORDS | LONGS,
    INTEGERS = NARROW | LONGS,
    FLOATS = 1 << GRAFT_F32X4 | 1 << GRAFT_F64X2
};

/* `bits` is the instruction, or the first of several; for a shift, the one that takes a constant count. */
static const struct {
    uint32_t bits;
    uint16_t types;
} operations[256] = {
    [IR_ADD] = {A64_V_ADD, INTEGERS},
    [IR_SUB] = {A64_V_SUB, INTEGERS},
    [IR_MUL] = {A64_V_MUL, NARROW},
    [IR_NEG] = {A64_V_NEG, INTEGERS},
    [IR_ABS] = {A64_V_ABS, INTEGERS},
    [IR_SMIN] = {A64_V_SMIN, NARROW},
    [IR_SMAX] = {A64_V_SMAX, NARROW},
    [IR_UMIN] = {A64_V_UMIN, NARROW},
    [IR_UMAX] = {A64_V_UMAX, NARROW},
    [IR_AND] = {A64_V_AND, INTEGERS},
    [IR_OR] = {A64_V_ORR, INTEGERS},
    [IR_XOR] = {A64_V_EOR, INTEGERS},
    [IR_NOT] = {A64_V_NOT, INTEGERS},
    [IR_AND_NOT] = {A64_V_BIC, INTEGERS},
    [IR_BIT_SELECT] = {A64_V_BSL, INTEGERS},
    [IR_POPCOUNT] = {A64_V_CNT, BYTES},
    [IR_SWIZZLE] = {A64_V_TBL, BYTES},
    [IR_SHL] = {A64_V_SHL, INTEGERS},
    [IR_SHR] = {A64_V_USHR, INTEGERS},
    [IR_SAR] = {A64_V_SSHR, INTEGERS},
    [IR_SSHL_SAT] = {A64_V_SQSHL_BY, INTEGERS},
    [IR_USHL_SAT] = {A64_V_UQSHL_BY, INTEGERS},
    [IR_SADD_SAT] = {A64_V_SQADD, INTEGERS},
    [IR_UADD_SAT] = {A64_V_UQADD, INTEGERS},
    [IR_SSUB_SAT] = {A64_V_SQSUB, INTEGERS},
    [IR_USUB_SAT] = {A64_V_UQSUB, INTEGERS},
    [IR_Q15_MUL_SAT] = {A64_V_SQRDMULH, HALVES},
    [IR_UAVERAGE] = {A64_V_URHADD, NARROW},
    [IR_FADD] = {A64_V_FADD, FLOATS},
    [IR_FSUB] = {A64_V_FSUB, FLOATS},
    [IR_FMUL] = {A64_V_FMUL, FLOATS},
    [IR_FDIV] = {A64_V_FDIV, FLOATS},
    [IR_FNEG] = {A64_V_FNEG, FLOATS},
    [IR_FABS] = {A64_V_FABS, FLOATS},
    [IR_FSQRT] = {A64_V_FSQRT, FLOATS},
    [IR_FMIN] = {A64_V_FMIN, FLOATS},
    [IR_FMAX] = {A64_V_FMAX, FLOATS},
    [IR_FFLOOR] = {A64_V_FRINTM, FLOATS},
    [IR_FCEIL] = {A64_V_FRINTP, FLOATS},
    [IR_FTRUNC] = {A64_V_FRINTZ, FLOATS},
    [IR_FNEAREST] = {A64_V_FRINTN, FLOATS},
    [IR_EQ] = {A64_V_CMEQ, INTEGERS},
    [IR_NE] = {A64_V_CMEQ, INTEGERS},
    [IR_SGT] = {A64_V_CMGT, INTEGERS},
    [IR_SGE] = {A64_V_CMGE, INTEGERS},
    [IR_UGT] = {A64_V_CMHI, INTEGERS},
    [IR_UGE] = {A64_V_CMHS, INTEGERS},
    [IR_FEQ] = {A64_V_FCMEQ, FLOATS},
    [IR_FGT] = {A64_V_FCMGT, FLOATS},
    [IR_FGE] = {A64_V_FCMGE, FLOATS},
    [IR_SEXT] = {A64_V_SSHLL, NARROW},
    [IR_ZEXT] = {A64_V_SSHLL | A64_UNSIGNED, NARROW},
    [IR_SEXT_HIGH] = {A64_V_SSHLL | A64_FULL, NARROW},
    [IR_ZEXT_HIGH] = {A64_V_SSHLL | A64_UNSIGNED | A64_FULL, NARROW},
    [IR_SMUL_WIDE] = {A64_V_SMULL, NARROW},
    [IR_UMUL_WIDE] = {A64_V_SMULL | A64_UNSIGNED, NARROW},
    [IR_SMUL_WIDE_HIGH] = {A64_V_SMULL | A64_FULL, NARROW},
    [IR_UMUL_WIDE_HIGH] = {A64_V_SMULL | A64_UNSIGNED | A64_FULL, NARROW},
    [IR_SADD_PAIRS] = {A64_V_SADDLP, NARROW},
    [IR_UADD_PAIRS] = {A64_V_UADDLP, NARROW},
    [IR_DOT] = {A64_V_SMULL, HALVES},
    [IR_SNARROW_SAT] = {A64_V_SQXTN, WIDE},
    [IR_UNARROW_SAT] = {A64_V_UQXTN, WIDE},
    [IR_SUNARROW_SAT] = {A64_V_SQXTUN, WIDE},
    [IR_FCONVERT] = {A64_V_FCVTL, FLOATS},
    [IR_SINT_TO_FLOAT] = {A64_V_SCVTF, WORDS},
    [IR_UINT_TO_FLOAT] = {A64_V_SCVTF | A64_UNSIGNED, WORDS},
    [IR_FLOAT_TO_SINT_SAT] = {A64_V_FCVTZS, FLOATS},
    [IR_FLOAT_TO_UINT_SAT] = {A64_V_FCVTZS | A64_UNSIGNED, FLOATS},
};

bool a64_vector_is_legal(uint32_t features, ir_op op, ir_type result, ir_type operand)
{
    (void)features;
    if (!ir_is_vector(result) && !ir_is_vector(operand))
        return op == IR_FLOAT_TO_SINT_SAT || op == IR_FLOAT_TO_UINT_SAT || (op >= IR_SMIN && op <= IR_UMAX);
    return (op >= IR_SPLAT && op <= IR_SHUFFLE) || (op >= IR_ANY_TRUE && op <= IR_BITMASK) ||
           operations[op].types >> operand & 1;
}

static uint32_t size_of(ir_type type)
{
    return ir_is_float(ir_lane_type(type)) ? a64_precision(type) : a64_lanes(type);
}

/* The signedness and half of a widening operation. */
static uint32_t variant_of(const ir_instruction *i)
{
    return operations[i->op].bits & (A64_UNSIGNED | A64_FULL);
}

static bool is_extension(const ir_instruction *i)
{
    return i->op >= IR_SEXT && i->op <= IR_ZEXT_HIGH;
}

/* The instruction under single-use bitcasts, if folding saves it and it makes this type; else a NOP. */
static const ir_instruction *foldable(const selector *s, ir_ref ref, ir_type type)
{
    while (select_match(s, ref, IR_BITCAST))
        ref = select_at(s, ref)->a;
    const ir_instruction *i = select_at(s, ref);
    return i->type == type && select_match(s, ref, (ir_op)i->op) ? i : select_at(s, 0);
}

/* Sums. */

/* to = total + part, or total - part, by the instruction that makes `part`. */
static bool accumulate(selector *s, ir_ref to, ir_ref total, const ir_instruction *part, bool subtracts)
{
    if (part->op == IR_NOP || part->op == IR_CONST || part->op == IR_PARAM || part->op == IR_LOAD)
        return false;
    ir_type type = ir_type_of(s->ir, to);
    uint32_t narrow = type == GRAFT_I8X16 ? 0 : a64_lanes(vector_narrower(type));
    uint32_t widened = variant_of(part) | narrow | (subtracts ? A64_WIDENED_SUBTRACT : 0), bits;
    int64_t count;
    if (is_extension(part)) {
        const ir_instruction *other = foldable(s, total, type);
        bool are_alike = other->op == part->op;
        a64_binary(s, (are_alike ? A64_V_SADDL : A64_V_SADDW) | widened, to, are_alike ? other->a : total,
                   part->a);
        return true;
    }
    if (part->op == IR_MUL)
        bits = A64_V_MLA | a64_lanes(type) | (subtracts ? A64_UNSIGNED : 0);
    else if (part->op >= IR_SMUL_WIDE && part->op <= IR_UMUL_WIDE_HIGH)
        bits = A64_V_SMLAL | widened;
    else if (!subtracts && (part->op == IR_SADD_PAIRS || part->op == IR_UADD_PAIRS))
        bits = A64_V_SADALP | widened;
    else if (!subtracts && (part->op == IR_SHR || part->op == IR_SAR) &&
             select_is_integer(s, part->b, &count))
        bits = A64_V_SSRA | variant_of(part) | (2 * ir_lane_bits(type) - (uint32_t)count) << 16;
    else
        return false;
    const machine_operand operands[] = {def_tied(to), use(total), use(part->a), use(part->b)};
    bool has_two = part->b && ir_ops[part->op].form != IR_FORM_SHIFT;
    a64_with_bits(select_emit(s, A64_WORD, type, operands, 3 + has_two), bits);
    return true;
}

static void select_sum(selector *s, ir_ref ref, const ir_instruction *sum)
{
    ir_type type = (ir_type)sum->type;
    if (!accumulate(s, ref, sum->a, foldable(s, sum->b, type), sum->op == IR_SUB) &&
        (sum->op == IR_SUB || !accumulate(s, ref, sum->b, foldable(s, sum->a, type), false)))
        a64_binary(s, operations[sum->op].bits | a64_lanes(type), ref, sum->a, sum->b);
}

static void select_dot(selector *s, ir_ref ref, const ir_instruction *dot)
{
    uint32_t multiply = A64_V_SMULL | a64_lanes(GRAFT_I16X8);
    machine_value low = a64_binary(s, multiply, select_temporary(s, GRAFT_I32X4), dot->a, dot->b);
    machine_value high = a64_binary(s, multiply | A64_FULL, select_temporary(s, GRAFT_I32X4), dot->a, dot->b);
    a64_binary(s, A64_V_ADDP | a64_lanes(GRAFT_I32X4), ref, low, high);
}

/* Bits. */

static void select_or(selector *s, ir_ref ref, const ir_instruction * or)
{
    ir_ref right = vector_inverse(s->ir, or->b), left = vector_inverse(s->ir, or->a);
    if (right)
        a64_binary(s, A64_V_ORN, ref, or->a, right);
    else if (left)
        a64_binary(s, A64_V_ORN, ref, or->b, left);
    else
        a64_binary(s, A64_V_ORR, ref, or->a, or->b);
}

/* One of three instructions overwrites each operand, so one that is likely to die here is chosen. */
static void select_bits(selector *s, ir_ref ref, const ir_instruction *select)
{
    ir_type type = (ir_type)select->type;
    if (foldable(s, select->a, vector_source(s->ir, select->a).type)->op != IR_NOP &&
        !ir_is_constant(s->ir, select->a))
        A64_SELECT(s, A64_WORD, A64_V_BSL, def_tied(ref), use(select->a), use(select->b), use(select->c));
    else if (foldable(s, select->b, type)->op != IR_NOP)
        A64_SELECT(s, A64_WORD, A64_V_BIF, def_tied(ref), use(select->b), use(select->c), use(select->a));
    else
        A64_SELECT(s, A64_WORD, A64_V_BIT, def_tied(ref), use(select->c), use(select->b), use(select->a));
}

static void shift_by_constant(selector *s, ir_ref ref, const ir_instruction *shift, uint32_t count)
{
    ir_type type = (ir_type)shift->type;
    uint32_t width = ir_lane_bits(type);
    const ir_instruction *source = foldable(s, shift->a, type);
    if (shift->op == IR_SHR || shift->op == IR_SAR)
        a64_unary(s, operations[shift->op].bits | (2 * width - count) << 16, ref, shift->a);
    else if (shift->op == IR_SHL && is_extension(source) && count < width / 2)
        a64_unary(s, operations[source->op].bits | (width / 2 + count) << 16, ref, source->a);
    else
        a64_unary(s, operations[shift->op].bits | (width + count) << 16, ref, shift->a);
}

/* Each lane's count is its lowest byte, and a negative one shifts to the right. */
static void select_shift(selector *s, ir_ref ref, const ir_instruction *shift)
{
    ir_type type = (ir_type)shift->type;
    int64_t constant;
    uint32_t mask;
    if (select_is_integer(s, shift->b, &constant)) {
        shift_by_constant(s, ref, shift, (uint32_t)constant);
        return;
    }
    a64_logical_immediate(GRAFT_I32, ir_lane_bits(type) - 1, &mask);
    machine_value count =
        a64_unary(s, A64_AND_IMMEDIATE | mask, select_temporary(s, GRAFT_I32), a64_low_bits(s, shift->b));
    if (shift->op == IR_SHR || shift->op == IR_SAR)
        count = a64_binary(s, A64_ADD | A64_SUBTRACT, select_temporary(s, GRAFT_I32), 0, count);
    count = a64_unary(s, A64_V_DUP_GENERAL | a64_lane(1, 0), select_temporary(s, type), count);
    uint32_t bits = (shift->op >= IR_SSHL_SAT ? A64_V_SQSHL : A64_V_SSHL) | variant_of(shift);
    a64_binary(s, bits | a64_lanes(type), ref, shift->a, count);
}

/* Comparisons. */

static uint32_t against_zero(unsigned comparison)
{
    static const uint32_t forms[IR_FUNORDERED + 1] = {
        [IR_EQ] = A64_V_CMEQ_ZERO,   [IR_SGT] = A64_V_CMGT_ZERO,  [IR_SGE] = A64_V_CMGE_ZERO,
        [IR_SLT] = A64_V_CMLT_ZERO,  [IR_SLE] = A64_V_CMLE_ZERO,  [IR_FEQ] = A64_V_FCMEQ_ZERO,
        [IR_FGT] = A64_V_FCMGT_ZERO, [IR_FGE] = A64_V_FCMGE_ZERO, [IR_FLT] = A64_V_FCMLT_ZERO,
        [IR_FLE] = A64_V_FCMLE_ZERO};
    return forms[comparison];
}

static void select_inequality(selector *s, ir_ref ref, ir_type type, ir_ref a, ir_ref b)
{
    if (!vector_is_zero(s->ir, b)) {
        a64_unary(s, A64_V_NOT, ref,
                  a64_binary(s, A64_V_CMEQ | a64_lanes(type), select_temporary(s, type), a, b));
        return;
    }
    const ir_instruction *and = foldable(s, a, vector_source(s->ir, a).type);
    bool is_and = and->op == IR_AND;
    a64_binary(s, A64_V_CMTST | a64_lanes(type), ref, is_and ? and->a : a, is_and ? and->b : a);
}

static void select_comparison(selector *s, ir_ref ref, const ir_instruction *i, ir_type type)
{
    if (i->op == IR_NE)
        select_inequality(s, ref, type, i->a, i->b);
    else if (vector_is_zero(s->ir, i->b) && against_zero(i->op))
        a64_unary(s, against_zero(i->op) | size_of(type), ref, i->a);
    else if (vector_is_zero(s->ir, i->a) && against_zero(ir_swapped(i->op)))
        a64_unary(s, against_zero(ir_swapped(i->op)) | size_of(type), ref, i->b);
    else
        a64_binary(s, operations[i->op].bits | size_of(type), ref, i->a, i->b);
}

/* Conversions. An instruction that writes 64 bits clears the others. */

static void select_narrowing(selector *s, ir_ref ref, const ir_instruction *i)
{
    uint32_t bits = operations[i->op].bits | a64_lanes((ir_type)i->type);
    if (vector_is_zero(s->ir, i->b)) {
        a64_unary(s, bits, ref, i->a);
        return;
    }
    machine_value low = a64_unary(s, bits, select_temporary(s, (ir_type)i->type), i->a);
    A64_SELECT(s, A64_WORD, bits | A64_FULL, def_tied(ref), use(low), use(i->b));
}

static void select_conversion(selector *s, ir_ref ref, const ir_instruction *i, ir_type from)
{
    uint32_t bits = operations[i->op].bits, sign = bits & A64_UNSIGNED;
    if (i->op == IR_FCONVERT) {
        a64_unary(s, from == GRAFT_F32X4 ? A64_V_FCVTL : A64_V_FCVTN, ref, i->a);
    } else if (i->type == GRAFT_F64X2) {
        machine_value longs =
            a64_unary(s, A64_V_SSHLL | sign | 32 << 16, select_temporary(s, GRAFT_I64X2), i->a);
        a64_unary(s, bits | a64_precision(GRAFT_F64X2), ref, longs);
    } else if (from == GRAFT_F64X2) {
        machine_value longs =
            a64_unary(s, bits | a64_precision(from), select_temporary(s, GRAFT_I64X2), i->a);
        a64_unary(s, A64_V_SQXTN | sign | a64_lanes(GRAFT_I32X4), ref, longs);
    } else {
        a64_unary(s, bits, ref, i->a);
    }
}

void a64_select_vector(selector *s, ir_ref ref)
{
    const ir_instruction *i = select_at(s, ref);
    ir_type type = ir_type_of(s->ir, i->a);
    uint32_t bits = operations[i->op].bits;
    if (!bits)
        select_unsupported(s);
    switch (i->op) {
    case IR_ADD:
    case IR_SUB: select_sum(s, ref, i); return;
    case IR_DOT: select_dot(s, ref, i); return;
    case IR_OR: select_or(s, ref, i); return;
    case IR_BIT_SELECT: select_bits(s, ref, i); return;
    case IR_AND:
    case IR_XOR:
    case IR_AND_NOT: a64_binary(s, bits, ref, i->a, i->b); return;
    case IR_NOT: a64_unary(s, bits, ref, i->a); return;
    default: break;
    }
    if (ir_is_comparison(i->op))
        select_comparison(s, ref, i, type);
    else if (ir_ops[i->op].form == IR_FORM_SHIFT)
        select_shift(s, ref, i);
    else if (ir_ops[i->op].form == IR_FORM_NARROW)
        select_narrowing(s, ref, i);
    else if (is_extension(i))
        a64_unary(s, bits | ir_lane_bits(type) << 16, ref, i->a);
    else if (i->op >= IR_FCONVERT && i->op <= IR_FLOAT_TO_UINT_SAT)
        select_conversion(s, ref, i, type);
    else if (i->b)
        a64_binary(s, bits | size_of(type), ref, i->a, i->b);
    else
        a64_unary(s, bits | size_of(type), ref, i->a);
}
