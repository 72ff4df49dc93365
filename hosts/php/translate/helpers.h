/* Calls of the C functions in helpers.def. */
#ifndef GRAFT_PHP_TRANSLATE_HELPERS_H
#define GRAFT_PHP_TRANSLATE_HELPERS_H

#include "hosts/php/translate/translation.h"

#define HELPER(name, ...) extern const graft_helper_row helper_##name;
#include "hosts/php/translate/helpers.def"
#undef HELPER

#define CALL_AT(t, name, address, ...) GRAFT_CALL_AT(t, &helper_##name, address, __VA_ARGS__)
#define CALL(t, name, ...) GRAFT_CALL(t, &helper_##name, __VA_ARGS__)

#endif
