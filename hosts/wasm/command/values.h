/* Values as text, for the arguments and results of --invoke. */
#ifndef WASM_VALUES_H
#define WASM_VALUES_H

#include "hosts/wasm/vm/store.h"

#include <stdio.h>

/* False if the text is no value of that type. */
bool wasm_parse_value(const char *text, wasm_type type, wasm_value *value);
void wasm_print_value(FILE *stream, wasm_type type, const wasm_value *value);

#endif
