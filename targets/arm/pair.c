/* The i64 instructions that splitting leaves (see core/lower/split/split.h).
 *
 * Such an instruction has no register, and is selected through the LOW and HIGH that follow it: the first of
 * them defines both. A checked one is an effect, so it defines them itself. */
#include "targets/arm/select.h"

typedef struct word_pair {
    machine_value low, high;
} word_pair;

/* An operand is a PAIR, a constant, or absent and then 0. */
static machine_value word_of(selector *s, ir_ref wide, bool is_high)
{
    const ir_instruction *pair = select_at(s, wide);
    uint32_t field = is_high ? pair->b : pair->a;
    return pair->op == IR_PAIR ? field : select_integer(s, GRAFT_I32, (int32_t)field);
}

static arm_operand operand_of_word(selector *s, ir_ref wide, bool is_high)
{
    const ir_instruction *pair = select_at(s, wide);
    uint32_t field = is_high ? pair->b : pair->a;
    return pair->op == IR_PAIR ? arm_operand_of(s, field) : arm_constant(field);
}

static unsigned foldable_words(const selector *s, ir_ref wide)
{
    const ir_instruction *pair = select_at(s, wide);
    return pair->op == IR_PAIR ? (unsigned)arm_is_foldable(s, pair->a) + arm_is_foldable(s, pair->b) : 2;
}

static void on_words(selector *s, arm_opcode opcode, uint32_t bits, machine_value result, ir_ref a, ir_ref b,
                     bool is_high)
{
    machine_value left = word_of(s, a, is_high);
    arm_data(s, opcode, bits, result, left, operand_of_word(s, b, is_high));
}

/* A sum or difference; `bits` is for its second instruction. Without them or a high result, that is
 * left out. */
static void carry_chain(selector *s, bool is_sum, uint32_t bits, word_pair result, ir_ref a, ir_ref b)
{
    bool swaps = foldable_words(s, a) > foldable_words(s, b), has_high = bits || result.high;
    ir_ref left = swaps ? b : a, right = swaps ? a : b;
    on_words(s,
             is_sum  ? ARM_ADD
             : swaps ? ARM_RSB
                     : ARM_SUB,
             has_high ? ARM_SETS_FLAGS : 0, result.low, left, right, false);
    if (has_high)
        on_words(s, is_sum ? ARM_ADC : swaps ? ARM_RSC : ARM_SBC, bits, result.high, left, right, true);
}

unsigned arm_test_pair(selector *s, const select_condition *condition)
{
    ir_op op = condition->op;
    ir_ref a = condition->a, b = condition->b;
    word_pair nothing = {0, 0};
    if (!ir_is_comparison(op)) {
        carry_chain(s, op == IR_SADD_OVERFLOWS, ARM_SETS_FLAGS, nothing, a, b);
        return ARM_VS;
    }
    /* A subtraction with borrow leaves no use in Z, so it only tells less from not less. */
    if (op >= IR_SLT && op <= IR_SGT) {
        bool swaps = op >= IR_SLE;
        carry_chain(s, false, ARM_SETS_FLAGS, nothing, swaps ? b : a, swaps ? a : b);
        return arm_condition_of(swaps ? ir_swapped(op) : op);
    }
    if (op <= IR_NE && !b) {
        machine_value low = word_of(s, a, false);
        arm_data(s, ARM_ORR, ARM_SETS_FLAGS, 0, low, operand_of_word(s, a, true));
    } else {
        on_words(s, ARM_CMP, 0, 0, a, b, true);
        on_words(s, ARM_CMP, arm_if(ARM_EQ), 0, a, b, false);
    }
    return arm_condition_of(op);
}

static bool is_word_of(const selector *s, ir_ref ref, ir_op op, ir_ref wide)
{
    return ref && select_at(s, ref)->op == op && select_at(s, ref)->a == wide;
}

/* The LOW and HIGH of `wide` that stand at `ref`, in that order. */
static word_pair words_at(const selector *s, ir_ref ref, ir_ref wide)
{
    word_pair found = {0, 0};
    if (is_word_of(s, ref, IR_LOW, wide)) {
        found.low = ref;
        ref = arm_neighbour(s, ref, 1);
    }
    if (is_word_of(s, ref, IR_HIGH, wide))
        found.high = ref;
    return found;
}

