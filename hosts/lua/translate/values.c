/* Lua values in IR: their types, and their way in and out of registers, upvalues and tables. */
#include "hosts/lua/translate/values.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/sinking.h"

#define EXACT UINT32_MAX

const graft_slot_type value_types[TYPE_COUNT] = {
    [TYPE_ANY] = {"any value", GRAFT_I64, 0, 0},
    [TYPE_NIL] = {"nil", GRAFT_VOID, TAG_NIL, EXACT},
#if BOOLEANS_HAVE_PAYLOAD /* Only the low half is Lua's, but it copies the whole. */
    [TYPE_BOOLEAN] = {"a boolean", GRAFT_I64, LUA_TBOOLEAN, EXACT},
#else
    [TYPE_FALSE] = {"false", GRAFT_VOID, TAG_FALSE, EXACT},
    [TYPE_TRUE] = {"true", GRAFT_VOID, TAG_TRUE, EXACT},
    [TYPE_BOOLEAN] = {"a boolean", GRAFT_VOID, LUA_TBOOLEAN, TAG_TYPE_BITS},
#endif
    [TYPE_INTEGER] = {"an integer", GRAFT_I64, TAG_INTEGER, EXACT},
    [TYPE_FLOAT] = {"a float", GRAFT_F64, TAG_FLOAT, EXACT},
    [TYPE_SHORT_STRING] = {"a short string", GRAFT_PTR, TAG_SHORT_STRING, EXACT},
    [TYPE_STRING] = {"a string", GRAFT_PTR, LUA_TSTRING, TAG_TYPE_BITS},
    [TYPE_TABLE] = {"a table", GRAFT_PTR, TAG_TABLE, EXACT},
    [TYPE_CLOSURE] = {"a Lua function", GRAFT_PTR, TAG_CLOSURE, EXACT},
    [TYPE_C_FUNCTION] = {"a C function", GRAFT_PTR, TAG_C_FUNCTION, EXACT},
    [TYPE_C_CLOSURE] = {"a C closure", GRAFT_PTR, TAG_C_CLOSURE, EXACT},
    [TYPE_LIGHT_USERDATA] = {"a light userdata", GRAFT_PTR, TAG_LIGHT_USERDATA, EXACT},
    [TYPE_USERDATA] = {"a userdata", GRAFT_PTR, TAG_USERDATA, EXACT},
    [TYPE_THREAD] = {"a coroutine", GRAFT_PTR, TAG_THREAD, EXACT},
    /* Tags that no value has, but whose basic type is right. */
    [TYPE_VIRTUAL] = {"a table", GRAFT_VOID, LUA_TTABLE, EXACT},
    {"a table", GRAFT_VOID, LUA_TTABLE | 0x10, EXACT},
    {"a table", GRAFT_VOID, LUA_TTABLE | 0x20, EXACT},
    {"a table", GRAFT_VOID, LUA_TTABLE | 0x30, EXACT},
    {"a table", GRAFT_VOID, LUA_TTABLE | 0x80, EXACT},
};

static const char *const complaints[TYPE_COUNT] = {
    [TYPE_NIL] = "a value was nil, now something else",
    [TYPE_BOOLEAN] = "a value was a boolean, now something else",
    [TYPE_INTEGER] = "a value was an integer, now something else",
    [TYPE_FLOAT] = "a value was a float, now something else",
    [TYPE_SHORT_STRING] = "a value was a short string, now something else",
    [TYPE_STRING] = "a value was a string, now something else",
    [TYPE_TABLE] = "a value was a table, now something else",
    [TYPE_CLOSURE] = "a value was a Lua function, now something else",
    [TYPE_C_FUNCTION] = "a value was a C function, now something else",
};

graft_slot typed(value_type type, graft_value payload)
{
    return (graft_slot){.type = type, .payload = payload};
}

