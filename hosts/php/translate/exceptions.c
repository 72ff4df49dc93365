/* A throw whose catch lies in the region becomes a jump, out of as many inlined frames as it takes. Where
 * unwinding has more to do than release variables, the interpreter does it. */
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/translate/returns.h"
#include "hosts/php/translate/roots.h"

#include <Zend/zend_exceptions.h>

#define NO_CATCH UINT32_MAX

typedef struct handler {
    uint32_t depth;
    const zend_op *first; /* of the row of catches */
} handler;

/* The opline may be translated again, for another of its ways. */
typedef struct position {
    unit *unit;
    uint32_t pc, depth, first_slot;
} position;

static position position_of(const translation *t)
{
    return (position){t->unit, t->pc, t->depth, t->first_slot};
}

static void go_back(translation *t, position to)
{
    t->unit = to.unit;
    t->pc = to.pc;
    t->opline = &to.unit->opcodes[to.pc];
    t->depth = to.depth;
    t->first_slot = to.first_slot;
}

static const zend_try_catch_element *innermost_try(const zend_op_array *body, uint32_t pc)
{
    const zend_try_catch_element *found = NULL;
    for (int i = 0; i < body->last_try_catch; i++) {
        const zend_try_catch_element *block = &body->try_catch_array[i];
        if (block->try_op <= pc && (pc < block->catch_op || pc < block->finally_end))
            found = block;
    }
    return found;
}

static bool abandons_temporaries(const zend_op_array *body, uint32_t pc, uint32_t catch_pc)
{
    for (int i = 0; i < body->last_live_range; i++)
        if (body->live_range[i].start <= pc && pc < body->live_range[i].end &&
            catch_pc >= body->live_range[i].end)
            return true;
    return false;
}

/* `first` is NULL if there is none that can be jumped to. */
static handler find_handler(translation *t)
{
    for (uint32_t depth = t->depth + 1; depth-- > 0;) {
        const unit *owner = graft->frame(t->builder, depth)->user;
        bool is_caller = depth < t->depth;
        uint32_t pc = is_caller ? graft->frame(t->builder, depth)->pc : t->pc;
        const zend_try_catch_element *block = innermost_try(&owner->body, pc);
        const call_shape *pending = is_caller ? owner->shape.call_at[pc]->outer : owner->shape.call_at[pc];
        if (pending || (block && pc >= block->catch_op) ||
            (is_caller && graft->failures(owner->function, pc + 1)) ||
            abandons_temporaries(&owner->body, pc, block ? block->catch_op : NO_CATCH))
            break;
        if (block)
            return (handler){depth, &owner->opcodes[block->catch_op]};
    }
    return (handler){0};
}

static uintptr_t catch_for(translation *t, zend_class_entry *type, const void *first)
{
    (void)t;
    return instanceof_function(type, zend_ce_throwable) ? (uintptr_t)find_catch(first, type) : 0;
}

/* An exit from here on finds the exception pending, at the call that is left. */
static void leave_frame(translation *t, value thrown, uint32_t kept)
{
    release_frame(t, kept, true);
    if (thrown.payload) {
        thrown.temporary = kept == NO_SLOT ? thrown.temporary : kept + 1;
        store(t, vm_global(t, &EG(exception)), 0, own(t, thrown).payload, GLOBALS);
    }
    graft->forget_slots(t->builder, context_of_frame(t, t->depth), UINT32_MAX);
    graft_frame caller = *graft->frame(t->builder, t->depth - 1);
    graft->pop_frame(t->builder);
    move_to(t, &caller);
    if (t->opline->result_type != IS_UNUSED)
        write_slot(t, slot_of(t, t->opline->result), scalar(t, TYPE_UNDEFINED, 0));
    store_opline(t, t->depth);
    t->pc++;
}

/* The recorder notes nothing of the variable, so this goes by what is known of it. */
static void catch_in(translation *t, const zend_op *catcher, value thrown, bool is_pending)
{
    uint32_t slot = slot_of(t, catcher->result);
    settle_all(t);
    settle_slot(t, slot);
    value old = read_slot(t, slot);
    require(t, negation(t, has_type(t, old.tag, TYPE_REFERENCE)), "what is caught goes into a reference");
    release(t, old);
    if (is_pending)
        store(t, vm_global(t, &EG(exception)), 0, word(t, 0), GLOBALS);
    set_variable(t, slot, is_pending ? counted(t, TYPE_OBJECT, thrown.payload, OWNED) : thrown);
}

/* A catch without a variable releases the exception, which may run a destructor. */
static void catch_and_release(translation *t, value thrown, bool is_pending)
{
    settle_borrowed(t);
    if (is_pending) {
        release(t, counted(t, TYPE_OBJECT, thrown.payload, OWNED));
        store(t, vm_global(t, &EG(exception)), 0, word(t, 0), GLOBALS);
    } else if (thrown.temporary && graft->slot_mark(t->builder, thrown.temporary - 1) == OWNED) {
        release(t, thrown);
    } else {
        note_as_root(t, thrown);
    }
    if (!is_pending)
        take(t, thrown);
}

bool translate_throw(translation *t)
{
    handler found = find_handler(t);
    if (!found.first || zend_throw_exception_hook)
        return false;
    value thrown = read_operand(t, FIRST, EXACTLY | MOVING);
    uint32_t kept = operand_kind(t, FIRST) == IS_CV ? operand_slot(t, FIRST) : NO_SLOT;
    if (thrown.type != TYPE_OBJECT || thrown.is_dereferenced)
        return false;
    const zend_op *catcher = (const zend_op *)agree_on_class(t, thrown, CLASSES, catch_for, found.first);
    bool is_far = found.depth < t->depth;
    if (!catcher || (!is_far && catcher->result_type == IS_CV && slot_of(t, catcher->result) == kept))
        return false;
    /* An earlier catch may name the class by an alias. */
    if (catcher != found.first)
        require(t,
                negation(t, CALL(t, IS_CAUGHT_SOONER, pointer(t, found.first), pointer(t, catcher),
                                 thrown.payload)),
                "another catch takes an exception now");
    require(t, op2k(t, GRAFT_EQ, load(t, GRAFT_PTR, vm_global(t, &EG(prev_exception)), 0, GLOBALS), 0),
            "an earlier exception is put aside");

    position thrower = position_of(t);
    if (is_far)
        leave_frame(t, thrown, kept);
    while (t->depth > found.depth)
        leave_frame(t, scalar(t, TYPE_NULL, 0), NO_SLOT);
    if (catcher->result_type == IS_CV)
        catch_in(t, catcher, thrown, is_far);
    else
        catch_and_release(t, thrown, is_far);
    go_to(t, pc_of(&t->unit->body, catcher) + 1);
    go_back(t, thrower);
    return true;
}
