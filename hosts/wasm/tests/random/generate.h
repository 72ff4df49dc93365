/* Makes a valid module that always ends, from a list of choices. Smaller choices give simpler programs, and
 * past the end of the list every choice is 0, so a failing list can be shrunk by clearing and cutting it.
 *
 * The module exports its memory as "memory", and as "run" a function that takes one value of each number and
 * vector type. No result depends on which NaN an operation gives. */
#ifndef WASM_TESTS_GENERATE_H
#define WASM_TESTS_GENERATE_H

#include "hosts/wasm/vm/module.h"

/* The bytes last until the next call. */
wasm_bytes generate_module(const uint32_t *choices, size_t count);

#endif
