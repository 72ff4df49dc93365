#include "plugin/cache/entries.h"

#include <stdlib.h>

enum symbol_kind { IN_CODE, IN_PLUGIN, IN_HOST, NAMED_BY_HOST };

/* What one of code_info.relocations refers to. */
typedef struct symbol {
    uint64_t kind;
    uint64_t value; /* an offset, or the host's name */
} symbol;

static size_t offset_of(const cache_entry *entry, enum entry_part part)
{
    size_t offset = sizeof *entry;
    for (unsigned i = 0; i < part; i++)
        offset += (entry->sizes[i] + 7) & ~7u;
    return offset;
}

const void *entry_part(const cache_entry *entry, enum entry_part part)
{
    return (const char *)entry + offset_of(entry, part);
}

size_t entry_size(const cache_entry *entry)
{
    return offset_of(entry, ENTRY_PARTS);
}

size_t entry_head_size(const cache_entry *entry)
{
    return offset_of(entry, ENTRY_BYTES);
}

static image range_of(const address_space *space, const graft_code *code, uint64_t kind)
{
    return kind == IN_CODE     ? (image){.start = (uintptr_t)code, .size = sizeof *code}
           : kind == IN_PLUGIN ? space->plugin_image
                               : space->host_image;
}

static bool name_address(const address_space *space, const graft_code *code, uintptr_t address, symbol *named)
{
    for (named->kind = IN_CODE; named->kind < NAMED_BY_HOST; named->kind++) {
        image range = range_of(space, code, named->kind);
        named->value = address - range.start;
        if (named->value < range.size)
            return true;
    }
    return space->host.name_address &&
           space->host.name_address(space->host.user, (void *)address, &named->value);
}

static uintptr_t find_address(const address_space *space, const graft_code *code, symbol named)
{
    return named.kind == NAMED_BY_HOST ? (uintptr_t)space->host.find_address(space->host.user, named.value)
                                       : range_of(space, code, named.kind).start + (uintptr_t)named.value;
}

static void fill(cache_entry *entry, enum entry_part part, const void *contents)
{
    memcpy((void *)entry_part(entry, part), contents, entry->sizes[part]);
}

static bool add_code(const address_space *space, cache_entry *entry, const graft_code *code)
{
    fill(entry, ENTRY_NAME, code->name);
    fill(entry, ENTRY_INFO, code->info);
    const uint8_t *bytes = code->address;
    symbol *symbols = (symbol *)entry_part(entry, ENTRY_SYMBOLS);
    for (uint32_t i = 0; i < code->info->relocation_count; i++) {
        uintptr_t address;
        memcpy(&address, bytes + code->info->relocations[i], sizeof address);
        if (!name_address(space, code, address, &symbols[i]))
            return false;
    }
    return true;
}

cache_entry *entry_new(const address_space *space, uint64_t id, const graft_code *code, const void *note,
                       size_t note_size)
{
    if (note_size > INT32_MAX || (code && (!code->info->is_relocatable || !code->is_valid)))
        return NULL;
    cache_entry head = {id, code ? code->ir_size : 0, {[ENTRY_NOTE] = (uint32_t)note_size}};
    if (code) {
        head.sizes[ENTRY_NAME] = (uint32_t)strlen(code->name) + 1;
        head.sizes[ENTRY_INFO] = (uint32_t)code_info_size(code->info);
        head.sizes[ENTRY_SYMBOLS] = code->info->relocation_count * (uint32_t)sizeof(symbol);
        head.sizes[ENTRY_BYTES] = code->info->size;
    }
    cache_entry *entry = calloc(1, entry_head_size(&head));
    if (!entry)
        return NULL;
    *entry = head;
    if (note_size)
        fill(entry, ENTRY_NOTE, note);
    if (!code || add_code(space, entry, code))
        return entry;
    free(entry);
    return NULL;
}

static bool relocate(const address_space *space, const graft_code *code, const symbol *symbols,
                     uint8_t *bytes)
{
    for (uint32_t i = 0; i < code->info->relocation_count; i++) {
        uintptr_t address = find_address(space, code, symbols[i]);
        if (!address)
            return false;
        memcpy(bytes + code->info->relocations[i], &address, sizeof address);
    }
    return true;
}

graft_code *entry_restore(const address_space *space, cache_entry *entry)
{
    uint8_t *bytes = (uint8_t *)entry + entry_head_size(entry);
    graft_code *code = code_new(space->host.engine, entry_part(entry, ENTRY_NAME));
    if (!code)
        return NULL;
    code->ir_size = entry->ir_size;
    code->info = code_info_restore(entry_part(entry, ENTRY_INFO), entry->sizes[ENTRY_INFO]);
    if (code->info && relocate(space, code, entry_part(entry, ENTRY_SYMBOLS), bytes) &&
        code_publish_bytes(code, bytes) == GRAFT_OK)
        return code;
    code_free(code);
    return NULL;
}
