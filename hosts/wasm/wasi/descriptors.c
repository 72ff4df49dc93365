/* The table of descriptors, and the WASI calls that act on one. */
#include "hosts/wasm/wasi/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    TYPE_UNKNOWN,
    TYPE_BLOCK_DEVICE,
    TYPE_CHARACTER_DEVICE,
    TYPE_DIRECTORY,
    TYPE_FILE,
    TYPE_STREAM_SOCKET = 6,
    TYPE_LINK
};
enum { ENTRY_HEADER_SIZE = 24 };

/* By the bit that stands for each in WASI. */
static const int host_flags[] = {O_APPEND, O_DSYNC, O_NONBLOCK, O_RSYNC, O_SYNC};

wasi_descriptor *wasi_find(const wasi_system *system, uint32_t number)
{
    bool is_open = number < system->descriptors.count && system->descriptors.items[number].fd >= 0;
    return is_open ? &system->descriptors.items[number] : NULL;
}

int wasi_add(wasi_system *system, wasi_descriptor descriptor)
{
    uint32_t number = system->first_free;
    while (wasi_find(system, number))
        number++;
    if (!WASM_RESERVE(system->descriptors, 1)) {
        close(descriptor.fd);
        errno = ENOMEM;
        return -1;
    }
    system->descriptors.count += number == system->descriptors.count;
    system->descriptors.items[number] = descriptor;
    system->first_free = number + 1;
    return (int)number;
}

void wasi_release(wasi_descriptor *descriptor)
{
    if (!descriptor->is_shared)
        close(descriptor->fd);
    else if ((fcntl(descriptor->fd, F_GETFL) ^ descriptor->original_flags) & (O_APPEND | O_NONBLOCK))
        fcntl(descriptor->fd, F_SETFL, descriptor->original_flags);
    free(descriptor->listing.items);
    free(descriptor->guest_name);
}

/* The host's descriptor for the first argument. If there is none, -1 makes the host's own call fail with
 * EBADF. */
static int host_fd(const wasi_call *call)
{
    const wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(0));
    return descriptor ? descriptor->fd : -1;
}

/* The same for calls on a file's contents, which WASI denies a folder although Linux allows some. */
static int host_file(const wasi_call *call)
{
    const wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(0));
    return descriptor && !descriptor->is_root ? descriptor->fd : -1;
}

int wasi_host_flags(uint32_t fd_flags)
{
    int flags = 0;
    for (size_t bit = 0; bit < sizeof host_flags / sizeof *host_flags; bit++)
        flags |= fd_flags >> bit & 1 ? host_flags[bit] : 0;
    return flags;
}

static uint8_t file_type(mode_t mode)
{
    switch (mode & S_IFMT) {
    case S_IFBLK: return TYPE_BLOCK_DEVICE;
    case S_IFCHR: return TYPE_CHARACTER_DEVICE;
    case S_IFDIR: return TYPE_DIRECTORY;
    case S_IFREG: return TYPE_FILE;
    case S_IFSOCK: return TYPE_STREAM_SOCKET;
    case S_IFLNK: return TYPE_LINK;
    default: return TYPE_UNKNOWN;
    }
}

int wasi_give_status(const wasi_call *call, int index, const struct stat *status)
{
    const uint64_t fields[] = {status->st_dev,
                               status->st_ino,
                               file_type(status->st_mode),
                               status->st_nlink,
                               (uint64_t)status->st_size,
                               wasi_timestamp(status->st_atim),
                               wasi_timestamp(status->st_mtim),
                               wasi_timestamp(status->st_ctim)};
    memcpy(wasi_memory(call, WASI_I32(index), sizeof fields), fields, sizeof fields);
    return 0;
}

