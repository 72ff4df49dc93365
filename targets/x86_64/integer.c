/* Selects integer arithmetic. Every 32-bit instruction clears the upper half of the register that
 * it writes. */
#include "targets/x86_64/scalar.h"

static const x86_rm no_source = {.mode = X86_REGISTER, .base = {.reg = NO_REGISTER}};

static enum x86_arithmetic arithmetic_of(unsigned op)
{
    switch (op) {
    case IR_ADD: return X86_ADD_OP;
    case IR_SUB: return X86_SUB_OP;
    case IR_AND: return X86_AND_OP;
    case IR_OR: return X86_OR_OP;
    default: return X86_XOR_OP;
    }
}

/* Puts a constant or a load that folds on the right. */
static void order_operands(const selector *s, ir_ref *a, ir_ref *b)
{
    if (ir_is_constant(s->ir, *b) || select_can_fold_load(s, *b) ||
        !(ir_is_constant(s->ir, *a) || select_can_fold_load(s, *a)))
        return;
    ir_ref first = *a;
    *a = *b;
    *b = first;
}

/* Add, subtract, multiply or logic, with the flags as the processor's own instruction leaves them. */
static machine_instruction *arithmetic(selector *s, ir_op op, machine_value to, ir_ref a, ir_ref b)
{
    ir_type type = ir_type_of(s->ir, a);
    int64_t immediate;
    machine_instruction *instruction;
    if (op != IR_SUB)
        order_operands(s, &a, &b);
    if (!x86_is_immediate(s, b, &immediate)) {
        uint32_t opcode = op == IR_MUL ? X86_0F | 0xaf : arithmetic_of(op) * 8 + 3;
        instruction = x86_tied(s, x86_width(type) | opcode, to, x86_low_bits(s, a), x86_integer_source(s, b));
        if (op != IR_SUB && instruction->mode == X86_REGISTER)
            instruction->flags |= MACHINE_COMMUTES;
        return instruction;
    }
    if (op == IR_MUL) {
        uint32_t opcode = x86_fits_8(immediate) ? 0x6b | X86_IMM8 : 0x69 | X86_IMM32;
        instruction = x86_emit(s, x86_width(type) | opcode, def(to), use(0), x86_integer_source(s, a));
    } else {
        instruction = x86_tied(s, x86_immediate_bits(arithmetic_of(op), type, immediate), to,
                               x86_low_bits(s, a), no_source);
    }
    instruction->immediate = immediate;
    return instruction;
}

machine_instruction *x86_overflowing(selector *s, ir_op op, machine_value to, ir_ref a, ir_ref b)
{
    static const ir_op plain[] = {IR_ADD, IR_SUB, IR_MUL};
    return arithmetic(s, plain[op - (op >= IR_ADD_CHECKED ? IR_ADD_CHECKED : IR_SADD_OVERFLOWS)], to, a, b);
}

/* A sum or difference is made in place even if the snapshot wants the operand: the exit takes it back. */
static void select_checked(selector *s, ir_ref ref)
{
    const ir_instruction *checked = select_at(s, ref);
    machine_instruction *instruction = x86_overflowing(s, checked->op, ref, checked->a, checked->b);
    bool is_whole = x86_low_bits(s, checked->a) == checked->a && x86_low_bits(s, checked->b) == checked->b;
    if (checked->op != IR_MUL_CHECKED && instruction->mode == X86_REGISTER && is_whole)
        instruction->flags |= MACHINE_UNDONE;
    select_exit(s);
}

static void load_address(selector *s, ir_ref to, ir_ref base, ir_ref index, unsigned shift)
{
    x86_rm sum = {.mode = X86_MEMORY, .shift = (uint8_t)shift, .base = use(x86_low_bits(s, base))};
    sum.index = x86_low_bits(s, index);
    x86_emit(s, x86_width(ir_type_of(s->ir, to)) | 0x8d, def(to), use(0), sum);
}

