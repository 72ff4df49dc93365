/* Names a program by its contents. */
#ifndef PLUGIN_CACHE_DIGEST_H
#define PLUGIN_CACHE_DIGEST_H

#include "graft.h"

/* As graft_api.cache_digest. */
bool digest_of(const void *bytes, size_t size, uint8_t result[GRAFT_DIGEST_SIZE]);

#endif
