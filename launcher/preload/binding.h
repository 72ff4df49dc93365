#ifndef GRAFT_LAUNCHER_BINDING_H
#define GRAFT_LAUNCHER_BINDING_H

/* One of this library's functions, and the symbol that it takes the place of. */
typedef struct interposer {
    const void *function;
    const char *name;
    const char *version; /* NULL for references that name none. */
} interposer;

/* The function that a call would have reached without this library, or NULL. */
void *find_original(const interposer *called, const void *origin);

#endif