int wasi_read_times(const wasi_call *call, int first, struct timespec times[2])
{
    enum { GIVEN = 1, NOW = 2 };
    for (int i = 0; i < 2; i++) {
        uint32_t how = WASI_I32(first + 2) >> 2 * i & (GIVEN | NOW);
        if (how == (GIVEN | NOW))
            return EINVAL;
        times[i] = how == GIVEN ? wasi_timespec(WASI_I64(first + i))
                                : (struct timespec){.tv_nsec = how == NOW ? UTIME_NOW : UTIME_OMIT};
    }
    return 0;
}

int wasi_fd_advise(const wasi_call *call)
{
    static const int advice[] = {POSIX_FADV_NORMAL,   POSIX_FADV_SEQUENTIAL, POSIX_FADV_RANDOM,
                                 POSIX_FADV_WILLNEED, POSIX_FADV_DONTNEED,   POSIX_FADV_NOREUSE};
    if (WASI_I32(3) >= sizeof advice / sizeof *advice)
        return EINVAL;
    return posix_fadvise(host_fd(call), (off_t)WASI_I64(1), (off_t)WASI_I64(2), advice[WASI_I32(3)]);
}

int wasi_fd_allocate(const wasi_call *call)
{
    return posix_fallocate(host_fd(call), (off_t)WASI_I64(1), (off_t)WASI_I64(2));
}

static void free_number(wasi_system *system, uint32_t number)
{
    system->descriptors.items[number] = (wasi_descriptor){.fd = -1};
    system->first_free = number < system->first_free ? number : system->first_free;
}

int wasi_fd_close(const wasi_call *call)
{
    wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(0));
    if (!descriptor)
        return EBADF;
    wasi_release(descriptor);
    free_number(call->system, WASI_I32(0));
    return 0;
}

int wasi_fd_renumber(const wasi_call *call)
{
    wasi_descriptor *from = wasi_find(call->system, WASI_I32(0)), *to = wasi_find(call->system, WASI_I32(1));
    if (!from || !to)
        return EBADF;
    if (from != to) {
        wasi_release(to);
        *to = *from;
        free_number(call->system, WASI_I32(0));
    }
    return 0;
}

int wasi_fd_datasync(const wasi_call *call)
{
    return wasi_status(fdatasync(host_fd(call)));
}

int wasi_fd_sync(const wasi_call *call)
{
    return wasi_status(fsync(host_fd(call)));
}

/* A descriptor's state, as fd_fdstat_get gives it. */
typedef struct {
    uint64_t type_and_flags, rights, inherited_rights;
} descriptor_state;

static int read_state(const wasi_descriptor *descriptor, descriptor_state *state)
{
    struct stat status;
    if (!descriptor)
        return EBADF;
    int flags = fcntl(descriptor->fd, F_GETFL);
    if (flags < 0 || fstat(descriptor->fd, &status))
        return errno;
    uint32_t fd_flags = 0, lacking = descriptor->given_up;
    for (size_t bit = 0; bit < sizeof host_flags / sizeof *host_flags; bit++)
        fd_flags |= (uint32_t)((flags & host_flags[bit]) == host_flags[bit]) << bit;
    if ((flags & O_ACCMODE) != O_RDWR)
        lacking |= (flags & O_ACCMODE) == O_RDONLY ? RIGHTS_TO_WRITE : RIGHT_READ;
    /* This is how a module tells a terminal from other devices. */
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
        (S_ISCHR(status.st_mode) && isatty(descriptor->fd)))
        lacking |= RIGHT_SEEK | RIGHT_TELL;
    state->type_and_flags = file_type(status.st_mode) | fd_flags << 16;
    state->rights = (descriptor->is_root ? RIGHTS_OF_FOLDERS : RIGHTS_OF_FILES) & ~lacking;
    state->inherited_rights =
        descriptor->is_root ? (RIGHTS_OF_FOLDERS | RIGHTS_OF_FILES) & ~descriptor->withheld : 0;
    return 0;
}

int wasi_fd_fdstat_get(const wasi_call *call)
{
    descriptor_state state;
    int error = read_state(wasi_find(call->system, WASI_I32(0)), &state);
    if (!error)
        memcpy(wasi_memory(call, WASI_I32(1), sizeof state), &state, sizeof state);
    return error;
}

