/* The vector operations that x86-64 has, as one table that says both what is legal and how it is selected.
 * Everything missing from it is expanded by core/lower/vector. */
#include "targets/x86_64/vector/vector.h"

typedef enum shape {
    MISSING,
    BINARY,
    REVERSED, /* the instruction takes the operands in the other order */
    LOGIC,    /* in its ps form when it works on floats */
    UNARY,
    SHIFT, /* the opcode is that for a count in a register */
    EXTENSION,
    CONVERSION,
    SIGN_BITS,
    SELECT_BY_SIGN
} shape;

typedef struct entry {
    uint8_t shape;
    uint8_t immediate;
    uint8_t needs;       /* x86_feature */
    uint32_t opcodes[6]; /* by the first operand's type, from i8x16 to f64x2; 0 where there is none */
} entry;

#define INTEGERS(opcode)                                               \
    {                                                                  \
        X86_PD(opcode), X86_PD(opcode), X86_PD(opcode), X86_PD(opcode) \
    }
#define FLOATS(opcode)                             \
    {                                              \
        0, 0, 0, 0, X86_PS(opcode), X86_PD(opcode) \
    }
#define ROUNDING                                 \
    {                                            \
        0, 0, 0, 0, X86_P3A(0x08), X86_P3A(0x09) \
    }
#define COMPARISON FLOATS(0xc2 | X86_IMM8)
/* For shapes that find their own opcode. */
enum { YES = 1 };

