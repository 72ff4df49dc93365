/* The evaluator: runs verified functions one instruction at a time, and so defines what they mean.
 * It also runs lowered and split functions, and those with 32-bit pointers if their memory lies low. */
#ifndef CORE_EVAL_EVAL_H
#define CORE_EVAL_EVAL_H

#include "core/ir/ir.h"

typedef struct eval_exit {
    uint64_t resume;
    uint32_t flags, count;
    const uint8_t *types;
    const graft_bits *values;
    const graft_signature *signature; /* of the function that exits */
    graft_bits *results;              /* what that returns; 0 unless the hook sets them */
} eval_exit;

typedef enum eval_status {
    EVAL_RETURNED,
    EVAL_UNDEFINED, /* the function did what has no meaning */
    EVAL_GAVE_UP    /* out of steps, stack or memory, or at a call that cannot be made */
} eval_status;

typedef struct eval_machine {
    void *user;
    /* Whether memory outside the stack may be read and written. */
    bool (*owns)(void *user, uint64_t address, size_t size);
    /* Returns the function that a call goes to. Otherwise leaves C code's address there to be called,
     * or 0. */
    const ir_function *(*resolve)(void *user, const graft_helper_info *helper, uint64_t *address);
    void (*exit)(void *user, const eval_exit *exit);
    /* For stack slots: two areas of this size, the first aligned to 16 and the second zeroed. */
    uint8_t *stack, *stack_states;
    size_t stack_size;
    uint64_t steps; /* how many instructions may still run */
    /* Give every NaN that arithmetic makes one payload, which eval_agrees takes to stand for any NaN. */
    bool marks_nans;

    eval_status status;
    /* The run looked at bits that the IR leaves open: a marked NaN's, an unwritten stack slot's, the stack
     * pointer's, or those of a shuffle's byte 255. Another run may rightly give other results. */
    bool is_loose;
    char cause[120]; /* unless it returned */
} eval_machine;

/* Arguments and results are whole values of the signature's types, zero beyond their width. */
eval_status eval_function(eval_machine *machine, const ir_function *function, const graft_bits *arguments,
                          graft_bits *results);

/* For helpers that take pointers: whether the access is valid. If not, the run ends once the
 * helper returns. */
bool eval_may_access(eval_machine *machine, uint64_t address, size_t size, bool is_write);

/* Calls C code through libffi. Returns false if libffi refuses the signature. */
bool eval_call_c(graft_address address, const graft_signature *signature, const graft_bits *arguments,
                 graft_bits *result);

bool eval_is_same_signature(const graft_signature *a, const graft_signature *b);

/* Whether `found` has the bits of `wanted`, or any NaN where that has a marked one. */
bool eval_agrees(ir_type type, const graft_bits *wanted, const graft_bits *found);
/* Replaces every NaN with the marked one. */
void eval_mark_nans(ir_type type, graft_bits *value);

#endif
