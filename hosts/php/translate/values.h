/* Values in slots, operands and results. */
#ifndef GRAFT_PHP_TRANSLATE_VALUES_H
#define GRAFT_PHP_TRANSLATE_VALUES_H

#include "hosts/php/translate/translation.h"

/* Copying a value does not count a reference. The copy is marked instead, and the count is made up for only
 * before something could free the value or change it in place. Most copies are gone by then. */
typedef enum mark {
    OWNED,    /* or not counted at all */
    BORROWED, /* good until anything is released or changed in place */
    LENT      /* a temporary or argument, good until a variable of its frame is */
} mark;

typedef struct value {
    value_type type;
    mark mark;
    graft_value payload, tag;
    uint32_t temporary; /* 1 more than the slot that still holds it, whose mark is then the one to trust */
    zend_class_entry *exact_class; /* if it is known on this path */
    bool is_dereferenced;
} value;

value scalar(translation *t, value_type type, graft_value payload);
value boolean(translation *t, graft_value condition);
value counted(translation *t, value_type type, graft_value payload, mark how);
value constant_value(translation *t, const zval *constant);
/* Of a value of any type. */
graft_value pointer_of(translation *t, value of);
graft_value bits_of(translation *t, value of);
graft_value has_type(translation *t, graft_value tag, value_type type);
/* Whether a tag is that of something a program can hold: not undefined, and no reference. */
graft_value is_plain_tag(translation *t, graft_value tag);

uint32_t slot_of(translation *t, znode_op operand);
graft_value slot_address(translation *t, uint32_t slot);
value_type slot_type(translation *t, uint32_t slot);
value read_slot(translation *t, uint32_t slot);
void write_slot(translation *t, uint32_t slot, value written);
void forget_slot(translation *t, uint32_t slot);

/* The only type recorded on a channel, or TYPE_ANY. */
value_type single_type(translation *t, channel types);
bool saw_type(translation *t, channel types, value_type type);
bool saw_any_type(translation *t, channel types);
bool saw_counted(translation *t, channel types);

enum reading {
    EXACTLY = 1, /* translate the opline once for each recorded type, rather than give TYPE_ANY */
    MOVING = 2,  /* the value is going to be taken; otherwise it is guarded not to die when dropped */
    QUIETLY = 4  /* an undefined variable reads as null */
};

uint8_t operand_kind(translation *t, channel which);
uint32_t operand_slot(translation *t, channel which);
/* Narrows a slot by the recording, as far as `how` allows. */
value_type narrow_slot(translation *t, uint32_t slot, channel types, unsigned how);
/* The same for a value that is in no slot, through decide(). */
value narrow_value(translation *t, value wide, channel types);
/* The value of an operand, behind any reference. Check it with is_usable(). */
value read_operand(translation *t, channel which, unsigned how);
static inline bool is_usable(value read)
{
    return read.type != TYPE_UNDEFINED && read.type < TYPE_REFERENCE;
}
void set_result(translation *t, value result);
/* Both set the result and go on to the next opline; conclude() also takes a fused branch. They
 * return true. */
bool produce(translation *t, value result);
bool conclude(translation *t, graft_value condition);

void remember(translation *t, origin known);
origin origin_of(translation *t, graft_value address);

#endif
