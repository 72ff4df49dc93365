/* Interprets the vector instructions. */
#ifndef WASM_VM_VECTOR_H
#define WASM_VM_VECTOR_H

#include "hosts/wasm/vm/store.h"

/* False if it accessed memory out of bounds. */
bool wasm_run_vector(const wasm_instance *instance, const wasm_instruction *instruction, wasm_value *slots);

#endif
