/* Shortcuts for the string functions that take no pattern or format. */
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/text.h"
#include <ctype.h>
#include <string.h>

vm_string *substring(adapter *self, const vm_string *string, int64_t first, int64_t last)
{
    if (first >= last)
        return first == last ? character_string(self, (uint8_t)string_bytes(string)[first - 1])
                             : self->names[NAME_EMPTY];
    return new_string(self->global, string_bytes(string) + first - 1, (size_t)(last - first + 1));
}

static int64_t end_position(int64_t position, size_t length)
{
    return position < 0                 ? position + (int64_t)length + 1
           : position > (int64_t)length ? (int64_t)length
                                        : position;
}

const vm_string *compare_substring(const adapter *self, const vm_string *string, int64_t first, int64_t last,
                                   const vm_string *comparand)
{
    first = start_position(first, string_length(string));
    last = end_position(last, string_length(string));
    size_t length = first > last ? 0 : (size_t)(last - first + 1);
    if (length == comparand->short_length &&
        (!length || same_bytes(string_bytes(string) + first - 1, comparand->contents, length)))
        return comparand;
    return self->names[comparand->short_length ? NAME_EMPTY : NAME_N];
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
        set_integer(called++, (uint8_t)string_bytes(string)[at - 1]);
    return (int32_t)(last - first + 1);
}

/* A string whose length is known before its bytes are. */
typedef struct draft {
    vm_string *long_string;
    size_t length;
    char *bytes;
    char short_bytes[SHORT_STRING_LIMIT];
} draft;

/* Returns 0, or what the shortcut is to return. */
static int32_t open_draft(lua_State *L, draft *text, size_t length)
{
    if (collection_is_due(L->global))
        return WANTS_COLLECTION;
    text->length = length;
    text->long_string = length > SHORT_STRING_LIMIT ? new_long_string(L->global, length) : NULL;
    text->bytes = text->long_string ? string_bytes(text->long_string) : text->short_bytes;
    return length > SHORT_STRING_LIMIT && !text->long_string ? DECLINED : 0;
}

static int32_t give_draft(lua_State *L, vm_value *called, const draft *text)
{
    if (text->length == 1)
        return give_string(called, character_string(adapter_of(L), (uint8_t)text->bytes[0]));
    return give_string(called, text->long_string ? text->long_string
                                                 : new_string(L->global, text->bytes, text->length));
}

int32_t shortcut_char(lua_State *L, vm_value *called, int32_t count)
{
    for (int32_t index = 1; index <= count; index++)
        if (called[index].tag != TAG_INTEGER || (uint64_t)called[index].as.integer > UINT8_MAX)
            return DECLINED;
    if (count == 1)
        return give_string(called, character_string(adapter_of(L), (uint8_t)called[1].as.integer));
    draft text;
    int32_t refusal = open_draft(L, &text, (size_t)count);
    for (int32_t index = 0; !refusal && index < count; index++)
        text.bytes[index] = (char)called[1 + index].as.integer;
    return refusal ? refusal : give_draft(L, called, &text);
}

static inline int32_t map_bytes(lua_State *L, vm_value *called, int32_t count, library_function which)
{
    if (count < 1 || !is_string(&called[1]))
        return DECLINED;
    draft text;
    const uint8_t *bytes = (const uint8_t *)string_bytes(called[1].as.string);
    size_t length = string_length(called[1].as.string);
    int32_t refusal = open_draft(L, &text, length);
    for (size_t at = 0; !refusal && at < length; at++)
        text.bytes[at] = (char)(which == LIBRARY_LOWER   ? tolower(bytes[at])
                                : which == LIBRARY_UPPER ? toupper(bytes[at])
                                                         : bytes[length - 1 - at]);
    if (!refusal && called[1].tag == TAG_SHORT_STRING && same_bytes(text.bytes, (const char *)bytes, length))
        return give_string(called, called[1].as.string);
    return refusal ? refusal : give_draft(L, called, &text);
}

int32_t shortcut_lower(lua_State *L, vm_value *called, int32_t count)
{
    return map_bytes(L, called, count, LIBRARY_LOWER);
}

int32_t shortcut_upper(lua_State *L, vm_value *called, int32_t count)
{
    return map_bytes(L, called, count, LIBRARY_UPPER);
}

int32_t shortcut_reverse(lua_State *L, vm_value *called, int32_t count)
{
    return map_bytes(L, called, count, LIBRARY_REVERSE);
}

int32_t shortcut_rep(lua_State *L, vm_value *called, int32_t count)
{
    if (count < 2 || !is_string(&called[1]) || called[2].tag != TAG_INTEGER ||
        (count > 2 && !is_string(&called[3])))
        return DECLINED;
    const vm_string *piece = called[1].as.string;
    const vm_string *separator = count > 2 ? called[3].as.string : adapter_of(L)->names[NAME_EMPTY];
    size_t length = string_length(piece), period = length + string_length(separator);
    int64_t times = called[2].as.integer;
    if (times <= 0 || period == 0)
        return give_string(called, adapter_of(L)->names[NAME_EMPTY]);
    if (times > TEXT_LIMIT || period > TEXT_LIMIT || times * (int64_t)period > TEXT_LIMIT)
        return DECLINED;
    draft text;
    int32_t refusal = open_draft(L, &text, (size_t)(times - 1) * period + length);
    if (refusal)
        return refusal;
    memcpy(text.bytes, string_bytes(piece), length);
    if (times > 1)
        memcpy(text.bytes + length, string_bytes(separator), period - length);
    for (size_t filled = period; filled < text.length; filled *= 2)
        memcpy(text.bytes + filled, text.bytes,
               text.length - filled < filled ? text.length - filled : filled);
    return give_draft(L, called, &text);
}
