/* Tests of one value. */
#ifndef GRAFT_PHP_TRANSLATE_COMPARE_H
#define GRAFT_PHP_TRANSLATE_COMPARE_H

#include "hosts/php/translate/values.h"

/* 0 if there is no native way. */
graft_value truth_of(translation *t, value tested);
graft_value type_is_in(translation *t, value tested, uint32_t mask);

#endif
