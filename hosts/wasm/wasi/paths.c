/* The WASI calls that take paths. Each walks its path (sandbox.c), then acts on one name without following
 * links. */
#include "hosts/wasm/wasi/system.h"

#include <fcntl.h>
#include <unistd.h>

enum { FOLLOW_LINKS = 1 };
enum { OPEN_CREATE = 1, OPEN_DIRECTORY = 2, OPEN_EXCLUSIVE = 4, OPEN_TRUNCATE = 8 };
enum { RIGHT_READ = 1 << 1, RIGHT_WRITE = 1 << 6 };

typedef int action(const wasi_call *call, const wasi_place *place);
typedef int pair_action(const wasi_place *from, const wasi_place *to);

/* Argument `root` is a descriptor; the path's address is argument `path`, and its length the next. */
static int locate(const wasi_call *call, int root, int path, bool follow, wasi_place *place)
{
    const wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(root));
    if (!descriptor || !descriptor->is_root)
        return descriptor ? ENOTDIR : EBADF;
    wasm_bytes text = {wasi_memory(call, WASI_I32(path), WASI_I32(path + 1)), WASI_I32(path + 1)};
    return wasi_walk(descriptor->fd, text, follow, place);
}

static int act(const wasi_call *call, int root, int path, bool follow, action *run)
{
    wasi_place place;
    int error = locate(call, root, path, follow, &place);
    if (error)
        return error;
    error = run(call, &place);
    close(place.folder);
    return error;
}

/* The first path is argument `path`; the second's descriptor and path follow its length. */
static int act_on_pair(const wasi_call *call, int path, bool follow, pair_action *run)
{
    wasi_place from, to;
    int error = locate(call, 0, path, follow, &from);
    if (error)
        return error;
    error = locate(call, path + 2, path + 3, false, &to);
    if (!error) {
        error = run(&from, &to);
        close(to.folder);
    }
    close(from.folder);
    return error;
}

static int make_folder(const wasi_call *call, const wasi_place *place)
{
    (void)call;
    return wasi_status(mkdirat(place->folder, place->name, 0777));
}

int wasi_path_create_directory(const wasi_call *call)
{
    return act(call, 0, 1, false, make_folder);
}

static int remove_folder(const wasi_call *call, const wasi_place *place)
{
    (void)call;
    return wasi_status(unlinkat(place->folder, place->name, AT_REMOVEDIR));
}

int wasi_path_remove_directory(const wasi_call *call)
{
    return act(call, 0, 1, false, remove_folder);
}

static int remove_file(const wasi_call *call, const wasi_place *place)
{
    (void)call;
    return wasi_status(unlinkat(place->folder, place->name, 0));
}

int wasi_path_unlink_file(const wasi_call *call)
{
    return act(call, 0, 1, false, remove_file);
}

static int get_status(const wasi_call *call, const wasi_place *place)
{
    struct stat status;
    return fstatat(place->folder, place->name, &status, AT_SYMLINK_NOFOLLOW)
               ? errno
               : wasi_give_status(call, 4, &status);
}

int wasi_path_filestat_get(const wasi_call *call)
{
    return act(call, 0, 2, WASI_I32(1) & FOLLOW_LINKS, get_status);
}

static int set_times(const wasi_call *call, const wasi_place *place)
{
    struct timespec times[2];
    int error = wasi_read_times(call, 4, times);
    return error ? error : wasi_status(utimensat(place->folder, place->name, times, AT_SYMLINK_NOFOLLOW));
}

int wasi_path_filestat_set_times(const wasi_call *call)
{
    return act(call, 0, 2, WASI_I32(1) & FOLLOW_LINKS, set_times);
}

static int open_file(const wasi_call *call, const wasi_place *place)
{
    uint32_t how = WASI_I32(4);
    uint64_t rights = WASI_I64(5);
    if (how & OPEN_CREATE && (how & OPEN_DIRECTORY || place->wants_folder))
        return how & OPEN_DIRECTORY ? EINVAL : EISDIR;
    int flags = O_NOFOLLOW | O_CLOEXEC | O_NOCTTY | wasi_host_flags(WASI_I32(7));
    flags |= !(rights & RIGHT_WRITE) || how & OPEN_DIRECTORY ? O_RDONLY
             : rights & RIGHT_READ                           ? O_RDWR
                                                             : O_WRONLY;
    flags |= (how & OPEN_CREATE ? O_CREAT : 0) | (how & OPEN_DIRECTORY ? O_DIRECTORY : 0);
    flags |= (how & OPEN_EXCLUSIVE ? O_EXCL : 0) | (how & OPEN_TRUNCATE ? O_TRUNC : 0);
    int fd = openat(place->folder, place->name, flags, 0666);
    if (fd < 0)
        return errno;
    struct stat status;
    int number = wasi_add(call->system, fd, !fstat(fd, &status) && S_ISDIR(status.st_mode));
    return number < 0 ? errno : wasi_give(call, 8, (uint32_t)number, 4);
}

int wasi_path_open(const wasi_call *call)
{
    bool must_be_new = (WASI_I32(4) & (OPEN_CREATE | OPEN_EXCLUSIVE)) == (OPEN_CREATE | OPEN_EXCLUSIVE);
    return act(call, 0, 2, WASI_I32(1) & FOLLOW_LINKS && !must_be_new, open_file);
}

static int read_link(const wasi_call *call, const wasi_place *place)
{
    char *buffer = (char *)wasi_memory(call, WASI_I32(3), WASI_I32(4));
    ssize_t size = readlinkat(place->folder, place->name, buffer, WASI_I32(4));
    return size < 0 ? errno : wasi_give(call, 5, (uint64_t)size, 4);
}

int wasi_path_readlink(const wasi_call *call)
{
    return act(call, 0, 1, false, read_link);
}

static int make_symbolic_link(const wasi_call *call, const wasi_place *place)
{
    char target[PATH_MAX];
    uint32_t size = WASI_I32(1);
    if (size >= sizeof target)
        return ENAMETOOLONG;
    memcpy(target, wasi_memory(call, WASI_I32(0), size), size);
    target[size] = '\0';
    if (*target == '/')
        return WASI_NOT_CAPABLE;
    if (strlen(target) != size)
        return EINVAL;
    return place->wants_folder ? ENOENT : wasi_status(symlinkat(target, place->folder, place->name));
}

int wasi_path_symlink(const wasi_call *call)
{
    return act(call, 2, 3, false, make_symbolic_link);
}

static int make_hard_link(const wasi_place *from, const wasi_place *to)
{
    return to->wants_folder ? ENOENT : wasi_status(linkat(from->folder, from->name, to->folder, to->name, 0));
}

int wasi_path_link(const wasi_call *call)
{
    return act_on_pair(call, 2, WASI_I32(1) & FOLLOW_LINKS, make_hard_link);
}

static int rename_file(const wasi_place *from, const wasi_place *to)
{
    return wasi_status(renameat(from->folder, from->name, to->folder, to->name));
}

int wasi_path_rename(const wasi_call *call)
{
    return act_on_pair(call, 1, false, rename_file);
}
