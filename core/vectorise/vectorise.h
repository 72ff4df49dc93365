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

/* Puts a loop of double vectors, which runs two iterations side by side, in front of each counted loop of
 * vectors that would gain by one, whether the host or vectorise() made it. That loop stays, as above.
 * Needs: legal IR, cleaned.  Leaves: this function, or a new one whose scalars have to be legalised again.
 * Runs last, since only selection knows of double vectors (see IR_BOTH). */
ir_function *revectorise(const ir_function *function, const vector_target *target, mapped_range mapped,
                         uint32_t *count);

#endif
