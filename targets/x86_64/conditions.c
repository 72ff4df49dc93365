/* Selects comparisons, and what acts on their flags: jumps, conditional moves and setcc. */
#include "targets/x86_64/scalar.h"

static enum x86_condition integer_condition(ir_op op)
{
    static const uint8_t conditions[] = {X86_E, X86_NE, X86_L,  X86_GE, X86_LE,
                                         X86_G, X86_B,  X86_AE, X86_BE, X86_A};
    return conditions[op - IR_EQ];
}

static machine_value compared(const selector *s, ir_ref value)
{
    return select_at(s, value)->op == IR_STACK_POINTER ? s->stack_pointer : x86_low_bits(s, value);
}

/* A load may be folded only into a comparison that is made once. */
static x86_rm comparand(selector *s, ir_ref value, bool is_sole)
{
    return is_sole && select_can_fold_load(s, value) ? x86_memory(s, value)
                                                     : x86_direct(use_any(compared(s, value)));
}

/* The i8 or i16 load that a value zero-extends, if that can be folded; else 0. */
static ir_ref narrow_load(const selector *s, ir_ref value, bool is_sole)
{
    const ir_instruction *extension = is_sole ? select_match(s, value, IR_ZEXT) : NULL;
    return extension && select_can_fold_load(s, extension->a) ? extension->a : 0;
}

static bool may_trap(const selector *s, ir_ref load)
{
    return select_at(s, load)->op == IR_LOAD && ir_access_flags(select_at(s, load)) & GRAFT_MAY_TRAP;
}

static bool test_bits(selector *s, const select_condition *condition, enum x86_condition *code)
{
    const ir_instruction *both = select_at(s, condition->a);
    if (both->op != IR_AND || (condition->op != IR_EQ && condition->op != IR_NE) ||
        s->uses[condition->a] != 1)
        return false;
    bool is_sole = condition->is_sole && select_is_local(s, condition->a);
    uint32_t width = x86_width(condition->type);
    int64_t mask;
    bool is_constant = select_is_integer(s, both->b, &mask);
    if (is_constant && mask >= 0 && mask <= UINT8_MAX) {
        ir_ref load = narrow_load(s, both->a, is_sole);
        x86_rm source = load ? x86_memory(s, load) : comparand(s, both->a, is_sole);
        /* Reading less than a load that may trap could miss the fault. */
        bool is_whole =
            source.access && may_trap(s, source.access) && ir_type_of(s->ir, source.access) != GRAFT_I8;
        ir_type type = is_whole ? ir_type_of(s->ir, source.access) : GRAFT_I8;
        uint32_t bits = type == GRAFT_I8    ? 0xf6 | X86_BYTE_RM | X86_IMM8
                        : type == GRAFT_I16 ? 0xf7 | X86_66 | X86_IMM16
                                            : 0xf7 | x86_width(type) | X86_IMM32;
        x86_emit(s, bits | X86_DIGIT(0), use(0), use(0), source)->immediate = mask;
    } else if (is_constant && x86_fits_32(mask)) {
        x86_emit(s, 0xf7 | X86_DIGIT(0) | X86_IMM32 | width, use(0), use(0), comparand(s, both->a, is_sole))
            ->immediate = mask;
    } else if (is_constant && __builtin_popcountll((uint64_t)mask) == 1) {
        x86_emit(s, X86_0F | 0xba | X86_DIGIT(4) | X86_IMM8 | width, use(0), use(0), x86_direct(use(both->a)))
            ->immediate = __builtin_ctzll((uint64_t)mask);
        *code = condition->op == IR_NE ? X86_B : X86_AE;
    } else {
        x86_emit(s, 0x85 | width, use(x86_low_bits(s, both->b)), use(0), comparand(s, both->a, is_sole));
    }
    return true;
}

/* Finds the byte or 16-bit word that a value is the zero extension of, and returns its type or GRAFT_VOID. */
static ir_type narrow_comparand(selector *s, const select_condition *condition, x86_rm *source)
{
    const ir_instruction *masked = select_at(s, condition->a);
    ir_ref load = narrow_load(s, condition->a, condition->is_sole);
    int64_t mask;
    if (load) {
        *source = x86_memory(s, load);
        return ir_type_of(s->ir, load);
    }
    if (masked->op != IR_AND || s->uses[condition->a] != 1 || !select_is_integer(s, masked->b, &mask) ||
        mask != UINT8_MAX)
        return GRAFT_VOID;
    bool may_fold = condition->is_sole && select_is_local(s, condition->a) && !may_trap(s, masked->a);
    *source = comparand(s, masked->a, may_fold);
    return GRAFT_I8;
}

