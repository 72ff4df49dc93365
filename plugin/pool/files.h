/* The files in memory that hold pools. They are made before the fork, since only then can the master keep
 * them for workers to come, and before anyone knows which users those will run as. */
#ifndef PLUGIN_POOL_FILES_H
#define PLUGIN_POOL_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { MOST_POOLS = 32 };

typedef struct pool_file {
    int descriptor; /* -1 if there is none */
    dev_t device;
    ino_t inode;
} pool_file;

typedef struct pool_files {
    uint64_t *owners; /* shared: a user and a kind for each file, or 0 while it is free */
    uint32_t count;
    pool_file items[MOST_POOLS];
} pool_files;

/* Makes as many as it can. They take no memory until they are written. */
void pool_files_make(pool_files *files, size_t size);
/* Returns the file of this process's user and of the kind, and closes all the others. */
pool_file pool_files_take(pool_files *files, uint64_t kind);
void pool_files_close(pool_files *files);

/* A program may close any descriptor, and its number may then come to mean another file. */
bool pool_file_is_open(const pool_file *file);
void pool_file_close(pool_file *file);
/* Sets this process's lock to F_RDLCK, F_WRLCK or F_UNLCK, without waiting. It ends with the process. */
bool pool_file_lock(const pool_file *file, short type);

#endif
