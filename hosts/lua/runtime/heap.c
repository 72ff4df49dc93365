/* Memory on the collector's account, and its write barriers. */
#include "hosts/lua/runtime/heap.h"

void *resize_block(vm_global *global, void *block, size_t old_bytes, size_t new_bytes)
{
    void *resized = global->allocate(global->allocator_data, block, old_bytes, new_bytes);
    if (resized || new_bytes == 0)
        count_bytes(global, (ptrdiff_t)(new_bytes - old_bytes));
    return resized;
}

/* Otherwise a small heap could seem to have doubled, after which the generational collector may give up its
 * minor collections for good. */
void excuse_growth(vm_global *global, ptrdiff_t bytes_before)
{
    ptrdiff_t growth = heap_bytes(global) - bytes_before;
    if (growth > 0) {
        global->estimate += (size_t)growth;
        postpone_collector(global, growth);
    }
}

void raise_memory_error(lua_State *L, vm_call *call)
{
    L->call = call;
    L->top = call->top;
    set_object(L->top++, L->global->memory_message);
    if (LUA_VERSION_NUM == 503 && this_build.throws_by_longjmp && L->catcher) /* Its lua_error cannot tell. */
        throw_status(L, LUA_ERRMEM);
    lua_error(L);
    __builtin_unreachable();
}

static int age_of(const vm_object *object)
{
    return object->marks & MARK_AGE;
}

static bool is_old(const vm_object *object)
{
    return age_of(object) > AGE_SURVIVOR;
}

static void set_age(vm_object *object, int age)
{
    object->marks = (uint8_t)((object->marks & ~MARK_AGE) | age);
}

static void make_gray(vm_object *object)
{
    object->marks &= (uint8_t) ~(MARK_WHITE | MARK_BLACK);
}

void table_barrier(vm_global *global, vm_table *table)
{
    vm_object *object = (vm_object *)table;
    if (age_of(object) != AGE_TOUCHED_BEFORE) { /* Those are on the list already. */
        table->gray_link = global->gray_again;
        global->gray_again = object;
    }
    make_gray(object);
    if (is_old(object))
        set_age(object, AGE_TOUCHED_NOW);
}

/* NULL for an object that holds no values, which goes straight to black. */
static vm_object **gray_link_of(vm_object *object)
{
    switch (object->kind | TAG_COLLECTABLE) {
    case TAG_TABLE: return &((vm_table *)object)->gray_link;
    case TAG_CLOSURE: return &((vm_closure *)object)->gray_link;
    case TAG_C_CLOSURE: return &((vm_c_closure *)object)->gray_link;
    case TAG_THREAD: return &((lua_State *)object)->gray_link;
#if LUA_VERSION_NUM > 503
    case TAG_USERDATA:
        return ((vm_userdata *)object)->value_count ? &((vm_userdata *)object)->gray_link : NULL;
#endif
    default: return NULL;
    }
}

/* Leaves out what is small for every object of the kind. */
static size_t bytes_of(const vm_object *object)
{
    const vm_table *table = (const vm_table *)object;
    switch (object->kind & TAG_TYPE_BITS) {
    case LUA_TSTRING: return sizeof(vm_string) + string_length((const vm_string *)object);
    case LUA_TTABLE: return sizeof *table + array_bytes(table->limit) + node_count(table) * sizeof(vm_node);
    case LUA_TUSERDATA: return sizeof(vm_userdata) + ((const vm_userdata *)object)->length;
    default: return sizeof(vm_closure);
    }
}

static void mark(vm_global *global, vm_object *object)
{
    vm_object **link = gray_link_of(object);
    if (LUA_VERSION_NUM >= 505) /* It paces itself by what it has marked. */
        global->estimate += bytes_of(object);
    make_gray(object);
    if (link) {
        *link = global->gray;
        global->gray = object;
        return;
    }
    object->marks |= MARK_BLACK;
    if (object->kind != LUA_TUSERDATA)
        return;
    vm_userdata *userdata = (vm_userdata *)object;
    if (userdata->metatable && userdata->metatable->marks & MARK_WHITE)
        mark(global, (vm_object *)userdata->metatable);
#if LUA_VERSION_NUM == 503
    if (is_white(&(vm_value){userdata->value, userdata->value_tag}))
        mark(global, userdata->value.object);
#endif
}

void forward_barrier(vm_global *global, vm_object *holder, vm_object *held)
{
    if (global->phase <= LAST_MARKING_PHASE) {
        mark(global, held);
        if (is_old(holder))
            set_age(held, AGE_OLD_BY_BARRIER);
    } else if (!makes_minor_collections(global)) {
        make_gray(holder);
        holder->marks |= global->current_white & MARK_WHITE;
    }
}

void upvalue_barrier(vm_global *global, vm_upvalue *upvalue, vm_object *held)
{
#if LUA_VERSION_NUM == 503
    if (global->phase <= LAST_MARKING_PHASE && upvalue->cell == &upvalue->closed)
        mark(global, held);
#else
    if (upvalue->marks & MARK_BLACK)
        forward_barrier(global, (vm_object *)upvalue, held);
#endif
}
