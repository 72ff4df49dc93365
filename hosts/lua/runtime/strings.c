/* Making, joining and comparing strings. */
#include "hosts/lua/runtime/strings.h"
#include "hosts/lua/runtime/decimal.h"
#include "hosts/lua/runtime/heap.h"
#include "hosts/lua/runtime/table.h"
#include <string.h>

enum { JOINED_LIMIT = 1 << 30, SCRATCH_BYTES = 256, PREFETCH_DISTANCE = 16 };

uint32_t hash_long_string(vm_string *string)
{
    if (!string->extra)
        string->hash = hash_bytes(string_bytes(string), string->long_length, string->hash);
    string->extra = 1;
    return string->hash;
}

static inline vm_string *allocate_string(vm_global *global, size_t length, int tag, uint32_t hash)
{
    size_t pointer_bytes = LONG_STRINGS_ARE_INDIRECT && tag == TAG_LONG_STRING ? sizeof(char *) : 0;
    vm_string *string = allocate_object(global, sizeof *string + pointer_bytes + length + 1, tag);
    if (string) {
        char *bytes = string->contents + pointer_bytes;
        memcpy(string->contents, &bytes, pointer_bytes);
        string->extra = 0;
        string->hash = hash;
        bytes[length] = '\0';
    }
    return string;
}

vm_string *new_long_string(vm_global *global, size_t length)
{
    vm_string *string = allocate_string(global, length, TAG_LONG_STRING, global->seed);
    if (string) {
        string->short_length = this_build.long_string_mark;
        string->long_length = length;
    }
    return string;
}

/* Doubling splits each chain in two. If there is no memory for it, the chains only get longer. */
static void grow_string_table(vm_global *global)
{
    size_t old = (size_t)global->string_capacity;
    vm_string **chains =
        resize_block(global, global->strings, old * sizeof *chains, 2 * old * sizeof *chains);
    if (!chains)
        return;
    for (size_t index = 0; index < old; index++) {
        vm_string *string = chains[index];
        chains[index] = chains[index + old] = NULL;
        for (vm_string *next; string; string = next) {
            vm_string **chain = &chains[index + (string->hash & old)];
            next = string->chain;
            string->chain = *chain;
            *chain = string;
        }
    }
    global->strings = chains;
    global->string_capacity *= 2;
}

static __attribute__((noinline)) vm_string *add_short_string(vm_global *global, const char *bytes,
                                                             size_t length, uint32_t hash)
{
    if (global->string_count >= global->string_capacity && global->string_capacity < 1 << 28)
        grow_string_table(global);
    vm_string *string = allocate_string(global, length, TAG_SHORT_STRING, hash);
    if (!string)
        return NULL;
    vm_string **chain = &global->strings[hash & ((uint32_t)global->string_capacity - 1)];
    copy_bytes(string->contents, bytes, length);
    string->short_length = (uint8_t)length;
    string->chain = *chain;
    *chain = string;
    global->string_count++;
    return string;
}

/* A string that is found moves to the front of its chain, ahead of newer garbage. */
static vm_string *intern(vm_global *global, const char *bytes, size_t length)
{
    uint32_t hash = hash_bytes(bytes, length, global->seed);
    vm_string **chain = &global->strings[hash & ((uint32_t)global->string_capacity - 1)];
    for (vm_string **link = chain, *string; (string = *link); link = &string->chain) {
        if (string->hash == hash && string->short_length == length &&
            same_bytes(string->contents, bytes, length)) {
            if (string->marks & (global->current_white ^ MARK_WHITE) & MARK_WHITE)
                string->marks ^= MARK_WHITE; /* It was garbage, but not yet swept. */
            if (link != chain) {
                *link = string->chain;
                string->chain = *chain;
                *chain = string;
            }
            return string;
        }
    }
    return add_short_string(global, bytes, length, hash);
}

vm_string *new_string(vm_global *global, const char *bytes, size_t length)
{
    if (length <= SHORT_STRING_LIMIT)
        return intern(global, bytes, length);
    vm_string *string = new_long_string(global, length);
    if (string)
        memcpy(string_bytes(string), bytes, length);
    return string;
}

