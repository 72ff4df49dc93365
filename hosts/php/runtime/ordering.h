/* Comparisons of the elements of lists, where those can neither warn nor run PHP code. */
#ifndef GRAFT_PHP_RUNTIME_ORDERING_H
#define GRAFT_PHP_RUNTIME_ORDERING_H

#include "hosts/php/vm/host.h"

/* Both give what <=> does, or ORDER_UNKNOWN for what is left to the VM. Where they are strict, as === is, the
 * sign means nothing. */
#define ORDER_UNKNOWN 2
int32_t order_of_scalars(uint32_t left_tag, uint64_t left_payload, uint32_t right_tag, uint64_t right_payload,
                         uint32_t is_strict);
int32_t order_of_lists(const zend_array *left, const zend_array *right, uint32_t is_strict);

#endif
