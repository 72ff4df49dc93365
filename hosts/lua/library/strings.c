/* Shortcuts for the string functions that take no pattern. */
#include "hosts/lua/library/library.h"
#include <stdlib.h>
#include <string.h>

enum { TEXT_LIMIT = 1 << 26 }; /* Beyond it, the memory should be on the state's own account. */

void open_text(text_buffer *text)
{
    text->bytes = text->first_bytes;
    text->length = 0;
    text->capacity = sizeof text->first_bytes;
    text->has_failed = false;
}

void add_text(text_buffer *text, const char *bytes, size_t length)
{
    if (length > text->capacity - text->length) {
        bool is_first = text->bytes == text->first_bytes;
        size_t capacity = 2 * (text->length + length);
        char *grown = length < TEXT_LIMIT && capacity < TEXT_LIMIT
                          ? realloc(is_first ? NULL : text->bytes, capacity)
                          : NULL;
        if (!grown) {
            text->has_failed = true;
            return;
        }
        text->bytes = is_first ? memcpy(grown, text->first_bytes, text->length) : grown;
        text->capacity = capacity;
    }
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
}

vm_string *close_text(text_buffer *text, vm_global *global)
{
    vm_string *string = text->has_failed ? NULL : new_string(global, text->bytes, text->length);
    if (text->bytes != text->first_bytes)
        free(text->bytes);
    return string;
}

vm_string *substring(adapter *self, const vm_string *string, int64_t first, int64_t last)
{
    if (first >= last)
        return first == last ? self->characters[(uint8_t)string->bytes[first - 1]] : self->names[NAME_EMPTY];
    return new_string(self->global, string->bytes + first - 1, (size_t)(last - first + 1));
}

static int64_t end_position(int64_t position, size_t length)
{
    return position < 0                 ? position + (int64_t)length + 1
           : position > (int64_t)length ? (int64_t)length
                                        : position;
}

int32_t shortcut_sub(lua_State *L, vm_value *called, int32_t count)
{
    int64_t last = -1;
    if (count < 2 || !is_string(&called[1]) || called[2].tag != TAG_INTEGER ||
        !optional_integer(called, count, 3, &last))
        return DECLINED;
    const vm_string *string = called[1].as.string;
    int64_t first = start_position(called[2].as.integer, string_length(string));
    last = end_position(last, string_length(string));
    if (first < last && collection_is_due(L->global))
        return WANTS_COLLECTION;
    return give_string(called, substring(adapter_of(L), string, first, last));
}

int32_t shortcut_byte(lua_State *L, vm_value *called, int32_t count)
{
    int64_t first = 1;
    if (count < 1 || !is_string(&called[1]) || !optional_integer(called, count, 2, &first))
        return DECLINED;
    int64_t last = first;
    if (!optional_integer(called, count, 3, &last))
        return DECLINED;
    const vm_string *string = called[1].as.string;
    first = start_position(first, string_length(string));
    last = end_position(last, string_length(string));
    if (first > last)
        return 0;
    if (last - first + 1 >= L->stack_end - called)
        return DECLINED;
    for (int64_t at = first; at <= last; at++)
        set_integer(called++, (uint8_t)string->bytes[at - 1]);
    return (int32_t)(last - first + 1);
}

int32_t shortcut_char(lua_State *L, vm_value *called, int32_t count)
{
    for (int32_t index = 1; index <= count; index++)
        if (called[index].tag != TAG_INTEGER || (uint64_t)called[index].as.integer > UINT8_MAX)
            return DECLINED;
    if (count == 1)
        return give_string(called, adapter_of(L)->characters[called[1].as.integer]);
    if (collection_is_due(L->global))
        return WANTS_COLLECTION;
    char short_bytes[SHORT_STRING_LIMIT];
    vm_string *string = count > SHORT_STRING_LIMIT ? new_long_string(L->global, (size_t)count) : NULL;
    if (count > SHORT_STRING_LIMIT && !string)
        return DECLINED;
    char *bytes = string ? string->bytes : short_bytes;
    for (int32_t index = 0; index < count; index++)
        bytes[index] = (char)called[1 + index].as.integer;
    return give_string(called, string ? string : new_string(L->global, short_bytes, (size_t)count));
}

static bool add_conversion(lua_State *L, text_buffer *text, char conversion, const vm_value *value)
{
    char digits[NUMBER_TEXT_LIMIT];
    const vm_table *metatable = metatable_of(L->global, value);
    if (conversion == 's' && metatable &&
        !is_nil(table_get_short(metatable, adapter_of(L)->names[NAME_TOSTRING])))
        return false;
    if (conversion == 's' && is_string(value))
        add_text(text, value->as.string->bytes, string_length(value->as.string));
    else if ((conversion == 's' && is_number(value)) || (conversion == 'd' && value->tag == TAG_INTEGER))
        add_text(text, digits, format_number(value, digits));
    else
        return false;
    return true;
}

/* Plain %s and %d only: for the rest, the time goes to snprintf whoever calls it. */
int32_t shortcut_format(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 1 || !is_string(&called[1]))
        return DECLINED;
    if (collection_is_due(L->global))
        return WANTS_COLLECTION;
    const char *at = called[1].as.string->bytes, *end = at + string_length(called[1].as.string);
    int32_t argument = 2;
    text_buffer text;
    open_text(&text);
    for (const char *escape; !text.has_failed && (escape = memchr(at, '%', (size_t)(end - at)));
         at = escape + 2) {
        add_text(&text, at, (size_t)(escape - at) + (escape[1] == '%'));
        if (escape[1] != '%' &&
            (argument > count || !add_conversion(L, &text, escape[1], &called[argument++])))
            text.has_failed = true;
    }
    if (!text.has_failed)
        add_text(&text, at, (size_t)(end - at));
    return give_string(called, close_text(&text, L->global));
}
