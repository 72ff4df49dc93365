/* The programs and libraries that are loaded in this process. */
#ifndef PLUGIN_CACHE_IMAGES_H
#define PLUGIN_CACHE_IMAGES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct image {
    uintptr_t start, size;
    const uint8_t *build_id;
    uint32_t build_id_size;
} image;

/* The one that holds an address. False if there is none, or if it has no build ID. */
bool image_find(const void *address, image *found);

#endif
