/* The steps of zend_generator_resume() that a plain generator needs. */
#include "hosts/php/runtime/generators.h"

#include "hosts/php/runtime/calls.h"
#include "hosts/php/runtime/resume.h"

/* The interpreter may have stopped for other reasons than a plain yield. */
static void finish_interpreted(zend_generator *generator, zend_execute_data *caller)
{
    zend_execute_data *frame = generator->execute_data;
    if (frame && frame->call)
        generator->frozen_call_stack = zend_generator_freeze_call_stack(frame);
    if (EG(exception)) {
        zend_generator_close(generator, false);
        if (caller && caller->func && ZEND_USER_CODE(caller->func->type))
            resume_with_exception(caller);
    } else if (frame && frame->opline[GENERATOR_LAG - 1].opcode == ZEND_YIELD_FROM) {
        zend_generator_resume(generator);
    }
}

static zend_always_inline void resume(zend_generator *generator, site *resumption)
{
    zend_execute_data *caller = EG(current_execute_data), *frame = generator->execute_data;
    frame->prev_execute_data = caller;
    frame->opline += GENERATOR_LAG;
    EG(current_execute_data) = frame;
    generator->flags = ZEND_GENERATOR_CURRENTLY_RUNNING;
    bool has_yielded = call_resumption(resumption, frame);
    generator->flags &= ~(ZEND_GENERATOR_CURRENTLY_RUNNING | ZEND_GENERATOR_IN_FIBER);
    EG(current_execute_data) = caller;
    if (!has_yielded)
        finish_interpreted(generator, caller);
}

zend_generator *generator_advance(zend_object_iterator *iterator)
{
    zend_generator *generator = (zend_generator *)Z_OBJ(iterator->data);
    if (++iterator->index > 0) {
        site *resumption = resumption_of(generator);
        if (resumption)
            resume(generator, resumption);
        else
            iterator->funcs->move_forward(iterator);
    }
    zend_generator *yielder = EG(exception) ? NULL : zend_generator_get_current(generator);
    iterator->index = (zend_ulong)-1;
    return generator->execute_data && !EG(exception) ? yielder : NULL;
}

void generator_enter(zend_generator *generator, site *resumption)
{
    graft->enter(engine, __builtin_frame_address(0));
    resume(generator, resumption);
    graft->leave(engine, __builtin_frame_address(0));
}
