/* A function's own side of a call: receiving the arguments, and returning. */
#include "hosts/php/translate/returns.h"

#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/compare.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/translate/roots.h"
#include "hosts/php/translate/values.h"
#include "hosts/php/vm/names.h"
#include "hosts/php/vm/releases.h"

/* More variables than this are released by one helper. */
#define MAX_INLINE_RELEASES 4

static bool check_in_place(translation *t, uint32_t slot, value checked, const zend_type *declared)
{
    value conformed = checked;
    if (!is_usable(checked) || !conform(t, &conformed, declared, NULL, CLASSES))
        return false;
    if (conformed.type != checked.type) {
        if (checked.is_dereferenced)
            return false;
        write_slot(t, slot, conformed);
    }
    return true;
}

/* A parameter that was not passed is undefined. */
bool translate_parameter(translation *t)
{
    uint32_t slot = slot_of(t, t->opline->result);
    const zend_type *declared = &t->unit->body.arg_info[t->opline->op1.num - 1].type;
    bool needs_type = saw_type(t, FIRST, TYPE_UNDEFINED) || saw_type(t, FIRST, TYPE_REFERENCE) ||
                      (ZEND_TYPE_IS_SET(*declared) && ZEND_TYPE_PURE_MASK(*declared) != MAY_BE_ANY);
    value_type type = needs_type ? narrow_slot(t, slot, FIRST, EXACTLY) : slot_type(t, slot);
    if (type == TYPE_UNDEFINED) {
        const zval *given = fixed_default(t->opline, t->unit->scope);
        value fallback = given ? constant_value(t, given) : scalar(t, TYPE_UNDEFINED, 0);
        /* PHP has checked only a literal's type. */
        bool is_literal = given == RT_CONSTANT(t->opline, t->opline->op2);
        if (!is_usable(fallback) || (!is_literal && ZEND_TYPE_IS_SET(*declared) &&
                                     !ZEND_TYPE_CONTAINS_CODE(*declared, Z_TYPE_P(given))))
            return false;
        write_slot(t, slot, fallback);
        return go_on(t);
    }
    value received = read_slot(t, slot);
    if (type == TYPE_ANY && received.mark == OWNED)
        require(t, needs_type ? is_plain_tag(t, received.tag) : op2k(t, GRAFT_NE, received.tag, IS_UNDEF),
                "an argument is left out now");
    if (type == TYPE_REFERENCE && ZEND_TYPE_IS_SET(*declared))
        received = read_place(t, inside_reference(received.payload, INNER + FIRST));
    else if (type == TYPE_REFERENCE)
        return go_on(t);
    return check_in_place(t, slot, received, declared) && go_on(t);
}

static graft_value argument_count(translation *t)
{
    if (t->depth == 0)
        return load_fixed(t, GRAFT_I32, t->root_frame, offsetof(zend_execute_data, This.u2.num_args));
    const graft_frame *caller = graft->frame(t->builder, t->depth - 1);
    return i32(t, ((const unit *)caller->user)->shape.call_at[caller->pc]->argument_count);
}

bool translate_argument_count(translation *t)
{
    return produce(t, scalar(t, TYPE_INTEGER, widen(t, argument_count(t))));
}

/* A variadic function is never inlined. */
bool translate_variadic_parameter(translation *t)
{
    const zend_op_array *body = &t->unit->body;
    zend_type declared = body->arg_info[body->num_args].type;
    if (ZEND_TYPE_IS_COMPLEX(declared))
        return false;
    if (ZEND_TYPE_IS_SET(declared))
        require(t,
                CALL(t, ARGUMENTS_CONFORM, t->root_frame, i32(t, ZEND_TYPE_PURE_MASK(declared) & MAY_BE_ANY)),
                "a value does not have its declared type");
    graft_value flags =
        load(t, GRAFT_I32, t->root_frame, offsetof(zend_execute_data, This.u1.type_info), FRAMES);
    require(t, negation(t, has_bits(t, flags, ZEND_CALL_HAS_EXTRA_NAMED_PARAMS)), "an argument is named now");
    prepare_allocation(t);
    graft_variable array = variable_of(t, pointer(t, &zend_empty_array)),
                   tag = variable_of(t, i32(t, IS_ARRAY));
    graft_block after = when(t, op2k(t, GRAFT_UGT, argument_count(t), body->num_args), GRAFT_EVEN);
    set(t, array, CALL(t, GATHER_ARGUMENTS, t->root_frame));
    set(t, tag, i32(t, IS_ARRAY_EX));
    end_when(t, after);
    return produce(t, (value){.type = TYPE_ARRAY, .payload = get(t, array), .tag = get(t, tag)});
}

/* Replaces the reference in a variable by its value. */
static void unwrap_variable(translation *t, uint32_t slot, value inside)
{
    inside.mark = graft->slot_mark(t->builder, slot) == OWNED ? OWNED : BORROWED;
    if (inside.mark == OWNED) {
        settle_borrowed(t);
        CALL(t, UNWRAP_REFERENCE, read_slot(t, slot).payload);
    }
    write_slot(t, slot, inside);
}

