/* Value types, opcodes, and the description of each opcode that opcodes.def lists. */
#ifndef WASM_OPCODES_H
#define WASM_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

/* A value type, as the binary format writes it. */
typedef uint8_t wasm_type;
enum {
    TYPE_NONE = 0, /* what unreachable code pops; also "no result" */
    TYPE_EXTERNREF = 0x6f,
    TYPE_FUNCREF = 0x70,
    TYPE_V128 = 0x7b,
    TYPE_F64 = 0x7c,
    TYPE_F32 = 0x7d,
    TYPE_I64 = 0x7e,
    TYPE_I32 = 0x7f,
};

/* The opcodes that opcodes.def leaves out, because their types depend on the module or the stack. */
enum {
    WASM_UNREACHABLE = 0x00,
    WASM_NOP = 0x01,
    WASM_BLOCK = 0x02,
    WASM_LOOP = 0x03,
    WASM_IF = 0x04,
    WASM_ELSE = 0x05,
    WASM_END = 0x0b,
    WASM_BR = 0x0c,
    WASM_BR_IF = 0x0d,
    WASM_BR_TABLE = 0x0e,
    WASM_RETURN = 0x0f,
    WASM_CALL = 0x10,
    WASM_CALL_INDIRECT = 0x11,
    WASM_DROP = 0x1a,
    WASM_SELECT = 0x1b,
    WASM_SELECT_TYPED = 0x1c,
    WASM_LOCAL_GET = 0x20,
    WASM_LOCAL_SET = 0x21,
    WASM_LOCAL_TEE = 0x22,
    WASM_GLOBAL_GET = 0x23,
    WASM_GLOBAL_SET = 0x24,
    WASM_TABLE_GET = 0x25,
    WASM_TABLE_SET = 0x26,
    WASM_MEMORY_SIZE = 0x3f,
    WASM_MEMORY_GROW = 0x40,
    WASM_I32_CONST = 0x41,
    WASM_I64_CONST = 0x42,
    WASM_F32_CONST = 0x43,
    WASM_F64_CONST = 0x44,
    WASM_REF_NULL = 0xd0,
    WASM_REF_IS_NULL = 0xd1,
    WASM_REF_FUNC = 0xd2,
    WASM_MISC_PREFIX = 0xfc,
    WASM_VECTOR_PREFIX = 0xfd,
    WASM_FIRST_VECTOR = 0x100,
    WASM_FIRST_MISC = 0x200,
    WASM_MEMORY_INIT = 0x208,
    WASM_DATA_DROP,
    WASM_MEMORY_COPY,
    WASM_MEMORY_FILL,
    WASM_TABLE_INIT,
    WASM_ELEM_DROP,
    WASM_TABLE_COPY,
    WASM_TABLE_GROW,
    WASM_TABLE_SIZE,
    WASM_TABLE_FILL,
    WASM_OPCODE_COUNT,
};

/* Rows of opcodes.def that code refers to singly. */
enum {
    WASM_I32_EQZ = 0x45,
    WASM_I64_EQZ = 0x50,
    WASM_V128_CONST = 0x10c,
};

typedef enum {
    SHAPE_I8,
    SHAPE_I16,
    SHAPE_I32,
    SHAPE_I64,
    SHAPE_F32,
    SHAPE_F64,
    SHAPE_I8X16,
    SHAPE_I16X8,
    SHAPE_I32X4,
    SHAPE_I64X2,
    SHAPE_F32X4,
    SHAPE_F64X2,
    SHAPE_COUNT,
} wasm_shape;

