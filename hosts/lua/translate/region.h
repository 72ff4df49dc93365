/* A region's callbacks, and the frames inside it. */
#ifndef GRAFT_LUA_TRANSLATE_REGION_H
#define GRAFT_LUA_TRANSLATE_REGION_H

#include "hosts/lua/translate/translator.h"

extern const graft_bytecode bytecode_callbacks;
extern const graft_helper_info exit_hook;
/* The translator of the innermost frame, at its pc. */
translator innermost_frame(const translator *t);
/* The frame of the caller of an inlined one, at its call. */
translator calling_frame(const translator *t);
graft_value call_after(const translator *t, graft_value call);
graft_value existing_call_after(const translator *t, graft_value call);
/* Gives every frame a CallInfo, by one of those two, and returns the innermost's, with `next_pc` as its saved
 * pc. */
graft_value materialise_frames(const translator *t, int next_pc,
                               graft_value (*after)(const translator *, graft_value));
/* The same before a real call. */
graft_value frames_for_call(const translator *t, int next_pc);
graft_value load_base(const translator *t, graft_value call);
void store_base(const translator *t, graft_value call, graft_value base);
/* Of the frame that the instruction at `pc` calls; `manner` has the NOTE_ bits. */
int32_t kind_of_call(const function *caller, int pc, uint64_t manner);

#endif
