/* The versions are those in which each fix was released. */
#include "hosts/php/vm/releases.h"

release_traits this_release;

/* A change is in each later patch release of its two branches, and in all later branches. */
static bool has_change(zend_long running, zend_long first, zend_long first_of_next_branch)
{
    return running >= (running / 100 == first / 100 ? first : first_of_next_branch);
}

void releases_look_up(void)
{
    zend_long running = Z_LVAL_P(zend_get_constant_str(ZEND_STRL("PHP_VERSION_ID")));
    this_release = (release_traits){.sorts_hold_array = has_change(running, 80226, 80314),
                                    .count_holds_object = has_change(running, 80421, 80506),
                                    .shift_moves = has_change(running, 80315, 80402),
                                    .pop_moves = has_change(running, 80317, 80404),
                                    .result_check_unwraps = has_change(running, 80423, 80508)};
}