static enum x86_condition compare_with_constant(selector *s, const select_condition *condition,
                                                int64_t constant)
{
    ir_op op = condition->op;
    x86_rm source;
    ir_type type = narrow_comparand(s, condition, &source);
    if (type && constant >= 0 && constant <= (type == GRAFT_I8 ? UINT8_MAX : INT8_MAX)) {
        op = op >= IR_SLT && op <= IR_SGT ? op + (IR_ULT - IR_SLT) : op;
    } else {
        type = condition->type;
        source = comparand(s, condition->a, condition->is_sole);
    }
    x86_emit(s, x86_immediate_bits(X86_CMP_OP, type, constant), use(0), use(0), source)->immediate = constant;
    return integer_condition(op);
}

/* A wider constant costs most; and after "above" or "below or equal", cmov and setcc take two steps. */
static int cost_of_comparing(ir_op op, int64_t constant)
{
    return !x86_fits_32(constant) * 4 + !x86_fits_8(constant) * 2 +
           (constant && (op == IR_ULE || op == IR_UGT));
}

static enum x86_condition compare_integers(selector *s, select_condition condition)
{
    enum x86_condition code = integer_condition(condition.op);
    int64_t constant = 0;
    if (!condition.b && test_bits(s, &condition, &code))
        return code;
    if (!condition.b || select_is_integer(s, condition.b, &constant)) {
        ir_op op = condition.op;
        int64_t nudged = constant;
        if (select_nudge_comparison(&op, condition.type, &nudged) &&
            cost_of_comparing(op, nudged) < cost_of_comparing(condition.op, constant)) {
            condition.op = op;
            constant = nudged;
        }
        if (x86_fits_32(constant))
            return compare_with_constant(s, &condition, constant);
    }
    if (condition.op == IR_ULE || condition.op == IR_UGT) {
        ir_ref first = condition.a;
        condition.a = condition.b;
        condition.b = first;
        code = integer_condition(ir_swapped(condition.op));
    }
    uint32_t width = x86_width(condition.type);
    if (condition.is_sole && select_can_fold_load(s, condition.a) && !select_can_fold_load(s, condition.b))
        x86_emit(s, 0x39 | width, use(compared(s, condition.b)), use(0), x86_memory(s, condition.a));
    else
        x86_emit(s, 0x3b | width, use(compared(s, condition.a)), use(0),
                 comparand(s, condition.b, condition.is_sole));
    return code;
}

static x86_rm float_comparand(selector *s, ir_ref value, bool is_sole)
{
    return is_sole || ir_is_constant(s->ir, value) ? x86_source(s, value) : x86_direct(use_any(value));
}

/* ucomis sets the flags as an unsigned comparison does, and for a NaN all of carry, zero and parity. */
static enum x86_condition compare_floats(selector *s, const select_condition *condition)
{
    static const uint8_t conditions[] = {X86_FLOAT_E, X86_A, X86_AE, X86_A, X86_AE, X86_NE, X86_NP};
    unsigned op = condition->op & ~1u;
    bool is_swapped = op == IR_FLT || op == IR_FLE;
    ir_ref a = is_swapped ? condition->b : condition->a, b = is_swapped ? condition->a : condition->b;
    x86_sse(s, (condition->type == GRAFT_F64 ? X86_66 : 0) | X86_0F | 0x2e, use(a),
            float_comparand(s, b, condition->is_sole));
    return (op == IR_FEQ && a == b ? X86_NP : conditions[(op - IR_FEQ) / 2]) ^ (condition->op & 1);
}

static enum x86_condition set_flags(selector *s, const select_condition *condition)
{
    if (ir_is_vector(condition->type))
        return x86_test_vector(s, condition->op, condition->a) ^ condition->is_negated;
    if (ir_is_float(condition->type))
        return compare_floats(s, condition);
    if (ir_is_comparison(condition->op))
        return compare_integers(s, *condition);
    x86_overflowing(s, condition->op, select_temporary(s, condition->type), condition->a, condition->b);
    return X86_O ^ condition->is_negated;
}

static machine_instruction *reading_flags(machine_instruction *instruction, enum x86_condition condition)
{
    instruction->flags |= MACHINE_READS_FLAGS;
    instruction->condition = (uint8_t)condition;
    return instruction;
}

