/* What libgraft-wasm adds to wasm.h, under the same rules: limits, interrupts, WASI and the causes of
 * failures. */
#ifndef GRAFT_WASM_H
#define GRAFT_WASM_H

#include "wasm.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Further kinds. A reference that is not to a function counts as WASM_EXTERNREF, whatever its type. */
enum { GRAFT_WASM_V128 = 4 };
enum { GRAFT_WASM_EXTERN_TAG = 4 };

/* For each store: bounds all its memories together, again its tables, and again its collected heap. */
void graft_wasm_config_set_max_memory(wasm_config_t *config, uint64_t bytes);
/* Lets the stores be interrupted, which costs compiled code a load in each loop. */
void graft_wasm_config_set_interruptible(wasm_config_t *config, bool is_interruptible);
/* For a process that never forks, and closes no descriptor but those that it opened. Large modules then start
 * faster: each store writes its code through a file in memory, and may optimise it on a thread of its own. */
void graft_wasm_config_set_owns_process(wasm_config_t *config, bool owns_process);

/* Makes what runs in the store trap soon, or else what runs next. Any thread may call it while the store
 * lives. False if the store is not interruptible. A host function, or a write that blocks, has to end first.
 */
bool graft_wasm_store_interrupt(wasm_store_t *store);
/* Why the store last refused a module or a value. It lasts until the store is next used. */
const char *graft_wasm_store_error(const wasm_store_t *store);

/* Maps the file, which must not change while the module or an instance of it lives. */
wasm_module_t *graft_wasm_module_open(wasm_store_t *store, const char *path);
bool graft_wasm_module_has_start(const wasm_module_t *module);

/* WASI preview 1, with the process's standard streams. It belongs to the store. Both lists end with NULL; all
 * strings are copied. Granting gives false, with errno, on failure. */
typedef struct graft_wasi graft_wasi;
graft_wasi *graft_wasi_new(wasm_store_t *store, const char *const *arguments, const char *const *environment);
bool graft_wasi_grant_folder(graft_wasi *wasi, const char *host_path, const char *guest_name,
                             bool is_read_only);

/* As wasm_instance_new, but `imports` may be NULL or short, or hold NULLs. What is missing comes from `wasi`,
 * unless that is NULL; or else, with `traps_unknown`, is a function that traps. */
wasm_instance_t *graft_wasm_instantiate(wasm_store_t *store, const wasm_module_t *module,
                                        const wasm_extern_vec_t *imports, graft_wasi *wasi,
                                        bool traps_unknown, wasm_trap_t **trap);
/* The caller deletes it. NULL if there is no such export. */
wasm_extern_t *graft_wasm_instance_export(const wasm_instance_t *instance, const char *name);

/* As wasm_func_call, for any signature: `values` holds the bits of the arguments and then receives those of
 * the results. References must be null going in, and coming out only say whether they are. */
typedef struct {
    uint8_t bytes[16];
} graft_wasm_bits;
wasm_trap_t *graft_wasm_func_call_bits(const wasm_func_t *function, graft_wasm_bits *values);

typedef enum {
    GRAFT_WASM_TRAPPED,
    GRAFT_WASM_EXITED, /* by WASI's proc_exit */
    GRAFT_WASM_INTERRUPTED,
    GRAFT_WASM_REFUSED /* nothing ran: imports or arguments do not fit, or memory is short */
} graft_wasm_trap_kind;
graft_wasm_trap_kind graft_wasm_trap_kind_of(const wasm_trap_t *trap);
uint32_t graft_wasm_trap_exit_code(const wasm_trap_t *trap);
/* A line for each frame, with its function's name. */
void graft_wasm_trap_print_trace(const wasm_trap_t *trap, FILE *stream);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