typedef enum {
    FORM_NONE,
    FORM_LOAD,
    FORM_STORE,
    FORM_CONVERT,
    FORM_INT_COMPARE,
    FORM_COMPARE,
    FORM_UNARY,
    FORM_INT_BINARY,
    FORM_DIVIDE,
    FORM_BINARY,
    FORM_TRUNCATE,
    FORM_REINTERPRET,
    FORM_SIGN_EXTEND,
    FORM_V_LOAD,
    FORM_V_LOAD_EXTEND,
    FORM_V_LOAD_SPLAT,
    FORM_V_STORE,
    FORM_V_CONST,
    FORM_V_SHUFFLE,
    FORM_V_SWIZZLE,
    FORM_V_SPLAT,
    FORM_V_EXTRACT,
    FORM_V_REPLACE,
    FORM_V_COMPARE,
    FORM_V_UNARY,
    FORM_V_BINARY,
    FORM_V_SELECT,
    FORM_V_ANY_TRUE,
    FORM_V_LOAD_LANE,
    FORM_V_STORE_LANE,
    FORM_V_LOAD_ZERO,
    FORM_V_CONVERT,
    FORM_V_ALL_TRUE,
    FORM_V_BITMASK,
    FORM_V_NARROW,
    FORM_V_SHIFT,
    FORM_V_ADD_PAIRS,
    FORM_V_CONVERT_HIGH,
    FORM_V_MULTIPLY_LOW,
    FORM_V_MULTIPLY_HIGH,
    FORM_V_DOT,
} wasm_form;

typedef enum {
    OPERATION_MOVE,
    OPERATION_EXTEND_S,
    OPERATION_EXTEND_U,
    OPERATION_EQZ,
    OPERATION_EQ,
    OPERATION_NE,
    OPERATION_LT_S,
    OPERATION_LT_U,
    OPERATION_GT_S,
    OPERATION_GT_U,
    OPERATION_LE_S,
    OPERATION_LE_U,
    OPERATION_GE_S,
    OPERATION_GE_U,
    OPERATION_FEQ,
    OPERATION_FNE,
    OPERATION_FLT,
    OPERATION_FGT,
    OPERATION_FLE,
    OPERATION_FGE,
    OPERATION_CLZ,
    OPERATION_CTZ,
    OPERATION_POPCNT,
    OPERATION_ADD,
    OPERATION_SUB,
    OPERATION_MUL,
    OPERATION_DIV_S,
    OPERATION_DIV_U,
    OPERATION_REM_S,
    OPERATION_REM_U,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_XOR,
    OPERATION_SHL,
    OPERATION_SHR_S,
    OPERATION_SHR_U,
    OPERATION_ROTL,
    OPERATION_ROTR,
    OPERATION_FABS,
    OPERATION_FNEG,
    OPERATION_CEIL,
    OPERATION_FLOOR,
    OPERATION_TRUNC,
    OPERATION_NEAREST,
    OPERATION_SQRT,
    OPERATION_FADD,
    OPERATION_FSUB,
    OPERATION_FMUL,
    OPERATION_FDIV,
    OPERATION_FMIN,
    OPERATION_FMAX,
    OPERATION_COPYSIGN,
    OPERATION_WRAP,
    OPERATION_TRUNC_SAT_S,
    OPERATION_TRUNC_SAT_U,
    OPERATION_CONVERT_S,
    OPERATION_CONVERT_U,
    OPERATION_DEMOTE,
    OPERATION_PROMOTE,
    OPERATION_NOT,
    OPERATION_ANDNOT,
    OPERATION_ABS,
    OPERATION_NEG,
    OPERATION_NARROW_S,
    OPERATION_NARROW_U,
    OPERATION_ADD_SAT_S,
    OPERATION_ADD_SAT_U,
    OPERATION_SUB_SAT_S,
    OPERATION_SUB_SAT_U,
    OPERATION_MIN_S,
    OPERATION_MIN_U,
    OPERATION_MAX_S,
    OPERATION_MAX_U,
    OPERATION_AVGR_U,
    OPERATION_Q15MULR,
    OPERATION_PMIN,
    OPERATION_PMAX,
    OPERATION_COUNT,
} wasm_operation;

typedef struct {
    uint8_t form, shape, operation, source;
    wasm_type result;
    uint8_t operand_count;
    wasm_type operands[3];
    uint8_t access_size; /* bytes of memory touched; if not 0, an alignment and an offset follow the opcode */
    uint8_t lane_count;  /* if not 0, a lane index below it follows */
    bool has_bytes;      /* sixteen bytes follow */
} wasm_opcode;

/* Indexed by opcode. The form is FORM_NONE where opcodes.def has no row. */
extern const wasm_opcode wasm_opcodes[WASM_OPCODE_COUNT];

const char *wasm_type_name(wasm_type type);

static inline bool wasm_is_reference(wasm_type type)
{
    return type == TYPE_FUNCREF || type == TYPE_EXTERNREF;
}

#endif
