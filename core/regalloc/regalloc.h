/* The register allocator: a linear scan over SSA that splits a value's life wherever it must.
 *
 * The scan visits the blocks once, hot ones first, carrying which value each register holds. A value that
 * loses its register gets another at its next use. Where paths meet, the most frequent one decides where
 * values are, and the others move them on their edges: so a cold call saves and restores registers by itself,
 * and costs the hot path nothing. A loop's header keeps the values that the loop uses most. A value is stored
 * where it loses its register, or once at its definition if that runs less often. Constants are made again,
 * never stored. Snapshots take values wherever they are. The work per block is bounded by the number of live
 * values. */
#ifndef CORE_REGALLOC_REGALLOC_H
#define CORE_REGALLOC_REGALLOC_H

#include "core/target/target.h"

/* Needs: selected instructions.  Leaves: a register in each operand, the moves between instructions, the
 * slots of spilled values, and the function's `saved` and `local_size`. */
void regalloc_run(machine_function *function);

/* Follows every value through the moves and spills, and fails the arena with GRAFT_ERROR_INTERNAL unless each
 * operand's location holds its value on all paths. */
void regalloc_check(const machine_function *function);

#endif
