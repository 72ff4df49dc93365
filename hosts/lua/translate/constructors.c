/* Instructions that make objects: tables, closures and strings. */
#include "hosts/lua/translate/constructors.h"
#include "hosts/lua/translate/aliases.h"
#include "hosts/lua/translate/arrays.h"
#include "hosts/lua/translate/calls.h"
#include "hosts/lua/translate/control.h"
#include "hosts/lua/translate/emit.h"
#include "hosts/lua/translate/helpers.h"
#include "hosts/lua/translate/lookup.h"
#include "hosts/lua/translate/metamethods.h"
#include "hosts/lua/translate/returns.h"
#include "hosts/lua/translate/sinking.h"
#include "hosts/lua/translate/tables.h"
#include "hosts/lua/translate/values.h"

static const char out_of_memory[] = "memory is short";

static bool is_fresh(const translator *t, uint32_t slot)
{
    uint32_t bits = 0;
    if (slot / 32 < FRESH_REGISTERS)
        graft->get_register(t->builder, REGISTER_FRESH + slot / 32, &bits);
    return bits >> slot % 32 & 1;
}

static void set_fresh(const translator *t, uint32_t slot, bool fresh)
{
    uint32_t bits;
    if (slot / 32 >= FRESH_REGISTERS)
        return;
    graft->get_register(t->builder, REGISTER_FRESH + slot / 32, &bits);
    graft->set_register(t->builder, REGISTER_FRESH + slot / 32,
                        (bits & ~(1u << slot % 32)) | (uint32_t)fresh << slot % 32, 0);
}

void translate_new_table(const translator *t)
{
    const table_template *template = template_for(t->function, t->pc);
    if (!template) {
        graft->give_up(t->builder, "out of memory");
        return;
    }
    require_no_collection(t);
    if (sink_new_table(t, template))
        return;
    graft_value table = CALL(t, new_table, global_state(t), pointer(t, template));
    expect(t, op2k(t, GRAFT_NE, table, 0), out_of_memory);
    set_fresh(t, slot_of(t, t->instruction.a), template->field_count > 0);
    finish_with(t, typed(TYPE_TABLE, table));
}

/* Whether the collector, or a nil in an earlier field, has left the key where the template put it. */
static graft_value key_is_in_place(const translator *t, const table_template *template, graft_value table,
                                   graft_value node, const vm_string *name)
{
    junction arms = {0};
    graft_value log_nodes = GRAFT_LOAD(t, table, vm_table, log_nodes, ALIAS_NODES);
    join_if(t, &arms, op2k(t, GRAFT_NE, log_nodes, template->log_nodes), i32(t, false), GRAFT_UNLIKELY);
    graft_value has_name =
        op2(t, GRAFT_EQ, GRAFT_LOAD(t, node, vm_node, key.string, ALIAS_NODES), pointer(t, name));
    graft_value is_alive =
        op2k(t, GRAFT_EQ, GRAFT_LOAD(t, node, vm_node, key_tag, ALIAS_NODES), TAG_SHORT_STRING);
    return join_last(t, &arms, op2(t, GRAFT_AND, has_name, is_alive));
}

