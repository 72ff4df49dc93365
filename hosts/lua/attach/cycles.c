/* A finalizer tells of the end of each cycle. But where Lua lacks the stack to call one, 5.3 raises an error
 * in the program, and later versions warn and may take the next overflow for an error in error handling.
 * So 5.3 has no such finalizer, and the others lose it before a stack can overflow. */
#include "hosts/lua/attach/cycles.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/hooks.h"
#include "hosts/lua/runtime/block_cache.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/heap.h"

int end_cycle(lua_State *L)
{
    attachment *self = attachment_of(L);
    if (!self)
        return 0;
    vm_table *next = new_table(L->global, &(table_template){0});
    if (next)
        set_object(L->top++, next);
    self->base.pacing.marker = L->top[-1].as.object;
    lua_getmetatable(L, 1);
    lua_setmetatable(L, -2);
    if (has_block_cache(L->global))
        fit_block_cache((size_t)heap_bytes(L->global));
    review_functions(self, true);
    tick(self, L);
    return 0;
}

/* Their metatable has one field. */
void ignore_cycles(attachment *self)
{
    if (self->is_told_of_cycles)
        element_payload(self->base.anchors, ANCHOR_CYCLES)->table->nodes->tag = TAG_EMPTY;
    self->is_told_of_cycles = false;
}
