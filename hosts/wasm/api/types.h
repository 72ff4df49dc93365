/* The API's descriptions of types, and how they come from the interpreter's. */
#ifndef WASM_API_TYPES_H
#define WASM_API_TYPES_H

#include "hosts/wasm/include/graft_wasm.h"
#include "hosts/wasm/vm/module.h"

/* The types of functions, globals, tables and memories are all this. */
struct wasm_externtype_t {
    wasm_externkind_t kind;
    wasm_mutability_t mutability;
    wasm_valtype_t *content;
    wasm_limits_t limits;
    wasm_valtype_vec_t parameters, results;
};

wasm_valkind_t api_kind_of(wasm_value_type type);

/* These return NULL if there is no memory. */
wasm_externtype_t *api_function_type(const wasm_signature *signature, wasm_externkind_t kind);
wasm_externtype_t *api_global_type(wasm_value_type type, bool is_mutable);
/* Of a table, or with TYPE_NONE of a memory. */
wasm_externtype_t *api_sized_type(wasm_value_type element, wasm_limits limits);

#endif