graft_slot constant_value(const translator *t, const vm_value *constant)
{
    switch (constant->tag) {
#if BOOLEANS_HAVE_PAYLOAD
    case LUA_TBOOLEAN: return typed(TYPE_BOOLEAN, i64(t, constant->as.truth));
#else
    case TAG_FALSE: return typed(TYPE_FALSE, 0);
    case TAG_TRUE: return typed(TYPE_TRUE, 0);
#endif
    case TAG_INTEGER: return typed(TYPE_INTEGER, i64(t, constant->as.integer));
    case TAG_FLOAT: return typed(TYPE_FLOAT, f64(t, constant->as.number));
    case TAG_SHORT_STRING: return typed(TYPE_SHORT_STRING, pointer(t, constant->as.string));
    case TAG_LONG_STRING:
        return (graft_slot){
            .type = TYPE_STRING, .payload = pointer(t, constant->as.string), .tag = i32(t, constant->tag)};
    default: return typed(TYPE_NIL, 0);
    }
}

graft_slot boolean_value(const translator *t, graft_value condition)
{
    if (BOOLEANS_HAVE_PAYLOAD)
        return typed(TYPE_BOOLEAN, convert(t, GRAFT_ZEXT, GRAFT_I64, op2k(t, GRAFT_NE, condition, 0)));
    return (graft_slot){.type = TYPE_BOOLEAN, .tag = pick(t, condition, i32(t, TAG_TRUE), i32(t, TAG_FALSE))};
}

graft_slot string_value(const translator *t, graft_value string)
{
    graft_value tag = op2k(t, GRAFT_OR, GRAFT_LOAD(t, string, vm_string, kind, IMMUTABLE), TAG_COLLECTABLE);
    return (graft_slot){.type = TYPE_STRING, .payload = string, .tag = tag};
}

bool is_string_type(value_type type)
{
    return type == TYPE_STRING || type == TYPE_SHORT_STRING;
}

bool has_exact_tag(value_type type)
{
    return value_types[type].mask == EXACT;
}

graft_value tag_of(const translator *t, graft_slot value)
{
    return has_exact_tag(value.type) ? i32(t, value_types[value.type].tag) : value.tag;
}

graft_value bits_of(const translator *t, graft_slot value)
{
    if (value_types[value.type].payload_type == GRAFT_VOID)
        return i64(t, 0);
    return convert(t, value.type == TYPE_FLOAT ? GRAFT_BITCAST : GRAFT_ZEXT, GRAFT_I64, value.payload);
}

graft_value is_of_type(const translator *t, graft_slot value, value_type type)
{
    const graft_slot_type *known = &value_types[value.type], *asked = &value_types[type];
    if ((known->tag ^ asked->tag) & known->mask & asked->mask)
        return i32(t, false);
    return asked->mask & ~known->mask ? graft->has_type(t->builder, value.tag, type) : i32(t, true);
}

/* In a register, nil and false have the two lowest tags. A boolean's payload lifts it above them. */
graft_value is_truthy(const translator *t, graft_slot value)
{
    if (is_string_type(value.type))
        return i32(t, true);
    if (!BOOLEANS_HAVE_PAYLOAD || (value.type != TYPE_ANY && value.type != TYPE_BOOLEAN))
        return op2k(t, GRAFT_UGT, tag_of(t, value), TAG_FALSE);
    graft_value truth = convert(t, GRAFT_TRUNC, GRAFT_I32, value.payload);
    if (value.type == TYPE_BOOLEAN)
        return op2k(t, GRAFT_NE, truth, 0);
    return op2k(t, GRAFT_UGT, op2(t, GRAFT_ADD, value.tag, op2k(t, GRAFT_AND, truth, 1)), TAG_FALSE);
}

graft_slot assume_type(const translator *t, graft_slot value, value_type type)
{
    if (value.type == type || (type == TYPE_STRING && value.type == TYPE_SHORT_STRING))
        return value;
    graft_type wanted = value_types[type].payload_type;
    graft_value payload = wanted == GRAFT_VOID ? 0
                                               : convert(t, type == TYPE_FLOAT ? GRAFT_BITCAST : GRAFT_TRUNC,
                                                         wanted, bits_of(t, value));
    return (graft_slot){.type = type, .payload = payload, .tag = tag_of(t, value)};
}

static void require_tag(const translator *t, graft_value condition, value_type type)
{
    require(t, condition, complaints[type] ? complaints[type] : "a value has changed its type");
}

