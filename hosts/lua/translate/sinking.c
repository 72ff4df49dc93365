/* Allocation sinking. A small new table starts out "virtual": its fields are values in the region's
 * registers, and the slots that refer to it have a type of its own. It is made only when something needs its
 * address, which for most temporaries is never; one that grew meanwhile is made at its final size.
 *
 * That happens by default. read_slot makes the table, and so does the plugin before it stores a slot, since
 * the slot is marked. Only code that peeks sees a virtual value, and it must not hold one while it reads a
 * slot. No table stays virtual across a real call or into a loop, but one may go round it; the exit hook
 * makes those of a snapshot.
 *
 * The registers' keys spell out a table's template, its fields' types and the slots that hold it, so paths
 * join only where they agree on all that. */
#include "hosts/lua/translate/sinking.h"
#include "hosts/lua/runtime/table.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/arithmetic.h"
#include "hosts/lua/translate/arrays.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/carrying.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/metamethods.h"
#include "hosts/lua/translate/tables.h"
#include "hosts/lua/translate/values.h"
#include "hosts/lua/translate/virtual_parts.h"

/* Paths that differ in their virtual tables stay apart, so past this many at one instruction they give them
 * up. */
enum { MOST_VERSIONS = 4 };

const table_template *template_of(const translator *t, value_type table)
{
    if (!is_virtual(table))
        return NULL;
    graft_value template = graft->get_register(t->builder, register_of(table, PART_TEMPLATE), NULL);
    return template ? constant_pointer(t, template) : NULL;
}

static int field_total(const table_template *template)
{
    return (int)template->array_count + template->field_count;
}

static bool can_be_field(value_type type)
{
    return type != TYPE_ANY && type != TYPE_NIL;
}

/* A boolean's register holds its tag, unless it has a payload. */
static bool is_held_as_tag(value_type type)
{
    return type == TYPE_BOOLEAN && !BOOLEANS_HAVE_PAYLOAD;
}

static void set_field(const translator *t, value_type table, int field, graft_slot value)
{
    set_part(t, table, PART_FIELDS + field, value.type + 1,
             is_held_as_tag(value.type) ? value.tag : value.payload);
}

static graft_slot field_of(const translator *t, value_type table, int field)
{
    uint32_t key;
    graft_value value = graft->get_register(t->builder, register_of(table, PART_FIELDS + field), &key);
    if (is_held_as_tag(key - 1))
        return (graft_slot){.type = TYPE_BOOLEAN, .tag = value};
    return key == TYPE_STRING + 1 ? string_value(t, value) : typed(key ? key - 1 : TYPE_NIL, value);
}

static bool has_field(const translator *t, value_type table, int field)
{
    return key_of(t, table, PART_FIELDS + field) != 0;
}

graft_value metatable_of_table(const translator *t, graft_slot table)
{
    if (!is_virtual(table.type))
        return GRAFT_LOAD(t, table.payload, vm_table, metatable, ALIAS_METATABLE);
    graft_value metatable = graft->get_register(t->builder, register_of(table.type, PART_METATABLE), NULL);
    return metatable ? metatable : pointer(t, NULL);
}

void set_virtual_metatable(const translator *t, graft_slot table, graft_value metatable)
{
    set_part(t, table.type, PART_METATABLE, true, metatable);
}

static void replace_everywhere(const translator *t, value_type table, graft_slot made)
{
    for (uint32_t slot = 0; slot < VIRTUAL_SLOT_LIMIT; slot++)
        if (graft->slot_type(t->builder, slot) == table)
            write_slot(t, (int)slot, made);
    for (value_type other = TYPE_VIRTUAL; other < TYPE_COUNT; other++)
        for (int field = 0; field < VIRTUAL_FIELD_LIMIT; field++)
            if (key_of(t, other, PART_FIELDS + field) == table + 1)
                set_field(t, other, field, made);
}

