/* Oplines on variables, temporaries and constants. */
#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/compare.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"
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

/* Unlike the VM this tells the collector of what survives, which can do no harm. */
bool translate_free(translation *t)
{
    uint32_t slot = operand_slot(t, FIRST);
    value_type type = narrow_slot(t, slot, FIRST, 0);
    if (t->opcode == ZEND_FE_FREE && type != TYPE_ARRAY)
        return false;
    value freed = read_slot(t, slot);
    freed.temporary = slot + 1;
    if (freed.mark != OWNED || !may_be_counted(t, freed) || type == TYPE_STRING ||
        (!saw(t, SAW_LAST_REFERENCE) && outlives_temporary(t, freed))) {
        drop(t, freed);
        return go_on(t);
    }
    settle_borrowed(t);
    release(t, freed);
    forget_slot(t, slot);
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
        address = type ? ask(t, ASK_CLASS_CONSTANT, type) : 0;
    }
    if (!address)
        return false;
    const zval *known = constant_pointer(t, address);
    return produce(t, known ? constant_value(t, known) : read_place(t, heap_place(address, 0, ELEMENTS)));
}

static value read_reference(translation *t, place from)
{
    require(t, has_type(t, load_tag(t, from), TYPE_REFERENCE), "a variable is bound for the first time");
    return counted(t, TYPE_REFERENCE, load(t, GRAFT_PTR, from.address, from.offset, from.aliases), BORROWED);
}

bool translate_bind_static(translation *t)
{
    uint32_t flags = t->opline->extended_value, slot = operand_slot(t, FIRST);
    bool is_captured = flags & (ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT);
    if (operand_kind(t, SECOND) != IS_UNUSED || narrow_slot(t, slot, FIRST, 0) != TYPE_UNDEFINED ||
        saw(t, SAW_MISSING))
        return false;
    graft_value table = load(t, GRAFT_PTR, current_function(t),
                             offsetof(zend_op_array, ZEND_MAP_PTR(static_variables_ptr)), GLOBALS);
    if (!is_captured) {
        table = follow_map_pointer(t, table);
        expect(t, op2k(t, GRAFT_NE, table, 0), "static variables are not set up yet in this request");
    }
    place bound = heap_place(array_field(t, table, offsetof(zend_array, arData)),
                             flags & ~(ZEND_BIND_REF | ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT), ELEMENTS);
    write_slot(t, slot, flags & ZEND_BIND_REF ? read_reference(t, bound) : read_place(t, bound));
    return go_on(t);
}

/* A script's variables are globals, and compiled code may have changed one without storing it. */
static graft_value find_global(translation *t, zend_string *name)
{
    for (int i = 0; t->root->shape.is_exposed && i < t->root->body.last_var; i++)
        if (zend_string_equals(t->root->body.vars[i], name))
            graft->write_slots(t->builder, (uint32_t)i, 1);
    graft_value found = CALL(t, FIND_KEY, pointer(t, &EG(symbol_table)), pointer(t, name));
    graft_value is_indirect = has_type(t, load_tag(t, heap_place(found, 0, ELEMENTS)), TYPE_INDIRECT);
    return pick(t, is_indirect, load(t, GRAFT_PTR, found, 0, ELEMENTS), found);
}

/* The VM runs a whole row of these at once. */
bool translate_bind_global(translation *t)
{
    const zend_op *end = t->opline;
    for (; end->opcode == ZEND_BIND_GLOBAL; end++)
        if (t->unit->shape.is_exposed || slot_type(t, slot_of(t, end->op1)) != TYPE_UNDEFINED)
            return false;
    graft_aliases aliases = ARRAYS | (t->root->shape.is_exposed ? FRAMES : 0);
    for (const zend_op *opline = t->opline; opline < end; opline++) {
        graft_value global = find_global(t, Z_STR_P(RT_CONSTANT(opline, opline->op2)));
        require(
            t, has_type(t, load(t, GRAFT_I32, global, offsetof(zval, u1.type_info), aliases), TYPE_REFERENCE),
            "a global is bound for the first time");
        write_slot(t, slot_of(t, opline->op1),
                   counted(t, TYPE_REFERENCE, load(t, GRAFT_PTR, global, 0, aliases), BORROWED));
    }
    go_to(t, end - t->unit->opcodes);
    return true;
}
