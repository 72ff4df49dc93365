/* Tries to change /fixed, which is read-only and holds "file", a "link" to it and "inner". /free is writable.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FAILS(call, error) ((call) < 0 && errno == (error) ? 0 : printf("%s: errno %d\n", #call, errno))

int main(int count, char **words)
{
    static const struct timespec times[] = {{1, 0}, {1, 0}};
    char text[8] = {0};
    int file = open("/fixed/link", O_RDONLY | O_CREAT, 0666), inner = open("/fixed/inner", O_RDONLY);
    FAILS(open("/fixed/file", O_WRONLY), EROFS);
    FAILS(open("/fixed/link", O_RDWR), EROFS);
    FAILS(open("/fixed/file", O_RDONLY | O_TRUNC), EROFS);
    FAILS(open("/fixed/new", O_RDONLY | O_CREAT, 0666), EROFS);
    FAILS(openat(inner, "new", O_WRONLY | O_CREAT, 0666), EROFS);
    FAILS(mkdir("/fixed/new", 0777), EROFS);
    FAILS(mkdir("/fixed/inner/", 0777), EEXIST);
    FAILS(rmdir("/fixed/inner"), EROFS);
    FAILS(unlink("/fixed/file"), EROFS);
    FAILS(symlink("file", "/fixed/new"), EROFS);
    FAILS(link("/fixed/file", "/fixed/new"), EROFS);
    FAILS(link("/fixed/file", "/free/new"), EXDEV);
    FAILS(rename("/fixed/file", "/free/new"), EROFS);
    FAILS(mkdir("/free/made", 0777) ? 0 : rename("/free/made", "/fixed/new"), EROFS);
    FAILS(utimensat(inner, ".", times, 0), EROFS);
    FAILS(futimens(file, times), EROFS);
    FAILS(ftruncate(file, 0), EINVAL);
    printf("%s read %s with %s\n", words[0], read(file, text, 4) == 4 ? text : "nothing", getenv("SETTING"));
    return count - 1;
}
