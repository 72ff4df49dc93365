/* What a program keeps for each of its helpers and functions. For program.c, run.c and helpers.c. */
#ifndef TOOLS_PROGRAM_SYMBOL_H
#define TOOLS_PROGRAM_SYMBOL_H

#include "core/eval/foreign.h"
#include "tools/program.h"

/* The module's memory is followed by the heap of @allocate, then by the evaluator's stack and its states. */
enum { PROGRAM_DATA_SIZE = 16 << 20, PROGRAM_HEAP_SIZE = 1 << 20, PROGRAM_STACK_SIZE = 16 << 20 };

typedef struct builtin builtin;

struct program_symbol {
    program *program;
    text_symbol *text;

    const builtin *builtin; /* NULL for a helper that has no code */
    ffi_closure *closure;
    eval_interface *interface;

    compiled_code code;
    graft_address entry; /* from program_entry */
};

/* Gives a helper the code that goes with its name, if there is any. Fails the arena if the signature is
 * wrong. */
void helpers_bind(program_symbol *helper);

/* C code that calls a compiled function. It takes an array of the arguments, and stores the results after
 * them. */
graft_address program_entry(program_symbol *function);

code_exit_handler program_handle_exit;

#endif
