/* The cycle collector runs when it has heard of enough values. The VM tells it of each array or object that
 * outlives a release, so compiled code must too where it leaves a count out. Each of these may exit, without
 * having done anything. */
#ifndef GRAFT_PHP_TRANSLATE_ROOTS_H
#define GRAFT_PHP_TRANSLATE_ROOTS_H

#include "hosts/php/translate/values.h"

void note_as_root(translation *t, value released);
/* For a slot that the VM would release now. What is LENT the collector hears of when the lender lets go. */
void let_go_of_unowned(translation *t, uint32_t slot);
/* For the result of the call that the frame at `depth` is making, where the VM has released a copy of it. */
void note_result(translation *t, value result, uint32_t depth);

#endif
