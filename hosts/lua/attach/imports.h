/* Points other objects' imports of a function at one of ours, by rewriting their global offset tables. */
#ifndef GRAFT_LUA_IMPORTS_H
#define GRAFT_LUA_IMPORTS_H

#include "graft.h"

typedef struct redirection {
    const char *name;
    graft_address original, replacement;
} redirection;

/* The list ends with a NULL name, and is the same at every call. Looks only at the objects that were loaded
 * since the last call.  */
void redirect_imports(const redirection *list);

#endif
