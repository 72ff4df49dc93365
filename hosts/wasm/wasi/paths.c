/* The WASI calls that take paths. Each finds its place (sandbox.h), then acts on one name without following
 * links. Pointers are checked first, since a trap would leave the place's folder open. */
#include "graft.h"
#include "hosts/wasm/wasi/sandbox.h"
#include "hosts/wasm/wasi/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { FOLLOW_LINKS = 1 };
enum { OPEN_CREATE = 1, OPEN_DIRECTORY = 2, OPEN_EXCLUSIVE = 4, OPEN_TRUNCATE = 8 };

typedef int action(const wasi_call *call, const wasi_place *place);
typedef int pair_action(const wasi_place *from, const wasi_place *to);

/* The path's address is argument `index`, and its length the next. */
static wasm_bytes path_argument(const wasi_call *call, int index)
{
    return (wasm_bytes){wasi_memory(call, WASI_I32(index), WASI_I32(index + 1)), WASI_I32(index + 1)};
}

static wasi_lookup wanted_lookup(const wasi_call *call)
{
    return WASI_I32(1) & FOLLOW_LINKS ? WASI_TARGET : WASI_FILE;
}

/* Argument `root` is a descriptor, of which `rights` are needed. */
static int locate(const wasi_call *call, int root, uint32_t rights, wasm_bytes path, wasi_lookup lookup,
                  wasi_place *place)
{
    const wasi_descriptor *descriptor = wasi_find(call->system, WASI_I32(root));
    if (!descriptor || !descriptor->is_root)
        return descriptor ? ENOTDIR : EBADF;
    place->is_read_only = descriptor->is_read_only;
    return descriptor->given_up & rights ? WASI_NOT_CAPABLE
                                         : wasi_find_place(descriptor->fd, path, lookup, place);
}

static int act(const wasi_call *call, int root, uint32_t rights, int path, wasi_lookup lookup, action *run)
{
    wasi_place place;
    int error = locate(call, root, rights, path_argument(call, path), lookup, &place);
    if (error)
        return error;
    error = run(call, &place);
    wasi_leave_place(&place);
    return error;
}

/* The first path is argument `path`; the second's descriptor, which needs `rights`, and path follow its
 * length. */
static int act_on_pair(const wasi_call *call, int path, wasi_lookup lookup, uint32_t rights, pair_action *run)
{
    wasi_place from, to;
    wasm_bytes second = path_argument(call, path + 3);
    int error = locate(call, 0, RIGHT_NONE, path_argument(call, path), lookup, &from);
    if (error)
        return error;
    error = locate(call, path + 2, rights, second, WASI_ENTRY, &to);
    if (!error) {
        error = run(&from, &to);
        wasi_leave_place(&to);
    }
    wasi_leave_place(&from);
    return error;
}

static int read_status(const wasi_place *place, struct stat *status)
{
    if (fstatat(place->folder, place->name, status, AT_SYMLINK_NOFOLLOW))
        return errno;
    return place->wants_folder && !S_ISDIR(status->st_mode) ? ENOTDIR : 0;
}

/* A file's name has lost its final slash, so the kernel cannot insist on a folder. */
static int check_slash(const wasi_place *place)
{
    struct stat status;
    return place->wants_folder ? read_status(place, &status) : 0;
}

/* What a read-only file system answers to making an entry. `mkdir -p` relies on it. */
static int refuse_new_entry(const wasi_place *place)
{
    struct stat status;
    char name[sizeof place->name];
    memcpy(name, place->name, sizeof name);
    name[strcspn(name, "/")] = '\0';
    return fstatat(place->folder, name, &status, AT_SYMLINK_NOFOLLOW) ? EROFS : EEXIST;
}

static int make_folder(const wasi_call *call, const wasi_place *place)
{
    (void)call;
    return place->is_read_only ? refuse_new_entry(place)
                               : wasi_status(mkdirat(place->folder, place->name, 0777));
}

int wasi_path_create_directory(const wasi_call *call)
{
    return act(call, 0, RIGHT_NONE, 1, WASI_ENTRY, make_folder);
}

