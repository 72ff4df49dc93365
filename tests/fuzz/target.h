/* What libFuzzer calls. seeded.c calls it too, so that `make check` needs no clang. */
#ifndef TESTS_FUZZ_TARGET_H
#define TESTS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>

/* Aborts on a fault. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How many inputs were good enough to reach machine code. */
extern unsigned long fuzz_inputs_compiled;

#endif
