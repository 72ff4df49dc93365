/* Puts functions of ours in the libraries: wrappers for the four that could otherwise see Graft or upset it,
 * and the stand-ins for those that call Lua functions. */
#include "hosts/lua/library/library.h"
#include <lauxlib.h>

static lua_State *thread_argument(lua_State *L)
{
    return lua_isthread(L, 1) ? lua_tothread(L, 1) : L;
}

static void clear_own_hook(adapter *self, lua_State *thread)
{
    if (is_being_recorded(thread) && thread == self->recorded_thread)
        stop_recording(self);
    if (!has_foreign_hook(thread))
        lua_sethook(thread, NULL, 0, 0);
}

static int get_hook(lua_State *L)
{
    lua_State *thread = thread_argument(L);
    if (has_foreign_hook(thread))
        return stock.functions[LIBRARY_GETHOOK](L);
    lua_pushnil(L);
    return 1;
}

static int set_hook(lua_State *L)
{
    adapter *self = adapter_of(L);
    lua_State *thread = thread_argument(L);
    clear_own_hook(self, thread);
    int results = stock.functions[LIBRARY_SETHOOK](L);
    if (has_foreign_hook(thread)) {
        self->may_be_hooked = true;
        hide_functions(self);
    } else if (self->is_eager && may_arm(self)) {
        while (self->hidden)
            arm_function(self->hidden);
    }
    return results;
}

/* Compiled code keeps the types of its locals across a call. */
static int set_local(lua_State *L)
{
    adapter *self = adapter_of(L);
    if (self->lent_count > 0 || self->is_called_from_c)
        graft->assumption_break(self->locals_untouched);
    return stock.functions[LIBRARY_SETLOCAL](L);
}

/* A copy of the Proto and those inside it as they were before any was adopted. */
static vm_proto *copy_original(lua_State *L, const vm_proto *proto)
{
    const function *adopted = function_of(proto);
    vm_proto *copy = lua_newuserdatauv(L, sizeof *copy + (size_t)proto->child_count * sizeof copy, 0);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    *copy = adopted ? adopted->original : *proto;
    copy->children = (vm_proto **)(copy + 1);
    for (int child = 0; child < proto->child_count; child++)
        copy->children[child] = copy_original(L, proto->children[child]);
    return copy;
}

typedef struct dump_buffer {
    char *bytes;
    size_t length;
} dump_buffer;

static int write_piece(lua_State *L, const void *piece, size_t length, void *data)
{
    (void)L;
    dump_buffer *buffer = data;
    if (buffer->bytes && length > 0)
        __builtin_memcpy(buffer->bytes + buffer->length, piece, length);
    buffer->length += length;
    return 0;
}

/* The collector must not meet the copy, so the writer allocates nothing. */
static void dump_copy(lua_State *L, vm_proto *copy, dump_buffer *buffer)
{
    bool strip = lua_toboolean(L, 2);
    lua_pushvalue(L, 1);
    vm_closure *closure = L->top[-1].as.closure;
    vm_proto *proto = closure->proto;
    closure->proto = copy;
    buffer->length = 0;
    lua_dump(L, write_piece, buffer, strip);
    closure->proto = proto;
    lua_pop(L, 1);
}

static int dump(lua_State *L)
{
    if (lua_type(L, 1) != LUA_TFUNCTION || lua_iscfunction(L, 1))
        return stock.functions[LIBRARY_DUMP](L);
    lua_settop(L, 2);
    lua_newtable(L);
    vm_proto *copy = copy_original(L, L->call->function[1].as.closure->proto);
    dump_buffer buffer = {0};
    dump_copy(L, copy, &buffer);
    buffer.bytes = lua_newuserdatauv(L, buffer.length, 0);
    dump_copy(L, copy, &buffer);
    lua_pushlstring(L, buffer.bytes, buffer.length);
    return 1;
}

static void replace(lua_State *L, library_function which, lua_CFunction wrapper)
{
    int top = lua_gettop(L);
    const library_entry *entry = &library_entries[which];
    if (lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE &&
        lua_getfield(L, -1, entry->module) == LUA_TTABLE &&
        lua_getfield(L, -1, entry->name) == LUA_TFUNCTION &&
        lua_tocfunction(L, -1) == stock.functions[which] && stock.functions[which]) {
        lua_pushcfunction(L, wrapper);
        lua_setfield(L, -3, entry->name);
    }
    lua_settop(L, top);
}

void disguise_in_libraries(lua_State *L)
{
    replace(L, LIBRARY_GETHOOK, get_hook);
    replace(L, LIBRARY_SETHOOK, set_hook);
    replace(L, LIBRARY_SETLOCAL, set_local);
    replace(L, LIBRARY_DUMP, dump);
    replace(L, LIBRARY_GSUB, stand_in_for_gsub);
    replace(L, LIBRARY_PCALL, stand_in_for_pcall);
    replace(L, LIBRARY_XPCALL, stand_in_for_xpcall);
    replace(L, LIBRARY_RESUME, stand_in_for_resume);
    replace(L, LIBRARY_SORT, stand_in_for_sort);
    replace(L, LIBRARY_WRAP, stand_in_for_wrap);
}
