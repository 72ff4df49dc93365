/* Places arguments and results by a target's calling conventions. */
#ifndef CORE_SELECT_CONVENTION_H
#define CORE_SELECT_CONVENTION_H

#include "core/target/target.h"

typedef struct placement {
    target_place *places; /* one for each part */
    uint32_t count;
    uint32_t stack_size; /* arguments and results use the same bytes */
} placement;

placement place_arguments(arena *arena, const target *target, const graft_signature *signature);
placement place_results(arena *arena, const target *target, const graft_signature *signature);

#endif
