/* Interpreter transitions, from compiled code.
 *
 * A native caller is never unwound for its callee's sake. When the callee exits or has no code, a nested run
 * of the VM finishes that one call, as it does for any extension that calls PHP code. */
#ifndef GRAFT_PHP_RUNTIME_INTERPRETER_H
#define GRAFT_PHP_RUNTIME_INTERPRETER_H

#include "hosts/php/vm/host.h"

/* Set by whoever learns that a trace should start where the interpreter goes on. */
extern PER_THREAD bool record_is_wanted;
/* The translator's record_trace(). */
extern bool (*trace_recorder)(void);

/* Set by an exit where the VM looks for an interrupt, as it does after an internal function. Whoever hands
 * over to the interpreter then serves it. */
extern PER_THREAD bool interrupt_is_due;
void serve_due_interrupt(void);

/* Runs the VM from EG(current_execute_data) until a frame that is flagged as its outermost stops. */
void interpret(void);
/* Interprets what is left of the call. Afterwards its flags say what it still owns. */
void interpret_call(zend_execute_data *callee);

#endif
