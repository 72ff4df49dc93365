/* The interpreter's time goes mostly to mispredicted dispatch, so it has a handler for each pair of the
 * commonest instructions, which does the first and jumps straight to the second. Prepared code stays as it
 * is: a pair is only the choice of its first instruction's handler. */
#ifndef WASM_VM_SUPERINSTRUCTIONS_H
#define WASM_VM_SUPERINSTRUCTIONS_H

#include "hosts/wasm/vm/code.h"

/* X(label, opcode, what it does in the terms of interpret.c) */
#define WASM_ROW_FIRST(X, opcode, form, shape, operation, source) \
    X(scalar_##opcode, opcode, LANE_TYPES(shape, source); RUN_##form(operation))
#define WASM_IMMEDIATE_FIRST(X, opcode, result, shape, operation)              \
    X(immediate_##opcode, WASM_IMMEDIATE + (opcode), LANE_TYPES(shape, shape); \
      APPLY(result, operation, (int32_t)at->b))
#define WASM_FIRSTS(X)                                   \
    WASM_ROW_FIRST(X, 0x28, LOAD, I32, MOVE, I32)        \
    WASM_ROW_FIRST(X, 0x29, LOAD, I64, MOVE, I64)        \
    WASM_ROW_FIRST(X, 0x2d, LOAD, I32, EXTEND_U, I8)     \
    WASM_ROW_FIRST(X, 0x36, STORE, I32, MOVE, I32)       \
    WASM_ROW_FIRST(X, 0x37, STORE, I64, MOVE, I64)       \
    WASM_ROW_FIRST(X, 0x46, INT_COMPARE, I32, EQ, I32)   \
    WASM_ROW_FIRST(X, 0x47, INT_COMPARE, I32, NE, I32)   \
    WASM_ROW_FIRST(X, 0x50, CONVERT, I32, EQZ, I64)      \
    WASM_ROW_FIRST(X, 0x6a, INT_BINARY, I32, ADD, I32)   \
    WASM_ROW_FIRST(X, 0xa7, CONVERT, I32, WRAP, I64)     \
    WASM_ROW_FIRST(X, 0xad, CONVERT, I64, EXTEND_U, I32) \
    WASM_IMMEDIATE_FIRST(X, 0x46, lane_I32, I32, EQ)     \
    WASM_IMMEDIATE_FIRST(X, 0x47, lane_I32, I32, NE)     \
    WASM_IMMEDIATE_FIRST(X, 0x6a, lane, I32, ADD)        \
    WASM_IMMEDIATE_FIRST(X, 0x6b, lane, I32, SUB)        \
    WASM_IMMEDIATE_FIRST(X, 0x71, lane, I32, AND)        \
    WASM_IMMEDIATE_FIRST(X, 0x74, lane, I32, SHL)        \
    WASM_IMMEDIATE_FIRST(X, 0x7c, lane, I64, ADD)        \
    X(constant, WASM_CONSTANT, RUN_CONSTANT)             \
    X(copy_32, WASM_COPY_32, RUN_COPY_32)                \
    X(global_get, WASM_GLOBAL_GET, RUN_GLOBAL_GET)       \
    X(global_set, WASM_GLOBAL_SET, RUN_GLOBAL_SET)

/* X(the first's label, the first's work, label, opcode) */
#define WASM_SECONDS(X, ...)                              \
    X(__VA_ARGS__, scalar_0x28, 0x28)                     \
    X(__VA_ARGS__, scalar_0x29, 0x29)                     \
    X(__VA_ARGS__, scalar_0x2d, 0x2d)                     \
    X(__VA_ARGS__, scalar_0x36, 0x36)                     \
    X(__VA_ARGS__, scalar_0x37, 0x37)                     \
    X(__VA_ARGS__, scalar_0x6a, 0x6a)                     \
    X(__VA_ARGS__, scalar_0xa7, 0xa7)                     \
    X(__VA_ARGS__, scalar_0xad, 0xad)                     \
    X(__VA_ARGS__, immediate_0x6a, WASM_IMMEDIATE + 0x6a) \
    X(__VA_ARGS__, immediate_0x74, WASM_IMMEDIATE + 0x74) \
    X(__VA_ARGS__, immediate_0x7c, WASM_IMMEDIATE + 0x7c) \
    X(__VA_ARGS__, constant, WASM_CONSTANT)               \
    X(__VA_ARGS__, copy_32, WASM_COPY_32)                 \
    X(__VA_ARGS__, global_get, WASM_GLOBAL_GET)           \
    X(__VA_ARGS__, global_set, WASM_GLOBAL_SET)           \
    X(__VA_ARGS__, branch, WASM_BR)                       \
    X(__VA_ARGS__, branch_if, WASM_BR_IF)                 \
    X(__VA_ARGS__, branch_unless, WASM_BR_UNLESS)         \
    X(__VA_ARGS__, call_direct, WASM_CALL)

/* Each is numbered from 1. */
#define WASM_NUMBER_FIRST(label, ...) FIRST_##label,
#define WASM_NUMBER_SECOND(unused, label, opcode) SECOND_##label,
enum { NO_FIRST, WASM_FIRSTS(WASM_NUMBER_FIRST) FIRSTS_END };
enum { NO_SECOND, WASM_SECONDS(WASM_NUMBER_SECOND, 0) SECONDS_END };

/* A single instruction's handler has its opcode for a number. */
#define WASM_PAIR_HANDLER(first, second) (WASM_PREPARED_COUNT + (first)*SECONDS_END + (second))

void wasm_choose_handlers(wasm_code *code);

#endif
