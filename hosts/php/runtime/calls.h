/* Calls that go to a region if the callee has one, and to the interpreter if not. */
#ifndef GRAFT_PHP_RUNTIME_CALLS_H
#define GRAFT_PHP_RUNTIME_CALLS_H

#include "hosts/php/runtime/unit.h"

/* These two must be called between graft->enter() and leave(). The first runs a generator's frame from that
 * site to its next stop, and returns true if a region yielded. The second makes a call that an internal
 * function has pushed. */
bool call_resumption(site *resumption, zend_execute_data *frame);

void call_pushed(unit *owner, zend_execute_data *callee, zval *result);

/* Runs the frame's opline if that calls a function with a region, to the end of the call. Else returns false.
 */
bool call_step_over(zend_execute_data *frame);

/* The rest is for compiled code, whose frames are complete during these calls. Those that return a number
 * return the caller's news. `result` is NULL when unused. */

/* What only the interpreter can deal with. A function gets a symbol table when spl_autoload() runs a file in
 * its scope, which may have changed its variables. */
enum news { NEWS_OF_EXCEPTION_OR_INTERRUPT = 1, NEWS_OF_SYMBOL_TABLE = ZEND_CALL_HAS_SYMBOL_TABLE };
uint32_t news_for(const zend_execute_data *frame);

/* Follows a region: interprets what is left of the call, if anything, and releases its extra arguments and
 * its object or closure. */
uint32_t call_finish(zend_execute_data *callee, uint32_t status);
/* A region_function, but for a frame that lacks some of the arguments before its entry. */
uint32_t call_with_defaults(zend_execute_data *callee, const unit *owner);
/* Gives the result from the variable at `returned`, unless that is NULL. Then releases the variables of the
 * frame, whatever that may run, and gives its region_status. */
uint32_t call_leave_frame(zend_execute_data *frame, zval *returned);
/* Makes the call that was built at `context` in the scratch area, or else the one on the VM's stack. */
uint32_t call_built(zend_execute_data *caller, zval *context, uint32_t argument_count, zval *result);
uint32_t call_materialised(zend_execute_data *caller, zval *result);
/* Releases what the call of an internal function held, once its handler has returned. */
uint32_t call_end_internal(zend_execute_data *callee, zval *unused_result);
/* Begins a call on the VM's stack. May end the request at the memory limit. */
void call_push(zend_execute_data *caller, zend_function *function, void *object_or_scope, uint32_t flags,
               uint32_t argument_count);
/* Moves the call that a stock handler has just begun from the VM's stack to the scratch area. */
void call_adopt(zend_execute_data *caller, zval *context);

/* Does what vm_run_handler() would, for a frame of compiled code. */
typedef intptr_t handler_runner(zend_execute_data *frame, const zend_op *opline, const void *function);
/* For any opline. */
handler_runner call_handler_of;
/* For beginning a call of a value, which is quicker for a function's name or an object's method. */
handler_runner call_start_by_value;
/* For passing an array's elements, which is quicker for a list and a callee that takes values. */
handler_runner call_unpack;
/* For include and eval, which runs the script too. */
handler_runner call_include;
/* For property reads, which may enter a hook. */
handler_runner call_property_read;

#endif
