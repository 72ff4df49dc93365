/* Table constructors. A new table starts with its named fields' keys in place and their values empty, so that
 * storing a field is storing into a known node. */
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/access.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/table.h"
#include <stdlib.h>
#include <string.h>

enum { TEMPLATE_NODE_LIMIT = 128 };

const table_template nil_field = {.pc = -1};

static vm_value key_value(vm_string *key)
{
    return (vm_value){.as.string = key, .tag = TAG_SHORT_STRING};
}

/* Whether the instruction may be part of computing a field, which happens in the registers above
 * the table. */
static bool computes_field(vm_instruction instruction, int table)
{
    vm_opcode opcode = opcode_of(instruction);
    return opcode == OP_JMP || opcode == OP_EXTRAARG || (opcode >= OP_MMBIN && opcode <= OP_MMBINK) ||
           is_test(opcode) ||
           (field_a(instruction) > table && opcode != OP_SETTABUP && opcode != OP_SETUPVAL);
}

/* The model has the template's nodes, in which each key that is placed has had a value so far. */
static void finish_template(table_template *template, const vm_table *model)
{
    template->log_nodes = model->log_nodes;
    template->node_count = 1u << model->log_nodes;
    template->first_free = (uint32_t)(model->last_free - model->nodes);
    for (uint32_t index = 0; index < template->node_count; index++)
        template->nodes[index].tag = TAG_EMPTY;
}

/* Nothing marks a constructor's end. Its table then becomes a local, or is used, or meets a jump from before
 * it. A stripped function shows no locals, but the nodes are always more than half filled by the fields. */
static void place_fields(function *owner, table_template *template)
{
    const vm_proto *proto = &owner->original;
    int table = field_a(proto->code[template->pc]);
    vm_table model = {.nodes = template->nodes, .log_nodes = template->log_nodes};
    clear_nodes(&model);
    int fields_left = (int)(proto->line_deltas ? template->node_count : template->node_count / 2 + 1);
    for (int pc = template->pc + 2, reach = 0; pc < proto->code_count; pc++) {
        vm_instruction instruction = proto->code[pc];
        if (owner->scopes->named[pc] > table || is_loop_header(owner, pc) ||
            (is_jump_target(owner, pc) && pc > reach))
            break;
        int target = opcode_of(instruction) == OP_LFALSESKIP ? pc + 2 : jump_target(instruction, pc);
        reach = target > reach ? target : reach;
        if (opcode_of(instruction) == OP_SETFIELD && field_a(instruction) == table) {
            vm_value key = key_value(proto->constants[field_b(instruction)].as.string);
            if (fields_left-- == 0 || key.as.string->kind & TAG_VARIANT_BIT ||
                !is_nil(table_get(&model, &key)))
                break;
            if (field_k(instruction) && is_nil(&proto->constants[field_c(instruction)])) {
                owner->template_at[pc] = &nil_field;
                continue;
            }
            claim_node(&model, &key)->tag = TAG_TRUE;
            template->keys[template->field_count++] = key.as.string;
            template->last_field_pc = pc;
            owner->template_at[pc] = template;
        } else if (!computes_field(instruction, table)) {
            break;
        }
    }
    finish_template(template, &model);
}

static table_template *new_template(adapter *owner, size_t node_room)
{
    table_template *template =
        calloc(1, sizeof *template + node_room * (sizeof(vm_node) + sizeof(vm_string *)));
    if (template) {
        template->serial = ++owner->last_template;
        template->keys = (vm_string **)(template->nodes + node_room);
    }
    return template;
}

const table_template *template_for(function *owner, int pc)
{
    const vm_instruction *code = owner->original.code;
    if (!owner->template_at)
        owner->template_at = calloc((size_t)owner->original.code_count, sizeof *owner->template_at);
    if (!owner->template_at || owner->template_at[pc])
        return owner->template_at ? owner->template_at[pc] : NULL;

    int size_field = field_b(code[pc]);
    uint32_t node_count = size_field ? 1u << (size_field - 1) : 0;
    size_t kept = node_count <= TEMPLATE_NODE_LIMIT ? node_count : 0;
    table_template *template = new_template(owner->adapter, kept);
    if (!template)
        return NULL;
    template->pc = pc;
    template->array_count =
        (uint32_t)(field_c(code[pc]) + (field_k(code[pc]) ? field_ax(code[pc + 1]) * 256 : 0));
    template->node_count = node_count;
    template->log_nodes = (uint8_t)(size_field ? size_field - 1 : 0);
    template->sunk_bytes =
        (uint32_t)(sizeof(vm_table) + template->array_count * sizeof(vm_value) + kept * sizeof(vm_node));
    if (kept > 0)
        place_fields(owner, template);
    if (template->field_count > 0) {
        template->next = owner->templates;
        owner->templates = template;
    }
    return owner->template_at[pc] = template;
}

