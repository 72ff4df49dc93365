/* Oplines that make references, and those that reach static and global variables. */
#include "hosts/php/translate/references.h"

#include "hosts/php/translate/arrays.h"
#include "hosts/php/translate/control.h"
#include "hosts/php/translate/frames.h"
#include "hosts/php/translate/helpers.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/oplines.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/vm/oplines.h"

void prepare_sharing(translation *t, channel which)
{
    uint32_t slot = operand_slot(t, which);
    bool is_variable = operand_kind(t, which) == IS_CV;
    if (narrow_slot(t, slot, which, is_variable ? 0 : EXACTLY) != TYPE_REFERENCE && !is_variable)
        require(t, has_type(t, read_slot(t, slot).tag, TYPE_INDIRECT),
                "what is bound by reference is no variable");
}

static graft_value hand_over_slot(translation *t, uint32_t slot)
{
    graft->write_slots(t->builder, slot, 1);
    forget_slot(t, slot);
    return slot_address(t, slot);
}

/* Where a helper finds, and may change, what an operand that is ready for sharing stands for. */
static graft_value hand_over_operand(translation *t, channel which)
{
    uint32_t slot = operand_slot(t, which);
    if (operand_kind(t, which) == IS_CV || slot_type(t, slot) == TYPE_REFERENCE)
        return hand_over_slot(t, slot);
    /* The place may be a variable of a script, by way of $GLOBALS. */
    if (t->root->shape.is_exposed) {
        graft->write_slots(t->builder, 0, t->root->body.last_var);
        graft->forget_slots(t->builder, 0, t->root->body.last_var);
    }
    value indirection = read_slot(t, slot);
    return indirection.payload ? pointer_of(t, indirection) : word(t, 0);
}

value share_operand(translation *t, channel which)
{
    uint32_t slot = operand_slot(t, which);
    bool is_variable = operand_kind(t, which) == IS_CV;
    if (slot_type(t, slot) == TYPE_REFERENCE) {
        value held = read_slot(t, slot);
        if (is_variable)
            held.mark = t->unit->shape.is_exposed ? BORROWED : LENT;
        else
            held.temporary = slot + 1;
        return held;
    }
    if (is_variable)
        settle_lent(t);
    else
        settle_borrowed(t);
    prepare_allocation(t);
    graft_value reference = CALL(t, SHARE_REFERENCE, hand_over_operand(t, which));
    if (is_variable)
        graft->refine_slot(t->builder, slot, TYPE_REFERENCE);
    else
        forget_slot(t, slot);
    return counted(t, TYPE_REFERENCE, reference, OWNED);
}

bool translate_make_reference(translation *t)
{
    prepare_sharing(t, FIRST);
    return produce(t, own(t, share_operand(t, FIRST)));
}

static void finish_binding(translation *t, channel which, bool was_reference)
{
    uint32_t slot = operand_slot(t, which);
    if (operand_kind(t, which) == IS_CV || was_reference)
        graft->refine_slot(t->builder, slot, TYPE_REFERENCE);
    if (operand_kind(t, which) == IS_CV)
        return;
    if (was_reference)
        drop(t, read_slot(t, slot));
    forget_slot(t, slot);
}

bool translate_assign_reference(translation *t)
{
    if (t->opline->result_type != IS_UNUSED)
        return false;
    if (operand_kind(t, FIRST) != IS_CV && narrow_slot(t, operand_slot(t, FIRST), FIRST, 0) != TYPE_INDIRECT)
        return false;
    value_type source_type = operand_kind(t, SECOND) == IS_CV
                                 ? TYPE_ANY
                                 : narrow_slot(t, operand_slot(t, SECOND), SECOND, EXACTLY);
    bool is_in_container = source_type == TYPE_INDIRECT && t->opline->extended_value != ZEND_RETURNS_FUNCTION;
    if (operand_kind(t, SECOND) != IS_CV && source_type != TYPE_REFERENCE && !is_in_container)
        return false;
    settle_all(t);
    prepare_allocation(t);
    graft_value target = hand_over_operand(t, FIRST), source = hand_over_operand(t, SECOND);
    bool is_safe = !is_in_container && operand_kind(t, FIRST) == IS_CV;
    require_released(t, CALL(t, BIND_REFERENCE, target, source, i32(t, is_safe)));
    finish_binding(t, FIRST, false);
    finish_binding(t, SECOND, source_type == TYPE_REFERENCE);
    return go_on(t);
}

static place static_variable(translation *t, graft_value table, uint32_t offset)
{
    return heap_place(array_field(t, table, offsetof(zend_array, arData)), offset, ELEMENTS);
}

static graft_value payload_in(translation *t, place holder)
{
    return load(t, GRAFT_PTR, holder.address, holder.offset, holder.aliases);
}

/* Each request, and each closure, binds its static variables anew. */
static graft_value bind_static(translation *t, graft_value map_pointer, uint32_t offset)
{
    prepare_allocation(t);
    graft_value running = current_function(t);

    graft_value table = follow_map_pointer(t, map_pointer);
    graft_variable reference = variable_of(t, word(t, 0));
    graft_block unbound = when(t, op2k(t, GRAFT_NE, table, 0), GRAFT_LIKELY);
    place variable = static_variable(t, table, offset);
    unless_jump(t, has_type(t, load_tag(t, variable), TYPE_REFERENCE), unbound, GRAFT_LIKELY);
    set(t, reference, payload_in(t, variable));
    graft_block after = otherwise(t, unbound);
    set(t, reference, CALL(t, BIND_STATIC, running, i32(t, offset)));
    require(t, op2k(t, GRAFT_NE, get(t, reference), 0),
            "a static variable's first value has to be worked out");
    end_when(t, after);
    return get(t, reference);
}

