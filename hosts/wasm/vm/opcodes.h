/* Value types, opcodes, and the description of each opcode that opcodes.def lists. */
#ifndef WASM_OPCODES_H
#define WASM_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

/* How a value is held, by its code in the binary format. All references are alike here; see types.h. */
typedef uint8_t wasm_type;
enum {
    TYPE_NONE = 0, /* what unreachable code pops; also "no result" */
    TYPE_REF = 0x70,
    TYPE_I16 = 0x77, /* these two only in fields */
    TYPE_I8 = 0x78,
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
    WASM_TRY = 0x06,
    WASM_CATCH = 0x07,
    WASM_THROW = 0x08,
    WASM_RETHROW = 0x09,
    WASM_THROW_REF = 0x0a,
    WASM_END = 0x0b,
    WASM_BR = 0x0c,
    WASM_BR_IF = 0x0d,
    WASM_BR_TABLE = 0x0e,
    WASM_RETURN = 0x0f,
    WASM_CALL = 0x10,
    WASM_CALL_INDIRECT = 0x11,
    WASM_RETURN_CALL = 0x12,
    WASM_RETURN_CALL_INDIRECT = 0x13,
    WASM_CALL_REF = 0x14,
    WASM_RETURN_CALL_REF = 0x15,
    WASM_DELEGATE = 0x18,
    WASM_CATCH_ALL = 0x19,
    WASM_DROP = 0x1a,
    WASM_SELECT = 0x1b,
    WASM_SELECT_TYPED = 0x1c,
    WASM_TRY_TABLE = 0x1f,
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
    WASM_REF_EQ = 0xd3,
    WASM_REF_AS_NON_NULL = 0xd4,
    WASM_BR_ON_NULL = 0xd5,
    WASM_BR_ON_NON_NULL = 0xd6,
    WASM_GC_PREFIX = 0xfb,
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
    WASM_FIRST_RELAXED = 0x220,
    WASM_LAST_RELAXED = 0x233,
    WASM_STRUCT_NEW = 0x240, /* the first after WASM_GC_PREFIX */
    WASM_STRUCT_NEW_DEFAULT,
    WASM_STRUCT_GET,
    WASM_STRUCT_GET_S,
    WASM_STRUCT_GET_U,
    WASM_STRUCT_SET,
    WASM_ARRAY_NEW,
    WASM_ARRAY_NEW_DEFAULT,
    WASM_ARRAY_NEW_FIXED,
    WASM_ARRAY_NEW_DATA,
    WASM_ARRAY_NEW_ELEM,
    WASM_ARRAY_GET,
    WASM_ARRAY_GET_S,
    WASM_ARRAY_GET_U,
    WASM_ARRAY_SET,
    WASM_ARRAY_LEN,
    WASM_ARRAY_FILL,
    WASM_ARRAY_COPY,
    WASM_ARRAY_INIT_DATA,
    WASM_ARRAY_INIT_ELEM,
    WASM_REF_TEST,
    WASM_REF_TEST_NULL,
    WASM_REF_CAST,
    WASM_REF_CAST_NULL,
    WASM_BR_ON_CAST,
    WASM_BR_ON_CAST_FAIL,
    WASM_ANY_CONVERT_EXTERN,
    WASM_EXTERN_CONVERT_ANY,
    WASM_REF_I31,
    WASM_I31_GET_S,
    WASM_I31_GET_U,
    WASM_OPCODE_COUNT,
};

/* The bits of a try_table's clause, of br_on_cast's flags, and of an access's alignment. */
enum { WASM_CLAUSE_KEEPS = 1, WASM_CLAUSE_ALL = 2 };
enum { WASM_FROM_NULLABLE = 1, WASM_TO_NULLABLE = 2 };
enum { WASM_NAMES_MEMORY = 0x40 };

/* Rows of opcodes.def that code refers to singly. */
enum {
    WASM_I32_LOAD = 0x28,
    WASM_I32_EQZ = 0x45,
    WASM_I32_EQ = 0x46,
    WASM_I64_EQZ = 0x50,
    WASM_I64_EQ = 0x51,
    WASM_I32_ADD = 0x6a,
    WASM_I32_MUL = 0x6c,
    WASM_I64_ADD = 0x7c,
    WASM_I64_MUL = 0x7e,
    WASM_I32_WRAP = 0xa7,
    WASM_I64_EXTEND_S = 0xac,
    WASM_I64_EXTEND_U = 0xad,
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
    FORM_V_DOT_ADD,
    FORM_V_MULTIPLY_ADD,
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

static inline uint32_t wasm_size_of(wasm_type type)
{
    switch (type) {
    case TYPE_I8: return 1;
    case TYPE_I16: return 2;
    case TYPE_I32:
    case TYPE_F32: return 4;
    case TYPE_V128: return 16;
    case TYPE_REF: return sizeof(void *);
    default: return 8;
    }
}

#endif
