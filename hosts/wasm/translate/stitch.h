/* The baseline tier: a whole function as a list of stencils. */
#ifndef WASM_TRANSLATE_STITCH_H
#define WASM_TRANSLATE_STITCH_H

#include "hosts/wasm/translate/site.h"

/* The function's frame is laid out as the interpreter's, on the C stack. With the ENTRY_ARGUMENT of a loop's
 * number it goes on there, from the frame in the free slots. Sets function_state.counters.
 * NULL if the function has what only the optimiser can compile, such as exceptions or tail calls. */
graft_code *stitch_function(adapter *a, wasm_function *function);

#endif
