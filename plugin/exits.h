/* The way from a failing guard back to the host. */
#ifndef PLUGIN_EXITS_H
#define PLUGIN_EXITS_H

#include "core/code/code.h"
#include "graft.h"

/* Readies an engine's hooks. Returns NULL, or what is wrong with them. */
const char *exits_prepare(graft_engine *engine);
/* The code_exit_handler of all code; its user is the graft_code. */
void exits_handle(void *user, code_exit_state *state);
void exits_call_deopt_hook(const graft_code *code);

#endif
