/* Reads the counters of stitched code. */
#ifndef WASM_ATTACH_BASELINE_H
#define WASM_ATTACH_BASELINE_H

#include "hosts/wasm/translate/site.h"

typedef struct {
    uint64_t instructions, calls;
} baseline_work;

/* Moves the counts to where the interpreter keeps its own, and returns what they stand for. Each loop's heat
 * grows by `heat_each` for each instruction that it ran. */
baseline_work baseline_collect(wasm_function *function, int64_t heat_each);
/* The site's next look comes after so many calls or iterations. */
void baseline_refuel(site *s, int64_t fuel);

/* The calls or iterations so far, collected or not. */
uint32_t baseline_ticks(const site *s);

#endif
