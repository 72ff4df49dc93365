/* Values in slots, operands and results. */
#include "hosts/php/translate/values.h"

#include "hosts/php/translate/control.h"
#include "hosts/php/translate/ownership.h"
#include "hosts/php/translate/places.h"

#define MAX_NARROWED_TYPES 3

static bool has_fixed_tag(value_type type)
{
    return value_types[type].mask == UINT32_MAX;
}

value scalar(translation *t, value_type type, graft_value payload)
{
    return (value){.type = type, .payload = payload, .tag = i32(t, value_types[type].tag)};
}

value boolean(translation *t, graft_value condition)
{
    return (value){.type = TYPE_BOOLEAN, .tag = op2k(t, GRAFT_ADD, condition, IS_FALSE)};
}

value counted(translation *t, value_type type, graft_value payload, mark how)
{
    uint32_t tag = type == TYPE_STRING  ? IS_STRING_EX
                   : type == TYPE_ARRAY ? IS_ARRAY_EX
                                        : value_types[type].tag;
    return (value){.type = type, .mark = how, .payload = payload, .tag = i32(t, tag)};
}

value constant_value(translation *t, const zval *constant)
{
    value result = {.type = type_of_zval(constant), .tag = i32(t, Z_TYPE_INFO_P(constant))};
    if (result.type == TYPE_ANY)
        return scalar(t, TYPE_UNDEFINED, 0);
    if (result.type == TYPE_FLOAT)
        result.payload = f64(t, Z_DVAL_P(constant));
    else if (result.type >= TYPE_INTEGER)
        result.payload = word(t, Z_LVAL_P(constant));
    if (result.type == TYPE_OBJECT)
        remember(t, (origin){.pointer = result.payload, .type = Z_OBJCE_P(constant)});
    if (result.type == TYPE_STRING && Z_STRLEN_P(constant) == 1)
        remember(t,
                 (origin){.pointer = result.payload, .character = i32(t, (uint8_t)Z_STRVAL_P(constant)[0])});
    result.mark = Z_REFCOUNTED_P(constant) ? LENT : OWNED;
    return result;
}

graft_value pointer_of(translation *t, value of)
{
    return convert(t, GRAFT_TRUNC, GRAFT_PTR, of.payload);
}

graft_value bits_of(translation *t, value of)
{
    return convert(t, of.type == TYPE_FLOAT ? GRAFT_BITCAST : GRAFT_ZEXT, GRAFT_I64, of.payload);
}

graft_value has_type(translation *t, graft_value tag, value_type type)
{
    return graft->has_type(t->builder, tag, type);
}

graft_value is_plain_tag(translation *t, graft_value tag)
{
    return op2k(t, GRAFT_ULT, op2k(t, GRAFT_SUB, op2k(t, GRAFT_AND, tag, Z_TYPE_MASK), IS_NULL),
                IS_REFERENCE - IS_NULL);
}

uint32_t slot_of(translation *t, znode_op operand)
{
    return t->first_slot + EX_VAR_TO_NUM(operand.var);
}

graft_value slot_address(translation *t, uint32_t slot)
{
    uint32_t own_slots = unit_slot_count(t->root);
    return slot < own_slots ? op2k(t, GRAFT_ADD, t->root_frame, (ZEND_CALL_FRAME_SLOT + slot) * sizeof(zval))
                            : op2k(t, GRAFT_ADD, t->scratch, (slot - own_slots) * sizeof(zval));
}

value_type slot_type(translation *t, uint32_t slot)
{
    return graft->slot_type(t->builder, slot);
}

value read_slot(translation *t, uint32_t slot)
{
    graft_slot held;
    graft->get_slot(t->builder, slot, &held);
    return (value){.type = held.type,
                   .mark = held.marked,
                   .payload = held.payload,
                   .tag = has_fixed_tag(held.type) ? i32(t, value_types[held.type].tag) : held.tag};
}

static bool list_as_marked(translation *t, uint32_t slot)
{
    for (uint32_t i = 0; i < t->marked_count; i++)
        if (t->marked[i] == slot)
            return true;
    if (t->marked_count == MAX_MARKED_SLOTS)
        return false;
    t->marked[t->marked_count++] = slot;
    return true;
}

void write_slot(translation *t, uint32_t slot, value written)
{
    if (!may_be_counted(t, written))
        written.mark = OWNED;
    if (written.mark != OWNED && !list_as_marked(t, slot)) {
        add_reference(t, written);
        written.mark = OWNED;
    }
    graft->set_slot(t->builder, slot,
                    &(graft_slot){written.type, written.mark, written.payload, written.tag});
}

void forget_slot(translation *t, uint32_t slot)
{
    graft->forget_slots(t->builder, slot, 1);
}

/* Returns a bit for each recorded type. */
static uint32_t recorded_types(translation *t, channel types)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = graft->facts(t->unit->function, t->pc, types, facts), seen = 0;
    if (count > GRAFT_FACTS)
        return UINT32_MAX;
    for (uint32_t i = 0; i < count; i++)
        seen |= 1u << facts[i].value;
    return seen;
}

value_type single_type(translation *t, channel types)
{
    uint32_t seen = recorded_types(t, types);
    return t->has_failed || __builtin_popcount(seen) != 1 ? TYPE_ANY : (value_type)__builtin_ctz(seen);
}

bool saw_type(translation *t, channel types, value_type type)
{
    return recorded_types(t, types) & 1u << type;
}

bool saw_any_type(translation *t, channel types)
{
    return recorded_types(t, types);
}

bool saw_counted(translation *t, channel types)
{
    return recorded_types(t, types) >> TYPE_STRING;
}

