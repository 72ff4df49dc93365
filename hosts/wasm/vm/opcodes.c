/* Derives each opcode's operands, result and immediates from its form. */
#include "hosts/wasm/vm/opcodes.h"

#include "hosts/wasm/vm/operations.h"

/* The value type that holds a shape. */
#define HOLDER(shape)                         \
    (SHAPE_##shape >= SHAPE_I8X16 ? TYPE_V128 \
     : SHAPE_##shape == SHAPE_F64 ? TYPE_F64  \
     : SHAPE_##shape == SHAPE_F32 ? TYPE_F32  \
     : SHAPE_##shape == SHAPE_I64 ? TYPE_I64  \
                                  : TYPE_I32)
#define TAKES1(a) .operand_count = 1, .operands = {a}
#define TAKES2(a, b) .operand_count = 2, .operands = {a, b}
#define LOADS(bytes) TAKES1(TYPE_I32), .access_size = (bytes)
#define LANE_ACCESS(shape) \
    TAKES2(TYPE_I32, TYPE_V128), .access_size = sizeof(lane_##shape), .lane_count = LANES(shape)

#define UNARY(shape, source) .result = HOLDER(shape), TAKES1(HOLDER(source))
#define BINARY(shape, source) .result = HOLDER(shape), TAKES2(HOLDER(shape), HOLDER(source))
#define COMPARE(shape, source) .result = TYPE_I32, TAKES2(HOLDER(shape), HOLDER(shape))
#define LOAD(shape, source) .result = HOLDER(shape), LOADS(sizeof(lane_##source))
#define STORE(shape, source) TAKES2(TYPE_I32, HOLDER(source)), .access_size = sizeof(lane_##shape)
#define SIGN_EXTEND(shape, source) UNARY(shape, shape)
#define CONVERT UNARY
#define TRUNCATE UNARY
#define REINTERPRET UNARY
#define INT_BINARY BINARY
#define DIVIDE BINARY
#define INT_COMPARE COMPARE

#define V_LOAD(shape, source) .result = TYPE_V128, LOADS(16)
#define V_LOAD_EXTEND(shape, source) .result = TYPE_V128, LOADS(8)
#define V_LOAD_LANE(shape, source) .result = TYPE_V128, LANE_ACCESS(shape)
#define V_STORE(shape, source) TAKES2(TYPE_I32, TYPE_V128), .access_size = 16
#define V_STORE_LANE(shape, source) LANE_ACCESS(shape)
#define V_CONST(shape, source) .result = TYPE_V128, .has_bytes = true
#define V_SHUFFLE(shape, source) BINARY(shape, source), .has_bytes = true
#define V_EXTRACT(shape, source) UNARY(shape, source), .lane_count = LANES(source)
#define V_REPLACE(shape, source) BINARY(shape, source), .lane_count = LANES(shape)
#define V_SELECT(shape, source) \
    .result = TYPE_V128, .operand_count = 3, .operands = {TYPE_V128, TYPE_V128, TYPE_V128}
#define V_SHIFT(shape, source) BINARY(shape, I32)
#define V_ANY_TRUE(shape, source) UNARY(I32, source)
#define V_ALL_TRUE V_ANY_TRUE
#define V_BITMASK V_ANY_TRUE
#define V_LOAD_SPLAT LOAD
#define V_LOAD_ZERO LOAD
#define V_UNARY UNARY
#define V_SPLAT UNARY
#define V_CONVERT UNARY
#define V_CONVERT_HIGH UNARY
#define V_ADD_PAIRS UNARY
#define V_BINARY BINARY
#define V_COMPARE BINARY
#define V_SWIZZLE BINARY
#define V_NARROW BINARY
#define V_MULTIPLY_LOW BINARY
#define V_MULTIPLY_HIGH BINARY
#define V_DOT BINARY
#define V_DOT_ADD V_SELECT
#define V_MULTIPLY_ADD V_SELECT

const wasm_opcode wasm_opcodes[WASM_OPCODE_COUNT] = {
#define WASM_SCALAR(opcode, form, shape, operation, source) \
    [opcode] = {FORM_##form, SHAPE_##shape, OPERATION_##operation, SHAPE_##source, form(shape, source)},
#define WASM_VECTOR WASM_SCALAR
#include "hosts/wasm/vm/opcodes.def"
};
