/* What the files that translate prepared code into IR share. Each slot is a variable for each type that it
 * holds. */
#ifndef WASM_ADAPTER_TRANSLATOR_H
#define WASM_ADAPTER_TRANSLATOR_H

#include "hosts/wasm/adapter/state.h"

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
    bool is_open;           /* a block is being filled */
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

/* slots.c. A vector is read or written as any shape. */
graft_value read_slot(translator *t, uint32_t slot, graft_type type);
void write_slot(translator *t, uint32_t slot, graft_type type, graft_value value);
/* Reads or writes the host's data at a fixed place. */
graft_value load_data(translator *t, graft_type type, const void *place, graft_aliases aliases,
                      uint32_t flags);
void store_data(translator *t, const void *place, graft_value value, graft_aliases aliases);
void trap_unless(translator *t, graft_value condition, wasm_outcome trap);
void trap_now(translator *t, wasm_outcome trap);
/* A snapshot from which the interpreter can go on at a checkpoint of the site's function, or at
 * START_OF_FUNCTION. */
graft_value snapshot_at(translator *t, uint32_t index);
/* Ends the block by handing a loop's frame back at a checkpoint. With few live slots that is a plain return,
 * which costs far less than an exit. */
void leave_loop(translator *t, uint32_t index);
/* Reads the interpreter's frame at a checkpoint into the variables. */
void load_frame(translator *t, uint32_t index, graft_value frame);
/* Room for `count` values, until the next call; NULL after giving up. */
graft_value *scratch_values(translator *t, uint32_t count);

/* rows.c: the rows of opcodes.def. */
void translate_row(translator *t, const wasm_instruction *instruction);

/* storage.c: memory, globals and tables. */
graft_value load_memory(translator *t, graft_type type, graft_value index, uint32_t offset);
void store_memory(translator *t, graft_type type, graft_value index, uint32_t offset, graft_value value);
graft_value load_element(translator *t, uint32_t table, graft_value index, wasm_outcome trap);
void translate_global(translator *t, const wasm_instruction *instruction);
void translate_bulk(translator *t, const wasm_instruction *instruction);

/* calls.c */
void translate_call(translator *t, const wasm_instruction *call);
void translate_return(translator *t, const wasm_instruction *instruction);

/* translate.c. enter_frame makes `frame` the innermost, unless it gives up; leave_frame undoes that. */
bool enter_frame(translator *t, activation *frame, wasm_function *function);
void translate_range(translator *t, uint32_t first, uint32_t end);
void leave_frame(translator *t);

#endif
