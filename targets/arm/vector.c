/* Vector operations on NEON: which are legal, and their instructions.
 * NEON flushes float denormals to zero, so float arithmetic goes lane by lane through VFP, and float
 * comparisons are left to vector lowering. */
#include "targets/arm/select.h"

#define TYPE(type) (1 << (GRAFT_##type - GRAFT_I8X16))

enum {
    NARROW = TYPE(I8X16) | TYPE(I16X8) | TYPE(I32X4),
    INTEGERS = NARROW | TYPE(I64X2),
    WIDE = INTEGERS & ~TYPE(I8X16),
    FLOATS = TYPE(F32X4) | TYPE(F64X2)
};

/* By IR opcode: the types of the first operand, and the instruction that stands for it or ends
 * its sequence. */
static const struct rule {
    uint8_t types;
    uint16_t opcode;
} rules[256] = {
    [IR_ADD] = {INTEGERS, ARM_VADD},
    [IR_SUB] = {INTEGERS, ARM_VSUB},
    [IR_MUL] = {NARROW, ARM_VMUL},
    [IR_NEG] = {NARROW, ARM_VNEG},
    [IR_ABS] = {NARROW, ARM_VABS},
    [IR_SMIN] = {NARROW, ARM_VMIN_S},
    [IR_SMAX] = {NARROW, ARM_VMAX_S},
    [IR_UMIN] = {NARROW, ARM_VMIN_U},
    [IR_UMAX] = {NARROW, ARM_VMAX_U},
    [IR_AND] = {INTEGERS, ARM_VAND},
    [IR_OR] = {INTEGERS, ARM_VORR},
    [IR_XOR] = {INTEGERS, ARM_VEOR},
    [IR_NOT] = {INTEGERS, ARM_VMVN},
    [IR_AND_NOT] = {INTEGERS, ARM_VBIC},
    [IR_BIT_SELECT] = {INTEGERS, ARM_VBSL},
    [IR_SHL] = {INTEGERS, ARM_VSHL_U},
    [IR_SHR] = {INTEGERS, ARM_VSHL_U},
    [IR_SAR] = {INTEGERS, ARM_VSHL_S},
    [IR_SSHL_SAT] = {INTEGERS, ARM_VQSHL_S},
    [IR_USHL_SAT] = {INTEGERS, ARM_VQSHL_U},
    [IR_POPCOUNT] = {TYPE(I8X16), ARM_VCNT},
    [IR_SADD_SAT] = {INTEGERS, ARM_VQADD_S},
    [IR_UADD_SAT] = {INTEGERS, ARM_VQADD_U},
    [IR_SSUB_SAT] = {INTEGERS, ARM_VQSUB_S},
    [IR_USUB_SAT] = {INTEGERS, ARM_VQSUB_U},
    [IR_Q15_MUL_SAT] = {TYPE(I16X8), ARM_VQRDMULH},
    [IR_UAVERAGE] = {NARROW, ARM_VRHADD},
    [IR_EQ] = {NARROW, ARM_VCEQ},
    [IR_SGT] = {NARROW, ARM_VCGT_S},
    [IR_SGE] = {NARROW, ARM_VCGE_S},
    [IR_UGT] = {NARROW, ARM_VCGT_U},
    [IR_UGE] = {NARROW, ARM_VCGE_U},
    [IR_SEXT] = {NARROW, ARM_VMOVL_S},
    [IR_ZEXT] = {NARROW, ARM_VMOVL_U},
    [IR_SEXT_HIGH] = {NARROW, ARM_VMOVL_S},
    [IR_ZEXT_HIGH] = {NARROW, ARM_VMOVL_U},
    [IR_SMUL_WIDE] = {NARROW, ARM_VMULL_S},
    [IR_UMUL_WIDE] = {NARROW, ARM_VMULL_U},
    [IR_SMUL_WIDE_HIGH] = {NARROW, ARM_VMULL_S},
    [IR_UMUL_WIDE_HIGH] = {NARROW, ARM_VMULL_U},
    [IR_SADD_PAIRS] = {NARROW, ARM_VPADDL_S},
    [IR_UADD_PAIRS] = {NARROW, ARM_VPADDL_U},
    [IR_SNARROW_SAT] = {WIDE, ARM_VQMOVN_S},
    [IR_UNARROW_SAT] = {WIDE, ARM_VQMOVN_U},
    [IR_SUNARROW_SAT] = {WIDE, ARM_VQMOVUN},
    [IR_DOT] = {TYPE(I16X8), ARM_VPADD},
    [IR_SWIZZLE] = {TYPE(I8X16), ARM_VTBL},
    [IR_ANY_TRUE] = {INTEGERS, ARM_VORR_D},
    [IR_EXTRACT_LANE] = {NARROW | FLOATS, ARM_GET_32},
    [IR_INSERT_LANE] = {NARROW | FLOATS, ARM_SET_32},
    [IR_FADD] = {FLOATS, ARM_BY_LANES},
    [IR_FSUB] = {FLOATS, ARM_BY_LANES},
    [IR_FMUL] = {FLOATS, ARM_BY_LANES},
    [IR_FDIV] = {FLOATS, ARM_BY_LANES},
    [IR_FSQRT] = {FLOATS, ARM_BY_LANES},
    [IR_FNEG] = {FLOATS, ARM_VNEG_F32},
    [IR_FABS] = {FLOATS, ARM_VABS_F32},
    [IR_SINT_TO_FLOAT] = {TYPE(I32X4), ARM_VF32_FROM_S32},
    [IR_UINT_TO_FLOAT] = {TYPE(I32X4), ARM_VF32_FROM_U32},
    [IR_FLOAT_TO_SINT_SAT] = {TYPE(F32X4), ARM_VS32_FROM_F32},
    [IR_FLOAT_TO_UINT_SAT] = {TYPE(F32X4), ARM_VU32_FROM_F32},
};

