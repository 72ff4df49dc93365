/* Random loops over memory, of the kinds that C compilers emit, built through the ABI. */
#ifndef TESTS_LOOPS_GENERATE_H
#define TESTS_LOOPS_GENERATE_H

#include "graft.h"

enum { STREAMS = 3, LONGEST_STEP = 128, LARGEST_DISPLACEMENT = 64 };

/* Stream i starts at memory + start i, give or take a displacement. */
typedef int64_t loop_function(uint8_t *memory, uint32_t start0, uint32_t start1, uint32_t start2,
                              int32_t count, int64_t invariant);
extern const graft_signature loop_signature;
extern const graft_api *graft;

/* One seed always gives the same loop. Returns whether its accesses may trap; if not, they must be in bounds.
 */
bool generate_loop(graft_builder *builder, uint64_t seed);

#endif
