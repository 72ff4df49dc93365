/* Reading, assigning and modifying variables, elements and properties alike. */
#include "hosts/php/translate/translate.h"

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

graft_value address_of(place of)
{
    return op2k(GRAFT_ADD, of.address, of.offset);
}

graft_value load_tag(place from)
{
    return load(GRAFT_I32, from.address, from.offset + offsetof(zval, u1.type_info), TAGS_OF(from.aliases));
}

void require_untyped(graft_value reference)
{
    require(op2k(GRAFT_EQ, load(GRAFT_PTR, reference, offsetof(zend_reference, sources), GLOBALS), 0),
            "a reference is bound to a typed property");
}

static place step_into_reference(place outer, bool retypes)
{
    graft_variable address = variable_of(address_of(outer));
    graft_block after = when(has_type(load_tag(outer), TYPE_REFERENCE), GRAFT_EVEN);
    graft_value reference = load(GRAFT_PTR, outer.address, outer.offset, outer.aliases);
    if (retypes)
        require_untyped(reference);
    set(address, address_of(inside_reference(reference, outer.types)));
    end_when(after);
    outer.address = get(address);
    outer.offset = 0;
    outer.aliases |= ELEMENTS;
    outer.is_in_reference = true;
    return outer;
}

place follow_reference(place outer, bool for_writing)
{
    return saw(SAW_TARGET_REFERENCE) ? step_into_reference(outer, for_writing) : outer;
}

/* The opcode that made the indirection in the first operand. */
static uint8_t indirect_source(void)
{
    const zend_op *source = here.opline;
    while (source > here.unit->opcodes && (--source)->result.var != here.opline->op1.var)
        continue;
    return source->result_type == IS_VAR ? source->opcode : ZEND_NOP;
}

