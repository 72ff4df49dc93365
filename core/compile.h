/* The pipeline from built IR to machine code:
 * optimise -> vectorise -> lower vectors -> legalise -> split -> revectorise -> select -> allocate -> encode.
 */
#ifndef CORE_COMPILE_H
#define CORE_COMPILE_H

#include "core/code/compiled.h"
#include "core/target/target.h"
#include "core/vectorise/vectorise.h"

typedef struct compile_options {
    const target *target;
    unsigned disabled_passes; /* opt_pass */
    uint64_t countdown;       /* if not 0, the address for opt_force_exits */
    mapped_range mapped;
    machine_linkage linkage;
    uint32_t *vectorised, *revectorised; /* optional: get the number of such loops */
    bool verify;                         /* runs ir_verify after each stage, and the allocator's checker */
    bool listing;                        /* fills compiled_code.origins */

    code_exit_handler *exit_handler; /* called by every exit, with exit_user */
    void *exit_user;

    /* Both optional. `dump` is shown the IR after the stages "opt" and "lower"; `note` is told the name of
     * each rule that lowering chooses. */
    void (*dump)(void *user, const char *stage, const ir_function *function);
    void (*note)(void *user, const char *rule);
    void *user;
} compile_options;

/* Needs: verified SSA, analysed, for the target's pointer type.  Failure jumps to the arena's ARENA_TRY. */
compiled_code compile(ir_function *function, const compile_options *options);

/* The two halves of compile(). The first leaves IR that the evaluator can run and the target can select. */
ir_function *compile_lower(ir_function *function, const compile_options *options);
compiled_code compile_lowered(const ir_function *lowered, const compile_options *options);

/* What compile_lower begins with. */
ir_function *compile_optimise(ir_function *function, const compile_options *options);

#endif
