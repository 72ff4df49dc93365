/* A foreach by value over an Iterator. */
#ifndef GRAFT_PHP_RUNTIME_ITERATORS_H
#define GRAFT_PHP_RUNTIME_ITERATORS_H

#include "hosts/php/runtime/calls.h"

handler_runner iterator_step;
bool is_user_iterator(const zend_object_iterator *iterator);

#endif
