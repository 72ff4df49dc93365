/* Translates calls and returns, and inlines small callees. */
#ifndef WASM_TRANSLATE_CALLS_H
#define WASM_TRANSLATE_CALLS_H

#include "hosts/wasm/translate/translator.h"

void translate_call(translator *t, const wasm_instruction *call);
void translate_return(translator *t, const wasm_instruction *instruction);

/* Where an exception goes from a call of the innermost frame, or with NULL from that frame as a whole. */
graft_block handler_of(translator *t, const wasm_instruction *call);
/* Last of all: fills the block by which exceptions leave. */
void translate_unwinding(translator *t);

#endif
