/* What the files of the WASI implementation share. */
#ifndef WASM_WASI_SYSTEM_H
#define WASM_WASI_SYSTEM_H

#include "hosts/wasm/runtime/array.h"
#include "hosts/wasm/wasi/wasi.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

/* Calls return 0 or one of the host's errno values, which is translated afterwards; or this. */
enum { WASI_NOT_CAPABLE = -1 };

typedef struct {
    int fd;                      /* the host's; -1 when this number is free */
    int original_flags;          /* of a standard stream, which the process shares with others; else -1 */
    bool is_root;                /* a folder that paths may start from */
    const char *guest_name;      /* of a granted folder */
    WASM_ARRAY(uint8_t) listing; /* a folder's entries as fd_readdir gives them; a cookie is an offset here */
} wasi_descriptor;

struct wasi_system {
    char *const *arguments, *const *environment;
    WASM_ARRAY(wasi_descriptor) descriptors;
};

typedef struct {
    wasi_system *system;
    wasm_instance *instance;
    const wasm_value *arguments;
} wasi_call;

/* The parameters of each call: i for i32, l for i64. All but proc_exit return an i32. */
/* clang-format off */
#define WASI_CALLS(X) \
    X(args_get, "ii") \
    X(args_sizes_get, "ii") \
    X(clock_res_get, "ii") \
    X(clock_time_get, "ili") \
    X(environ_get, "ii") \
    X(environ_sizes_get, "ii") \
    X(fd_advise, "illi") \
    X(fd_allocate, "ill") \
    X(fd_close, "i") \
    X(fd_datasync, "i") \
    X(fd_fdstat_get, "ii") \
    X(fd_fdstat_set_flags, "ii") \
    X(fd_fdstat_set_rights, "ill") \
    X(fd_filestat_get, "ii") \
    X(fd_filestat_set_size, "il") \
    X(fd_filestat_set_times, "illi") \
    X(fd_pread, "iiili") \
    X(fd_prestat_dir_name, "iii") \
    X(fd_prestat_get, "ii") \
    X(fd_pwrite, "iiili") \
    X(fd_read, "iiii") \
    X(fd_readdir, "iiili") \
    X(fd_renumber, "ii") \
    X(fd_seek, "ilii") \
    X(fd_sync, "i") \
    X(fd_tell, "ii") \
    X(fd_write, "iiii") \
    X(path_create_directory, "iii") \
    X(path_filestat_get, "iiiii") \
    X(path_filestat_set_times, "iiiilli") \
    X(path_link, "iiiiiii") \
    X(path_open, "iiiiillii") \
    X(path_readlink, "iiiiii") \
    X(path_remove_directory, "iii") \
    X(path_rename, "iiiiii") \
    X(path_symlink, "iiiii") \
    X(path_unlink_file, "iii") \
    X(poll_oneoff, "iiii") \
    X(proc_exit, "i") \
    X(proc_raise, "i") \
    X(random_get, "ii") \
    X(sched_yield, "") \
    X(sock_accept, "iii") \
    X(sock_recv, "iiiiii") \
    X(sock_send, "iiiii") \
    X(sock_shutdown, "ii")
/* clang-format on */

#define X(name, parameters) int wasi_##name(const wasi_call *call);
WASI_CALLS(X)
#undef X

#define WASI_I32(index) (call->arguments[index].i32)
#define WASI_I64(index) (call->arguments[index].i64)
#define WASI_NANOSECONDS UINT64_C(1000000000)

/* The module's memory. A range that is out of bounds traps. */
uint8_t *wasi_memory(const wasi_call *call, uint32_t address, uint64_t size);

static inline void wasi_put(uint8_t *to, uint64_t value, size_t size)
{
    memcpy(to, &value, size);
}

static inline uint64_t wasi_get(const uint8_t *from, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, from, size);
    return value;
}

/* Stores a result of `size` bytes where argument `index` points. Returns 0. */
static inline int wasi_give(const wasi_call *call, int index, uint64_t value, size_t size)
{
    wasi_put(wasi_memory(call, WASI_I32(index), size), value, size);
    return 0;
}

static inline int wasi_status(long result)
{
    return result < 0 ? errno : 0;
}

static inline uint64_t wasi_timestamp(struct timespec time)
{
    return (uint64_t)time.tv_sec * WASI_NANOSECONDS + (uint64_t)time.tv_nsec;
}

static inline struct timespec wasi_timespec(uint64_t nanoseconds)
{
    uint64_t seconds = nanoseconds / WASI_NANOSECONDS;
    return (struct timespec){(time_t)(seconds < LONG_MAX ? seconds : LONG_MAX),
                             (long)(nanoseconds % WASI_NANOSECONDS)};
}

uint16_t wasi_error_number(int host_error);

/* NULL if the number is not open. */
wasi_descriptor *wasi_find(const wasi_system *system, uint32_t number);
/* Takes over `fd` and returns its number; or closes it and returns -1, with errno. */
int wasi_add(wasi_system *system, int fd, bool is_root);
void wasi_release(wasi_descriptor *descriptor);
int wasi_host_flags(uint32_t fd_flags);
int wasi_give_status(const wasi_call *call, int index, const struct stat *status);
/* Reads the access time, the modification time and their flags, from argument `first` on. */
int wasi_read_times(const wasi_call *call, int first, struct timespec times[2]);

/* A name within a folder. It holds no slash and is not "..", so a call that follows no link stays inside. */
typedef struct {
    int folder;
    bool wants_folder; /* the path ended with a slash */
    char name[NAME_MAX + 1];
} wasi_place;

/* Walks `path` from `root` without leaving it. With `follow`, a link at the end is resolved too.
 * On success the caller closes place->folder. */
int wasi_walk(int root, wasm_bytes path, bool follow, wasi_place *place);

#endif