graft_slot materialise(const translator *t, graft_slot value)
{
    if (!is_virtual(value.type))
        return value;
    const table_template *template = template_of(t, value.type);
    if (!template) { /* The builder has failed. */
        graft->give_up(t->builder, "a virtual table is lost");
        return typed(TYPE_NIL, 0);
    }
    for (int field = 0; field < field_total(template); field++)
        materialise(t, field_of(t, value.type, field));
    graft_value table = CALL(t, new_sunk_table, region_register(t, REGISTER_THREAD),
                             region_register(t, REGISTER_CALL), pointer(t, template));
    graft_value nodes = GRAFT_LOAD(t, table, vm_table, nodes, ALIAS_NODES);
    for (int field = 0; field < field_total(template); field++) {
        const vm_string *name =
            field < (int)template->array_count ? NULL : template->keys[field - (int)template->array_count];
        value_place place = name ? whole(op2k(t, GRAFT_ADD, nodes, node_offset(template, name)))
                                 : array_place(t, table, i64(t, field + 1));
        if (has_field(t, value.type, field))
            store_value(t, place, name ? family_of_field(name) : FAMILY_ELEMENTS,
                        field_of(t, value.type, field));
    }
    GRAFT_STORE(t, table, vm_table, metatable, metatable_of_table(t, value), ALIAS_METATABLE);
    discard(t, value.type);
    replace_everywhere(t, value.type, typed(TYPE_TABLE, table));
    return typed(TYPE_TABLE, table);
}

static void materialise_all(const translator *t)
{
    for (value_type table = TYPE_VIRTUAL; table < TYPE_COUNT; table++)
        if (template_of(t, table))
            materialise(t, typed(table, 0));
}

static void note_reached(const translator *t, value_type table, unsigned *reached)
{
    *reached |= 1u << (table - TYPE_VIRTUAL);
    for (int field = 0; field < VIRTUAL_FIELD_LIMIT; field++) {
        uint32_t key = key_of(t, table, PART_FIELDS + field);
        if (key && is_virtual(key - 1))
            note_reached(t, key - 1, reached);
    }
}

void review_virtual_tables(const translator *t, int pc, int other_pc)
{
    unsigned existing = virtual_tables(t), reached = 0;
    if (!existing)
        return;
    uint32_t holders[VIRTUAL_TABLES][VIRTUAL_SLOT_LIMIT / 32] = {{0}};
    for (int slot = 0; slot < VIRTUAL_SLOT_LIMIT; slot++) {
        value_type type = graft->slot_type(t->builder, (uint32_t)slot);
        int index = slot - t->first_slot;
        if (!is_virtual(type))
            continue;
        if (index >= 0 && !is_live_at(t->function, pc, index) && !is_live_at(t->function, other_pc, index)) {
            graft->forget_slots(t->builder, (uint32_t)slot, 1);
        } else {
            holders[type - TYPE_VIRTUAL][slot / 32] |= 1u << slot % 32;
            note_reached(t, type, &reached);
        }
    }
    for (unsigned number = 0; number < VIRTUAL_TABLES; number++) {
        if (reached >> number & 1)
            for (int word = 0; word < VIRTUAL_SLOT_LIMIT / 32; word++)
                set_part(t, TYPE_VIRTUAL + number, PART_HOLDERS + word, holders[number][word], 0);
        else if (existing >> number & 1)
            discard(t, TYPE_VIRTUAL + number);
    }
    bool leads = is_loop_header(t->function, pc),
         other_leads = other_pc != pc && is_loop_header(t->function, other_pc);
    if ((leads || other_leads) && ((leads && other_leads) || !carry_round(t, leads ? pc : other_pc)))
        materialise_all(t);
}

static void owe_collector(const translator *t, int64_t bytes)
{
    graft_value account = pointer(t, &t->owner->pacing);
    graft_value left = op2k(t, GRAFT_SUB, GRAFT_LOAD(t, account, pacing, left, ALIAS_COLLECTOR), bytes);
    GRAFT_STORE(t, account, pacing, left, left, ALIAS_COLLECTOR);
    graft_block after = when(t, op2k(t, GRAFT_SLT, left, 0), GRAFT_UNLIKELY);
    CALL(t, pay_collector, global_state(t));
    end_when(t, after);
}

/* With an embedder's allocator a table is made where the program says, so that memory runs out there. */
bool sink_new_table(const translator *t, const table_template *template)
{
    value_type table = TYPE_VIRTUAL + (value_type)__builtin_ctz(~virtual_tables(t));
    if (table == TYPE_COUNT || field_total(template) > VIRTUAL_FIELD_LIMIT ||
        template->node_count > VIRTUAL_NODE_LIMIT || slot_of(t, t->instruction.a) >= VIRTUAL_SLOT_LIMIT ||
        graft->is_thrifty(t->builder) || !has_block_cache(t->owner->global))
        return false;
    t->owner->sinking.has_sunk = true;
    owe_collector(t, template->sunk_bytes);
    set_template(t, table, template);
    finish_with(t, typed(table, 0));
    return true;
}

