/* Abacus: a small register machine with dynamic types, here to show how an interpreter gets a JIT. */
#ifndef ABACUS_H
#define ABACUS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_REGISTERS = 32, MAX_CODE = 256, MAX_FUNCTIONS = 32, MAX_DEPTH = 1000 };

enum tag { NIL, INTEGER, FLOAT };

typedef struct value {
    union {
        int64_t integer;
        double number;
    };
    uint32_t tag;
} value;

/* r is the frame's registers. Arithmetic gives an integer, wrapping, if both operands are; else a float. */
enum opcode {
    SET,      /* r[a] = constant */
    MOVE,     /* r[a] = r[b] */
    ADD,      /* r[a] = r[b] + r[c] */
    SUBTRACT, /* r[a] = r[b] - r[c] */
    MULTIPLY, /* r[a] = r[b] * r[c] */
    MODULO,   /* r[a] = r[b] % r[c], rounding down: integers only, and r[c] above 0 */
    BELOW,    /* if r[b] < r[c], go to target */
    JUMP,     /* go to target */
    CALL,     /* calls function `target`, whose registers begin at r[a]; its result replaces r[a] */
    RETURN,   /* gives r[a] */
    PRINT     /* prints r[a] */
};

typedef struct instruction {
    enum opcode opcode;
    uint32_t a, b, c, target, line;
    value constant;
} instruction;

typedef struct function {
    char name[32];
    uint32_t length;
    instruction code[MAX_CODE];
    struct compiled *compiled; /* the adapter's */
} function;

typedef struct frame {
    function *function;
    uint32_t pc; /* of the next instruction; in a caller, of its call */
    value *registers;
} frame;

typedef struct machine {
    const char *file;
    function functions[MAX_FUNCTIONS];
    uint32_t function_count;
    frame frames[MAX_DEPTH], *top;
    value stack[(MAX_DEPTH + 1) * MAX_REGISTERS];
    bool is_recording;
} machine;

/* Reads a program; ends the process with a message if it cannot. */
void assemble(machine *m, const char *file);
/* Runs a function to its end, and leaves its result in registers[0]. */
void run(machine *m, function *callee, value *registers);
void print(const value *v);

/* The adapter, and where the interpreter calls it. */
void jit_start(machine *m);
void jit_stop(void);
void jit_loop(machine *m);   /* after each backward jump */
void jit_record(machine *m); /* before each instruction, while is_recording */

#endif
