/* The instructions that work on a memory, a table, an array or a segment as a whole. Both tiers call them
 * here. */
#ifndef WASM_VM_BULK_H
#define WASM_VM_BULK_H

#include "hosts/wasm/vm/store.h"

void wasm_run_bulk(wasm_instance *instance, const wasm_instruction *instruction, wasm_value *operands);

/* memory.init, table.init and elem.drop. */
void wasm_copy_data(wasm_instance *instance, uint32_t segment, uint32_t memory, uint64_t to, uint64_t from,
                    uint64_t count);
void wasm_copy_elements(wasm_instance *instance, uint32_t segment, uint32_t table, uint64_t to, uint64_t from,
                        uint64_t count);
void wasm_drop_elements(wasm_instance *instance, uint32_t segment);

#endif
