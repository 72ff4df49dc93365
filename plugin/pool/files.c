/* A worker chooses its file before it runs any program, and then drops the table of owners with the other
 * files. So no program can reach another user's pool, or mislead a worker into its own. */
#include "plugin/pool/files.h"

#include <fcntl.h>

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWNERS_SIZE (MOST_POOLS * sizeof(uint64_t))

static bool make_file(pool_file *file, size_t size)
{
    struct stat facts;
    int descriptor = memfd_create("graft-pool", MFD_CLOEXEC);
    if (descriptor < 0)
        return false;
    if (ftruncate(descriptor, (off_t)size) != 0 || fstat(descriptor, &facts) != 0) {
        close(descriptor);
        return false;
    }
    *file = (pool_file){descriptor, facts.st_dev, facts.st_ino};
    return true;
}

void pool_files_make(pool_files *files, size_t size)
{
    /* Going past this limit raises a signal. */
    struct rlimit largest;
    if (getrlimit(RLIMIT_FSIZE, &largest) != 0 || largest.rlim_cur < size)
        return;
    void *owners = mmap(NULL, OWNERS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (owners == MAP_FAILED)
        return;
    files->owners = owners;
    while (files->count < MOST_POOLS && make_file(&files->items[files->count], size))
        files->count++;
}

pool_file pool_files_take(pool_files *files, uint64_t kind)
{
    uint64_t owner = (uint64_t)geteuid() << 32 | (uint32_t)(kind ^ kind >> 32) | 1;
    pool_file taken = {.descriptor = -1};
    for (uint32_t i = 0; i < files->count; i++) {
        /* Unlike C11's, this needs no library on the oldest ARM processors. */
        uint64_t found = __sync_val_compare_and_swap(&files->owners[i], 0, owner);
        if (!found || found == owner) {
            taken = files->items[i];
            files->items[i].descriptor = -1;
            break;
        }
    }
    pool_files_close(files);
    return taken;
}

void pool_files_close(pool_files *files)
{
    while (files->count)
        pool_file_close(&files->items[--files->count]);
    if (files->owners)
        munmap(files->owners, OWNERS_SIZE);
    files->owners = NULL;
}

bool pool_file_is_open(const pool_file *file)
{
    struct stat facts;
    return file->descriptor >= 0 && fstat(file->descriptor, &facts) == 0 && facts.st_dev == file->device &&
           facts.st_ino == file->inode;
}

void pool_file_close(pool_file *file)
{
    if (pool_file_is_open(file))
        close(file->descriptor);
    file->descriptor = -1;
}

bool pool_file_lock(const pool_file *file, short type)
{
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_len = 1};
    return pool_file_is_open(file) && fcntl(file->descriptor, F_SETLK, &range) == 0;
}
