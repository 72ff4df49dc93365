/* What compiled code calls in place of Lua's internal functions, which the stock binary does not export.
 *
 * Unless a declaration says otherwise, these are quick: they never raise an error, collect, run Lua code or
 * move the stack, so their caller needs no real frames. Where Lua would do one of those, or memory is short,
 * they decline and change nothing. */
#ifndef GRAFT_LUA_RUNTIME_H
#define GRAFT_LUA_RUNTIME_H

#include "hosts/lua/adapter.h"
#include "hosts/lua/runtime/block_cache.h"

enum { DECLINED = -1 };

/* heap.c */
void *resize_block(vm_global *global, void *block, size_t old_bytes, size_t new_bytes);
_Noreturn void raise_memory_error(lua_State *L, vm_call *call);
/* After a store into a black table or upvalue. */
void table_barrier(vm_global *global, vm_table *table);
void forward_barrier(vm_global *global, vm_object *holder, vm_object *held);

/* For memory that Graft has just taken for itself: the collector is to go on as if it had always been there.
 */
void excuse_growth(vm_global *global, ptrdiff_t bytes_before);

static inline ptrdiff_t heap_bytes(const vm_global *global)
{
    return global->paid_bytes + global->debt;
}

static inline bool collection_is_due(const vm_global *global)
{
    return global->debt > 0 && global->collector_switch == this_build.collector_running;
}

/* Whether the allocator is Lua's own, so that nobody counts or limits blocks. */
static inline bool has_block_cache(const vm_global *global)
{
    return global->allocate == allocate_cached;
}

static inline void *allocate_for(vm_global *global, size_t bytes, int kind)
{
    void *block = has_block_cache(global)
                      ? take_cached(thread_cache, bytes)
                      : global->allocate(global->allocator_data, NULL, (size_t)kind, bytes);
    if (block)
        global->debt += (ptrdiff_t)bytes;
    return block;
}

static inline void *allocate_block(vm_global *global, size_t bytes)
{
    return allocate_for(global, bytes, 0);
}

static inline void release_block(vm_global *global, void *block, size_t bytes)
{
    if (block && has_block_cache(global))
        give_cached(thread_cache, block, bytes);
    else if (block)
        global->allocate(global->allocator_data, block, bytes, 0);
    global->debt -= (ptrdiff_t)bytes;
}

static inline void *allocate_object(vm_global *global, size_t bytes, int tag)
{
    vm_object *object = allocate_for(global, bytes, tag & TAG_TYPE_BITS);
    if (object) {
        object->kind = (uint8_t)(tag & ~TAG_COLLECTABLE);
        object->marks = global->current_white & MARK_WHITE;
        object->next = global->objects;
        global->objects = object;
    }
    return object;
}

static inline bool is_white(const vm_value *value)
{
    return value->tag & TAG_COLLECTABLE && value->as.object->marks & MARK_WHITE;
}

static inline void note_store(vm_global *global, vm_table *table, const vm_value *value)
{
    if (table->marks & MARK_BLACK && is_white(value))
        table_barrier(global, table);
}

/* table.c. A lookup that finds nothing returns the empty node's value. Like Lua's own, the lookups and the
 * length move a table's limit where that is a hint, because which border `#` finds depends on it. */
uint32_t array_size(const vm_table *table);
vm_value *table_get(vm_table *table, const vm_value *key);
vm_value *table_get_integer(vm_table *table, int64_t key);
vm_value *hash_get_integer(const vm_table *table, int64_t key);
int64_t table_length(vm_table *table);
/* Raw. Declines a nil or NaN key. */
bool table_set(vm_global *global, vm_table *table, const vm_value *key, const vm_value *value);
/* Where a value that is not nil is to be stored under the key, which is added if need be. */
vm_value *place_field(vm_global *global, vm_table *table, vm_string *key);
vm_value *place_element(vm_global *global, vm_table *table, int64_t key);
bool table_resize(vm_global *global, vm_table *table, uint32_t array_count, uint32_t node_count);
/* Adds an absent key if a node is free. */
vm_node *claim_node(vm_table *table, const vm_value *key);
void clear_nodes(vm_table *table);
/* Gives the fields of a table that has nothing else to nodes twice as many, or to its first one. */
void spread_fields(vm_table *table, vm_node *nodes);
/* Replaces *key with the next one and gives its value: 1, or 0 at the end. *position is a guess at the key's
 * node, and is kept up to date. */
