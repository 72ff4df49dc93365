/* Finding threads, chunks and dead functions among the collector's objects, within a budget for all such
 * scans. */
#ifndef GRAFT_LUA_ATTACH_CENSUS_H
#define GRAFT_LUA_ATTACH_CENSUS_H

#include "hosts/lua/attach/attachment.h"

bool may_scan(const attachment *self);
void charge_scan(attachment *self, size_t visits);
/* Counts the new threads, and has new chunks watched. False when memory is short. */
bool take_census(attachment *self);
/* Steps through the threads as of the last census; start with *position at 0. */
lua_State *next_thread(const attachment *self, size_t *position);
/* And through the others; start with *position at the newest object. */
lua_State *next_uncounted_thread(const attachment *self, vm_object **position);
/* Does not read the thread. */
bool is_counted_thread(const attachment *self, const lua_State *thread);
void find_reachable_functions(attachment *self);

/* What such an object refers to may have been freed. */
static inline bool awaits_sweep(const vm_global *global, const vm_object *object)
{
    return object->marks & (global->current_white ^ MARK_WHITE) & MARK_WHITE;
}

#endif
