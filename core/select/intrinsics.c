#include "core/select/intrinsics.h"

#include <stdlib.h>

static const uint8_t pointer = GRAFT_PTR, truth = GRAFT_I32;

/* A call without a callee must have a helper with an address. */
const graft_helper_info intrinsic_reference = {
    sizeof(graft_helper_info), 0, "reference", abort, {GRAFT_C, 0, 1, 0, &pointer, NULL}, 0, 0};
const graft_helper_info intrinsic_unwound = {sizeof(graft_helper_info),        0, "unwound", abort,
                                             {GRAFT_C, 0, 0, 1, NULL, &truth}, 0, 0};
