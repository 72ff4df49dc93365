/* Resolves a module's paths one name at a time, so that neither "..", an absolute path nor a symbolic link
 * leads out of the folder where the walk began. The kernel is never asked to follow a link or to go up:
 * ".." returns to a folder that the walk still holds open. openat2 could do this, but is not everywhere. */
#include "hosts/wasm/wasi/system.h"

#include <fcntl.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

typedef struct {
    int folders[PATH_MAX / 2 + 1]; /* the first is the root, which is not ours to close */
    size_t depth;
    unsigned links;
    char *rest; /* what is left of the path; it ends where `buffer` does, so that a link's text can go before
                   it */
    char buffer[2 * PATH_MAX];
} walk;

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
    int folder = openat(w->folders[w->depth], name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return expand_link(w, name, errno, &was_link);
    w->folders[++w->depth] = folder;
    return 0;
}

static int find_last_name(walk *w, bool follow, wasi_place *place)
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
        bool goes_on = w->rest[strspn(w->rest, "/")] != '\0';
        int error = 0;
        if (!strcmp(place->name, "..")) {
            if (!w->depth)
                return WASI_NOT_CAPABLE;
            close(w->folders[w->depth--]);
            place->name[1] = '\0';
        } else if (!goes_on) {
            error = follow ? expand_link(w, place->name, 0, &goes_on) : 0;
        } else if (strcmp(place->name, ".") != 0) {
            error = descend(w, place->name);
        }
        if (error || !goes_on)
            return error;
    }
}

int wasi_walk(int root, wasm_bytes path, bool follow, wasi_place *place)
{
    walk w;
    w.folders[0] = root;
    w.depth = w.links = 0;
    w.rest = w.buffer + sizeof w.buffer - 1;
    *w.rest = '\0';
    int error = prepend(&w, path.bytes, path.size);
    if (!error)
        error = find_last_name(&w, follow, place);
    struct stat status;
    if (!error && place->wants_folder &&
        !fstatat(w.folders[w.depth], place->name, &status, AT_SYMLINK_NOFOLLOW) && !S_ISDIR(status.st_mode))
        error = ENOTDIR;
    if (!error) {
        place->folder = w.depth ? w.folders[w.depth--] : fcntl(root, F_DUPFD_CLOEXEC, 0);
        error = wasi_status(place->folder);
    }
    while (w.depth)
        close(w.folders[w.depth--]);
    return error;
}
