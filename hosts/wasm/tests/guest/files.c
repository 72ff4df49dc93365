/* Checks WASI from the inside, through the C library. Run by wasi.sh, with a folder granted as /box that
 * holds links which lead out of it. The argument is the host's path of a file beside that folder. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static int failures;

static void check(int holds, const char *what, int line)
{
    if (!holds)
        printf("line %d: %s (errno %d)\n", line, what, errno);
    failures += !holds;
}
#define CHECK(condition) check(condition, #condition, __LINE__)
#define FAILS(call, error) CHECK((call) < 0 && errno == (error))

#ifndef ENOTCAPABLE
#define ENOTCAPABLE EPERM
#endif

static void check_contents(int box)
{
    char text[16] = {0};
    struct stat status;
    int fd = openat(box, "file", O_RDWR | O_CREAT | O_EXCL, 0666);
    CHECK(write(fd, "hello world", 11) == 11);
    CHECK(pwrite(fd, "W", 1, 6) == 1);
    CHECK(lseek(fd, 0, SEEK_CUR) == 11 && lseek(fd, -5, SEEK_END) == 6);
    CHECK(read(fd, text, sizeof text) == 5 && !strcmp(text, "World"));
    CHECK(!ftruncate(fd, 5) && pread(fd, text, sizeof text, 1) == 4 && !strcmp(text, "ellod"));
    CHECK(!fcntl(fd, F_SETFL, O_APPEND) && fcntl(fd, F_GETFL) & O_APPEND);
    CHECK(lseek(fd, 0, SEEK_SET) == 0 && write(fd, "!", 1) == 1 && !fsync(fd) && !fdatasync(fd));
    CHECK(!futimens(fd, (struct timespec[]){{100, 0}, {200, 0}}));
    CHECK(!fstat(fd, &status) && status.st_size == 6 && S_ISREG(status.st_mode) && status.st_mtime == 200);
    CHECK(poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1000) == 1);
    CHECK(!isatty(fd) && !close(fd));
    FAILS(close(fd), EBADF);
    FAILS(openat(box, "file", O_WRONLY | O_CREAT | O_EXCL, 0666), EEXIST);
    FAILS(openat(box, "missing", O_RDONLY), ENOENT);
    FAILS(openat(box, "file/", O_RDONLY), ENOTDIR);
    FAILS(write(openat(box, "file", O_RDONLY), "x", 1), EBADF);
}

static void check_names(int box)
{
    char target[16] = {0};
    struct stat status;
    CHECK(!mkdirat(box, "a", 0777) && !mkdirat(box, "a/b c é/", 0777));
    CHECK(!symlinkat("../../file", box, "a/b c é/link") && !symlinkat("a/b c é", box, "down"));
    CHECK(readlinkat(box, "down/link", target, sizeof target) == 10 && !strcmp(target, "../../file"));
    CHECK(!fstatat(box, "down/link", &status, 0) && status.st_size == 6);
    CHECK(!fstatat(box, "down/link", &status, AT_SYMLINK_NOFOLLOW) && S_ISLNK(status.st_mode));
    CHECK(!fstatat(box, "down/../.././/file", &status, 0) && !fstatat(box, "a/..", &status, 0));
    FAILS(openat(box, "down/link", O_RDONLY | O_NOFOLLOW), ELOOP);
    CHECK(!linkat(box, "file", box, "a/twin", 0) && !renameat(box, "a/twin", box, "down/twin"));
    CHECK(!utimensat(box, "down/twin", (struct timespec[]){{1, 0}, {300, 0}}, 0));
    CHECK(!fstatat(box, "file", &status, 0) && status.st_nlink == 2 && status.st_mtime == 300);
    FAILS(unlinkat(box, "a", AT_REMOVEDIR), ENOTEMPTY);
    CHECK(!symlinkat("circle", box, "circle"));
    FAILS(openat(box, "circle", O_RDONLY), ELOOP);
}

/* There are more names than one fd_readdir returns, and each is removed as soon as it is seen. */
static void check_listing(int box)
{
    enum { COUNT = 400 };
    char name[64];
    int seen = 0;
    CHECK(!mkdirat(box, "many", 0777));
    for (int i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "many/a-rather-long-name-%d", i);
        CHECK(!close(openat(box, name, O_WRONLY | O_CREAT, 0666)));
    }
    DIR *folder = opendir("/box/many");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        seen += entry->d_type == DT_REG && !unlinkat(dirfd(folder), entry->d_name, 0);
    CHECK(seen == COUNT && !closedir(folder) && !unlinkat(box, "many", AT_REMOVEDIR));
}

static void check_confinement(int box, const char *outside)
{
    const char *const paths[] = {
        "../secret", "a/../../secret", "up/secret", "relative", "absolute", "down/../../../secret",
        "..",        "../box/file",    "up/",       "dangling"};
    struct stat status;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        FAILS(openat(box, paths[i], O_RDONLY), ENOTCAPABLE);
        FAILS(openat(box, paths[i], O_WRONLY | O_CREAT | O_TRUNC, 0666),
              strcmp(paths[i], "up/") ? ENOTCAPABLE : EISDIR);
        FAILS(fstatat(box, paths[i], &status, 0), ENOTCAPABLE);
        FAILS(utimensat(box, paths[i], (struct timespec[]){{1, 0}, {1, 0}}, 0), ENOTCAPABLE);
        FAILS(linkat(box, paths[i], box, "stolen", AT_SYMLINK_FOLLOW), ENOTCAPABLE);
    }
    CHECK(open(outside, O_RDONLY) < 0);
    FAILS(unlinkat(box, "up/secret", 0), ENOTCAPABLE);
    FAILS(mkdirat(box, "up/made", 0777), ENOTCAPABLE);
    FAILS(renameat(box, "file", box, "../moved"), ENOTCAPABLE);
    FAILS(renameat(box, "up/secret", box, "stolen"), ENOTCAPABLE);
    FAILS(symlinkat(outside, box, "new"), ENOTCAPABLE);
    FAILS(openat(openat(box, "a", O_RDONLY | O_DIRECTORY), "../../secret", O_RDONLY), ENOTCAPABLE);
}

static void check_process(void)
{
    struct timespec before, after;
    unsigned char random[32] = {0}, zeros[32] = {0};
    char line[16];
    CHECK(!clock_gettime(CLOCK_MONOTONIC, &before) && !usleep(20000) &&
          !clock_gettime(CLOCK_MONOTONIC, &after));
    CHECK((after.tv_sec - before.tv_sec) * 1000000000LL + after.tv_nsec - before.tv_nsec >= 20000000);
    CHECK(time(NULL) > 1000000000);
    CHECK(!getentropy(random, sizeof random) && memcmp(random, zeros, sizeof random) != 0);
    CHECK(getenv("GIVEN") && !strcmp(getenv("GIVEN"), "a=b c") && getenv("PASSED") && !getenv("HIDDEN"));
    CHECK(fgets(line, sizeof line, stdin) && !strcmp(line, "input\n"));
}

int main(int count, char **words)
{
    int box = open("/box", O_RDONLY | O_DIRECTORY);
    if (count != 2 || box < 0)
        return 2;
    check_contents(box);
    check_names(box);
    check_listing(box);
    check_confinement(box, words[1]);
    check_process();
    printf("%d failures\n", failures);
    return 42;
}
