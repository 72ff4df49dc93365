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
    return type <= GRAFT_I64 ? convert(t, GRAFT_TRUNC, type, value) : value;
}

static graft_value divide(translator *t, graft_op op, graft_type type, graft_value a, graft_value b)
{
    int64_t divisor;
    trap_unless(t, op2k(t, GRAFT_NE, b, 0), WASM_TRAP_DIVIDE_BY_ZERO);
    if (is_constant(t, b, &divisor) && divisor != -1)
        return divisor ? op2(t, op, a, b) : b;
    if (op == GRAFT_SDIV) {
        graft_value is_not_minimum = op2k(t, GRAFT_XOR, a, type == GRAFT_I32 ? INT32_MIN : INT64_MIN);
        trap_unless(t, op2k(t, GRAFT_NE, op2(t, GRAFT_OR, is_not_minimum, op1(t, GRAFT_NOT, b)), 0),
                    WASM_TRAP_OVERFLOW);
    } else if (op == GRAFT_SREM) {
        b = pick(t, op2k(t, GRAFT_EQ, b, -1), GRAFT_EMIT(t, integer, type, 1), b);
    }
    return op2(t, op, a, b);
}

static graft_value float_constant(translator *t, graft_type type, double value)
{
    return type == GRAFT_F64 ? GRAFT_EMIT(t, f64, value)
                             : GRAFT_EMIT(t, constant, type, &(graft_bits){.f32 = (float)value});
}

static graft_value truncate_or_trap(translator *t, bool is_signed, graft_type type, graft_type source,
                                    graft_value a)
{
    double limit = ldexp(1, (type == GRAFT_I32 ? 32 : 64) - is_signed), minimum = is_signed ? -limit : 0;
    bool holds_one_less = !is_signed || (type == GRAFT_I32 && source == GRAFT_F64);
    trap_unless(t, op2(t, GRAFT_FORDERED, a, a), WASM_TRAP_NOT_A_NUMBER);
    trap_unless(t,
                op2(t, holds_one_less ? GRAFT_FGT : GRAFT_FGE, a,
                    float_constant(t, source, minimum - holds_one_less)),
                WASM_TRAP_OVERFLOW);
    trap_unless(t, op2(t, GRAFT_FLT, a, float_constant(t, source, limit)), WASM_TRAP_OVERFLOW);
    return convert(t, is_signed ? GRAFT_FLOAT_TO_SINT : GRAFT_FLOAT_TO_UINT_SAT, type, a);
}

static graft_value vector_immediate(translator *t, const wasm_instruction *instruction, graft_type type)
{
    graft_bits bits;
    memcpy(&bits, t->instance->module->file.bytes + instruction->c, sizeof bits);
    return GRAFT_EMIT(t, constant, type, &bits);
}

static graft_value load_into_zeros(translator *t, graft_type type, memory_place place)
{
    graft_value lane = load_memory(t, lane_type(type), place);
    return GRAFT_EMIT(t, op3, GRAFT_INSERT_LANE, GRAFT_EMIT(t, constant, type, &(graft_bits){0}), lane,
                      i32(t, 0));
}

/* Returns what is loaded. `value` is what is stored, or the vector that takes a lane. */
static graft_value translate_access(translator *t, const wasm_instruction *instruction,
                                    const wasm_opcode *row, memory_place place, graft_value value)
{
    graft_type type = shape_type(row->shape), source = shape_type(row->source);
    graft_op op = ir_operations[row->operation];
    switch (row->form) {
    case FORM_LOAD:
    case FORM_V_LOAD: return convert(t, op, type, load_memory(t, source, place));
    case FORM_V_LOAD_EXTEND:
        return convert(t, op, type,
                       convert(t, GRAFT_BITCAST, source, load_into_zeros(t, GRAFT_I64X2, place)));
    case FORM_V_LOAD_SPLAT: return convert(t, GRAFT_SPLAT, type, load_memory(t, lane_type(type), place));
    case FORM_V_LOAD_ZERO: return load_into_zeros(t, type, place);
    case FORM_V_LOAD_LANE:
        return GRAFT_EMIT(t, op3, GRAFT_INSERT_LANE, value, load_memory(t, lane_type(type), place),
                          i32(t, instruction->lane));
    case FORM_V_STORE_LANE:
        value = op2(t, GRAFT_EXTRACT_LANE, value, i32(t, instruction->lane));
        type = lane_type(type);
        break;
    default: value = fit(t, type, value);
    }
    store_memory(t, type, place, value);
    return 0;
}

/* Sums of neighbouring signed products, as 16-bit lanes that wrap. */
static graft_value dot_bytes(translator *t, graft_value a, graft_value b)
{
    graft_value even[2], odd[2];
    for (int i = 0; i < 2; i++) {
        graft_value pairs = convert(t, GRAFT_BITCAST, GRAFT_I16X8, i ? b : a);
        even[i] = op2(t, GRAFT_SAR, op2(t, GRAFT_SHL, pairs, i32(t, 8)), i32(t, 8));
        odd[i] = op2(t, GRAFT_SAR, pairs, i32(t, 8));
    }
    graft_value first = op2(t, GRAFT_MUL, even[0], even[1]);
    return op2(t, GRAFT_ADD, first, op2(t, GRAFT_MUL, odd[0], odd[1]));
}

