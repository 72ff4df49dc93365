/* Translates calls and returns, and inlines small callees. */
#ifndef WASM_TRANSLATE_CALLS_H
#define WASM_TRANSLATE_CALLS_H

#include "hosts/wasm/translate/translator.h"

void translate_call(translator *t, const wasm_instruction *call);
void translate_return(translator *t, const wasm_instruction *instruction);

/* Leaves the innermost frame with an exception pending. */
void translate_unwind(translator *t);
/* Last of all: fills the block by which exceptions leave. */
void translate_unwinding(translator *t);

#endif
