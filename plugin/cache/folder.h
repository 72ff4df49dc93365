/* The cache's folder: files that only this user's plugin can have written, each named by its key, and each
 * whole or absent. */
#ifndef PLUGIN_CACHE_FOLDER_H
#define PLUGIN_CACHE_FOLDER_H

#include "graft.h"

#include <sys/uio.h>

typedef struct cache_key {
    uint8_t bytes[GRAFT_DIGEST_SIZE];
} cache_key;

/* The contents, for free(). NULL if the file is absent, damaged or not to be trusted. */
void *folder_read(const cache_key *key, size_t *size);
/* Replaces the file, and removes those used longest ago if the folder is too full. Failure leaves the old
 * one. */
void folder_write(const cache_key *key, const struct iovec *parts, size_t count);

#endif
