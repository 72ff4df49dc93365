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
    uint32_t result_slot;     /* in the caller */
    graft_block continuation; /* in the caller; 0 until a return needs it */
    uint32_t loop_end;        /* of the outermost loop around the current instruction, if there is one */
    graft_variable (*variables)[SLOT_TYPES];
    graft_block *blocks; /* by instruction: where branches to it go */
    const uint32_t *loop_ends;
} activation;

typedef struct {
    const graft_api *api;
    graft_builder *b;
    adapter *adapter;
    site *site;
    wasm_instance *instance;
    graft_value anchor;
    activation *frame;
    uint32_t position;
    uint32_t inline_budget; /* in instructions */
    int64_t exit_budget;    /* slots that snapshots may still look at */
    bool *is_used; /* for a loop, by local: the others stay in the interpreter's frame. May be NULL */
    bool is_open;  /* a block is being filled */
    bool is_partial;
    WASM_ARRAY(graft_value) values; /* scratch */
} translator;

/* Shorthand for the builder, where `t` is the translator. */
#define OP1(op, a) t->api->op1(t->b, op, a)
#define OP2(op, a, b_) t->api->op2(t->b, op, a, b_)
#define OP2K(op, a, k) t->api->op2k(t->b, op, a, k)
#define OP3(op, a, b_, c) t->api->op3(t->b, op, a, b_, c)
#define CONVERT(op, type, a) t->api->convert(t->b, op, type, a)
#define INTEGER(type, k) t->api->integer(t->b, type, k)
#define POINTER(address) t->api->pointer(t->b, (const void *)(address))

#endif
