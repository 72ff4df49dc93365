/* Reading, assigning and modifying variables, elements and properties alike. */
#include "hosts/php/translate/places.h"

#include "hosts/php/translate/arithmetic.h"
#include "hosts/php/translate/classes.h"
#include "hosts/php/translate/interrupts.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/roots.h"
#include "hosts/php/translate/strings.h"

place heap_place(graft_value address, uint32_t offset, graft_aliases aliases)
{
    return (place){.address = address, .offset = offset, .aliases = aliases, .types = TARGET};
}

place inside_reference(graft_value reference, channel types)
{
    place inside = heap_place(reference, offsetof(zend_reference, val), ELEMENTS);
    inside.types = types;
    inside.is_in_reference = true;
    return inside;
}

graft_value address_of(translation *t, place of)
{
    return op2k(t, GRAFT_ADD, of.address, of.offset);
}

graft_value load_tag(translation *t, place from)
{
    return load(t, GRAFT_I32, from.address, from.offset + offsetof(zval, u1.type_info),
                TAGS_OF(from.aliases));
}

void require_untyped(translation *t, graft_value reference)
{
    require(t,
            op2k(t, GRAFT_EQ, load(t, GRAFT_PTR, reference, offsetof(zend_reference, sources), GLOBALS), 0),
            "a reference is bound to a typed property");
}

static place step_into_reference(translation *t, place outer, bool retypes)
{
    graft_variable address = variable_of(t, address_of(t, outer));
    graft_block after = when(t, has_type(t, load_tag(t, outer), TYPE_REFERENCE), GRAFT_EVEN);
    graft_value reference = load(t, GRAFT_PTR, outer.address, outer.offset, outer.aliases);
    if (retypes)
        require_untyped(t, reference);
    set(t, address, address_of(t, inside_reference(reference, outer.types)));
    end_when(t, after);
    outer.address = get(t, address);
    outer.offset = 0;
    outer.aliases |= ELEMENTS;
    outer.is_in_reference = true;
    return outer;
}

place follow_reference(translation *t, place outer, bool for_writing)
{
    return saw(t, SAW_TARGET_REFERENCE) ? step_into_reference(t, outer, for_writing) : outer;
}

/* The opcode that made the indirection in the first operand. */
static uint8_t indirect_source(translation *t)
{
    const zend_op *source = t->opline;
    while (source > t->unit->opcodes && (--source)->result.var != t->opline->op1.var)
        continue;
    return source->result_type == IS_VAR ? source->opcode : ZEND_NOP;
}

/* What that points into; 0 if it might be a frame. */
static graft_aliases indirect_aliases(translation *t)
{
    switch (indirect_source(t)) {
    case ZEND_FETCH_DIM_W:
    case ZEND_FETCH_DIM_RW:
    case ZEND_FETCH_DIM_UNSET:
    case ZEND_FETCH_DIM_FUNC_ARG:
    case ZEND_FETCH_STATIC_PROP_W:
    case ZEND_FETCH_STATIC_PROP_RW:
    case ZEND_FETCH_STATIC_PROP_UNSET:
    case ZEND_FETCH_STATIC_PROP_FUNC_ARG: return ELEMENTS;
    case ZEND_FETCH_OBJ_W:
    case ZEND_FETCH_OBJ_RW:
    case ZEND_FETCH_OBJ_UNSET:
    case ZEND_FETCH_OBJ_FUNC_ARG: return PROPERTIES | ELEMENTS;
    default: return 0;
    }
}

bool locate_first(translation *t, place *found, bool retypes)
{
    uint8_t kind = operand_kind(t, FIRST);
    uint32_t slot = operand_slot(t, FIRST);
    if (kind == IS_CV) {
        bool is_plain_assignment = t->opcode == ZEND_ASSIGN && !saw_type(t, FIRST, TYPE_REFERENCE);
        value_type type = is_plain_assignment ? slot_type(t, slot) : narrow_slot(t, slot, FIRST, EXACTLY);
        if (type != TYPE_REFERENCE) {
            *found = (place){.variable = slot + 1, .types = FIRST};
            return is_plain_assignment || type != TYPE_ANY;
        }
        *found = inside_reference(read_slot(t, slot).payload, INNER + FIRST);
        if (retypes)
            require_untyped(t, found->address);
        return true;
    }
    /* A property may have a type to keep to. */
    if (kind != IS_VAR || !indirect_aliases(t) || (retypes && indirect_source(t) != ZEND_FETCH_DIM_RW) ||
        narrow_slot(t, slot, FIRST, 0) != TYPE_INDIRECT)
        return false;
    t->has_container = true;
    graft_value address = read_slot(t, slot).payload;
    graft_aliases exact = origin_of(t, address).aliases;
    *found = heap_place(address, 0, exact ? exact : indirect_aliases(t));
    found->types = INNER + FIRST;
    if (saw(t, SAW_CONTAINER_REFERENCE))
        *found = step_into_reference(t, *found, retypes);
    return true;
}