int table_next(vm_table *table, vm_value *key, vm_value *value, uint32_t *position);

/* Tables of our own serve as sets of objects, each with a number. False when memory is short. */
bool add_to_set(vm_global *global, vm_table *set, void *object, int64_t number);
/* The next member from node *position on, or NULL. */
vm_node *next_in_set(const vm_table *set, size_t *position);

static inline void set_anchor(adapter *self, int anchor, void *object)
{
    set_object(&self->anchors->array[anchor], object);
    note_store(self->global, self->anchors, &self->anchors->array[anchor]);
}

static inline vm_value *absent_value(void)
{
    return &this_build.empty_node->value;
}

static inline vm_node *first_node_for(const vm_table *table, uint32_t hash)
{
    return &table->nodes[hash & ((1u << table->log_nodes) - 1)];
}

static inline vm_value *table_get_short(const vm_table *table, const vm_string *key)
{
    for (vm_node *node = first_node_for(table, key->hash);; node += node->link) {
        if (node->key.string == key && node->key_tag == TAG_SHORT_STRING)
            return &node->value;
        if (!node->link)
            return absent_value();
    }
}

/* constructor.c */
/* What a table constructor makes, with the keys of its first fields in the nodes that they would get. */
typedef struct table_template {
    struct table_template *next;
    int pc, last_field_pc;
    uint32_t serial, array_count, node_count, first_free;
    uint32_t sunk_bytes; /* What the constructor pays the collector when it makes no table. */
    uint8_t log_nodes;
    int field_count;
    vm_string **keys;
    vm_node nodes[];
} table_template;

/* Stands in function->template_at for a field that is written as nil, and so does nothing. */
extern const table_template nil_field;

/* The template of the NEWTABLE at `pc`, which from then on is also function->template_at each of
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
/* Stores a field whose node cannot be used, since a field was nil or the collector has cleared the key. */
int32_t store_field_anew(vm_global *global, vm_table *table, const table_template *template, vm_string *key,
                         int32_t tag, int64_t payload);
/* Before the interpreter takes over a frame, since it would leave the key of a nil field in place. */
void settle_constructors(const function *owner, const vm_call *call);
int32_t store_list(vm_global *global, vm_value *table_slot, uint32_t before, uint32_t count);

/* string.c */
uint32_t hash_bytes(const char *bytes, size_t length, uint32_t seed);
vm_string *new_string(vm_global *global, const char *bytes, size_t length);
/* Both fail only when memory is short. */
bool prepare_names(adapter *self);
vm_string *keep_character(adapter *self, int32_t byte);

static inline vm_string *character_string(adapter *self, uint8_t byte)
{
    return self->characters[byte] ? self->characters[byte] : keep_character(self, byte);
}

uint32_t hash_long_string(vm_string *string);
/* A long string, for the caller to fill. */
vm_string *new_long_string(vm_global *global, size_t length);
bool long_strings_equal(const vm_string *a, const vm_string *b);
/* Joins strings and numbers, with `separator` between them unless that is NULL. */
vm_string *join_values(vm_global *global, const vm_value *values, size_t count, const vm_string *separator);
int32_t compare_strings(const vm_string *a, const vm_string *b);

/* decimal.c. Both return the length. */
enum { NUMBER_TEXT_LIMIT = 48 };
/* As Lua turns a number into text. */
size_t format_number(const vm_value *number, char text[NUMBER_TEXT_LIMIT]);
/* As %.*f does, or 0 if the number is out of the ordinary. */
size_t format_fixed(double number, size_t decimals, char text[NUMBER_TEXT_LIMIT]);

/* closure.c */
vm_closure *new_closure(lua_State *L, vm_proto *proto, const vm_closure *enclosing, vm_value *base);
void close_upvalues(lua_State *L, const vm_value *level);

