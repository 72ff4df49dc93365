/* Values in slots, operands and results. */
#include "hosts/php/translate/translate.h"

#define MAX_NARROWED_TYPES 3

static bool has_fixed_tag(value_type type)
{
    return value_types[type].mask == UINT32_MAX;
}

value scalar(value_type type, graft_value payload)
{
    return (value){.type = type, .payload = payload, .tag = i32(value_types[type].tag)};
}

value boolean(graft_value condition)
{
    return (value){.type = TYPE_BOOLEAN, .tag = op2k(GRAFT_ADD, condition, IS_FALSE)};
}

value counted(value_type type, graft_value payload, mark how)
{
    uint32_t tag = type == TYPE_STRING  ? IS_STRING_EX
                   : type == TYPE_ARRAY ? IS_ARRAY_EX
                                        : value_types[type].tag;
    return (value){.type = type, .mark = how, .payload = payload, .tag = i32(tag)};
}

value constant_value(const zval *constant)
{
    value result = {.type = type_of_zval(constant), .tag = i32(Z_TYPE_INFO_P(constant))};
    if (result.type == TYPE_ANY)
        return scalar(TYPE_UNDEFINED, 0);
    if (result.type == TYPE_FLOAT)
        result.payload = f64(Z_DVAL_P(constant));
    else if (result.type >= TYPE_INTEGER)
        result.payload = word(Z_LVAL_P(constant));
    if (result.type == TYPE_OBJECT)
        remember((origin){.pointer = result.payload, .type = Z_OBJCE_P(constant)});
    if (result.type == TYPE_STRING && Z_STRLEN_P(constant) == 1)
        remember((origin){.pointer = result.payload, .character = i32((uint8_t)Z_STRVAL_P(constant)[0])});
    result.mark = Z_REFCOUNTED_P(constant) ? LENT : OWNED;
    return result;
}

graft_value pointer_of(value of)
{
    return convert(GRAFT_TRUNC, GRAFT_PTR, of.payload);
}

graft_value bits_of(value of)
{
    return convert(of.type == TYPE_FLOAT ? GRAFT_BITCAST : GRAFT_ZEXT, GRAFT_I64, of.payload);
}

graft_value has_type(graft_value tag, value_type type)
{
    return graft->has_type(here.builder, tag, type);
}

graft_value is_plain_tag(graft_value tag)
{
    return op2k(GRAFT_ULT, op2k(GRAFT_SUB, op2k(GRAFT_AND, tag, Z_TYPE_MASK), IS_NULL),
                IS_REFERENCE - IS_NULL);
}

uint32_t slot_of(znode_op operand)
{
    return here.first_slot + EX_VAR_TO_NUM(operand.var);
}

graft_value slot_address(uint32_t slot)
{
    uint32_t own_slots = unit_slot_count(here.root);
    return slot < own_slots ? op2k(GRAFT_ADD, here.root_frame, (ZEND_CALL_FRAME_SLOT + slot) * sizeof(zval))
                            : op2k(GRAFT_ADD, here.scratch, (slot - own_slots) * sizeof(zval));
}

value_type slot_type(uint32_t slot)
{
    return graft->slot_type(here.builder, slot);
}

value read_slot(uint32_t slot)
{
    graft_slot held;
    graft->get_slot(here.builder, slot, &held);
    return (value){.type = held.type,
                   .mark = held.marked,
                   .payload = held.payload,
                   .tag = has_fixed_tag(held.type) ? i32(value_types[held.type].tag) : held.tag};
}

static bool list_as_marked(uint32_t slot)
{
    for (uint32_t i = 0; i < here.marked_count; i++)
        if (here.marked[i] == slot)
            return true;
    if (here.marked_count == MAX_MARKED_SLOTS)
        return false;
    here.marked[here.marked_count++] = slot;
    return true;
}

void write_slot(uint32_t slot, value written)
{
    if (!may_be_counted(written))
        written.mark = OWNED;
    if (written.mark != OWNED && !list_as_marked(slot)) {
        add_reference(written);
        written.mark = OWNED;
    }
    graft->set_slot(here.builder, slot,
                    &(graft_slot){written.type, written.mark, written.payload, written.tag});
}

void forget_slot(uint32_t slot)
{
    graft->forget_slots(here.builder, slot, 1);
}

/* Returns a bit for each recorded type. */
static uint32_t recorded_types(channel types)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(here.unit->function, here.pc, types, facts), seen = 0;
    if (count > GRAFT_FACTS)
        return UINT32_MAX;
    for (uint32_t i = 0; i < count; i++)
        seen |= 1u << facts[i].value;
    return seen;
}

value_type single_type(channel types)
{
    uint32_t seen = recorded_types(types);
    return here.has_failed || __builtin_popcount(seen) != 1 ? TYPE_ANY : (value_type)__builtin_ctz(seen);
}

bool saw_type(channel types, value_type type)
{
    return recorded_types(types) & 1u << type;
}

bool saw_any_type(channel types)
{
    return recorded_types(types);
}

bool saw_counted(channel types)
{
    return recorded_types(types) >> TYPE_STRING;
}

