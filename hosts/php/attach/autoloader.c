/* Notices that a program uses PHP's default autoloader. */
#include "hosts/php/attach/overrides.h"
#include "hosts/php/translate/assumptions.h"

static zif_handler stock_register, stock_autoload;

static ZEND_NAMED_FUNCTION(register_autoloader)
{
    const zval *given = ZEND_NUM_ARGS() ? ZEND_CALL_ARG(execute_data, 1) : &EG(uninitialized_zval);
    if (Z_TYPE_P(given) == IS_NULL ||
        (Z_TYPE_P(given) == IS_STRING && zend_string_equals_literal_ci(Z_STR_P(given), "spl_autoload")))
        assumption_end(NO_DEFAULT_AUTOLOADER);
    stock_register(execute_data, return_value);
}

static ZEND_NAMED_FUNCTION(autoload)
{
    assumption_end(NO_DEFAULT_AUTOLOADER);
    stock_autoload(execute_data, return_value);
}

void override_autoloader(bool on)
{
    swap_handler(CG(function_table), "spl_autoload_register", on ? register_autoloader : NULL,
                 &stock_register);
    swap_handler(CG(function_table), "spl_autoload", on ? autoload : NULL, &stock_autoload);
}
