/* Makes and frees what every folder has a part of: engines and functions. */
#ifndef PLUGIN_API_LIFETIMES_H
#define PLUGIN_API_LIFETIMES_H

#include "graft.h"

graft_engine *engine_new(const graft_host *host, const char **why_not);
void engine_free(graft_engine *engine);
void function_release(graft_function *function);

#endif
