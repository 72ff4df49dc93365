/* Shortcuts for string.find, match, gmatch and gsub, and their overrides. */
#include "hosts/lua/library/library.h"
#include "hosts/lua/library/overrides.h"
#include "hosts/lua/library/pattern.h"
#include "hosts/lua/library/text.h"
#include "hosts/lua/runtime/callback.h"
#include "hosts/lua/runtime/decimal.h"
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/table.h"
#include <string.h>

enum { LONG_SUBJECT = 256 }; /* It may make gsub's function hot. */

static void set_subject(match *found, const vm_string *subject)
{
    found->subject = string_bytes(subject);
    found->subject_end = string_bytes(subject) + string_length(subject);
}

static bool take_text(adapter *self, const char *start, const char *end, vm_value *to)
{
    vm_string *text = end - start == 1 ? character_string(self, (uint8_t)*start)
                                       : new_string(self->global, start, (size_t)(end - start));
    return give_string(to, text) == 1;
}

static bool take_capture(adapter *self, const match *found, int index, vm_value *to)
{
    if (found->capture_count == 0)
        return take_text(self, found->start, found->end, to);
    if (found->captures[index].end)
        return take_text(self, found->captures[index].start, found->captures[index].end, to);
    set_integer(to, found->captures[index].start - found->subject + 1);
    return true;
}

static int result_count(const match *found)
{
    return found->capture_count ? found->capture_count : 1;
}

static bool has_text(const match *found)
{
    for (int index = 0; index < found->capture_count; index++)
        if (found->captures[index].end)
            return true;
    return found->capture_count == 0;
}

/* Leaves `count` captures from called[skipped] on. */
static int32_t give_captures(adapter *self, const match *found, vm_value *called, int skipped, int count)
{
    vm_value captures[CAPTURE_LIMIT];
    if (count > 0 && collection_is_due(self->global) && has_text(found))
        return WANTS_COLLECTION;
    for (int index = 0; index < count; index++)
        if (!take_capture(self, found, index, &captures[index]))
            return DECLINED;
    for (int index = 0; index < count; index++)
        copy_value(&called[skipped + index], &captures[index]);
    return skipped + count;
}

static int32_t give_nil(vm_value *called)
{
    called->tag = TAG_NIL;
    return 1;
}

/* Reads the subject and the starting position. *from is NULL if that lies beyond the end. */
static inline bool read_search(const vm_value *called, int32_t count, match *found, const char **from)
{
    int64_t position = 1;
    if (count < 2 || !is_string(&called[1]) || !is_string(&called[2]) ||
        !optional_integer(called, count, 3, &position))
        return false;
    size_t length = string_length(called[1].as.string);
    position = start_position(position, length) - 1;
    set_subject(found, called[1].as.string);
    *from = position <= (int64_t)length ? found->subject + position : NULL;
    return true;
}

/* memchr is many times as fast as memmem, for as long as the first byte is rare. */
static const char *find_text(const char *from, const char *end, const char *text, size_t length)
{
    enum { LEAST_SKIP = 32, FREE_MISSES = 4 };
    const char *start = from;
    for (size_t misses = 0;
         length > 0 && misses <= FREE_MISSES + (size_t)(from - start) / (LEAST_SKIP + length); misses++) {
        from = memchr(from, text[0], (size_t)(end - from));
        if (!from || (size_t)(end - from) < length)
            return NULL;
        if (length == 1 || memcmp(from, text, length) == 0)
            return from;
        from++;
    }
    return memmem(from, (size_t)(end - from), text, length);
}

static bool search_plainly(const vm_string *text, const char *from, match *found)
{
    size_t length = string_length(text);
    found->start = find_text(from, found->subject_end, string_bytes(text), length);
    found->end = found->start ? found->start + length : NULL;
    found->capture_count = 0;
    return found->start != NULL;
}

int32_t shortcut_find(lua_State *L, vm_value *called, int32_t count)
{
    adapter *self = adapter_of(L);
    match found;
    const char *from;
    if (!read_search(called, count, &found, &from))
        return DECLINED;
    bool is_plain = count >= 4 && !is_false(&called[4]);
    const pattern *compiled = is_plain ? NULL : find_pattern(self, called[2].as.string);
    if (!is_plain && !compiled)
        return DECLINED;
    is_plain = is_plain || outline_of(compiled)->is_plain;
    if (!from || (!is_plain && fails_at_once(compiled, from)) ||
        !(is_plain ? search_plainly(called[2].as.string, from, &found) : search(compiled, from, &found)))
        return give_nil(called);
    int32_t results = found.capture_count ? give_captures(self, &found, called, 2, found.capture_count) : 2;
    if (results >= 0) {
        set_integer(&called[0], found.start - found.subject + 1);
        set_integer(&called[1], found.end - found.subject);
    }
    return results;
}