/* Keys may come from functions that are gone, so templates are told apart by what they hold, without a look
 * at the strings. */
static const table_template *keep_extension(function *owner, table_template *made)
{
    for (const table_template *kept = owner->extensions; kept; kept = kept->next) {
        if (kept->array_count == made->array_count && kept->node_count == made->node_count &&
            kept->field_count == made->field_count && kept->first_free == made->first_free &&
            kept->sunk_bytes == made->sunk_bytes &&
            memcmp(kept->keys, made->keys, (size_t)made->field_count * sizeof *made->keys) == 0 &&
            memcmp(kept->nodes, made->nodes, made->node_count * sizeof *made->nodes) == 0) {
            free(made);
            return kept;
        }
    }
    made->next = owner->extensions;
    return owner->extensions = made;
}

const table_template *extend_template(function *owner, const table_template *template, vm_string *key)
{
    uint32_t count = template->node_count;
    bool is_full = (uint32_t) template->field_count == count;
    table_template *made =
        is_full && template->array_count ? NULL : new_template(owner->adapter, count ? 2 * count : 1);
    if (!made)
        return NULL;
    vm_node old[TEMPLATE_NODE_LIMIT];
    vm_table model = {.nodes = is_full ? old : made->nodes, .log_nodes = template->log_nodes};
    model.last_free = count ? model.nodes + template->first_free : NULL;
    for (uint32_t index = 0; index < count; index++) {
        model.nodes[index] = template->nodes[index];
        model.nodes[index].tag = model.nodes[index].key_tag == TAG_NIL ? TAG_EMPTY : TAG_TRUE;
    }
    if (is_full)
        spread_fields(&model, made->nodes);
    vm_value name = key_value(key);
    claim_node(&model, &name);
    finish_template(made, &model);
    made->array_count = template->array_count;
    made->sunk_bytes = template->sunk_bytes;
    for (; made->field_count < template->field_count; made->field_count++)
        made->keys[made->field_count] = template->keys[made->field_count];
    made->keys[made->field_count++] = key;
    return keep_extension(owner, made);
}

const table_template *truncate_template(function *owner, const table_template *template, int field_count)
{
    table_template *made = new_template(owner->adapter, template->node_count);
    if (!made)
        return NULL;
    vm_table model = {.nodes = made->nodes, .log_nodes = template->log_nodes};
    clear_nodes(&model);
    for (; made->field_count < field_count; made->field_count++) {
        vm_value name = key_value(made->keys[made->field_count] = template->keys[made->field_count]);
        claim_node(&model, &name)->tag = TAG_TRUE;
    }
    finish_template(made, &model);
    made->array_count = template->array_count;
    made->sunk_bytes = template->sunk_bytes;
    return keep_extension(owner, made);
}

int64_t node_offset(const table_template *template, const vm_string *key)
{
    int64_t offset = 0;
    for (const vm_node *node = template->nodes; node->key.string != key; node++)
        offset += sizeof *node;
    return offset;
}

void free_templates(function *owner)
{
    for (table_template *extension; (extension = owner->extensions); free(extension))
        owner->extensions = extension->next;
    for (int pc = owner->original.code_count; owner->template_at && pc-- > 0;)
        if (owner->template_at[pc] && owner->template_at[pc]->pc == pc)
            free((void *)owner->template_at[pc]);
    free(owner->template_at);
}