bool translate_constructor_field(const translator *t)
{
    const table_template *template = t->function->template_at ? t->function->template_at[t->pc] : NULL;
    if (!template)
        return false;
    if (template == &nil_field) {
        proceed(t, t->pc + 1);
        return true;
    }
    const instruction *access = &t->instruction;
    const vm_string *name = access->key.constant.as.string;
    graft_slot value = read_stored(t, &access->value);
    uint32_t slot = slot_of(t, access->object.index);
    bool was_fresh = is_fresh(t, slot) || template_of(t, graft->slot_type(t->builder, slot)) == template;
    graft_value table = assume_type(t, read_slot(t, (int)slot), TYPE_TABLE).payload;
    graft_value node =
        op2k(t, GRAFT_ADD, GRAFT_LOAD(t, table, vm_table, nodes, ALIAS_NODES), node_offset(template, name));

    graft_value fits = negation(t, is_of_type(t, value, TYPE_NIL));
    if (!was_fresh)
        fits = op2(t, GRAFT_AND, fits, key_is_in_place(t, template, table, node, name));
    int64_t always = false;
    graft_path *misfit =
        is_constant(t, fits, &always) && always ? NULL : graft->split(t->builder, fits, GRAFT_LIKELY - 50);
    store_value(t, whole(node), family_of_field(name), value);
    if (!was_fresh)
        emit_table_barrier(t, table, value);
    set_fresh(t, slot, was_fresh && t->pc != template->last_field_pc);
    proceed(t, t->pc + 1);
    if (misfit) {
        graft->resume(t->builder, misfit);
        set_fresh(t, slot, false);
        graft_value outcome = CALL(t, store_field_anew, global_state(t), table, pointer(t, template),
                                   pointer(t, name), tag_of(t, value), bits_of(t, value));
        expect(t, negation(t, outcome), out_of_memory);
        proceed(t, t->pc + 1);
    }
    return true;
}

void translate_set_list(const translator *t)
{
    int a = t->instruction.a, before = t->instruction.index;
    value_list values = take_list(t, a + 1, t->instruction.count);
    graft_value table = assume_type(t, read_register(t, a), TYPE_TABLE).payload;
    if (takes_open_list(&t->instruction) || t->failures > 0) {
        graft->write_slots(t->builder, slot_of(t, a), UINT32_MAX);
        graft_value outcome = CALL(t, store_list, global_state(t), slot_address(t, values.first - 1),
                                   i32(t, before), count_of(t, values));
        expect(t, negation(t, outcome), out_of_memory);
        drop_list(t);
    } else {
        require(t, is_in_array(t, table, i64(t, before + values.count)), "a constructor's array has shrunk");
        bool holds_objects = false;
        for (int index = 0; index < values.count; index++) {
            graft_slot value = read_slot(t, values.first + index);
            store_value(t, array_place(t, table, i64(t, before + index + 1)), FAMILY_ELEMENTS, value);
            holds_objects |= may_be_collectable(value.type);
        }
        if (holds_objects) {
            graft_value is_black =
                has_bits(t, GRAFT_LOAD(t, table, vm_table, marks, ALIAS_COLLECTOR), MARK_BLACK);
            graft_block done = when(t, is_black, GRAFT_UNLIKELY);
            CALL(t, table_barrier, global_state(t), table);
            end_when(t, done);
        }
    }
    proceed(t, t->instruction.next);
}

/* The registers that it captures reach memory as the path proceeds. */
void translate_closure(const translator *t)
{
    require_no_collection(t);
    graft_value closure = CALL(t, new_closure, region_register(t, REGISTER_THREAD),
                               pointer(t, t->proto->children[t->instruction.index]), running_closure(t),
                               slot_address(t, t->first_slot));
    expect(t, op2k(t, GRAFT_NE, closure, 0), out_of_memory);
    finish_with(t, typed(TYPE_CLOSURE, closure));
}

void translate_concatenation(const translator *t)
{
    int first = t->first_slot + t->instruction.index, count = t->instruction.count;
    if (count == 2 && has_plain_handlers(t)) {
        operand left = register_operand(t->instruction.index);
        graft_slot pieces[] = {read_operand(t, &left, 0, 2), read_slot(t, first + 1)};
        if (translate_handler_call(t, pieces[0], EVENT_CONCAT, pieces, 2))
            return;
    }
    require_no_collection(t);
    graft->write_slots(t->builder, (uint32_t)first, (uint32_t)count);
    graft_value joined = CALL(t, join_values, global_state(t), slot_address(t, first), word(t, count));
    require_or_run_slowly(t, op2k(t, GRAFT_NE, joined, 0), recorded_routes(t) & ROUTE_HANDLER,
                          "a value is neither a string nor a number");
    finish_with(t, string_value(t, joined));
}
