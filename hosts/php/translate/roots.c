/* Candidates for the cycle collector. */
#include "hosts/php/translate/roots.h"

#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/vm/root_buffer.h"

void note_as_root(translation *t, value released)
{
    if (released.type == TYPE_REFERENCE) {
        place inside = inside_reference(released.payload, TARGET);
        released = (value){.payload = load(t, GRAFT_I64, inside.address, inside.offset, inside.aliases),
                           .tag = load_tag(t, inside)};
    }
    if (!may_be_collectable(t, released))
        return;
    graft_value address = pointer_of(t, released);
    /* Only a collection takes what is alive out of the buffer. */
    const graft_question is_noted = {.reads = GLOBALS, .a = address, .b = released.tag, .topic = TYPE_COUNT};
    if (graft->recall(t->builder, &is_noted))
        return;
    graft_block after = graft->block(t->builder, false);
    if (released.type != TYPE_OBJECT)
        unless_jump(t, is_collectable(t, released), after, GRAFT_EVEN);
    unless_jump(t, may_leak(t, address), after, 20);
    require_no_collection(t, CALL(t, NOTE_ROOT, address));
    end_when(t, after);
    graft->remember(t->builder, &is_noted, address);
}

void let_go_of_unowned(translation *t, uint32_t slot)
{
    if (graft->slot_mark(t->builder, slot) != OWNED)
        note_as_root(t, read_slot(t, slot));
}

graft_value has_room_for_roots(translation *t, graft_value more)
{
    graft_value buffer = own_pointer(t, &roots);
    graft_value count = widen(t, load(t, GRAFT_I32, buffer, offsetof(root_buffer, count), ROOTS));
    graft_value threshold = widen(t, load(t, GRAFT_I32, buffer, offsetof(root_buffer, threshold), ROOTS));
    return op2(t, GRAFT_OR, op2(t, GRAFT_ULT, op2(t, GRAFT_ADD, count, more), threshold),
               op2k(t, GRAFT_EQ, load(t, GRAFT_I8, buffer, offsetof(root_buffer, is_enabled), ROOTS), 0));
}
