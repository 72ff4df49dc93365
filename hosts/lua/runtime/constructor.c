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
static bool computes_field(const instruction *step, int table)
{
    return step->opcode == OP_JUMP || is_test(step->opcode) || step->a > table;
}

/* The model has the template's nodes, in which each key that is placed has had a value so far. */
static void finish_template(const function *owner, table_template *template, const vm_table *model)
{
    for (vm_event event = 0; event <= EVENT_EQ; event++)
        if (table_get_short(model, owner->adapter->global->event_names[event]) != absent_value())
            template->events |= absence_bit(event);
    template->log_nodes = model->log_nodes;
    template->node_count = 1u << model->log_nodes;
    template->first_free = (uint32_t)(free_bound(model) - model->nodes);
    for (uint32_t index = 0; index < template->node_count; index++)
        template->nodes[index].tag = TAG_EMPTY;
}

/* Nothing marks a constructor's end. Its table then becomes a local, or is used, or meets a jump from before
 * it. A stripped function shows no locals, but the nodes are always more than half filled by the fields. */
static void place_fields(function *owner, table_template *template)
{
    const vm_proto *proto = &owner->original;
    instruction step = decode(proto, template->pc);
    int table = step.a;
    vm_table model = {0};
    clear_nodes(&model, template->nodes, template->log_nodes);
    int fields_left = (int)(proto->lines ? template->node_count : template->node_count / 2 + 1);
    for (int pc = step.next, reach = 0; pc < proto->code_count; pc += step.length) {
        if (owner->scopes->named[pc] > table || is_loop_header(owner, pc) ||
            (is_jump_target(owner, pc) && pc > reach))
            break;
        step = decode(proto, pc);
        int target = step.next != pc + step.length || step.opcode == OP_JUMP ? step.next : step.target;
        reach = target > reach ? target : reach;
        if (step.opcode == OP_SET && step.a == table && step.key.constant.tag == TAG_SHORT_STRING) {
            bool is_nil_field = step.value.place == IS_CONSTANT && is_nil(&step.value.constant);
            if (fields_left-- == 0 || table_has(&model, &step.key.constant) ||
                (is_nil_field && STORING_NIL_ADDS_KEY))
                break;
            if (is_nil_field) {
                owner->template_at[pc] = &nil_field;
                continue;
            }
            claim_node(&model, &step.key.constant)->tag = TAG_TRUE;
            template->keys[template->field_count++] = step.key.constant.as.string;
            template->last_field_pc = pc;
            owner->template_at[pc] = template;
        } else if (!computes_field(&step, table)) {
            break;
        }
    }
    finish_template(owner, template, &model);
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

    if (!owner->template_at)
        owner->template_at = calloc((size_t)owner->original.code_count, sizeof *owner->template_at);
    if (!owner->template_at || owner->template_at[pc])
        return owner->template_at ? owner->template_at[pc] : NULL;

    instruction making = decode(&owner->original, pc);
    unsigned log_nodes = ceiling_log2((uint32_t)making.index);
    uint32_t node_count = making.index ? 1u << log_nodes : 0;
    size_t kept = node_count <= TEMPLATE_NODE_LIMIT ? node_count : 0;
    table_template *template = new_template(owner->adapter, kept);
    if (!template)
        return NULL;
    template->pc = pc;
    template->array_count = (uint32_t)making.count;
    template->node_count = node_count;
    template->log_nodes = (uint8_t)log_nodes;
    template->sunk_bytes = (uint32_t)(sizeof(vm_table) + array_bytes(template->array_count) +
                                      (kept ? node_bytes(log_nodes) : 0));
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
    vm_node old[TEMPLATE_NODE_LIMIT], *nodes = is_full ? old : made->nodes;
    for (uint32_t index = 0; index < count; index++) {
        nodes[index] = template->nodes[index];
        nodes[index].tag = nodes[index].key_tag == TAG_NIL ? TAG_EMPTY : TAG_TRUE;
    }
    vm_table model = {0};
    if (is_full)
        spread_fields(&model, made->nodes, old, count);
    else
        set_nodes(&model, made->nodes, template->log_nodes, made->nodes + template->first_free);
    vm_value name = key_value(key);
    claim_node(&model, &name);
    finish_template(owner, made, &model);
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
    vm_table model = {0};
    clear_nodes(&model, made->nodes, template->log_nodes);
    for (; made->field_count < field_count; made->field_count++) {
        vm_value name = key_value(made->keys[made->field_count] = template->keys[made->field_count]);
        claim_node(&model, &name)->tag = TAG_TRUE;
    }
    finish_template(owner, made, &model);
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
    table->flags = (uint8_t)(NEW_TABLE_FLAGS & ~template->events);
    set_array(table, NULL, 0);
    set_nodes(table, this_build.empty_node, 0, NULL);
    table->metatable = NULL;
    if (template->node_count > TEMPLATE_NODE_LIMIT)
        return table_resize(global, table, template->array_count, template->node_count) ? table : NULL;
    if (template->node_count > 0) {
        char *block = allocate_block(global, node_bytes(template->log_nodes));
        if (!block)
            return NULL;
        vm_node *nodes = memcpy(block + bytes_before_nodes(template->log_nodes), template->nodes,
                                template->node_count * sizeof *nodes);
        set_nodes(table, nodes, template->log_nodes, nodes + template->first_free);
    }
    if (template->array_count > 0) {
        void *block = allocate_block(global, array_bytes(template->array_count));
        if (!block)
            return NULL;
        set_array(table, block, template->array_count);
        clear_elements(table, 0, template->array_count);
    }
    return table;
}

