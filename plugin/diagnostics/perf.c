/* Writes /tmp/perf-PID.map, which `perf report` reads by itself, and /tmp/jit-PID.dump, which also holds the
 * code and its time of birth, for `perf inject --jit`. A forked child begins files of its own. */
#include "plugin/diagnostics/perf.h"
#include "plugin/base/machine.h"
#include "plugin/base/settings.h"
#include "plugin/run/code.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { JITDUMP_MAGIC = 0x4a695444, JITDUMP_VERSION = 1, JITDUMP_CODE_LOAD = 0 };

typedef struct jitdump_header {
    uint32_t magic, version, size, machine, padding, process;
    uint64_t time, flags;
} jitdump_header;

/* The name and the code follow. */
typedef struct jitdump_load {
    uint32_t kind, size;
    uint64_t time;
    uint32_t process, thread;
    uint64_t mapped_at, address, code_size, index;
} jitdump_load;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;
static FILE *map, *dump;
static uint64_t loads;

static uint64_t monotonic_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

/* The name can be foreseen and the folder is shared, so whatever is there already is never
 * written through. */
static FILE *create(const char *prefix, const char *suffix)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/%s-%d.%s", prefix, (int)owner, suffix);
    unlink(path);
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!file) {
        fprintf(stderr, "graft: cannot write %s: %s\n", path, strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
    }
    return file;
}

static void open_files(void)
{
    if (map)
        fclose(map);
    if (dump)
        fclose(dump);
    owner = getpid();
    map = settings.perf & PERF_MAP ? create("perf", "map") : NULL;
    dump = settings.perf & PERF_JITDUMP ? create("jit", "dump") : NULL;
    if (!dump)
        return;
    jitdump_header header = {
        JITDUMP_MAGIC, JITDUMP_VERSION, sizeof header, MACHINE_ELF, 0, (uint32_t)owner, monotonic_time(), 0};
    fwrite(&header, sizeof header, 1, dump);
    fflush(dump);
    /* perf learns of the file by seeing it mapped as code. */
    if (mmap(NULL, sizeof header, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        fprintf(stderr, "graft: perf will not find the jitdump file: %s\n", strerror(errno));
}

static void dump_code(const graft_code *code)
{
    size_t name_size = strlen(code->name) + 1;
    jitdump_load load = {.kind = JITDUMP_CODE_LOAD,
                         .size = (uint32_t)(sizeof load + name_size + code->info->size),
                         .time = monotonic_time(),
                         .process = (uint32_t)owner,
                         .thread = (uint32_t)gettid(),
                         .mapped_at = (uintptr_t)code->address,
                         .address = (uintptr_t)code->address,
                         .code_size = code->info->size,
                         .index = loads++};
    fwrite(&load, sizeof load, 1, dump);
    fwrite(code->name, 1, name_size, dump);
    fwrite(code->address, 1, code->info->size, dump);
    fflush(dump);
}

void perf_announce(const graft_code *code)
{
    if (!settings.perf)
        return;
    pthread_mutex_lock(&lock);
    if (owner != getpid())
        open_files();
    if (map) {
        fprintf(map, "%" PRIxPTR " %" PRIx32 " %s\n", (uintptr_t)code->address, code->info->size, code->name);
        fflush(map);
    }
    if (dump)
        dump_code(code);
    pthread_mutex_unlock(&lock);
}