static graft_value translate_operation(translator *t, const wasm_instruction *instruction,
                                       const wasm_opcode *row, graft_value a, graft_value b)
{
    graft_type type = shape_type(row->shape), source = shape_type(row->source);
    graft_op op = ir_operations[row->operation], high = op == GRAFT_SEXT ? GRAFT_SEXT_HIGH : GRAFT_ZEXT_HIGH;
    switch (row->form) {
    case FORM_UNARY:
    case FORM_V_UNARY: return op1(t, op, a);
    case FORM_DIVIDE: return divide(t, op, type, a, b);
    case FORM_CONVERT:
    case FORM_REINTERPRET:
    case FORM_V_CONVERT:
        return row->operation == OPERATION_EQZ ? op2k(t, GRAFT_EQ, a, 0) : convert(t, op, type, a);
    case FORM_TRUNCATE: return truncate_or_trap(t, row->operation == OPERATION_TRUNC_SAT_S, type, source, a);
    case FORM_SIGN_EXTEND: return convert(t, op, type, fit(t, source, a));
    case FORM_V_CONST: return vector_immediate(t, instruction, graft_type_of(TYPE_V128));
    case FORM_V_SHUFFLE:
        return GRAFT_EMIT(t, op3, GRAFT_SHUFFLE, a, b, vector_immediate(t, instruction, GRAFT_I8X16));
    case FORM_V_SWIZZLE: return op2(t, GRAFT_SWIZZLE, a, b);
    case FORM_V_SPLAT: return convert(t, GRAFT_SPLAT, type, fit(t, lane_type(type), a));
    case FORM_V_EXTRACT:
        return convert(t, op, type, op2(t, GRAFT_EXTRACT_LANE, a, i32(t, instruction->lane)));
    case FORM_V_REPLACE:
        return GRAFT_EMIT(t, op3, GRAFT_INSERT_LANE, a, fit(t, lane_type(type), b),
                          i32(t, instruction->lane));
    case FORM_V_SELECT: return GRAFT_EMIT(t, op3, GRAFT_BIT_SELECT, read_slot(t, instruction->c, type), a, b);
    case FORM_V_ANY_TRUE: return op1(t, GRAFT_ANY_TRUE, a);
    case FORM_V_ALL_TRUE: return op1(t, GRAFT_ALL_TRUE, a);
    case FORM_V_BITMASK: return op1(t, GRAFT_BITMASK, a);
    case FORM_V_CONVERT_HIGH: return convert(t, high, type, a);
    case FORM_V_ADD_PAIRS: return convert(t, op == GRAFT_SEXT ? GRAFT_SADD_PAIRS : GRAFT_UADD_PAIRS, type, a);
    case FORM_V_MULTIPLY_LOW:
    case FORM_V_MULTIPLY_HIGH:
        op = row->form == FORM_V_MULTIPLY_HIGH ? high : op;
        a = convert(t, op, type, a);
        return op2(t, GRAFT_MUL, a, convert(t, op, type, b));
    case FORM_V_DOT: return source == GRAFT_I8X16 ? dot_bytes(t, a, b) : op2(t, GRAFT_DOT, a, b);
    case FORM_V_DOT_ADD:
        a = convert(t, GRAFT_SADD_PAIRS, type, dot_bytes(t, a, b));
        return op2(t, GRAFT_ADD, read_slot(t, instruction->c, type), a);
    case FORM_V_MULTIPLY_ADD:
        a = op2(t, GRAFT_FMUL, a, b);
        return op2(t, op, read_slot(t, instruction->c, type), a);
    default: return op2(t, op, a, row->operation == OPERATION_ANDNOT ? op1(t, GRAFT_NOT, b) : b);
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

static memory_place find_place(translator *t, const wasm_instruction *instruction)
{
    wasm_access access = instruction->opcode >= WASM_WIDE ? t->frame->function->code.accesses[instruction->c]
                                                          : (wasm_access){.offset = instruction->c};
    const wasm_memory *memory = t->instance->memories[access.memory];
    return (memory_place){memory, read_slot(t, instruction->a, graft_type_of(memory->limits.address_type)),
                          access.offset};
}

void translate_row(translator *t, const wasm_instruction *instruction)
{
    uint32_t variant = instruction->opcode >= WASM_WIDE        ? WASM_WIDE
                       : instruction->opcode >= WASM_IMMEDIATE ? WASM_IMMEDIATE
                                                               : 0;
    const wasm_opcode *row = &wasm_opcodes[instruction->opcode - variant];
    graft_value result;
    if (row->access_size) {
        memory_place place = find_place(t, instruction);
        graft_value value = variant == WASM_IMMEDIATE
                                ? immediate(t, graft_type_of(row->operands[1]), instruction->b)
                                : read_operand(t, row, 1, instruction->b);
        result = translate_access(t, instruction, row, place, value);
    } else {
        graft_value a = read_operand(t, row, 0, instruction->a);
        graft_value b = variant ? immediate(t, shape_type(row->shape), instruction->b)
                                : read_operand(t, row, 1, instruction->b);
        result = translate_operation(t, instruction, row, a, b);
    }
    if (row->result)
        write_slot(t, instruction->to, graft_type_of(row->result), result);
}
