/* Moving a Proto's bytecode behind trampolines, and switching them. */
#ifndef GRAFT_LUA_ATTACH_TRAMPOLINES_H
#define GRAFT_LUA_ATTACH_TRAMPOLINES_H

#include "hosts/lua/attach/bridge.h"

bool fits_trampolines(const vm_proto *proto);
/* Moves the Proto, with all its sites watched; its frames have to follow. NULL when memory is short. */
function *new_function(attachment *owner, vm_proto *proto);
void release_function(function *self);
/* Each leaves a frame alone that is there already. */
void move_frame_in(function *self, vm_call *call);
void move_frame_out(function *self, vm_call *call);
/* After a change to its sites, or to whether functions are hidden. */
void update_trampolines(function *self);
/* For a dump. Nothing else may look at the Proto meanwhile. */
void show_as_loaded(function *self, bool as_loaded);
/* Has its hits counted by the plugin from now on. Where it has many loops, which may each be only lukewarm,
 * those stay watched. False when memory is short. */
bool want_function(function *self);
/* These two are for a wanted function. The second wants the loops around `pc`, and tells the plugin. */
void want_site(function *self, site *place);
void note_sample(function *self, int pc);
/* Watches its paused sites again, and returns whether there were any. */
bool wake_function(function *self);
void switch_site_off(function *self, site *place);
void pause_site(function *self, site *place);
void unpause_site(function *self, site *place);
/* How many words of a trampoline the Lua frame has fetched; 0 outside one. */
int words_into_trampoline(const vm_call *call);
site *loop_site_at(function *self, int pc);

static inline const vm_instruction *trampoline_of(const function *self, const site *place)
{
    return self->trampolines + (place - self->sites) * TRAMPOLINE_LENGTH;
}

static inline site *site_of_trampoline(function *self, const vm_instruction *inside)
{
    return &self->sites[(size_t)(inside - self->trampolines) / TRAMPOLINE_LENGTH];
}

static inline bool is_live(const site *place)
{
    return !place->is_off && !place->is_paused;
}

static inline void watch_site(site *place)
{
    place->hits_to_promote = UINT8_MAX;
}

#endif