static bool add_scaled(selector *s, ir_ref to, ir_ref base, ir_ref scaled)
{
    const ir_instruction *shift = select_at(s, scaled);
    int64_t count, offset;
    if (shift->op != IR_SHL || !select_is_integer(s, shift->b, &count) || count < 1 || count > 3 ||
        !select_is_local(s, scaled))
        return false;
    if (x86_is_immediate(s, base, &offset))
        x86_emit(s, x86_width(shift->type) | 0x8d, def(to), use(0),
                 (x86_rm){.mode = X86_MEMORY,
                          .shift = (uint8_t)count,
                          .index = x86_low_bits(s, shift->a),
                          .offset = (int32_t)offset});
    else if (!ir_is_constant(s->ir, base))
        load_address(s, to, base, shift->a, (unsigned)count);
    else
        return false;
    return true;
}

static void select_add(selector *s, ir_ref ref, ir_ref a, ir_ref b)
{
    ir_type type = ir_type_of(s->ir, ref);
    int64_t immediate;
    order_operands(s, &a, &b);
    if (add_scaled(s, ref, a, b) || add_scaled(s, ref, b, a))
        return;
    if (x86_is_immediate(s, b, &immediate))
        SELECT(s, X86_ADD, type, def(ref), use(x86_low_bits(s, a)), use(0))->immediate = immediate;
    else if (select_can_fold_load(s, b))
        arithmetic(s, IR_ADD, ref, a, b);
    else
        SELECT(s, X86_ADD, type, def(ref), use(x86_low_bits(s, a)), use_any(x86_low_bits(s, b)));
}

static void select_multiply(selector *s, ir_ref ref, ir_ref a, ir_ref b)
{
    int64_t factor;
    if (select_is_integer(s, b, &factor) && (factor == 3 || factor == 5 || factor == 9))
        load_address(s, ref, a, a, (unsigned)__builtin_ctzll((uint64_t)factor - 1));
    else
        arithmetic(s, IR_MUL, ref, a, b);
}

static bool and_not(selector *s, ir_ref to, ir_ref kept, ir_ref inverted)
{
    const ir_instruction *inversion = select_match(s, inverted, IR_NOT);
    if (!inversion || !x86_has(s->target, X86_BMI1) || ir_is_constant(s->ir, kept))
        return false;
    x86_emit(s, X86_VEX | X86_0F38 | 0xf2 | x86_width(inversion->type), def(to),
             use(x86_low_bits(s, inversion->a)), x86_integer_source(s, kept));
    return true;
}

/* x & (x - 1) clears the lowest bit that is set, and x & -x keeps only that. */
static bool take_lowest_bit(selector *s, ir_ref to, ir_ref x, ir_ref derived)
{
    const ir_instruction *other = select_at(s, derived);
    int64_t addend;
    bool clears = other->op == IR_ADD && select_is_integer(s, other->b, &addend) && addend == -1;
    if ((!clears && other->op != IR_NEG) || other->a != x || !x86_has(s->target, X86_BMI1))
        return false;
    x86_emit(s, X86_VEX | X86_0F38 | 0xf3 | X86_DIGIT(clears ? 1 : 3) | x86_width(other->type), def(to),
             use(0), x86_direct(use_any(x86_low_bits(s, x))));
    return true;
}

