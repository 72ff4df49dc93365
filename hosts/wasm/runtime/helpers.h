/* The C functions that compiled code calls for what is too long to do in line. */
#ifndef WASM_RUNTIME_HELPERS_H
#define WASM_RUNTIME_HELPERS_H

#include "hosts/wasm/runtime/state.h"

/* In a helper, notes its compiled caller for the backtrace of a trap. It must not be conditional: the C
 * compiler may split a cold path off into a function of its own. */
#define NOTE_CALLER(store)                        \
    (((adapter *)(store)->tier)->run->innermost = \
         (graft_native_frame){__builtin_return_address(0), __builtin_dwarf_cfa()})

/* In a helper under which a collection may come: puts the registers that compiled code has live in the
 * helper's frame, and ends the run's part of the stack there. Deeper frames are not scanned, so that their
 * stale words keep nothing. The helper must not end in a tail call. */
#define EXPOSE_REGISTERS(store) (__builtin_unwind_init(), helpers_note_stack((adapter *)(store)->tier))
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
void helpers_note_stack(adapter *a);
/* As wasm_tier.mark. */
size_t helpers_mark_runs(wasm_tier *tier);

extern const graft_helper_row helper_bulk;     /* (instance, instruction, operands), as wasm_run_bulk */
extern const graft_helper_row helper_copy;     /* (instance, to, from, count), in a first memory of 32 bits */
extern const graft_helper_row helper_fill;     /* (instance, to, value, count), likewise */
extern const graft_helper_row helper_allocate; /* (store, size) */
extern const graft_helper_row helper_has_type; /* (reference, type) */
extern const graft_helper_row helper_check_callee; /* (function, type): traps unless it has that */

/* Call before returning from the interpreter to an instance's compiled code. If an exception is pending and
 * that code does not look for one, this leaves the whole run instead. */
void helpers_pass_exception(adapter *a, const wasm_instance *instance);

#endif
