/* Resumes generators straight into their regions, in place of PHP's way through a new run of the VM. */
#include "hosts/php/attach/dispatch.h"
#include "hosts/php/attach/resume.h"
#include "hosts/php/attach/shortcuts.h"

static zif_handler stock_next, stock_send;

/* Where a generator goes on, if it has begun and neither delegates nor is in the middle of a call. */
static zend_always_inline site *resumption_of(const zend_generator *generator)
{
    const zend_execute_data *frame = generator->execute_data;
    if (!KNOWS_GENERATORS || !host_is_active || !frame ||
        (generator->flags & ~ZEND_GENERATOR_AT_FIRST_YIELD) || generator->node.parent ||
        !Z_ISUNDEF(generator->values) || Z_ISUNDEF(generator->value) || generator->frozen_call_stack ||
        EG(active_fiber) || !stack_has_room())
        return NULL;
    return site_of(frame);
}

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
    } else if (frame && frame->opline[-1].opcode == ZEND_YIELD_FROM) {
        zend_generator_resume(generator);
    }
}

static zend_always_inline void resume(zend_generator *generator, site *resumption)
{
    zend_execute_data *caller = EG(current_execute_data), *frame = generator->execute_data;
    frame->prev_execute_data = caller;
    EG(current_execute_data) = frame;
    generator->flags = ZEND_GENERATOR_CURRENTLY_RUNNING;
    bool has_yielded = dispatch_resume(resumption, frame);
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

static zend_never_inline void enter_and_resume(zend_generator *generator, site *resumption)
{
    graft->enter(engine, __builtin_frame_address(0));
    resume(generator, resumption);
    graft->leave(engine, __builtin_frame_address(0));
}

static ZEND_NAMED_FUNCTION(generator_next)
{
    zend_generator *generator = (zend_generator *)Z_OBJ(execute_data->This);
    site *resumption = has_plain_arguments(execute_data, 0) ? resumption_of(generator) : NULL;
    if (resumption)
        enter_and_resume(generator, resumption);
    else
        stock_next(execute_data, return_value);
}

static zend_never_inline void send_and_resume(zend_generator *generator, site *resumption, zval *sent,
                                              zval *return_value)
{
    if (generator->send_target)
        ZVAL_COPY(generator->send_target, sent);
    enter_and_resume(generator, resumption);
    zend_generator *yielder = zend_generator_get_current(generator);
    if (generator->execute_data)
        RETURN_COPY_DEREF(&yielder->value);
}

static ZEND_NAMED_FUNCTION(generator_send)
{
    zend_generator *generator = (zend_generator *)Z_OBJ(execute_data->This);
    site *resumption = has_plain_arguments(execute_data, 1) ? resumption_of(generator) : NULL;
    if (resumption)
        send_and_resume(generator, resumption, ZEND_CALL_ARG(execute_data, 1), return_value);
    else
        stock_send(execute_data, return_value);
}

void shorten_generators(bool on)
{
    if (!KNOWS_GENERATORS)
        return;

    swap_handler(&zend_ce_generator->function_table, "next", on ? generator_next : NULL, &stock_next);
    swap_handler(&zend_ce_generator->function_table, "send", on ? generator_send : NULL, &stock_send);
}