machine_instruction *x86_select_branch(selector *s, const select_condition *condition)
{
    enum x86_condition code = set_flags(s, condition);
    return reading_flags(select_emit(s, X86_JUMP_IF, GRAFT_VOID, NULL, 0), code);
}

void x86_set(selector *s, machine_value to, enum x86_condition condition)
{
    if (condition < X86_FLOAT_E) {
        reading_flags(SELECT(s, X86_SET, GRAFT_I32, def(to)), condition);
        return;
    }
    bool is_equal = condition == X86_FLOAT_E;
    machine_value zero = select_temporary(s, GRAFT_I32), parity = select_temporary(s, GRAFT_I32);
    x86_set(s, zero, is_equal ? X86_E : X86_NE);
    x86_set(s, parity, is_equal ? X86_NP : X86_P);
    x86_tied(s, (is_equal ? X86_AND_OP : X86_OR_OP) * 8 + 3, to, zero, x86_direct(use(parity)))->flags |=
        MACHINE_COMMUTES;
}

void x86_select_comparison(selector *s, ir_ref ref)
{
    select_condition condition = select_condition_of(s, ref, false);
    x86_set(s, ref, set_flags(s, &condition));
}

static void move_if(selector *s, ir_type type, machine_value to, enum x86_condition condition,
                    machine_value if_true, machine_value if_false)
{
    machine_instruction *instruction;
    if (ir_is_integer(type)) {
        instruction =
            x86_tied(s, X86_0F | 0x40 | x86_width(type), to, if_false, x86_direct(use_any(if_true)));
        instruction->opcode = X86_CMOV;
    } else {
        instruction = SELECT(s, X86_MOVE_IF, type, def_tied(to), use(if_false), use(if_true));
    }
    reading_flags(instruction, condition)->flags |= MACHINE_COMMUTES;
}

void x86_select_bound(selector *s, ir_ref ref)
{
    const ir_instruction *bound = select_at(s, ref);
    ir_ref a = x86_low_bits(s, bound->a);
    if (bound->op == IR_ABS) {
        machine_value negated = select_temporary(s, bound->type);
        x86_tied(s, 0xf7 | X86_DIGIT(3) | x86_width(bound->type), negated, a, x86_direct(use(0)));
        move_if(s, bound->type, ref, X86_S, a, negated);
        return;
    }
    static const ir_op prefers_a[] = {IR_SLT, IR_SGE, IR_ULT, IR_UGE};
    select_condition condition = {
        .op = prefers_a[bound->op - IR_SMIN], .type = bound->type, .a = bound->a, .b = bound->b};
    move_if(s, bound->type, ref, compare_integers(s, condition), a, x86_low_bits(s, bound->b));
}

/* Chooses between floats by a mask, which no data can mispredict. */
static bool blend_by_comparison(selector *s, ir_ref ref, const select_condition *condition)
{
    static const uint8_t predicates[] = {0, 4, 1, 5, 2, 6, 1, 5, 2, 6};
    const ir_instruction *choice = select_at(s, ref);
    if (!ir_is_float(choice->type) || condition->type != choice->type || condition->op > IR_FNGE)
        return false;
    bool is_swapped = condition->op >= IR_FGT;
    ir_ref a = is_swapped ? condition->b : condition->a, b = is_swapped ? condition->a : condition->b;
    machine_value mask = select_temporary(s, choice->type);
    x86_sse_binary(s, x86_scalar(choice->type) | 0xc2 | X86_IMM8, mask, a,
                   float_comparand(s, b, condition->is_sole))
        ->immediate = predicates[condition->op - IR_FEQ];
    x86_blend(s, ir_types[choice->type].size, ref, choice->c, choice->b, mask);
    return true;
}

void x86_select_choice(selector *s, ir_ref ref)
{
    const ir_instruction *choice = select_at(s, ref);
    select_condition condition = select_condition_of(s, choice->a, false);
    if (blend_by_comparison(s, ref, &condition))
        return;
    enum x86_condition code = set_flags(s, &condition);
    ir_ref if_true = x86_low_bits(s, choice->b), if_false = x86_low_bits(s, choice->c);
    if (code < X86_FLOAT_E) {
        move_if(s, choice->type, ref, code, if_true, if_false);
        return;
    }
    ir_ref if_equal = code == X86_FLOAT_E ? if_true : if_false,
           otherwise = code == X86_FLOAT_E ? if_false : if_true;
    machine_value if_ordered = select_temporary(s, choice->type);
    move_if(s, choice->type, if_ordered, X86_NE, otherwise, if_equal);
    move_if(s, choice->type, ref, X86_P, otherwise, if_ordered);
}
