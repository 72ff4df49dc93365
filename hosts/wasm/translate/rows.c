/* Translates the rows of opcodes.def: the operation picks the IR opcode, and the form what goes around it. */
#include "hosts/wasm/translate/rows.h"

#include "hosts/wasm/translate/slots.h"
#include "hosts/wasm/translate/storage.h"

#include <math.h>

#define SAME(name) [OPERATION_##name] = GRAFT_##name
#define AS(name, op) [OPERATION_##name] = GRAFT_##op
static const uint8_t ir_operations[OPERATION_COUNT] = {
    SAME(EQ),
    SAME(NE),
    AS(LT_S, SLT),
    AS(LT_U, ULT),
    AS(GT_S, SGT),
    AS(GT_U, UGT),
    AS(LE_S, SLE),
    AS(LE_U, ULE),
    AS(GE_S, SGE),
    AS(GE_U, UGE),
    SAME(FEQ),
    SAME(FNE),
    SAME(FLT),
    SAME(FGT),
    SAME(FLE),
    SAME(FGE),
    SAME(CLZ),
    SAME(CTZ),
    AS(POPCNT, POPCOUNT),
    SAME(NOT),
    SAME(NEG),
    SAME(ABS),
    SAME(ADD),
    SAME(SUB),
    SAME(MUL),
    AS(DIV_S, SDIV),
    AS(DIV_U, UDIV),
    AS(REM_S, SREM),
    AS(REM_U, UREM),
    SAME(AND),
    AS(ANDNOT, AND),
    SAME(OR),
    SAME(XOR),
    SAME(SHL),
    AS(SHR_S, SAR),
    AS(SHR_U, SHR),
    SAME(ROTL),
    SAME(ROTR),
    AS(MIN_S, SMIN),
    AS(MIN_U, UMIN),
    AS(MAX_S, SMAX),
    AS(MAX_U, UMAX),
    AS(ADD_SAT_S, SADD_SAT),
    AS(ADD_SAT_U, UADD_SAT),
    AS(SUB_SAT_S, SSUB_SAT),
    AS(SUB_SAT_U, USUB_SAT),
    AS(AVGR_U, UAVERAGE),
    AS(Q15MULR, Q15_MUL_SAT),
    SAME(FABS),
    SAME(FNEG),
    AS(CEIL, FCEIL),
    AS(FLOOR, FFLOOR),
    AS(TRUNC, FTRUNC),
    AS(NEAREST, FNEAREST),
    AS(SQRT, FSQRT),
    SAME(FADD),
    SAME(FSUB),
    SAME(FMUL),
    SAME(FDIV),
    SAME(FMIN),
    SAME(FMAX),
    AS(PMIN, FLESSER),
    AS(PMAX, FGREATER),
    AS(COPYSIGN, FCOPYSIGN),
    AS(MOVE, BITCAST),
    AS(WRAP, TRUNC),
    AS(EXTEND_S, SEXT),
    AS(EXTEND_U, ZEXT),
    AS(DEMOTE, FCONVERT),
    AS(PROMOTE, FCONVERT),
    AS(CONVERT_S, SINT_TO_FLOAT),
    AS(CONVERT_U, UINT_TO_FLOAT),
    AS(TRUNC_SAT_S, FLOAT_TO_SINT_SAT),
    AS(TRUNC_SAT_U, FLOAT_TO_UINT_SAT),
    AS(NARROW_S, SNARROW_SAT),
    AS(NARROW_U, SUNARROW_SAT),
};

/* Shapes are listed in the order of the IR's types. */
static graft_type shape_type(uint8_t shape)
{
    _Static_assert(GRAFT_F64X2 - GRAFT_I8 == SHAPE_F64X2 - SHAPE_I8, "shapes and types differ");
    return (graft_type)(GRAFT_I8 + shape);
}

static graft_type lane_type(graft_type vector)
{
    return (graft_type)(vector - GRAFT_I8X16 + GRAFT_I8);
}

/* Narrows an i32 that stands for a smaller integer. */
static graft_value fit(translator *t, graft_type type, graft_value value)
{
    return type <= GRAFT_I64 ? CONVERT(GRAFT_TRUNC, type, value) : value;
}

