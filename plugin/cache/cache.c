/* A key's file holds entries in the order of their ids. Opening reads it whole, and taking an entry relocates
 * and publishes its code. */
#include "plugin/cache/cache.h"
#include "plugin/base/engine.h"
#include "plugin/base/settings.h"
#include "plugin/cache/digest.h"
#include "plugin/cache/entries.h"
#include "plugin/cache/folder.h"
#include "plugin/diagnostics/announce.h"

#include <errno.h>
#include <nettle/sha2.h>
#include <stdlib.h>

/* Compiling an IR instruction, or stitching a byte, takes about as long as writing this many bytes again. */
enum { BYTES_PER_INSTRUCTION = 256, BYTES_PER_STITCHED_BYTE = 4 };

typedef struct indexed {
    uint64_t id;
    const cache_entry *entry;
    const void *bytes; /* its last part, which lies elsewhere if it was put */
    bool is_taken;
    size_t order; /* of those with one id, the highest stands */
} indexed;

typedef struct entry_index {
    indexed *items;
    size_t count, capacity;
} entry_index;

struct graft_cache {
    address_space space;
    cache_key key;
    void *file;
    size_t file_size;
    entry_index found, added;
    uint64_t added_worth; /* in bytes that are written */
};

static cache_key key_of(const address_space *space)
{
    const uint32_t words[] = {space->plugin_image.build_id_size,
                              space->host_image.build_id_size,
                              settings.target.features,
                              settings.disabled_passes,
                              settings.public.hot,
                              settings.verify,
                              settings.public.tiers};
    struct sha256_ctx context;
    cache_key key;
    sha256_init(&context);
    sha256_update(&context, sizeof words, (const uint8_t *)words);
    sha256_update(&context, space->plugin_image.build_id_size, space->plugin_image.build_id);
    sha256_update(&context, space->host_image.build_id_size, space->host_image.build_id);
    sha256_update(&context, space->host.key_size, space->host.key);
    sha256_digest(&context, sizeof key.bytes, key.bytes);
    return key;
}

static bool index_add(entry_index *index, const cache_entry *entry, const void *bytes, size_t order)
{
    if (index->count == index->capacity) {
        indexed *larger = realloc(index->items, (index->capacity * 2 + 16) * sizeof *larger);
        if (!larger)
            return false;
        index->items = larger;
        index->capacity = index->capacity * 2 + 16;
    }
    index->items[index->count++] = (indexed){entry->id, entry, bytes, false, order};
    return true;
}

static bool index_add_file(entry_index *index, const void *file, size_t size)
{
    for (size_t offset = 0; file && offset < size;) {
        const cache_entry *entry = (const void *)((const char *)file + offset);
        if (!index_add(index, entry, entry_part(entry, ENTRY_BYTES), 0))
            return false;
        offset += entry_size(entry);
    }
    return true;
}

static int by_id(const void *left, const void *right)
{
    uint64_t a = ((const indexed *)left)->id, b = ((const indexed *)right)->id;
    return (a > b) - (a < b);
}

static int by_id_and_order(const void *left, const void *right)
{
    size_t a = ((const indexed *)left)->order, b = ((const indexed *)right)->order;
    return by_id(left, right) ? by_id(left, right) : (a > b) - (a < b);
}

static indexed *find(const graft_cache *cache, uint64_t id)
{
    return cache && cache->found.count
               ? bsearch(&(indexed){.id = id}, cache->found.items, cache->found.count, sizeof(indexed), by_id)
               : NULL;
}

static graft_cache *open_cache(const graft_cache_info *info)
{
    graft_cache *cache = info && settings.cache_folder ? calloc(1, sizeof *cache) : NULL;
    if (!cache)
        return NULL;
    address_space *space = &cache->space;
    copy_sized(&space->host, sizeof space->host, info);
    if (!image_find(&settings, &space->plugin_image) ||
        !image_find(space->host.in_host, &space->host_image)) {
        free(cache);
        return NULL;
    }
    int saved_errno = errno;
    cache->key = key_of(space);
    cache->file = folder_read(&cache->key, &cache->file_size);
    if (!index_add_file(&cache->found, cache->file, cache->file_size))
        cache->found.count = 0;
    errno = saved_errno;
    return cache;
}

