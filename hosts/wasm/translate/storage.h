/* Translates accesses to memory, globals and tables. */
#ifndef WASM_TRANSLATE_STORAGE_H
#define WASM_TRANSLATE_STORAGE_H

#include "hosts/wasm/translate/translator.h"

typedef struct {
    const wasm_memory *memory;
    graft_value index; /* of its type of addresses */
    uint64_t offset;
} memory_place;

graft_value load_memory(translator *t, graft_type type, memory_place place);
void store_memory(translator *t, graft_type type, memory_place place, graft_value value);
graft_value load_element(translator *t, uint32_t table, graft_value index, wasm_outcome trap);
void translate_global(translator *t, const wasm_instruction *instruction);
void translate_bulk(translator *t, const wasm_instruction *instruction);

#endif
