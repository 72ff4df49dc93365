/* The frames of a region, its own and the inlined ones. */
#ifndef GRAFT_PHP_TRANSLATE_FRAMES_H
#define GRAFT_PHP_TRANSLATE_FRAMES_H

#include "hosts/php/translate/values.h"

#define OWNERSHIP_FLAGS (ZEND_CALL_RELEASE_THIS | ZEND_CALL_CLOSURE)

/* Makes the innermost frame, which this is, the one that is being translated. */
void move_to(translation *t, const graft_frame *frame);
graft_value frame_address(translation *t, uint32_t depth);
uint32_t context_of_call(translation *t, const call_shape *shape);
uint32_t context_of_frame(translation *t, uint32_t depth);
graft_value function_in(translation *t, uint32_t context);
/* The innermost call that is being built there. A function that has one is never inlined. */
graft_value call_on_vm_stack(translation *t);
graft_value current_function(translation *t);
value this_object(translation *t);
bool is_method(translation *t);
graft_value has_this(translation *t);
void require_this(translation *t);
graft_value called_scope(translation *t);
graft_value follow_map_pointer(translation *t, graft_value map_pointer);
/* The flags of a call, without ownership of what it has only been lent. */
graft_value flags_of_call(translation *t, uint32_t context);
/* `known` is NULL for a closure. */
void write_header(translation *t, uint32_t context, uint32_t depth, const zend_function *known,
                  bool with_cache);
/* show_frames() readies the frames for code that can see them (`runs_opline`: and uses the innermost's
 * cache). hide_pending_calls() follows that code, on each path that goes on. */
void show_frames(translation *t, bool runs_opline);
void hide_pending_calls(translation *t);
/* EG(current_execute_data) is the region's own frame between oplines. */
void set_current_frame(translation *t, graft_value frame);
void enter_innermost_frame(translation *t);
void leave_innermost_frame(translation *t);
/* Stores to a zval in a frame, past the cache of slots. */
void store_in_frame(translation *t, graft_value destination, value stored);
void store_opline(translation *t, uint32_t depth);
void emit_resumption(translation *t);
void leave_to_interpreter(translation *t);

#endif
