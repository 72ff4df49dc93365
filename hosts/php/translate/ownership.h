/* Reference counts. */
#ifndef GRAFT_PHP_TRANSLATE_OWNERSHIP_H
#define GRAFT_PHP_TRANSLATE_OWNERSHIP_H

#include "hosts/php/translate/values.h"

bool may_be_counted(translation *t, value of);
graft_value count_of(translation *t, graft_value address);
void add_reference(translation *t, value to);
/* Moves a value out of its temporary, if it is in one. No guard of this opline may follow. */
value take(translation *t, value taken);
/* take(), and makes it OWNED. */
value own(translation *t, value taken);
/* Guards that dropping the value frees nothing but a string. False if it has been seen to. */
bool outlives_temporary(translation *t, value read);
/* Frees only a string: anything else that is OWNED must have another owner. */
void drop(translation *t, value dropped);
/* Drops the container and key that led to a place, where they are temporaries. */
void drop_operands(translation *t);
/* Makes owners of the BORROWED slots, of the innermost frame's LENT temporaries, or of both. */
void settle_borrowed(translation *t);
void settle_lent(translation *t);
void settle_all(translation *t);
void settle_slot(translation *t, uint32_t slot);
/* Gives up an owned value that is still in its place, or exits without having done so. Settle first. */
void release(translation *t, value released);
/* Drops or releases what is in a temporary, which may hold the last reference. */
void free_temporary(translation *t, value freed);
/* Both take a release_status. */
void require_no_collection(translation *t, graft_value status);
void require_released(translation *t, graft_value status);
graft_value may_leak(translation *t, graft_value address);
bool may_be_collectable(translation *t, value of);
graft_value is_collectable(translation *t, value of);

#endif
