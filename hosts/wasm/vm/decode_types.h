/* Decodes and validates the type section. */
#ifndef WASM_VM_DECODE_TYPES_H
#define WASM_VM_DECODE_TYPES_H

#include "hosts/wasm/vm/array.h"
#include "hosts/wasm/vm/reader.h"

/* Scratch space, which the caller frees even after a refusal. */
typedef WASM_ARRAY(uintptr_t) wasm_words;

void wasm_decode_types(wasm_reader *reader, wasm_module *module, wasm_words *words);

#endif
