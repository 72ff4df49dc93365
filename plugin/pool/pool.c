/* A visit holds a read lock on the pool's file, and emptying takes the write lock. The kernel ends both with
 * their process, and tells the next holder of the header's mutex if the last one died. The threads of a
 * process have one read lock between them, which the last to leave gives up.
 *
 * No worker maps the code writable: it is written through the file. */
#include "plugin/pool/pool.h"
#include "plugin/base/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LARGEST_PAGE = 64 << 10,
    TOTALS_SIZE = LARGEST_PAGE,
    MOST_CODE = sizeof(void *) < 8 ? 16 << 20 : 256 << 20,
    LEAST_DATA = 4 << 20,
    DATA_PER_CODE = 4,
    DATA_PER_LOCAL = 64,
    ALIGNMENT = 8,
};

static size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

static size_t file_size(const pool *self)
{
    return TOTALS_SIZE + self->data_size + self->code_size;
}

static bool map_private(void *start, size_t size)
{
    return mmap(start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
                -1, 0) != MAP_FAILED;
}

static void *reserve(size_t size, int protection)
{
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* Gives the view a home and a local area. */
static pool *add_view(const pool *view)
{
    pool *self = malloc(sizeof *self);
    pool_local *local = self ? reserve(view->local_size, PROT_READ | PROT_WRITE) : NULL;
    if (!local) {
        free(self);
        return NULL;
    }
    *self = *view;
    self->local = local;
    pthread_mutex_lock(&self->process->lock);
    self->process->engines++;
    pthread_mutex_unlock(&self->process->lock);
    return self;
}

static void end_process(pool *last)
{
    pool_file_close(&last->file);
    if (last->totals)
        munmap(last->totals, file_size(last));
    free(last->process);
}

pool *pool_new(bool may_share)
{
    pool view = {.process = malloc(sizeof *view.process), .file.descriptor = -1};
    view.code_size =
        round_up(settings.code_limit < MOST_CODE ? settings.code_limit : MOST_CODE, LARGEST_PAGE);
    view.data_size = LEAST_DATA + view.code_size * DATA_PER_CODE;
    view.local_size = round_up(view.data_size / DATA_PER_LOCAL, LARGEST_PAGE);
    view.totals = reserve(file_size(&view), PROT_NONE);
    if (view.process)
        *view.process = (pool_process){.lock = PTHREAD_MUTEX_INITIALIZER};
    pool *self = view.process && view.totals ? add_view(&view) : NULL;
    if (!self) {
        end_process(&view);
        return NULL;
    }
    self->header = (pool_header *)((char *)self->totals + TOTALS_SIZE);
    self->code = (char *)self->header + self->data_size;
    if (may_share)
        pool_files_make(&self->files, file_size(self));
    return self;
}

pool *pool_new_beside(const pool *first)
{
    return add_view(&(pool){.process = first->process,
                            .totals = first->totals,
                            .header = first->header,
                            .code = first->code,
                            .data_size = first->data_size,
                            .code_size = first->code_size,
                            .local_size = first->local_size,
                            .file = first->file,
                            .user = first->user,
                            .has_joined = true,
                            .is_usable = true,
                            .is_thread = true});
}

void pool_free(pool *self)
{
    if (!self)
        return;
    if (self->is_visiting)
        pool_leave(self);
    pool_files_close(&self->files);
    munmap(self->local, self->local_size);
    pthread_mutex_lock(&self->process->lock);
    bool is_last = --self->process->engines == 0;
    pthread_mutex_unlock(&self->process->lock);
    if (is_last)
        end_process(self);
    free(self);
}

static bool make_lock(pthread_mutex_t *lock)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    return pthread_mutex_init(lock, &kind) == 0;
}

static bool map_part(const pool *self, void *start, size_t size, int protection)
{
    if (!pool_file_is_open(&self->file) ||
        mmap(start, size, protection, MAP_SHARED | MAP_FIXED, self->file.descriptor,
             (char *)start - (char *)self->totals) == MAP_FAILED)
        return false;
    /* A core dump would fill in every page that was never used. */
    madvise(start, size, MADV_DONTDUMP);
    return true;
}

/* This also makes a binary translator, such as qemu, forget the code that was here before. */
static bool map_code(const pool *self)
{
    return map_part(self, self->code, self->code_size, PROT_READ | PROT_EXEC);
}

static bool map_file(const pool *self)
{
    pthread_mutex_t trial;
    return make_lock(&trial) && map_code(self) &&
           map_part(self, self->totals, TOTALS_SIZE + self->data_size, PROT_READ | PROT_WRITE);
}

void pool_join(pool *self, uint64_t kind)
{
    pthread_mutex_lock(&self->process->lock);
    if (!self->has_joined) {
        self->has_joined = true;
        self->user = geteuid();
        self->process->kind = kind;
        self->file = pool_files_take(&self->files, kind);
        if (!map_file(self))
            pool_file_close(&self->file);
        self->is_usable = pool_is_shared(self) || map_private(self->totals, TOTALS_SIZE + self->data_size);
    }
    pthread_mutex_unlock(&self->process->lock);
}

static bool lock_file(const pool *self, short type)
{
    return !pool_is_shared(self) || pool_file_lock(&self->file, type);
}