static graft_value divide(translator *t, graft_op op, graft_type type, graft_value a, graft_value b)
{
    int64_t divisor;
    trap_unless(t, OP2K(GRAFT_NE, b, 0), WASM_TRAP_DIVIDE_BY_ZERO);
    if (t->api->is_constant(t->b, b, &divisor) && divisor != -1)
        return divisor ? OP2(op, a, b) : b;
    if (op == GRAFT_SDIV) {
        graft_value is_not_minimum = OP2K(GRAFT_XOR, a, type == GRAFT_I32 ? INT32_MIN : INT64_MIN);
        trap_unless(t, OP2K(GRAFT_NE, OP2(GRAFT_OR, is_not_minimum, OP1(GRAFT_NOT, b)), 0),
                    WASM_TRAP_OVERFLOW);
    } else if (op == GRAFT_SREM) {
        b = OP3(GRAFT_SELECT, OP2K(GRAFT_EQ, b, -1), INTEGER(type, 1), b);
    }
    return OP2(op, a, b);
}

static graft_value float_constant(translator *t, graft_type type, double value)
{
    return type == GRAFT_F64 ? t->api->f64(t->b, value)
                             : t->api->constant(t->b, type, &(graft_bits){.f32 = (float)value});
}

static graft_value truncate_or_trap(translator *t, bool is_signed, graft_type type, graft_type source,
                                    graft_value a)
{
    double limit = ldexp(1, (type == GRAFT_I32 ? 32 : 64) - is_signed), minimum = is_signed ? -limit : 0;
    bool holds_one_less = !is_signed || (type == GRAFT_I32 && source == GRAFT_F64);
    trap_unless(t, OP2(GRAFT_FORDERED, a, a), WASM_TRAP_NOT_A_NUMBER);
    trap_unless(
        t,
        OP2(holds_one_less ? GRAFT_FGT : GRAFT_FGE, a, float_constant(t, source, minimum - holds_one_less)),
        WASM_TRAP_OVERFLOW);
    trap_unless(t, OP2(GRAFT_FLT, a, float_constant(t, source, limit)), WASM_TRAP_OVERFLOW);
    return CONVERT(is_signed ? GRAFT_FLOAT_TO_SINT : GRAFT_FLOAT_TO_UINT_SAT, type, a);
}

static graft_value vector_immediate(translator *t, const wasm_instruction *instruction, graft_type type)
{
    graft_bits bits;
    memcpy(&bits, t->instance->module->file.bytes + instruction->c, sizeof bits);
    return t->api->constant(t->b, type, &bits);
}

static graft_value load_into_zeros(translator *t, graft_type type, graft_value index, uint32_t offset)
{
    graft_value lane = load_memory(t, lane_type(type), index, offset);
    return OP3(GRAFT_INSERT_LANE, t->api->constant(t->b, type, &(graft_bits){0}), lane,
               INTEGER(GRAFT_I32, 0));
}

/* Returns what is loaded. `value` is what is stored, or the vector that takes a lane. */
static graft_value translate_access(translator *t, const wasm_instruction *instruction,
                                    const wasm_opcode *row, graft_value index, graft_value value)
{
    graft_type type = shape_type(row->shape), source = shape_type(row->source);
    graft_op op = ir_operations[row->operation];
    uint32_t offset = instruction->c;
    switch (row->form) {
    case FORM_LOAD:
    case FORM_V_LOAD: return CONVERT(op, type, load_memory(t, source, index, offset));
    case FORM_V_LOAD_EXTEND:
        return CONVERT(op, type,
                       CONVERT(GRAFT_BITCAST, source, load_into_zeros(t, GRAFT_I64X2, index, offset)));
    case FORM_V_LOAD_SPLAT: return CONVERT(GRAFT_SPLAT, type, load_memory(t, lane_type(type), index, offset));
    case FORM_V_LOAD_ZERO: return load_into_zeros(t, type, index, offset);
    case FORM_V_LOAD_LANE:
        return OP3(GRAFT_INSERT_LANE, value, load_memory(t, lane_type(type), index, offset),
                   INTEGER(GRAFT_I32, instruction->lane));
    case FORM_V_STORE_LANE:
        value = OP2(GRAFT_EXTRACT_LANE, value, INTEGER(GRAFT_I32, instruction->lane));
        type = lane_type(type);
        break;
    default: value = fit(t, type, value);
    }
    store_memory(t, type, index, offset, value);
    return 0;
}

