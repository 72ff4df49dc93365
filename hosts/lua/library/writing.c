/* Shortcuts for io.write and a file's write. They take only what fits in the stream's buffer, so no write
 * fails or waits, and each reaches the system when it would have. */
#include "hosts/lua/library/shortcuts.h"
#include "hosts/lua/library/text.h"
#include "hosts/lua/runtime/decimal.h"
#include "hosts/lua/runtime/table.h"
#include <stdio_ext.h>

static const vm_value *registered(const lua_State *L, int name)
{
    return table_get_short(L->global->registry.as.table, adapter_of(L)->names[name]);
}

/* NULL unless the value is an open file. */
static FILE *stream_of(const lua_State *L, const vm_value *value)
{
    const vm_value *metatable = registered(L, NAME_FILE);
    if (value->tag != TAG_USERDATA || metatable->tag != TAG_TABLE ||
        value->as.userdata->metatable != metatable->as.table)
        return NULL;
    const luaL_Stream *file = userdata_memory(value->as.userdata);
    return file && file->closef ? file->f : NULL;
}

/* Before 5.5, a whole float is written without its point. */
static bool add_written(text_buffer *text, const vm_value *value)
{
    char digits[NUMBER_TEXT_LIMIT];
    const char *bytes = is_string(value) ? string_bytes(value->as.string) : digits;
    size_t length;
    if (is_string(value))
        length = string_length(value->as.string);
    else if (LUA_VERSION_NUM < 505 && value->tag == TAG_FLOAT)
        length = format_general(value->as.number, USUAL_DIGITS, digits);
    else if (is_number(value))
        length = format_number(value, digits);
    else
        return false;
    if (length > text->capacity - text->length)
        return false;
    add_text(text, bytes, length);
    return true;
}

/* The buffer of a stream that is also read may hold input, and so have less room than it shows. */
static bool buffer_text(FILE *stream, const text_buffer *text)
{
    if (ftrylockfile(stream) != 0)
        return false;
    size_t pending = __freadable(stream) || __flbf(stream) ? 0 : __fpending(stream);
    bool is_done = pending > 0 && pending + text->length < __fbufsize(stream) &&
                   fwrite_unlocked(text->bytes, 1, text->length, stream) == text->length;
    funlockfile(stream);
    return is_done;
}

static int32_t write_values(const lua_State *L, vm_value *called, const vm_value *file, int32_t first,
                            int32_t count)
{
    FILE *stream = stream_of(L, file);
    text_buffer text;
    open_text(&text);
    for (int32_t index = first; stream && index <= count; index++)
        if (!add_written(&text, &called[index]))
            return DECLINED;
    if (!stream || !buffer_text(stream, &text))
        return DECLINED;
    copy_value(called, file);
    return 1;
}

int32_t shortcut_write(lua_State *L, vm_value *called, int32_t count)
{
    return write_values(L, called, registered(L, NAME_OUTPUT), 1, count);
}

int32_t shortcut_file_write(lua_State *L, vm_value *called, int32_t count)
{
    return count < 1 ? DECLINED : write_values(L, called, &called[1], 2, count);
}
