/* Sites and analyses that an adopted function gets on demand. */
#include "hosts/lua/runtime/function.h"
#include "hosts/lua/runtime/state.h"
#include <stdlib.h>

bool register_site(const function *self, site *place)
{
    place->handle = graft->site_new(&(graft_site_info){
        .size = sizeof(graft_site_info),
        .pc = (uint32_t)place->pc,
        .is_loop = place->is_loop,
        .function = self->handle,
        .user = place,
        .slot = &place->code,
        .idle = upcalls.idle_code,
    });
    return place->handle != NULL;
}

site *add_site_after_call(function *self, int pc)
{
    vm_opcode before = opcode_of(self->original.code[pc - 1]);
    if (before != OP_CALL && before != OP_TAIL_CALL && before != OP_ITERATE)
        return NULL;
    if (!self->site_after)
        self->site_after = calloc((size_t)self->original.code_count, sizeof *self->site_after);
    site *place = self->site_after ? malloc(sizeof *place) : NULL;
    if (!place)
        return NULL;
    *place = (site){.pc = pc};
    if (register_site(self, place))
        return self->site_after[pc] = place;
    free(place);
    return NULL;
}

void describe_function(void *user, void *function_user, uint32_t pc, graft_effect *effect)
{
    (void)user;
    function *self = function_user;
    if (!self->scopes)
        self->scopes = find_scopes(&self->original);
    describe_instruction(&self->original, self->scopes, (int)pc, effect);
}

bool analyse_function(function *self)
{
    const graft_flow *flow = graft->flow(self->handle);
    self->flow = self->scopes ? flow : NULL;
    return self->flow != NULL;
}

int live_bound(const function *self, int pc)
{
    int bound = self->original.register_count;
    while (bound > 0 && !is_live_at(self, pc, bound - 1))
        bound--;
    return bound;
}
