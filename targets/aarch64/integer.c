/* Selects scalar integer arithmetic, bit operations and changes of width. */
#include "targets/aarch64/aarch64.h"

static bool is_low_mask(uint64_t mask)
{
    return mask && !(mask & (mask + 1));
}

static unsigned mask_length(uint64_t mask)
{
    return (unsigned)__builtin_popcountll(mask);
}

static unsigned lesser(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* The instruction, if folding saves it and it is `something op constant`; the constant is given unsigned. */
static const ir_instruction *match_constant(const selector *s, ir_ref ref, ir_op op, uint64_t *constant)
{
    const ir_instruction *instruction = select_match(s, ref, op);
    int64_t value;
    if (!instruction || !select_is_integer(s, instruction->b, &value))
        return NULL;
    ir_type type = (ir_type)instruction->type;
    *constant =
        (uint64_t)value & (ir_ops[op].form == IR_FORM_SHIFT ? ir_lane_bits(type) - 1 : ir_lane_mask(type));
    return instruction;
}

static void bit_field(selector *s, bool is_signed, ir_type type, machine_value result, ir_ref source,
                      unsigned from, unsigned length, unsigned to)
{
    a64_unary(s, a64_bit_field(is_signed, type, from, length, to), result, a64_low_bits(s, source));
}

/* Products. */

/* The i32 that a factor extends in this way, or 0. */
static machine_value narrow_factor(selector *s, ir_ref ref, ir_op extension)
{
    const ir_instruction *factor = select_at(s, ref);
    int64_t constant;
    if (select_is_integer(s, ref, &constant))
        return constant == (extension == IR_SEXT ? (int64_t)(int32_t)constant : (int64_t)(uint32_t)constant)
                   ? ref
                   : 0;
    return factor->op == extension && ir_type_of(s->ir, factor->a) == GRAFT_I32 ? a64_low_bits(s, factor->a)
                                                                                : 0;
}

/* to = addend + product or addend - product, where the addend may be 0. */
static void multiply_add(selector *s, machine_value to, const ir_instruction *product, ir_ref addend,
                         bool subtracts)
{
    uint32_t bits = A64_MADD | a64_width((ir_type)product->type);
    machine_value a = a64_low_bits(s, product->a), b = a64_low_bits(s, product->b);
    ir_op extension = (ir_op)select_at(s, product->a)->op;
    if (product->type == GRAFT_I64 && (extension == IR_SEXT || extension == IR_ZEXT) &&
        narrow_factor(s, product->a, extension) && narrow_factor(s, product->b, extension)) {
        bits = extension == IR_SEXT ? A64_SMADDL : A64_UMADDL;
        a = narrow_factor(s, product->a, extension);
        b = narrow_factor(s, product->b, extension);
    }
    A64_SELECT(s, A64_WORD, bits | (subtracts ? A64_PRODUCT_SUBTRACT : 0), def(to), use(a), use(b),
               use(a64_or_zero(s, addend)));
}

/* a * (1 + 2^n) == a + (a << n), and a * (1 - 2^n) == a - (a << n). */
static void select_multiply(selector *s, ir_ref ref, const ir_instruction *product)
{
    int64_t factor;
    if (select_is_integer(s, product->b, &factor)) {
        uint64_t power = factor > 0 ? (uint64_t)factor - 1 : 1 - (uint64_t)factor;
        if (mask_length(power) == 1) {
            uint32_t bits =
                A64_ADD | (factor > 0 ? 0 : A64_SUBTRACT) | a64_shifted(A64_LSL, mask_length(power - 1));
            a64_apply(s, (ir_type)product->type, ref, product->a,
                      (a64_operand){bits, a64_low_bits(s, product->a), true});
            return;
        }
    }
    multiply_add(s, ref, product, 0, false);
}

static machine_value long_product(selector *s, bool is_signed, ir_ref a, ir_ref b)
{
    machine_value product = select_temporary(s, GRAFT_I64);
    A64_SELECT(s, A64_WORD, is_signed ? A64_SMADDL : A64_UMADDL, def(product), use(a64_low_bits(s, a)),
               use(a64_low_bits(s, b)), use(0));
    return product;
}

/* The upper half of a product of i32, shifted further right by `count`. */
static void word_product_high(selector *s, machine_value to, const ir_instruction *high, unsigned count)
{
    machine_value product = long_product(s, high->op == IR_SMUL_HIGH, high->a, high->b);
    a64_unary(s, a64_bit_field(false, GRAFT_I64, 32 + count, 32 - count, 0), to, product);
}

void a64_test_product(selector *s, ir_type type, machine_value to, ir_ref a, ir_ref b)
{
    const uint32_t compare = A64_64_BITS | A64_SUBTRACT | A64_SET_FLAGS | A64_ZERO;
    if (type == GRAFT_I32) {
        machine_value product = long_product(s, true, a, b);
        A64_SELECT(s, A64_COMPARE, A64_ADD_EXTENDED | compare | a64_extended(GRAFT_I32, true, 0),
                   use(product), use(product));
        if (to)
            SELECT(s, MACHINE_CLEAR_UPPER, GRAFT_I32, def(to), use(product));
        return;
    }
    machine_value high = a64_binary(s, A64_SMULH, select_temporary(s, type), a, b);
    machine_value low = to ? to : select_temporary(s, type);
    A64_SELECT(s, A64_WORD, A64_MADD | A64_64_BITS, def(low), use(a), use(b), use(0));
    A64_SELECT(s, A64_COMPARE, A64_ADD | compare | a64_shifted(A64_ASR, 63), use(high), use(low));
}

static void select_division(selector *s, ir_ref ref, const ir_instruction *division)
{
    ir_type type = (ir_type)division->type;
    machine_value a = a64_low_bits(s, division->a), b = a64_low_bits(s, division->b);
    bool is_signed = division->op == IR_SDIV || division->op == IR_SREM,
         is_remainder = division->op >= IR_SREM;
    machine_value quotient = is_remainder ? select_temporary(s, type) : ref;
    a64_binary(s, (is_signed ? A64_SDIV : A64_UDIV) | a64_width(type), quotient, a, b);
    if (is_remainder)
        A64_SELECT(s, A64_WORD, A64_MSUB | a64_width(type), def(ref), use(quotient), use(b), use(a));
}

/* Sums. */

/* a + (x < y) is a conditional increment. */
static bool add_truth(selector *s, ir_ref ref, ir_ref a, ir_ref truth)
{
    const ir_instruction *extension = select_match(s, truth, IR_ZEXT);
    if (extension)
        truth = extension->a;
    ir_op op = (ir_op)select_at(s, truth)->op;
    if (!ir_is_comparison(op) || !select_match(s, truth, op))
        return false;
    select_condition condition = select_condition_of(s, truth, true);
    uint32_t bits = A64_CSINC | a64_width(ir_type_of(s->ir, ref)) | a64_test(s, &condition) << 12;
    a64_binary(s, bits, ref, a64_or_zero(s, a), a64_or_zero(s, a));
    return true;
}

static void select_sum(selector *s, ir_ref ref, const ir_instruction *sum)
{
    bool subtracts = sum->op == IR_SUB;
    if (select_match(s, sum->b, IR_MUL))
        multiply_add(s, ref, select_at(s, sum->b), sum->a, subtracts);
    else if (!subtracts && select_match(s, sum->a, IR_MUL))
        multiply_add(s, ref, select_at(s, sum->a), sum->b, false);
    else if (subtracts || !(add_truth(s, ref, sum->a, sum->b) || add_truth(s, ref, sum->b, sum->a)))
        a64_add(s, subtracts ? A64_SUBTRACT : 0, (ir_type)sum->type, ref, sum->a, sum->b);
}

/* A variable that the sum replaces is changed in place and restored by the exit, which saves a move. */
static void select_checked_sum(selector *s, ir_ref ref, const ir_instruction *sum)
{
    uint32_t modifiers = A64_SET_FLAGS | (sum->op == IR_SUB_CHECKED ? A64_SUBTRACT : 0);
    a64_operand b = a64_addend(s, modifiers, sum->b);
    uint32_t bits = b.bits | a64_width((ir_type)sum->type), count = b.value != 0;
    ir_op source = (ir_op)select_at(s, sum->a)->op;
    bool is_in_place = (source == IR_PARAM || source == IR_ADD_CHECKED || source == IR_SUB_CHECKED) &&
                       !select_is_needed(s, sum->a) &&
                       (!b.value || (!b.is_folded && b.value == sum->b && sum->a != sum->b));
    const machine_operand operands[] = {is_in_place ? def_tied(ref) : def(ref), use(sum->a), use(b.value)};
    a64_with_bits(select_emit(s, A64_CHECKED, (ir_type)sum->type, operands, 2 + count), bits)->flags |=
        is_in_place ? MACHINE_UNDONE : 0;
    select_exit(s);
}

/* Bits. */

static bool mask_as_field(selector *s, ir_ref ref, const ir_instruction *and)
{
    ir_type type = (ir_type) and->type;
    int64_t constant;
    uint64_t count;
    if (!select_is_integer(s, and->b, &constant))
        return false;
    uint64_t mask = (uint64_t)constant & ir_lane_mask(type);
    ir_ref source = select_match(s, and->a, IR_TRUNC) ? select_at(s, and->a)->a : and->a;
    const ir_instruction *shift = match_constant(s, source, IR_SHR, &count);
    if (!shift && (shift = match_constant(s, source, IR_SAR, &count)) &&
        count + mask_length(mask) > ir_lane_bits((ir_type)shift->type))
        shift = NULL;
    if (shift && is_low_mask(mask)) {
        unsigned length = lesser(mask_length(mask), ir_lane_bits((ir_type)shift->type) - (unsigned)count);
        bit_field(s, false, (ir_type)shift->type, ref, shift->a, (unsigned)count, length, 0);
        return true;
    }
    shift = match_constant(s, and->a, IR_SHL, &count);
    if (!shift || !is_low_mask(mask >> count))
        return false;
    bit_field(s, false, type, ref, shift->a, 0, mask_length(mask >> count), (unsigned)count);
    return true;
}

static void shift_left_by(selector *s, ir_ref ref, ir_type type, ir_ref source, unsigned count)
{
    unsigned length = ir_lane_bits(type) - count;
    const ir_instruction *inner = select_at(s, source);
    bool is_signed = false;
    uint64_t mask;
    if (match_constant(s, source, IR_AND, &mask) && is_low_mask(mask)) {
        length = lesser(length, mask_length(mask));
        source = inner->a;
    } else if ((inner->op == IR_SEXT || inner->op == IR_ZEXT) && select_is_local(s, source) &&
               select_at(s, inner->a)->op != IR_LOAD) {
        length = lesser(length, ir_lane_bits(ir_type_of(s->ir, inner->a)));
        is_signed = inner->op == IR_SEXT;
        source = inner->a;
    }
    bit_field(s, is_signed, type, ref, source, 0, length, count);
}

static void shift_right_by(selector *s, ir_ref ref, ir_type type, ir_ref source, unsigned count,
                           bool is_signed)
{
    unsigned width = ir_lane_bits(type);
    const ir_instruction *inner = select_at(s, source);
    uint64_t constant;
    if (match_constant(s, source, IR_SHL, &constant)) {
        unsigned left = (unsigned)constant, common = lesser(left, count);
        bit_field(s, is_signed, type, ref, inner->a, count - common, width - left - count + common,
                  left - common);
    } else if (!is_signed && match_constant(s, source, IR_AND, &constant) && is_low_mask(constant >> count)) {
        bit_field(s, false, type, ref, inner->a, count, mask_length(constant >> count), 0);
    } else if (!is_signed && type == GRAFT_I32 && select_match(s, source, IR_UMUL_HIGH)) {
        word_product_high(s, ref, inner, count);
    } else {
        bit_field(s, is_signed, type, ref, source, count, width - count, 0);
    }
}

static void select_shift(selector *s, ir_ref ref, const ir_instruction *shift)
{
    static const uint32_t by_register[] = {A64_LSLV, A64_LSRV, A64_ASRV, A64_RORV, A64_RORV};
    ir_type type = (ir_type)shift->type;
    machine_value a = a64_low_bits(s, shift->a), b = a64_low_bits(s, shift->b);
    int64_t constant;
    if (!select_is_integer(s, shift->b, &constant)) {
        if (shift->op == IR_ROTL)
            b = a64_binary(s, A64_ADD | A64_SUBTRACT, select_temporary(s, GRAFT_I32), 0, b);
        a64_binary(s, by_register[shift->op - IR_SHL] | a64_width(type), ref, a, b);
        return;
    }
    unsigned count = (unsigned)(shift->op == IR_ROTL ? -constant : constant) & (ir_lane_bits(type) - 1);
    if (shift->op == IR_SHL)
        shift_left_by(s, ref, type, shift->a, count);
    else if (shift->op < IR_ROTL)
        shift_right_by(s, ref, type, shift->a, count, shift->op == IR_SAR);
    else
        a64_binary(s, A64_EXTR | a64_width(type) | a64_precision(type) | count << 10, ref, a, a);
}

static void select_popcount(selector *s, ir_ref ref, ir_type type, ir_ref a)
{
    uint32_t size = a64_width(type) | a64_precision(type);
    machine_value bytes =
        a64_unary(s, A64_FMOV_TO_FLOAT | size, select_temporary(s, GRAFT_F64), a64_low_bits(s, a));
    machine_value counts = a64_unary(s, A64_V_CNT ^ A64_FULL, select_temporary(s, GRAFT_F64), bytes);
    machine_value sum = a64_unary(s, A64_V_ADDV ^ A64_FULL, select_temporary(s, GRAFT_F64), counts);
    a64_unary(s, A64_FMOV_TO_GENERAL, ref, sum);
}

/* Widths. */

static void select_extension(selector *s, ir_ref ref, const ir_instruction *extension)
{
    const ir_instruction *source = select_at(s, extension->a);
    ir_type from = (ir_type)source->type, to = extension->type == GRAFT_I64 ? GRAFT_I64 : GRAFT_I32;
    bool is_signed = extension->op == IR_SEXT;
    if (!is_signed && (from == GRAFT_I32 || source->op == IR_LOAD || source->op == IR_EXTRACT_LANE))
        select_alias(s, ref, extension->a);
    else if (is_signed && select_can_fold_load(s, extension->a))
        a64_load_as(s, a64_signed_load(from, to), ref, extension->a);
    else if (is_signed && from != GRAFT_I32 && select_match(s, extension->a, IR_EXTRACT_LANE))
        a64_extract_signed(s, ref, source);
    else
        bit_field(s, is_signed, is_signed ? to : GRAFT_I32, ref, extension->a, 0, ir_lane_bits(from), 0);
}

static void select_truncation(selector *s, ir_ref ref, const ir_instruction *truncation)
{
    uint64_t count;
    const ir_instruction *shift = match_constant(s, truncation->a, IR_SHR, &count);
    if (truncation->type != GRAFT_I32)
        select_alias(s, ref, truncation->a);
    else if (shift)
        bit_field(s, false, GRAFT_I64, ref, shift->a, (unsigned)count, lesser(32, 64 - (unsigned)count), 0);
    else
        SELECT(s, MACHINE_CLEAR_UPPER, GRAFT_I32, def(ref), use(truncation->a));
}

void a64_select_integer(selector *s, ir_ref ref)
{
    const ir_instruction *i = select_at(s, ref);
    ir_type type = (ir_type)i->type;
    switch (i->op) {
    case IR_ADD:
    case IR_SUB: select_sum(s, ref, i); break;
    case IR_ADD_CHECKED:
    case IR_SUB_CHECKED: select_checked_sum(s, ref, i); break;
    case IR_MUL: select_multiply(s, ref, i); break;
    case IR_MUL_CHECKED:
        a64_test_product(s, type, ref, i->a, i->b);
        a64_branch_if(s, A64_NE);
        select_exit(s);
        break;
    case IR_SMUL_HIGH:
    case IR_UMUL_HIGH:
        if (type == GRAFT_I32)
            word_product_high(s, ref, i, 0);
        else
            a64_binary(s, i->op == IR_SMUL_HIGH ? A64_SMULH : A64_UMULH, ref, i->a, i->b);
        break;
    case IR_SDIV:
    case IR_UDIV:
    case IR_SREM:
    case IR_UREM: select_division(s, ref, i); break;
    case IR_NEG:
    case IR_NOT: a64_select_negation(s, ref); break;
    case IR_AND:
        if (!mask_as_field(s, ref, i))
            a64_logic(s, A64_AND, type, ref, i->a, i->b);
        break;
    case IR_OR: a64_logic(s, A64_ORR, type, ref, i->a, i->b); break;
    case IR_XOR: a64_logic(s, A64_EOR, type, ref, i->a, i->b); break;
    case IR_SHL:
    case IR_SHR:
    case IR_SAR:
    case IR_ROTL:
    case IR_ROTR: select_shift(s, ref, i); break;
    case IR_CLZ: a64_unary(s, A64_CLZ | a64_width(type), ref, a64_low_bits(s, i->a)); break;
    case IR_CTZ:
        a64_unary(s, A64_CLZ | a64_width(type), ref,
                  a64_unary(s, A64_RBIT | a64_width(type), select_temporary(s, type), a64_low_bits(s, i->a)));
        break;
    case IR_POPCOUNT: select_popcount(s, ref, type, i->a); break;
    case IR_BYTE_SWAP:
        a64_unary(s, type == GRAFT_I64 ? A64_REV_LONG : A64_REV_WORD, ref, a64_low_bits(s, i->a));
        break;
    case IR_SEXT:
    case IR_ZEXT: select_extension(s, ref, i); break;
    case IR_TRUNC: select_truncation(s, ref, i); break;
    default: select_unsupported(s);
    }
}
