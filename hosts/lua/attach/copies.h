/* The copies of a library function that a program took before Graft overrode it. */
#ifndef GRAFT_LUA_ATTACH_COPIES_H
#define GRAFT_LUA_ATTACH_COPIES_H

#include "hosts/lua/attach/attachment.h"

typedef struct replacement {
    lua_CFunction original, override;
} replacement;

/* Replaces each original in the state's tables, variables and stacks. The list ends with a NULL original. */
void replace_copies(attachment *self, const replacement *list);

#endif
