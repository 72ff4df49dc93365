/* The VM tells the cycle collector of each array or object that outlives the release of a variable, and the
 * collector runs when it has heard of enough. Their order decides that of destructors, and the ids of later
 * objects. So compiled code tells it of the same ones at the same points, also where it leaves a count out.
 * Each of these may exit, without having done anything. */
#ifndef GRAFT_PHP_TRANSLATE_ROOTS_H
#define GRAFT_PHP_TRANSLATE_ROOTS_H

#include "hosts/php/translate/values.h"

void note_as_root(translation *t, value released);
/* For a slot that the VM would release now. */
void let_go_of_unowned(translation *t, uint32_t slot);
/* Whether it can hear of so many more without running. This one never exits. */
graft_value has_room_for_roots(translation *t, graft_value more);

#endif
