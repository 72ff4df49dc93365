/* Generator::next() and send(). */
#include "hosts/php/runtime/generators.h"
#include "hosts/php/attach/overrides.h"

static zif_handler stock_next, stock_send;

static ZEND_NAMED_FUNCTION(generator_next)
{
    zend_generator *generator = (zend_generator *)Z_OBJ(execute_data->This);
    site *resumption = has_plain_arguments(execute_data, 0) ? resumption_of(generator) : NULL;
    if (resumption)
        generator_enter(generator, resumption);
    else
        stock_next(execute_data, return_value);
}

static zend_never_inline void send_and_resume(zend_generator *generator, site *resumption, zval *sent,
                                              zval *return_value)
{
    if (generator->send_target)
        ZVAL_COPY(generator->send_target, sent);
    generator_enter(generator, resumption);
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

void override_generators(bool on)
{

    swap_handler(&zend_ce_generator->function_table, "next", on ? generator_next : NULL, &stock_next);
    swap_handler(&zend_ce_generator->function_table, "send", on ? generator_send : NULL, &stock_send);
}
