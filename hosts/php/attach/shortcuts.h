/* PHP's own functions reach a script's code through a new run of the VM, which costs more than most callbacks
 * do. For those that call back most, these stand-ins enter regions directly. They take only the plain cases,
 * and hand all others to the stock function before they have done anything. */
#ifndef GRAFT_PHP_SHORTCUTS_H
#define GRAFT_PHP_SHORTCUTS_H

#include "hosts/php/host.h"

#include <Zend/zend_generators.h>

/* Each puts its stand-ins in place, or the stock functions back. */
void shorten_callbacks(bool on);
void shorten_generators(bool on);
void watch_autoloader(bool on);

/* For a compiled foreach: moves on, and returns the generator that holds the value and key, or NULL at the
 * end or with an exception. The iterator is left as before its first value, so that the interpreter can run
 * the opline again without moving on. Whoever takes the value sets its index to 0. */
zend_generator *generator_advance(zend_object_iterator *iterator);

/* With a NULL `stand_in`, puts `stock` back. A function that is disabled stays so. */
static inline void swap_handler(const HashTable *functions, const char *name, zif_handler stand_in,
                                zif_handler *stock)
{
    zend_internal_function *function = zend_hash_str_find_ptr(functions, name, strlen(name));
    if (!function || function->type != ZEND_INTERNAL_FUNCTION)
        return;
    if (stand_in)
        *stock = function->handler;
    function->handler = stand_in ? stand_in : *stock;
}

static inline bool has_plain_arguments(const zend_execute_data *call, uint32_t count)
{
    return ZEND_CALL_NUM_ARGS(call) == count && !(ZEND_CALL_INFO(call) & ZEND_CALL_HAS_EXTRA_NAMED_PARAMS);
}

#endif