graft_slot require_type(const translator *t, graft_slot value, value_type type)
{
    require_tag(t, is_of_type(t, value, type), type);
    return assume_type(t, value, type);
}

value_type recorded_type(const translator *t, int on, bool *saw_nil, bool *saw_other)
{
    graft_fact facts[GRAFT_FACTS];
    uint32_t count = read_facts(t, on, facts);
    *saw_nil = *saw_other = count == 0 || count > GRAFT_FACTS || t->failures > 0;
    if (*saw_nil)
        return TYPE_ANY;
    value_type type = TYPE_ANY;
    for (uint32_t index = 0; index < count; index++) {
        value_type seen = (value_type)facts[index].value;
        if (seen == TYPE_NIL) {
            *saw_nil = true;
        } else {
            type = !*saw_other ? seen : is_string_type(type) && is_string_type(seen) ? TYPE_STRING : TYPE_ANY;
            *saw_other = true;
        }
    }
    return type;
}

static graft_aliases payload_aliases(graft_aliases families, value_type type)
{
    static const uint8_t classes[TYPE_COUNT] = {
        [TYPE_INTEGER] = 1, [TYPE_FLOAT] = 2,   [TYPE_SHORT_STRING] = 3, [TYPE_STRING] = 3,
        [TYPE_TABLE] = 4,   [TYPE_CLOSURE] = 5, [TYPE_C_FUNCTION] = 5,
    };
    graft_aliases plain = families & (ALIAS_SLOTS | ALIAS_FOUND);
    families &= ~plain;
    if (type == TYPE_ANY)
        return plain | (WHOLE_FAMILIES(families) & ~families);
    return plain | families << (classes[type] ? classes[type] : CLASSES_PER_FAMILY - 1);
}

/* Only a split array has its tags side by side, as vectors need them. */
static uint32_t flags_for(value_place place)
{
    return place.tag ? GRAFT_ELEMENT : 0;
}

graft_value load_tag(const translator *t, value_place place, graft_aliases families)
{
    if (place.held != TYPE_ANY)
        return i32(t, value_types[place.held].tag);
    return place.tag ? convert(t, GRAFT_ZEXT, GRAFT_I32,
                               graft->load(t->builder, GRAFT_I8, place.tag, 0, families, GRAFT_ELEMENT))
                     : GRAFT_LOAD(t, place.payload, vm_value, tag, families);
}

graft_slot load_as(const translator *t, value_place place, graft_aliases families, value_type type)
{
    graft_slot value = {.type = type, .tag = load_tag(t, place, families)};
    if (type != TYPE_ANY)
        require_tag(t, graft->has_type(t->builder, value.tag, type), type);
    if (value_types[type].payload_type != GRAFT_VOID)
        value.payload = graft->load(t->builder, value_types[type].payload_type, place.payload, 0,
                                    payload_aliases(families, type), flags_for(place));
    return value;
}

void store_payload(const translator *t, value_place place, graft_aliases families, graft_slot value)
{
    if (value_types[value.type].payload_type != GRAFT_VOID)
        graft->store(t->builder, place.payload, 0, value.payload, payload_aliases(families, value.type),
                     GRAFT_UNION | flags_for(place));
}

void store_value(const translator *t, value_place place, graft_aliases families, graft_slot value)
{
    store_payload(t, place, families, value);
    graft->store(t->builder, place.tag ? place.tag : place.payload, place.tag ? 0 : offsetof(vm_value, tag),
                 convert(t, GRAFT_TRUNC, integer_of_size(sizeof(vm_tag)), tag_of(t, value)), families,
                 flags_for(place));
}

graft_slot peek_slot(const translator *t, int slot)
{
    graft_slot value = {0};
    graft->get_slot(t->builder, (uint32_t)slot, &value);
    return value;
}

graft_slot read_slot(const translator *t, int slot)
{
    return materialise(t, peek_slot(t, slot));
}

void write_slot(const translator *t, int slot, graft_slot value)
{
    if (slot >= VIRTUAL_SLOT_LIMIT)
        value = materialise(t, value);
    value.marked = is_virtual(value.type);
    graft->set_slot(t->builder, (uint32_t)slot, &value);
}

