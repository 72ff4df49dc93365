/* The C functions that compiled code calls for what is too long to do in line. */
#ifndef WASM_RUNTIME_HELPERS_H
#define WASM_RUNTIME_HELPERS_H

#include "hosts/wasm/runtime/state.h"

/* In a helper, notes its compiled caller for collections and backtraces. It must not be conditional: the C
 * compiler may split a cold path off into a function of its own. */
#define NOTE_CALLER(store)                        \
    (((adapter *)(store)->tier)->run->innermost = \
         (graft_native_frame){__builtin_return_address(0), __builtin_dwarf_cfa()})

extern const graft_helper_row helper_bulk;     /* (instance, instruction, operands), as wasm_run_bulk */
extern const graft_helper_row helper_copy;     /* (instance, to, from, count), in a first memory of 32 bits */
extern const graft_helper_row helper_fill;     /* (instance, to, value, count), likewise */
extern const graft_helper_row helper_allocate; /* (store, size) */
extern const graft_helper_row helper_has_type; /* (reference, type) */
extern const graft_helper_row helper_resume;   /* (store, frame, size): copies the free slots there */
extern const graft_helper_row helper_trap;     /* (store, trap) */
extern const graft_helper_row helper_unwind;   /* (store), before returning with an exception */
extern const graft_helper_row helper_check_callee; /* (function, type): traps unless it has that */

#endif
