/* The wrappers around a state's allocator. */
#ifndef GRAFT_LUA_ATTACH_ALLOCATOR_H
#define GRAFT_LUA_ATTACH_ALLOCATOR_H

#include "hosts/lua/attach/attachment.h"

void *allocate_cached(void *data, void *block, size_t old_size, size_t new_size);
void wrap_allocator(attachment *self);
/* Wraps one that the program has put in the wrapper's place. */
void follow_allocator(attachment *self);
void unwrap_allocator(attachment *self);

#endif
