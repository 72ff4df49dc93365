/* Keeps track of stubs' CallInfos while they are off their threads' lists, and frees those whose stub an
 * error or a yield has jumped past. */
#include "hosts/lua/attach/lending.h"
#include "hosts/lua/attach/bridge.h"
#include "hosts/lua/attach/census.h"
#include "hosts/lua/runtime/heap.h"
#include <stdlib.h>

static void release_stub(attachment *self, vm_call *stub)
{
    if (STUB_CALLS == 2)
        release_block(self->base.global, stub->previous, sizeof *stub);
    release_block(self->base.global, stub, sizeof *stub);
}

/* With C fibers, entries end in any order, and the stub may have moved down. */
void take_back(attachment *self, const vm_call *stub, size_t index)
{
    index = index < self->lent_count ? index : self->lent_count - 1;
    while (self->lent[index].call != stub)
        index--;
    self->lent[index].call = NULL;
    while (self->lent_count > 0 && !self->lent[self->lent_count - 1].call)
        self->lent_count--;
}

/* Needs a fresh census. */
static bool was_skipped(const attachment *self, const lent_call *lent, const lua_State *running)
{
    const lua_State *thread = lent->thread;
    if (thread == running)
        return lent->nesting >= nesting_of(running, frame_below(running->call));
    return !is_counted_thread(self, thread) || thread->status != LUA_OK ||
           thread->call == &thread->base_call || lent->nesting >> 32 > c_depth(thread);
}

/* Leaves the list at most half full, if memory allows. */
static void reclaim_lent_calls(attachment *self, const lua_State *L)
{
    enum { LEAST_CAPACITY = 16 };
    bool knows_threads = self->lent_count > 0 && take_census(self);
    size_t kept = 0;
    for (size_t index = 0; index < self->lent_count; index++) {
        const lent_call *lent = &self->lent[index];
        if (lent->call && knows_threads && was_skipped(self, lent, L))
            release_stub(self, lent->call);
        else if (lent->call)
            self->lent[kept++] = *lent;
    }
    self->lent_count = kept;
    lent_call *resized = realloc(self->lent, (2 * kept + LEAST_CAPACITY) * sizeof *resized);
    if (resized) {
        self->lent = resized;
        self->lent_capacity = 2 * kept + LEAST_CAPACITY;
    }
}

bool make_room_to_lend(attachment *self, const lua_State *L)
{
    for (lent_call *last; self->lent_count > 0; self->lent_count--) {
        last = &self->lent[self->lent_count - 1];
        if (last->call && (last->thread != L || last->nesting < nesting_of(L, frame_below(L->call))))
            break;
        if (last->call)
            release_stub(self, last->call);
    }
    if (self->lent_count == self->lent_capacity)
        reclaim_lent_calls(self, L);
    return self->lent_count < self->lent_capacity;
}

void release_lent_calls(attachment *self)
{
    for (size_t index = 0; index < self->lent_count; index++)
        if (self->lent[index].call)
            release_stub(self, self->lent[index].call);
    free(self->lent);
}
