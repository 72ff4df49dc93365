/* A shortcut does a library function's work for its plain cases. */
#ifndef GRAFT_PHP_ATTACH_SHORTCUTS_H
#define GRAFT_PHP_ATTACH_SHORTCUTS_H

#include "hosts/php/attach/overrides.h"

/* Each returns false, having done nothing, for a call that is the stock function's. */
#define SHORTCUT(name) static bool name(zend_execute_data *call, zval *return_value)

/* NULL unless the first argument is a string, and there are at most so many. */
static inline zend_string *text_of(zend_execute_data *call, uint32_t most)
{
    uint32_t count = ZEND_CALL_NUM_ARGS(call);
    bool is_plain = count >= 1 && count <= most && has_plain_arguments(call, count) &&
                    Z_TYPE_P(ZEND_CALL_ARG(call, 1)) == IS_STRING;
    return is_plain ? Z_STR_P(ZEND_CALL_ARG(call, 1)) : NULL;
}

/* NULL if it is left out, or null. */
static inline const zval *optional(zend_execute_data *call, uint32_t position)
{
    const zval *given = ZEND_CALL_ARG(call, position);
    return position <= ZEND_CALL_NUM_ARGS(call) && Z_TYPE_P(given) != IS_NULL ? given : NULL;
}

#define DEFINE_OVERRIDE(name, shortcut)                                                   \
    static zif_handler stock_##name;                                                      \
    static ZEND_NAMED_FUNCTION(quick_##name)                                              \
    {                                                                                     \
        if (!host_is_active || !host_is_enabled || !shortcut(execute_data, return_value)) \
            stock_##name(execute_data, return_value);                                     \
    }

#define SWAP_OVERRIDE(name, ...) \
    swap_handler(CG(function_table), #name, on ? quick_##name : NULL, &stock_##name);

#endif
