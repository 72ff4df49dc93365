#include "hosts/wasm/api/file.h"

#include "hosts/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_GUESS = 1 << 16 };

/* Huge pages halve the time that a large module takes to read. */
static uint8_t *allocate(size_t size)
{
    void *bytes;
    if (posix_memalign(&bytes, size >= HUGE_PAGE ? HUGE_PAGE : sizeof(void *), size))
        return NULL;
    if (size >= HUGE_PAGE)
        ask_for_huge_pages(bytes, size & -HUGE_PAGE);
    return bytes;
}

/* Stops once the contents are too large for a module, which the decoder then says from the header alone. */
static bool read_whole(wasm_file *file, int fd, uint64_t expected)
{
    bool is_too_large = expected > WASM_MAX_MODULE_BYTES;
    size_t capacity = is_too_large || !expected ? FIRST_GUESS : (size_t)expected + 1;
    ssize_t size = 1;
    for (uint8_t *bytes = allocate(capacity); bytes; bytes = realloc(bytes, capacity += capacity / 2)) {
        file->bytes = bytes;
        while (file->size < capacity && (size = read(fd, bytes + file->size, capacity - file->size)) > 0)
            file->size += (size_t)size;
        if (is_too_large)
            file->size = WASM_MAX_MODULE_BYTES + 1;
        if (size <= 0 || file->size > WASM_MAX_MODULE_BYTES)
            return size >= 0;
    }
    errno = ENOMEM;
    return false;
}

bool wasm_file_read(wasm_file *file, const char *path)
{
    struct stat status;
    *file = (wasm_file){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool succeeded = !fstat(fd, &status) && read_whole(file, fd, (uint64_t)status.st_size);
    int error = errno;
    close(fd);
    errno = error;
    return succeeded;
}

static void discard(const uint8_t *start, const uint8_t *end)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t first = ((uintptr_t)start + page - 1) & -page, last = (uintptr_t)end & -page;
    if (first < last)
        madvise((void *)first, last - first, MADV_DONTNEED);
}

void wasm_file_discard_active_data(const wasm_module *module)
{
    for (uint32_t first = 0, end = 0; first < module->data_count; first = ++end) {
        while (end < module->data_count && module->data[end].mode == WASM_ACTIVE)
            end++;
        if (first < end)
            discard(module->data[first].contents.bytes,
                    module->data[end - 1].contents.bytes + module->data[end - 1].contents.size);
    }
}