vm_table *pack_values(adapter *self, const vm_value *values, int32_t count)
{
    vm_table *table = new_table(self->global, &(table_template){0});
    vm_value *counter = table && table_resize(self->global, table, (uint32_t)count, 1)
                            ? place_field(self->global, table, self->names[NAME_N])
                            : NULL;
    if (!counter)
        return NULL;
    set_integer(counter, count);
    for (int32_t index = 0; index < count; index++)
        write_element(table, (size_t)index, &values[index]);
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
    adapter_of(L)->pacing.left += (ptrdiff_t) template->sunk_bytes;
    return table;
}

static bool has_only_fields(const vm_table *table, const table_template *template, int filled)
{
    if (!has_nodes(table) || table->log_nodes != template->log_nodes)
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
    clear_nodes(table, table->nodes, table->log_nodes);
    for (int field = 0; field < count; field++) {
        vm_value key = key_value(template->keys[field]);
        if (STORING_NIL_ADDS_KEY || !is_nil(&values[field]))
            copy_value(&claim_node(table, &key)->value, &values[field]);
    }
}

static bool is_in_progress(const table_template *template, int next_pc)
{
    return next_pc > template->pc && next_pc <= template->last_field_pc;
}

bool is_constructing(const function *owner, int next_pc)
{
    const table_template *template = owner->templates;
    while (template && !is_in_progress(template, next_pc))
        template = template->next;
    return template != NULL;
}

void settle_constructors(const function *owner, const vm_call *call)
{
    int next_pc = (int)(call->saved_pc - owner->body);
    for (const table_template *template = owner->templates; template; template = template->next) {
        if (!is_in_progress(template, next_pc))
            continue;
        int pc = next_pc;
        while (owner->template_at[pc] != template)
            pc++;
        instruction field = decode(&owner->original, pc);
        drop_unused_keys(frame_base(call)[field.a].as.table, template, field.key.constant.as.string);
    }
}

void settle_frames(const vm_call *call, int32_t depth)
{
    for (; depth >= 0; depth--, call = call->previous)
        settle_constructors(function_of(called_proto(call)), call);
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

    if (before + count > array_size(table) && !table_resize(global, table, before + count, node_count(table)))
        return DECLINED;
    for (uint32_t index = 0; index < count; index++) {
        write_element(table, before + index, &table_slot[1 + index]);
        note_store(global, table, &table_slot[1 + index]);
    }
    return 0;
}
