/* Memory for code: chunks of executable pages, with a bit for each unit of CODE_ALIGNMENT bytes in use.
 *
 * A page that holds live code is never made writable, since making it executable again could fail. Its new
 * contents are prepared elsewhere and then moved over it in one step; or else the chunks map a file in
 * memory, and code is written to that. */
#include "core/publish/publish.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each move leaves a mapping of its own, and a process may have only some 65,000. So the write that fills a
 * span moves all of it. */
enum { CHUNK_SIZE = 1 << 20, SPAN = 64 << 10, NO_RUN = -1 };

struct code_chunk {
    code_chunk *next;
    uint8_t *start;
    off64_t place; /* in the file, if there is one */
    size_t units, used_units;
    size_t first_free;  /* no unit below it is free */
    size_t longest_run; /* no run of free units is longer */
    size_t fresh;       /* nothing was ever written to the file from this offset on */
    uint64_t used[];
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

/* The first unit from `unit` up to `end` that is used (or free), else `end`. */
static size_t find_unit(const code_chunk *chunk, size_t unit, size_t end, bool is_used)
{
    while (unit < end) {
        uint64_t word = (is_used ? chunk->used[unit / 64] : ~chunk->used[unit / 64]) >> unit % 64;
        if (word) {
            unit += (size_t)__builtin_ctzll(word);
            break;
        }
        unit += 64 - unit % 64;
    }
    return unit < end ? unit : end;
}

static bool is_free(const code_chunk *chunk, size_t offset, size_t size)
{
    size_t end = (offset + size) / CODE_ALIGNMENT;
    return find_unit(chunk, offset / CODE_ALIGNMENT, end, true) == end;
}

static void flip_units(code_chunk *chunk, size_t first, size_t count)
{
    for (size_t unit = first; unit < first + count; unit++)
        chunk->used[unit / 64] ^= (uint64_t)1 << unit % 64;
}

static ptrdiff_t find_run(code_chunk *chunk, size_t count)
{
    if (count > chunk->longest_run)
        return NO_RUN;
    chunk->first_free = find_unit(chunk, chunk->first_free, chunk->units, false);
    for (size_t first = chunk->first_free; first + count <= chunk->units;) {
        size_t end = find_unit(chunk, first, first + count, true);
        if (end == first + count)
            return (ptrdiff_t)first;
        first = find_unit(chunk, end, chunk->units, false);
    }
    chunk->longest_run = count - 1;
    return NO_RUN;
}

void code_memory_use_file(code_memory *memory)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY)
        return;
    /* A standard stream that is closed must not lead here. */
    int first = memfd_create("graft", MFD_CLOEXEC);
    memory->file = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    memory->has_file = memory->file >= 0;
    if (first >= 0)
        close(first);
}

static void *map_chunk(code_memory *memory, size_t size)
{
    if (!memory->has_file)
        return mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    off64_t place = (off64_t)memory->file_end;
    memory->file_end += size;
    return ftruncate64(memory->file, (off64_t)memory->file_end) != 0
               ? MAP_FAILED
               : mmap64(NULL, size, PROT_READ | PROT_EXEC, MAP_SHARED, memory->file, place);
}

static void discard(const code_memory *memory, const code_chunk *chunk, size_t offset, size_t size)
{
    if (memory->has_file)
        fallocate64(memory->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, chunk->place + (off64_t)offset,
                    (off64_t)size);
    else
        madvise(chunk->start + offset, size, MADV_DONTNEED);
}

/* The pages are executable from the start, so that a profiler sees one mapping of code. The first chunk
 * is small, since a process may have thousands of engines. */
static graft_error add_chunk(code_memory *memory, size_t size)
{
    size = round_up(size, memory->chunks ? CHUNK_SIZE : SPAN);
    size_t units = size / CODE_ALIGNMENT;
    code_chunk *chunk = calloc(1, sizeof *chunk + units / 8);
    if (!chunk)
        return GRAFT_ERROR_MEMORY;
    chunk->place = (off64_t)memory->file_end;
    chunk->start = map_chunk(memory, size);
    if (chunk->start == MAP_FAILED) {
        free(chunk);
        return GRAFT_ERROR_SYSTEM;
    }
    chunk->units = chunk->longest_run = units;
    chunk->next = memory->chunks;
    memory->chunks = chunk;
    return GRAFT_OK;
}

static void remove_chunk(code_chunk **link)
{
    code_chunk *chunk = *link;
    *link = chunk->next;
    munmap(chunk->start, chunk->units * CODE_ALIGNMENT);
    free(chunk);
}

