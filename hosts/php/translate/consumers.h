/* What becomes of an opline's result. */
#ifndef GRAFT_PHP_TRANSLATE_CONSUMERS_H
#define GRAFT_PHP_TRANSLATE_CONSUMERS_H

#include "hosts/php/translate/translation.h"

/* The first opline to take the result of `maker`, in the frame at `depth` or in one that it is inlined into
 * and returns that to. NULL if none comes soon, or the result is not used. */
const zend_op *final_consumer(translation *t, uint32_t depth, const zend_op *maker);

#endif
