/* Internal functions that need no full call. A TYPE_UNDEFINED result means that this one does. */
#ifndef GRAFT_PHP_TRANSLATE_BUILTINS_H
#define GRAFT_PHP_TRANSLATE_BUILTINS_H

#include "hosts/php/translate/values.h"

#define MAX_BUILTIN_ARGUMENTS 4
/* Drops the arguments if it succeeds. */
value call_builtin(translation *t, const zend_function *function, value *arguments, uint32_t count);
/* Whether the arguments have the types that the letters name: bool, int, number, string, array, object,
 * reference, or ? for any. */
bool arguments_fit(const char *letters, const value *arguments, uint32_t count);
/* Calls a function that cannot warn, throw or call back for these arguments, which are those of `context`. */
value call_quietly(translation *t, const zend_function *function, graft_value context, const value *arguments,
                   uint32_t count);

#endif
