/* Translates the rows of opcodes.def. */
#ifndef WASM_TRANSLATE_ROWS_H
#define WASM_TRANSLATE_ROWS_H

#include "hosts/wasm/translate/translator.h"

void translate_row(translator *t, const wasm_instruction *instruction);

#endif
