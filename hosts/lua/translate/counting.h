/* Polling for a hook, and counting steps for one. Unless the state counts steps, only the poll emits
 * anything. */
#ifndef GRAFT_LUA_TRANSLATE_COUNTING_H
#define GRAFT_LUA_TRANSLATE_COUNTING_H

#include "hosts/lua/translate/translator.h"

/* How many words the interpreter fetches for the instruction, and how many of them before it calls. */
int steps_of(const translator *t);
int steps_to_call(const translator *t);
void count_steps(const translator *t, int count);
/* Takes those, and all that were counted before, off the thread's countdown. */
void pay_steps(const translator *t, int count);
/* Leaves for `pc` if the thread has a hook, unless that is a count hook and is not due before the next poll.
 */
void poll_hook(const translator *t, int pc);
void poll_hook_before_call(const translator *t);
/* Lua 5.3 takes a test's jump in the test's own step, but counts one more if it has to resume at that jump.
 */
bool shares_step_with_test(const vm_proto *proto, int pc);

#endif
