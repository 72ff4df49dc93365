/* What can be told about a function from its oplines alone: control flow, calls and live variables. */
#ifndef GRAFT_PHP_ANALYSIS_H
#define GRAFT_PHP_ANALYSIS_H

#include "hosts/php/host.h"

/* Families of opcodes, each to follow one `case`. */
/* clang-format off */
#define ARGUMENT_CASES ZEND_SEND_VAL: case ZEND_SEND_VAL_EX: case ZEND_SEND_VAR: case ZEND_SEND_VAR_EX: \
    case ZEND_SEND_REF: case ZEND_SEND_VAR_NO_REF: case ZEND_SEND_VAR_NO_REF_EX: case ZEND_SEND_FUNC_ARG: \
    case ZEND_CHECK_FUNC_ARG
#define CALL_CASES ZEND_DO_FCALL: case ZEND_DO_ICALL: case ZEND_DO_UCALL: case ZEND_DO_FCALL_BY_NAME
#define PROPERTY_CASES ZEND_FETCH_OBJ_R: case ZEND_FETCH_OBJ_IS: case ZEND_FETCH_OBJ_W: case ZEND_FETCH_OBJ_RW: \
    case ZEND_FETCH_OBJ_UNSET: case ZEND_ASSIGN_OBJ: case ZEND_ASSIGN_OBJ_OP: case ZEND_PRE_INC_OBJ: \
    case ZEND_PRE_DEC_OBJ: case ZEND_POST_INC_OBJ: case ZEND_POST_DEC_OBJ: case ZEND_ISSET_ISEMPTY_PROP_OBJ
#define STATIC_PROPERTY_CASES ZEND_FETCH_STATIC_PROP_R: case ZEND_FETCH_STATIC_PROP_IS: \
    case ZEND_FETCH_STATIC_PROP_W: case ZEND_FETCH_STATIC_PROP_RW: case ZEND_ASSIGN_STATIC_PROP: \
    case ZEND_ASSIGN_STATIC_PROP_OP: case ZEND_PRE_INC_STATIC_PROP: case ZEND_PRE_DEC_STATIC_PROP: \
    case ZEND_POST_INC_STATIC_PROP: case ZEND_POST_DEC_STATIC_PROP: case ZEND_ISSET_ISEMPTY_STATIC_PROP
/* clang-format on */

/* Compiled code builds calls in a scratch area of its native frame, as zvals: this context, room for a
 * frame's header, then the arguments. When the call is made, that is the callee's frame. */
enum context_slot {
    CONTEXT_FUNCTION, /* a pointer, or the closure's object */
    CONTEXT_THIS,     /* the object or the called scope */
    CONTEXT_FLAGS,    /* ZEND_CALL_*, which say whether the call owns its object or its closure */
    CONTEXT_SLOTS
};
#define ARGUMENTS_OFFSET ((uint32_t)(CONTEXT_SLOTS + ZEND_CALL_FRAME_SLOT))

/* The oplines from an INIT_* to its DO_*CALL. */
typedef struct call_shape {
    const struct call_shape *outer; /* the call that this one is an argument of */
    uint32_t argument_count;
    uint32_t offset;     /* of its context, in zvals after the function's own slots */
    uint32_t start, end; /* the pcs that begin and that make the call */
    bool is_constructor;
    bool is_real; /* built on the VM's stack by the stock handlers; then so are the outer ones */
} call_shape;

typedef struct opline_shape {
    uint64_t live;          /* of the first 64 variables, those that may still be read */
    const call_shape *call; /* the innermost that is being built when this opline starts */
    uint32_t loop_end;      /* for a loop's header: past its last back edge, and its inner loops' */
    bool is_jump_target;
} opline_shape;

typedef struct analysis {
    opline_shape *oplines;
    call_shape *calls;
    uint32_t call_count;
    uint32_t scratch_slots; /* what building its calls takes */
    bool has_real_calls;
    bool is_exposed; /* other code can reach its variables by name */
} analysis;

/* Returns false, owning nothing, when out of memory or when calls do not nest. */
bool analysis_run(analysis *result, const zend_op_array *body);
void analysis_free(analysis *result);

#define MAX_SUCCESSORS 3

/* Where control may go after `pc`, short of exceptions and the cases of a jump table. The first is the opline
 * that follows, if that is one of them. */
uint32_t opline_successors(const zend_op_array *body, uint32_t pc, uint32_t successors[MAX_SUCCESSORS]);
/* The pc after this opline and its OP_DATA. */
uint32_t opline_next(const zend_op_array *body, uint32_t pc);
bool opline_starts_call(const zend_op *opline);
bool opline_has_jump_table(const zend_op *opline);

/* Calls visit() for each jump, once or more. */
void visit_jumps(const zend_op_array *body, void (*visit)(void *user, uint32_t from, uint32_t to),
                 void *user);

/* Returns a malloc'd bit for each slot, clear for the temporaries that are dead at a loop's header. */
uint64_t *live_slots_at_loop(const zend_op_array *body, uint32_t header);

/* The pc that every call passes exactly once, before any local variable is set; or NO_ENTRY. */
#define NO_ENTRY UINT32_MAX
uint32_t entry_pc(const zend_op_array *body);

#endif
