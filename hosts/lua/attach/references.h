/* Finds the uses of a function that no import table leads to: those in the file that defines it. */
#ifndef GRAFT_LUA_ATTACH_REFERENCES_H
#define GRAFT_LUA_ATTACH_REFERENCES_H

#include "graft.h"
#include <stdbool.h>

typedef struct references {
    graft_address function, owner; /* The owner is a short function, or NULL. */
    int in_owner, elsewhere;
    const void *definition; /* For the search itself. */
} references;

/* Counts the branches to each function, and the places that make or hold its address. They must all be in one
 * file. Returns whether that is the program, rather than a shared library. */
bool count_references(references *list, size_t count);

#endif
