/* A worker holds a read lock on an empty file from when it compiles until opcache has dealt with the script.
 * The kernel ends the lock if the worker dies. It is the whole process's, so threads also count themselves.
 */
#include "hosts/php/vm/file_cache.h"
#include "hosts/php/vm/environment.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

static int lock_file = -1;
static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t locking_threads;
static PER_THREAD bool is_locked;
static PER_THREAD uint32_t loads_under_way;
static zend_op_array *(*next_compile_file)(zend_file_handle *file, int type);

bool file_cache_open(void)
{
    if (!environment_is_server())
        return true;
    lock_file = memfd_create("graft-file-cache", MFD_CLOEXEC);
    return lock_file >= 0;
}

static void set_lock(bool on)
{
    if (on == is_locked)
        return;
    is_locked = on;
    pthread_mutex_lock(&counting);
    if (on ? locking_threads++ == 0 : --locking_threads == 0)
        fcntl(lock_file, F_SETLK, &(struct flock){.l_type = on ? F_RDLCK : F_UNLCK, .l_whence = SEEK_SET});
    pthread_mutex_unlock(&counting);
}

static zend_op_array *on_compile_file(zend_file_handle *file, int type)
{
    loads_under_way++;
    zend_op_array *script = next_compile_file(file, type);
    if (--loads_under_way == 0)
        set_lock(false);
    return script;
}

void file_cache_watch(void)
{
    if (lock_file < 0 || next_compile_file || !environment_has_file_cache())
        return;
    next_compile_file = zend_compile_file;
    zend_compile_file = on_compile_file;
}

void file_cache_close(void)
{
    if (zend_compile_file == on_compile_file)
        zend_compile_file = next_compile_file;
    next_compile_file = NULL;
    if (lock_file >= 0)
        close(lock_file);
    lock_file = -1;
}

void file_cache_note_compiling(void)
{
    if (loads_under_way > 0)
        set_lock(true);
}

void file_cache_end_request(void)
{
    loads_under_way = 0;
    set_lock(false);
}

bool file_cache_is_settled(void)
{
    struct flock other = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return lock_file < 0 || (locking_threads == is_locked && fcntl(lock_file, F_GETLK, &other) == 0 &&
                             other.l_type == F_UNLCK);
}

bool file_cache_has_lent(const zend_op *opcodes)
{
    return next_compile_file && zend_arena_contains(CG(arena), (void *)opcodes);
}
