/* What all states of the process share. */
#include "hosts/lua/runtime/state.h"

const graft_api *graft;
upcall_table upcalls;
