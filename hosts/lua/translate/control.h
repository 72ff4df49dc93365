/* The ways in which an instruction ends. Functions that `finish` or `translate` end the path. */
#ifndef GRAFT_LUA_TRANSLATE_CONTROL_H
#define GRAFT_LUA_TRANSLATE_CONTROL_H

#include "hosts/lua/translate/translator.h"

void proceed(const translator *t, int pc);
void proceed_either(const translator *t, graft_value condition, int if_true, int if_false);
void finish_with(const translator *t, graft_slot value);
void finish_test(const translator *t, graft_value condition);
/* Moves to memory those of the registers that are captured at `pc`, and not in `already`. */
void surrender_captured(const translator *t, const register_set *already, int pc);

/* Brackets a call that may do anything; the slots from `dead_slot` on do not outlast it. */
void before_real_call(const translator *t, int dead_slot);
void after_real_call(const translator *t);
/* The guards resume at `pc`, with so many steps of the instruction taken. */
void check_after_real_call(const translator *t, int pc, int steps, bool may_have_hooked);
void require_no_collection(const translator *t);
graft_value emit_slowly(const translator *t);
void translate_slowly(const translator *t);
/* Completes the instruction with what its metamethod gave. */
void finish_with_handler(const translator *t, graft_slot result, bool was_inlined);
/* Where the condition fails, runs the instruction slowly if that `is_foreseen`, and otherwise exits. */
void require_or_run_slowly(const translator *t, graft_value condition, bool is_foreseen, const char *why);
void translate_instruction(const translator *t);

#endif