/* Whether the value can be a field of the table, with no cycle coming of it. */
static bool fits_in(const translator *t, value_type table, graft_slot value)
{
    unsigned reached = 0;
    if (is_virtual(value.type))
        note_reached(t, value.type, &reached);
    return can_be_field(value.type) && !(reached >> (table - TYPE_VIRTUAL) & 1);
}

/* The field for a constant key, field_total for a name that the template lacks, and otherwise -1. */
static int find_virtual_field(const translator *t, const table_template *template, graft_slot key)
{
    int64_t bits;
    if (!key.payload || !is_constant(t, key.payload, &bits))
        return -1;
    if (key.type == TYPE_INTEGER)
        return bits >= 1 && bits <= template->array_count ? (int)bits - 1 : -1;
    int named = 0;
    while (named < template->field_count && template->keys[named] != (void *)(intptr_t)bits)
        named++;
    return key.type == TYPE_SHORT_STRING ? (int)template->array_count + named : -1;
}

static bool get_virtually(const translator *t, const instruction *access, graft_slot table, int field)
{
    bool is_method = t->instruction.opcode == OP_GET_METHOD;
    bool is_absent = field == field_total(template_of(t, table.type));
    if (is_method && slot_of(t, t->instruction.a + 1) >= VIRTUAL_SLOT_LIMIT)
        return false;
    if (is_absent && key_of(t, table.type, PART_METATABLE))
        return access->key.place == IS_CONSTANT &&
               translate_inherited_get(t, table, access->key.constant.as.string);
    if (!is_absent && !has_field(t, table.type, field))
        return false;
    graft_slot result = is_absent ? typed(TYPE_NIL, 0) : field_of(t, table.type, field);
    if (is_method)
        write_register(t, t->instruction.a + 1, table);
    finish_with(t, result);
    return true;
}

/* Guards against a __newindex, unless one was seen. */
static bool rule_out_new_index(const translator *t, value_type table)
{
    if (!key_of(t, table, PART_METATABLE))
        return true;
    if (recorded_routes(t) & ROUTE_HANDLER)
        return false;
    require(t, is_known_to_lack(t, metatable_of_table(t, typed(table, 0)), EVENT_NEWINDEX),
            "a table may have __newindex");
    return true;
}

static bool add_virtual_field(const translator *t, const instruction *access, value_type table)
{
    const table_template *template = template_of(t, table);
    if (access->key.place != IS_CONSTANT || field_total(template) == VIRTUAL_FIELD_LIMIT ||
        !rule_out_new_index(t, table))
        return false;
    for (int field = (int)template->array_count; field < field_total(template); field++)
        if (!has_field(t, table, field))
            return false;
    if (!(template = extend_template(t->function, template, access->key.constant.as.string)))
        return false;
    set_template(t, table, template);
    return true;
}

/* The keys of a constructor's later fields would be in other places, so they come as additions. */
static bool skip_nil_field(const translator *t, value_type table, int field)
{
    const table_template *template = template_of(t, table);
    if (field < field_total(template) &&
        !(template = truncate_template(t->function, template, field - (int)template->array_count)))
        return false;
    set_template(t, table, template);
    proceed(t, t->pc + 1);
    return true;
}

static bool set_virtually(const translator *t, const instruction *access, value_type table, int field)
{
    bool is_constructing = t->function->template_at && t->function->template_at[t->pc];
    bool is_new = field == field_total(template_of(t, table));
    graft_slot value = peek_operand(t, &access->value, 2, 2);
    if (is_constructing && t->function->template_at[t->pc] == &nil_field)
        return false;
    if (value.type == TYPE_NIL && !STORING_NIL_ADDS_KEY &&
        (is_constructing || (is_new && rule_out_new_index(t, table))))
        return skip_nil_field(t, table, field);
    if (!fits_in(t, table, value) ||
        !(is_new ? add_virtual_field(t, access, table) : is_constructing || has_field(t, table, field)))
        return false;
    set_field(t, table, field, value);
    proceed(t, t->pc + 1);
    return true;
}

static graft_slot peek_if_virtual(const translator *t, const operand *source)
{
    value_type type =
        source->place == IN_REGISTER ? graft->slot_type(t->builder, slot_of(t, source->index)) : TYPE_ANY;
    return typed(is_virtual(type) ? type : TYPE_NIL, 0);
}

static bool access_virtually(const translator *t)
{
    const instruction *access = &t->instruction;
    graft_slot table = peek_if_virtual(t, &access->object);
    const table_template *template = template_of(t, table.type);
    int field = template ? find_virtual_field(t, template, peek_operand(t, &access->key, 1, 1)) : -1;
    return field >= 0 && (access->opcode == OP_SET ? set_virtually(t, access, table.type, field)
                                                   : get_virtually(t, access, table, field));
}