/* The long multiplication whose two words make up this operand and serve nothing else, or NULL. */
static const ir_instruction *sole_product(const selector *s, ir_ref wide)
{
    const ir_instruction *pair = select_match(s, wide, IR_PAIR);
    const ir_instruction *low = pair ? select_match(s, pair->a, IR_LOW) : NULL;
    if (!low || !select_match(s, pair->b, IR_HIGH) || select_at(s, pair->b)->a != low->a)
        return NULL;
    const ir_instruction *product = select_at(s, low->a);
    return product->op == IR_UMUL_LONG || product->op == IR_SMUL_LONG ? product : NULL;
}

static machine_value or_temporary(selector *s, machine_value value)
{
    return value ? value : arm_temporary(s);
}

static bool accumulate(selector *s, word_pair result, ir_ref sum, ir_ref addend)
{
    const ir_instruction *product = sole_product(s, addend);
    if (!product || !result.high || !arm_has(s->target, ARM_HAS_V6))
        return false;
    machine_value low = word_of(s, sum, false), high = word_of(s, sum, true);
    SELECT(s, product->op == IR_UMUL_LONG ? ARM_UMLAL : ARM_SMLAL, GRAFT_I32,
           def_tied(or_temporary(s, result.low)), use(low), def_tied(result.high), use(high), use(product->a),
           use(product->b));
    return true;
}

static void define_words(selector *s, const ir_instruction *wide, word_pair result)
{
    ir_ref a = wide->a, b = wide->b;
    if (wide->op == IR_BITCAST && result.low && result.high) {
        SELECT(s, ARM_WORDS_FROM_D, GRAFT_F64, def(result.low), def(result.high), use(a));
    } else if (wide->op == IR_BITCAST) {
        arm_get_lane(s, GRAFT_I32X4, result.low | result.high, a, result.high != 0);
    } else if (wide->op != IR_UMUL_LONG && wide->op != IR_SMUL_LONG) {
        if (wide->op != IR_ADD || !(accumulate(s, result, a, b) || accumulate(s, result, b, a)))
            carry_chain(s, wide->op == IR_ADD || wide->op == IR_ADD_CHECKED, 0, result, a, b);
    } else if (!result.high) {
        SELECT(s, ARM_MUL, GRAFT_I32, arm_product(s, result.low), use(a), use(b));
    } else {
        SELECT(s, wide->op == IR_UMUL_LONG ? ARM_UMULL : ARM_SMULL, GRAFT_I32, arm_product(s, result.low),
               arm_product(s, result.high), use(a), use(b))
            ->bits = result.low ? 0 : ARM_IP << 12;
    }
}

static void select_word(selector *s, ir_ref ref)
{
    ir_ref wide = select_at(s, ref)->a, previous = arm_neighbour(s, ref, -1);
    if (select_at(s, ref)->op == IR_HIGH && is_word_of(s, previous, IR_LOW, wide))
        arm_keep(s, previous);
    else if (previous != wide || ir_ops[select_at(s, wide)->op].form != IR_FORM_CHECKED)
        define_words(s, select_at(s, wide), words_at(s, ref, wide));
}

void arm_select_pair(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    if (instruction->op == IR_LOW || instruction->op == IR_HIGH) {
        select_word(s, ref);
    } else if (instruction->op == IR_BITCAST) {
        machine_value low = word_of(s, instruction->a, false), high = word_of(s, instruction->a, true);
        SELECT(s, ARM_D_FROM_WORDS, GRAFT_F64, def(ref), use(low), use(high));
    } else if (instruction->op == IR_ADD_CHECKED || instruction->op == IR_SUB_CHECKED) {
        word_pair result = words_at(s, arm_neighbour(s, ref, 1), ref);
        carry_chain(s, instruction->op == IR_ADD_CHECKED, ARM_SETS_FLAGS, result, instruction->a,
                    instruction->b);
        arm_exit_if(s, ARM_VS);
    } else {
        select_unsupported(s);
    }
}
