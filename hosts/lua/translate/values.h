/* Lua values in IR. */
#ifndef GRAFT_LUA_TRANSLATE_VALUES_H
#define GRAFT_LUA_TRANSLATE_VALUES_H

#include "hosts/lua/translate/profile.h"
#include "hosts/lua/translate/translator.h"

/* The addresses of a value's parts. The tag's is 0 where they lie together, as in a vm_value. */
typedef struct value_place {
    graft_value payload, tag;
    value_type held; /* An exact type that finding the place has checked for, or TYPE_ANY. */
} value_place;

static inline value_place whole(graft_value address)
{
    return (value_place){.payload = address};
}

extern const graft_slot_type value_types[TYPE_COUNT];
graft_slot typed(value_type type, graft_value payload);
graft_slot constant_value(const translator *t, const vm_value *constant);
graft_slot boolean_value(const translator *t, graft_value condition);
graft_slot string_value(const translator *t, graft_value string);
bool is_string_type(value_type type);
bool has_exact_tag(value_type type);
graft_value tag_of(const translator *t, graft_slot value);
graft_value bits_of(const translator *t, graft_slot value);
graft_value is_of_type(const translator *t, graft_slot value, value_type type);
graft_value is_truthy(const translator *t, graft_slot value);
/* The value as one of a type that it is known to have, or is guarded to. */
graft_slot assume_type(const translator *t, graft_slot value, value_type type);
graft_slot require_type(const translator *t, graft_slot value, value_type type);
/* The one type other than nil that was recorded on a channel, or TYPE_ANY. */
value_type recorded_type(const translator *t, int on, bool *saw_nil, bool *saw_other);
graft_value load_tag(const translator *t, value_place place, graft_aliases families);
graft_slot load_as(const translator *t, value_place place, graft_aliases families, value_type type);
void store_payload(const translator *t, value_place place, graft_aliases families, graft_slot value);
void store_value(const translator *t, value_place place, graft_aliases families, graft_slot value);
/* Reading materialises a virtual table, and peeking does not. */
graft_slot peek_slot(const translator *t, int slot);
graft_slot peek_register(const translator *t, int index);
graft_slot peek_operand(const translator *t, const operand *source, int position, uint32_t most_types);
graft_slot read_slot(const translator *t, int slot);
void write_slot(const translator *t, int slot, graft_slot value);
graft_slot read_register(const translator *t, int index);
void write_register(const translator *t, int index, graft_slot value);
/* Narrowed by the types recorded for the operand at `position`, if there are at most `most_types`. */
graft_slot read_operand(const translator *t, const operand *source, int position, uint32_t most_types);
/* The value of a table store, whose type the baseline tier does not guess. */
graft_slot read_stored(const translator *t, const operand *source);
/* The slot of an inlined frame's function. */
int function_slot_of(const translator *t);
graft_value running_closure(const translator *t);
graft_value upvalue_at(const translator *t, int index);

#endif
