/* What the files of the WASI implementation share. */
#ifndef WASM_WASI_SYSTEM_H
#define WASM_WASI_SYSTEM_H

#include "hosts/wasm/vm/array.h"
#include "hosts/wasm/wasi/rights.h"
#include "hosts/wasm/wasi/wasi.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

/* Calls return 0 or one of the host's errno values, which is translated afterwards; or this. */
enum { WASI_NOT_CAPABLE = -1 };

enum { WASI_STATUS_SIZE = 64 };

typedef struct {
    int fd;                      /* the host's; -1 when this number is free */
    int original_flags;          /* if it is shared */
    bool is_shared;              /* a standard stream, which is the process's */
    bool is_root;                /* a folder that paths may start from */
    bool is_read_only;           /* it lies in a folder that was granted so */
    uint32_t given_up, withheld; /* rights that it lacks; and that what is opened from it will */
    char *guest_name;            /* of a granted folder */
    WASM_ARRAY(uint8_t) listing; /* a folder's entries as fd_readdir gives them; a cookie is an offset here */
} wasi_descriptor;

struct wasi_system {
    char *const *arguments, *const *environment;
    WASM_ARRAY(wasi_descriptor) descriptors;
    bool ignores_signals; /* the process does, those that writing raises */
    uint32_t first_free;  /* no lower number is */
};

typedef struct {
    wasi_system *system;
    wasm_instance *instance;
    const wasm_value *arguments;
} wasi_call;

/* The parameters of each call (i for i32, l for i64), and the right that the first needs. All but proc_exit
 * return an i32. */
/* clang-format off */
#define WASI_CALLS(X) \
    X(args_get, "ii", NONE) \
    X(args_sizes_get, "ii", NONE) \
    X(clock_res_get, "ii", NONE) \
    X(clock_time_get, "ili", NONE) \
    X(environ_get, "ii", NONE) \
    X(environ_sizes_get, "ii", NONE) \
    X(fd_advise, "illi", ADVISE) \
    X(fd_allocate, "ill", ALLOCATE) \
    X(fd_close, "i", NONE) \
    X(fd_datasync, "i", DATASYNC) \
    X(fd_fdstat_get, "ii", NONE) \
    X(fd_fdstat_set_flags, "ii", SET_FLAGS) \
    X(fd_fdstat_set_rights, "ill", NONE) \
    X(fd_filestat_get, "ii", STATUS) \
    X(fd_filestat_set_size, "il", SET_SIZE) \
    X(fd_filestat_set_times, "illi", SET_TIMES) \
    X(fd_pread, "iiili", READ) \
    X(fd_prestat_dir_name, "iii", NONE) \
    X(fd_prestat_get, "ii", NONE) \
    X(fd_pwrite, "iiili", WRITE) \
    X(fd_read, "iiii", READ) \
    X(fd_readdir, "iiili", LIST) \
    X(fd_renumber, "ii", NONE) \
    X(fd_seek, "ilii", SEEK) \
    X(fd_sync, "i", SYNC) \
    X(fd_tell, "ii", TELL) \
    X(fd_write, "iiii", WRITE) \
    X(path_create_directory, "iii", CREATE_FOLDER) \
    X(path_filestat_get, "iiiii", PATH_STATUS) \
    X(path_filestat_set_times, "iiiilli", PATH_SET_TIMES) \
    X(path_link, "iiiiiii", LINK_SOURCE) \
    X(path_open, "iiiiillii", OPEN) \
    X(path_readlink, "iiiiii", READ_LINK) \
    X(path_remove_directory, "iii", REMOVE_FOLDER) \
    X(path_rename, "iiiiii", RENAME_SOURCE) \
    X(path_symlink, "iiiii", NONE) \
    X(path_unlink_file, "iii", UNLINK) \
    X(poll_oneoff, "iiii", NONE) \
    X(proc_exit, "i", NONE) \
    X(proc_raise, "i", NONE) \
    X(random_get, "ii", NONE) \
    X(sched_yield, "", NONE) \
    X(sock_accept, "iii", NONE) \
    X(sock_recv, "iiiiii", NONE) \
    X(sock_send, "iiiii", NONE) \
    X(sock_shutdown, "ii", NONE)
/* clang-format on */

#define X(name, parameters, right) int wasi_##name(const wasi_call *call);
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

/* Whether a call that a signal has cut short is to be made again. If not, the module traps when it ends. */
static inline bool wasi_should_retry(const wasi_call *call)
{
    return errno == EINTR && !call->instance->store->is_interrupted;
}

/* Waits until the descriptor has input, or traps at an interrupt. */
void wasi_await_input(const wasi_call *call, int fd);

uint16_t wasi_error_number(int host_error);

/* NULL if the number is not open. */
wasi_descriptor *wasi_find(const wasi_system *system, uint32_t number);
/* Takes over the descriptor and returns its number; or closes it and returns -1, with errno. */
int wasi_add(wasi_system *system, wasi_descriptor descriptor);
void wasi_release(wasi_descriptor *descriptor);
int wasi_host_flags(uint32_t fd_flags);
int wasi_give_status(const wasi_call *call, int index, const struct stat *status);
/* Reads the access time, the modification time and their flags, from argument `first` on. */
int wasi_read_times(const wasi_call *call, int first, struct timespec times[2]);

#endif
