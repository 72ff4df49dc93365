/* Preloaded, writes how many megabytes of malloc's are in use when the process ends to $HEAP_AT_EXIT. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

static __attribute__((destructor)) void report(void)
{
    const char *path = getenv("HEAP_AT_EXIT");
    FILE *file = path ? fopen(path, "w") : NULL;
    if (!file)
        return;
    fprintf(file, "%zu\n", mallinfo2().uordblks >> 20);
    fclose(file);
}
