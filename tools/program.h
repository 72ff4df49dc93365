/* An IR text for one target, taken through the pipeline and run at any stage of it.
 * graft-ir, the test runner and the fuzzers all work through this. One program runs at a time. */
#ifndef TOOLS_PROGRAM_H
#define TOOLS_PROGRAM_H

#include "core/compile.h"
#include "core/eval/eval.h"
#include "core/publish/publish.h"
#include "core/text/parse.h"

/* The first three run on the evaluator. */
typedef enum stage { STAGE_INPUT, STAGE_OPT, STAGE_LOWER, STAGE_CODE, STAGE_COUNT } stage;
/* "ir", "opt", "lower" and "asm". */
extern const char *const stage_names[STAGE_COUNT];
stage stage_named(const char *name); /* STAGE_COUNT if there is none */

typedef struct program_exit {
    uint64_t resume;
    uint32_t flags, count;
    const uint8_t *types;
    const graft_bits *values;
} program_exit;

/* All that can be seen of a run. It lasts as long as the program. */
typedef struct outcome {
    const graft_signature *signature;
    const char *failure; /* NULL if the function returned */
    bool is_undefined;   /* the failure is the program's own */
    bool is_loose;       /* see eval_machine */
    graft_bits *results;
    ARENA_ARRAY(program_exit)
    exits;                 /* a function that exits returns made-up results, and its caller goes on */
    uint64_t calls;        /* a hash of the calls that helpers with effects received */
    const uint8_t *memory; /* a copy of the module's */
} outcome;

typedef struct program_symbol program_symbol;

/* Zero-initialise one, fill in the settings, then load it. */
typedef struct program {
    target target;
    unsigned disabled_passes;
    uint64_t most_steps; /* of one run on the evaluator; 0 for no limit */
    bool is_hasty;       /* leaves out the verifier, the allocator's checker and STAGE_OPT */

    arena arena; /* its message says why a function below returned false */
    text_module module;
    stage prepared;
    ir_function **functions[STAGE_CODE]; /* by stage, then by symbol */
    program_symbol *symbols;
    ARENA_ARRAY(const char *) rules; /* that lowering chose */
    code_memory code_memory;

    /* Of the run in progress. */
    stage running;
    outcome *outcome;
    eval_machine *machine; /* NULL in native code */
    size_t allocated;
} program;

/* From here on, a crash inside one of the functions below is a failure like any other, and so is taking more
 * than that many seconds of CPU time, unless they are 0. */
void program_catch_crashes(unsigned seconds);
/* Runs work(user) with the arena's errors and crashes caught. */
bool program_try(program *program, void (*work)(struct program *program, void *user), void *user);

bool program_load(program *program, const char *text, size_t length);
/* Takes every function as far as that stage, verifying each. */
bool program_prepare(program *program, stage stage);
void program_free(program *program);

/* Prints a stage that is prepared. `annotates` puts the lowered IR among the machine instructions. */
bool program_print(program *program, FILE *out, stage stage, bool annotates);

typedef struct program_call {
    uint32_t function; /* a symbol's index */
    const graft_bits *arguments;
} program_call;

/* Reads "1, 2" or "@name: 1, 2", up to "->" or the end of the line. Without a name, the function is @main or
 * else the last. Call it under program_try. */
program_call program_read_call(program *program, text_reader *reader);

/* Runs a prepared stage from the data's first contents. STAGE_CODE needs a native target. A reference run
 * marks NaNs, so that outcome_difference can forgive their payloads. */
outcome program_run(program *program, stage stage, const program_call *call, bool is_reference);

/* Prints "1, 2" or "exit 7: 1, 2" for the first exit, or the failure. */
void outcome_print(FILE *out, const outcome *outcome);
/* NULL, or in what way a run differs from the reference run. The text lasts until the next call. */
const char *outcome_difference(const program *program, const outcome *reference, const outcome *found);

/* A file's bytes for free(), followed by a NUL; or NULL, with errno set. "-" is the standard input. */
char *program_read_file(const char *path, size_t *length);

#endif