value read_place(translation *t, place from)
{
    if (from.variable) {
        value held = read_slot(t, from.variable - 1);
        held.mark = BORROWED;
        return held;
    }
    value held = {
        .type = single_type(t, from.types), .mark = BORROWED, .is_dereferenced = from.is_in_reference};
    if (!is_usable(held))
        held.type = TYPE_ANY;
    const graft_slot_type *layout = &value_types[held.type];
    held.tag = load_tag(t, from);
    if (held.type == TYPE_ANY)
        require(t, is_plain_tag(t, held.tag), "an element or property is missing or has become a reference");
    else
        require(t, has_type(t, held.tag, held.type), "an element or property has another type now");
    if (layout->mask == UINT32_MAX)
        held.tag = i32(t, layout->tag);
    if (layout->payload_type != GRAFT_VOID)
        held.payload = load(t, layout->payload_type, from.address, from.offset, from.aliases);
    return held;
}

value read_exactly(translation *t, place from)
{
    value held = read_place(t, from);
    return from.variable ? held : narrow_value(t, held, from.types);
}

static void store_payload(translation *t, place to, value owned)
{
    if (owned.payload)
        store(t, to.address, to.offset, owned.payload, to.aliases);
}

void store_value(translation *t, place to, value owned)
{
    store_payload(t, to, owned);
    store(t, to.address, to.offset + offsetof(zval, u1.type_info), owned.tag, TAGS_OF(to.aliases));
}

void empty_place(translation *t, place held)
{
    release(t, (value){.payload = load(t, GRAFT_I64, held.address, held.offset, held.aliases),
                       .tag = load_tag(t, held)});
    store_value(t, held, scalar(t, TYPE_NULL, 0));
}

void update_place(translation *t, place to, value old, value fresh)
{
    if (to.variable)
        write_slot(t, to.variable - 1, fresh);
    else if (old.tag == fresh.tag)
        store_payload(t, to, fresh);
    else
        store_value(t, to, fresh);
}

static void require_uncounted(translation *t, graft_value tag)
{
    require(t, negation(t, has_bits(t, tag, Z_TYPE_FLAGS_MASK)), "an overwritten value is counted now");
}

static void release_unless_reference(translation *t, value old)
{
    if (old.type == TYPE_ANY)
        require(t, negation(t, has_type(t, old.tag, TYPE_REFERENCE)),
                "what is overwritten has become a reference");
    release(t, old);
}

void clear_variable(translation *t, uint32_t slot, channel types)
{
    bool is_owner = graft->slot_mark(t->builder, slot) == OWNED;
    if (slot_type(t, slot) == TYPE_ANY && is_owner && !saw_counted(t, types)) {
        require_uncounted(t, graft->slot_tag(t->builder, slot));
        return;
    }
    if (is_owner)
        narrow_slot(t, slot, types, 0);
    value old = read_slot(t, slot);
    if (!may_be_counted(t, old))
        return;
    if (is_owner) {
        settle_all(t);
        release_unless_reference(t, old);
    } else {
        settle_lent(t);
        let_go_of_unowned(t, slot);
    }
}

void set_variable(translation *t, uint32_t slot, value assigned)
{
    assigned = take(t, assigned);
    if (assigned.mark == LENT)
        assigned.mark = BORROWED;
    write_slot(t, slot, assigned);
}

/* Returns the old value's tag if that is a constant. */
static graft_value clear_keeping_tag(translation *t, place cleared)
{
    value_type type = saw(t, SAW_MISSING) ? TYPE_ANY : single_type(t, cleared.types);
    if (type != TYPE_ANY && type < TYPE_STRING)
        return read_place(t, cleared).tag;
    if (!saw_counted(t, cleared.types)) {
        require_uncounted(t, load_tag(t, cleared));
        return 0;
    }
    settle_borrowed(t);
    if (type != TYPE_ANY)
        release(t, read_place(t, cleared));
    else
        release_unless_reference(
            t, (value){.payload = load(t, GRAFT_I64, cleared.address, cleared.offset, cleared.aliases),
                       .tag = load_tag(t, cleared),
                       .is_dereferenced = cleared.is_in_reference});
    return 0;
}

