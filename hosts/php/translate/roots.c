/* Candidates for the cycle collector. */
#include "hosts/php/translate/roots.h"

#include "hosts/php/translate/consumers.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"

static void note_if(translation *t, value noted, bool only_if_shared)
{
    if (!may_be_collectable(t, noted))
        return;
    graft_value address = pointer_of(t, noted);
    graft_block after = graft->block(t->builder, false);
    if (noted.type != TYPE_OBJECT)
        unless_jump(t, is_collectable(t, noted), after, GRAFT_EVEN);
    if (only_if_shared)
        unless_jump(t, op2k(t, GRAFT_NE, count_of(t, address), 1), after, 20);
    unless_jump(t, may_leak(t, address), after, 20);
    require_released(t, CALL(t, NOTE_ROOT, address));
    end_when(t, after);
}

void note_as_root(translation *t, value released)
{
    if (released.type == TYPE_REFERENCE) {
        place inside = inside_reference(released.payload, TARGET);
        released = (value){.payload = load(t, GRAFT_I64, inside.address, inside.offset, inside.aliases),
                           .tag = load_tag(t, inside)};
    }
    note_if(t, released, false);
}

void let_go_of_unowned(translation *t, uint32_t slot)
{
    if (graft->slot_mark(t->builder, slot) == BORROWED)
        note_as_root(t, read_slot(t, slot));
}

static bool only_uses_briefly(const zend_op *consumer)
{
    switch (consumer->opcode) {
    case ZEND_ASSIGN: return consumer->op1_type == IS_CV;
    case ZEND_FREE:
    case ZEND_FETCH_DIM_R:
    case ZEND_FETCH_LIST_R:
    case ZEND_FETCH_OBJ_R:
    case ZEND_INIT_METHOD_CALL: return true;
    default: return false;
    }
}

static bool is_released_soon(translation *t, uint32_t depth)
{
    const graft_frame *frame = graft->frame(t->builder, depth);
    const unit *owner = frame->user;
    uint32_t pc = depth == t->depth ? t->pc : frame->pc;
    const call_shape *shape = owner->shape.call_at[pc];
    const zend_op *consumer = final_consumer(
        t, depth, &owner->opcodes[shape->is_constructor ? shape->start : pc], &owner->opcodes[pc]);
    return consumer && only_uses_briefly(consumer);
}

/* Most results have no other owner, and are freed or noted when their user lets go. */
void note_result(translation *t, value result, uint32_t depth)
{
    note_if(t, result, is_released_soon(t, depth));
}