static const void *note(const graft_cache *cache, uint64_t id, size_t *size)
{
    const indexed *item = find(cache, id);
    if (size)
        *size = item ? item->entry->sizes[ENTRY_NOTE] : 0;
    return item ? entry_part(item->entry, ENTRY_NOTE) : NULL;
}

/* Half of GRAFT_CODE_LIMIT is left for what is still to be compiled. */
static bool has_room_for(const graft_engine *engine, const cache_entry *entry)
{
    return engine &&
           engine->cache->memory.used + entry->sizes[ENTRY_BYTES] <= engine->cache->memory.limit / 2;
}

static graft_code *take(graft_cache *cache, uint64_t id, void *code_user, graft_assumption *assumption)
{
    indexed *item = find(cache, id);
    if (!item || item->is_taken || !item->entry->sizes[ENTRY_BYTES] ||
        !has_room_for(cache->space.host.engine, item->entry))
        return NULL;
    item->is_taken = true;
    int saved_errno = errno;
    graft_code *code = entry_restore(&cache->space, (cache_entry *)item->entry);
    errno = saved_errno;
    if (code && assumption && !assumption_add_dependent(assumption, code)) {
        code_free(code);
        code = NULL;
    }
    if (!code)
        return NULL;
    code->user = code_user;
    statistics_add(&code_engine(code)->counters, COUNT_CACHED, 1);
    announce_code(code, &(compiled_code){.bytes = code->address, .info = code->info});
    return code;
}

static bool put(graft_cache *cache, uint64_t id, const graft_code *code, const void *contents, size_t size)
{
    cache_entry *entry = cache ? entry_new(&cache->space, id, code, contents, size) : NULL;
    if (!entry || !index_add(&cache->added, entry, code ? code->address : NULL, cache->added.count + 1)) {
        free(entry);
        return false;
    }
    const indexed *before = find(cache, id);
    if (!before || before->entry->ir_size != entry->ir_size)
        cache->added_worth += entry->ir_size ? (uint64_t)entry->ir_size * BYTES_PER_INSTRUCTION
                                             : (uint64_t)entry->sizes[ENTRY_BYTES] * BYTES_PER_STITCHED_BYTE;
    return true;
}

static void write_sorted(const cache_key *key, const entry_index *all)
{
    struct iovec *parts = calloc(2 * all->count, sizeof *parts), *next = parts;
    if (!parts)
        return;
    for (const indexed *item = all->items, *end = item + all->count; item < end; item++) {
        if (item + 1 < end && item->id == item[1].id)
            continue;
        size_t head = entry_head_size(item->entry);
        *next++ = (struct iovec){(void *)item->entry, head};
        if (item->entry->sizes[ENTRY_BYTES])
            *next++ = (struct iovec){(void *)item->bytes, entry_size(item->entry) - head};
    }
    folder_write(key, parts, (size_t)(next - parts));
    free(parts);
}

/* The file is read again, since another run may have added to it. */
static void write_added(graft_cache *cache)
{
    free(cache->file);
    cache->file = folder_read(&cache->key, &cache->file_size);
    if (!index_add_file(&cache->added, cache->file, cache->file_size))
        return;
    qsort(cache->added.items, cache->added.count, sizeof(indexed), by_id_and_order);
    write_sorted(&cache->key, &cache->added);
}

static void close_cache(graft_cache *cache)
{
    if (!cache)
        return;
    int saved_errno = errno;
    if (cache->added.count &&
        (!cache->file || !cache->space.host.engine || cache->added_worth >= cache->file_size))
        write_added(cache);
    for (size_t i = 0; i < cache->added.count; i++)
        if (cache->added.items[i].order)
            free((void *)cache->added.items[i].entry);
    free(cache->added.items);
    free(cache->found.items);
    free(cache->file);
    free(cache);
    errno = saved_errno;
}

void cache_export(graft_api *api)
{
    api->cache_digest = digest_of;
    api->cache_open = open_cache;
    api->cache_note = note;
    api->cache_take = take;
    api->cache_put = put;
    api->cache_close = close_cache;
}