/* clang-format off */
static const entry entries[256] = {
    [IR_ADD]          = {BINARY, .opcodes = {X86_PD(0xfc),  X86_PD(0xfd),  X86_PD(0xfe),  X86_PD(0xd4)}},
    [IR_SUB]          = {BINARY, .opcodes = {X86_PD(0xf8),  X86_PD(0xf9),  X86_PD(0xfa),  X86_PD(0xfb)}},
    [IR_MUL]          = {BINARY, .opcodes = {0,             X86_PD(0xd5),  X86_P38(0x40)}},
    [IR_ABS]          = {UNARY,  .opcodes = {X86_P38(0x1c), X86_P38(0x1d), X86_P38(0x1e)}},
    [IR_SMIN]         = {BINARY, .opcodes = {X86_P38(0x38), X86_PD(0xea),  X86_P38(0x39)}},
    [IR_SMAX]         = {BINARY, .opcodes = {X86_P38(0x3c), X86_PD(0xee),  X86_P38(0x3d)}},
    [IR_UMIN]         = {BINARY, .opcodes = {X86_PD(0xda),  X86_P38(0x3a), X86_P38(0x3b)}},
    [IR_UMAX]         = {BINARY, .opcodes = {X86_PD(0xde),  X86_P38(0x3e), X86_P38(0x3f)}},
    [IR_SHL]          = {SHIFT,  .opcodes = {0,             X86_PD(0xf1),  X86_PD(0xf2),  X86_PD(0xf3)}},
    [IR_SHR]          = {SHIFT,  .opcodes = {0,             X86_PD(0xd1),  X86_PD(0xd2),  X86_PD(0xd3)}},
    [IR_SAR]          = {SHIFT,  .opcodes = {0,             X86_PD(0xe1),  X86_PD(0xe2)}},
    [IR_EQ]           = {BINARY, .opcodes = {X86_PD(0x74),  X86_PD(0x75),  X86_PD(0x76),  X86_P38(0x29)}},
    [IR_SGT]          = {BINARY, .opcodes = {X86_PD(0x64),  X86_PD(0x65),  X86_PD(0x66),  X86_P38(0x37)}},
    [IR_SADD_SAT]     = {BINARY, .opcodes = {X86_PD(0xec),  X86_PD(0xed)}},
    [IR_UADD_SAT]     = {BINARY, .opcodes = {X86_PD(0xdc),  X86_PD(0xdd)}},
    [IR_SSUB_SAT]     = {BINARY, .opcodes = {X86_PD(0xe8),  X86_PD(0xe9)}},
    [IR_USUB_SAT]     = {BINARY, .opcodes = {X86_PD(0xd8),  X86_PD(0xd9)}},
    [IR_UAVERAGE]     = {BINARY, .opcodes = {X86_PD(0xe0),  X86_PD(0xe3)}},
    [IR_SNARROW_SAT]  = {BINARY, .opcodes = {0,             X86_PD(0x63),  X86_PD(0x6b)}},
    [IR_SUNARROW_SAT] = {BINARY, .opcodes = {0,             X86_PD(0x67),  X86_P38(0x2b)}},
    [IR_DOT]          = {BINARY, .opcodes = {0,             X86_PD(0xf5)}},
    [IR_DOT_BYTES]    = {BINARY, .opcodes = {X86_P38(0x04)}},
    [IR_LOOKUP]       = {BINARY, .opcodes = {X86_PSHUFB}},
    [IR_Q15_MUL]      = {BINARY, .opcodes = {0,             X86_P38(0x0b)}},
    [IR_SMUL_UPPER]   = {BINARY, .opcodes = {0,             X86_PD(0xe5)}},
    [IR_UMUL_UPPER]   = {BINARY, .opcodes = {0,             X86_PD(0xe4)}},
    [IR_SMUL_EVEN]    = {BINARY, .opcodes = {0,             0,             X86_P38(0x28)}},
    [IR_UMUL_EVEN]    = {BINARY, .opcodes = {0,             0,             X86_PD(0xf4)}},
    [IR_BITMASK]      = {SIGN_BITS, .opcodes = {X86_PD(0xd7), 0,           X86_PS(0x50),  X86_PD(0x50)}},
    [IR_SIGN_SELECT]  = {SELECT_BY_SIGN, .opcodes = {YES, 0, YES, YES}},
    [IR_SEXT]         = {EXTENSION, .opcodes = {YES, YES, YES}},
    [IR_ZEXT]         = {EXTENSION, .opcodes = {YES, YES, YES}},

    [IR_AND]          = {LOGIC,    .opcodes = INTEGERS(0xdb)},
    [IR_OR]           = {LOGIC,    .opcodes = INTEGERS(0xeb)},
    [IR_XOR]          = {LOGIC,    .opcodes = INTEGERS(0xef)},
    [IR_AND_NOT]      = {REVERSED, .opcodes = INTEGERS(0xdf)},

    [IR_FADD]         = {BINARY,   .opcodes = FLOATS(0x58)},
    [IR_FSUB]         = {BINARY,   .opcodes = FLOATS(0x5c)},
    [IR_FMUL]         = {BINARY,   .opcodes = FLOATS(0x59)},
    [IR_FDIV]         = {BINARY,   .opcodes = FLOATS(0x5e)},
    [IR_FSQRT]        = {UNARY,    .opcodes = FLOATS(0x51)},
    [IR_FLESSER]      = {REVERSED, .opcodes = FLOATS(0x5d)},
    [IR_FGREATER]     = {REVERSED, .opcodes = FLOATS(0x5f)},
    [IR_FNEAREST]     = {UNARY,  8, .opcodes = ROUNDING},
    [IR_FFLOOR]       = {UNARY,  9, .opcodes = ROUNDING},
    [IR_FCEIL]        = {UNARY, 10, .opcodes = ROUNDING},
    [IR_FTRUNC]       = {UNARY, 11, .opcodes = ROUNDING},

    [IR_FEQ]          = {BINARY,  0, 0,       COMPARISON},
    [IR_FLT]          = {BINARY,  1, 0,       COMPARISON},
    [IR_FLE]          = {BINARY,  2, 0,       COMPARISON},
    [IR_FUNORDERED]   = {BINARY,  3, 0,       COMPARISON},
    [IR_FNE]          = {BINARY,  4, 0,       COMPARISON},
    [IR_FNLT]         = {BINARY,  5, 0,       COMPARISON},
    [IR_FNLE]         = {BINARY,  6, 0,       COMPARISON},
    [IR_FORDERED]     = {BINARY,  7, 0,       COMPARISON},
    [IR_FNLG]         = {BINARY,  8, X86_AVX, COMPARISON},
    [IR_FNGE]         = {BINARY,  9, X86_AVX, COMPARISON},
    [IR_FNGT]         = {BINARY, 10, X86_AVX, COMPARISON},
    [IR_FLG]          = {BINARY, 12, X86_AVX, COMPARISON},
    [IR_FGE]          = {BINARY, 13, X86_AVX, COMPARISON},
    [IR_FGT]          = {BINARY, 14, X86_AVX, COMPARISON},

    [IR_FCONVERT]            = {CONVERSION, .opcodes = FLOATS(0x5a)},
    [IR_SINT_TO_FLOAT]       = {CONVERSION, .opcodes = {0, 0, X86_PS(0x5b)}},
    [IR_FLOAT_TO_SINT_LANES] = {CONVERSION, .opcodes = {0, 0, 0, 0, X86_F3 | X86_PS(0x5b), X86_PD(0xe6)}},
};
/* clang-format on */