bool translate_bind_static(translation *t)
{
    const uint32_t capturing = ZEND_BIND_IMPLICIT | ZEND_BIND_EXPLICIT;
    uint32_t flags = t->opline->extended_value, slot = operand_slot(t, FIRST);
    uint32_t offset = flags & ~(ZEND_BIND_REF | capturing);

    if (operand_kind(t, SECOND) != IS_UNUSED || narrow_slot(t, slot, FIRST, 0) != TYPE_UNDEFINED ||
        saw(t, SAW_MISSING) || (!(flags & capturing) && !(flags & ZEND_BIND_REF)))
        return false;
    graft_value table = load(t, GRAFT_PTR, current_function(t),
                             offsetof(zend_op_array, ZEND_MAP_PTR(static_variables_ptr)), GLOBALS);
    if (!(flags & capturing)) {
        write_slot(t, slot, counted(t, TYPE_REFERENCE, bind_static(t, table, offset), BORROWED));
        return go_on(t);
    }

    place bound = static_variable(t, table, offset);
    if (flags & ZEND_BIND_REF)
        require(t, has_type(t, load_tag(t, bound), TYPE_REFERENCE), "a variable is bound for the first time");
    write_slot(t, slot,
               flags & ZEND_BIND_REF ? counted(t, TYPE_REFERENCE, payload_in(t, bound), BORROWED)
                                     : read_place(t, bound));
    return go_on(t);
}

/* A script's variables are globals, and compiled code may have changed one without storing it. Binding one
 * would change it in turn, so that is left to the interpreter. */
static graft_value bind_global_of_script(translation *t, zend_string *name)
{
    for (int i = 0; i < t->root->body.last_var; i++)
        if (zend_string_equals(t->root->body.vars[i], name))
            graft->write_slots(t->builder, (uint32_t)i, 1);
    graft_value found = CALL(t, FIND_KEY, vm_global(t, &EG(symbol_table)), pointer(t, name));
    graft_value is_indirect = has_type(t, load_tag(t, heap_place(found, 0, ELEMENTS)), TYPE_INDIRECT);
    graft_value global = pick(t, is_indirect, load(t, GRAFT_PTR, found, 0, ELEMENTS), found);
    graft_value tag = load(t, GRAFT_I32, global, offsetof(zval, u1.type_info), ARRAYS | FRAMES);
    require(t, has_type(t, tag, TYPE_REFERENCE), "a global is bound for the first time");
    return load(t, GRAFT_PTR, global, 0, ARRAYS | FRAMES);
}

/* The VM runs a whole row of these at once. */
bool translate_bind_global(translation *t)
{
    const zend_op *end = t->opline;
    for (; end->opcode == ZEND_BIND_GLOBAL; end++)
        if (t->unit->shape.is_exposed || slot_type(t, slot_of(t, end->op1)) != TYPE_UNDEFINED)
            return false;
    if (!t->root->shape.is_exposed)
        prepare_allocation(t);
    for (const zend_op *opline = t->opline; opline < end; opline++) {
        zend_string *name = Z_STR_P(RT_CONSTANT(opline, opline->op2));
        graft_value reference =
            t->root->shape.is_exposed
                ? bind_global_of_script(t, name)
                : CALL(t, BIND_GLOBAL, pointer(t, name), word(t, (int64_t)zend_string_hash_val(name)));
        write_slot(t, slot_of(t, opline->op1), counted(t, TYPE_REFERENCE, reference, BORROWED));
    }
    go_to(t, end - t->unit->opcodes);
    return true;
}

static place find_global(translation *t, value name)
{
    return heap_place(CALL(t, FIND_GLOBAL, name.payload), 0, ELEMENTS);
}

/* $GLOBALS['name'] and the superglobals. A script's region keeps its globals in registers. */
bool translate_read_global(translation *t)
{
    if (t->root->shape.is_exposed || !opline_names_global(t->opline))
        return false;
    value name = read_operand(t, FIRST, EXACTLY);
    if (name.type != TYPE_STRING || (saw(t, SAW_MISSING) && t->opcode != ZEND_ISSET_ISEMPTY_VAR))
        return false;
    t->has_container = true;
    place global = follow_reference(t, find_global(t, name), false);
    if (t->opcode == ZEND_ISSET_ISEMPTY_VAR)
        return conclude_isset(t, global);
    value result = read_place(t, global);
    drop_operands(t);
    return produce(t, result);
}

/* array_key_exists($name, $GLOBALS), without the copy of all globals that the VM makes for it. */
bool translate_test_of_globals(translation *t)
{
    const zend_op *test = t->opline + 1;
    if (t->root->shape.is_exposed || test->opcode != ZEND_ARRAY_KEY_EXISTS || test->op2_type != IS_TMP_VAR ||
        test->op2.var != t->opline->result.var)
        return false;
    value name = test->op1_type == IS_CONST ? constant_value(t, RT_CONSTANT(test, test->op1))
                                            : read_slot(t, slot_of(t, test->op1));
    if (name.type != TYPE_STRING && name.type != TYPE_ANY)
        return false;
    require(t, has_type(t, name.tag, TYPE_STRING), "the name of a global is no string");
    name.payload = pointer_of(t, name);
    require_no_collection(t, CALL(t, RELEASE_GLOBALS, vm_global(t, &EG(symbol_table))));
    graft_value exists = op2k(t, GRAFT_NE, load_tag(t, find_global(t, name)), IS_UNDEF);
    t->opline = &t->unit->opcodes[++t->pc];
    t->has_container = true;
    drop_operands(t);
    conclude(t, exists);
    t->opline = &t->unit->opcodes[--t->pc];
    return true;
}
