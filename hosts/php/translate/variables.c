/* Oplines on variables, temporaries and constants. */
#include "hosts/php/runtime/arrays.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/compare.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
#include "hosts/php/translate/tuples.h"
#include "hosts/php/translate/values.h"

bool translate_assign(translation *t)
{
    place variable;
    value assigned = read_operand(t, SECOND, MOVING);
    bool is_to_itself = operand_kind(t, SECOND) == IS_CV && t->opline->op1.var == t->opline->op2.var;
    return !is_to_itself && locate_first(t, &variable, true) && assign_to(t, variable, assigned);
}

bool translate_modify_variable(translation *t)
{
    place variable;
    value change = read_change(t);
    return locate_first(t, &variable, true) && modify(t, variable, change);
}

bool translate_copy(translation *t)
{
    if (t->opcode == ZEND_FETCH_THIS) {
        require_this(t);
        return produce(t, this_object(t));
    }
    value copied = read_operand(t, FIRST, MOVING);
    if (!is_usable(copied))
        return false;
    if (t->opcode == ZEND_COPY_TMP) {
        add_reference(t, copied);
        copied.temporary = 0;
        copied.mark = OWNED;
    }
    return t->opcode == ZEND_CHECK_VAR ? go_on(t) : produce(t, copied);
}

bool translate_free(translation *t)
{
    uint32_t slot = operand_slot(t, FIRST);
    value_type type = narrow_slot(t, slot, FIRST, 0);
    if (t->opcode == ZEND_FE_FREE && type != TYPE_ARRAY)
        return false;
    value freed = read_slot(t, slot);
    freed.temporary = slot + 1;
    if (!free_tuple(t, freed))
        free_temporary(t, freed);
    return go_on(t);
}

bool translate_unset_variable(translation *t)
{
    uint32_t slot = operand_slot(t, FIRST);
    if (saw_type(t, FIRST, TYPE_REFERENCE) && narrow_slot(t, slot, FIRST, EXACTLY) == TYPE_ANY)
        return false;
    clear_variable(t, slot, FIRST);
    write_slot(t, slot, scalar(t, TYPE_UNDEFINED, 0));
    return go_on(t);
}

static bool asks_if_empty(translation *t)
{
    return t->opline->extended_value & ZEND_ISEMPTY;
}

bool translate_isset_variable(translation *t)
{
    value tested = read_operand(t, FIRST, QUIETLY | (asks_if_empty(t) ? EXACTLY : 0));
    if (!asks_if_empty(t))
        return conclude(t, negation(t, type_is_in(t, tested, MAY_BE_NULL)));
    return truth_of(t, tested) && conclude(t, negation(t, truth_of(t, tested)));
}

/* The place may be undefined. */
bool conclude_isset(translation *t, place tested)
{
    graft_value tag = load_tag(t, tested), answer;
    if (!asks_if_empty(t)) {
        require(t, negation(t, has_type(t, tag, TYPE_REFERENCE)),
                "an element or property has become a reference");
        answer = op2k(t, GRAFT_UGT, tag, IS_NULL);
    } else if (!decide(t, op2k(t, GRAFT_NE, tag, IS_UNDEF), true, saw(t, SAW_MISSING),
                       "an element is missing")) {
        answer = i32(t, 1);
    } else {
        graft_value truth = truth_of(t, read_place(t, tested));
        if (!truth)
            return false;
        answer = negation(t, truth);
    }
    drop_operands(t);
    return conclude(t, answer);
}

bool translate_constant(translation *t)
{
    graft_value address = 0;
    if (t->opcode == ZEND_FETCH_CONSTANT) {
        address = ask(t, ASK_CONSTANT, NULL);
    } else if (operand_kind(t, SECOND) == IS_CONST) {
        zend_class_entry *type = class_operand(t, t->opline->op1_type, t->opline->op1);
        const zval *fixed =
            type ? fixed_class_constant(type, Z_STR_P(RT_CONSTANT(t->opline, t->opline->op2)), t->unit->scope)
                 : NULL;
        address = fixed ? pointer(t, fixed) : type ? ask(t, ASK_CLASS_CONSTANT, type) : 0;
        graft_value varying = type ? 0 : varying_class(t);
        if (varying)
            address = look_up_in(t, varying, ASK_FIXED_CONSTANT, NULL);
    }
    if (!address)
        return false;
    const zval *known = constant_pointer(t, address);
    return produce(t, known ? constant_value(t, known) : read_place(t, heap_place(address, 0, ELEMENTS)));
}

bool translate_defined(translation *t)
{
    zend_string *name = Z_STR_P(RT_CONSTANT(t->opline, t->opline->op1));
    graft_value constants = load(t, GRAFT_PTR, vm_global(t, &EG(zend_constants)), 0, GLOBALS);
    graft_value found =
        CALL(t, FIND_LITERAL, constants, pointer(t, name), word(t, (int64_t)zend_string_hash_val(name)));
    return conclude(t, op2(t, GRAFT_NE, found, pointer(t, &missing_element)));
}