/* The types whose reference the VM unwraps as it checks them, as a mask. */
static uint32_t unwrapped_types(translation *t, const zend_type *declared)
{
    uint32_t mask = ZEND_TYPE_PURE_MASK(*declared);
    if (t->unit->body.fn_flags & ZEND_ACC_RETURN_REFERENCE)
        return 0;
    if (this_release.result_check_unwraps)
        return MAY_BE_ANY;
    return ZEND_TYPE_IS_COMPLEX(*declared) || (mask & (MAY_BE_STATIC | MAY_BE_CALLABLE))
               ? (MAY_BE_ARRAY | MAY_BE_OBJECT) & ~mask
               : 0;
}

bool translate_result_check(translation *t)
{
    if (operand_kind(t, FIRST) == IS_CONST || operand_kind(t, FIRST) == IS_UNUSED)
        return false;
    const zend_type *declared = &t->unit->body.arg_info[-1].type;
    bool converts = saw_type(t, FIRST, TYPE_INTEGER) && !(ZEND_TYPE_PURE_MASK(*declared) & MAY_BE_LONG);
    uint32_t slot = operand_slot(t, FIRST);
    value checked = read_operand(t, FIRST, MOVING | (converts ? EXACTLY : 0));
    uint32_t unwrapped = checked.is_dereferenced ? unwrapped_types(t, declared) : 0;
    if (unwrapped && slot_type(t, slot) != TYPE_REFERENCE)
        return false;
    bool unwraps = unwrapped == MAY_BE_ANY ||
                   (unwrapped && decide(t, type_is_in(t, checked, unwrapped), true, true, NULL));
    if (!check_in_place(t, slot, checked, declared))
        return false;
    if (unwraps)
        unwrap_variable(t, slot, checked);
    return go_on(t);
}

static bool owes_release(translation *t, uint32_t slot)
{
    value_type type = slot_type(t, slot);
    if ((type != TYPE_ANY && type < TYPE_STRING) || graft->slot_mark(t->builder, slot) != OWNED)
        return false;
    return type == TYPE_ANY || may_be_counted(t, read_slot(t, slot));
}

static uint32_t context_holder(translation *t)
{
    bool is_closure = !graft->frame(t->builder, t->depth)->note;
    return context_of_frame(t, t->depth) + (is_closure ? CONTEXT_FUNCTION : CONTEXT_THIS);
}

static graft_value owns_context(translation *t)
{
    return has_bits(t, read_slot(t, context_of_frame(t, t->depth) + CONTEXT_FLAGS).payload, OWNERSHIP_FLAGS);
}

/* Releasing an inlined frame's object or closure settles every slot, so its variables must be gone
 * by then. */
static bool owes_context(translation *t)
{
    return t->depth > 0 && graft->slot_mark(t->builder, context_holder(t)) == OWNED &&
           !is_false(t, owns_context(t));
}

/* Returns the first variable that owes a release, having let go of those before it. */
static uint32_t let_go_until_owner(translation *t, uint32_t kept, bool is_copied)
{
    uint32_t slot = t->first_slot;
    for (; slot < t->first_slot + t->unit->body.last_var && (slot == kept || !owes_release(t, slot)); slot++)
        if (slot != kept)
            let_go_of_unowned(t, slot);
        else if (is_copied)
            note_as_root(t, read_slot(t, slot));
    return slot;
}

/* Each release leaves its variable null, so that the interpreter can take over at any of them. */
static void release_variables(translation *t, uint32_t kept, bool is_copied)
{
    uint32_t end = t->first_slot + t->unit->body.last_var, first = let_go_until_owner(t, kept, is_copied),
             owed = 0;
    /* A borrowed variable may be the last to let go of what an earlier one owns, and the order of freeing
     * shows. The others need not be counted for the sake of releasing them. */
    for (uint32_t slot = t->first_slot; slot < end; slot++)
        if (slot != kept && graft->slot_mark(t->builder, slot) != OWNED &&
            (slot < first || slot_type(t, slot) == TYPE_STRING))
            write_slot(t, slot, scalar(t, TYPE_NULL, 0));
    if (first == end && !owes_context(t))
        return;
    settle_all(t);
    for (uint32_t slot = first; slot < end; slot++)
        owed += slot != kept && owes_release(t, slot);
    if (owed > (t->is_baseline ? 1 : MAX_INLINE_RELEASES) && t->depth == 0) {
        graft->write_slots(t->builder, first, end - first);
        for (uint32_t slot = first; slot < end; slot++)
            if (slot != kept)
                forget_slot(t, slot);
        require_released(t, CALL(t, RELEASE_VARIABLES, slot_address(t, first), i32(t, end - first),
                                 kept == NO_SLOT ? word(t, 0) : slot_address(t, kept)));
        return;
    }
    for (uint32_t slot = first; slot < end; slot++) {
        bool is_lent = graft->slot_mark(t->builder, slot) != OWNED;
        if (slot == kept ? is_copied : is_lent)
            note_as_root(t, read_slot(t, slot));
        if (slot == kept || (!is_lent && !owes_release(t, slot)))
            continue;
        if (!is_lent)
            release(t, read_slot(t, slot));
        write_slot(t, slot, scalar(t, TYPE_NULL, 0));
    }
}