static graft_value translate_operation(translator *t, const wasm_instruction *instruction,
                                       const wasm_opcode *row, graft_value a, graft_value b)
{
    graft_type type = shape_type(row->shape), source = shape_type(row->source);
    graft_op op = ir_operations[row->operation], high = op == GRAFT_SEXT ? GRAFT_SEXT_HIGH : GRAFT_ZEXT_HIGH;
    switch (row->form) {
    case FORM_UNARY:
    case FORM_V_UNARY: return OP1(op, a);
    case FORM_DIVIDE: return divide(t, op, type, a, b);
    case FORM_CONVERT:
    case FORM_REINTERPRET:
    case FORM_V_CONVERT: return row->operation == OPERATION_EQZ ? OP2K(GRAFT_EQ, a, 0) : CONVERT(op, type, a);
    case FORM_TRUNCATE: return truncate_or_trap(t, row->operation == OPERATION_TRUNC_SAT_S, type, source, a);
    case FORM_SIGN_EXTEND: return CONVERT(op, type, fit(t, source, a));
    case FORM_V_CONST: return vector_immediate(t, instruction, graft_type_of(TYPE_V128));
    case FORM_V_SHUFFLE: return OP3(GRAFT_SHUFFLE, a, b, vector_immediate(t, instruction, GRAFT_I8X16));
    case FORM_V_SWIZZLE: return OP2(GRAFT_SWIZZLE, a, b);
    case FORM_V_SPLAT: return CONVERT(GRAFT_SPLAT, type, fit(t, lane_type(type), a));
    case FORM_V_EXTRACT:
        return CONVERT(op, type, OP2(GRAFT_EXTRACT_LANE, a, INTEGER(GRAFT_I32, instruction->lane)));
    case FORM_V_REPLACE:
        return OP3(GRAFT_INSERT_LANE, a, fit(t, lane_type(type), b), INTEGER(GRAFT_I32, instruction->lane));
    case FORM_V_SELECT: return OP3(GRAFT_BIT_SELECT, read_slot(t, instruction->c, type), a, b);
    case FORM_V_ANY_TRUE: return OP1(GRAFT_ANY_TRUE, a);
    case FORM_V_ALL_TRUE: return OP1(GRAFT_ALL_TRUE, a);
    case FORM_V_BITMASK: return OP1(GRAFT_BITMASK, a);
    case FORM_V_CONVERT_HIGH: return CONVERT(high, type, a);
    case FORM_V_ADD_PAIRS: return CONVERT(op == GRAFT_SEXT ? GRAFT_SADD_PAIRS : GRAFT_UADD_PAIRS, type, a);
    case FORM_V_MULTIPLY_LOW:
    case FORM_V_MULTIPLY_HIGH:
        op = row->form == FORM_V_MULTIPLY_HIGH ? high : op;
        a = CONVERT(op, type, a);
        return OP2(GRAFT_MUL, a, CONVERT(op, type, b));
    case FORM_V_DOT: return OP2(GRAFT_DOT, a, b);
    default: return OP2(op, a, row->operation == OPERATION_ANDNOT ? OP1(GRAFT_NOT, b) : b);
    }
}

static graft_value read_operand(translator *t, const wasm_opcode *row, int number, uint32_t slot)
{
    if (number >= row->operand_count)
        return 0;
    if (row->operands[number] != TYPE_V128)
        return read_slot(t, slot, graft_type_of(row->operands[number]));
    return read_slot(t, slot, shape_type(row->source >= SHAPE_I8X16 ? row->source : row->shape));
}

void translate_row(translator *t, const wasm_instruction *instruction)
{
    bool has_immediate = instruction->opcode >= WASM_IMMEDIATE;
    const wasm_opcode *row = &wasm_opcodes[instruction->opcode - (has_immediate ? WASM_IMMEDIATE : 0)];
    graft_value a = read_operand(t, row, 0, instruction->a);
    graft_value b = has_immediate ? INTEGER(shape_type(row->shape), (int32_t)instruction->b)
                                  : read_operand(t, row, 1, instruction->b);
    graft_value result =
        (row->access_size ? translate_access : translate_operation)(t, instruction, row, a, b);
    if (row->result)
        write_slot(t, instruction->to, graft_type_of(row->result), result);
}