int wasi_fd_fdstat_set_flags(const wasi_call *call)
{
    return wasi_status(fcntl(host_fd(call), F_SETFL, wasi_host_flags(WASI_I32(1))));
}

int wasi_fd_fdstat_set_rights(const wasi_call *call)
{
    wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(0));
    descriptor_state state = {0};
    int error = read_state(descriptor, &state);
    if (error || WASI_I64(1) & ~state.rights || WASI_I64(2) & ~state.inherited_rights)
        return error ? error : WASI_NOT_CAPABLE;
    descriptor->given_up |= (uint32_t)(state.rights & ~WASI_I64(1));
    descriptor->withheld |= (uint32_t)(state.inherited_rights & ~WASI_I64(2));
    return 0;
}

int wasi_fd_filestat_get(const wasi_call *call)
{
    struct stat status;
    return fstat(host_fd(call), &status) ? errno : wasi_give_status(call, 1, &status);
}

int wasi_fd_filestat_set_size(const wasi_call *call)
{
    return wasi_status(ftruncate(host_file(call), (off_t)WASI_I64(1)));
}

int wasi_fd_filestat_set_times(const wasi_call *call)
{
    struct timespec times[2];
    int error = wasi_read_times(call, 1, times);
    const wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(0));
    if (descriptor && descriptor->is_read_only)
        return EROFS;
    return error ? error : wasi_status(futimens(host_fd(call), times));
}

static const char *guest_name(const wasi_call *call)
{
    const wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(0));
    return descriptor ? descriptor->guest_name : NULL;
}

int wasi_fd_prestat_get(const wasi_call *call)
{
    const char *name = guest_name(call);
    return name ? wasi_give(call, 1, (uint64_t)strlen(name) << 32, 8) : EBADF;
}

int wasi_fd_prestat_dir_name(const wasi_call *call)
{
    const char *name = guest_name(call);
    if (!name)
        return EBADF;
    size_t size = strlen(name);
    if (size > WASI_I32(2))
        return ENAMETOOLONG;
    memcpy(wasi_memory(call, WASI_I32(1), size), name, size);
    return 0;
}

/* Reads or writes. With more buffers than IOV_MAX the transfer is a short one, which callers
 * must expect. */
static int transfer(const wasi_call *call, bool writes, bool has_offset)
{
    struct iovec buffers[IOV_MAX];
    const uint8_t *list = wasi_memory(call, WASI_I32(1), WASI_I32(2) * UINT64_C(8));
    size_t total = 0;
    int count = 0, fd = host_fd(call);
    for (uint32_t i = 0; i < WASI_I32(2) && count < IOV_MAX; i++, list += 8) {
        uint32_t size = (uint32_t)wasi_get(list + 4, 4);
        total += size;
        if (size)
            buffers[count++] = (struct iovec){wasi_memory(call, (uint32_t)wasi_get(list, 4), size), size};
    }
    bool hides_signals = writes && !call->system->ignores_signals;
    sigset_t raised, before;
    if (hides_signals) {
        sigemptyset(&raised);
        sigaddset(&raised, SIGPIPE);
        sigaddset(&raised, SIGXFSZ);
        pthread_sigmask(SIG_BLOCK, &raised, &before);
    }
    if (!writes && !has_offset && count && fd >= 0 && wasi_find(call->system, WASI_I32(0))->is_shared)
        wasi_await_input(call, fd);
    ssize_t done;
    do {
        done = has_offset ? (writes ? pwritev : preadv)(fd, buffers, count, (off_t)WASI_I64(3))
                          : (writes ? writev : readv)(fd, buffers, count);
    } while (done < 0 && wasi_should_retry(call));
    if (hides_signals) {
        /* A write that is cut short raises one too. */
        int error = errno;
        if (done < 0 ? error == EPIPE || error == EFBIG : (size_t)done < total)
            sigtimedwait(&raised, NULL, &(struct timespec){0});
        pthread_sigmask(SIG_SETMASK, &before, NULL);
        errno = error;
    }
    return done < 0 ? errno : wasi_give(call, has_offset ? 4 : 3, (uint64_t)done, 4);
}

