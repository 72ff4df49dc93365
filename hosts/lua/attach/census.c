/* Finds a state's threads, chunks and dead functions in the collector's list of objects, since Lua tells
 * nobody of them. New objects join the list at its head, so a census reads only as far as the marker that the
 * last one left. The threads that it finds are the keys of a weak table. */
#include "hosts/lua/attach/census.h"
#include "hosts/lua/attach/adoption.h"
#include "hosts/lua/attach/watch.h"
#include "hosts/lua/runtime/constructor.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/table.h"

/* Looking at a frame takes about a fortieth of a token's time. */
enum { SCAN_BURST = 100000, NANOSECONDS_PER_SCAN_TOKEN = 400, OBJECTS_PER_SCAN_TOKEN = 4 };
enum { REMEMBERED_PROTOS = 61 };

bool may_scan(const attachment *self)
{
    return self->is_eager || has_tokens(&self->scans, SCAN_BURST, NANOSECONDS_PER_SCAN_TOKEN);
}

void charge_scan(attachment *self, size_t visits)
{
    spend_tokens(&self->scans, (int64_t)visits, NANOSECONDS_PER_SCAN_TOKEN);
}

static bool is_coroutine(const attachment *self, const vm_object *object)
{
    const lua_State *thread = (const lua_State *)object;
    return object->kind == LUA_TTHREAD && thread != self->base.main_thread && thread->call &&
           !awaits_sweep(self->base.global, object);
}

static const vm_closure *as_closure(const vm_global *global, const vm_object *object)
{
    bool is_closure = (object->kind | TAG_COLLECTABLE) == TAG_CLOSURE && !awaits_sweep(global, object);
    return is_closure ? (const vm_closure *)object : NULL;
}

/* Only a chunk's closure is older than its Proto. It gets its upvalues once the chunk is completely loaded.
 */
bool take_census(attachment *self)
{
    vm_global *global = self->base.global;
    const vm_object *oldest_proto = NULL;
    const vm_proto *last_watched = NULL;
    bool is_loading = false;
    size_t count = 0;
    for (vm_object *object = global->objects; object != self->marker; object = object->next, count++) {
        const vm_closure *closure = as_closure(global, object);
        if (object->kind == KIND_PROTO) {
            oldest_proto = object;
        } else if (is_coroutine(self, object)) {
            if (!add_to_set(global, self->threads, object, 1))
                return false;
        } else if (closure && closure->upvalue_count && closure->proto && closure->proto != last_watched &&
                   ((const vm_object *)closure->proto == oldest_proto || !self->marker)) {
            if (closure->upvalues[0])
                watch_functions(self, closure->proto);
            is_loading |= !closure->upvalues[0];
            last_watched = closure->proto;
        }
    }
    charge_scan(self, count / OBJECTS_PER_SCAN_TOKEN);
    self->has_new_chunk = is_loading;
    vm_table *marker = count > 0 && !is_loading ? new_table(global, &(table_template){0}) : NULL;
    if (marker) {
        self->marker = (vm_object *)marker;
        put_element(global, self->base.anchors, ANCHOR_MARKER + 1, TAG_TABLE, (intptr_t)marker);
    }
    return true;
}

lua_State *next_thread(const attachment *self, size_t *position)
{
    if (*position == 0) {
        ++*position;
        return self->base.main_thread;
    }
    size_t node = *position - 1;
    const vm_node *member = next_in_set(self->threads, &node);
    *position = node + 1;
    return member ? member->key.pointer : NULL;
}

lua_State *next_uncounted_thread(const attachment *self, vm_object **position)
{
    for (vm_object *object; (object = *position) != self->marker;) {
        *position = object->next;
        if (is_coroutine(self, object))
            return (lua_State *)object;
    }
    return NULL;
}

bool is_counted_thread(const attachment *self, const lua_State *thread)
{
    vm_value key = {.as.pointer = (void *)thread, .tag = TAG_THREAD};
    return thread == self->base.main_thread || table_has(self->threads, &key);
}

/* A chunk that is being loaded may lack some of its functions. */
static void note_reachable(const vm_proto *proto)
{
    function *adopted = function_of(proto);
    if (adopted && adopted->is_reachable)
        return;
    if (adopted)
        adopted->is_reachable = true;
    for (int child = 0; child < proto->child_count; child++)
        if (proto->children[child])
            note_reachable(proto->children[child]);
}

void find_reachable_functions(attachment *self)
{
    const vm_proto *seen[REMEMBERED_PROTOS] = {0};
    size_t position = 0;
    for (function *adopted; (adopted = next_function(self, &position));)
        adopted->is_reachable = false;
    for (const vm_object *object = self->base.global->objects; object; object = object->next) {
        const vm_closure *closure = as_closure(self->base.global, object);
        const vm_proto **memo = closure ? &seen[(uintptr_t)closure->proto % REMEMBERED_PROTOS] : NULL;
        if (closure && closure->proto && *memo != closure->proto)
            note_reachable(*memo = closure->proto);
    }
}
