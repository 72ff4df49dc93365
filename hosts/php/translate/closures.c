/* Makes closures, and gives them the variables that they capture. */
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/references.h"
#include "hosts/php/vm/layouts.h"

#include <Zend/zend_closures.h>

bool translate_new_closure(translation *t)
{
    const zend_op_array *body = &t->unit->body, *defined = body->dynamic_func_defs[t->opline->op2.num];
    if (!body->function_name)
        return false;
    bool binds = !((body->fn_flags | defined->fn_flags) & ZEND_ACC_STATIC);
    graft_value object = pick(t, has_this(t), this_object(t).payload, word(t, 0));
    graft_value called = called_scope(t);
    /* A closure that has no scope may still be called on behalf of a class. */
    if (!called)
        require(t, op2k(t, GRAFT_EQ, this_object(t).payload, 0), "a closure has a class but no scope");
    prepare_allocation(t);
    graft_value closure = CALL(t, NEW_CLOSURE, pointer(t, defined), pointer(t, t->unit->scope),
                               called ? called : word(t, 0), binds ? object : word(t, 0));
    remember(t, (origin){.pointer = closure, .type = zend_ce_closure});
    return produce(t, counted(t, TYPE_OBJECT, closure, OWNED));
}

/* The new closure's own table holds null there so far. */
bool translate_capture(translation *t)
{
    uint32_t flags = t->opline->extended_value;
    value captured;
    if (flags & ZEND_BIND_REF) {
        prepare_sharing(t, SECOND);
        captured = share_operand(t, SECOND);
    } else if (!is_usable(captured = read_operand(t, SECOND, MOVING))) {
        return false;
    }
    graft_value table =
        load(t, GRAFT_PTR, pointer_of(t, read_slot(t, operand_slot(t, FIRST))),
             offsetof(closure_layout, function.op_array.ZEND_MAP_PTR(static_variables_ptr)), GLOBALS);
    store_value(t,
                heap_place(array_field(t, table, offsetof(zend_array, arData)),
                           flags & ~(ZEND_BIND_REF | ZEND_BIND_IMPLICIT), ELEMENTS),
                own(t, captured));
    return go_on(t);
}
