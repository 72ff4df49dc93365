/* Shortcuts for the utf8 library, on text that every release takes for valid. */
#include "hosts/lua/library/shortcuts.h"
#include "hosts/lua/library/text.h"
#include "hosts/lua/runtime/strings.h"

enum { LAST_CODE = 0x10ffff, FIRST_SURROGATE = 0xd800, SURROGATES = 0x800, LONGEST_SEQUENCE = 4 };

/* By the length of its sequence. */
static const uint32_t least_code[LONGEST_SEQUENCE + 1] = {0, 0, 0x80, 0x800, 0x10000};

static bool continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Returns the sequence's length, or 0. The zero byte that ends a string also ends a sequence. */
static inline int decode_sequence(const char *at, uint32_t *code)
{
    *code = (uint8_t)*at;
    if (*code < 0x80)
        return 1;
    int length = __builtin_clz(~(*code << 24));
    if (length < 2 || length > LONGEST_SEQUENCE)
        return 0;
    *code &= 0x7fu >> length;
    for (int index = 1; index < length; index++) {
        if (!continues(at[index]))
            return 0;
        *code = *code << 6 | (at[index] & 0x3f);
    }
    bool is_valid =
        *code >= least_code[length] && *code <= LAST_CODE && *code - FIRST_SURROGATE >= SURROGATES;
    return is_valid ? length : 0;
}

/* Reads the string and its two positions, which must both lie inside it. */
static bool read_span(const vm_value *called, int32_t count, bool ends_at_start, const char **at,
                      const char **end)
{
    int64_t first = 1;
    if (count < 1 || !is_string(&called[1]) || !optional_integer(called, count, 2, &first))
        return false;
    int64_t length = (int64_t)string_length(called[1].as.string), last = ends_at_start ? first : -1;
    if (!optional_integer(called, count, 3, &last))
        return false;
    first += first < 0 ? length + 1 : 0;
    last += last < 0 ? length + 1 : 0;
    if (first < 1 || first > length + 1 || last < 0 || last > length)
        return false;
    *at = string_bytes(called[1].as.string) + first - 1;
    *end = string_bytes(called[1].as.string) + last;
    return true;
}

int32_t shortcut_utf8_len(lua_State *L, vm_value *called, int32_t count)
{
    (void)L;
    const char *at, *end;
    if (!read_span(called, count, false, &at, &end) || end - at > INT32_MAX)
        return DECLINED;
    int64_t total = 0;
    uint32_t code;
    for (int length; at < end; at += length, total++)
        if (!(length = decode_sequence(at, &code)))
            return DECLINED;
    set_integer(called, total);
    return 1;
}

int32_t shortcut_codepoint(lua_State *L, vm_value *called, int32_t count)
{
    (void)L;
    const char *at, *end;
    uint32_t codes[LUA_MINSTACK];
    if (!read_span(called, count, true, &at, &end) || end - at > LUA_MINSTACK)
        return DECLINED;
    int32_t total = 0;
    for (int length; at < end; at += length)
        if (!(length = decode_sequence(at, &codes[total++])))
            return DECLINED;
    for (int32_t index = 0; index < total; index++)
        set_integer(&called[index], codes[index]);
    return total;
}

/* The position is 0, or that of the sequence before. */
int32_t shortcut_codes_step(lua_State *L, vm_value *called, int32_t count)
{
    (void)L;
    if (count < 2 || !is_string(&called[1]) || called[2].tag != TAG_INTEGER)
        return DECLINED;
    const char *bytes = string_bytes(called[1].as.string);
    uint64_t size = string_length(called[1].as.string), next = (uint64_t)called[2].as.integer;
    uint32_t code;
    if (next > size)
        return DECLINED;
    while (next > 0 && continues(bytes[next]))
        next++;
    if (next == size)
        return 0;
    int length = decode_sequence(bytes + next, &code);
    if (!length || continues(bytes[next + (size_t)length]))
        return DECLINED;
    set_integer(&called[0], (int64_t)next + 1);
    set_integer(&called[1], code);
    return 2;
}

static void add_sequence(text_buffer *text, uint32_t code)
{
    char bytes[LONGEST_SEQUENCE];
    size_t length = LONGEST_SEQUENCE;
    while (code < least_code[length])
        length--;
    for (size_t index = length; index-- > 1; code >>= 6)
        bytes[index] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(length == 1 ? code : 0xff00u >> length | code);
    add_text(text, bytes, length);
}

int32_t shortcut_utf8_char(lua_State *L, vm_value *called, int32_t count)
{
    for (int32_t index = 1; index <= count; index++)
        if (called[index].tag != TAG_INTEGER || (uint64_t)called[index].as.integer > LAST_CODE)
            return DECLINED;
    if (collection_is_due(L->global))
        return WANTS_COLLECTION;
    text_buffer text;
    open_text(&text);
    for (int32_t index = 1; index <= count; index++)
        add_sequence(&text, (uint32_t)called[index].as.integer);
    return give_string(called, close_text(&text, L->global));
}