/* Needs the write lock. */
static void empty(pool *self, uint32_t generation, size_t root_size)
{
    pool_totals *totals = self->totals;
    pool_header *header = self->header;
    totals->emptied += atomic_exchange(&totals->generation, 0) != 0;
    totals->latest_generation = generation;
    if (pool_is_shared(self) ? fallocate(self->file.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                         TOTALS_SIZE, (off_t)(self->data_size + self->code_size)) != 0
                             : madvise(header, self->data_size, MADV_DONTNEED) != 0)
        return;
    header->data_used = sizeof *header;
    header->local_used = sizeof *self->local;
    header->codes = pool_allocate(self, pool_index_size(self));
    header->root = pool_allocate(self, root_size);
    if (header->root && (!pool_is_shared(self) || make_lock(&header->lock)))
        totals->generation = generation;
}

static bool is_outdated(const pool_totals *totals, uint32_t generation)
{
    return totals->generation != generation && totals->latest_generation <= generation;
}

/* For the first visitor of a process. */
static bool lock_for_reading(pool *self, uint32_t generation, size_t root_size)
{
    if (is_outdated(self->totals, generation) && lock_file(self, F_WRLCK) &&
        is_outdated(self->totals, generation))
        empty(self, generation, root_size);
    bool was_emptied = self->process->generation && self->process->generation != generation;
    if (!lock_file(self, F_RDLCK) || self->totals->generation != generation ||
        (was_emptied && pool_is_shared(self) && !map_code(self))) {
        lock_file(self, F_UNLCK);
        return false;
    }
    self->process->generation = generation;
    return true;
}

bool pool_enter(pool *self, uint32_t generation, size_t root_size)
{
    if (!self->is_usable || !generation || geteuid() != self->user)
        return false;
    pool_process *process = self->process;
    pthread_mutex_lock(&process->lock);
    self->is_visiting =
        process->visitors ? process->generation == generation : lock_for_reading(self, generation, root_size);
    process->visitors += self->is_visiting;
    pthread_mutex_unlock(&process->lock);
    if (!self->is_visiting)
        return false;
    if (self->generation != generation)
        madvise(self->local, self->local_size, MADV_DONTNEED);
    else
        memset(self->local + 1, 0, self->header->local_used - sizeof *self->local);
    self->generation = generation;
    self->totals->visits++;
    return true;
}

void pool_leave(pool *self)
{
    /* The host may have jumped out of something that it did under the lock. */
    if (self->lock_depth && pool_is_shared(self))
        pthread_mutex_unlock(&self->header->lock);
    self->lock_depth = 0;
    self->is_visiting = self->is_building = false;
    pthread_mutex_lock(&self->process->lock);
    if (--self->process->visitors == 0)
        lock_file(self, F_UNLCK);
    pthread_mutex_unlock(&self->process->lock);
}

static bool take_lock(graft_engine *engine, int (*take)(pthread_mutex_t *))
{
    pool *self = pool_visited(engine);
    if (!self)
        return true;
    int outcome = self->lock_depth || !pool_is_shared(self) ? 0 : take(&self->header->lock);
    if (outcome == EOWNERDEAD) {
        if (self->header->changing)
            engine->events.site_lost_code(self->header->changing, "a worker that died");
        self->header->changing = NULL;
        outcome = pthread_mutex_consistent(&self->header->lock);
    }
    self->lock_depth += outcome == 0;
    return outcome == 0;
}

bool pool_lock(graft_engine *engine)
{
    return take_lock(engine, pthread_mutex_trylock);
}

bool pool_wait_for_lock(graft_engine *engine)
{
    return take_lock(engine, pthread_mutex_lock);
}

void pool_unlock(graft_engine *engine)
{
    pool *self = pool_visited(engine);
    if (!self || !self->lock_depth || --self->lock_depth)
        return;
    self->header->changing = NULL;
    if (pool_is_shared(self))
        pthread_mutex_unlock(&self->header->lock);
}

/* The room is counted as used before anything is written there, so a dead worker leaves no rubbish in it. */
static char *take_room(pool *self, char *start, size_t capacity, atomic_size_t *used, size_t size,
                       size_t alignment)
{
    size_t offset = round_up(*used, alignment);
    if (self->header->is_full || offset > capacity || size > capacity - offset) {
        self->header->is_full = true;
        return NULL;
    }
    *used = offset + size;
    return start + offset;
}

void *pool_allocate_aligned(pool *self, size_t size, size_t alignment)
{
    return take_room(self, (char *)self->header, self->data_size, &self->header->data_used, size, alignment);
}

void *pool_allocate(pool *self, size_t size)
{
    return pool_allocate_aligned(self, size, ALIGNMENT);
}

size_t pool_allocate_local(pool *self, size_t size)
{
    char *area = (char *)self->local;
    char *room = take_room(self, area, self->local_size, &self->header->local_used, size, ALIGNMENT);
    return room ? (size_t)(room - area) : 0;
}

void *pool_copy(pool *self, const void *bytes, size_t size)
{
    void *copy = pool_allocate(self, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void *pool_publish_code(pool *self, const compiled_code *compiled)
{
    size_t size = compiled->info->size;
    char *code = take_room(self, self->code, self->code_size, &self->header->code_used, size, CODE_ALIGNMENT);
    if (!code || !pool_file_is_open(&self->file))
        return NULL;
    compiled_bind_calls(compiled, code);
    if (pwrite(self->file.descriptor, compiled->bytes, size, code - (char *)self->totals) != (ssize_t)size)
        return NULL;
    __builtin___clear_cache(code, code + size);
    return code;
}
