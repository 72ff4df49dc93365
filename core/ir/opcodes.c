/* The tables of types and opcodes, and the typing rules that follow from them. */
#include "core/ir/ir.h"

const ir_type_info ir_types[IR_TYPE_COUNT] = {
    [GRAFT_VOID] = {"void", 0, GRAFT_VOID, 0, 0, UINT64_MAX},
    [GRAFT_I8] = {"i8", 1, GRAFT_I8, 1, 8, UINT8_MAX},
    [GRAFT_I16] = {"i16", 2, GRAFT_I16, 1, 16, UINT16_MAX},
    [GRAFT_I32] = {"i32", 4, GRAFT_I32, 1, 32, UINT32_MAX},
    [GRAFT_I64] = {"i64", 8, GRAFT_I64, 1, 64, UINT64_MAX},
    [GRAFT_F32] = {"f32", 4, GRAFT_F32, 1, 32, UINT32_MAX},
    [GRAFT_F64] = {"f64", 8, GRAFT_F64, 1, 64, UINT64_MAX},
    [GRAFT_I8X16] = {"i8x16", 16, GRAFT_I8, 16, 8, UINT8_MAX},
    [GRAFT_I16X8] = {"i16x8", 16, GRAFT_I16, 8, 16, UINT16_MAX},
    [GRAFT_I32X4] = {"i32x4", 16, GRAFT_I32, 4, 32, UINT32_MAX},
    [GRAFT_I64X2] = {"i64x2", 16, GRAFT_I64, 2, 64, UINT64_MAX},
    [GRAFT_F32X4] = {"f32x4", 16, GRAFT_F32, 4, 32, UINT32_MAX},
    [GRAFT_F64X2] = {"f64x2", 16, GRAFT_F64, 2, 64, UINT64_MAX},
};

/* The words of ops.def. */
enum {
    NO_TYPE = 0,
    I = 15 << GRAFT_I8,
    F = 3 << GRAFT_F32,
    VI = 15 << GRAFT_I8X16,
    VF = 3 << GRAFT_F32X4,
    ANY = I | F | VI | VF,
    PURE = IR_PURE,
    COMMUTES = IR_COMMUTES,
    PARTIAL = IR_PARTIAL,
    FLOATS = IR_UNPINNED,
    EFFECT = IR_EFFECT,
    ENDS = IR_ENDS
};

enum {
    OPERANDS_NONE = 0,
    OPERANDS_CONST = 0,
    OPERANDS_PARAM = 0,
    OPERANDS_STACK_SLOT = 0,
    OPERANDS_UNARY = IR_VALUE_A,
    OPERANDS_CONVERT = IR_VALUE_A,
    OPERANDS_REDUCE = IR_VALUE_A,
    OPERANDS_LOAD = IR_VALUE_A,
    OPERANDS_RESULT = IR_VALUE_A,
    OPERANDS_BRANCH = IR_VALUE_A,
    OPERANDS_SWITCH = IR_VALUE_A,
    OPERANDS_BINARY = IR_VALUE_A | IR_VALUE_B,
    OPERANDS_SHIFT = OPERANDS_BINARY,
    OPERANDS_COMPARE = OPERANDS_BINARY,
    OPERANDS_NARROW = OPERANDS_BINARY,
    OPERANDS_DOT = OPERANDS_BINARY,
    OPERANDS_EXTRACT = OPERANDS_BINARY,
    OPERANDS_STORE = OPERANDS_BINARY,
    OPERANDS_GUARD = OPERANDS_BINARY,
    OPERANDS_PAIR = OPERANDS_BINARY,
    OPERANDS_TERNARY = IR_VALUE_A | IR_VALUE_B | IR_VALUE_C,
    OPERANDS_SELECT = OPERANDS_TERNARY,
    OPERANDS_INSERT = OPERANDS_TERNARY,
    OPERANDS_SHUFFLE = OPERANDS_TERNARY,
    OPERANDS_CHECKED = OPERANDS_TERNARY,
    OPERANDS_SNAPSHOT = IR_LIST_A,
    OPERANDS_PARTS = IR_LIST_A,
    OPERANDS_JUMP = IR_LIST_A,
    OPERANDS_RETURN = IR_LIST_A,
    OPERANDS_CALL = IR_LIST_A | IR_VALUE_B,
    OPERANDS_EXIT = IR_VALUE_B
};

