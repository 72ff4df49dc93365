/* string.dump and lua_dump, which show adopted functions as they were loaded. */
#include "hosts/lua/attach/dump.h"
#include "hosts/lua/attach/trampolines.h"
#include "hosts/lua/library/library.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"
#include <string.h>

/* Returns whether the Proto, or one inside it, is adopted. */
static bool show_tree(vm_proto *proto, bool as_loaded)
{
    function *adopted = function_of(proto);
    bool has_adopted = adopted != NULL;
    for (int child = 0; child < proto->child_count; child++)
        has_adopted |= show_tree(proto->children[child], as_loaded);
    if (adopted)
        show_as_loaded(adopted, as_loaded);
    return has_adopted;
}

typedef struct dump_buffer {
    char *bytes; /* NULL to measure only. */
    size_t length;
} dump_buffer;

static int write_piece(lua_State *L, const void *piece, size_t length, void *data)
{
    (void)L;
    dump_buffer *buffer = data;
    if (buffer->bytes && length > 0)
        memcpy(buffer->bytes + buffer->length, piece, length);
    buffer->length += length;
    return 0;
}

/* Dumps the value on top as it was loaded, and returns the length. 0 if Lua's own dump would be the same. */
static size_t dump_as_loaded(lua_State *L, dump_buffer buffer, int strip)
{
    vm_proto *proto = L->top[-1].tag == TAG_CLOSURE ? L->top[-1].as.closure->proto : NULL;
    if (proto && show_tree(proto, true)) {
        lua_dump(L, write_piece, &buffer, strip);
        show_tree(proto, false);
    }
    return buffer.length;
}

int string_dump(lua_State *L)
{
    int strip = lua_toboolean(L, 2);
    if (!lua_isfunction(L, 1))
        return stock.functions[LIBRARY_DUMP](L);
    lua_pushvalue(L, 1);
    size_t length = dump_as_loaded(L, (dump_buffer){0}, strip);
    lua_pop(L, 1);
    if (length == 0)
        return stock.functions[LIBRARY_DUMP](L);
    char *bytes = lua_newuserdata(L, length);
    lua_pushvalue(L, 1);
    lua_pushlstring(L, bytes, dump_as_loaded(L, (dump_buffer){bytes, 0}, strip));
    return 1;
}

/* The writer may collect, dump again or raise an error, so the bytes are anchored by this frame's address. */
int api_dump(lua_State *L, lua_Writer writer, void *data, int strip)
{
    attachment *self = attachment_of(L);
    size_t length = self ? dump_as_loaded(L, (dump_buffer){0}, strip) : 0;
    vm_string *dump = length ? new_long_string(L->global, length) : NULL;
    vm_value key = {.as.pointer = __builtin_frame_address(0), .tag = TAG_LIGHT_USERDATA};
    if (!dump || !table_set(L->global, self->base.anchors, &key,
                            &(vm_value){.as.string = dump, .tag = TAG_LONG_STRING}))
        return lua_dump(L, writer, data, strip);
    dump_as_loaded(L, (dump_buffer){string_bytes(dump), 0}, strip);
    int top = lua_gettop(L), status = writer(L, string_bytes(dump), length, data);
    if (LUA_VERSION_NUM >= 505) { /* It tells the writer of the end, and tidies up after it. */
        status = status ? status : writer(L, NULL, 0, data);
        lua_settop(L, top);
    }
    table_set(L->global, self->base.anchors, &key, &(vm_value){.tag = TAG_NIL});
    return status;
}