static uint32_t opcode_of(ir_op op, ir_type operand)
{
    return entries[op].opcodes[operand - GRAFT_I8X16];
}

static bool is_legal(uint32_t features, ir_op op, ir_type result, ir_type operand)
{
    switch (op) {
    case IR_SPLAT:
    case IR_EXTRACT_LANE:
    case IR_INSERT_LANE:
    case IR_SELECT:
    case IR_ANY_TRUE:
    case IR_ALL_TRUE: return true;
    default: break;
    }
    /* Two compares and moves are cheap, but a signed sum's overflow flag is cheaper than four of them. */
    if (!ir_is_vector(operand))
        return op == IR_UMIN || op == IR_UMAX || ((op == IR_SMIN || op == IR_SMAX) && result == GRAFT_I32);
    return opcode_of(op, operand) && (features & entries[op].needs) == entries[op].needs;
}

vector_target x86_vector_target(const target *target)
{
    return (vector_target){
        target->name, target->features, true,
        is_legal,     x86_shuffle_cost, target->features & X86_AVX2 ? x86_double_cost : NULL};
}

static void select_binary(selector *s, ir_ref ref, uint32_t opcode, ir_ref a, ir_ref b)
{
    ir_op op = (ir_op)select_at(s, ref)->op;
    machine_instruction *instruction =
        ir_has(op, IR_COMMUTES) ? x86_sse_commuting(s, opcode, ref, x86_uncast(s, a), x86_uncast(s, b))
                                : x86_sse_binary(s, opcode, ref, a, x86_vector_source(s, b));
    instruction->immediate = entries[op].immediate;
}

static uint32_t float_logic_opcode(ir_op op)
{
    return X86_PS(op == IR_AND ? 0x54 : op == IR_OR ? 0x56 : 0x57);
}

/* Whether a count is already masked to below `width`. */
static bool is_masked(const selector *s, ir_ref count, unsigned width)
{
    int64_t mask;
    return select_at(s, count)->op == IR_AND && select_is_integer(s, select_at(s, count)->b, &mask) &&
           (uint64_t)mask < width;
}

static void select_shift(selector *s, ir_ref ref, uint32_t opcode)
{
    const ir_instruction *shift = select_at(s, ref);
    unsigned width = ir_lane_bits((ir_type)shift->type);
    int64_t count;
    if (select_is_integer(s, shift->b, &count)) {
        unsigned digit = shift->op == IR_SHL ? 6 : shift->op == IR_SAR ? 4 : 2;
        uint32_t by_constant = X86_PD(0x70 | (opcode & 3)) | X86_DIGIT(digit) | X86_IMM8;
        x86_sse_binary(s, by_constant, ref, shift->a, x86_direct(use(0)))->immediate = count & (width - 1);
        return;
    }
    machine_value amount = select_temporary(s, GRAFT_I32X4);
    x86_sse(s, X86_MOVD_TO_VECTOR, def(amount), x86_source(s, shift->b));
    if (!is_masked(s, shift->b, width)) {
        machine_value whole = amount,
                      mask = select_constant(s, GRAFT_I32X4, &(graft_bits){.halves = {width - 1}});
        amount = select_temporary(s, GRAFT_I32X4);
        x86_sse_binary(s, opcode_of(IR_AND, GRAFT_I32X4), amount, whole, x86_source(s, mask));
    }
    x86_sse_binary(s, opcode, ref, shift->a, x86_direct(use(amount)));
}

