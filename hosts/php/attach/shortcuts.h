/* A shortcut does a library function's work for its plain cases. */
#ifndef GRAFT_PHP_ATTACH_SHORTCUTS_H
#define GRAFT_PHP_ATTACH_SHORTCUTS_H

#include "hosts/php/attach/overrides.h"

/* Each returns false, having done nothing, for a call that is the stock function's. */
#define SHORTCUT(name) static bool name(zend_execute_data *call, zval *return_value)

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
