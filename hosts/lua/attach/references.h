/* Finds the uses of a function that no import table leads to: those in the file that defines it. */
#ifndef GRAFT_LUA_ATTACH_REFERENCES_H
#define GRAFT_LUA_ATTACH_REFERENCES_H

#include "graft.h"
#include <stdbool.h>

typedef struct references {
    int in_owner, elsewhere;
    bool is_in_program; /* Rather than in a shared library. */
} references;

/* Counts the branches to the function and the copies of its address. `owner` is a short function, or NULL. */
references count_references(graft_address function, graft_address owner);

#endif