static int remove_folder(const wasi_call *call, const wasi_place *place)
{
    (void)call;
    return place->is_read_only ? EROFS : wasi_status(unlinkat(place->folder, place->name, AT_REMOVEDIR));
}

int wasi_path_remove_directory(const wasi_call *call)
{
    return act(call, 0, RIGHT_NONE, 1, WASI_ENTRY, remove_folder);
}

static int remove_file(const wasi_call *call, const wasi_place *place)
{
    (void)call;
    return place->is_read_only ? EROFS : wasi_status(unlinkat(place->folder, place->name, 0));
}

int wasi_path_unlink_file(const wasi_call *call)
{
    return act(call, 0, RIGHT_NONE, 1, WASI_ENTRY, remove_file);
}

/* Answers ELOOP at a link that is to be followed, as opening does. */
static int get_status(const wasi_call *call, const wasi_place *place)
{
    struct stat status;
    int error = read_status(place, &status);
    if (!error && S_ISLNK(status.st_mode) && wanted_lookup(call) == WASI_TARGET)
        return ELOOP;
    return error ? error : wasi_give_status(call, 4, &status);
}

/* Most names are no links, so the two commonest calls try before they ask. */
int wasi_path_filestat_get(const wasi_call *call)
{
    wasi_memory(call, WASI_I32(4), WASI_STATUS_SIZE);
    int error = act(call, 0, RIGHT_NONE, 2, WASI_FILE, get_status);
    return error == ELOOP ? act(call, 0, RIGHT_NONE, 2, wanted_lookup(call), get_status) : error;
}

static int set_times(const wasi_call *call, const wasi_place *place)
{
    struct timespec times[2];
    int error = wasi_read_times(call, 4, times);
    if (!error)
        error = place->is_read_only ? EROFS : check_slash(place);
    return error ? error : wasi_status(utimensat(place->folder, place->name, times, AT_SYMLINK_NOFOLLOW));
}

int wasi_path_filestat_set_times(const wasi_call *call)
{
    return act(call, 0, RIGHT_NONE, 2, wanted_lookup(call), set_times);
}

static int open_flags(const wasi_call *call)
{
    uint32_t how = WASI_I32(4);
    uint64_t rights = WASI_I64(5);
    int flags = O_NOFOLLOW | O_CLOEXEC | O_NOCTTY | wasi_host_flags(WASI_I32(7));
    flags |= !(rights & RIGHT_WRITE) ? O_RDONLY : rights & RIGHT_READ ? O_RDWR : O_WRONLY;
    flags |= (how & OPEN_CREATE ? O_CREAT : 0) | (how & OPEN_DIRECTORY ? O_DIRECTORY : 0);
    return flags | (how & OPEN_EXCLUSIVE ? O_EXCL : 0) | (how & OPEN_TRUNCATE ? O_TRUNC : 0);
}

/* Opening in a read-only folder may only read what exists. */
static int refuse_to_change(const wasi_place *place, int flags)
{
    struct stat status;
    int error = read_status(place, &status);
    if (error)
        return error == ENOENT && flags & O_CREAT ? EROFS : error;
    if (flags & O_CREAT && flags & O_EXCL)
        return EEXIST;
    if (S_ISLNK(status.st_mode) || S_ISDIR(status.st_mode))
        return S_ISLNK(status.st_mode) ? ELOOP : EISDIR;
    return flags & (O_ACCMODE | O_TRUNC) ? EROFS : 0;
}