static bool set_list_virtually(const translator *t)
{
    int a = t->instruction.a, count = t->instruction.count;
    value_type table = graft->slot_type(t->builder, slot_of(t, a));
    const table_template *template = template_of(t, table);
    if (!template || count != (int)template->array_count)
        return false;
    for (int index = 0; index < count; index++)
        if (!can_be_field(graft->slot_type(t->builder, slot_of(t, a + 1 + index))))
            return false;
    for (int index = 0; index < count; index++)
        set_field(t, table, index, peek_register(t, a + 1 + index));
    proceed(t, t->pc + 1);
    return true;
}

static bool operate_virtually(const translator *t)
{
    const instruction *sum = &t->instruction;
    if ((!is_virtual(peek_if_virtual(t, &sum->left).type) &&
         !is_virtual(peek_if_virtual(t, &sum->right).type)) ||
        !has_lua_handlers(t) || slot_of(t, t->proto->register_count + 2) >= VIRTUAL_SLOT_LIMIT)
        return false;
    graft_slot left = peek_operand(t, &sum->left, 0, 2), right = peek_operand(t, &sum->right, 1, 2);
    translate_operator_handler(t, EVENT_ADD + sum->operation, left, right);
    return true;
}

bool translate_virtually(const translator *t)
{
    follow_loops(t);
    if (!virtual_tables(t))
        return false;
    uintptr_t place =
        (uintptr_t)t->function / sizeof(void *) + (uintptr_t)t->first_slot * 67 + (uintptr_t)t->pc;
    uint8_t *versions = &t->owner->sinking.versions[place % sizeof t->owner->sinking.versions];
    if (*versions == MOST_VERSIONS) {
        materialise_all(t);
        return false;
    }
    ++*versions;
    vm_opcode opcode = t->instruction.opcode;
    if (is_table_access(opcode))
        return access_virtually(t);
    if (opcode == OP_ARITHMETIC)
        return operate_virtually(t);
    if (opcode == OP_SET_LIST)
        return set_list_virtually(t);
    if (opcode == OP_TEST_SET || !is_plain_test(&t->instruction) ||
        !is_virtual(peek_if_virtual(t, &t->instruction.source).type))
        return false;
    finish_test(t, i32(t, opcode == OP_TEST));
    return true;
}

/* The rest runs at exits. */
static vm_table *build(const graft_exit *exit, lua_State *L, value_type type, vm_table **built)
{
    if (built[type - TYPE_VIRTUAL])
        return built[type - TYPE_VIRTUAL];
    uint32_t first = register_of(type, 0), parts = exit->value_count - first;
    const uint32_t *keys = exit->keys + first;
    const graft_bits *values = exit->values + first;
    const table_template *template = values[PART_TEMPLATE].pointer;
    vm_table *table = built[type - TYPE_VIRTUAL] = new_sunk_table(L, L->call, template);
    if (parts > PART_METATABLE && keys[PART_METATABLE])
        table->metatable = values[PART_METATABLE].pointer;
    for (uint32_t part = PART_FIELDS; part < parts && part < PARTS; part++) {
        if (!keys[part])
            continue;
        uint32_t field = part - PART_FIELDS;
        value_type held = keys[part] - 1;
        vm_value value = {
            .as.integer = values[part].i64,
            .tag = (vm_tag)(is_held_as_tag(held) ? (uint32_t)values[part].i32 : value_types[held].tag)};
        if (held == TYPE_STRING || is_virtual(held))
            set_object(&value, is_virtual(held) ? build(exit, L, held, built) : value.as.pointer);
        if (field < template->array_count)
            write_element(table, field, &value);
        else
            copy_value(table_get_short(table, template->keys[field - template->array_count]), &value);
    }
    return table;
}

void build_virtual_tables(const graft_exit *exit, lua_State *L)
{
    vm_table *built[VIRTUAL_TABLES] = {0};
    value_type types[VIRTUAL_SLOT_LIMIT];
    for (uint32_t index = 0; index < exit->marked_count; index++) { /* Memory may run out halfway. */
        vm_value *slot = exit->marked[index];
        for (types[index] = TYPE_VIRTUAL; value_types[types[index]].tag != (uint32_t)slot->tag;)
            types[index]++;
        slot->tag = TAG_NIL;
    }
    for (uint32_t index = 0; index < exit->marked_count; index++)
        set_object(exit->marked[index], build(exit, L, types[index], built));
}