int wasi_fd_read(const wasi_call *call)
{
    return transfer(call, false, false);
}

int wasi_fd_pread(const wasi_call *call)
{
    return transfer(call, false, true);
}

int wasi_fd_write(const wasi_call *call)
{
    return transfer(call, true, false);
}

int wasi_fd_pwrite(const wasi_call *call)
{
    return transfer(call, true, true);
}

int wasi_fd_seek(const wasi_call *call)
{
    static const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
    if (WASI_I32(2) >= sizeof origins / sizeof *origins)
        return EINVAL;
    off_t position = lseek(host_file(call), (off_t)WASI_I64(1), origins[WASI_I32(2)]);
    return position < 0 ? errno : wasi_give(call, 3, (uint64_t)position, 8);
}

int wasi_fd_tell(const wasi_call *call)
{
    off_t position = lseek(host_file(call), 0, SEEK_CUR);
    return position < 0 ? errno : wasi_give(call, 1, (uint64_t)position, 8);
}

static int list_entries(wasi_descriptor *descriptor, DIR *folder)
{
    descriptor->listing.count = 0;
    for (const struct dirent *entry; errno = 0, entry = readdir(folder);) {
        uint32_t length = (uint32_t)strlen(entry->d_name);
        if (!WASM_RESERVE(descriptor->listing, ENTRY_HEADER_SIZE + length))
            return ENOMEM;
        uint8_t *record = descriptor->listing.items + descriptor->listing.count;
        descriptor->listing.count += ENTRY_HEADER_SIZE + length;
        struct stat status = {.st_mode = DTTOIF(entry->d_type)};
        if (entry->d_type == DT_UNKNOWN) /* Some file systems do not say, and modules do not expect that. */
            fstatat(descriptor->fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW);
        const uint64_t header[] = {descriptor->listing.count, entry->d_ino,
                                   length | (uint64_t)file_type(status.st_mode) << 32};
        memcpy(record, header, ENTRY_HEADER_SIZE);
        memcpy(record + ENTRY_HEADER_SIZE, entry->d_name, length);
    }
    return errno;
}

/* The folder is listed whole at cookie 0, so that removing entries on the way skips none. */
int wasi_fd_readdir(const wasi_call *call)
{
    wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(0));
    if (!descriptor || !descriptor->is_root)
        return descriptor ? ENOTDIR : EBADF;
    uint64_t cookie = WASI_I64(3);
    if (!cookie || !descriptor->listing.items) {
        int fd = openat(descriptor->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        DIR *folder = fd < 0 ? NULL : fdopendir(fd);
        int error = folder ? list_entries(descriptor, folder) : errno;
        if (folder)
            closedir(folder);
        else if (fd >= 0)
            close(fd);
        if (error)
            return error;
    }
    uint32_t left = cookie < descriptor->listing.count ? descriptor->listing.count - (uint32_t)cookie : 0;
    uint32_t size = left < WASI_I32(2) ? left : WASI_I32(2);
    if (size)
        memcpy(wasi_memory(call, WASI_I32(1), size), descriptor->listing.items + cookie, size);
    return wasi_give(call, 4, size, 4);
}

/* Preview 1 cannot open a socket, and the command line grants none. */
static int refuse_socket(const wasi_call *call)
{
    return host_fd(call) < 0 ? EBADF : ENOTSOCK;
}

int wasi_sock_accept(const wasi_call *call) __attribute__((alias("refuse_socket")));
int wasi_sock_recv(const wasi_call *call) __attribute__((alias("refuse_socket")));
int wasi_sock_send(const wasi_call *call) __attribute__((alias("refuse_socket")));
int wasi_sock_shutdown(const wasi_call *call) __attribute__((alias("refuse_socket")));
