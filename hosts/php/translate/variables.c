/* Oplines on variables, temporaries and constants. */
#include "hosts/php/translate/translate.h"

bool translate_assign(void)
{
    place variable;
    value assigned = read_operand(SECOND, MOVING);
    bool is_to_itself = operand_kind(SECOND) == IS_CV && here.opline->op1.var == here.opline->op2.var;
    return !is_to_itself && locate_first(&variable, true) && assign_to(variable, assigned);
}

bool translate_modify_variable(void)
{
    place variable;
    value change = read_change();
    return locate_first(&variable, true) && modify(variable, change);
}

bool translate_copy(void)
{
    if (here.opcode == ZEND_FETCH_THIS) {
        require_this();
        return produce(this_object());
    }
    value copied = read_operand(FIRST, MOVING);
    if (!is_usable(copied))
        return false;
    if (here.opcode == ZEND_COPY_TMP) {
        add_reference(copied);
        copied.temporary = 0;
        copied.mark = OWNED;
    }
    return here.opcode == ZEND_CHECK_VAR ? go_on() : produce(copied);
}

/* Unlike the VM this tells the collector of what survives, which can do no harm. */
bool translate_free(void)
{
    uint32_t slot = operand_slot(FIRST);
    value_type type = narrow_slot(slot, FIRST, 0);
    if (here.opcode == ZEND_FE_FREE && type != TYPE_ARRAY)
        return false;
    value freed = read_slot(slot);
    freed.temporary = slot + 1;
    if (freed.mark != OWNED || !may_be_counted(freed) || type == TYPE_STRING ||
        (!saw(SAW_LAST_REFERENCE) && outlives_temporary(freed))) {
        drop(freed);
        return go_on();
    }
    settle_borrowed();
    release(freed);
    forget_slot(slot);
    return go_on();
}

bool translate_unset_variable(void)
{
    uint32_t slot = operand_slot(FIRST);
    if (saw_type(FIRST, TYPE_REFERENCE) && narrow_slot(slot, FIRST, EXACTLY) == TYPE_ANY)
        return false;
    clear_variable(slot, FIRST);
    write_slot(slot, scalar(TYPE_UNDEFINED, 0));
    return go_on();
}

static bool asks_if_empty(void)
{
    return here.opline->extended_value & ZEND_ISEMPTY;
}

bool translate_isset_variable(void)
{
    value tested = read_operand(FIRST, QUIETLY | (asks_if_empty() ? EXACTLY : 0));
    if (!asks_if_empty())
        return conclude(negation(type_is_in(tested, MAY_BE_NULL)));
    return truth_of(tested) && conclude(negation(truth_of(tested)));
}

/* The place may be undefined. */
bool conclude_isset(place tested)
{
    graft_value tag = load_tag(tested), answer;
    if (!asks_if_empty()) {
        require(negation(has_type(tag, TYPE_REFERENCE)), "an element or property has become a reference");
        answer = op2k(GRAFT_UGT, tag, IS_NULL);
    } else if (!decide(op2k(GRAFT_NE, tag, IS_UNDEF), true, saw(SAW_MISSING), "an element is missing")) {
        answer = i32(1);
    } else {
        graft_value truth = truth_of(read_place(tested));
        if (!truth)
            return false;
        answer = negation(truth);
    }
    drop_operands();
    return conclude(answer);
}

bool translate_constant(void)
{
    graft_value address = 0;
    if (here.opcode == ZEND_FETCH_CONSTANT) {
        address = ask(ASK_CONSTANT, NULL);
    } else if (operand_kind(SECOND) == IS_CONST) {
        zend_class_entry *type = class_operand(here.opline->op1_type, here.opline->op1);
        address = type ? ask(ASK_CLASS_CONSTANT, type) : 0;
    }
    if (!address)
        return false;
    const zval *known = constant_pointer(address);
    return produce(known ? constant_value(known) : read_place(heap_place(address, 0, ELEMENTS)));
}

static value read_reference(place from)
{
    require(has_type(load_tag(from), TYPE_REFERENCE), "a variable is bound for the first time");
    return counted(TYPE_REFERENCE, load(GRAFT_PTR, from.address, from.offset, from.aliases), BORROWED);
}

bool translate_bind_static(void)
{
    uint32_t flags = here.opline->extended_value, slot = operand_slot(FIRST);
    bool is_captured = flags & (ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT);
    if (operand_kind(SECOND) != IS_UNUSED || narrow_slot(slot, FIRST, 0) != TYPE_UNDEFINED ||
        saw(SAW_MISSING))
        return false;
    graft_value table = load(GRAFT_PTR, current_function(),
                             offsetof(zend_op_array, ZEND_MAP_PTR(static_variables_ptr)), GLOBALS);
    if (!is_captured) {
        table = follow_map_pointer(table);
        expect(op2k(GRAFT_NE, table, 0), "static variables are not set up yet in this request");
    }
    place bound = heap_place(array_field(table, offsetof(zend_array, arData)),
                             flags & ~(ZEND_BIND_REF | ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT), ELEMENTS);
    write_slot(slot, flags & ZEND_BIND_REF ? read_reference(bound) : read_place(bound));
    return go_on();
}

/* A script's variables are globals, and compiled code may have changed one without storing it. */
static graft_value find_global(zend_string *name)
{
    for (int i = 0; here.root->shape.is_exposed && i < here.root->body.last_var; i++)
        if (zend_string_equals(here.root->body.vars[i], name))
            graft->write_slots(here.builder, (uint32_t)i, 1);
    graft_value found = CALL(FIND_KEY, pointer(&EG(symbol_table)), pointer(name));
    graft_value is_indirect = has_type(load_tag(heap_place(found, 0, ELEMENTS)), TYPE_INDIRECT);
    return pick(is_indirect, load(GRAFT_PTR, found, 0, ELEMENTS), found);
}

/* The VM runs a whole row of these at once. */
bool translate_bind_global(void)
{
    const zend_op *end = here.opline;
    for (; end->opcode == ZEND_BIND_GLOBAL; end++)
        if (here.unit->shape.is_exposed || slot_type(slot_of(end->op1)) != TYPE_UNDEFINED)
            return false;
    graft_aliases aliases = ARRAYS | (here.root->shape.is_exposed ? FRAMES : 0);
    for (const zend_op *opline = here.opline; opline < end; opline++) {
        graft_value global = find_global(Z_STR_P(RT_CONSTANT(opline, opline->op2)));
        require(has_type(load(GRAFT_I32, global, offsetof(zval, u1.type_info), aliases), TYPE_REFERENCE),
                "a global is bound for the first time");
        write_slot(slot_of(opline->op1),
                   counted(TYPE_REFERENCE, load(GRAFT_PTR, global, 0, aliases), BORROWED));
    }
    go_to(end - here.unit->opcodes);
    return true;
}
