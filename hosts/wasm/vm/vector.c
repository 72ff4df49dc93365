/* Interprets the vector rows of opcodes.def, lane by lane. */
#include "hosts/wasm/vm/vector.h"

#include "hosts/wasm/vm/operations.h"

#include <string.h>

/* Each form fills `result`, which starts as zeros, from `first` and `second`. */
#define COUNT (16 / sizeof(lane))
#define EACH(count) for (unsigned i = 0; i < (count); i++)
#define OUT(index) ((lane *)&result)[index]
#define SOURCE(value, index) ((const source_lane *)(value))[index]
#define WIDENED(operation, value, index) ((lane)DO_##operation(SOURCE(value, index)))

#define MAP(count, from, start, operation)         \
    EACH(count)                                    \
    {                                              \
        source_lane a = SOURCE(from, (start) + i); \
        OUT(i) = (lane)DO_##operation(a);          \
    }
#define RUN_V_UNARY(operation) MAP(COUNT, first, 0, operation)
#define RUN_V_CONVERT(operation) MAP(sizeof(source_lane) == 8 ? 2 : COUNT, first, 0, operation)
#define RUN_V_CONVERT_HIGH(operation) MAP(COUNT, first, COUNT, operation)
#define RUN_V_BINARY(operation)                           \
    EACH(COUNT)                                           \
    {                                                     \
        lane a = SOURCE(first, i), b = SOURCE(second, i); \
        OUT(i) = (lane)DO_##operation(a, b);              \
    }
#define RUN_V_COMPARE(operation) \
    EACH(COUNT)((signed_lane *)&result)[i] = -DO_##operation(SOURCE(first, i), SOURCE(second, i))
#define RUN_V_SHIFT(operation) EACH(COUNT) OUT(i) = (lane)DO_##operation(SOURCE(first, i), second->i32)
#define RUN_V_NARROW(operation) \
    EACH(COUNT) OUT(i) = (lane)DO_##operation(SOURCE(i < COUNT / 2 ? first : second, i % (COUNT / 2)))
#define PRODUCT(operation, index) DO_MUL(WIDENED(operation, first, index), WIDENED(operation, second, index))
#define RUN_V_MULTIPLY_LOW(operation) EACH(COUNT) OUT(i) = (lane)PRODUCT(operation, i)
#define RUN_V_MULTIPLY_HIGH(operation) EACH(COUNT) OUT(i) = (lane)PRODUCT(operation, COUNT + i)
#define RUN_V_DOT(operation) EACH(COUNT) OUT(i) = PRODUCT(operation, 2 * i) + PRODUCT(operation, 2 * i + 1)
#define PAIR(operation, index) (int16_t)(PRODUCT(operation, index) + PRODUCT(operation, (index) + 1))
#define THIRD(index) ((const lane *)wasm_slot(slots, instruction->c))[index]
#define RUN_V_DOT_ADD(operation) \
    EACH(COUNT) OUT(i) = THIRD(i) + (lane)(PAIR(operation, 4 * i) + PAIR(operation, 4 * i + 2))
#define RUN_V_MULTIPLY_ADD(operation)                                \
    EACH(COUNT)                                                      \
    {                                                                \
        lane a = THIRD(i), b = SOURCE(first, i) * SOURCE(second, i); \
        OUT(i) = (lane)DO_##operation(a, b);                         \
    }
#define RUN_V_ADD_PAIRS(operation) \
    EACH(COUNT) OUT(i) = (lane)(WIDENED(operation, first, 2 * i) + WIDENED(operation, first, 2 * i + 1))
#define RUN_V_SPLAT(operation) EACH(COUNT) OUT(i) = (lane)SOURCE(first, 0)
#define RUN_V_EXTRACT(operation) OUT(0) = WIDENED(operation, first, instruction->lane)
#define RUN_V_REPLACE(operation) result = *first, OUT(instruction->lane) = (lane)SOURCE(second, 0)
#define RUN_V_ANY_TRUE(operation) result.i32 = SOURCE(first, 0) || SOURCE(first, 1)
#define RUN_V_ALL_TRUE(operation) \
    result.i32 = 1;               \
    EACH(COUNT) result.i32 &= SOURCE(first, i) != 0
#define RUN_V_BITMASK(operation) EACH(COUNT) result.i32 |= (uint32_t)(SIGNED(SOURCE(first, i)) < 0) << i
#define RUN_V_SELECT(operation)                                           \
    EACH(COUNT)                                                           \
    {                                                                     \
        lane mask = SOURCE(wasm_slot(slots, instruction->c), i);          \
        OUT(i) = (SOURCE(first, i) & mask) | (SOURCE(second, i) & ~mask); \
    }
#define RUN_V_SWIZZLE(operation) EACH(16) OUT(i) = second->bytes[i] < 16 ? first->bytes[second->bytes[i]] : 0
#define IMMEDIATE_BYTES place
#define RUN_V_SHUFFLE(operation) \
    EACH(16) OUT(i) = (IMMEDIATE_BYTES[i] < 16 ? first : second)->bytes[IMMEDIATE_BYTES[i] % 16]
#define RUN_V_CONST(operation) memcpy(&result, IMMEDIATE_BYTES, 16)

#define RUN_V_LOAD(operation) memcpy(&result, place, 16)
#define RUN_V_LOAD_ZERO(operation) memcpy(&result, place, sizeof(lane))
#define RUN_V_LOAD_SPLAT(operation) EACH(COUNT) memcpy(&OUT(i), place, sizeof(lane))
#define RUN_V_LOAD_EXTEND(operation) \
    wasm_value half;                 \
    memcpy(&half, place, 8);         \
    MAP(COUNT, &half, 0, operation)
#define RUN_V_LOAD_LANE(operation) result = *second, memcpy(&OUT(instruction->lane), place, sizeof(lane))
#define RUN_V_STORE(operation) \
    memcpy(place, second, 16); \
    return
#define RUN_V_STORE_LANE(operation)                                  \
    memcpy(place, &SOURCE(second, instruction->lane), sizeof(lane)); \
    return

void wasm_run_vector(uint32_t opcode, const wasm_instruction *instruction, wasm_value *slots, uint8_t *place)
{
    const wasm_value *first = wasm_slot(slots, instruction->a), *second = wasm_slot(slots, instruction->b);
    wasm_value result = {0};
    switch (opcode) {
#define WASM_SCALAR(...)
#define WASM_VECTOR(opcode, form, shape, operation, source) \
    case opcode: {                                          \
        LANE_TYPES(shape, source);                          \
        RUN_##form(operation);                              \
        break;                                              \
    }
#include "hosts/wasm/vm/opcodes.def"
    }
    *wasm_slot(slots, instruction->to) = result;
}