static void release_context(translation *t)
{
    uint32_t holder = context_holder(t);
    graft_value is_owned = owns_context(t);
    bool is_lent = graft->slot_mark(t->builder, holder) != OWNED;
    let_go_of_unowned(t, holder);
    if (is_false(t, is_owned) || is_lent)
        return;
    graft_value object = pointer_of(t, read_slot(t, holder));
    settle_all(t);
    graft_block after = when(t, is_owned, GRAFT_LIKELY);
    release(t, counted(t, TYPE_OBJECT, object, OWNED));
    end_when(t, after);
}

void release_frame(translation *t, uint32_t kept, bool is_copied)
{
    release_variables(t, kept, is_copied);
    if (t->depth)
        release_context(t);
}

static const zend_op *inlined_call(translation *t)
{
    const graft_frame *caller = graft->frame(t->builder, t->depth - 1);
    return &((const unit *)caller->user)->opcodes[caller->pc];
}

static void return_to_inliner(translation *t, value returned, bool is_used)
{
    uint32_t context = context_of_frame(t, t->depth);
    graft_frame caller = *graft->frame(t->builder, t->depth - 1);
    const zend_op *call = inlined_call(t);
    graft->forget_slots(t->builder, context, UINT32_MAX);
    graft->pop_frame(t->builder);
    if (returned.mark == LENT)
        returned.mark = BORROWED;
    if (is_used)
        write_slot(t, caller.first_slot + EX_VAR_TO_NUM(call->result.var), returned);
    graft->go(t->builder, caller.pc + 1);
}

/* For variables that have a symbol table, or whose release has been seen to run destructors. */
static bool return_through_helper(translation *t, graft_value destination)
{
    value returned = read_operand(t, FIRST, MOVING);
    if (!is_usable(returned) ||
        (!destination && returned.temporary && returned.type != TYPE_STRING && may_be_counted(t, returned)))
        return false;
    bool is_variable = destination && operand_kind(t, FIRST) == IS_CV;
    if (!destination)
        drop(t, returned);
    else if (is_variable)
        store_opline(t, 0);
    else
        store_in_frame(t, destination, own(t, returned));
    graft->write_slots(t->builder, 0, t->unit->body.last_var);
    graft_value variable = is_variable ? slot_address(t, operand_slot(t, FIRST)) : word(t, 0);
    graft->ret(t->builder, (graft_value[]){CALL(t, LEAVE_FRAME, t->root_frame, variable)});
    return true;
}

static bool needs_helper_to_return(translation *t)
{
    if (t->has_failed || saw(t, SAW_UNUSUAL))
        return true;
    graft_value flags =
        load(t, GRAFT_I32, t->root_frame, offsetof(zend_execute_data, This.u1.type_info), FRAMES);
    return decide(t, has_bits(t, flags, ZEND_CALL_HAS_SYMBOL_TABLE), t->unit->shape.is_exposed, true,
                  "the function has a symbol table");
}

bool translate_return(translation *t)
{
    if (!t->unit->body.function_name || (t->has_failed && t->depth))
        return false;
    graft_value destination =
        t->depth ? 0 : load_fixed(t, GRAFT_PTR, t->root_frame, offsetof(zend_execute_data, return_value));
    bool is_used = destination ? decide(t, op2k(t, GRAFT_NE, destination, 0), saw(t, SAW_YES), saw(t, SAW_NO),
                                        "a result is used in another way now")
                               : inlined_call(t)->result_type != IS_UNUSED;
    if (destination && needs_helper_to_return(t))
        return return_through_helper(t, is_used ? destination : 0);
    value returned = read_operand(t, FIRST, is_used || operand_kind(t, FIRST) != IS_CV ? MOVING : 0);
    uint32_t kept = is_used && operand_kind(t, FIRST) == IS_CV ? operand_slot(t, FIRST) : NO_SLOT;
    if (!is_usable(returned) ||
        (returned.is_dereferenced && kept != NO_SLOT && slot_type(t, kept) != TYPE_REFERENCE))
        return false;
    if (!is_used && returned.temporary) {
        free_temporary(t, returned);
        write_slot(t, returned.temporary - 1, scalar(t, TYPE_NULL, 0));
    }

    /* The VM moves a value out of its variable, and tells the collector of it first. */
    if (kept != NO_SLOT && !returned.is_dereferenced)
        note_as_root(t, returned);
    release_frame(t, kept, returned.is_dereferenced);
    if (kept != NO_SLOT && returned.is_dereferenced)
        unwrap_variable(t, kept, returned);
    if (kept != NO_SLOT)
        returned.temporary = kept + 1;

    if (t->depth) {
        return_to_inliner(t, take(t, returned), is_used);
        return true;
    }
    if (is_used)
        store_in_frame(t, destination, own(t, returned));
    graft->ret(t->builder, (graft_value[]){i32(t, REGION_RETURNED)});
    return true;
}