uint8_t operand_kind(channel which)
{
    return which == FIRST    ? here.opline->op1_type
           : which == SECOND ? here.opline->op2_type
                             : here.opline[1].op1_type;
}

static znode_op operand_of(channel which)
{
    return which == FIRST ? here.opline->op1 : which == SECOND ? here.opline->op2 : here.opline[1].op1;
}

uint32_t operand_slot(channel which)
{
    return slot_of(operand_of(which));
}

value_type narrow_slot(uint32_t slot, channel types, unsigned how)
{
    value_type known = slot_type(slot);
    if (known != TYPE_ANY || saw_type(types, TYPE_ANY) ||
        (!(how & EXACTLY) && single_type(types) == TYPE_ANY))
        return known;
    return graft->specialise(here.builder, slot, types);
}

value narrow_value(value wide, channel types)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = wide.type == TYPE_ANY ? graft->facts(here.unit->function, here.pc, types, facts) : 0;
    for (uint32_t i = 0; i < count && count <= MAX_NARROWED_TYPES; i++) {
        value narrow = wide;
        narrow.type = (value_type)facts[i].value;
        if (narrow.type == TYPE_ANY || !is_usable(narrow) ||
            !decide(has_type(wide.tag, narrow.type), true, i + 1 < count, "a value has another type now"))
            continue;
        graft_type layout = value_types[narrow.type].payload_type;
        narrow.payload = layout == GRAFT_VOID ? 0
                                              : convert(layout == GRAFT_F64 ? GRAFT_BITCAST : GRAFT_TRUNC,
                                                        layout, wide.payload);
        if (has_fixed_tag(narrow.type))
            narrow.tag = i32(value_types[narrow.type].tag);
        return narrow;
    }
    return wide;
}

static value dereference_any(value held)
{
    graft_variable payload = variable_of(held.payload), tag = variable_of(held.tag);
    graft_block after = when(has_type(held.tag, TYPE_REFERENCE), GRAFT_ODDS_UNKNOWN);
    place inside = inside_reference(pointer_of(held), TARGET);
    set(payload, load(GRAFT_I64, inside.address, inside.offset, inside.aliases));
    set(tag, load_tag(inside));
    end_when(after);
    return (value){.mark = BORROWED, .payload = get(payload), .tag = get(tag), .is_dereferenced = true};
}

static value read_variable(value held, channel which, unsigned how)
{
    if (held.type == TYPE_REFERENCE)
        return (how & EXACTLY ? read_exactly : read_place)(inside_reference(held.payload, INNER + which));
    if (held.type == TYPE_UNDEFINED)
        return how & QUIETLY ? scalar(TYPE_NULL, 0) : held;
    bool is_unchecked = held.type == TYPE_ANY && held.mark == OWNED;
    held.mark = here.unit->shape.is_exposed ? BORROWED : LENT;
    if (!is_unchecked)
        return held;
    if (here.has_failed || saw_type(which, TYPE_REFERENCE))
        held = dereference_any(held);
    if (how & QUIETLY)
        held.tag = op2(GRAFT_UMAX, held.tag, i32(IS_NULL));
    require(is_plain_tag(held.tag), "a variable is undefined or has become a reference");
    return held;
}

value read_operand(channel which, unsigned how)
{
    uint8_t kind = operand_kind(which);
    if (kind == IS_CONST)
        return constant_value(RT_CONSTANT(here.opline + (which == DATA), operand_of(which)));
    if (kind == IS_UNUSED)
        return scalar(TYPE_UNDEFINED, 0);
    uint32_t slot = operand_slot(which);
    narrow_slot(slot, which, how);
    value held = read_slot(slot);
    if (kind == IS_CV)
        return read_variable(held, which, how);

    held.temporary = slot + 1;
    if (kind == IS_VAR && held.type == TYPE_ANY && held.mark == OWNED)
        require(is_plain_tag(held.tag), "a result is a reference");
    return (how & MOVING) || outlives_temporary(held) ? held : scalar(TYPE_UNDEFINED, 0);
}

/* Opcache's optimiser makes a variable the result only where it holds nothing counted. */
void set_result(value result)
{
    if (here.opline->result_type == IS_UNUSED) {
        drop(result);
        return;
    }
    result = take(result);
    if (here.opline->result_type == IS_CV && result.mark == LENT)
        result.mark = BORROWED;
    write_slot(slot_of(here.opline->result), result);
}

bool produce(value result)
{
    set_result(result);
    return go_on();
}

bool conclude(graft_value condition)
{
    uint32_t targets[MAX_SUCCESSORS];
    if (!(here.opline->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ)))
        return produce(boolean(condition));
    bool jumps_if_true = here.opline->result_type & IS_SMART_BRANCH_JMPNZ;
    opline_successors(&here.unit->body, here.pc, targets);
    choose(condition, targets[jumps_if_true], targets[!jumps_if_true]);
    return true;
}

void remember(origin known)
{
    here.origins[here.origin_count++ % MAX_ORIGINS] = known;
}

origin origin_of(graft_value address)
{
    for (uint32_t i = 0; i < MIN(here.origin_count, MAX_ORIGINS); i++)
        if (here.origins[i].pointer == address)
            return here.origins[i];
    return (origin){0};
}
