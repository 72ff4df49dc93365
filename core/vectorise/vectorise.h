/* Puts a vector loop in front of each counted loop over memory that would gain by one. The scalar loop stays,
 * and runs whatever the vector loop leaves: at least the last iteration, and all of them if a check fails.
 * Needs: a cleaned function.  Leaves: this function or a new one, analysed and cleaned.
 * Runs after the optimiser, which has removed all that it can from the loops, and before vector lowering. */
#ifndef CORE_VECTORISE_VECTORISE_H
#define CORE_VECTORISE_VECTORISE_H

#include "core/lower/vector/vector.h"

/* The addresses of two words, a pointer and a size. Accesses that may trap do not within those bytes, and
 * nothing else sees them meanwhile. Both are 0 if there is no such promise, and loops that may trap then stay
 * scalar. */
typedef struct mapped_range {
    uint64_t start, size;
} mapped_range;

/* `count`, unless NULL, grows by one for each vector loop. */
ir_function *vectorise(ir_function *function, const vector_target *target, mapped_range mapped,
                       uint32_t *count);

#endif
