/* What patch releases of PHP have changed in the steps that Graft repeats. */
#ifndef GRAFT_PHP_VM_RELEASES_H
#define GRAFT_PHP_VM_RELEASES_H

#include "hosts/php/vm/host.h"

typedef struct release_traits {
    bool sorts_hold_array;     /* GH-16648; not those by key that take no callback */
    bool count_holds_object;   /* GH-21605 */
    bool shift_moves;          /* GH-16957: array_shift() no longer copies the element and then releases it */
    bool pop_moves;            /* GH-17447: nor does array_pop() */
    bool result_check_unwraps; /* GH-21972: every reference, and not only where a class is checked */
} release_traits;

/* Of the PHP that is running, which may be a later one than the extension was built for. */
extern release_traits this_release;

void releases_look_up(void);

#endif
