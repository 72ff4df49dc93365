/* Library overrides. PHP's own functions reach a script's code through a new run of the VM, which costs more
 * than most callbacks do. For those that call back most, these overrides enter regions directly. Others are
 * shortcuts. All take only the plain cases, and hand all others to the stock function before they have done
 * anything. */
#ifndef GRAFT_PHP_ATTACH_OVERRIDES_H
#define GRAFT_PHP_ATTACH_OVERRIDES_H

#include "hosts/php/vm/originals.h"

/* Each puts its overrides in place, or the stock functions back. */
void override_callbacks(bool on);
void override_user_calls(bool on);
void override_generators(bool on);
void override_autoloader(bool on);
void override_collector(bool on);
void override_array_functions(bool on);
void override_formatters(bool on);
void override_regex_functions(bool on);
void override_scanners(bool on);
void override_sorts(bool on);
void override_text_functions(bool on);

void autoloaders_end_request(void);
void patterns_end_request(void);

/* With a NULL `override`, puts `stock` back. A function that is disabled stays so. Each thread calls this,
 * and may find it done. */
static inline void swap_handler(const HashTable *functions, const char *name, zif_handler override,
                                zif_handler *stock)
{
    zend_internal_function *function = zend_hash_str_find_ptr(functions, name, strlen(name));
    if (!function || function->type != ZEND_INTERNAL_FUNCTION)
        return;
    if (!override) {
        function->handler = *stock;
        *stock = NULL;
    } else if (!*stock || function->handler == *stock) {
        *stock = function->handler;
        function->handler = override;
    }
    original_of((zend_function *)function)->internal_function.handler = function->handler;
}

static inline bool has_plain_arguments(const zend_execute_data *call, uint32_t count)
{
    return ZEND_CALL_NUM_ARGS(call) == count && !(ZEND_CALL_INFO(call) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS);
}

#endif
