/* Resumes generators straight into their regions, in place of PHP's way through a new run of the VM. */
#ifndef GRAFT_PHP_RUNTIME_GENERATORS_H
#define GRAFT_PHP_RUNTIME_GENERATORS_H

#include "hosts/php/runtime/unit.h"
#include "hosts/php/vm/layouts.h"

#include <Zend/zend_generators.h>

/* Where a generator goes on, if it has begun and neither delegates nor is in the middle of a call. */
static zend_always_inline site *resumption_of(const zend_generator *generator)
{
    const zend_execute_data *frame = generator->execute_data;
    if (!host_is_active || !frame || (generator->flags & ~ZEND_GENERATOR_AT_FIRST_YIELD) ||
        generator->node.parent || !Z_ISUNDEF(generator->values) || Z_ISUNDEF(generator->value) ||
        generator->frozen_call_stack || EG(active_fiber) || !stack_has_room())
        return NULL;
    return site_of(frame, frame->opline + GENERATOR_LAG);
}

/* Brackets the run with graft->enter() and leave(). */
void generator_enter(zend_generator *generator, site *resumption);

/* For a compiled foreach: moves on, and returns the generator that holds the value and key, or NULL at the
 * end or with an exception. The iterator is left as before its first value, so that the interpreter can run
 * the opline again without moving on. Whoever takes the value sets its index to 0. */
zend_generator *generator_advance(zend_object_iterator *iterator);

#endif
