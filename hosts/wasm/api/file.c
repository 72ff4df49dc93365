/* Maps a module's file, or reads it if it is a pipe. */
#include "hosts/wasm/api/file.h"

#include "hosts/wasm/vm/array.h"
#include "hosts/wasm/vm/module.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Stops once the contents are too large for a module, which the decoder then says. */
static bool read_whole(wasm_file *file, int fd)
{
    enum { CHUNK = 1 << 16 };
    WASM_ARRAY(uint8_t) contents = {0};
    ssize_t size;
    do {
        errno = ENOMEM;
        size = WASM_RESERVE(contents, CHUNK) ? read(fd, contents.items + contents.count, CHUNK) : -1;
        contents.count += size > 0 ? (uint32_t)size : 0;
    } while (size > 0 && contents.count <= WASM_MAX_MODULE_BYTES);
    *file = (wasm_file){contents.items, contents.count, false};
    return size >= 0;
}

bool wasm_file_open(wasm_file *file, const char *path)
{
    *file = (wasm_file){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    struct stat status;
    if (!fstat(fd, &status) && S_ISREG(status.st_mode)) {
        size_t size =
            status.st_size > WASM_MAX_MODULE_BYTES ? WASM_MAX_MODULE_BYTES + 1 : (size_t)status.st_size;
        void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (bytes != MAP_FAILED)
            *file = (wasm_file){bytes, size, true};
    }
    bool succeeded = file->is_mapped || read_whole(file, fd);
    int error = errno;
    close(fd);
    errno = error;
    return succeeded;
}

void wasm_file_close(wasm_file *file)
{
    if (file->is_mapped)
        munmap(file->bytes, file->size);
    else
        free(file->bytes);
}
