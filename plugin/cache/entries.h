/* An entry as it lies in a file: all that is needed to run a function's code in another process. */
#ifndef PLUGIN_CACHE_ENTRIES_H
#define PLUGIN_CACHE_ENTRIES_H

#include "plugin/cache/images.h"
#include "plugin/run/code.h"

enum entry_part { ENTRY_NOTE, ENTRY_NAME, ENTRY_INFO, ENTRY_SYMBOLS, ENTRY_BYTES, ENTRY_PARTS };

/* Its parts follow, each padded to 8 bytes. Without code, all but the note are empty. */
typedef struct cache_entry {
    uint64_t id;
    uint32_t ir_size, sizes[ENTRY_PARTS];
} cache_entry;

/* What gives addresses their names. */
typedef struct address_space {
    graft_cache_info host;
    image plugin_image, host_image;
} address_space;

/* With ENTRY_PARTS, the entry's end. */
const void *entry_part(const cache_entry *entry, enum entry_part part);
size_t entry_size(const cache_entry *entry);
/* Of all but the last part. */
size_t entry_head_size(const cache_entry *entry);

/* Makes the head, for free(); the last part is the code where it lies. NULL when out of memory, or if an
 * address in the code has no name. */
cache_entry *entry_new(const address_space *space, uint64_t id, const graft_code *code, const void *note,
                       size_t note_size);
/* Relocates the entry's code in place, and publishes it. NULL if that fails, or if a name has no address. */
graft_code *entry_restore(const address_space *space, cache_entry *entry);

#endif