static int open_file(const wasi_call *call, const wasi_place *place)
{
    int flags = open_flags(call);
    if (flags & O_CREAT && (flags & O_DIRECTORY || place->wants_folder))
        return flags & O_DIRECTORY ? EINVAL : EISDIR;
    if (place->is_read_only && flags & (O_ACCMODE | O_CREAT | O_TRUNC)) {
        int error = refuse_to_change(place, flags);
        if (error)
            return error;
        flags &= ~O_CREAT;
    }
    int fd = openat(place->folder, place->name, flags | (place->wants_folder ? O_DIRECTORY : 0), 0666);
    if (fd < 0)
        return errno;
    struct stat status;
    if (fstat(fd, &status) || status.st_mode == (S_IFREG | GRAFT_CACHE_FILE_MODE)) {
        /* A module must neither plant code in the cache nor learn its key, and permissions do not stop root.
         */
        close(fd);
        return EACCES;
    }
    uint32_t withheld = wasi_find(call->system, WASI_I32(0))->withheld;
    int number = wasi_add(call->system, (wasi_descriptor){.fd = fd,
                                                          .is_root = S_ISDIR(status.st_mode),
                                                          .is_read_only = place->is_read_only,
                                                          .given_up = withheld,
                                                          .withheld = withheld});
    return number < 0 ? errno : wasi_give(call, 8, (uint32_t)number, 4);
}

int wasi_path_open(const wasi_call *call)
{
    uint32_t how = WASI_I32(4);
    uint32_t rights =
        (how & OPEN_CREATE ? RIGHT_CREATE_FILE : 0) | (how & OPEN_TRUNCATE ? RIGHT_PATH_SET_SIZE : 0);
    wasi_memory(call, WASI_I32(8), 4);
    wasm_bytes path = path_argument(call, 2);
    /* Creating refuses a final slash without looking at what is there. */
    bool is_refused = how & OPEN_CREATE && path.size && path.bytes[path.size - 1] == '/';
    int error = act(call, 0, rights, 2, is_refused ? WASI_ENTRY : WASI_FILE, open_file);
    /* With O_DIRECTORY, a link gives ENOTDIR. */
    bool may_be_link = error == ELOOP || error == ENOTDIR;
    return may_be_link && wanted_lookup(call) == WASI_TARGET ? act(call, 0, rights, 2, WASI_TARGET, open_file)
                                                             : error;
}

static int read_link(const wasi_call *call, const wasi_place *place)
{
    int error = check_slash(place);
    if (error)
        return error;
    char *buffer = (char *)wasi_memory(call, WASI_I32(3), WASI_I32(4));
    ssize_t size = readlinkat(place->folder, place->name, buffer, WASI_I32(4));
    return size < 0 ? errno : wasi_give(call, 5, (uint64_t)size, 4);
}

int wasi_path_readlink(const wasi_call *call)
{
    path_argument(call, 3);
    wasi_memory(call, WASI_I32(5), 4);
    return act(call, 0, RIGHT_NONE, 1, WASI_FILE, read_link);
}

static int make_symbolic_link(const wasi_call *call, const wasi_place *place)
{
    char target[PATH_MAX];
    wasm_bytes text = path_argument(call, 0);
    if (text.size >= sizeof target)
        return ENAMETOOLONG;
    memcpy(target, text.bytes, text.size);
    target[text.size] = '\0';
    if (*target == '/')
        return WASI_NOT_CAPABLE;
    if (place->is_read_only)
        return refuse_new_entry(place);
    return strlen(target) != text.size ? EINVAL : wasi_status(symlinkat(target, place->folder, place->name));
}

int wasi_path_symlink(const wasi_call *call)
{
    path_argument(call, 0);
    return act(call, 2, RIGHT_SYMLINK, 3, WASI_ENTRY, make_symbolic_link);
}

static int make_hard_link(const wasi_place *from, const wasi_place *to)
{
    /* A second name in a writable folder would make the file writable. */
    int error = to->is_read_only ? refuse_new_entry(to) : from->is_read_only ? EXDEV : check_slash(from);
    return error ? error : wasi_status(linkat(from->folder, from->name, to->folder, to->name, 0));
}

int wasi_path_link(const wasi_call *call)
{
    return act_on_pair(call, 2, wanted_lookup(call), RIGHT_LINK_TARGET, make_hard_link);
}

static int rename_file(const wasi_place *from, const wasi_place *to)
{
    return from->is_read_only || to->is_read_only
               ? EROFS
               : wasi_status(renameat(from->folder, from->name, to->folder, to->name));
}

int wasi_path_rename(const wasi_call *call)
{
    return act_on_pair(call, 1, WASI_ENTRY, RIGHT_RENAME_TARGET, rename_file);
}
