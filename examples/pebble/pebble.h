/* Pebble: a small stack machine whose values are NaN-boxed words, with calls, objects and a collector. */
#ifndef PEBBLE_H
#define PEBBLE_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CODE = 2048, MAX_CONSTANTS = 256, MAX_FUNCTIONS = 32, MAX_GLOBALS = 256 };
enum { MAX_STACK = 256 /* per frame */, MAX_FRAMES = 10000 };

/* A word is a number unless it has all the bits of NOT_A_NUMBER, which no arithmetic sets. */
typedef uint64_t value;
#define NOT_A_NUMBER UINT64_C(0x7ffc000000000000)
#define NIL_VALUE (NOT_A_NUMBER | 1)
#define FALSE_VALUE (NOT_A_NUMBER | 2)                 /* plus 1 is true */
#define OBJECT_BITS (NOT_A_NUMBER | UINT64_C(1) << 63) /* plus an address */

enum kind { FUNCTION_OBJECT, CLASS_OBJECT, INSTANCE_OBJECT };

typedef struct object {
    struct object *next;  /* of all that are collected */
    struct object *class; /* of an instance; else NULL */
    uint32_t count;       /* a class's fields, or a function's parameters */
    uint8_t kind;
    bool is_marked;
} object;

typedef struct instance {
    object header;
    value fields[];
} instance;

/* A bytecode is a byte, and for some a 16-bit operand n. A frame's slot 0 is the function, and its parameters
 * follow. */
enum opcode {
    CONSTANT,    /* pushes constants[n]: a number, nil or a function */
    GET,         /* pushes slot n */
    SET,         /* pops into slot n */
    GET_GLOBAL,  /* pushes global n */
    SET_GLOBAL,  /* pops into global n */
    JUMP,        /* to pc n */
    JUMP_UNLESS, /* pops a boolean, and jumps if it is false */
    CALL,        /* pops a function and n arguments, and pushes its result */
    CLASS,       /* pushes a new class of n fields */
    FIELD,       /* replaces an instance by its field n */
    SET_FIELD,   /* pops an instance and a value for its field n */
    NEW, /* replaces a class by a new instance, whose fields are nil. From here on there is no operand */
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    LESS,
    EQUAL,
    POP,
    PRINT,
    RETURN
};

typedef struct instruction {
    enum opcode opcode;
    uint32_t operand, length, pops, pushes;
} instruction;

typedef struct function {
    object header;
    struct graft_function *compiled; /* the adapter's */
    char name[32];
    uint32_t length, constant_count;
    uint8_t code[MAX_CODE];
    uint32_t lines[MAX_CODE];
    value constants[MAX_CONSTANTS];
} function;

typedef struct frame {
    function *function;
    value *slots;
    uint32_t pc; /* of the next bytecode */
} frame;

typedef struct machine {
    const char *file;
    function functions[MAX_FUNCTIONS];
    uint32_t function_count;
    value globals[MAX_GLOBALS];
    frame frames[MAX_FRAMES], *top;
    value stack[MAX_FRAMES * MAX_STACK];
    object *objects;
    uint64_t allocations_left; /* before the next collection */
    bool is_recording;
} machine;

static inline bool is_object(value v)
{
    return (v & OBJECT_BITS) == OBJECT_BITS;
}

static inline object *as_object(value v)
{
    return (object *)(uintptr_t)(v - OBJECT_BITS);
}

static inline value from_object(const void *o)
{
    return OBJECT_BITS + (uintptr_t)o;
}

/* assembler.c. Reads a program; ends the process with a message if it cannot. */
void assemble(machine *m, const char *file);
instruction decode(const function *f, uint32_t pc);

/* heap.c. Those with `top` may collect, taking all below it for roots. */
void count_allocation(machine *m, const value *top);
object *new_class(machine *m, const value *top, uint32_t field_count);
object *new_instance(machine *m, object *class); /* once it has been counted */

/* interpreter.c */
void print(value v);

/* The adapter, and where the interpreter calls it. */
void jit_start(machine *m);
void jit_stop(void);
/* After a call has pushed m->top, or a jump in it has gone back. May run some of the program, and change the
 * frames. Returns the top of the stack. */
value *jit_run(machine *m, value *top, bool is_loop);
void jit_record(machine *m, const value *top); /* before each bytecode, while is_recording */
void jit_forget_unmarked(void);                /* between marking and sweeping */

#endif
