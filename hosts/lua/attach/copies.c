/* A C function without upvalues is a plain value, so its copies have to be looked for. */
#include "hosts/lua/attach/copies.h"
#include "hosts/lua/attach/census.h"
#include "hosts/lua/runtime/table.h"

static lua_CFunction override_of(vm_tag tag, const vm_payload *payload, const replacement *list)
{
    for (; tag == TAG_C_FUNCTION && list->original; list++)
        if (payload->function == list->original)
            return list->override;
    return NULL;
}

static void replace(vm_tag tag, vm_payload *payload, const replacement *list)
{
    lua_CFunction override = override_of(tag, payload, list);
    if (override)
        payload->function = override;
}

static void replace_in_values(vm_value *values, ptrdiff_t count, const replacement *list)
{
    for (vm_value *value = values; value < values + count; value++)
        replace(value->tag, &value->as, list);
}

static void replace_keys(vm_global *global, vm_table *table, const replacement *list)
{
    for (; list->original; list++) {
        vm_value key, new_key, value;
        set_c_function(&key, list->original);
        set_c_function(&new_key, list->override);
        copy_value(&value, table_get(table, &key, &value));
        if (!is_nil(&value) && table_set(global, table, &new_key, &value))
            table_set(global, table, &key, &(vm_value){.tag = TAG_NIL});
    }
}

static void replace_in_table(vm_global *global, vm_table *table, const replacement *list)
{
    bool has_key = false;
    for (uint32_t index = 0; index < array_size(table); index++)
        replace(*element_tag(table, index), element_payload(table, index), list);
    for (vm_node *node = table->nodes; node < table->nodes + node_count(table); node++) {
        replace_in_values(&node->value, 1, list);
        has_key = has_key || override_of(node->key_tag, &node->key, list);
    }
    if (has_key)
        replace_keys(global, table, list);
}

static void replace_in_object(vm_global *global, vm_object *object, const replacement *list)
{
    if ((object->kind | TAG_COLLECTABLE) == TAG_TABLE) {
        replace_in_table(global, (vm_table *)object, list);
    } else if ((object->kind | TAG_COLLECTABLE) == TAG_THREAD) {
        lua_State *thread = (lua_State *)object;
        replace_in_values(thread->stack, thread->stack ? thread->top - thread->stack : 0, list);
    } else if ((object->kind | TAG_COLLECTABLE) == TAG_C_CLOSURE) {
        vm_c_closure *closure = (vm_c_closure *)object;
        replace_in_values(closure->upvalues, closure->upvalue_count, list);
    } else if ((object->kind | TAG_COLLECTABLE) == TAG_CLOSURE) {
        vm_closure *closure = (vm_closure *)object;
        for (int index = 0; index < closure->upvalue_count && closure->upvalues[index]; index++)
            replace_in_values(closure->upvalues[index]->cell, 1, list);
    }
}

void replace_copies(attachment *self, const replacement *list)
{
    vm_global *global = self->base.global;
    vm_object *const firsts[] = {global->objects, global->finalizable};
    replace_in_object(global, (vm_object *)self->base.main_thread, list);
    for (size_t which = 0; which < sizeof firsts / sizeof *firsts; which++)
        for (vm_object *object = firsts[which]; object; object = object->next)
            if (!awaits_sweep(global, object))
                replace_in_object(global, object, list);
}
