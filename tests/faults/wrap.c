/* The linker's --wrap sends the plugin's own calls here. If any was refused, a line on stderr says so at
 * exit. */
#include "tests/faults/faults.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((visibility("default"))) faults graft_faults;

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(malloc);
WRAPPED(calloc);
WRAPPED(realloc);
WRAPPED(free);
WRAPPED(mmap);
WRAPPED(mmap64);
WRAPPED(pwrite64);
WRAPPED(mprotect);
WRAPPED(mremap);
WRAPPED(munmap);

static void report(void)
{
    if (graft_faults.refused)
        (void)fprintf(stderr, "faults: refused %lu calls\n", graft_faults.refused);
}

__attribute__((constructor)) static void read_setting(void)
{
    const char *setting = getenv("GRAFT_TEST_FAIL");
    if (!setting)
        return;
    graft_faults.refuses_execution = !strcmp(setting, "exec");
    graft_faults.first = strtoul(setting, NULL, 10);
    graft_faults.last = strchr(setting, '+') ? ULONG_MAX : graft_faults.first;
    (void)atexit(report);
}

static bool refuses(int protection)
{
    bool is_forbidden = graft_faults.refuses_execution && protection & PROT_EXEC;
    graft_faults.saw_writable_code |= protection & PROT_EXEC && protection & PROT_WRITE;
    graft_faults.calls++;
    if (!is_forbidden && (graft_faults.calls < graft_faults.first || graft_faults.calls > graft_faults.last))
        return false;
    graft_faults.refused++;
    errno = is_forbidden ? EACCES : ENOMEM;
    return true;
}

static void *counted(void *block)
{
    graft_faults.blocks += block != NULL;
    return block;
}

void *__wrap_malloc(size_t size)
{
    return refuses(0) ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return refuses(0) ? NULL : counted(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    if (refuses(0))
        return NULL;
    return block ? __real_realloc(block, size) : counted(__real_realloc(block, size));
}

void __wrap_free(void *block)
{
    graft_faults.blocks -= block != NULL;
    __real_free(block);
}

void *__wrap_mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
    void *pages =
        refuses(protection) ? MAP_FAILED : __real_mmap64(address, size, protection, flags, file, offset);
    graft_faults.mapped_bytes += pages == MAP_FAILED ? 0 : (long)size;
    return pages;
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return __wrap_mmap64(address, size, protection, flags, file, offset);
}

/* The plugin writes only to files in memory this way. */
ssize_t __wrap_pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    return refuses(0) ? -1 : __real_pwrite64(file, bytes, size, offset);
}

int __wrap_mprotect(void *address, size_t size, int protection)
{
    return refuses(protection) ? -1 : __real_mprotect(address, size, protection);
}

/* The plugin only moves pages over others of its own. */
void *__wrap_mremap(void *address, size_t size, size_t new_size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *pages =
        refuses(0) ? MAP_FAILED : __real_mremap(address, size, new_size, flags, va_arg(rest, void *));
    va_end(rest);
    graft_faults.mapped_bytes -= pages == MAP_FAILED ? 0 : (long)size;
    return pages;
}

int __wrap_munmap(void *address, size_t size)
{
    graft_faults.mapped_bytes -= (long)size;
    return __real_munmap(address, size);
}