static bool write_by_moving(const code_chunk *chunk, size_t offset, const uint8_t *bytes, size_t size)
{
    size_t page = page_size(), head = offset % page;
    if (offset % SPAN + round_up(size, CODE_ALIGNMENT) >= SPAN && page < SPAN)
        head = offset % SPAN;
    size_t length = round_up(head + size, page);
    uint8_t *pages = chunk->start + offset - head;
    uint8_t *copy =
        mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (copy == MAP_FAILED)
        return false;
    memcpy(copy, pages, head);
    memcpy(copy + head, bytes, size);
    if (!is_free(chunk, offset - head + length - page, page))
        memcpy(copy + head + size, pages + head + size, length - head - size);
    if (mprotect(copy, length, PROT_READ | PROT_EXEC) != 0 ||
        mremap(copy, length, length, MREMAP_MAYMOVE | MREMAP_FIXED, pages) == MAP_FAILED) {
        munmap(copy, length);
        return false;
    }
    __builtin___clear_cache((char *)pages, (char *)pages + length);
    return true;
}

/* A binary translator, such as qemu or valgrind, does not see a write to the file. It forgets what it made of
 * earlier code at these addresses when they are mapped again. */
static bool write_to_file(int file, code_chunk *chunk, size_t offset, const uint8_t *bytes, size_t size)
{
    if (pwrite64(file, bytes, size, chunk->place + (off64_t)offset) != (ssize_t)size)
        return false;
    size_t head = offset % page_size();
    if (offset < chunk->fresh &&
        mmap64(chunk->start + offset - head, head + size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, file,
               chunk->place + (off64_t)(offset - head)) == MAP_FAILED)
        return false;
    if (offset + size > chunk->fresh)
        chunk->fresh = offset + size;
    __builtin___clear_cache((char *)chunk->start + offset, (char *)chunk->start + offset + size);
    return true;
}

static graft_error place_and_write(code_memory *memory, const compiled_code *compiled, size_t size,
                                   void **address)
{
    size_t count = round_up(size, CODE_ALIGNMENT) / CODE_ALIGNMENT;
    if (memory->used + count * CODE_ALIGNMENT > memory->limit)
        return GRAFT_ERROR_LIMIT;
    code_chunk *chunk = memory->chunks;
    ptrdiff_t first = NO_RUN;
    while (chunk && (first = find_run(chunk, count)) == NO_RUN)
        chunk = chunk->next;
    if (!chunk) {
        graft_error error = add_chunk(memory, size);
        if (error)
            return error;
        chunk = memory->chunks;
        first = 0;
    }
    size_t offset = (size_t)first * CODE_ALIGNMENT;
    const uint8_t *bytes = compiled->bytes;
    compiled_bind_calls(compiled, chunk->start + offset);
    if (!(memory->has_file ? write_to_file(memory->file, chunk, offset, bytes, size)
                           : write_by_moving(chunk, offset, bytes, size)))
        return GRAFT_ERROR_SYSTEM;
    flip_units(chunk, (size_t)first, count);
    chunk->used_units += count;
    memory->used += count * CODE_ALIGNMENT;
    *address = chunk->start + offset;
    return GRAFT_OK;
}

graft_error code_publish(code_memory *memory, const uint8_t *bytes, size_t size, void **address)
{
    return place_and_write(memory, &(compiled_code){.bytes = bytes}, size, address);
}

graft_error code_publish_compiled(code_memory *memory, const compiled_code *compiled, void **address)
{
    return place_and_write(memory, compiled, compiled->info->size, address);
}

/* Gives the system the pages of a range that now hold nothing. */
static void drop_pages(const code_memory *memory, const code_chunk *chunk, size_t offset, size_t size)
{
    size_t page = page_size(), first = offset - offset % page, end = round_up(offset + size, page);
    if (!is_free(chunk, first, page))
        first += page;
    if (first < end && !is_free(chunk, end - page, page))
        end -= page;
    if (first < end)
        discard(memory, chunk, first, end - first);
}

void code_release(code_memory *memory, void *address, size_t size)
{
    code_chunk **link = &memory->chunks;
    while ((uintptr_t)address - (uintptr_t)(*link)->start >= (*link)->units * CODE_ALIGNMENT)
        link = &(*link)->next;
    code_chunk *chunk = *link;
    size_t offset = (size_t)((uint8_t *)address - chunk->start), first = offset / CODE_ALIGNMENT;
    size_t count = round_up(size, CODE_ALIGNMENT) / CODE_ALIGNMENT;
    flip_units(chunk, first, count);
    chunk->used_units -= count;
    memory->used -= count * CODE_ALIGNMENT;
    chunk->longest_run = chunk->units - chunk->used_units;
    if (first < chunk->first_free)
        chunk->first_free = first;
    drop_pages(memory, chunk, offset, size);
    if (!chunk->used_units)
        remove_chunk(link);
}

void code_memory_free(code_memory *memory)
{
    while (memory->chunks)
        remove_chunk(&memory->chunks);
    if (memory->has_file)
        close(memory->file);
    *memory = (code_memory){.limit = memory->limit};
}
