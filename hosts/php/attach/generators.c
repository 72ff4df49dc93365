/* Resumes generators straight into their regions, in place of PHP's way through a new run of the VM. */
#include "hosts/php/attach/dispatch.h"
#include "hosts/php/attach/resume.h"
#include "hosts/php/attach/shortcuts.h"

#include <Zend/zend_generators.h>

static zend_object_iterator *(*stock_get_iterator)(zend_class_entry *type, zval *object, int by_reference);
static void (*stock_move_forward)(zend_object_iterator *iterator);
static zif_handler stock_next, stock_send;

/* Where a generator goes on, if it has begun and neither delegates nor is in the middle of a call. */
static zend_always_inline site *resumption_of(const zend_generator *generator)
{
    const zend_execute_data *frame = generator->execute_data;
    if (!host_is_active || !frame || (generator->flags & ~ZEND_GENERATOR_AT_FIRST_YIELD) ||
        generator->node.parent || !Z_ISUNDEF(generator->values) || Z_ISUNDEF(generator->value) ||
        generator->frozen_call_stack || EG(active_fiber))
        return NULL;
    unit *owner = unit_find(frame->func);
    return owner ? unit_site(owner, frame->opline - owner->opcodes) : NULL;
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

static void move_forward(zend_object_iterator *iterator)
{
    zend_generator *generator = (zend_generator *)Z_OBJ(iterator->data);
    site *resumption = resumption_of(generator);
    if (resumption)
        resume(generator, resumption);
    else
        stock_move_forward(iterator);
}

static zend_object_iterator *get_iterator(zend_class_entry *type, zval *object, int by_reference)
{
    static zend_object_iterator_funcs functions;
    zend_object_iterator *iterator = stock_get_iterator(type, object, by_reference);
    if (!iterator)
        return NULL;
    if (!stock_move_forward) {
        functions = *iterator->funcs;
        stock_move_forward = functions.move_forward;
        functions.move_forward = move_forward;
    }
    iterator->funcs = &functions;
    return iterator;
}

static ZEND_NAMED_FUNCTION(generator_next)
{
    zend_generator *generator = (zend_generator *)Z_OBJ(execute_data->This);
    site *resumption = has_plain_arguments(execute_data, 0) ? resumption_of(generator) : NULL;
    if (resumption)
        resume(generator, resumption);
    else
        stock_next(execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(generator_send)
{
    zend_generator *generator = (zend_generator *)Z_OBJ(execute_data->This);
    site *resumption = has_plain_arguments(execute_data, 1) ? resumption_of(generator) : NULL;
    if (!resumption) {
        stock_send(execute_data, return_value);
        return;
    }
    if (generator->send_target)
        ZVAL_COPY(generator->send_target, ZEND_CALL_ARG(execute_data, 1));
    resume(generator, resumption);
    zend_generator *yielder = zend_generator_get_current(generator);
    if (generator->execute_data)
        RETURN_COPY_DEREF(&yielder->value);
}

void shorten_generators(bool on)
{
    if (!KNOWS_GENERATORS)
        return;
    if (on)
        stock_get_iterator = zend_ce_generator->get_iterator;
    zend_ce_generator->get_iterator = on ? get_iterator : stock_get_iterator;
    swap_handler(&zend_ce_generator->function_table, "next", on ? generator_next : NULL, &stock_next);
    swap_handler(&zend_ce_generator->function_table, "send", on ? generator_send : NULL, &stock_send);
}
