/* The ABI's cache of code on disk. */
#ifndef PLUGIN_CACHE_CACHE_H
#define PLUGIN_CACHE_CACHE_H

#include "graft.h"

/* Fills in its part of the API. */
void cache_export(graft_api *api);

#endif
