/* Ctrl-C in the standalone interpreter. */
#ifndef GRAFT_LUA_ATTACH_INTERRUPTS_H
#define GRAFT_LUA_ATTACH_INTERRUPTS_H

#include "hosts/lua/attach/attachment.h"

/* The interpreter installs its handler anew for each chunk, so this is to be called now and then. */
void relay_interrupts(const attachment *self);

#endif
