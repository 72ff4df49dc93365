/* Interprets the vector instructions. */
#ifndef WASM_VM_VECTOR_H
#define WASM_VM_VECTOR_H

#include "hosts/wasm/vm/code.h"

/* `place` is the memory that it accesses, or else its sixteen immediate bytes. */
void wasm_run_vector(uint32_t opcode, const wasm_instruction *instruction, wasm_value *slots, uint8_t *place);

#endif
