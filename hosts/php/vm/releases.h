/* What patch releases of PHP have changed in the steps that Graft repeats. */
#ifndef GRAFT_PHP_VM_RELEASES_H
#define GRAFT_PHP_VM_RELEASES_H

#include "hosts/php/vm/host.h"

typedef struct release_traits {
    /* Whether these take a reference and release it, which the cycle collector hears of. */
    bool sorts_hold_array; /* not those by key that take no callback */
    bool implode_holds_array;
    bool shift_holds_element, pop_holds_element;
    bool comparison_holds_arrays; /* but not a strict one */
    bool count_holds_object;      /* GH-21605 */

    bool result_check_unwraps; /* GH-21972: every reference, and not only where a class is checked */
} release_traits;

/* Of the PHP that is running, which may be a later one than the extension was built for. */
extern release_traits this_release;

/* Before any function is overridden. */
void releases_look_up(void);

#endif
