/* What the interpreter has counted, as one byte for each instruction, so that a later run can build on it. */
#ifndef WASM_TRANSLATE_PROFILE_H
#define WASM_TRANSLATE_PROFILE_H

#include "hosts/wasm/vm/code.h"

enum { FREQUENT_CALLS = 500 };

void profile_write(const wasm_code *code, uint8_t *profile);
void profile_add(wasm_code *code, const uint8_t *profile);

#endif