bool arm_vector_is_legal(uint32_t features, ir_op op, ir_type result, ir_type operand)
{
    (void)features;
    if (op == IR_SPLAT)
        return operand != GRAFT_I64;
    if (!ir_is_vector(operand))
        return ((op == IR_SADD_SAT || op == IR_SSUB_SAT) && operand == GRAFT_I32) ||
               op == IR_FLOAT_TO_SINT_SAT || op == IR_FLOAT_TO_UINT_SAT;
    if ((op == IR_SINT_TO_FLOAT || op == IR_UINT_TO_FLOAT) && result != GRAFT_F32X4)
        return false;
    return rules[op].types >> (operand - GRAFT_I8X16) & 1;
}

/* A count in a register is the signed low byte of each lane; a negative one shifts right. */
static void shift(selector *s, ir_ref ref, const ir_instruction *instruction)
{
    ir_op op = (ir_op)instruction->op;
    ir_type type = (ir_type)instruction->type;
    uint32_t width = ir_lane_bits(type);
    bool is_right = op == IR_SHR || op == IR_SAR;
    int64_t constant;
    if (select_is_integer(s, instruction->b, &constant) && (is_right || op == IR_SHL)) {
        SELECT(s,
               op == IR_SHL   ? ARM_VSHL
               : op == IR_SHR ? ARM_VSHR_U
                              : ARM_VSHR_S,
               type, def(ref), use(instruction->a))
            ->bits = (is_right ? width - (uint32_t)constant : (uint32_t)constant) << 16;
        return;
    }
    machine_value masked = arm_temporary(s), count = is_right ? arm_temporary(s) : masked;
    machine_value counts = select_temporary(s, type);
    arm_data(s, ARM_AND, 0, masked, instruction->b, arm_constant(width - 1));
    if (is_right)
        arm_data(s, ARM_RSB, 0, count, masked, arm_constant(0));
    SELECT(s, ARM_DUP_8, GRAFT_I8X16, def(counts), use(count));
    SELECT(s, rules[op].opcode, type, def(ref), use(instruction->a), use(counts));
}

