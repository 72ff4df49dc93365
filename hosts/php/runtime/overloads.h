/* Oplines that call a method of their operand: __get(), __set(), __isset(), and those of ArrayAccess and
 * Countable. */
#ifndef GRAFT_PHP_RUNTIME_OVERLOADS_H
#define GRAFT_PHP_RUNTIME_OVERLOADS_H

#include "hosts/php/runtime/calls.h"

/* NULL if the opcode has none. */
handler_runner *overload_runner(uint8_t opcode);

#endif
