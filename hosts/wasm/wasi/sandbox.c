/* Resolves a module's paths so that neither "..", an absolute path nor a symbolic link leads out of the
 * folder where they begin.
 *
 * The walk takes one name at a time, and never asks the kernel to follow a link or to go up: ".." returns to
 * a folder that it still holds open. That costs two system calls a name, so openat2 gets the first try at all
 * the folders of a path. It cannot replace the walk: it does not resolve a last name for the calls that take
 * none of its flags, it may fail with EAGAIN, and Linux before 5.6 and qemu lack it. */
#include "hosts/wasm/wasi/sandbox.h"

#include "hosts/wasm/wasi/system.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_LINKS = 40, FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC };

typedef struct {
    int folders[PATH_MAX / 2 + 1]; /* the first is the root, which is not ours to close */
    size_t depth;
    unsigned links;
    bool has_leapt; /* folders[1] is not a child of the root */
    char *rest;     /* of the path; it ends where `buffer` does, so that a link's text can go before it */
    char buffer[2 * PATH_MAX];
} walk;

/* The walk has to go up from where it leapt to. */
enum { WALK_AGAIN = -2 };

static int prepend(walk *w, const void *text, size_t size)
{
    if (!size)
        return ENOENT;
    if (size >= PATH_MAX || size > (size_t)(w->rest - w->buffer))
        return ENAMETOOLONG;
    if (memchr(text, '\0', size))
        return EINVAL;
    w->rest = memcpy(w->rest - size, text, size);
    return *w->rest == '/' ? WASI_NOT_CAPABLE : 0;
}

/* Replaces `name` by its target if it is a link, and otherwise returns `error_if_not`. */
static int expand_link(walk *w, const char *name, int error_if_not, bool *was_link)
{
    char target[PATH_MAX];
    ssize_t size = readlinkat(w->folders[w->depth], name, target, sizeof target);
    *was_link = size >= 0;
    if (size < 0)
        return error_if_not;
    return ++w->links > MAX_LINKS ? ELOOP : prepend(w, target, (size_t)size);
}

static int descend(walk *w, const char *name)
{
    bool was_link;
    if (w->depth + 1 == sizeof w->folders / sizeof *w->folders)
        return ENAMETOOLONG;
    int folder = openat(w->folders[w->depth], name, FOLDER_FLAGS | O_NOFOLLOW);
    if (folder < 0)
        return expand_link(w, name, errno, &was_link);
    w->folders[++w->depth] = folder;
    return 0;
}

/* Goes to the folder of the last name in one call. Unless that is missing, a failure is left to the walk. */
static int leap(walk *w)
{
    char *slash = w->buffer + sizeof w->buffer - 2;
    while (*slash == '/')
        slash--;
    slash = memrchr(w->rest, '/', (size_t)(slash - w->rest));
    if (!slash)
        return 0;
    struct open_how how = {.flags = FOLDER_FLAGS, .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    *slash = '\0';
    int folder = (int)syscall(SYS_openat2, w->folders[0], w->rest, &how, sizeof how);
    *slash = '/';
    if (folder < 0)
        return errno == ENOENT ? ENOENT : 0;
    w->folders[++w->depth] = folder;
    w->rest = slash;
    w->has_leapt = true;
    return 0;
}

static int find_last_name(walk *w, wasi_lookup lookup, wasi_place *place)
{
    for (;;) {
        w->rest += strspn(w->rest, "/");
        size_t length = strcspn(w->rest, "/");
        if (length > NAME_MAX)
            return ENAMETOOLONG;
        memcpy(place->name, w->rest, length);
        place->name[length] = '\0';
        w->rest += length;
        place->wants_folder = *w->rest == '/';
        bool goes_on = w->rest[strspn(w->rest, "/")] != '\0', goes_up = !strcmp(place->name, "..");
        int error = 0;
        if (goes_up && w->depth == w->has_leapt)
            return w->has_leapt ? WALK_AGAIN : WASI_NOT_CAPABLE;
        if (!goes_on && lookup == WASI_ENTRY) {
            memcpy(place->name + length, place->wants_folder ? "/" : "\0", 2);
        } else if (goes_up) {
            close(w->folders[w->depth--]);
            place->name[1] = '\0';
        } else if (!goes_on) {
            error =
                lookup == WASI_TARGET || place->wants_folder ? expand_link(w, place->name, 0, &goes_on) : 0;
            lookup = WASI_TARGET;
        } else if (strcmp(place->name, ".") != 0) {
            error = descend(w, place->name);
        }
        if (error || !goes_on)
            return error;
    }
}

static int try_walk(int root, wasm_bytes path, wasi_lookup lookup, bool may_leap, wasi_place *place)
{
    walk w;
    w.folders[0] = root;
    w.depth = w.links = w.has_leapt = 0;
    w.rest = w.buffer + sizeof w.buffer - 1;
    *w.rest = '\0';
    int error = prepend(&w, path.bytes, path.size);
    if (!error && may_leap)
        error = leap(&w);
    if (!error)
        error = find_last_name(&w, lookup, place);
    if (!error) {
        place->folder = w.folders[w.depth];
        place->owns_folder = w.depth;
        w.depth -= place->owns_folder;
    }
    while (w.depth)
        close(w.folders[w.depth--]);
    return error;
}

int wasi_find_place(int root, wasm_bytes path, wasi_lookup lookup, wasi_place *place)
{
    int error = try_walk(root, path, lookup, true, place);
    return error == WALK_AGAIN ? try_walk(root, path, lookup, false, place) : error;
}

void wasi_leave_place(const wasi_place *place)
{
    if (place->owns_folder)
        close(place->folder);
}
