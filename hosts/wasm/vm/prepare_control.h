/* Prepares blocks, branches and exception handlers. A `depth` is a label. */
#ifndef WASM_VM_PREPARE_CONTROL_H
#define WASM_VM_PREPARE_CONTROL_H

#include "hosts/wasm/vm/preparer.h"

void prepare_body_block(preparer *p, const wasm_signature *signature);
/* `clauses` are those of a try_table, and otherwise NULL. */
void prepare_block(preparer *p, uint32_t opcode, const wasm_signature *signature, const uint8_t *clauses);

/* These four end a part of a block, which may be dead. `tag` is NONE for catch_all. */
void prepare_else(preparer *p);
void prepare_catch(preparer *p, uint32_t tag);
void prepare_delegate(preparer *p, uint32_t depth);
void prepare_end(preparer *p);

void prepare_branch(preparer *p, uint32_t depth);
/* Pops a condition, and branches if that is `when`. With `skips_top`, the operand below it is not among the
 * label's values. */
void prepare_branch_if(preparer *p, uint32_t depth, bool when, bool skips_top);
void prepare_branch_table(preparer *p);
void prepare_return(preparer *p);

void prepare_throw(preparer *p, uint32_t slot);
void prepare_rethrow(preparer *p, uint32_t depth);
/* Leads what the call just emitted throws to its handler. */
void prepare_after_call(preparer *p);

/* Once the code is whole. */
void prepare_thread_jumps(preparer *p);

#endif
