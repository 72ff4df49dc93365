/* When functions are adopted, hidden and given up. */
#ifndef GRAFT_LUA_ATTACH_ADOPTION_H
#define GRAFT_LUA_ATTACH_ADOPTION_H

#include "hosts/lua/attach/trampolines.h"

typedef enum interest { TO_WATCH = 1, TO_COMPILE = 2 } interest;

function *next_function(const attachment *self, size_t *position);
void request_adoption(attachment *self, vm_proto *proto, interest reason);
bool is_requested(const attachment *self, const vm_proto *proto);
/* Does nothing if the budget is spent. No interpreter loop holds the pc of the frame `except`. */
void adopt_requested(attachment *self, const vm_call *except);
/* Both of the above, to compile. Returns the function or NULL. */
function *take_interest(attachment *self, vm_proto *proto, const vm_call *except);
void hide_functions(attachment *self);
/* Returns whether they are shown. */
bool show_functions(attachment *self);
void wake_some_functions(attachment *self);
/* Now and then, releases those that are dead. */
void review_functions(attachment *self, bool has_cycle_ended);
void release_all_functions(attachment *self);

#endif
