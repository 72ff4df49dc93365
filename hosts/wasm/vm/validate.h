/* Type-checks function bodies in one pass, with no recursion. Notes in the module what they use. */
#ifndef WASM_VALIDATE_H
#define WASM_VALIDATE_H

#include "hosts/wasm/vm/reader.h"

typedef struct wasm_validator wasm_validator;

/* Scratch space that serves all of a module's functions. NULL if there is no memory. */
wasm_validator *wasm_validator_new(wasm_module *module);
void wasm_validator_free(wasm_validator *validator);

/* Returns only if the body of function `index` is valid. Functions come in their order. */
void wasm_validate_function(wasm_validator *validator, uint32_t index, wasm_refusal *refusal);

/* Reads a constant expression, which may use the first `global_count` globals. */
void wasm_validate_constant(wasm_validator *validator, wasm_reader *reader, wasm_value_type type,
                            uint32_t global_count);

#endif