uint8_t operand_kind(translation *t, channel which)
{
    return which == FIRST    ? t->opline->op1_type
           : which == SECOND ? t->opline->op2_type
                             : t->opline[1].op1_type;
}

static znode_op operand_of(translation *t, channel which)
{
    return which == FIRST ? t->opline->op1 : which == SECOND ? t->opline->op2 : t->opline[1].op1;
}

uint32_t operand_slot(translation *t, channel which)
{
    return slot_of(t, operand_of(t, which));
}

value_type narrow_slot(translation *t, uint32_t slot, channel types, unsigned how)
{
    value_type known = slot_type(t, slot);
    if (known != TYPE_ANY || saw_type(t, types, TYPE_ANY) ||
        (!(how & EXACTLY) && single_type(t, types) == TYPE_ANY))
        return known;
    return graft->specialise(t->builder, slot, types);
}

value narrow_value(translation *t, value wide, channel types)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = wide.type == TYPE_ANY ? graft->facts(t->unit->function, t->pc, types, facts) : 0;
    for (uint32_t i = 0; i < count && count <= MAX_NARROWED_TYPES; i++) {
        value narrow = wide;
        narrow.type = (value_type)facts[i].value;
        if (narrow.type == TYPE_ANY || !is_usable(narrow) ||
            !decide(t, has_type(t, wide.tag, narrow.type), true, i + 1 < count,
                    "a value has another type now"))
            continue;
        graft_type layout = value_types[narrow.type].payload_type;
        narrow.payload = layout == GRAFT_VOID ? 0
                                              : convert(t, layout == GRAFT_F64 ? GRAFT_BITCAST : GRAFT_TRUNC,
                                                        layout, wide.payload);
        if (has_fixed_tag(narrow.type))
            narrow.tag = i32(t, value_types[narrow.type].tag);
        return narrow;
    }
    return wide;
}

static value dereference_any(translation *t, value held)
{
    graft_variable payload = variable_of(t, held.payload), tag = variable_of(t, held.tag);
    graft_block after = when(t, has_type(t, held.tag, TYPE_REFERENCE), GRAFT_ODDS_UNKNOWN);
    place inside = inside_reference(pointer_of(t, held), TARGET);
    set(t, payload, load(t, GRAFT_I64, inside.address, inside.offset, inside.aliases));
    set(t, tag, load_tag(t, inside));
    end_when(t, after);
    return (value){.mark = BORROWED, .payload = get(t, payload), .tag = get(t, tag), .is_dereferenced = true};
}

static value read_variable(translation *t, value held, channel which, unsigned how)
{
    if (held.type == TYPE_REFERENCE)
        return (how & EXACTLY ? read_exactly : read_place)(t, inside_reference(held.payload, INNER + which));
    if (held.type == TYPE_UNDEFINED)
        return how & QUIETLY ? scalar(t, TYPE_NULL, 0) : held;
    bool is_unchecked = held.type == TYPE_ANY && held.mark == OWNED;
    held.mark = t->unit->shape.is_exposed ? BORROWED : LENT;
    if (!is_unchecked)
        return held;
    if (t->has_failed || saw_type(t, which, TYPE_REFERENCE))
        held = dereference_any(t, held);
    if (how & QUIETLY)
        held.tag = op2(t, GRAFT_UMAX, held.tag, i32(t, IS_NULL));
    require(t, is_plain_tag(t, held.tag), "a variable is undefined or has become a reference");
    return held;
}

value read_operand(translation *t, channel which, unsigned how)
{
    uint8_t kind = operand_kind(t, which);
    if (kind == IS_CONST)
        return constant_value(t, RT_CONSTANT(t->opline + (which == DATA), operand_of(t, which)));
    if (kind == IS_UNUSED)
        return scalar(t, TYPE_UNDEFINED, 0);
    uint32_t slot = operand_slot(t, which);
    narrow_slot(t, slot, which, how);
    value held = read_slot(t, slot);
    if (kind == IS_CV)
        return read_variable(t, held, which, how);

    held.temporary = slot + 1;
    if (kind == IS_VAR && held.type == TYPE_ANY && held.mark == OWNED)
        require(t, is_plain_tag(t, held.tag), "a result is a reference");
    return (how & MOVING) || outlives_temporary(t, held) ? held : scalar(t, TYPE_UNDEFINED, 0);
}

/* Opcache's optimiser makes a variable the result only where it holds nothing counted. */
void set_result(translation *t, value result)
{
    if (t->opline->result_type == IS_UNUSED) {
        drop(t, result);
        return;
    }
    result = take(t, result);
    if (t->opline->result_type == IS_CV && result.mark == LENT)
        result.mark = BORROWED;
    write_slot(t, slot_of(t, t->opline->result), result);
}

bool produce(translation *t, value result)
{
    set_result(t, result);
    return go_on(t);
}

bool conclude(translation *t, graft_value condition)
{
    uint32_t targets[MAX_SUCCESSORS];
    if (!(t->opline->result_type & (IS_SMART_BRANCH_JMPZ | IS_SMART_BRANCH_JMPNZ)))
        return produce(t, boolean(t, condition));
    bool jumps_if_true = t->opline->result_type & IS_SMART_BRANCH_JMPNZ;
    opline_successors(&t->unit->body, t->pc, targets);
    choose(t, condition, targets[jumps_if_true], targets[!jumps_if_true]);
    return true;
}

void remember(translation *t, origin known)
{
    t->origins[t->origin_count++ % MAX_ORIGINS] = known;
}

origin origin_of(translation *t, graft_value address)
{
    for (uint32_t i = 0; i < MIN(t->origin_count, MAX_ORIGINS); i++)
        if (t->origins[i].pointer == address)
            return t->origins[i];
    return (origin){0};
}
