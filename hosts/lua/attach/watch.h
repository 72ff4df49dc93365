/* Finding hot code that does not allocate. */
#ifndef GRAFT_LUA_ATTACH_WATCH_H
#define GRAFT_LUA_ATTACH_WATCH_H

#include "hosts/lua/attach/attachment.h"

void open_budgets(attachment *self);
bool may_watch(const attachment *self);
bool has_loop(const vm_proto *proto);
/* The function and those inside it, as far as they could spin. */
void watch_functions(attachment *self, vm_proto *proto);
/* The upcall. */
void count_event(lua_State *L);
/* Like site_hit, but GRAFT_PAUSE is the host's own answer. */
graft_action hit_site(lua_State *L, function *running, site *place, const vm_call *frame);

#endif
