/* Shows the collector what compiled frames hold. */
#ifndef WASM_ATTACH_ROOTS_H
#define WASM_ATTACH_ROOTS_H

#include "hosts/wasm/vm/store.h"

/* As wasm_tier.mark. */
size_t roots_mark(wasm_tier *tier);

#endif
