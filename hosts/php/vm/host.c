/* The extension sets these as it starts. */
#include "hosts/php/vm/host.h"

const graft_api *graft;
graft_engine *engine;
const uintptr_t *stack_limit;
bool host_is_enabled = true, host_is_active, heap_rounds_sizes_up;
