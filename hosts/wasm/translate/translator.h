/* The state of one translation. Each slot is a variable for each type that it holds. */
#ifndef WASM_TRANSLATE_TRANSLATOR_H
#define WASM_TRANSLATE_TRANSLATOR_H

#include "hosts/wasm/translate/site.h"

enum { SLOT_TYPES = 5 };

/* A function being translated: the site's own, or a callee that is inlined. */
typedef struct activation {
    wasm_function *function;
    struct activation *caller;
    uint32_t first_position;
    const wasm_instruction *call; /* in the caller */
    graft_block continuation;     /* in the caller; 0 until a return needs it */
    uint32_t loop_end;            /* of the outermost loop around the current instruction, if there is one */
    graft_variable (*variables)[SLOT_TYPES];
    graft_block *blocks; /* by instruction: where branches to it go */
    const graft_flow *flow;
    const uint32_t *loop_ends;
} activation;

/* A stencil is made by translating an instruction whose fields stand for holes. */
enum { HOLE_JUMP, HOLE_TRAP, HOLE_TO, HOLE_A, HOLE_B, HOLE_C, ACCUMULATOR };
/* A slot at the frame's offset in that hole, or the value that the step before has passed on. */
#define SLOT_IN(hole) ((uint32_t)(hole) << 24)

typedef struct {
    const wasm_instruction *example; /* with its real fields, for helpers to read */
    graft_value accumulator;         /* the last value that was written */
    uint32_t passed_slot;            /* is read from the stencil's parameter */
    const void *place;               /* of the host's data whose distance from the anchor is in HOLE_C */
    bool has_immediate;              /* HOLE_B stands for the constant b, or for the callee */
    bool has_offset;                 /* HOLE_C stands for the offset of an access */
    bool can_trap;                   /* by passing the trap to the step in HOLE_TRAP */
} stencil_state;

typedef struct {
    const graft_api *api;
    graft_builder *b;
    adapter *adapter;
    site *site;
    wasm_instance *instance;
    graft_value anchor;
    activation *frame;
    stencil_state *stencil; /* NULL unless one is made */
    graft_block unwinding;  /* leaves with an exception pending; 0 until it is needed */
    graft_value operands;   /* room for those of a bulk instruction; likewise */
    uint32_t position;
    uint32_t inline_budget; /* in instructions */
    int64_t exit_budget;    /* slots that snapshots may still look at */
    bool *is_used; /* for a loop, by local: the others stay in the interpreter's frame. May be NULL */
    bool is_thrifty;
    bool is_open;         /* a block is being filled */
    uint32_t longest_gap; /* of code that was never reached and is compiled all the same, in instructions */
    WASM_ARRAY(graft_value) values; /* scratch */
} translator;

#define GRAFT_EMIT_CONTEXT const translator *
#define GRAFT_EMIT_BUILDER(t) ((t)->b)
#define GRAFT_EMIT_API(t) ((t)->api)
#include "graft_emit.h"

#endif