int32_t shortcut_match(lua_State *L, vm_value *called, int32_t count)
{
    adapter *self = adapter_of(L);
    match found;
    const char *from;
    const pattern *compiled =
        read_search(called, count, &found, &from) ? find_pattern(self, called[2].as.string) : NULL;
    if (!compiled)
        return DECLINED;
    if (!from || fails_at_once(compiled, from) || !search(compiled, from, &found))
        return give_nil(called);
    return give_captures(self, &found, called, 0, result_count(&found));
}

/* To gmatch, a leading ^ is no anchor. */
int32_t shortcut_gmatch_step(lua_State *L, vm_value *called, int32_t count)
{
    (void)count;
    adapter *self = adapter_of(L);
    const vm_value *texts = called->as.c_closure->upvalues;
    gmatch_state *state = upvalue_memory(called, 2);
    const pattern *compiled =
        state && is_string(&texts[0]) && is_string(&texts[1]) ? find_pattern(self, texts[1].as.string) : NULL;
    if (!compiled || is_anchored(compiled))
        return DECLINED;
    match found;
    set_subject(&found, texts[0].as.string);
    if (state->from > found.subject_end || !search_again(compiled, state->from, state->last_end, &found))
        return 0;
    int32_t results = give_captures(self, &found, called, 0, result_count(&found));
    if (results >= 0)
        state->from = state->last_end = found.end;
    return results;
}

static void add_value(text_buffer *text, const vm_value *value)
{
    char digits[NUMBER_TEXT_LIMIT];
    if (is_string(value))
        add_text(text, string_bytes(value->as.string), string_length(value->as.string));
    else if (is_number(value))
        add_text(text, digits, format_number(value, digits));
    else
        text->has_failed = true;
}

static void add_expansion(text_buffer *text, const match *found, const vm_string *replacement)
{
    const char *at = string_bytes(replacement), *end = at + string_length(replacement);
    for (const char *escape; !text->has_failed && (escape = memchr(at, '%', (size_t)(end - at)));
         at = escape + 2) {
        int index = escape[1] - '1';
        add_text(text, at, (size_t)(escape - at) + (escape[1] == '%'));
        if (escape[1] == '0' || (index == 0 && found->capture_count == 0))
            add_text(text, found->start, (size_t)(found->end - found->start));
        else if (index >= 0 && index < found->capture_count && index < 9 && found->captures[index].end)
            add_text(text, found->captures[index].start,
                     (size_t)(found->captures[index].end - found->captures[index].start));
        else if (escape[1] != '%')
            text->has_failed = true;
    }
    if (!text->has_failed)
        add_text(text, at, (size_t)(end - at));
}

/* Returns false if the table leaves the match as it is. */
static bool add_replacement(adapter *self, text_buffer *text, const match *found, const vm_value *replacement)
{
    vm_value key, copy;
    if (is_string(replacement)) {
        add_expansion(text, found, replacement->as.string);
    } else if (take_capture(self, found, 0, &key)) {
        const vm_value *value = table_get(replacement->as.table, &key, &copy);
        if (is_false(value)) {
            add_text(text, found->start, (size_t)(found->end - found->start));
            return false;
        }
        add_value(text, value);
    } else {
        text->has_failed = true;
    }
    return true;
}

int32_t shortcut_gsub(lua_State *L, vm_value *called, int32_t count)
{
    adapter *self = adapter_of(L);
    int64_t limit = INT64_MAX, done = 0;
    if (count < 3 || !is_string(&called[1]) || !is_string(&called[2]) ||
        !optional_integer(called, count, 4, &limit) ||
        !(is_string(&called[3]) || (called[3].tag == TAG_TABLE && !called[3].as.table->metatable)))
        return DECLINED;
    const pattern *compiled = find_pattern(self, called[2].as.string);
    if (!compiled)
        return DECLINED;
    match found;
    text_buffer text;
    set_subject(&found, called[1].as.string);
    open_text(&text);
    const char *copied = found.subject;
    bool has_changed = false;
    while (done < limit && !text.has_failed && search_again(compiled, copied, done ? copied : NULL, &found)) {
        if (done == 0 && collection_is_due(L->global))
            return WANTS_COLLECTION;
        add_text(&text, copied, (size_t)(found.start - copied));
        has_changed |= add_replacement(self, &text, &found, &called[3]);
        copied = found.end;
        limit = is_anchored(compiled) ? 0 : limit;
        done++;
    }
    vm_string *result = called[1].as.string;
    if (has_changed || text.has_failed) {
        add_text(&text, copied, (size_t)(found.subject_end - copied));
        result = close_text(&text, L->global);
    } else {
        release_text(&text);
    }
    if (give_string(called, result) == DECLINED)
        return DECLINED;
    set_integer(&called[1], done);
    return 2;
}