static bool is_captured(const translator *t, int index)
{
    return has_register(captured_at(t->function, t->pc), index);
}

graft_slot peek_register(const translator *t, int index)
{
    if (is_captured(t, index))
        return load_as(t, whole(slot_address(t, t->first_slot + index)), FAMILY_CELLS, TYPE_ANY);
    return peek_slot(t, t->first_slot + index);
}

graft_slot read_register(const translator *t, int index)
{
    return materialise(t, peek_register(t, index));
}

void write_register(const translator *t, int index, graft_slot value)
{
    if (is_captured(t, index))
        store_value(t, whole(slot_address(t, t->first_slot + index)), FAMILY_CELLS | ALIAS_SLOTS,
                    materialise(t, value));
    else
        write_slot(t, t->first_slot + index, value);
}

int function_slot_of(const translator *t)
{
    return t->first_slot - base_above_function(t->proto, noted_arguments(t->note));
}

graft_value running_closure(const translator *t)
{
    if (t->depth > 0)
        return assume_type(t, read_slot(t, function_slot_of(t)), TYPE_CLOSURE).payload;
    graft_value slot = FRAMES_HAVE_BASE && has_varargs(t->proto)
                           ? GRAFT_LOAD(t, region_register(t, REGISTER_CALL), vm_call, function, ALIAS_FRAMES)
                           : slot_address(t, -1);
    return graft->load(t->builder, GRAFT_PTR, slot, 0, ALIAS_UPVALUES, GRAFT_VALID);
}

graft_value upvalue_at(const translator *t, int index)
{
    size_t offset = offsetof(vm_closure, upvalues) + (size_t)index * sizeof(vm_upvalue *);
    return graft->load(t->builder, GRAFT_PTR, running_closure(t), (int32_t)offset, ALIAS_UPVALUES,
                       GRAFT_VALID);
}

static value_type only_type(const translator *t, int on)
{
    bool saw_nil, saw_other;
    value_type type = recorded_type(t, on, &saw_nil, &saw_other);
    return !saw_nil ? type : saw_other ? TYPE_ANY : TYPE_NIL;
}

graft_slot peek_operand(const translator *t, const operand *source, int position, uint32_t most_types)
{
    int on = CHANNEL_OPERAND + position;
    if (source->place == IS_CONSTANT)
        return constant_value(t, &source->constant);
    if (source->place == IN_UPVALUE) {
        graft_value cell = graft->load(t->builder, GRAFT_PTR, upvalue_at(t, source->index),
                                       offsetof(vm_upvalue, cell), ALIAS_UPVALUES, GRAFT_VALID);
        return load_as(t, whole(cell), FAMILY_CELLS, only_type(t, on));
    }
    int slot = t->first_slot + source->index;
    if (is_captured(t, source->index))
        return load_as(t, whole(slot_address(t, slot)), FAMILY_CELLS, only_type(t, on));

    graft_fact facts[GRAFT_FACTS];
    value_type known = graft->slot_type(t->builder, (uint32_t)slot);
    value_type only = known == TYPE_ANY || known == TYPE_STRING ? only_type(t, on) : TYPE_ANY;
    bool may_specialise = known == TYPE_ANY && !t->has_forked && read_facts(t, on, facts) <= most_types;
    if (may_specialise) {
        graft->specialise(t->builder, (uint32_t)slot, (uint32_t)on);
    } else if (only != TYPE_ANY && (known == TYPE_ANY || only == TYPE_SHORT_STRING)) {
        require_tag(t, graft->has_type(t->builder, graft->slot_tag(t->builder, (uint32_t)slot), only), only);
        graft->refine_slot(t->builder, (uint32_t)slot, only);
    }
    return peek_slot(t, slot);
}

graft_slot read_operand(const translator *t, const operand *source, int position, uint32_t most_types)
{
    return materialise(t, peek_operand(t, source, position, most_types));
}

graft_slot read_stored(const translator *t, const operand *source)
{
    bool stays_unknown = source->place == IN_REGISTER && graft->is_thrifty(t->builder);
    return stays_unknown ? read_register(t, source->index) : read_operand(t, source, 2, 1);
}