static void select_and(selector *s, ir_ref ref, ir_ref a, ir_ref b)
{
    int64_t mask;
    if (!select_is_integer(s, b, &mask) || mask < 0 || mask > UINT32_MAX) {
        if (!and_not(s, ref, a, b) && !and_not(s, ref, b, a) && !take_lowest_bit(s, ref, a, b) &&
            !take_lowest_bit(s, ref, b, a))
            arithmetic(s, IR_AND, ref, a, b);
    } else if (mask == UINT8_MAX || mask == UINT16_MAX || mask == UINT32_MAX) {
        ir_type narrow = mask == UINT8_MAX ? GRAFT_I8 : mask == UINT16_MAX ? GRAFT_I16 : GRAFT_I32;
        x86_emit(s, x86_load_bits(s->target, narrow) | (narrow == GRAFT_I8 ? X86_BYTE_RM : 0), def(ref),
                 use(0), x86_direct(use_any(x86_low_bits(s, a))));
    } else {
        x86_tied(s, x86_immediate_bits(X86_AND_OP, GRAFT_I32, (int32_t)mask), ref, x86_low_bits(s, a),
                 no_source)
            ->immediate = mask;
    }
}

/* The processor masks a count itself. */
static ir_ref shift_count(const selector *s, ir_ref count, int64_t mask)
{
    for (;;) {
        const ir_instruction *instruction = select_at(s, count);
        int64_t kept;
        if (instruction->op != IR_TRUNC &&
            !(instruction->op == IR_AND && select_is_integer(s, instruction->b, &kept) &&
              (kept & mask) == mask))
            return count;
        count = instruction->a;
    }
}

/* The high half of a product of two i32, shifted right: a 64-bit multiplication ties up no particular
 * register. */
static void shift_wide_product(selector *s, ir_ref to, const ir_instruction *product, int64_t count)
{
    bool is_signed = product->op == IR_SMUL_HIGH;
    machine_value factors[] = {product->a, product->b}, whole = select_temporary(s, GRAFT_I64);
    for (unsigned i = 0; is_signed && i < 2; i++) {
        ir_ref narrow = factors[i];
        int64_t constant;
        if (select_is_integer(s, narrow, &constant))
            factors[i] = select_integer(s, GRAFT_I64, constant);
        else
            x86_emit(s, X86_W | 0x63, def(factors[i] = select_temporary(s, GRAFT_I64)), use(0),
                     x86_direct(use_any(x86_low_bits(s, narrow))));
    }
    x86_tied(s, X86_W | X86_0F | 0xaf, whole, factors[0], x86_direct(use_any(factors[1])))->flags |=
        MACHINE_COMMUTES;
    x86_tied(s, X86_W | 0xc1 | X86_DIGIT(5) | X86_IMM8, to, whole, no_source)->immediate = 32 + count;
}

static void select_shift(selector *s, ir_ref ref)
{
    static const uint8_t digits[] = {4, 5, 7, 0, 1};
    static const uint32_t prefixes[] = {X86_66, X86_F2, X86_F3};
    const ir_instruction *shift = select_at(s, ref);
    unsigned kind = shift->op - IR_SHL;
    uint32_t width = x86_width(shift->type), digit = X86_DIGIT(digits[kind]);
    int64_t mask = ir_lane_bits(shift->type) - 1, count;
    bool has_bmi2 = x86_has(s->target, X86_BMI2), is_rotation = shift->op >= IR_ROTL;
    ir_ref a = x86_low_bits(s, shift->a);
    if (!select_is_integer(s, shift->b, &count)) {
        machine_operand amount = use(shift_count(s, shift->b, mask));
        if (has_bmi2 && !is_rotation) {
            x86_emit(s, X86_VEX | prefixes[kind] | X86_0F38 | 0xf7 | width, def(ref), amount,
                     x86_integer_source(s, shift->a));
        } else {
            amount = in_register(amount, RCX);
            x86_emit_with(s, 0xd3 | digit | width, def_tied(ref), use(a), no_source, &amount, 1);
        }
    } else if (has_bmi2 && is_rotation) {
        x86_emit(s, X86_VEX | X86_F2 | X86_0F3A | 0xf0 | X86_IMM8 | width, def(ref), use(0),
                 x86_integer_source(s, shift->a))
            ->immediate = (shift->op == IR_ROTL ? -(count & mask) : count) & mask;
    } else if (shift->op == IR_SHR && !width && select_match(s, shift->a, IR_UMUL_HIGH)) {
        shift_wide_product(s, ref, select_at(s, shift->a), count & mask);
    } else if (shift->op == IR_SHL && count == 1) {
        SELECT(s, X86_ADD, shift->type, def(ref), use(a), use(a));
    } else {
        x86_tied(s, 0xc1 | digit | X86_IMM8 | width, ref, a, no_source)->immediate = count & mask;
    }
}

