#include "plugin/run/shared_code.h"
#include "plugin/pool/pool.h"

static code_info *copy_info(pool *shared, const code_info *info)
{
    code_info copy = *info;
    copy.exits = pool_copy(shared, info->exits, info->exit_count * sizeof *info->exits);
    copy.pieces = pool_copy(shared, info->pieces, info->piece_count * sizeof *info->pieces);
    copy.constants = pool_copy(shared, info->constants, info->constant_size);
    copy.positions = pool_copy(shared, info->positions, info->position_count * sizeof *info->positions);
    copy.frame.saved =
        pool_copy(shared, info->frame.saved, info->frame.saved_count * sizeof *info->frame.saved);
    return shared->header->is_full ? NULL : pool_copy(shared, &copy, sizeof copy);
}

graft_error shared_code_install(graft_code *code, const compiled_code *compiled)
{
    pool *shared = code->engine->pool;
    pool_header *header = shared->header;
    code->info = copy_info(shared, compiled->info);
    code->address = code->info ? pool_publish_code(shared, compiled->bytes, code->info->size) : NULL;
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
