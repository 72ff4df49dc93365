/* Observers of fibers. */
#include "hosts/php/attach/fibers.h"

#include "hosts/php/runtime/deep_stack.h"
#include "hosts/php/translate/assumptions.h"
#include "hosts/php/vm/layouts.h"

#include <Zend/zend_observer.h>

static void on_fiber_made(zend_fiber_context *fiber)
{
    const fiber_stack_layout *stack = (const fiber_stack_layout *)fiber->stack;
    if (!engine)
        return;
    size_t reserve = 0;
#ifdef ZEND_CHECK_STACK_LIMIT
    reserve = MIN(EG(reserved_stack_size), stack->size);
#endif
    graft->bound_stack(engine, fiber, (char *)stack->lowest + reserve, stack->size - reserve);
    assumption_end(NO_FIBERS);
}

static void on_fiber_switch(zend_fiber_context *from, zend_fiber_context *to)
{
    (void)from;
    if (engine)
        graft->switch_stack(engine, to == EG(main_fiber_context) ? deep_stack_name() : to);
}

static void on_fiber_destroyed(zend_fiber_context *fiber)
{
    if (engine)
        graft->drop_stack(engine, fiber);
}

void fibers_observe(void)
{
    zend_observer_fiber_init_register(on_fiber_made);
    zend_observer_fiber_switch_register(on_fiber_switch);
    zend_observer_fiber_destroy_register(on_fiber_destroyed);
}
