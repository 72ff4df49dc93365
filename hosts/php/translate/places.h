/* Things that can be assigned to. */
#ifndef GRAFT_PHP_TRANSLATE_PLACES_H
#define GRAFT_PHP_TRANSLATE_PLACES_H

#include "hosts/php/translate/values.h"

typedef struct place {
    uint32_t variable; /* 1 more than its slot; otherwise it is on the heap: */
    graft_value address;
    uint32_t offset;
    graft_aliases aliases;
    channel types; /* of what it holds */
    const zend_property_info *property;
    bool is_in_reference;
} place;

place heap_place(graft_value address, uint32_t offset, graft_aliases aliases);
place inside_reference(graft_value reference, channel types);
void require_untyped(translation *t, graft_value reference);
graft_value address_of(translation *t, place of);
graft_value load_tag(translation *t, place from);
/* Steps into the reference that a place may hold, if the recording has seen one there. */
place follow_reference(translation *t, place outer, bool for_writing);
/* The place that the first operand names. With `retypes`, what is written there may change its type. */
bool locate_first(translation *t, place *found, bool retypes);
value read_place(translation *t, place from);
/* Once for each recorded type. */
value read_exactly(translation *t, place from);
/* Releases what a place holds, and leaves it null, so that the interpreter can start the opline again. */
void empty_place(translation *t, place held);
void store_value(translation *t, place to, value owned);
/* Replaces `old`, which has been used up, by an owned value. */
void update_place(translation *t, place to, value old, value fresh);
/* Readies a variable for being overwritten. */
void clear_variable(translation *t, uint32_t slot, channel types);
void set_variable(translation *t, uint32_t slot, value assigned);
/* Lets go of what a place on the heap holds. It must be overwritten before anything can look. */
void clear_place(translation *t, place cleared);
bool assign_to(translation *t, place to, value assigned);
/* The same for a place on the heap that holds nothing yet. */
bool fill(translation *t, place to, value assigned);
/* The right side of the opline, if it is a compound assignment, increment or decrement; then the rest
 * of it. */
value read_change(translation *t);
bool modify(translation *t, place changed, value change);
/* Both end the opline. The place of the second may be undefined. */
bool produce_indirection(translation *t, place target);
bool conclude_isset(translation *t, place tested);
/* Makes the count of the array or string in a place true, before that is changed in place. */
void prepare_change(translation *t, place holder);

#endif
