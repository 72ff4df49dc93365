/* Names for messages. They come from the module, so they are made safe to print. */
#ifndef WASM_NAMES_H
#define WASM_NAMES_H

#include "hosts/wasm/vm/store.h"

typedef struct {
    char text[160];
} wasm_label;

/* The name with control characters escaped, and cut short if it is long. */
wasm_label wasm_printable(wasm_bytes name);

/* The name that the name section gives a function; else the name it is exported by; else its index. */
wasm_label wasm_function_name(const wasm_function *function);

#endif
