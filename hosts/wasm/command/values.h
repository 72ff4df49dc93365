/* Values as text, for the arguments and results of --invoke. */
#ifndef WASM_COMMAND_VALUES_H
#define WASM_COMMAND_VALUES_H

#include "hosts/wasm/include/graft_wasm.h"

/* False if the text is no value of that kind. */
bool value_parse(const char *text, wasm_valkind_t kind, graft_wasm_bits *bits);
void value_print(FILE *stream, wasm_valkind_t kind, const graft_wasm_bits *bits);
const char *value_kind_name(wasm_valkind_t kind);

#endif