void clear_place(translation *t, place cleared)
{
    clear_keeping_tag(t, cleared);
}

static bool fits_property(translation *t, place to, value *assigned)
{
    return !to.property || conform(t, assigned, &to.property->type, to.property, DATA_CLASSES);
}

static bool produce_copy(translation *t, value stored)
{
    stored.temporary = 0;
    stored.mark = BORROWED;
    return produce(t, stored);
}

bool assign_to(translation *t, place to, value assigned)
{
    /* The old value might be the new one. */
    bool may_be_same = to.is_in_reference && assigned.is_dereferenced && may_be_counted(t, assigned);
    if (!is_usable(assigned) || may_be_same || !fits_property(t, to, &assigned))
        return false;
    if (to.variable) {
        clear_variable(t, to.variable - 1, to.types);
        set_variable(t, to.variable - 1, assigned);
    } else {
        value old = {.tag = clear_keeping_tag(t, to)};
        update_place(t, to, old, own(t, assigned));
        drop_operands(t);
    }
    return produce_copy(t, assigned);
}

bool fill(translation *t, place to, value assigned)
{
    store_value(t, to, own(t, assigned));
    drop_operands(t);
    return produce_copy(t, assigned);
}

static bool is_compound(translation *t)
{
    return t->opcode == ZEND_ASSIGN_OP || t->opcode == ZEND_ASSIGN_DIM_OP ||
           t->opcode == ZEND_ASSIGN_OBJ_OP || t->opcode == ZEND_ASSIGN_STATIC_PROP_OP;
}

static bool is_decrement(translation *t)
{
    return t->opcode == ZEND_PRE_DEC || t->opcode == ZEND_POST_DEC || t->opcode == ZEND_PRE_DEC_OBJ ||
           t->opcode == ZEND_POST_DEC_OBJ || t->opcode == ZEND_PRE_DEC_STATIC_PROP ||
           t->opcode == ZEND_POST_DEC_STATIC_PROP;
}

static bool gives_old_value(translation *t)
{
    return t->opcode == ZEND_POST_INC || t->opcode == ZEND_POST_DEC || t->opcode == ZEND_POST_INC_OBJ ||
           t->opcode == ZEND_POST_DEC_OBJ || t->opcode == ZEND_POST_INC_STATIC_PROP ||
           t->opcode == ZEND_POST_DEC_STATIC_PROP;
}

value read_change(translation *t)
{
    if (is_compound(t))
        return read_operand(t, t->opcode == ZEND_ASSIGN_OP ? SECOND : DATA, EXACTLY);
    return scalar(t, TYPE_INTEGER, word(t, 1));
}

bool modify(translation *t, place changed, value change)
{
    uint8_t operation = is_compound(t) ? t->opline->extended_value : is_decrement(t) ? ZEND_SUB : ZEND_ADD;
    value old = read_exactly(t, changed), fresh;
    if (operation == ZEND_CONCAT) {
        if (old.type != TYPE_STRING || !is_printable(change))
            return false;
        prepare_change(t, changed);
        prepare_allocation(t);
        fresh = append_string(t, old, change);
    } else {
        fresh = calculate(t, operation, old, is_number(old) ? number_if_plain(t, change, operation) : change);
        if (!is_usable(fresh) || !fits_property(t, changed, &fresh))
            return false;
        drop(t, change);
    }
    update_place(t, changed, old, fresh);
    drop_operands(t);
    return produce_copy(t, gives_old_value(t) ? old : fresh);
}

void prepare_change(translation *t, place holder)
{
    if (holder.variable) {
        settle_slot(t, holder.variable - 1);
        settle_lent(t);
    }
    settle_borrowed(t);
}

bool produce_indirection(translation *t, place target)
{
    value indirection = scalar(t, TYPE_INDIRECT, address_of(t, target));
    remember(t, (origin){.pointer = indirection.payload, .aliases = target.aliases});
    drop_operands(t);
    return produce(t, indirection);
}