const ir_op_info ir_ops[256] = {
#define GRAFT_OPCODE(number, name, text, form, types, properties, meaning) \
    [number] = {text, types, IR_FORM_##form, properties, OPERANDS_##form},
#include "core/ir/ops.def"
#undef GRAFT_OPCODE
};

ir_op ir_swapped(unsigned comparison)
{
    switch (comparison) {
    case IR_SLT: return IR_SGT;
    case IR_SGT: return IR_SLT;
    case IR_SLE: return IR_SGE;
    case IR_SGE: return IR_SLE;
    case IR_ULT: return IR_UGT;
    case IR_UGT: return IR_ULT;
    case IR_ULE: return IR_UGE;
    case IR_UGE: return IR_ULE;
    default: break;
    }
    if (comparison >= IR_FLT && comparison <= IR_FNLE)
        return (ir_op)(comparison + (IR_FGT - IR_FLT));
    if (comparison >= IR_FGT && comparison <= IR_FNGE)
        return (ir_op)(comparison - (IR_FGT - IR_FLT));
    return (ir_op)comparison;
}

static bool is_word(ir_type type)
{
    return type == GRAFT_I32 || type == GRAFT_I64;
}

static bool converts(unsigned op, ir_type from, ir_type to)
{
    bool doubles_lanes = from >= GRAFT_I8X16 && from < GRAFT_I64X2 && to == from + 1;
    bool same_kind = ir_is_vector(from) == ir_is_vector(to);
    switch (op) {
    case IR_SEXT:
    case IR_ZEXT: return ir_is_vector(from) ? doubles_lanes : ir_is_integer(to) && to > from;
    case IR_SEXT_HIGH:
    case IR_ZEXT_HIGH:
    case IR_SADD_PAIRS:
    case IR_UADD_PAIRS: return doubles_lanes;
    case IR_TRUNC:
    case IR_STRUNC_SAT:
    case IR_UTRUNC_SAT:
    case IR_SUTRUNC_SAT: return ir_is_integer(to) && to < from;
    case IR_BITCAST: return to != from && ir_types[to].size == ir_types[from].size;
    case IR_FCONVERT: return to != from && same_kind && ir_is_float(ir_lane_type(to));
    case IR_SINT_TO_FLOAT:
    case IR_UINT_TO_FLOAT:
        return same_kind && (is_word(from) || from == GRAFT_I32X4) && ir_is_float(ir_lane_type(to));
    case IR_FLOAT_TO_SINT:
    case IR_FLOAT_TO_SINT_SAT:
    case IR_FLOAT_TO_UINT_SAT: return ir_is_vector(from) ? to == GRAFT_I32X4 : is_word(to);
    case IR_SPLAT: return to == ir_vector_of(from);
    default: return true; /* a lowering pass's own opcode */
    }
}

static ir_type provided(bool fits, ir_type type)
{
    return fits ? type : GRAFT_VOID;
}

ir_type ir_result_type(unsigned op, ir_type named, ir_type a, ir_type b, ir_type c)
{
    if (op > 255 || (unsigned)named >= IR_TYPE_COUNT || !(ir_ops[op].types >> a & 1))
        return GRAFT_VOID;
    switch (ir_ops[op].form) {
    case IR_FORM_UNARY: return provided(!b && !c, a);
    case IR_FORM_CONVERT: return provided(!b && !c && converts(op, a, named), named);
    case IR_FORM_REDUCE: return provided(!b && !c, GRAFT_I32);
    case IR_FORM_BINARY:
        if ((op == IR_Q15_MUL_SAT && ir_lane_type(a) != GRAFT_I16) || (op == IR_SWIZZLE && a != GRAFT_I8X16))
            return GRAFT_VOID;
        return provided(b == a && !c, a);
    case IR_FORM_CHECKED: return provided(b == a && !c, a);
    case IR_FORM_SHIFT: return provided(b == GRAFT_I32 && !c, a);
    case IR_FORM_COMPARE: return provided(b == a && !c, ir_is_vector(a) ? ir_integer_shape(a) : GRAFT_I32);
    case IR_FORM_NARROW: return provided(b == a && !c && a != GRAFT_I8X16, (ir_type)(a - 1));
    case IR_FORM_DOT:
        return provided((op == IR_DOT ? a == GRAFT_I16X8 : a < GRAFT_I64X2) && b == a && !c,
                        (ir_type)(a + 1));
    case IR_FORM_PAIR: return provided(a == GRAFT_I32 && b == a && !c, GRAFT_I64);
    case IR_FORM_EXTRACT: return provided(b == GRAFT_I32 && !c, ir_lane_type(a));
    case IR_FORM_TERNARY: return provided(b == a && c == a, a);
    case IR_FORM_SELECT: return provided(a == GRAFT_I32 && b == c, b);
    case IR_FORM_INSERT: return provided(b == ir_lane_type(a) && c == GRAFT_I32, a);
    case IR_FORM_SHUFFLE: return provided(b == a && c == GRAFT_I8X16, a);
    default: return GRAFT_VOID;
    }
}
