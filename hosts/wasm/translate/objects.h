/* Translates the instructions on single objects: structs, arrays, i31s and exceptions. */
#ifndef WASM_TRANSLATE_OBJECTS_H
#define WASM_TRANSLATE_OBJECTS_H

#include "hosts/wasm/translate/translator.h"

void translate_object(translator *t, const wasm_instruction *instruction);

#endif
