#include "plugin/run/shared_code.h"
#include "plugin/pool/pool.h"

graft_error shared_code_install(graft_code *code, const compiled_code *compiled)
{
    pool *shared = code_engine(code)->pool;
    pool_header *header = shared->header;
    void *tables = pool_allocate(shared, code_info_size(compiled->info));
    code->info = tables ? code_info_copy_to(tables, compiled->info) : NULL;
    code->address = code->info ? pool_publish_code(shared, compiled) : NULL;
    if (!code->address)
        return header->is_full ? GRAFT_ERROR_LIMIT : GRAFT_ERROR_MEMORY;
    header->codes[header->code_count] = code;
    header->code_count++;
    return GRAFT_OK;
}

graft_code *shared_code_containing(const graft_engine *engine, uintptr_t address)
{
    const pool *shared = pool_visited(engine);
    if (!shared || address - (uintptr_t)shared->code >= shared->code_size)
        return NULL;
    graft_code *const *codes = shared->header->codes;
    uint32_t low = 0, high = shared->header->code_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)codes[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    graft_code *code = low ? codes[low - 1] : NULL;
    return code && address - (uintptr_t)code->address < code->info->size ? code : NULL;
}