/* The operands of an instruction that writes one d register. */
typedef struct half_sources {
    machine_value first, second;
    unsigned second_half;
} half_sources;

static void by_halves(selector *s, ir_ref ref, half_sources low, half_sources high)
{
    const ir_instruction *instruction = select_at(s, ref);
    unsigned opcode = rules[instruction->op].opcode;
    ir_type type = (ir_type)instruction->type;
    machine_value begun = select_temporary(s, type);
    SELECT(s, opcode, type, def(begun), use(low.first), use(low.second))->mode =
        arm_parts(0, 0, low.second_half);
    SELECT(s, opcode, type, def_tied(ref), use(begun), use(high.first), use(high.second))->mode =
        arm_parts(1, 0, high.second_half);
}

static void dot(selector *s, ir_ref ref, ir_ref a, ir_ref b)
{
    machine_value low = select_temporary(s, GRAFT_I32X4), high = select_temporary(s, GRAFT_I32X4);
    SELECT(s, ARM_VMULL_S, GRAFT_I16X8, def(low), use(a), use(b));
    SELECT(s, ARM_VMULL_S, GRAFT_I16X8, def(high), use(a), use(b))->mode = arm_parts(0, 1, 1);
    by_halves(s, ref, (half_sources){low, low, 1}, (half_sources){high, high, 1});
}

static bool accumulate(selector *s, ir_ref ref, ir_ref sum, ir_ref product)
{
    const ir_instruction *factors = select_match(s, product, IR_MUL);
    if (factors)
        SELECT(s, ARM_VMLA, (ir_type)factors->type, def_tied(ref), use(sum), use(factors->a),
               use(factors->b));
    return factors;
}

static bool reads_high_halves(ir_op op)
{
    return op == IR_SEXT_HIGH || op == IR_ZEXT_HIGH || op == IR_SMUL_WIDE_HIGH || op == IR_UMUL_WIDE_HIGH;
}

void arm_select_vector(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    ir_op op = (ir_op)instruction->op;
    ir_ref a = instruction->a, b = instruction->b;
    ir_type from = ir_type_of(s->ir, a);
    struct rule rule = rules[op];
    if (op == IR_BITCAST)
        select_alias(s, ref, a);
    else if (op == IR_SHUFFLE)
        arm_select_shuffle(s, ref);
    else if (op >= IR_SPLAT && op <= IR_INSERT_LANE)
        arm_select_lanes(s, ref);
    else if (!rule.types)
        select_unsupported(s);
    else if (ir_ops[op].form == IR_FORM_SHIFT)
        shift(s, ref, instruction);
    else if (ir_ops[op].form == IR_FORM_NARROW)
        by_halves(s, ref, (half_sources){a, 0, 0}, (half_sources){b, 0, 0});
    else if (op == IR_SWIZZLE)
        by_halves(s, ref, (half_sources){a, b, 0}, (half_sources){a, b, 1});
    else if (op == IR_DOT)
        dot(s, ref, a, b);
    else if (op == IR_BIT_SELECT)
        SELECT(s, ARM_VBSL, from, def_tied(ref), use(a), use(b), use(instruction->c));
    else if (rule.opcode == ARM_BY_LANES || from == GRAFT_F64X2)
        select_emit(s, ARM_BY_LANES, from, (machine_operand[]){def(ref), use(a), use(b)}, b ? 3 : 2)
            ->immediate = arm_float_opcode(op);
    else if (op != IR_ADD || !(accumulate(s, ref, a, b) || accumulate(s, ref, b, a)))
        SELECT(s, rule.opcode, from, def(ref), use(a), use(b))->mode =
            reads_high_halves(op) ? arm_parts(0, 1, b != 0) : 0;
}
