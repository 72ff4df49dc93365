/* Prints what each call on paths does with each kind of path, and what descriptors allow. Built natively and
 * for WASI, it must print the same. It works in the current folder, which starts empty. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TRY(call) printf("%s: %s\n", #call, outcome(call))

static const char *outcome(long result)
{
    static const struct {
        int number;
        const char *name;
    } errors[] = {{EBADF, "EBADF"},         {EBUSY, "EBUSY"}, {EEXIST, "EEXIST"}, {EINVAL, "EINVAL"},
                  {EISDIR, "EISDIR"},       {ELOOP, "ELOOP"}, {ENOENT, "ENOENT"}, {ENOTDIR, "ENOTDIR"},
                  {ENOTEMPTY, "ENOTEMPTY"}, {EPERM, "EPERM"}};
    for (size_t i = 0; i < COUNT(errors) && result < 0; i++)
        if (errors[i].number == errno)
            return errors[i].name;
    return result < 0 ? strerror(errno) : "ok";
}

static int kind(mode_t mode)
{
    return S_ISDIR(mode) ? 'd' : S_ISLNK(mode) ? 'l' : 'f';
}

/* Empties a folder. Returns a sum over all that it held, which tells what a call changed. */
static unsigned clear(int parent, const char *name)
{
    unsigned sum = 0;
    DIR *folder = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat status;
        if (*entry->d_name == '.' || fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        unsigned hash = (unsigned)kind(status.st_mode) + (status.st_mtime == 7) * 1000;
        hash += S_ISDIR(status.st_mode) ? 7 * clear(dirfd(folder), entry->d_name) : (unsigned)status.st_size;
        for (const char *letter = entry->d_name; *letter; letter++)
            hash = hash * 31 + (unsigned)*letter;
        sum += hash;
        unlinkat(dirfd(folder), entry->d_name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
    }
    if (folder)
        closedir(folder);
    return sum;
}

static void plant(void)
{
    static const char *const links[][2] = {{"folder", "to-folder"},    {"folder/", "to-slash"},
                                           {"file", "to-file"},        {"none", "dangling"},
                                           {"file/", "to-file-slash"}, {"circle", "circle"},
                                           {"to-folder", "twice"},     {"../../file", "folder/inner/up"}};
    mkdir("folder", 0777);
    mkdir("folder/inner", 0777);
    mkdir("empty", 0777);
    int fd = open("file", O_WRONLY | O_CREAT, 0666);
    if (write(fd, "text", 4) != 4 || close(fd))
        puts("cannot write");
    for (size_t i = 0; i < COUNT(links); i++)
        if (symlink(links[i][0], links[i][1]))
            puts("cannot link");
}

static int show(int result, const struct stat *status)
{
    if (!result)
        printf("%c ", kind(status->st_mode));
    return result;
}

static int try_open(const char *path, int flags)
{
    struct stat status;
    int fd = open(path, flags, 0666);
    return fd < 0 ? fd : show(fstat(fd, &status), &status) | close(fd);
}

/* Returns 1 past the last call. */
static long try_call(size_t number, const char *path)
{
    static const int ways[] = {O_RDONLY,
                               O_RDWR,
                               O_RDONLY | O_NOFOLLOW,
                               O_RDONLY | O_DIRECTORY,
                               O_RDWR | O_DIRECTORY,
                               O_RDONLY | O_DIRECTORY | O_NOFOLLOW,
                               O_RDONLY | O_CREAT,
                               O_WRONLY | O_CREAT | O_TRUNC,
                               O_WRONLY | O_CREAT | O_EXCL};
    static const struct timespec times[] = {{7, 0}, {7, 0}};
    struct stat status;
    char target[32];
    switch (number) {
    case 0: return show(stat(path, &status), &status);
    case 1: return show(lstat(path, &status), &status);
    case 2: return mkdir(path, 0777);
    case 3: return rmdir(path);
    case 4: return unlink(path);
    case 5: return readlink(path, target, sizeof target) < 0 ? -1 : 0;
    case 6: return symlink("file", path);
    case 7: return link("file", path);
    case 8: return link(path, "other");
    case 9: return linkat(AT_FDCWD, path, AT_FDCWD, "other", AT_SYMLINK_FOLLOW);
    case 10: return rename("file", path);
    case 11: return rename("empty", path);
    case 12: return rename(path, "other");
    case 13: return utimensat(AT_FDCWD, path, times, 0);
    case 14: return utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
    default: return number - 15 < COUNT(ways) ? try_open(path, ways[number - 15]) : 1;
    }
}

static void try_path(const char *path)
{
    for (size_t number = 0;; number++) {
        plant();
        printf("%s, call %zu: ", path, number);
        long result = try_call(number, path);
        fputs(result == 1 ? "the end" : outcome(result), stdout);
        printf(", leaving %u\n", clear(AT_FDCWD, "."));
        if (result == 1)
            return;
    }
}

static void try_descriptors(void)
{
    static const int ways[] = {O_RDONLY, O_WRONLY, O_RDWR, O_WRONLY | O_APPEND};
    static struct iovec pieces[1000];
    char byte = 'x';
    for (size_t i = 0; i < COUNT(pieces); i++)
        pieces[i] = (struct iovec){&byte, 1};
    plant();
    for (size_t i = 0; i < COUNT(ways); i++) {
        int fd = open("file", ways[i]);
        printf("flags kept: %d\n", (fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND)) == ways[i]);
        TRY(read(fd, &byte, 1));
        TRY(pread(fd, &byte, 1, 0));
        TRY(ftruncate(fd, 2));
        TRY(lseek(fd, -1, SEEK_SET));
        TRY(openat(fd, "name", O_RDONLY));
        printf("wrote %ld\n", (long)writev(fd, pieces, COUNT(pieces)));
        printf("at %ld\n", (long)lseek(fd, 0, SEEK_CUR));
        close(fd);
    }
    int folder = open("folder", O_RDONLY);
    printf("flags kept: %d\n", (fcntl(folder, F_GETFL) & O_ACCMODE) == O_RDONLY);
    TRY(read(folder, &byte, 1));
    TRY(write(folder, &byte, 1));
    TRY(fsync(folder));
    TRY(openat(folder, "inner/../new", O_WRONLY | O_CREAT, 0666));
    clear(AT_FDCWD, ".");
}

int main(void)
{
    static const char *const names[] = {
        "file",           "folder",        "empty",         "none",         "to-file",
        "to-folder",      "to-slash",      "to-file-slash", "dangling",     "circle",
        "twice/inner/up", "folder//inner", "none/new",      "file/../file", "twice/inner/../../to-file"};
    static const char *const endings[] = {"", "/", "/.", "/..", "/new"};
    char path[64];
    for (size_t i = 0; i < COUNT(names) * COUNT(endings); i++) {
        snprintf(path, sizeof path, "%s%s", names[i / COUNT(endings)], endings[i % COUNT(endings)]);
        try_path(path);
    }
    try_descriptors();
    return 0;
}