static void select_high_product(selector *s, ir_ref ref)
{
    const ir_instruction *product = select_at(s, ref);
    ir_ref a = product->a, b = product->b;
    if (product->type == GRAFT_I32) {
        shift_wide_product(s, ref, product, 0);
        return;
    }
    if (ir_is_constant(s->ir, b)) {
        a = product->b;
        b = product->a;
    }
    machine_operand fixed[] = {in_register(def(select_temporary(s, product->type)), RAX),
                               in_register(def(ref), RDX), in_register(use(a), RAX)};
    x86_emit_with(s, 0xf7 | X86_DIGIT(product->op == IR_SMUL_HIGH ? 5 : 4) | X86_W, use(0), use(0),
                  x86_source(s, b), fixed, 3);
}

static void select_division(selector *s, ir_ref ref)
{
    const ir_instruction *division = select_at(s, ref);
    bool is_quotient = division->op <= IR_UDIV,
         is_signed = division->op == IR_SDIV || division->op == IR_SREM;
    machine_value other = select_temporary(s, division->type);
    SELECT(s, X86_DIVIDE, division->type, in_register(def(is_quotient ? ref : other), RAX),
           in_register(def_early(is_quotient ? other : ref), RDX),
           in_register(use(x86_low_bits(s, division->a)), RAX), use_any(x86_low_bits(s, division->b)))
        ->bits = 0xf7 | X86_DIGIT(is_signed ? 7 : 6);
}

/* bsr and bsf give the index of a bit, and set the zero flag if there is none. */
static void count_zeros(selector *s, ir_ref ref)
{
    const ir_instruction *count = select_at(s, ref);
    bool is_leading = count->op == IR_CLZ;
    uint32_t scan = X86_0F | (is_leading ? 0xbd : 0xbc) | x86_width(count->type);
    if (x86_has(s->target, is_leading ? X86_LZCNT : X86_BMI1)) {
        x86_emit(s, X86_F3 | scan, def(ref), use(0), x86_integer_source(s, count->a));
        return;
    }
    int64_t bits = ir_lane_bits(count->type);
    machine_value index = select_temporary(s, count->type);
    machine_value chosen = is_leading ? select_temporary(s, count->type) : ref;
    machine_value if_zero = select_integer(s, GRAFT_I32, is_leading ? 2 * bits - 1 : bits);
    x86_emit(s, scan, def(index), use(0), x86_integer_source(s, count->a));
    x86_tied(s, X86_0F | (0x40 + X86_E), chosen, index, x86_direct(use(if_zero)))->flags |=
        MACHINE_READS_FLAGS;
    if (is_leading)
        x86_tied(s, x86_immediate_bits(X86_XOR_OP, GRAFT_I32, bits - 1), ref, chosen, no_source)->immediate =
            bits - 1;
}

static void select_extension(selector *s, ir_ref ref)
{
    const ir_instruction *extension = select_at(s, ref);
    ir_type from = ir_type_of(s->ir, extension->a);
    uint32_t byte = from == GRAFT_I8 ? X86_BYTE_RM : 0;
    if (extension->op == IR_SEXT) {
        uint32_t opcode = from == GRAFT_I32 ? 0x63 : X86_0F | (from == GRAFT_I8 ? 0xbe : 0xbf);
        x86_emit(s, opcode | byte | x86_width(extension->type), def(ref), use(0),
                 x86_integer_source(s, extension->a));
    } else if (from == GRAFT_I32 || select_at(s, extension->a)->op == IR_LOAD) {
        select_alias(s, ref, extension->a);
    } else {
        x86_emit(s, x86_load_bits(s->target, from) | byte, def(ref), use(0),
                 x86_integer_source(s, extension->a));
    }
}

