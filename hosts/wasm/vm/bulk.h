/* The instructions that work on a memory, a table or a segment as a whole. Both tiers call them here. */
#ifndef WASM_VM_BULK_H
#define WASM_VM_BULK_H

#include "hosts/wasm/vm/store.h"

void wasm_run_bulk(wasm_instance *instance, const wasm_instruction *instruction, wasm_value *operands);
wasm_value wasm_evaluate_constant(const wasm_instance *instance, const wasm_constant *constant);

#endif