int override_find(lua_State *L)
{
    return call_by_shortcut(L, LIBRARY_FIND);
}

int override_match(lua_State *L)
{
    return call_by_shortcut(L, LIBRARY_MATCH);
}

int override_gmatch_step(lua_State *L)
{
    return call_by_shortcut(L, LIBRARY_GMATCH_STEP);
}

int override_gmatch(lua_State *L)
{
    stock.functions[LIBRARY_GMATCH](L);
    if (stock.functions[LIBRARY_GMATCH_STEP])
        L->top[-1].as.c_closure->function = override_gmatch_step;
    return 1;
}

static void add_to_buffer(luaL_Buffer *text, const char *bytes, size_t length)
{
    if (length > text->size - text->n) {
        luaL_addlstring(text, bytes, length);
        return;
    }
    copy_bytes(text->b + text->n, bytes, length);
    luaL_addsize(text, length);
}

/* Returns whether the function gave one. */
static bool add_called_replacement(adapter *self, lua_State *L, luaL_Buffer *text, const match *found)
{
    lua_pushvalue(L, 3);
    int count = result_count(found);
    for (int index = 0; index < count; index++) {
        const char *start = found->capture_count ? found->captures[index].start : found->start;
        const char *end = found->capture_count ? found->captures[index].end : found->end;
        if (end && has_shortcuts(self) && !collection_is_due(L->global) &&
            take_text(self, start, end, L->top))
            L->top++;
        else if (end)
            lua_pushlstring(L, start, (size_t)(end - start));
        else
            lua_pushinteger(L, start - found->subject + 1);
    }
    call_back(self, L, L->top - count - 1);
    if (is_false(L->top - 1)) {
        L->top--;
        add_to_buffer(text, found->start, (size_t)(found->end - found->start));
        return false;
    }
    if (!is_string(L->top - 1) && !is_number(L->top - 1))
        luaL_error(L, "invalid replacement value (a %s)", luaL_typename(L, -1));
    const vm_string *given = L->top[-1].as.string;
    if (is_string(L->top - 1) && string_length(given) <= text->size - text->n) {
        add_to_buffer(text, string_bytes(given), string_length(given));
        L->top--;
    } else {
        luaL_addvalue(text);
    }
    return true;
}

/* The function may push the pattern out of the cache. */
int override_gsub(lua_State *L)
{
    adapter *self = adapter_of(L);
    const vm_value *called = L->call->function;
    int count = (int)(L->top - called - 1);
    int64_t limit = INT64_MAX, done = 0;
    if (count < 3 || called[3].tag != TAG_CLOSURE)
        return call_by_shortcut(L, LIBRARY_GSUB);
    bool is_usual = self && is_string(&called[1]) && is_string(&called[2]) &&
                    optional_integer(called, count, 4, &limit) &&
                    (has_shortcuts(self) || wanted_function_of(called[3].as.closure->proto) ||
                     string_length(called[1].as.string) >= LONG_SUBJECT);
    if (!is_usual || !find_pattern(self, called[2].as.string))
        return stock.functions[LIBRARY_GSUB](L);
    const vm_string *source = called[2].as.string;
    match found;
    luaL_Buffer text;
    set_subject(&found, called[1].as.string);
    luaL_buffinit(L, &text);
    const char *copied = found.subject;
    bool has_changed = false;
    for (; done < limit; done++, copied = found.end) {
        const pattern *compiled = find_pattern_again(self, source);
        if (!compiled)
            raise_memory_error(L, L->call);
        if (!search_again(compiled, copied, done ? copied : NULL, &found))
            break;
        limit = is_anchored(compiled) ? 0 : limit;
        add_to_buffer(&text, copied, (size_t)(found.start - copied));
        has_changed |= add_called_replacement(self, L, &text, &found);
    }
    if (has_changed) {
        luaL_addlstring(&text, copied, (size_t)(found.subject_end - copied));
        luaL_pushresult(&text);
    } else {
        lua_pushvalue(L, 1);
    }
    lua_pushinteger(L, done);
    return 2;
}