/* access.c. Values come as tag and payload, the way compiled code holds them. */
enum { CHAIN_LIMIT = 64 }; /* Longer chains of __index or __newindex are left to Lua. */
vm_table *metatable_of(const vm_global *global, const vm_value *value);
/* The metamethod, or NULL. */
const vm_value *find_handler(const vm_global *global, vm_table *metatable, vm_event event);
/* These follow __index and __newindex tables, and decline at a function. */
const vm_value *quick_get(vm_global *global, int32_t tag, int64_t payload, int32_t key_tag,
                          int64_t key_payload);
int32_t quick_set(vm_global *global, vm_table *table, int32_t key_tag, int64_t key_payload, int32_t tag,
                  int64_t payload);
int32_t quick_equal(vm_global *global, int32_t a_tag, int64_t a_payload, int32_t b_tag, int64_t b_payload);
bool raw_equal(const vm_value *a, const vm_value *b);
/* One turn of a generic `for` over `next`, whose hidden registers start at `state`. */
int32_t step_pairs(vm_value *state, int32_t variable_count);

static inline vm_value make_value(int32_t tag, int64_t payload)
{
    return (vm_value){.as.integer = payload, .tag = (uint8_t)tag};
}

/* number.c */
bool float_to_integer(double number, int64_t *integer);
double float_remainder(double a, double b); /* C's fmod. */
double float_modulo(double a, double b);
double float_power(double a, double b);
/* -1, 0 or 1 as the integer is below, equal to or above the float; 2 for a NaN. */
int32_t compare_mixed(int64_t integer, double number);
/* math.random's generator, xoshiro256**, drawn from until it gives no more than `most`. */
enum { RANDOM_WORDS = 4 };
uint64_t random_up_to(uint64_t state[RANDOM_WORDS], uint64_t most);
/* FORPREP on the registers from `state` on: whether the loop runs. */
int32_t prepare_loop(vm_value *state);

static inline double number_as_float(const vm_value *number)
{
    return number->tag == TAG_INTEGER ? (double)number->as.integer : number->as.number;
}

/* call.c */
/* Moves `count` values down, then adds nils up to `wanted`. */
void move_values(vm_value *to, const vm_value *from, int32_t count, int32_t wanted);
/* Leaves the thread suspended in a call of coroutine.yield. */
void suspend_thread(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count, int32_t wanted);
int32_t mark_to_close(lua_State *L, vm_value *variable);
/* Returns how many there were, or declines if the stack lacks room. */
int32_t copy_varargs(lua_State *L, const vm_call *call, vm_value *to, int32_t wanted);
/* Completes the frame of a Lua callee that stands at call->function, and returns its code. The caller
 * has checked the stack's room. */
graft_address open_frame(vm_call *call, int32_t argument_count);

static inline void push_values(lua_State *L, const vm_value *values, int count)
{
    for (int index = 0; index < count; index++)
        copy_value(L->top++, &values[index]);
}

/* Returns from `call` with these results. */
static inline void pop_call(lua_State *L, const vm_call *call, const vm_value *results, int count)
{
    int wanted = call->wanted == LUA_MULTRET ? count : call->wanted;
    L->top = call->function;
    push_values(L, results, count < wanted ? count : wanted);
    for (; count < wanted; count++)
        (L->top++)->tag = TAG_NIL;
    L->call = call->previous;
}

/* Goes on with a throw that was caught, without calling the message handler again. */
static inline _Noreturn void throw_status(lua_State *L, int status)
{
    L->catcher->status = status;
    _longjmp(L->catcher->place, 1);
}

/* These two may do anything that Lua does. The first closes the variables of L->call from register `first`
 * on; only those of a returning C function may yield. The second returns the number of results, which it
 * leaves from the function's slot on. */
void close_in_frame(lua_State *L, int first);
int32_t call_c_function(lua_State *L, vm_call *caller, vm_value *called, int32_t argument_count,
                        int32_t wanted);

/* slow_path.c */
/* Runs the instruction at `pc` of L->call through Lua's API, so it may do anything that Lua does. Gives a
 * comparison's outcome. Declines only if the instruction is about to raise an error or yield. */
int32_t run_slowly(lua_State *L, int32_t pc);
/* Completes the instruction of L->call whose metamethod has just returned. */
void finish_metamethod(lua_State *L);

#endif
