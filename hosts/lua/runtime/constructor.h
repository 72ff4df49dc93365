/* Table constructors. */
#ifndef GRAFT_LUA_RUNTIME_CONSTRUCTOR_H
#define GRAFT_LUA_RUNTIME_CONSTRUCTOR_H

#include "hosts/lua/runtime/function.h"
#include "hosts/lua/runtime/state.h"

/* What a table constructor makes, with the keys of its first fields in the nodes that they would get. */
typedef struct table_template {
    struct table_template *next;
    int pc, last_field_pc;
    uint32_t serial, array_count, node_count, first_free;
    uint32_t sunk_bytes; /* What the constructor pays the collector when it makes no table. */
    uint8_t log_nodes;
    uint8_t events; /* The absence bits of the metamethods among its keys. */
    int field_count;
    vm_string **keys;
    vm_payload before_nodes; /* See bytes_before_nodes. */
    vm_node nodes[];
} table_template;

/* Stands in function->template_at for a field that is written as nil, and so does nothing. */
extern const table_template nil_field;

/* The template of the OP_NEW_TABLE at `pc`, which from then on is also function->template_at each of
 * its fields. */
const table_template *template_for(function *owner, int pc);
/* What such a table is like once it has gained one more field; NULL if that changes its array. */
const table_template *extend_template(function *owner, const table_template *template, vm_string *key);
/* What it is like with only its first fields. */
const table_template *truncate_template(function *owner, const table_template *template, int field_count);
int64_t node_offset(const table_template *template, const vm_string *key);
void free_templates(function *owner);
/* For compiled code that is past the point of declining, so this raises the error when memory is short. */
vm_table *new_sunk_table(lua_State *L, vm_call *call, const table_template *template);
vm_table *new_table(vm_global *global, const table_template *template);
/* What table.pack makes. NULL when memory is short. */
vm_table *pack_values(adapter *self, const vm_value *values, int32_t count);
/* Stores a field whose node cannot be used, since a field was nil or the collector has cleared the key. */
int32_t store_field_anew(vm_global *global, vm_table *table, const table_template *template, vm_string *key,
                         int32_t tag, int64_t payload);
/* Before the interpreter takes over a frame, since it would leave the key of a nil field in place. */
void settle_constructors(const function *owner, const vm_call *call);
/* For a call that may yield, and come back to the interpreter: the frames from `call` down to `depth` below
 * it. */
void settle_frames(const vm_call *call, int32_t depth);
/* Whether a frame that goes on at that pc has a table with keys that were placed ahead. */
bool is_constructing(const function *owner, int next_pc);
int32_t store_list(vm_global *global, vm_value *table_slot, uint32_t before, uint32_t count);

#endif
