/* The table of abi/graft_pool.h. */
#ifndef PLUGIN_API_POOL_H
#define PLUGIN_API_POOL_H

#include "graft_pool.h"

extern const graft_pool_api pool_api;

#endif