/* What that points into; 0 if it might be a frame. */
static graft_aliases indirect_aliases(void)
{
    switch (indirect_source()) {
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

bool locate_first(place *found, bool retypes)
{
    uint8_t kind = operand_kind(FIRST);
    uint32_t slot = operand_slot(FIRST);
    if (kind == IS_CV) {
        bool is_plain_assignment = here.opcode == ZEND_ASSIGN && !saw_type(FIRST, TYPE_REFERENCE);
        value_type type = is_plain_assignment ? slot_type(slot) : narrow_slot(slot, FIRST, EXACTLY);
        if (type != TYPE_REFERENCE) {
            *found = (place){.variable = slot + 1, .types = FIRST};
            return is_plain_assignment || type != TYPE_ANY;
        }
        *found = inside_reference(read_slot(slot).payload, INNER + FIRST);
        if (retypes)
            require_untyped(found->address);
        return true;
    }
    /* A property may have a type to keep to. */
    if (kind != IS_VAR || !indirect_aliases() || (retypes && indirect_source() != ZEND_FETCH_DIM_RW) ||
        narrow_slot(slot, FIRST, 0) != TYPE_INDIRECT)
        return false;
    here.has_container = true;
    graft_value address = read_slot(slot).payload;
    graft_aliases exact = origin_of(address).aliases;
    *found = heap_place(address, 0, exact ? exact : indirect_aliases());
    found->types = INNER + FIRST;
    if (saw(SAW_CONTAINER_REFERENCE))
        *found = step_into_reference(*found, retypes);
    return true;
}

value read_place(place from)
{
    if (from.variable) {
        value held = read_slot(from.variable - 1);
        held.mark = BORROWED;
        return held;
    }
    value held = {.type = single_type(from.types), .mark = BORROWED, .is_dereferenced = from.is_in_reference};
    if (!is_usable(held))
        held.type = TYPE_ANY;
    const graft_slot_type *layout = &value_types[held.type];
    held.tag = load_tag(from);
    if (held.type == TYPE_ANY)
        require(is_plain_tag(held.tag), "an element or property is missing or has become a reference");
    else
        require(has_type(held.tag, held.type), "an element or property has another type now");
    if (layout->mask == UINT32_MAX)
        held.tag = i32(layout->tag);
    if (layout->payload_type != GRAFT_VOID)
        held.payload = load(layout->payload_type, from.address, from.offset, from.aliases);
    return held;
}

value read_exactly(place from)
{
    value held = read_place(from);
    return from.variable ? held : narrow_value(held, from.types);
}

static void store_payload(place to, value owned)
{
    if (owned.payload)
        store(to.address, to.offset, owned.payload, to.aliases);
}

void store_value(place to, value owned)
{
    store_payload(to, owned);
    store(to.address, to.offset + offsetof(zval, u1.type_info), owned.tag, TAGS_OF(to.aliases));
}

void update_place(place to, value old, value fresh)
{
    if (to.variable)
        write_slot(to.variable - 1, fresh);
    else if (old.tag == fresh.tag)
        store_payload(to, fresh);
    else
        store_value(to, fresh);
}

static void require_uncounted(graft_value tag)
{
    require(negation(has_bits(tag, Z_TYPE_FLAGS_MASK)), "an overwritten value is counted now");
}

static void release_unless_reference(value old)
{
    if (old.type == TYPE_ANY)
        require(negation(has_type(old.tag, TYPE_REFERENCE)), "what is overwritten has become a reference");
    release(old);
}

void clear_variable(uint32_t slot, channel types)
{
    bool is_owner = graft->slot_mark(here.builder, slot) == OWNED;
    if (slot_type(slot) == TYPE_ANY && is_owner && !saw_counted(types)) {
        require_uncounted(graft->slot_tag(here.builder, slot));
        return;
    }
    if (is_owner)
        narrow_slot(slot, types, 0);
    value old = read_slot(slot);
    if (!may_be_counted(old))
        return;
    if (is_owner) {
        settle_all();
        release_unless_reference(old);
    } else {
        settle_lent();
        let_go_of_unowned(slot);
    }
}

void set_variable(uint32_t slot, value assigned)
{
    assigned = take(assigned);
    if (assigned.mark == LENT)
        assigned.mark = BORROWED;
    write_slot(slot, assigned);
}

/* Returns the old value's tag if that is a constant. */
static graft_value clear_keeping_tag(place cleared)
{
    value_type type = saw(SAW_MISSING) ? TYPE_ANY : single_type(cleared.types);
    if (type != TYPE_ANY && type < TYPE_STRING)
        return read_place(cleared).tag;
    if (!saw_counted(cleared.types)) {
        require_uncounted(load_tag(cleared));
        return 0;
    }
    settle_borrowed();
    if (type != TYPE_ANY)
        release(read_place(cleared));
    else
        release_unless_reference(
            (value){.payload = load(GRAFT_I64, cleared.address, cleared.offset, cleared.aliases),
                    .tag = load_tag(cleared)});
    return 0;
}

void clear_place(place cleared)
{
    clear_keeping_tag(cleared);
}

static bool fits_property(place to, value *assigned)
{
    return !to.property || conform(assigned, &to.property->type, to.property, DATA_CLASSES);
}

static bool produce_copy(value stored)
{
    stored.temporary = 0;
    stored.mark = BORROWED;
    return produce(stored);
}

bool assign_to(place to, value assigned)
{
    /* The old value might be the new one. */
    bool may_be_same = to.is_in_reference && assigned.is_dereferenced && may_be_counted(assigned);
    if (!is_usable(assigned) || may_be_same || !fits_property(to, &assigned))
        return false;
    if (to.variable) {
        clear_variable(to.variable - 1, to.types);
        set_variable(to.variable - 1, assigned);
    } else {
        value old = {.tag = clear_keeping_tag(to)};
        update_place(to, old, own(assigned));
        drop_operands();
    }
    return produce_copy(assigned);
}

bool fill(place to, value assigned)
{
    store_value(to, own(assigned));
    drop_operands();
    return produce_copy(assigned);
}

static bool is_compound(void)
{
    return here.opcode == ZEND_ASSIGN_OP || here.opcode == ZEND_ASSIGN_DIM_OP ||
           here.opcode == ZEND_ASSIGN_OBJ_OP || here.opcode == ZEND_ASSIGN_STATIC_PROP_OP;
}

static bool is_decrement(void)
{
    return here.opcode == ZEND_PRE_DEC || here.opcode == ZEND_POST_DEC || here.opcode == ZEND_PRE_DEC_OBJ ||
           here.opcode == ZEND_POST_DEC_OBJ || here.opcode == ZEND_PRE_DEC_STATIC_PROP ||
           here.opcode == ZEND_POST_DEC_STATIC_PROP;
}

static bool gives_old_value(void)
{
    return here.opcode == ZEND_POST_INC || here.opcode == ZEND_POST_DEC || here.opcode == ZEND_POST_INC_OBJ ||
           here.opcode == ZEND_POST_DEC_OBJ || here.opcode == ZEND_POST_INC_STATIC_PROP ||
           here.opcode == ZEND_POST_DEC_STATIC_PROP;
}

value read_change(void)
{
    if (is_compound())
        return read_operand(here.opcode == ZEND_ASSIGN_OP ? SECOND : DATA, EXACTLY);
    return scalar(TYPE_INTEGER, word(1));
}

bool modify(place changed, value change)
{
    uint8_t operation = is_compound() ? here.opline->extended_value : is_decrement() ? ZEND_SUB : ZEND_ADD;
    value old = read_exactly(changed), fresh;
    if (operation == ZEND_CONCAT) {
        if (old.type != TYPE_STRING || !is_printable(change))
            return false;
        prepare_change(changed);
        prepare_allocation();
        fresh = append_string(old, as_string(change));
    } else {
        fresh = calculate(operation, old, change);
        if (!is_usable(fresh) || !fits_property(changed, &fresh))
            return false;
        drop(change);
    }
    update_place(changed, old, fresh);
    drop_operands();
    return produce_copy(gives_old_value() ? old : fresh);
}

void prepare_change(place holder)
{
    if (holder.variable) {
        settle_slot(holder.variable - 1);
        settle_lent();
    }
    settle_borrowed();
}