void x86_select_integer(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    uint32_t width = x86_width(instruction->type);
    ir_ref a = instruction->a, b = instruction->b;
    switch (instruction->op) {
    case IR_ADD: select_add(s, ref, a, b); break;
    case IR_MUL: select_multiply(s, ref, a, b); break;
    case IR_AND: select_and(s, ref, a, b); break;
    case IR_SUB:
    case IR_OR:
    case IR_XOR: arithmetic(s, instruction->op, ref, a, b); break;
    case IR_NEG: x86_tied(s, 0xf7 | X86_DIGIT(3) | width, ref, x86_low_bits(s, a), no_source); break;
    case IR_NOT: x86_tied(s, 0xf7 | X86_DIGIT(2) | width, ref, x86_low_bits(s, a), no_source); break;
    case IR_SHL:
    case IR_SHR:
    case IR_SAR:
    case IR_ROTL:
    case IR_ROTR: select_shift(s, ref); break;
    case IR_SMUL_HIGH:
    case IR_UMUL_HIGH: select_high_product(s, ref); break;
    case IR_SDIV:
    case IR_UDIV:
    case IR_SREM:
    case IR_UREM: select_division(s, ref); break;
    case IR_ABS:
    case IR_SMIN:
    case IR_SMAX:
    case IR_UMIN:
    case IR_UMAX: x86_select_bound(s, ref); break;
    case IR_CLZ:
    case IR_CTZ: count_zeros(s, ref); break;
    case IR_POPCOUNT:
        x86_emit(s, X86_F3 | X86_0F | 0xb8 | width, def(ref), use(0), x86_integer_source(s, a));
        break;
    case IR_BYTE_SWAP:
        SELECT(s, X86_BYTE_SWAP, instruction->type, def_tied(ref), use(x86_low_bits(s, a)));
        break;
    case IR_ADD_CHECKED:
    case IR_SUB_CHECKED:
    case IR_MUL_CHECKED: select_checked(s, ref); break;
    case IR_SEXT:
    case IR_ZEXT: select_extension(s, ref); break;
    case IR_TRUNC:
        if (instruction->type == GRAFT_I32)
            x86_emit(s, 0x8b, def(ref), use(0), x86_direct(use_any(a)));
        else
            select_alias(s, ref, a);
        break;
    default: select_unsupported(s);
    }
}

static bool loads_from(const selector *s, ir_ref value, const ir_instruction *store)
{
    const ir_instruction *load = select_at(s, value);
    return select_can_fold_load(s, value) && load->a == store->a && load->c == store->c;
}

bool x86_select_update(selector *s, ir_ref ref)
{
    const ir_instruction *store = select_at(s, ref), *update = select_at(s, store->b);
    unsigned op = update->op;
    if ((op != IR_ADD && op != IR_SUB && (op < IR_AND || op > IR_XOR)) || !select_match(s, store->b, op))
        return false;
    ir_ref load = op != IR_SUB && loads_from(s, update->b, store) ? update->b : update->a;
    ir_ref other = load == update->a ? update->b : update->a;
    if (!loads_from(s, load, store))
        return false;
    int64_t immediate;
    x86_rm place = x86_memory(s, ref);
    machine_instruction *instruction =
        x86_is_immediate(s, other, &immediate)
            ? x86_emit(s, x86_immediate_bits(arithmetic_of(op), update->type, immediate), use(0), use(0),
                       place)
            : x86_emit(s, (arithmetic_of(op) * 8 + 1) | x86_width(update->type), use(x86_low_bits(s, other)),
                       use(0), place);
    instruction->immediate = immediate;
    select_access(s, instruction, load);
    return true;
}
