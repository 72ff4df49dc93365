/* One form for the instructions of every version. Lua has many encodings of each load, table access, sum and
 * comparison; encoding_*.c turn them all into these. */
#ifndef GRAFT_LUA_BYTECODE_H
#define GRAFT_LUA_BYTECODE_H

#include "hosts/lua/vm/layout.h"

typedef enum vm_opcode {
    OP_MOVE,        /* a = source */
    OP_NIL,         /* `count` registers from a on = nil */
    OP_SET_UPVALUE, /* upvalue `index` = source */
    OP_GET,         /* a = object[key] */
    OP_GET_METHOD,  /* a = object[key]; a + 1 = object */
    OP_SET,         /* object[key] = value; a is the object's register, if it has one */
    OP_NEW_TABLE,   /* a = a table with room for `count` elements and `index` keys */
    OP_SET_LIST,    /* a[index + 1] and on = the `count` registers after a */
    OP_ARITHMETIC,  /* a = left `operation` right; a unary operation has the same operand twice */
    OP_NOT,         /* a = not source */
    OP_LENGTH,      /* a = #source */
    OP_CONCAT,      /* a = the `count` registers from `index` on, joined */
    OP_CLOSURE,     /* a = a closure of child `index` */
    OP_CLOSE,       /* closes the variables from a on */
    OP_TO_CLOSE,    /* marks a to be closed */
    OP_JUMP,        /* only goes to `next` */
    OP_COMPARE,     /* to `target` if (left `operation` right) == sense */
    OP_TEST,        /* to `target` if the source's truth == sense */
    OP_TEST_SET,    /* likewise, and then a = source */
    OP_CALL,        /* `wanted` registers from a on = a call of the `count` from a on, function first */
    OP_TAIL_CALL,   /* likewise. If the function is C's, Lua may go on to an OP_RETURN of its results */
    OP_RETURN,      /* returns `count` registers from a on */
    OP_FOR_PREPARE, /* starts the numeric loop at a; to `target` if it has no turn */
    OP_FOR_LOOP,    /* to `target` if it has another */
    OP_FOR_IN,      /* starts the generic loop at a, and goes to its OP_ITERATE */
    OP_ITERATE,     /* calls the loop's function for its `wanted` variables */
    OP_ITERATED,    /* to `target` unless the first of them is nil */
    OP_VARARG,      /* `wanted` registers from a on = the extra arguments, from the source if that is given */
    OP_GET_VARARG,  /* a = the extra argument `key`, or their number for "n" */
    OP_REQUIRE_NIL, /* raises an error unless the source is nil */
    OP_PLACE_VARARGS, /* what comes before entry_pc */
    OP_SECOND_WORD,   /* the rest of the instruction before it */
} vm_opcode;

typedef struct operand {
    enum { IS_ABSENT, IN_REGISTER, IN_UPVALUE, IS_CONSTANT } place;
    int index;
    vm_value constant;
} operand;

/* In place of a count: up to the end of the open list that the instruction before has left at L->top. */
enum { OPEN_LIST = -1, NOWHERE = -1, REGISTER_LIMIT = 255 };

typedef struct instruction {
    vm_opcode opcode;
    int a, count, index;
    int wanted;       /* Or LUA_MULTRET. */
    int operation;    /* LUA_OPADD or LUA_OPEQ and their like. */
    int length;       /* In words. */
    int next, target; /* Where it goes on, and where it may go instead; or NOWHERE. */
    bool sense;
    bool closes;        /* A return or a tail call closes the frame's variables first. */
    bool adds_negation; /* `x - 1` is done as `x + -1`, which differs for -0.0 - 0. */
    union {
        operand source, object, left; /* Operators have theirs in the order that a metamethod gets them. */
    };
    union {
        operand key, right;
    };
    operand value;
} instruction;

/* Where an instruction that calls keeps the function, how many results it wants and where they are taken up.
 * A metamethod goes where Lua puts it, so that Lua can complete the instruction after a yield. */
typedef struct call_shape {
    int called, wanted, next_pc;
    bool is_metamethod;
} call_shape;

void decode_into(instruction *made, const vm_proto *proto, int pc);
/* Quicker, but may take an OP_CLOSE or an OP_FOR_IN for an OP_JUMP. */
vm_opcode opcode_of(vm_instruction word);
/* The header of the loop that the word at `pc` jumps back to, or NOWHERE. */
int loop_target(vm_instruction word, int pc);
/* Such a word, with another target. */
vm_instruction retarget(vm_instruction word, int pc, int target);
/* The source line of `pc` by these tables, or -1 if the function was stripped. */
int line_at(const vm_proto *proto, int pc);

call_shape shape_of_call(const vm_proto *proto, int pc, const instruction *calling);
/* The operand's value in that frame. */
const vm_value *operand_value(const operand *source, const vm_call *call);

static inline instruction decode(const vm_proto *proto, int pc)
{
    instruction made;
    decode_into(&made, proto, pc);
    return made;
}

static inline call_shape decode_call(const vm_proto *proto, int pc)
{
    instruction calling = decode(proto, pc);
    return shape_of_call(proto, pc, &calling);
}

static inline bool is_table_access(vm_opcode opcode)
{
    return opcode >= OP_GET && opcode <= OP_SET;
}

/* Its second word is the jump, which it takes or skips. */
static inline bool is_test(vm_opcode opcode)
{
    return opcode >= OP_COMPARE && opcode <= OP_TEST_SET;
}

static inline bool takes_open_list(const instruction *taker)
{
    return taker->count == OPEN_LIST;
}

/* Whether it tests a register alone, so that no metamethod has a say. */
static inline bool is_plain_test(const instruction *test)
{
    return is_test(test->opcode) && test->source.place == IN_REGISTER &&
           (test->opcode != OP_COMPARE || (test->operation == LUA_OPEQ && test->right.place == IS_CONSTANT));
}

static inline operand register_operand(int index)
{
    return (operand){.place = IN_REGISTER, .index = index};
}

static inline operand upvalue_operand(int index)
{
    return (operand){.place = IN_UPVALUE, .index = index};
}

#endif