bool prepare_names(adapter *self)
{
    static const char *const names[NAME_COUNT] = {
        "nil",          "boolean",    "userdata", "number",
        "string",       "table",      "function", "userdata",
        "thread",       "",           "true",     "false",
        "integer",      "float",      "#",        "n",
        "__metatable",  "__pairs",    "__ipairs", "__tostring",
        LUA_FILEHANDLE, "_IO_output", "running",  "suspended",
        "normal",       "dead",
    };
    vm_global *global = self->global;
    if (self->characters)
        return true;
    ptrdiff_t before = heap_bytes(global);
    for (int index = 0; index < NAME_COUNT; index++) {
        self->names[index] = intern(global, names[index], strlen(names[index]));
        if (!self->names[index] || !add_to_set(global, self->anchors, self->names[index], index))
            return false;
    }
    if (!(self->characters = calloc(UINT8_MAX + 1, sizeof *self->characters)))
        return false;
    excuse_growth(global, before);
    return true;
}

vm_string *keep_character(adapter *self, int32_t byte)
{
    vm_global *global = self->global;
    ptrdiff_t before = heap_bytes(global);
    vm_string *string =
        self->characters[byte] ? self->characters[byte] : intern(global, &(char){(char)byte}, 1);
    if (!string || !add_to_set(global, self->anchors, string, byte))
        return NULL;
    excuse_growth(global, before);
    return self->characters[byte] = string;
}

int32_t strings_equal(const vm_string *a, const vm_string *b)
{
    return a == b || (string_length(a) == string_length(b) &&
                      memcmp(string_bytes(a), string_bytes(b), string_length(a)) == 0);
}

/* Values in slots, or else the elements of a table from `first` on. */
typedef struct pieces {
    const vm_value *values;
    const vm_table *table;
    size_t first, count;
    const vm_string *separator;
} pieces;

/* Returns the whole length, and writes as many pieces as fit in `room`. SIZE_MAX if it cannot be done. */
static inline __attribute__((always_inline)) size_t write_joined(char *text, size_t room,
                                                                 const pieces *joined)
{
    const vm_string *separator = joined->separator;
    size_t gap = separator ? string_length(separator) : 0;
    const vm_table held = {.array =
                               joined->table ? joined->table->array : NULL}; /* Out of the text's reach. */
    size_t length = 0;
    for (size_t index = 0; index < joined->count; index++) {
        char digits[NUMBER_TEXT_LIMIT];
        size_t at = joined->first + index;
        vm_tag tag = joined->table ? *element_tag(&held, at) : joined->values[index].tag;
        vm_payload payload = joined->table ? *element_payload(&held, at) : joined->values[index].as;
        if (joined->table && index + PREFETCH_DISTANCE < joined->count)
            __builtin_prefetch(element_payload(&held, at + PREFETCH_DISTANCE)->pointer);
        const char *bytes = digits;
        size_t piece;
        if (tag == TAG_SHORT_STRING) {
            bytes = payload.string->contents;
            piece = payload.string->short_length;
        } else if (is_string(&(vm_value){payload, tag})) {
            bytes = string_bytes(payload.string);
            piece = string_length(payload.string);
        } else if (is_number(&(vm_value){payload, tag})) {
            piece = format_number(&(vm_value){payload, tag}, digits);
        } else {
            return SIZE_MAX;
        }
        size_t before = index > 0 ? gap : 0;
        if (piece > JOINED_LIMIT || before > JOINED_LIMIT || length > JOINED_LIMIT)
            return SIZE_MAX;
        if (length + before + piece <= room) {
            if (before > 0)
                copy_bytes(text + length, string_bytes(separator), before);
            copy_bytes(text + length + before, bytes, piece);
        }
        length += before + piece;
    }
    return length;
}

static inline __attribute__((always_inline)) vm_string *join(vm_global *global, const pieces *given)
{
    char scratch[SCRATCH_BYTES];
    size_t length = write_joined(scratch, sizeof scratch, given);
    if (length <= sizeof scratch)
        return new_string(global, scratch, length);
    vm_string *joined = length < SIZE_MAX ? new_long_string(global, length) : NULL;
    if (joined)
        write_joined(string_bytes(joined), length, given);
    return joined;
}

vm_string *join_values(vm_global *global, const vm_value *values, size_t count)
{
    return join(global, &(pieces){.values = values, .count = count});
}

vm_string *join_elements(vm_global *global, const vm_table *table, size_t first, size_t count,
                         const vm_string *separator)
{
    return join(global, &(pieces){NULL, table, first, count, separator});
}

/* By the locale's order, one zero-terminated stretch at a time. */
int32_t compare_strings(const vm_string *a, const vm_string *b)
{
    const char *left = string_bytes(a), *left_end = left + string_length(a);
    const char *right = string_bytes(b), *right_end = right + string_length(b);
    for (;; left++, right++) {
        int order = strcoll(left, right);
        if (order != 0)
            return order;
        left += strlen(left);
        right += strlen(right);
        if (left == left_end || right == right_end)
            return (left != left_end) - (right != right_end);
    }
}
