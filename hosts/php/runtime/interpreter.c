/* Nested runs of the VM. */
#include "hosts/php/runtime/interpreter.h"

#include "hosts/php/runtime/deep_stack.h"
#include "hosts/php/vm/frames.h"
#include "hosts/php/vm/handlers.h"

PER_THREAD bool record_is_wanted, interrupt_is_due;
bool (*trace_recorder)(void);

void serve_due_interrupt(void)
{
    if (EXPECTED(!interrupt_is_due))
        return;
    interrupt_is_due = false;
    if (!EG(exception))
        vm_serve_interrupt(EG(current_execute_data));
}

/* A new run of the VM would serve an interrupt at once, which is neither safe at every opline nor where the
 * interpreter alone would have. */
static void interpret_here(void)
{
    serve_due_interrupt();
    while (UNEXPECTED(vm_is_interrupted()))
        if (!vm_step())
            return;
    if (!record_is_wanted || trace_recorder())
        execute_ex(EG(current_execute_data));
}

/* On a stack that has no room for regions, the VM would run all the calls that this one makes. */
void interpret(void)
{
    if (EXPECTED(stack_has_room_for(2 * LARGEST_FRAME)) || !deep_stack_run(interpret_here))
        interpret_here();
}

static bool makes_generator(const zend_function *function)
{
    if (function->common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE)
        function = magic_method_behind(function);
    return function->common.fn_flags & ZEND_ACC_GENERATOR;
}

/* The VM leaves an outermost frame's object to the caller but takes its closure, and a new generator takes
 * both. */
void interpret_call(zend_execute_data *callee)
{
    uint32_t flags = ZEND_CALL_INFO(callee);
    const zval *generator = makes_generator(callee->func) ? callee->return_value : NULL;
    ZEND_ADD_CALL_FLAG(callee, ZEND_CALL_TOP);
    interpret();
    if (generator && Z_TYPE_P(generator) == IS_OBJECT)
        flags &= ~ZEND_CALL_RELEASE_THIS;
    ZEND_CALL_INFO(callee) = flags & ~ZEND_CALL_CLOSURE;
}
