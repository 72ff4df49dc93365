/* Comparisons of two arrays. */
#ifndef GRAFT_PHP_TRANSLATE_ORDERING_H
#define GRAFT_PHP_TRANSLATE_ORDERING_H

#include "hosts/php/translate/values.h"

/* Gives -1, 0 or 1 as order_of_lists() does, having dropped `right`, and `left` unless it is kept. Or else
 * gives no value, and leaves the opline to its stock handler. Both were read as MOVING. */
graft_value order_arrays(translation *t, value left, value right, bool is_strict, bool keeps_left);
/* Tells the cycle collector of both, if a comparison that is not strict does so. */
void note_compared_arrays(translation *t, value left, value right);

#endif
