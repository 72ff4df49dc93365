/* Examines and opens a file that lies ten folders deep in /work. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int main(void)
{
    char path[128] = "/work";
    size_t length = sizeof "/work" - 1;
    for (int depth = 0; depth < 10; depth++) {
        length += (size_t)snprintf(path + length, sizeof path - length, "/level%d", depth);
        mkdir(path, 0777);
    }
    snprintf(path + length, sizeof path - length, "/file");
    close(open(path, O_WRONLY | O_CREAT, 0666));
    int succeeded = 0;
    for (int i = 0; i < 100000; i++) {
        struct stat status;
        succeeded += !stat(path, &status) + !close(open(path, O_RDONLY));
    }
    printf("%d\n", succeeded);
    return 0;
}
