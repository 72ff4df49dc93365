/* Declares C functions to the plugin, for compiled code to call. */
#ifndef WASM_RUNTIME_HELPERS_H
#define WASM_RUNTIME_HELPERS_H

#include "hosts/wasm/runtime/state.h"

/* Fills a graft_helper_info with a C function's address and signature; `result` may be GRAFT_VOID. */
#define C_FUNCTION(function, result, ...)                                                       \
    .size = sizeof(graft_helper_info), .name = #function, .address = (graft_address)(function), \
    .signature = {GRAFT_C,                                                                      \
                  0,                                                                            \
                  sizeof((uint8_t[]){__VA_ARGS__}),                                             \
                  (result) != GRAFT_VOID,                                                       \
                  (uint8_t[]){__VA_ARGS__},                                                     \
                  (uint8_t[]){result}}

/* In a helper, notes its compiled caller for the backtrace of a trap. It must not be conditional: the C
 * compiler may split a cold path off into a function of its own. */
#define NOTE_CALLER(instance)                               \
    (((adapter *)(instance)->store->tier)->run->innermost = \
         (graft_native_frame){__builtin_return_address(0), __builtin_dwarf_cfa()})

/* NULL or false if there is no memory. */
graft_helper *helpers_declare(adapter *a, graft_helper_info info, graft_aliases writes);
bool helpers_start(adapter *a);

#endif