/* A table that could not get its parts is left to the collector, empty. */
inline vm_table *new_table(vm_global *global, const table_template *template)
{
    vm_table *table = allocate_object(global, sizeof *table, TAG_TABLE);
    if (!table)
        return NULL;
    /* The named fields may be metamethods. */
    table->flags = template->field_count > 0 ? 0 : TABLE_ABSENCE_BITS;
    table->log_nodes = 0;
    table->limit = 0;
    table->array = NULL;
    table->nodes = this_build.empty_node;
    table->last_free = NULL;
    table->metatable = NULL;
    if (template->node_count > TEMPLATE_NODE_LIMIT)
        return table_resize(global, table, template->array_count, template->node_count) ? table : NULL;
    if (template->node_count > 0) {
        vm_node *nodes = allocate_block(global, template->node_count * sizeof *nodes);
        if (!nodes)
            return NULL;
        table->nodes = memcpy(nodes, template->nodes, template->node_count * sizeof *nodes);
        table->log_nodes = template->log_nodes;
        table->last_free = nodes + template->first_free;
    }
    if (template->array_count > 0) {
        vm_value *array = table->array = allocate_block(global, template->array_count * sizeof *array);
        if (!array)
            return NULL;
        table->limit = template->array_count;
        for (uint32_t index = 0; index < template->array_count; index++)
            array[index].tag = TAG_EMPTY;
    }
    return table;
}

/* A frame that compiled code has called may have no pc yet. */
vm_table *new_sunk_table(lua_State *L, vm_call *call, const table_template *template)
{
    vm_table *table = new_table(L->global, template);
    if (!table) {
        call->saved_pc = function_of(called_proto(call))->body + 1;
        raise_memory_error(L, call);
    }
    L->global->debt -= template->sunk_bytes;
    L->global->paid_bytes += template->sunk_bytes;
    return table;
}

static bool has_only_fields(const vm_table *table, const table_template *template, int filled)
{
    if (!table->last_free || table->log_nodes != template->log_nodes)
        return false;
    bool has_unused_keys = false;
    for (uint32_t index = 0; index < template->node_count; index++) {
        filled -= !is_nil(&table->nodes[index].value);
        has_unused_keys |= is_nil(&table->nodes[index].value) && table->nodes[index].key_tag != TAG_NIL;
    }
    return filled == 0 && has_unused_keys;
}

/* Leaves the nodes as if the keys that are still without a value had never been placed. */
static void drop_unused_keys(vm_table *table, const table_template *template, const vm_string *next_key)
{
    vm_value values[TEMPLATE_NODE_LIMIT];
    int count = 0, filled = 0;
    for (; template->keys[count] != next_key; count++) {
        copy_value(&values[count], table_get_short(table, template->keys[count]));
        filled += !is_nil(&values[count]);
    }
    if (!has_only_fields(table, template, filled))
        return;
    clear_nodes(table);
    for (int field = 0; field < count; field++) {
        vm_value key = key_value(template->keys[field]);
        if (!is_nil(&values[field]))
            copy_value(&claim_node(table, &key)->value, &values[field]);
    }
}

void settle_constructors(const function *owner, const vm_call *call)
{
    const vm_proto *proto = &owner->original;
    int next_pc = (int)(call->saved_pc - owner->body);
    for (const table_template *template = owner->templates; template; template = template->next) {
        if (next_pc <= template->pc || next_pc > template->last_field_pc)
            continue;
        int pc = next_pc;
        while (owner->template_at[pc] != template)
            pc++;
        const vm_value *table = &call->function[1 + field_a(proto->code[pc])];
        drop_unused_keys(table->as.table, template, proto->constants[field_b(proto->code[pc])].as.string);
    }
}

int32_t store_field_anew(vm_global *global, vm_table *table, const table_template *template, vm_string *key,
                         int32_t tag, int64_t payload)
{
    vm_value name = key_value(key);
    vm_value value = make_value(tag, payload);
    drop_unused_keys(table, template, key);
    return table_set(global, table, &name, &value) ? 0 : DECLINED;
}

int32_t store_list(vm_global *global, vm_value *table_slot, uint32_t before, uint32_t count)
{
    vm_table *table = table_slot->as.table;
    uint32_t nodes = table->last_free ? 1u << table->log_nodes : 0;
    if (before + count > array_size(table) && !table_resize(global, table, before + count, nodes))
        return DECLINED;
    for (uint32_t index = 0; index < count; index++) {
        copy_value(&table->array[before + index], &table_slot[1 + index]);
        note_store(global, table, &table_slot[1 + index]);
    }
    return 0;
}