/* A chain of like extensions is one instruction. */
static void select_extension(selector *s, ir_ref ref)
{
    const ir_instruction *extension = select_at(s, ref), *inner;
    ir_ref source = extension->a;
    ir_type from = ir_type_of(s->ir, source);
    if (select_is_double(s, ref) && extension->op == IR_ZEXT) {
        x86_zero_extend_halves(s, ref, source, vector_lane_bytes(from), 2 * vector_lane_bytes(from));
        return;
    }
    while (!select_is_double(s, ref) &&
           (inner = select_match(s, x86_uncast(s, source), (ir_op)extension->op)) && inner->type == from) {
        source = inner->a;
        from = ir_type_of(s->ir, source);
    }
    ir_type to = (ir_type)extension->type;
    uint32_t opcode =
        x86_extension_opcode(extension->op == IR_SEXT, vector_lane_bytes(from), vector_lane_bytes(to));
    x86_sse(s, opcode, def(ref), x86_low_bytes(s, source, vector_lane_count(to) * vector_lane_bytes(from)));
}

static void select_conversion(selector *s, ir_ref ref, uint32_t opcode)
{
    const ir_instruction *conversion = select_at(s, ref);
    if (conversion->type != GRAFT_F64X2) {
        x86_sse(s, opcode, def(ref), x86_vector_source(s, conversion->a));
        return;
    }
    uint32_t cvtdq2pd = X86_F3 | X86_PS(0xe6);
    x86_sse(s, conversion->op == IR_FCONVERT ? opcode : cvtdq2pd, def(ref),
            x86_low_bytes(s, conversion->a, 8));
}

static void select_from_table(selector *s, ir_ref ref)
{
    const ir_instruction *instruction = select_at(s, ref);
    ir_op op = (ir_op)instruction->op;
    ir_ref a = instruction->a, b = instruction->b;
    ir_type type = ir_type_of(s->ir, a);
    if (!is_legal(s->target->features, op, (ir_type)instruction->type, type))
        select_unsupported(s);
    uint32_t opcode = opcode_of(op, type);
    switch ((shape)entries[op].shape) {
    case BINARY: select_binary(s, ref, opcode, a, b); break;
    case REVERSED: select_binary(s, ref, opcode, b, a); break;
    case LOGIC:
        select_binary(s, ref, x86_is_float_vector(s, a) ? float_logic_opcode(op) : opcode, a, b);
        break;
    case UNARY:
        x86_sse(s, opcode, def(ref), x86_vector_source(s, a))->immediate = entries[op].immediate;
        break;
    case SHIFT: select_shift(s, ref, opcode); break;
    case EXTENSION: select_extension(s, ref); break;
    case CONVERSION: select_conversion(s, ref, opcode); break;
    case SIGN_BITS: x86_sse(s, opcode, def(ref), x86_direct(use(a))); break;
    case SELECT_BY_SIGN: x86_blend(s, vector_lane_bytes(type), ref, instruction->c, b, a); break;
    case MISSING: select_unsupported(s);
    }
}

void x86_select_vector(selector *s, ir_ref ref)
{
    switch (select_at(s, ref)->op) {
    case IR_SPLAT: x86_select_splat(s, ref); break;
    case IR_EXTRACT_LANE: x86_select_extract(s, ref); break;
    case IR_INSERT_LANE: x86_select_insert(s, ref); break;
    case IR_SHUFFLE: x86_select_shuffle(s, ref); break;
    case IR_BOTH: x86_select_both(s, ref); break;
    case IR_LOWER_HALF:
    case IR_UPPER_HALF: x86_select_half(s, ref); break;
    default: select_from_table(s, ref);
    }
}

enum x86_condition x86_test_vector(selector *s, ir_op op, ir_ref vector)
{
    const uint32_t ptest = X86_P38(0x17);
    ir_type type = ir_type_of(s->ir, vector);
    if (op == IR_ANY_TRUE) {
        x86_sse(s, ptest, use(vector), x86_direct(use(vector)));
        return X86_NE;
    }
    /* No lane of a comparison's result is zero only if every bit is set. */
    ir_instruction source = vector_source(s->ir, vector);
    if (ir_is_comparison(source.op) && source.type >= type) {
        x86_sse(s, ptest, use(vector),
                x86_source(s, select_constant(s, type, &(graft_bits){.halves = {UINT64_MAX, UINT64_MAX}})));
        return X86_B;
    }
    machine_value zeros = select_temporary(s, type);
    x86_sse_commuting(s, opcode_of(IR_EQ, type), zeros, vector, select_constant(s, type, &(graft_bits){0}));
    x86_sse(s, ptest, use(zeros), x86_direct(use(zeros)));
    return X86_E;
}
